"""Change between multispectral images by IR-MAD (Nielsen, 2007), which is blind to gain and offset."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, special
from skimage.filters import threshold_otsu

from satquery.dispatch.needs import CORE_BANDS, common_bands
from satquery.errors import Cannot
from satquery.methods.alignment import Aligned
from satquery.methods.clouds import can_see_cloud
from satquery.methods.colour_change import fit_colour_change
from satquery.methods.indices import index
from satquery.methods.scores import Evidence, Scores, smooth
from satquery.methods.seasons import OPEN, WET, Season, covers, season_of
from satquery.methods.shadows import cloud_or_shadow
from satquery.methods.water import SHADE_WETNESS, doubts_about_water, hazy, wetness
from satquery.methods.windows import PIECE, pieces, samples
from satquery.sources.cores import on_two_cores, one_blas_thread
from satquery.sources.grid import Grid
from satquery.sources.scene import Pixels

KINDS = ("other change", "new water", "water lost", "vegetation lost", "vegetation gained")
_NEW_WATER, _WATER_LOST = 1, 2
NOTHING_SHARED = "The two images have no clear pixels in common. Supply a pair with less cloud or more overlap."

_NOISE_FLOOR = 0.015  # of the mean brightness: keeps rounding and compression from counting as change
_SMOOTHING = 0.7
_SLIP = 0.5  # pixels that two registered images may still be out by
_ITERATIONS = 12
_FARTHEST, _STEPS = 8, 1000  # standard deviations, and a table's steps in each
_FIT_PIXELS = 60_000
_UNSEEN = 255
_SLIGHT = 0.7  # of the threshold
_NOTABLE = 0.02  # of the ground


@dataclass(frozen=True)
class _Transform:
    matrix: np.ndarray
    centre: np.ndarray

    def variates(self, stacked: np.ndarray) -> np.ndarray:
        return self.matrix @ (stacked - self.centre[:, None])

    def distance(self, stacked: np.ndarray) -> np.ndarray:
        """How far each pixel is from no change, in standard deviations."""
        return np.sqrt(_squares(self.variates(stacked)) / len(self.matrix))

    def sides(self, before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each date's part of the variates, for pixels in a row."""
        count = len(self.matrix)
        return self.matrix[:, :count] @ before.reshape(count, -1), self.matrix[:, count:] @ after.reshape(count, -1)

    def joined(self, was: np.ndarray, now: np.ndarray) -> np.ndarray:
        """The variates from their two sides, in place of the first."""
        was += now
        was -= self.matrix @ self.centre[:, None]
        return was

    def excess(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """The distance, less what resampling could cause at an edge that both dates have."""
        count, height, width = before.shape
        excess, step = np.empty((height, width), "float32"), max(PIECE // 2 // width, 8)
        for top in range(0, height, step):
            rows = slice(max(top - 2, 0), top + step + 1)  # as far as an edge's strength reaches
            was, now = self.sides(before[:, rows], after[:, rows])
            shared_edge = np.minimum(_edge_strength(was, width), _edge_strength(now, width))
            left = _squares(self.joined(was, now)) - _SLIP**2 * shared_edge
            left = left.reshape(-1, width)[top - rows.start :][:step]
            np.sqrt(np.maximum(left / count, 0), out=excess[top : top + step])
        return excess


def _squares(bands: np.ndarray) -> np.ndarray:
    return np.einsum("bp,bp->p", bands, bands)


def _edge_strength(bands: np.ndarray, width: int) -> np.ndarray:
    """The largest squared step between neighbours, near each pixel. The rows lie end to end, which is fastest."""
    steps = np.zeros(bands.shape[1], "float32")
    np.fmax(steps[1:], _squares(bands[:, 1:] - bands[:, :-1]), out=steps[1:])
    steps[::width] = 0
    np.fmax(steps[width:], _squares(bands[:, width:] - bands[:, :-width]), out=steps[width:])
    for apart in (width, 1):  # a 3 × 3 maximum
        pairs = np.maximum(steps[apart:], steps[:-apart])
        if apart != width:
            pairs[width - 1 :: width] = 0  # the end of a row and the start of the next are no pair
        np.maximum(steps[apart:], pairs, out=steps[apart:])
        np.maximum(steps[:-apart], pairs, out=steps[:-apart])
    return steps


class _Look:
    """Both dates on one window. Most pixels are plainly unchanged, so covers are worked out only where asked for."""

    def __init__(self, pair: Aligned, window: Grid, bands: list[str] | None) -> None:
        self._scenes = pair.before.scene, pair.after.scene
        self.before, self.after = pair.before.read(window, bands), pair.after.read(window, bands)
        self.valid = self.before.valid & self.after.valid
        self.cloud = cloud_or_shadow(self._scenes[0], self.before) | cloud_or_shadow(self._scenes[1], self.after)
        self.calibrated = self.before.units == self.after.units == "reflectance"

    def at(self, places: np.ndarray | slice) -> tuple[Pixels, Pixels]:
        return self.before.piece(places), self.after.piece(places)

    def covers(self, places: np.ndarray, dates: tuple[Pixels, Pixels]) -> list[np.ndarray]:
        """`dates` are the pixels at those places."""
        if self.calibrated:
            return [covers(scene, pixels)[0] for scene, pixels in zip(self._scenes, dates, strict=True)]
        return [each.take(places) for each in self._all_covers]

    @cached_property
    def _all_covers(self) -> list[np.ndarray]:
        """In counts, water is told by its neighbours too."""
        return [covers(self._scenes[0], self.before), covers(self._scenes[1], self.after)]


@dataclass(frozen=True)
class _Judge:
    """A closer look at the pixels that moved, in images that have the bands to tell covers."""

    transform: _Transform
    season: Season
    usual: float

    def settle(self, look: _Look, distance: np.ndarray, *, drastic: bool, least: float = 0) -> np.ndarray:
        """Takes the season out of `distance`, and makes a `drastic` change infinite.

        Gives each pixel's kind of change, or _UNSEEN if it was not looked at, as one under `least` is not.
        """
        flat, kinds = distance.reshape(-1), np.full(distance.size, _UNSEEN, np.uint8)
        moved = flat > max(self.usual, least)
        for piece in pieces(flat.size) if drastic else ():
            moved[piece] |= _brightness_moved(*look.at(piece))
        places = np.flatnonzero(moved)
        for piece in pieces(len(places)):
            dates = look.at(at := places[piece])
            was, now = look.covers(at, dates)
            kept = self.season.kept(self.transform.joined(*self.transform.sides(*(d.data for d in dates))), was, now)
            far = flat.take(at)
            flat[at] = np.maximum(far * kept, np.minimum(far, self.usual))
            if drastic:  # but a whole harvest is drastic too
                flat[at[_drastic(*dates) & ((kept >= 0.5) | (far <= self.usual))]] = np.inf
            kinds[at] = _kinds(was, now)
        return kinds.reshape(distance.shape)


@one_blas_thread()
def irmad_evidence(pair: Aligned, *, by_plot: bool = False) -> Evidence:
    """With `by_plot`, a change on land in reflectance must also show in the colour of the ground around it."""
    bands, views = common_bands(pair.before.scene, pair.after.scene), (pair.before, pair.after)
    calibrated = all(view.scene.units == "reflectance" for view in views)
    spectral = set(CORE_BANDS) <= set(bands or ())
    named = calibrated and spectral

    looks = on_two_cores(lambda window: _Look(pair, window, bands), samples(pair.shared))
    seen = [(look, look.valid & ~look.cloud) for look in looks]
    if named:  # IR-MAD takes the majority for unchanged, which a large flood is not
        calm = [(look, usable & ~_drastic(*look.at(np.s_[:])).reshape(usable.shape)) for look, usable in seen]
        seen = calm if sum(usable.sum() for _, usable in calm) >= 100 else seen
    counts = np.cumsum([0, *(usable.sum() for _, usable in seen)])
    if counts[-1] < 8 * len(looks[0].before.data):
        raise Cannot(NOTHING_SHARED)
    every = counts[-1] // _FIT_PIXELS | 1
    few = [(look, np.flatnonzero(usable)[-n % every :: every]) for (look, usable), n in zip(seen, counts, strict=False)]
    clear = np.hstack([np.vstack([date.data[:, 0] for date in look.at(places)]) for look, places in few])
    transform = _fit(clear.astype(float), calibrated)
    excesses = on_two_cores(lambda look: transform.excess(look.before.data, look.after.data), looks)

    def smoothed() -> np.ndarray:
        return np.concatenate(
            [smooth(e, usable, _SMOOTHING)[usable] for e, (_, usable) in zip(excesses, seen, strict=True)]
        )

    distances, judge = smoothed(), None
    usual = max(1.25 * float(np.quantile(distances, 0.25)), 1.0)
    if spectral:
        was, now = np.hstack([look.covers(places, look.at(places)) for look, places in few])
        judge = _Judge(transform, season_of(transform.variates(clear), was, now, usual), usual)
        for excess, look in zip(excesses, looks, strict=True):
            judge.settle(look, excess, drastic=False)
    discounted = smoothed() if judge else distances
    threshold, colour = _threshold(discounted, usual), None
    if by_plot and named and (pixel_m := pair.grid.pixel_size_m()):
        still = [usable & (excess < threshold) for excess, (_, usable) in zip(excesses, seen, strict=True)]
        colour = fit_colour_change([(look.before, look.after) for look in looks], still, pixel_m)

    def scores(window: Grid) -> Scores:
        look = _Look(pair, window, bands)
        distance = transform.excess(look.before.data, look.after.data)
        # The second test makes a close look at slight differences needless, which pays for it.
        least = _SLIGHT * threshold if colour else 0
        kinds = judge.settle(look, distance, drastic=named, least=least) if judge else None
        # The cap keeps a drastic change from bleeding into its neighbours.
        np.minimum(np.divide(distance, threshold, out=distance), 2.6, out=distance)
        value = smooth(distance, usable := look.valid & ~look.cloud, _SMOOTHING)
        value -= 1
        value /= 0.4
        if kinds is None or not named:
            return Scores(value, look.valid, look.cloud)
        # Smoothing can mark a pixel for its neighbours' sake, though at no sensitivity under a score of -1.
        rest = np.flatnonzero((kinds == _UNSEEN) & (value > -1))
        kinds.put(rest, _kinds(*look.covers(rest, look.at(rest))))
        if colour:  # a muddy flood has the colour of the soil, so water needs no second test unless it may be shade
            for kind, date in ((_NEW_WATER, look.after), (_WATER_LOST, look.before)):
                wet = date.piece(at := np.flatnonzero(kinds == kind))
                kinds.put(at[(hazy(wet) & (wetness(wet) < SHADE_WETNESS))[0]], 0)
            land = np.flatnonzero((value > -1) & ((kinds < _NEW_WATER) | (kinds > _WATER_LOST)))
            value.put(land, np.minimum(value.take(land), colour.scores((look.before, look.after), usable, land)))
        return Scores(value, look.valid, look.cloud, kinds * (kinds != _UNSEEN))

    unscreened = not all(can_see_cloud(view.scene.overview) for view in views)
    warnings = ["Cloud cannot be screened in uncalibrated images, so any cloud counts as change."] if unscreened else []
    if named:
        doubts = on_two_cores(doubts_about_water, [view.scene for view in views])
        warnings += dict.fromkeys(doubt for each in doubts for doubt in each)
    if (seasonal := np.mean((distances > threshold) & (discounted <= threshold))) >= _NOTABLE:
        warnings.append(
            f"About {seasonal:.0%} of the ground differs only as the scene's plants or water do with the season, "
            "and is not counted as change. Ask about NDVI to measure that."
        )
    method = (
        f"{len(clear) // 2}-band IR-MAD, smoothed, with a noise floor{' and an allowance for the season' * spectral}"
    )
    method += ", where the colour of the plot changed too" * bool(colour)
    return Evidence(scores, method, warnings, kinds=KINDS if named else ())


def _drastic(before: Pixels, after: Pixels) -> np.ndarray:
    """Of two pieces: more than light or haze can do."""
    moved = np.maximum(*(np.abs(index(after, name) - index(before, name)) for name in ("ndvi", "ndwi")))
    return (moved[0] > 0.55) & _brightness_moved(before, after)


def _brightness_moved(before: Pixels, after: Pixels) -> np.ndarray:
    """Without this, near-black pixels would be drastic, since their indices are noise."""
    return np.maximum(*(np.abs(after.band(band) - before.band(band)) for band in ("red", "nir")))[0] > 0.08


def _fit(stacked: np.ndarray, calibrated: bool) -> _Transform:
    count = len(stacked) // 2
    before, after = stacked[:count], stacked[count:]
    scales = [max(np.abs(each).mean(), 1e-9) for each in (before, after)]
    floor = np.diag(np.repeat(np.square(scales), count) * _NOISE_FLOOR**2)

    # Starting from the pixels that differ least keeps a large change from being taken for the normal state.
    difference = after - before
    if not calibrated:
        difference = after / scales[1] - before / scales[0]
        difference -= np.median(difference, axis=1, keepdims=True)
    size = np.abs(difference).sum(axis=0) / (np.abs(before / scales[0]).sum(axis=0) + 0.1 * count)
    weights = (size <= np.quantile(size, 0.3)).astype(float)
    # The chance that an unchanged pixel is this far out. The function would cost more than the rest of the fit.
    chances = special.chdtrc(count, count * ((np.arange(_FARTHEST * _STEPS) + 0.5) / _STEPS) ** 2) + 1e-12
    narrow = stacked.astype("float32")
    for _ in range(_ITERATIONS):
        weights /= weights.sum()
        centred = stacked - (centre := stacked @ weights)[:, None]
        covariance = (centred * weights) @ centred.T + floor
        whiten = [linalg.inv(linalg.cholesky(covariance[s, s], lower=True)) for s in (slice(count), slice(count, None))]
        left, correlation, right = linalg.svd(whiten[0] @ covariance[:count, count:] @ whiten[1].T)
        matrix = np.hstack([left.T @ whiten[0], -right @ whiten[1]]) / np.sqrt(2 * (1 - correlation))[:, None]
        transform = _Transform(matrix.astype("float32"), centre.astype("float32"))
        weights = chances.take((np.fmin(transform.distance(narrow), _FARTHEST) * _STEPS).astype(np.intp), mode="clip")
    return transform


def _threshold(distances: np.ndarray, usual: float) -> float:
    """Otsu's split, held to a range above the unchanged pixels' own spread, since Otsu also splits pure noise."""
    capped = np.minimum(distances, 5 * usual)
    return float(np.clip(threshold_otsu(capped) if np.ptp(capped) > 0 else 0, 1.8 * usual, 3 * usual))


def _kinds(was: np.ndarray, now: np.ndarray) -> np.ndarray:
    old, new = np.indices((WET + 1, WET + 1))
    table = np.select([new == WET, old == WET, new == OPEN, old == OPEN], range(1, len(KINDS)), 0) * (old != new)
    return table.astype(np.uint8).take(was * np.uint8(WET + 1) + now)
