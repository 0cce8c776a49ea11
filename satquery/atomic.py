"""Writes that either happen whole or not at all."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from satquery.errors import SatQueryError


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, and move it into place on success."""
    scratch = path.with_name(f".{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(path, error) from error


def unwritable(path: Path, error: OSError) -> SatQueryError:
    return SatQueryError(
        "unwritable_output", f"{path} cannot be written ({error.strerror or error}); choose another place."
    )


def write_json(path: Path, data: Any) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(json.dumps(data, indent=1, ensure_ascii=False) + "\n", "utf-8")
