"""What the server accepts as a file: an upload, and nothing that a request merely names."""

import base64
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import gradio as gr

from satquery.errors import SatQueryError

_OWN_FILES = "/gradio_api/file="


def upload_folder() -> Path:
    """Where Gradio's documents say that it keeps uploads."""
    return Path(os.environ.get("GRADIO_TEMP_DIR") or Path(tempfile.gettempdir(), "gradio").resolve())


def uploaded(path: str) -> str:
    """`path` if it is one uploaded file. A folder there would be read as the bands of everyone's uploads."""
    found = Path(path).resolve()
    if not found.is_relative_to(upload_folder().resolve()) or found.is_dir():
        raise gr.Error("invalid_option: That is not an uploaded file; upload the file itself.", print_exception=False)
    return str(found)


def without_folder(error: SatQueryError, path: str | os.PathLike[str] | None) -> str:
    """The message about an upload, which names it as the visitor knows it and not by its place on the server."""
    return error.message.replace(f"{Path(path).parent}{os.sep}", "") if path else error.message


def expired_in(value: Any) -> list[str]:
    """The names of the uploads that a field's value holds, and that the server has since deleted."""
    folders = (f"{upload_folder()}{os.sep}", f"{upload_folder().resolve()}{os.sep}")
    paths = [text for text in _texts(value) if text.startswith(folders)]
    return list(dict.fromkeys(Path(path).name for path in paths if not os.path.exists(path)))  # noqa: PTH110


def expiry_message(names: list[str]) -> str:
    which = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
    has, it = ("has", "it") if len(names) == 1 else ("have", "them")
    return f"{which} {has} expired, since the server keeps uploads only for a while; add {it} again."


def _texts(value: Any) -> Iterator[str]:
    """Controls of our own hold their values as JSON, or in lines."""
    if isinstance(value, str):
        yield from value.split("\n")
        if value.startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                yield from _texts(json.loads(value))
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def upload_box(**options: Any) -> gr.File:
    """Gradio's own leaves an empty file behind on every keystroke, and cannot hand back an upload that has expired.

    The methods are replaced on the instance, since Gradio writes a stub file beside any subclass.
    """
    box = gr.File(**options)
    if box.file_count == "single":
        box.preprocess = lambda file: file and uploaded(file.path)
    else:
        box.preprocess = lambda files: files and [uploaded(file.path) for file in files]
        box.postprocess = _listed
    return box


def _listed(paths: list[str] | None) -> list[dict[str, Any]] | None:
    return [gr.FileData(path=path, orig_name=Path(path).name).model_dump() for path in paths] if paths else None


def from_data_uri(uri: str) -> str:
    """Keep it as an upload. Only a table's format cannot be told from its content."""
    kind, _, text = uri.partition(";base64,")
    try:
        data = base64.b64decode(text)
    except ValueError:
        data = b""
    if not data:
        raise SatQueryError("invalid_option", "A data URI holds no base64; encode the whole file, and send it again.")
    upload_folder().mkdir(parents=True, exist_ok=True)
    path = Path(tempfile.mkdtemp(dir=upload_folder()), "file.csv" if kind.startswith("data:text/csv") else "file")
    path.write_bytes(data)
    return uploaded(str(path))


def at_address(url: str) -> str:
    """The upload at one of this server's own addresses. No other is fetched."""
    return uploaded(unquote(url.partition(_OWN_FILES)[2]) or "/")
