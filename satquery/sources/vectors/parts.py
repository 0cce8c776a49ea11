"""The files that make up a set of boundaries: one file, those beside it, or a zip's members."""

import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from satquery.config import Limits
from satquery.sources.files.member import is_hidden
from satquery.sources.vectors.features import Fault

SHAPEFILE_SUFFIXES = (".shp", ".shx", ".dbf", ".prj", ".cpg")


@dataclass(frozen=True)
class VectorFile:
    name: PurePosixPath  # never used as a path on disk
    size: int
    open: Callable[[], IO[bytes]]

    @property
    def suffix(self) -> str:
        return self.name.suffix.lower()

    def read(self, size: int | None = None) -> bytes:
        with self.open() as file:
            return file.read(self.size if size is None else size)


def beside(path: Path) -> list[Path]:
    """A shapefile's other parts, or the log in which a GIS keeps its latest edits to a GeoPackage that is open."""
    if path.suffix.lower() in SHAPEFILE_SUFFIXES:
        others = [each for each in SHAPEFILE_SUFFIXES if each != path.suffix.lower()]
        found = [path.with_suffix(suffix) for each in others for suffix in (each, each.upper())]
    else:
        found = [Path(f"{path}-wal")] if path.suffix.lower() == ".gpkg" else []
    return [each for each in found if each.is_file()]


def on_disk(path: Path) -> VectorFile:
    return VectorFile(PurePosixPath(path.name), path.stat().st_size, lambda: path.open("rb"))


def in_zip(archive: zipfile.ZipFile, limits: Limits) -> list[VectorFile]:
    if len(entries := archive.infolist()) > limits.max_files:
        raise Fault(f"holds {len(entries):,} files, over {limits.max_files:,} (limits.max_files); zip only the zones")
    parts = []
    for entry in entries:
        name = PurePosixPath(entry.filename.replace("\\", "/"))
        if entry.filename.endswith(("/", "\\")) or any(map(is_hidden, name.parts)):
            continue
        if entry.flag_bits & 1:
            raise Fault("is encrypted; zip it again without a password")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others inflate without bound
            raise Fault("uses an unusual compression; zip it again with the default, Deflate")
        parts.append(VectorFile(name, entry.file_size, partial(archive.open, entry)))
    return parts
