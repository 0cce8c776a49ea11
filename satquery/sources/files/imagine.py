"""ERDAS Imagine images, with the spill file (.ige) that holds the pixels of a large one."""

import struct
from collections.abc import Iterator
from pathlib import Path

from satquery.config import Limits
from satquery.sources.files.formats import MEGABYTE, damage_error, points_elsewhere, unreadable
from satquery.sources.files.member import Member
from satquery.sources.files.sidecars import SPILL, sidecar
from satquery.sources.files.staged import StagedRaster, header_of

_SPILL_NODE = b"externalrasterdms"
_NAMING_NODES = (_SPILL_NODE, b"rrdnameslist", b"dependentfile")
_MAX_NODES = 100_000


class Imagine(StagedRaster):
    def __init__(self, image: Member, limits: Limits) -> None:
        spill = sidecar(image, SPILL)
        super().__init__(image, "HFA", ".img", {SPILL: spill} if spill else None)
        try:
            references = list(_references(self.path))
        except struct.error as error:
            raise damage_error(self.name) from error
        # GDAL joins these names to the image's own folder, so only a parent step leads out of it.
        if any(b"../" in content or b"..\\" in content for _, content in references):
            raise points_elsewhere(self.name)
        if spill is None and any(node.startswith(_SPILL_NODE) for node, _ in references):
            cause = f"keeps its pixels in {image.name.stem}.ige, which was not given"
            raise unreadable(self.name, cause, "give both files, or their folder or zip")
        with self.open() as dataset:
            self.header = header_of(dataset, self.name, limits)


def _references(path: Path) -> Iterator[tuple[bytes, bytes]]:
    """The name and content of each node that names another file. GDAL cannot list them without opening them."""
    with path.open("rb") as file:

        def unpack(position: int, layout: str) -> tuple:
            file.seek(position)
            return struct.unpack(layout, file.read(struct.calcsize(layout)))

        waiting, seen = list(unpack(unpack(16, "<I")[0] + 8, "<I")), {0}
        while waiting:
            if (position := waiting.pop()) in seen:
                continue
            seen.add(position)
            following, _, _, child, start, size, name = unpack(position, "<6I64s")
            waiting += [following, child]
            is_reference = name.lower().startswith(_NAMING_NODES)
            if len(seen) > _MAX_NODES or (is_reference and size > MEGABYTE // 64):
                raise struct.error("implausible tree")
            if is_reference:
                yield name.lower(), unpack(start, f"{size}s")[0]
