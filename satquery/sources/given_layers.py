"""The user's layers as they are named. Small, so that they can be compared and sent to a worker."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from satquery.errors import Choice, SatQueryError
from satquery.query.names import name_key

MAX_NAME = 60


@dataclass(frozen=True)
class GivenLayer:
    name: str
    path: str
    part: str | None = None  # one of the file's layers or bands
    upload: bool = False  # so it is read alone, and no message gives its place on the server

    @property
    def file(self) -> str:
        return Path(self.path).name.encode(errors="replace").decode()

    def refusal(self, cause_and_fix: str, parts: Sequence[str] = ()) -> SatQueryError:
        """`parts` are the file's layers or bands, to choose from."""
        choices = [Choice(label=part, arguments=self._with_part(part)) for part in parts]
        return SatQueryError("invalid_option", f"The layer {self.name} ({self.file}) {cause_and_fix}.", choices)

    def _with_part(self, part: str) -> dict[str, dict[str, str]]:
        return {"layer_parts": {self.name: part}} if self.upload else {"layers": {self.name: f"{self.path}#{part}"}}


LayersInput = Mapping[str, str | os.PathLike[str]] | tuple[GivenLayer, ...]


def local_layers(layers: LayersInput | None) -> tuple[GivenLayer, ...]:
    """For callers on this machine. A path may end in # and one of the file's layers or bands."""
    if layers is None or (isinstance(layers, tuple) and all(isinstance(each, GivenLayer) for each in layers)):
        return layers or ()
    if not isinstance(layers, Mapping) or not all(
        isinstance(name, str) and isinstance(path, str | os.PathLike) for name, path in layers.items()
    ):
        raise SatQueryError("invalid_option", 'layers must map names to files, as in {"roads": "roads.gpkg"}.')
    return tuple(GivenLayer(name.strip(), *split_part(os.fspath(path))) for name, path in layers.items())


def split_part(text: str) -> tuple[str, str | None]:
    """A file's own name may hold a # too."""
    cuts = [at for at, letter in enumerate(text) if letter == "#"]
    at = next((at for at in [len(text), *cuts] if os.path.isfile(text[:at])), len(text))  # noqa: PTH113 - long text
    return text[:at], text[at + 1 :] or None


def name_after(file: str) -> str:
    return " ".join(Path(file).name.removesuffix(".zip").rsplit(".", 1)[0].split())[:MAX_NAME].strip() or "layer"


def with_other_layers(choice: Choice, layers: Sequence[GivenLayer]) -> Choice:
    """A choice's argument takes the place of the one that was given, so it must hold what else that held."""
    given = {
        "layers": {each.name: each.path + (f"#{each.part}" if each.part else "") for each in layers},
        "layer_parts": {each.name: each.part for each in layers if each.part},
    }
    arguments = {name: given[name] | value if name in given else value for name, value in choice.arguments.items()}
    return choice.model_copy(update={"arguments": arguments})


def check_names(layers: Sequence[GivenLayer]) -> None:
    seen = set()
    for layer in layers:
        if not name_key(layer.name) or len(layer.name) > MAX_NAME or not layer.name.isprintable():
            fix = f"give it a word or a few, of at most {MAX_NAME} characters"
            raise SatQueryError("invalid_option", f"The layer {layer.file} has no usable name; {fix}.")
        if name_key(layer.name) in seen:
            raise SatQueryError("invalid_option", f"Two layers are called {layer.name}; rename one of them.")
        seen.add(name_key(layer.name))
