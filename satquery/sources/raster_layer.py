"""A raster of the user's own, such as people or heights, read onto any grid by area."""

import math
import re
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from satquery.config import Limits
from satquery.query.names import name_key
from satquery.sources.assembly import assemble
from satquery.sources.band_set import Band, BandSet
from satquery.sources.cores import one_blas_thread
from satquery.sources.files.bundle import Files
from satquery.sources.given_layers import GivenLayer
from satquery.sources.grid import Grid
from satquery.sources.layer_extent import PlacedLayer
from satquery.sources.slope import slope_degrees
from satquery.sources.vectors.features import Fault, list_names

Kind = Literal["count", "density", "surface"]
What = Literal["value", "slope", "count", "density"]

_PER = r"(?:\bper |/ ?)(?:sq(?:uare)? )?"
_AREAS_M2 = {  # what a density is of, and how that is written
    "km²": (1e6, rf"{_PER}(?:km|kilomet)|\bkm ?2\b|\bsqkm\b"),
    "ha": (1e4, rf"{_PER}(?:ha|hectares?)\b|\bha 1\b|\bpph\b"),
    "acre": (4046.8564224, rf"{_PER}acres?\b"),
    "mi²": (2589988.110336, r"(?:\bper |/ ?)(?:sq(?:uare)? mi|mi ?2)"),
    "m²": (1.0, r"(?:\bper |/ ?)(?:sq(?:uare)? m|m ?2)|\bm 2\b"),
}
_DENSITY = r"\b(?:density|dens|popdens\w*|pd)\b"
_COUNT = (
    r"\b(?:pop|popn|populations?|people|persons?|inhabitants?|residents?|households?|children|counts?|headcount|ppp"
    r"|worldpop|landscan|hrsl|livestock|cattle|sheep|goats|poblaci[oó]n|bev[oö]lkerung|einwohner|habitant(?:e?s)?)\b"
)
_HEIGHT = r"\b(?:elev|elevation|dem|dsm|dtm|srtm\w*|nasadem|fabdem|heights?|altitude|terrain)\b"
_LENGTHS = {"m": r"m|met(?:er|re)s?", "ft": r"ft|f(?:oo|ee)t|us survey foot"}
_FOOT_M = 0.3048
_FILLS = (-99999.0,)  # WorldPop's, which an export may leave undeclared
_SAMPLES = 2**18  # taken at once
_NODE_STEP = 32  # samples between those that are projected exactly
_MIN_COVER = 0.499  # of a pixel that must hold data
_OFFERED = 20


