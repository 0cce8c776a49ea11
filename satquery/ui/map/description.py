"""A sheet as the browser is told of it."""

from contextlib import suppress
from typing import Any

import shapely
from shapely.geometry import mapping

from satquery.analysis.teaching.marks import ground_of
from satquery.assessment.strata import asked_of_points, why_not
from satquery.errors import SatQueryError
from satquery.present.amounts import area_in, percent
from satquery.present.feature_key import FEATURE_COLOUR, feature_key
from satquery.present.sizes import in_unit
from satquery.present.table import on_map_date, table_cell, table_columns
from satquery.present.words import ground
from satquery.query.covers import COVERS
from satquery.schemas import Result
from satquery.sources.survey import OVERVIEW_SIDE
from satquery.sources.zones import Zones
from satquery.ui.map import places, regions, tiles
from satquery.ui.map.sheet import Sheet
from satquery.ui.marks import digest, ground_key

_LISTED_REGIONS = 100
_MOST_ZONE_CORNERS = 60_000  # of all zones together


def describe(sheet: Sheet, zones: Zones | None) -> dict[str, Any]:
    grid, result = sheet.grid, sheet.result
    whole_side = tiles.WHOLE_SIDE if sheet.pictures[0].whole else OVERVIEW_SIDE
    return {
        # The view, and the pictures that are loaded, stay for as long as these do.
        "ground": digest((grid.shape, grid.transform, grid.crs, [source.title for source in sheet.sources[:1]])),
        "imagery": digest((grid, sheet.sources, [(each.title, each.image, each.shift) for each in sheet.pictures])),
        "width": grid.width,
        "height": grid.height,
        "tiles": {"side": tiles.SIDE, "first": tiles.first_zoom(grid, whole_side), "most": tiles.MOST_ZOOM},
        "pictures": [picture.title for picture in sheet.pictures],
        "mesh": places.mesh(grid),
        "legend": _legend(result) if result else [],
        "confidence": bool(result and "confidence" in result.files),
        "features": {"label": key, "colour": FEATURE_COLOUR} if result and (key := feature_key(result)) else None,
        "regions": regions.largest(sheet, (0, 0, grid.width, grid.height), _LISTED_REGIONS),
        "region_count": result.figures.get("region_count", 0) if result else 0,
        "zones": _zones(sheet, zones) if zones else [],
        "shading": table_columns(result).get("value") if result and _zone_values(result) else None,
        "marking": _marking(sheet),
        "checking": _checking(sheet),
    }


def drawn(sheet: Sheet, zones: Zones) -> list[dict[str, Any]]:
    """Zones to be edited: each as its file holds it, and with its outline on this map if it has one."""
    placed: dict[str, dict[str, Any]] = {}
    with suppress(SatQueryError):  # they are of another place
        placed = {zone["name"]: {"at": zone["at"], "rings": zone["rings"]} for zone in _zones(sheet, zones)}
    return [
        {"name": name, "geometry": mapping(shape), "pixels": zones.pixels, "rings": []} | placed.get(name, {})
        for name, shape in zip(zones.names, zones.shapes, strict=True)
    ]


def _marking(sheet: Sheet) -> dict[str, Any]:
    query = sheet.result and sheet.result.query
    return {
        "ground": ground_key(sheet.grid, sheet.sources),
        "about": sheet.about,
        "subject": ground(in_unit(ground_of(query), query.unit)) if query and sheet.about else "",
        "images": [picture.on for picture in sheet.pictures],
        "covers": [cover for cover in COVERS if cover not in ("land", "cloud", "burn scar")],
        "answered": bool(sheet.answer),
    }


def _checking(sheet: Sheet) -> dict[str, Any] | None:
    result = sheet.result
    if result and result.query and sheet.answer and not why_not(result):
        with suppress(SatQueryError):  # no close-up could confirm it
            return {"subject": asked_of_points(result), "points": result.assessment.points if result.assessment else 0}
    return None


def _legend(result: Result) -> list[dict[str, Any]]:
    return [
        entry.model_dump(include={"value", "label", "colour"})
        | {"area": area_in(result.query, entry.area_ha, entry.pixels), "share": percent(entry.share)}
        for entry in result.legend
    ]


def _zone_values(result: Result) -> dict[str, float]:
    rows = [row for row in on_map_date(result).table if "zone" in row]
    return {str(row["zone"]): value for row in rows if isinstance(value := row.get("value"), int | float)}


def _middle(shape: shapely.Geometry, sheet: Sheet) -> tuple[float, float]:
    """Where its name goes: within the image, if any of it is."""
    seen = shapely.clip_by_rect(shape, 0, 0, sheet.grid.width, sheet.grid.height)
    point = (shape if seen.is_empty else seen).representative_point()
    return point.y, point.x


def _zones(sheet: Sheet, zones: Zones) -> list[dict[str, Any]]:
    result = sheet.result
    values = _zone_values(result) if result else {}
    shapes = {name: shape for name, shape in zones.on(sheet.grid).items() if not shape.is_empty}
    most = max(_MOST_ZONE_CORNERS // len(shapes), 16)
    return [
        {
            "name": name,
            "at": _middle(shape, sheet),
            "rings": regions.rings(shape, most),
            "value": float(values[name]) if name in values else None,
            "text": table_cell(result, "value", values[name]) if result and name in values else None,
        }
        for name, shape in shapes.items()
    ]
