"""Asking the catalogue for its items, and joining the tiles that a satellite took in one pass."""

import datetime as dt
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import urljoin

import shapely
from pystac_client import ItemSearch
from pystac_client.stac_api_io import StacApiIO
from shapely.geometry.base import BaseGeometry

from satquery.config import CatalogueSettings
from satquery.errors import SatQueryError
from satquery.sources.bands import common_name, label_in, resolve
from satquery.sources.catalogue.area import Area
from satquery.sources.catalogue.network import Connection, refusal_of
from satquery.sources.catalogue.periods import Period

BANDS = ("blue", "green", "red", "nir", "swir16", "swir22")
_NEEDED = (*BANDS[:4], "scl")
_ONE_PASS = dt.timedelta(minutes=15)  # the next orbit is 100 minutes later
_PAGE = 100
_NO_FIELDS = re.compile(r"(?<=[?&])fields=(?:%7B%7D|\{\})?(?:&|$)", re.IGNORECASE)
_EARLIEST, _LATEST = (dt.datetime(year, 1, 1, tzinfo=dt.UTC) for year in (1970, 2200))  # what any server can parse
_FIRST_WITH_OFFSET = "04.00"  # of ESA's processing baselines


@dataclass(frozen=True)
class BandAsset:
    address: str
    scale: float | None  # None where the catalogue does not say
    offset: float


@dataclass(frozen=True)
class Tile:
    id: str
    collection: str
    platform: str
    time: dt.datetime
    covers: BaseGeometry  # of the area, in its CRS
    cloud_cover: float  # of the whole tile
    bands: Mapping[str, BandAsset]
    fault: str | None  # why it cannot be used

    @property
    def key(self) -> tuple[str, str]:
        return self.collection, self.id


Pass = tuple[Tile, ...]


