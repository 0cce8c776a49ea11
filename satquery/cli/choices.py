"""A refusal's choices, each as the options that would settle it."""

import json
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from satquery.errors import Choice, SatQueryError, as_typed
from satquery.query.model import Query
from satquery.sources.source import Source


def choice_lines(choices: Iterable[Choice], sources: Sequence[Source]) -> Iterator[str]:
    lines = dict.fromkeys(f"  {each.label}: {shlex.join(_options(each, sources))}" for each in choices)
    if lines:
        yield from ("Choose one, and add its options in place of any of the same name:", *lines)


@contextmanager
def offering_choices(sources: Sequence[Source]) -> Iterator[None]:
    """An error's choices become its notes, which `main` prints."""
    try:
        yield
    except SatQueryError as error:
        for line in choice_lines(error.choices, sources):
            error.add_note(line)
        raise


def _options(choice: Choice, sources: Sequence[Source]) -> Iterator[str]:
    for name, value in choice.arguments.items():
        if name == "layers":
            yield from (word for layer, file in value.items() for word in ("--layer", f"{layer}={file}"))
            continue
        yield from (f"--{name.replace('_', '-')}", _as_text(_brief(value) if name == "query" else value))
    for name, text in choice.typed_corrections().items():
        # Given once, it would correct every image, so each other one gets what it had.
        for index, source in enumerate(sources):
            had = getattr(source, "band_labels" if name == "bands" else name)
            had = had[0].text if name == "legend" and had else had
            yield from (f"--{name}", text if choice.corrects(index) else as_typed(had))


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def _brief(given: object) -> dict[str, object]:
    query = Query.model_validate(given)
    said = query.model_dump(exclude_defaults=True)
    return {name: value for name, value in query.model_dump(mode="json").items() if name in said}
