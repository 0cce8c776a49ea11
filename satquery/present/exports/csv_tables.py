"""The regions, the result's own table and its histogram, as CSV."""

import csv
from pathlib import Path

from satquery.present.table import figure_rows
from satquery.query.measures import Row
from satquery.schemas import Region, Result
from satquery.tables.writer import defuse, write_table

_PLACE = ("longitude", "latitude", "left", "top", "right", "bottom", "west", "south", "east", "north")
_INSIDE = ("inside_longitude", "inside_latitude", "inside_column", "inside_row")
REGION_COLUMNS = ("region", "area_px", "area_ha", *_PLACE, "class", "sensor", *_INSIDE)


def region_row(region: Region) -> Row:
    nowhere = None, None
    place = *(region.centre or nowhere), *region.box, *(region.bounds or nowhere * 2)
    inside = *(region.inside or nowhere), *(region.inside_pixel or nowhere)
    cells = region.id, region.area_px, region.area_ha, *place, region.label, region.sensor, *inside
    return dict(zip(REGION_COLUMNS, cells, strict=True))


def write_regions(regions: list[Region], path: Path) -> Path:
    # It has no byte-order mark, which would rename the first column for programs that read it as plain UTF-8.
    with path.open("w", newline="", encoding="utf-8", errors="replace") as file:
        table = csv.DictWriter(file, REGION_COLUMNS)
        table.writeheader()
        table.writerows(region_row(each) | {"class": defuse(each.label)} for each in regions)
    return path


def write_histogram(result: Result, path: Path) -> Path:
    write_table(path, list(result.histogram[0]), result.histogram)
    return path


def write_figures(result: Result, path: Path) -> Path:
    rows = figure_rows(result)
    # A zone outside the image has a row without most columns, and a value even in a table of covers.
    fullest: Row = max(rows, key=len)
    write_table(path, list(fullest), rows)
    return path