class _Requests(StacApiIO):
    """pystac-client's requests, made within the connection's rules."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._connection, self._latest = connection, ""

    def request(self, href: str, method: str | None = None, headers: Any = None, parameters: Any = None) -> str:
        method, sent = ("POST", {"json": parameters}) if method == "POST" else ("GET", {"params": parameters})
        # stac-server 5.0.0 writes an empty list of fields into the next page's link, and then sends none of them.
        href = _NO_FIELDS.sub("", href)
        call = partial(self._connection.fetch, urljoin(self._latest, href), headers or {}, method, **sent)
        ((reply, body),) = self._connection.together([call])
        if not reply.ok:
            raise _unusable(self._connection.settings, f"refused the search (HTTP {reply.status_code})")
        self._latest = reply.url
        return body.decode()


def tiles_for(area: Area, period: Period, connection: Connection) -> list[Tile]:
    """Also those of a few minutes before and after, since a pass over the Pacific can straddle midnight."""
    settings = connection.settings
    start, end = (dt.datetime.combine(day, dt.time(), dt.UTC) for day in (period.start, period.end))
    search = ItemSearch(
        f"{settings.url.rstrip('/')}/search",
        method="GET",  # the one that every STAC API has
        stac_io=_Requests(connection),
        collections=list(settings.collections) or None,
        bbox=area.box,
        datetime=(max(start, _EARLIEST) - _ONE_PASS, min(end, _LATEST) + dt.timedelta(1) + _ONE_PASS),
        limit=_PAGE,
    )
    tiles: dict[tuple[str, str], Tile] = {}
    try:
        for page in search.pages_as_dicts():
            known = len(tiles)
            tiles |= {tile.key: tile for tile in (_tile(item, area, settings) for item in page["features"])}
            if len(tiles) == known:
                raise _unusable(settings, "sent the same page twice, so its list may not be whole")
            if len(tiles) > settings.max_items:
                many = f"over {settings.max_items:,} tiles (catalogue.max_items)"
                raise SatQueryError("invalid_option", f"The dates {period} hold {many}; give fewer days.")
    except SatQueryError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, shapely.errors.ShapelyError) as error:
        raise _unusable(settings, "sent a reply that is empty or is no list of STAC items") from error
    return [tile for tile in tiles.values() if tile.covers.area]


def passes_of(tiles: list[Tile], collections: tuple[str, ...]) -> Iterator[Pass]:
    """Each with its best tile first: of the earliest collection, and covering the most."""
    groups: list[list[Tile]] = []
    for tile in sorted(tiles, key=lambda tile: (tile.platform, tile.time)):
        if groups and groups[-1][-1].platform == tile.platform and tile.time - groups[-1][-1].time < _ONE_PASS:
            groups[-1].append(tile)
        else:
            groups.append([tile])
    order = {name: place for place, name in enumerate(collections)}
    for group in groups:
        group.sort(key=lambda tile: tile.id, reverse=True)  # of two runs of the processor, the later
        group.sort(key=lambda tile: (order.get(tile.collection, len(order)), -round(tile.covers.area)))
        yield tuple(group)


def _tile(item: dict[str, Any], area: Area, settings: CatalogueSettings) -> Tile:
    facts, name = item["properties"], str(item["id"])[:100]
    time = dt.datetime.fromisoformat(facts.get("datetime") or facts["start_datetime"])
    bands: dict[str, BandAsset] = {}
    faults: dict[str, str] = {}
    base = next((link["href"] for link in item.get("links") or () if link["rel"] == "self"), f"{settings.url}/")
    assets = {
        key: asset for key, asset in item["assets"].items() if asset and "jp2" not in f"{key} {asset.get('type')}"
    }
    named = [(_band_in(key), asset) for key, asset in sorted(assets.items())]
    # A key is surer than a common name, which some catalogues give to both near-infrared bands.
    for band, asset in named + [(_band_name(asset), asset) for band, asset in named if band == "unknown"]:
        if band in (*BANDS, "scl") and band not in bands:
            address = asset["href"] if asset["href"].startswith("/") else urljoin(base, asset["href"])
            bills = asset.get("storage:requester_pays", facts.get("storage:requester_pays"))
            if fault := refusal_of(address, settings) or (bills and "is in a bucket that bills"):
                faults[band] = fault
            else:
                bands[band] = BandAsset(address, *_factors(asset, facts))
    lacks = next((band for band in _NEEDED if band not in bands), None)
    return Tile(
        id=name,
        collection=str(item.get("collection", "")),
        platform=str(facts.get("platform", "")).lower(),
        time=time.astimezone(dt.UTC) if time.tzinfo else time.replace(tzinfo=dt.UTC),
        covers=area.under(shapely.geometry.shape(item["geometry"])) if item.get("geometry") else area.outline,
        cloud_cover=float(facts.get("eo:cloud_cover") or 0),
        bands=bands,
        fault=lacks and f"The {lacks} asset of {name} {faults.get(lacks, 'is missing')}",
    )


def _band_in(key: str) -> str:
    label = label_in(key)
    return label if label == "scl" else resolve(label, "msi")


def _band_name(asset: dict[str, Any]) -> str:
    band, *others = asset.get("eo:bands") or asset.get("bands") or [{}]
    common = band.get("common_name") or band.get("eo:common_name") or ""
    name = _band_in(band.get("name") or "")
    return "unknown" if others else name if name != "unknown" else common_name(common) or name


def _factors(asset: dict[str, Any], facts: dict[str, Any]) -> tuple[float | None, float]:
    # STAC 1.0 keeps the scale in raster:bands, and 1.1 in bands or on the asset.
    stated = asset | (asset.get("bands") or [{}])[0] | (asset.get("raster:bands") or [{}])[0]
    scale, offset = (stated.get(name) or stated.get(f"raster:{name}") for name in ("scale", "offset"))
    if not scale and (baseline := facts.get("s2:processing_baseline")):
        scale, offset = 1e-4, -0.1 * (str(baseline).zfill(5) >= _FIRST_WITH_OFFSET)
    if not scale:
        return None, 0
    # Earth Search goes on declaring an offset that it has taken out of the pixels.
    return float(scale), 0 if facts.get("earthsearch:boa_offset_applied") else float(offset or 0)


def _unusable(settings: CatalogueSettings, fault: str) -> SatQueryError:
    fix = "try again later, or check catalogue.url and catalogue.collections"
    return SatQueryError("download_failed", f"The catalogue at {settings.host} {fault}; {fix}.")
