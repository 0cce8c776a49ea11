"""What tells a cache that a file is still the one that it read."""

import zlib
from collections.abc import Hashable, Iterable
from pathlib import Path

_PIECE, _PIECES = 4096, 8


def version_of(paths: Iterable[Path]) -> Hashable:
    return tuple(map(_version, paths))


def _version(path: Path) -> Hashable:
    """A copy can keep a file's size and time of writing, but not its time of change.

    Windows and memory cards keep no time of change, so pieces from all through the file count too.
    """
    facts, checksum = path.stat(), 0
    with path.open("rb", buffering=0) as file:
        for start in range(0, facts.st_size, max(facts.st_size // _PIECES, _PIECE)):
            file.seek(start)
            checksum = zlib.crc32(file.read(_PIECE), checksum)
    return path, facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns, checksum