@dataclass(frozen=True, eq=False)
class RasterLayer(PlacedLayer):
    kind: Kind
    unit: str | None
    per_m2: float  # the area that a density is of: a km², unless the layer says otherwise
    band_set: BandSet = field(repr=False)
    band: Band = field(repr=False)

    @one_blas_thread()
    def read(self, window: Grid, what: What) -> np.ndarray:
        """Float32, and NaN without data. For "count" and "density", the amount that is in each pixel."""
        total, cover = self._means(window, what)
        if what in ("count", "density"):
            return np.where(cover > 1e-4, total * _areas(window), np.float32("nan"))
        return total / np.where(cover >= _MIN_COVER, cover, np.float32("nan"))

    def _means(self, window: Grid, what: What) -> np.ndarray:
        """Over each pixel, the mean of the cells with 0 for no data, and the share that has data."""
        out = np.zeros((2, *window.shape), "float32")
        x, y = self.locate(window, *window.mesh(5))
        if not np.isfinite(x).any() or (max(window.shape) == 1 and np.isnan(x).any()):
            return out
        # Each pixel is sampled in boxes no larger than a cell. Where the grids are turned, smaller ones tile better.
        step = window.affine_to(self.extent)
        fineness = 1 if step is not None and not (step.b or step.d) else 3
        down, across = (
            max(math.ceil(fineness * 4 * _longest(x, y, axis) / side - 1e-6), 1)
            for axis, side in enumerate(window.shape)
        )
        torn = np.isnan(x).any()  # a part is beyond the projection's reach
        if (torn or window.width * across * window.height * down > _SAMPLES) and max(window.shape) > 1:
            if window.height >= window.width:
                cut = window.height // 2
                halves, axis = [window.window(0, top, window.width, size) for top, size in ((0, cut), (cut, 2**31))], 1
            else:
                cut = window.width // 2
                halves, axis = [window.window(at, 0, size, window.height) for at, size in ((0, cut), (cut, 2**31))], 2
            return np.concatenate([self._means(half, what) for half in halves], axis)
        fine = window.resized(window.width * across, window.height * down)
        x, y, width, height = self._boxes(fine)
        for turn in self.turns:
            if (samples := self._sample(x + turn, y, width, height, what)) is not None:
                rows = samples.reshape(2, window.height, down, -1).sum(axis=2)
                out += sum(rows[..., at::across] for at in range(across)) / np.float32(down * across)
        return out

    def _boxes(self, grid: Grid) -> tuple[np.ndarray, np.ndarray, float, float]:
        """The pixels' centres among the cells, and the size there of an upright box with a pixel's area."""
        nodes = max(grid.shape) // _NODE_STEP + 2
        x, y = map(np.nan_to_num, self.locate(grid, *grid.mesh(nodes)))
        down, across = (_between((np.arange(side) + 0.5) / side * (nodes - 1), nodes) for side in grid.shape)
        (a, b), (d, e) = (
            [np.median(np.diff(each, axis=axis)) * (nodes - 1) / grid.shape[axis] for axis in (1, 0)] for each in (x, y)
        )
        width = max(math.hypot(a, b), 1e-9)
        return down @ x @ across.T, down @ y @ across.T, width, max(abs(a * e - b * d) / width, 1e-9)

    def _sample(self, x: np.ndarray, y: np.ndarray, width: float, height: float, what: What) -> np.ndarray | None:
        # With room for the cells next to these, which a box reaches, and theirs, which their slopes need.
        left, right = max(int(x.min()) - 3, 0), min(int(x.max()) + 4, self.extent.width)
        top, bottom = max(int(y.min()) - 3, 0), min(int(y.max()) + 4, self.extent.height)
        if right <= left or bottom <= top:
            return None
        cells = self._cells(self.extent.window(left, top, right - left, bottom - top), what)
        cells = np.pad(cells.astype("float32"), 1, constant_values=np.nan)
        known = np.isfinite(cells)
        columns, rightward = _overlaps(x - left, width, right - left)
        rows, downward = _overlaps(y - top, height, bottom - top)
        first = rows * cells.shape[1] + columns

        def sampled(values: np.ndarray) -> np.ndarray:
            flat, row = values.ravel(), values.shape[1]
            upper, lower = (_mix(flat[at:].take(first), flat[at + 1 :].take(first), rightward) for at in (0, row))
            return _mix(upper, lower, downward)

        whole = known[rows.min() : rows.max() + 2, columns.min() : columns.max() + 2].all()
        cover = np.ones(x.shape, "float32") if whole else sampled(known.astype("float32"))
        return np.stack([sampled(np.where(known, cells, np.float32(0))), cover])

    def _cells(self, part: Grid, what: What) -> np.ndarray:
        """Values, slopes, or amounts in a square metre."""
        header = self.band.header
        values = self.band_set.read([self.band], part, "nearest")[0] * header.scale + header.offset
        if what == "slope":
            return slope_degrees(values * (_FOOT_M if self.unit == "ft" else 1), part)
        if what == "value":
            return np.asarray(values)
        return np.asarray(np.nan_to_num(values) / (self.per_m2 if what == "density" else _areas(part).clip(1e-12)))


def _areas(grid: Grid) -> np.ndarray:
    areas = grid.pixel_area_m2()
    assert areas is not None
    return areas


def _longest(x: np.ndarray, y: np.ndarray, axis: int) -> float:
    return float(np.nan_to_num(np.hypot(np.diff(x, axis=axis), np.diff(y, axis=axis))).max())


def _between(places: np.ndarray, nodes: int) -> np.ndarray:
    """The matrix that interpolates linearly from the nodes to these places among them."""
    return np.asarray((1 - abs(places[:, None] - np.arange(nodes))).clip(0))


