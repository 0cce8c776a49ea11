"""The passes over an area, ranked by how much of the area itself they show."""

import datetime as dt
from collections.abc import Iterator

import numpy as np
import shapely
from rasterio.features import geometry_mask

from satquery.config import Config
from satquery.errors import SatQueryError
from satquery.progress import Progress
from satquery.sources.catalogue.area import Area
from satquery.sources.catalogue.cutout import Cut
from satquery.sources.catalogue.found import Found, describe_cut
from satquery.sources.catalogue.network import BadAsset, Connection
from satquery.sources.catalogue.passes import Pass, Tile, passes_of, tiles_for
from satquery.sources.catalogue.periods import Period
from satquery.sources.catalogue.windows import RemoteWindow, fetch_headers, prefetch
from satquery.sources.products import MASKS

_SIDE = 256  # of the map on which cloud is measured
_DEFECTIVE = 1  # in the scene classification


def search(area: Area, period: Period, config: Config, progress: Progress) -> list[Found]:
    settings = config.catalogue
    if not settings.enabled:
        raise SatQueryError("invalid_option", "Finding imagery is turned off; set catalogue.enabled, or attach files.")
    state = 0.0, f"Asking {settings.host} for {period}"
    connection = Connection(settings, lambda: progress(*state))
    with connection.session:
        tiles = tiles_for(area, period, connection)
        passes = [each for each in passes_of(tiles, settings.collections) if period.holds(each[0].time.date())]
        notes = []
        if len(passes) > settings.max_passes:
            notes.append(
                f"Of {len(passes)} passes, only the {settings.max_passes} whose tiles are least cloudy were examined; "
                "give fewer days to see the others."
            )
            passes = sorted(passes, key=_promise, reverse=True)[: settings.max_passes]
        examined, faults, grid = [], [], area.grid.reduced(_SIDE)
        likely = [{tile.key: RemoteWindow(connection, tile, "scl", grid) for tile in _likely(each)} for each in passes]
        ahead = prefetch(connection, [part for parts in likely for part in parts.values()])
        for number, each in enumerate(passes):
            state = number / len(passes), f"Measuring the cloud on {each[0].time.date()}"
            parts = {key: next(ahead) for key in likely[number]}
            used, cloud, missing, spoilt = _examine(connection, each, area, parts)
            if used:
                examined.append((used, cloud, missing, spoilt))
            else:
                faults += spoilt[:1]
    if not examined:
        raise _no_imagery_error(area, period, config, faults)
    if faults:
        notes.append(f"{len(faults)} of {len(passes)} passes could not be used. {faults[0]}")
    found = [
        describe_cut(Cut(area, used, config), cloud, missing, [*notes, *(spoilt if missing else ())])
        for used, cloud, missing, spoilt in examined
    ]
    return sorted(found, key=lambda each: _rank(each, period))


def _rank(found: Found, period: Period) -> tuple[float, int]:
    """Of two that are as good, the later comes first."""
    day = dt.date.fromisoformat(found.date)
    return round(found.cloud_share + found.missing_share + period.cost(day), 2), -day.toordinal()


def _promise(tiles: Pass) -> float:
    """The clear ground that the catalogue's figures suggest. A swath's edge is often clear, but shows little."""
    return shapely.union_all([tile.covers for tile in tiles]).area * (101 - tiles[0].cloud_cover)


def _likely(tiles: Pass) -> Iterator[Tile]:
    """Those that add ground, going by their footprints."""
    covered = shapely.Polygon()
    for tile in tiles:
        if not tile.fault and tile.covers.difference(covered).area > 1e-4 * tile.covers.area:
            covered = covered.union(tile.covers)
            yield tile


def _examine(
    connection: Connection, tiles: Pass, area: Area, parts: dict[tuple[str, str], RemoteWindow]
) -> tuple[Pass, float, float, list[str]]:
    """The tiles that add ground, the shares of the area under cloud and without data, and the other tiles' faults."""
    grid = area.grid.reduced(_SIDE)
    inside, codes = area.inside(grid), np.zeros(grid.shape, np.uint8)
    used: list[Tile] = []
    faults = []
    for tile in tiles:
        reach = geometry_mask([tile.covers], grid.shape, grid.transform, all_touched=True, invert=True)
        if not (reach & inside & (codes == 0)).any():
            continue
        try:
            if tile.fault:
                raise BadAsset(f"{tile.fault}; choose another date or catalogue.")
            part = parts.get(tile.key) or RemoteWindow(connection, tile, "scl", grid)
            seen = np.nan_to_num(part.read()).astype(np.uint8)
            if (new := inside & (codes == 0) & (seen > _DEFECTIVE)).any():
                _require_bands(connection, tile, area)
                codes[new] = seen[new]
                used.append(tile)
        except BadAsset as fault:
            faults.append(fault.message)
    mask, held = MASKS["scl"], codes[inside][None]
    assert mask.shadow
    return tuple(used), float(np.mean(mask.cloud(held) | mask.shadow(held))), float(np.mean(held == 0)), faults


def _require_bands(connection: Connection, tile: Tile, area: Area) -> None:
    """A catalogue may list a file that is gone. Learning that at the download would lose the other passes."""
    parts = [RemoteWindow(connection, tile, band, area.grid) for band in tile.bands if band != "scl"]
    fetch_headers(connection, parts)
    for part in parts:
        part.check()


def _no_imagery_error(area: Area, period: Period, config: Config, faults: list[str]) -> SatQueryError:
    if faults:
        return SatQueryError("download_failed", f"No pass from {period} can be used. {faults[0]}")
    settings, (west, south, east, north) = config.catalogue, area.box
    return SatQueryError(
        "no_imagery",
        f"{settings.host} has no imagery from {period} at longitude {west:.2f} to {east:.2f} and latitude {south:.2f} "
        f"to {north:.2f} in {' or '.join(settings.collections) or 'any collection'}. Sentinel-2 began in June 2015, "
        "leaves out the open sea, and its collections have gaps; check the place and catalogue.collections, or widen "
        "the dates.",
    )
