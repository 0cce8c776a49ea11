"""What a search gives. It is light to import, since the package's public face names it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import PrivateAttr

from satquery.errors import SatQueryError
from satquery.progress import Progress, quiet
from satquery.schemas import Frozen
from satquery.termination import clean_exit_on_signals

if TYPE_CHECKING:
    from satquery.sources.catalogue.cutout import Cut


class Found(Frozen):
    """One pass of a satellite over an area. Give it wherever an image is taken."""

    id: str  # of the catalogue's item that covers the most
    date: str
    cloud_share: float  # of the area, under cloud or its shadow
    missing_share: float  # of the area, without data
    items: list[str]  # all that are joined
    warnings: list[str]
    _cut: Any = PrivateAttr(None)

    @clean_exit_on_signals()
    def download(self, progress: Progress | None = None) -> Path:
        """The GeoTIFF of the area, in the cache. Once it is there, this uses no network."""
        return cut_of(self).fetch(progress or quiet)


def describe_cut(cut: "Cut", cloud: float, missing: float, warnings: list[str]) -> Found:
    items = [tile.id for tile in cut.tiles]
    found = Found(
        id=items[0],
        date=cut.tiles[0].time.date().isoformat(),
        cloud_share=round(cloud, 4),
        missing_share=round(missing, 4),
        items=items,
        warnings=warnings,
    )
    found._cut = cut
    return found


def cut_of(found: Found) -> "Cut":
    if found._cut is None:
        raise SatQueryError(
            "invalid_option",
            f"This Found was rebuilt from its fields, which do not say where {found.id} is; call find again, or keep "
            "the file that download() gives.",
        )
    return found._cut
