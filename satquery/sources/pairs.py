"""How two scenes relate: in place, in time and in kind."""

import datetime as dt
from weakref import WeakKeyDictionary

import numpy as np
from PIL import Image

from satquery.labels import Relation
from satquery.schemas import Pair
from satquery.sources.grid import Grid, Points
from satquery.sources.orbits import orbit_warnings
from satquery.sources.scene import Pixels, Scene

# Whether two pictures without georeferencing show the same ground.

_SIDE = 192
_REACH = 12  # the misalignment allowed, in pixels of the reduced pictures


def likeness(first: Pixels, second: Pixels) -> float | None:
    """How far the best small shift stands out from all shifts, in standard deviations. None if there is too little."""
    if min(*first.grid.shape, *second.grid.shape) < 48:
        return None
    greys = [_grey(pixels) for pixels in (first, second)]
    if not all(map(_has_structure, greys)):
        return None
    a, b = (np.fft.fft2(_edge_directions(grey)) for grey in greys)
    cross = a * b.conj()
    # Partial whitening keeps a few long edges from deciding the match.
    surface = np.fft.ifft2(cross / (abs(cross) ** 0.5 + 1e-12)).real
    near = np.roll(surface, (_REACH, _REACH), axis=(0, 1))[: 2 * _REACH + 1, : 2 * _REACH + 1]
    return float((near.max() - surface.mean()) / (surface.std() + 1e-12))


def _grey(pixels: Pixels) -> np.ndarray:
    grey = pixels.data[:3].mean(axis=0)
    grey = np.where(pixels.valid, grey, grey[pixels.valid].mean() if pixels.valid.any() else 0)
    return np.asarray(Image.fromarray(grey.astype("float32")).resize((_SIDE, _SIDE), Image.Resampling.BILINEAR), float)


def _has_structure(grey: np.ndarray) -> bool:
    """Noise averages out in blocks, and open water or bare sand has nothing else to match by."""
    blocks = grey.reshape(12, _SIDE // 12, 12, _SIDE // 12).mean(axis=(1, 3))
    return bool(blocks.std() > 0.3 * grey.std() > 0)


def _edge_directions(grey: np.ndarray) -> np.ndarray:
    """Edges as complex numbers of twice their angle, so that a field that turns from dark to bright still matches."""
    down, across = np.gradient(grey)
    edges = across + 1j * down
    directions = edges**2 / (abs(edges) ** 2 + np.median(abs(edges)) ** 2 + 1e-12)
    return directions - directions.mean()


_PROBES = 200  # per side of the smaller footprint
_MIN_OVERLAP = 0.01  # neighbouring tiles share a sliver, which is not the same place
_FULL_OVERLAP = 0.95
_SAME_GROUND = 4.0  # of `likeness`; chance alone gives about 3
_FAR_APART_DAYS = 30
# Every keystroke asks again. The keys are weak, so that an image that the opener has dropped is freed.
_known: WeakKeyDictionary[Scene, WeakKeyDictionary[Scene, Pair]] = WeakKeyDictionary()


def relate(a: Scene, b: Scene) -> Pair:
    known = _known.setdefault(a, WeakKeyDictionary())
    if b not in known:
        known[b] = _relate(a, b)
    return known[b].model_copy(deep=True)


def _relate(a: Scene, b: Scene) -> Pair:
    dates = [dt.date.fromisoformat(scene.asset.date) for scene in (a, b) if scene.asset.date]
    days = (dates[1] - dates[0]).days if len(dates) == 2 else None
    overlap, warnings = _overlap(a, b) if a.grid.georeferenced and b.grid.georeferenced else (None, [])
    kinds = {a.asset.modality, b.asset.modality}
    same_pixels = (overlap is None or overlap >= _FULL_OVERLAP) and a.has_pixels_of(b)

    relation: Relation = "unknown"
    if overlap is not None and overlap < _MIN_OVERLAP:
        relation, warnings = "disjoint", []
    elif kinds == {"optical", "sar"}:
        relation = "cross_modal"
        if days is not None and abs(days) > _FAR_APART_DAYS:
            warnings.append(f"The optical and radar images are {abs(days)} days apart, so the ground may have changed.")
    elif same_pixels:
        relation = "identical"
    elif kinds in ({"optical"}, {"sar"}) or (len(kinds) == 1 and days):
        relation = "temporal"
        if days == 0:
            warnings.append("Both images have the same date.")
        warnings += orbit_warnings(a, b)

    if same_pixels:
        warnings.append("The two images are identical, so nothing can differ between them.")
    elif overlap is None:
        warnings += _unplaced_warnings(a, b, comparable=relation != "cross_modal")
    return Pair(
        relation=relation,
        overlap=overlap,
        before=int(days is not None and days < 0),
        days_apart=None if days is None else abs(days),
        warnings=warnings,
    )


def _overlap(a: Scene, b: Scene) -> tuple[float, list[str]]:
    """The share of the smaller footprint that lies in the other, by probing it, which works in any two projections."""
    small, large = sorted((a, b), key=lambda scene: _area(scene.grid))
    probes = small.grid.resized(_PROBES, _PROBES)
    columns, rows = np.meshgrid(np.arange(_PROBES) + 0.5, np.arange(_PROBES) + 0.5)
    inside, held = _probe(large, probes.locate_in(large.overview.grid, columns, rows))
    held &= _probe(small, probes.locate_in(small.overview.grid, columns, rows))[1]
    overlap, warnings = round(float(inside.mean()), 3), []
    if overlap < _FULL_OVERLAP:
        warnings.append(f"The images overlap by {overlap:.0%} of the smaller one; only that part can be compared.")
    if not held.any():
        warnings.append("Where the images overlap, at least one of them has no data.")
    fine, coarse = sorted(scene.asset.pixel_size_m or 1 for scene in (a, b))
    if coarse > 2.5 * fine:
        warnings.append(f"The pixel sizes differ, {fine:g} m against {coarse:g} m, so small features will not match.")
    return overlap, warnings


def _area(grid: Grid) -> float:
    return grid.width * grid.height * (grid.pixel_size_m() or 0) ** 2


def _probe(scene: Scene, points: Points) -> tuple[np.ndarray, np.ndarray]:
    """Which points lie within the overview, and which on its valid pixels."""
    (columns, rows), valid = points, scene.overview.valid
    inside = (columns >= 0) & (columns < valid.shape[1]) & (rows >= 0) & (rows < valid.shape[0])
    held = np.zeros_like(inside)
    held[inside] = valid[rows[inside].astype(int), columns[inside].astype(int)]
    return inside, held


def _unplaced_warnings(a: Scene, b: Scene, comparable: bool) -> list[str]:
    warnings = []
    if a.grid.georeferenced != b.grid.georeferenced:
        warnings.append("Only one image is georeferenced, so both are assumed to frame the same ground.")
    if abs(a.grid.width * b.grid.height / (a.grid.height * b.grid.width) - 1) > 0.05:
        warnings.append("The images differ in shape, so they may not frame the same ground.")
    score = likeness(a.overview, b.overview) if comparable else None
    if score is not None and score < _SAME_GROUND:
        warnings.append("The images seem to show different places, or one that changed greatly: little lines up.")
    return warnings