def _overlaps(centres: np.ndarray, size: float, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For boxes of this size, the first of the two cells that each meets, and the second's share of it.

    The cells are counted with one more at each end.
    """
    edges = np.rint(centres).clip(0, count)
    shares = (centres - edges).astype("float32") / np.float32(min(size, 1)) + np.float32(0.5)
    return edges.astype(np.intp), shares.clip(0, 1)


def _mix(first: np.ndarray, second: np.ndarray, share: np.ndarray) -> np.ndarray:
    return np.asarray(first * (1 - share) + second * share)


def open_raster_layer(given: GivenLayer, files: Files, limits: Limits) -> RasterLayer:
    # It is never read whole, so an image's limits on size do not apply.
    band_set = assemble(files, given.file, limits.model_copy(update={"max_side": 2**31, "max_samples": 2**62}))
    if max(band_set.grid.shape) > limits.max_layer_side:
        raise Fault(f"is over {limits.max_layer_side:,} cells a side (limits.max_layer_side); clip it to the region")
    if not band_set.grid.georeferenced:
        raise Fault("is not georeferenced, so it cannot be placed on an image; export it as a GeoTIFF with its crs")
    band = replace(_band(given, band_set), fills=_FILLS)
    stated = band.header.unit or _tag(band, "units") or _tag(band, "unit")
    kind, unit, per_m2 = _meaning(stated.strip(), [band.header.description, _tag(band, "long_name")], given)
    warnings = [f"{given.file}: {warning}" for warning in band_set.warnings]
    if kind == "density" and per_m2 is None:
        warnings.append(f"{given.file}: it does not say what area its density is of, so that was taken as a km².")
    return RasterLayer(given, band_set.grid, tuple(warnings), kind, unit, per_m2 or 1e6, band_set, band)


def _band(given: GivenLayer, band_set: BandSet) -> Band:
    """The one that is asked for, or has the user's name for it, or is alone."""
    bands = [band for band in band_set.bands if band.header.colour != "alpha"] or list(band_set.bands)
    alpha = next((band.index for band in band_set.bands if band not in bands), None)
    described = [band.header.description for band in bands]
    names = [each if each and described.count(each) == 1 else str(at) for at, each in enumerate(described, 1)]
    wanted = name_key(given.part or given.name)
    named = [band for at, band in enumerate(bands) if name_key(names[at]) == wanted or given.part == str(at + 1)]
    if len(found := named or ([] if given.part else bands)) == 1:
        return replace(found[0], data_mask=alpha)
    cause = f"has no band {given.part[:60]!r}" if given.part else f"has {len(bands)} bands"
    fix = f"choose one of {list_names(names, _OFFERED)}"
    raise given.refusal(f"{cause}; {fix}", names[:_OFFERED])


def _tag(band: Band, key: str) -> str:
    tags = {**band.raster.header.tags, **band.header.tags}
    return next((value for name, value in tags.items() if name.lower() == key), "")


def _meaning(unit: str, described: list[str], given: GivenLayer) -> tuple[Kind, str | None, float | None]:
    """Its kind, its unit, and the area that it is a density of. "Population" may name a file of densities."""
    said = " | ".join([unit, *described, given.name, given.file]).lower().replace("²", "2")
    said = re.sub(r"[-_.^*⁻ ]+|(?<=[a-z]{3})(?=\d)", " ", said)
    length = next((name for name, words in _LENGTHS.items() if re.fullmatch(words, unit.lower())), None)
    if length:
        return "surface", length, None
    for area, (size, words) in _AREAS_M2.items():
        if re.search(words, said):
            return "density", unit or f"per {area}", size
    if re.search(_DENSITY, said) and re.search(_COUNT + r"|\bpopdens|\bpd\b", said):
        return "density", unit or "per km²", None
    if re.search(_COUNT, said) and not re.search(r"%|\b(?:percent\w*|share|rate|mean|index)\b", said):
        return "count", unit or None, None
    if not unit and re.search(_HEIGHT, said):
        return "surface", "ft" if re.search(r"\b(?:ft|feet)\b", said) else "m", None
    return "surface", unit or None, None
