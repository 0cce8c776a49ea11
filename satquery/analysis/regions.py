"""Where a map's regions lie."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.ndimage import distance_transform_edt

from satquery.analysis.patches import PatchIndex
from satquery.analysis.places import bearing
from satquery.schemas import Region, Sensor
from satquery.sources.grid import Grid

_WELL_INSIDE, _PROBES = 100, 33  # so many regions are probed, at so many points a side
_COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
_SIDES = ("top", "top-right", "right", "bottom-right", "bottom", "bottom-left", "left", "top-left")


def describe(patches: PatchIndex, grid: Grid, labels: Sequence[str], sensors: Sequence[Sensor]) -> list[Region]:
    """The largest ones, one for each label."""
    if not (count := len(labels)):
        return []
    boxes, inside = patches.boxes[:count], _inside(patches, count, grid.width)
    fields: dict[str, Iterable] = {"id": range(1, count + 1), "label": labels, "sensor": sensors}
    fields |= {"box": boxes.tolist(), "area_px": patches.pixels[:count].tolist(), "inside_pixel": inside.tolist()}
    if patches.hectares is not None:
        places = _places(boxes.astype(float), grid)
        lon, lat = grid.lonlat(*(inside + 0.5).T)
        points = np.column_stack([(lon + 180) % 360 - 180, lat]).round(8)
        fields["area_ha"] = patches.hectares[:count].round(4).tolist()
        fields |= {"bounds": _known(places[:, :4]), "centre": _known(places[:, 4:]), "inside": _known(points)}
    return [Region(**dict(zip(fields, each, strict=True))) for each in zip(*fields.values(), strict=True)]


def _known(rows: np.ndarray) -> list[list[float] | None]:
    return [row if known else None for row, known in zip(rows.tolist(), np.isfinite(rows).all(axis=1), strict=True)]


def _inside(patches: PatchIndex, count: int, width: int) -> np.ndarray:
    """A column and row in each: the middle of its longest stretch, or for the largest, a point far from any edge."""
    best = np.zeros(count, np.int64)
    for rows, start, length, patch in patches.runs(count):
        middle = rows.start * width + (start + length // 2).astype(np.int64)
        off_centre = abs(2 * (middle // width) + 1 - patches.boxes[patch, 1] - patches.boxes[patch, 3])
        # One number ranks by length, then by nearness to the middle row, and carries the pixel.
        rank = length.clip(max=2**11 - 1).astype(np.int64) << 16 | (2**16 - 1 - off_centre).clip(0)
        np.maximum.at(best, patch, rank << 36 | middle)
    inside = np.column_stack(np.divmod(best % 2**36, width)[::-1])

    boxes = patches.boxes[: min(count, _WELL_INSIDE)]
    spots = (np.arange(_PROBES) + 0.5) / _PROBES
    columns, rows_at = ((boxes[:, [i]] + spots * (boxes[:, [i + 2]] - boxes[:, [i]])).astype(int) for i in (0, 1))
    probes = np.broadcast_arrays(rows_at[:, :, None], columns[:, None, :])
    for index, owners in enumerate(patches.at(*(each.ravel() for each in probes)).reshape(-1, _PROBES, _PROBES)):
        if (own := owners == index).any():
            sides = boxes[index, 2:] - boxes[index, :2]
            depth = distance_transform_edt(np.pad(own, 1), sampling=sides[::-1])[1:-1, 1:-1]
            deepest = np.argwhere(depth == depth.max())
            row, column = deepest[len(deepest) // 2]
            inside[index] = columns[index, column], rows_at[index, row]
    return inside


def _places(boxes: np.ndarray, grid: Grid) -> np.ndarray:
    """Each box's west, south, east and north, and its centre."""
    left, top, right, bottom = boxes.T
    lon, lat = grid.lonlat(
        np.stack([left, right, right, left, (left + right) / 2]),
        np.stack([top, top, bottom, bottom, (top + bottom) / 2]),
    )
    east = (lon - lon[4] + 180) % 360 - 180  # of the centre, so that a box may cross the antimeridian
    edges = (np.stack([lon[4] + east.min(0), lon[4] + east.max(0), lon[4]]) + 180) % 360 - 180
    return np.stack([edges[0], lat.min(0), edges[1], lat.max(0), edges[2], lat[4]]).T.round(6)


def locate(mask: np.ndarray, grid: Grid) -> str | None:
    """Where the mask's weight lies: a compass point, a side of the picture, centre or throughout."""
    moments = []
    for counts in (mask.view(np.uint8).sum(axis, np.uint32) for axis in (0, 1)):
        if not counts.any():
            return None
        position = (np.arange(len(counts)) + 0.5) / len(counts) - 0.5
        mean = np.average(position, weights=counts)
        moments.append((mean, np.average((position - mean) ** 2, weights=counts)))
    (x, x_spread), (y, y_spread) = moments
    if np.hypot(x, y) < 0.15:
        return "centre" if x_spread + y_spread < 0.07 else "throughout"
    return (_COMPASS if grid.georeferenced else _SIDES)[round(bearing(grid, x, y) / 45) % 8]
