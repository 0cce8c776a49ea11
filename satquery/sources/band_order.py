"""The order of bands that nothing names: of the usual orders for their count, the one that the spectra fit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from satquery.labels import ImageKind
from satquery.sources.band_names import LAYOUTS, Layout, Names, has_alpha
from satquery.sources.bands import BAND_NAMES, RGB
from satquery.sources.evidence import Belief
from satquery.sources.modality import declared_values
from satquery.sources.products import Sensor
from satquery.sources.survey import PixelSurvey

# How well pixels, with their bands in a given order, look like real ground.

# Rough reflectance in percent. Haze and a flat spectrum take up the atmosphere, cloud and any stored offset.
# The columns are forest, grass, dry grass, red soil, pale soil, char, clear water, silty water, snow, haze and flat.
_GROUND = {
    "coastal": (1.8, 3.5, 6, 6, 16, 3, 5, 5, 90, 10, 1),
    "blue": (2.2, 4.2, 8, 8, 19, 3.5, 5, 6.5, 90, 7, 1),
    "green_i": (4.2, 7.5, 10, 11, 23, 4, 4.6, 8.5, 90, 5, 1),
    "green": (4.8, 8.5, 11, 13, 25, 4.2, 4, 10, 90, 4.2, 1),
    "pan": (5, 9, 13, 17, 28, 4.6, 3, 9, 89, 3.4, 1),
    "yellow": (3.3, 6.5, 13, 18, 28, 4.6, 2.4, 10, 89, 3, 1),
    "red": (2.4, 4.8, 15, 21, 31, 5, 1.7, 9.5, 88, 2.2, 1),
    "rededge071": (7, 20, 19, 23, 33, 5.5, 1.2, 8.5, 87, 1.8, 1),
    "rededge075": (26, 36, 23, 25, 34, 6, 0.7, 4.5, 85, 1.5, 1),
    "rededge078": (33, 42, 25, 26, 35, 6.5, 0.6, 4.5, 83, 1.2, 1),
    "nir": (35, 44, 27, 27, 36, 7, 0.4, 3.5, 80, 1, 1),
    "nir08": (36, 45, 28, 28, 36, 7.3, 0.3, 2.7, 78, 0.9, 1),
    "swir16": (14, 24, 36, 37, 44, 15, 0.1, 0.4, 8, 0.2, 1),
    "swir22": (5.5, 11, 23, 32, 39, 16, 0.1, 0.3, 7, 0.1, 1),
}
_LEAST_SHARE = 0.02  # of the pixels, for a kind of ground to count as present


def misfit(pixels: np.ndarray, names: Sequence[str]) -> float:
    """What no mixture of grounds explains in (bands, pixels), as a share of each pixel's own spectral contrast.

    Bands that the atmosphere or the temperature rules, and so are not in the table, are left out.
    """
    known = [index for index, name in enumerate(names) if name in _GROUND]
    grounds, values = np.array([_GROUND[names[index]] for index in known]), pixels[known]
    left = np.array([nnls(grounds, pixel, maxiter=1000)[1] for pixel in values.T]) / np.sqrt(len(known))
    return float(np.mean(left / (values.std(axis=0) + 0.1 * abs(values).mean(axis=0) + 1e-9)))


def redness(blue: np.ndarray, green: np.ndarray, red: np.ndarray, nir: np.ndarray) -> float:
    """How many times more bare ground shows in `red` than in `blue`: under 1 if they are swapped, 1 with none in view.

    Leaves and water cannot tell, since haze and silt turn either into its own mirror image.
    """
    visible = np.array([blue, green, red])
    # Haze lifts the whole scene's blue, so only what stands above the darkest ground counts.
    above = np.array([band - np.percentile(band, 1) for band in (blue, red, nir)])
    brightest = visible.max(axis=0)
    stands_out = above[:2].max(axis=0) > 0.25 * np.median(brightest)
    bare = stands_out & (nir > 0.9 * brightest) & (nir < 2 * brightest)
    if bare.mean() > _LEAST_SHARE:
        ratios = np.maximum(above[1, bare], 1e-9) / np.maximum(above[0, bare], 1e-9)
        # Cloud, snow and concrete are grey, and say nothing either way.
        tinted = ratios[abs(np.log(ratios)) > 0.15]
        return float(np.median(tinted)) if tinted.size > max(_LEAST_SHARE * nir.size, 0.3 * ratios.size) else 1.0
    # A scene of one cover has nothing dark to compare with. Soil still slopes, and is brighter than haze.
    level = brightest if brightest.max() < 2 else brightest / 10_000
    sloping = ((green - blue) * (red - green) > 0) & (brightest > 1.45 * visible.min(axis=0))
    soil = sloping & (level > 0.16) & (level < 0.45) & (nir > 1.05 * brightest) & (nir < 1.5 * brightest)
    return float(np.median(red[soil]) / max(np.median(blue[soil]), 1e-9)) if soil.mean() > 0.5 else 1.0


_FITTED_PIXELS, _SAMPLED_PIXELS = 200, 20_000
# An order is ruled out by another whose misfit is smaller by both this factor and this step.
_FACTOR, _STEP = 1.5, 0.012
_RARE_FACTOR, _RARE_STEP = 2.5, 0.04
_CONFIRMS_RED, _OVERTURNS_RED = 1.2, 1.35
_CROSS_BELOW_DB, _CROSS_BELOW_RATIO = 3, 1.6  # the ratio must serve for power and for amplitude


class BandOrder(NamedTuple):
    bands: Belief[Names]
    rivals: tuple[Names, ...] = ()  # other usual orders, which the spectra fit as well
    warnings: tuple[str, ...] = ()


def usual_order(survey: PixelSurvey, modality: ImageKind, sensor: Sensor | None) -> BandOrder:
    """Names for bands that nothing labels."""
    alpha = ("alpha",) if has_alpha(survey) else ()
    count = len(survey.values) - len(alpha)
    bands, rivals, _ = _guess_order(survey, count, modality, sensor)
    warnings = []
    if (files := len(survey.band_set.rasters)) > 1:
        warnings.append(
            f"Nothing says that the {files} files are bands of one image. If they are different dates, give them as "
            "separate images; if they are bands, name them with the bands correction."
        )
    return BandOrder(
        bands._replace(value=(*bands.value, *alpha)), tuple((*each, *alpha) for each in rivals), tuple(warnings)
    )


def _guess_order(survey: PixelSurvey, count: int, modality: ImageKind, sensor: Sensor | None) -> BandOrder:
    colours = tuple(band.header.colour for band in survey.band_set.bands[:3])
    tagged = sorted(colours) == sorted(RGB)
    if count == 3 and survey.is_grey:
        grey = ("gray", "unknown", "unknown")
        return BandOrder(Belief(grey, "read", "The three colour channels are equal, so it is grey."))
    if count == 3 and tagged:
        return BandOrder(Belief(colours, "read", "Read from the file's colour channels."))
    if count == 1 and modality != "other":
        return BandOrder(Belief(("gray",), "unknown", "There is one band, and nothing names it."))
    if count == 2 and modality == "sar":
        return BandOrder(_polarisations(survey))
    if modality != "optical" or count not in LAYOUTS:
        return BandOrder(Belief(("unknown",) * count, "unknown", "Unknown: nothing names the bands."))

    is_8_bit = survey.band_set.header.dtype == np.uint8
    layouts = _layouts(count, sensor, is_8_bit)
    reason = f"nothing names the bands, so they take the usual order of {count} for {layouts[0].family}"
    if count == 4 and (tagged or is_8_bit):
        layouts[0] = layouts[0]._replace(names=(*(colours if tagged else RGB), "nir"))
        reason = "a fourth band that varies like an image is infrared, as in aerial surveys"
    return _by_spectra(_pixels(survey, count), layouts, reason, gained=is_8_bit)


def _layouts(count: int, sensor: Sensor | None, is_8_bit: bool) -> list[Layout]:
    """The likeliest first. No order is rare for its own sensor."""
    family = sensor.name if sensor else None
    if count == 7 and (is_8_bit or (sensor and sensor.numbering == "tm")):
        family = "Landsat 4 to 7"
    own = [each._replace(rare=False) if family and each.family.startswith(family) else each for each in LAYOUTS[count]]
    return sorted(own, key=lambda layout: layout.family != family)


def _polarisations(survey: PixelSurvey) -> Belief[Names]:
    """Cross-polarised backscatter is darker on all ground. A flood darkens only part of a later date."""
    first, second = np.array([declared_values(survey, percent)[:2] for percent in (50, 95)]).T
    if max(first[0], second[0]) < 0:
        gaps = (first - second) / _CROSS_BELOW_DB / (100 if first[0] < -100 else 1)
    else:
        gaps = np.log(np.maximum(first, 1e-12) / np.maximum(second, 1e-12)) / np.log(_CROSS_BELOW_RATIO)
    if (gaps > 1).all() or (gaps < -1).all():
        names = ("vv", "vh") if gaps[0] > 0 else ("vh", "vv")
        return Belief(names, "assumed", "Assumed: of two radar bands the brighter is VV and the darker VH.")
    why = "Unknown: neither radar band is darker throughout, as VH is beside VV, so they may be two dates."
    return Belief(("unknown", "unknown"), "unknown", why)


def _pixels(survey: PixelSurvey, count: int) -> np.ndarray:
    """An even sample of the pixels that every band holds, as (bands, pixels)."""
    values = survey.values[:count].reshape(count, -1)
    held = np.flatnonzero(np.isfinite(values).all(axis=0))
    return values[:, held[:: held.size // _SAMPLED_PIXELS | 1]].astype(float)


def _by_spectra(pixels: np.ndarray, layouts: list[Layout], reason: str, *, gained: bool) -> BandOrder:
    """`gained` bands each have a gain of their own, as 8-bit counts do, which bends their spectra."""
    fitting = (
        _plausible_layouts(pixels, layouts, gained) if pixels.size else [each for each in layouts if not each.rare]
    )
    layout, rivals = fitting[0], [each.names for each in fitting[1:]]
    names = layout.names
    if layout.either_way:
        seen = dict(zip(names, pixels, strict=True))
        told = pixels.size and "nir" in seen
        ratio = redness(*(seen[band] for band in ("blue", "green", "red", "nir"))) if told else 1.0
        if ratio < 1 / _OVERTURNS_RED:
            names, rivals = (
                _swap_red_blue(names),
                [_swap_red_blue(each.names) for each in fitting[1:] if each.either_way],
            )
        elif ratio < _CONFIRMS_RED:
            rivals.append(_swap_red_blue(names))

    if names == layouts[0].names:
        why = f"Assumed: {reason}."
    elif names == layout.names:
        why = f"Assumed: nothing names the bands, so they take the usual order of {len(names)} for {layout.family}."
        why += "" if "cirrus" in names else " The spectra fit it better than the commonest order."
    else:
        why = f"Assumed: nothing names the bands, and bare ground shows that {names[0]} comes first."
    others = tuple(dict.fromkeys(_common(each) for each in rivals))
    if others:
        why += f" The spectra cannot tell this from the order {', '.join(others[0])}."
    return BandOrder(Belief(_common(names), "assumed", why), others)


def _plausible_layouts(pixels: np.ndarray, layouts: list[Layout], gained: bool) -> list[Layout]:
    """Those that no other rules out, the commonest first."""
    # Cirrus is by far the darkest band, so its place alone may tell.
    middle = np.median(pixels, axis=1)
    darkest = int(np.argmin(middle))
    if middle[darkest] < 0.5 * np.partition(middle, 1)[1]:
        layouts = [layout for layout in layouts if layout.names[darkest] == "cirrus"] or layouts
    few = pixels[:, np.random.default_rng(0).permutation(pixels.shape[1])[:_FITTED_PIXELS]]
    misfits = [
        min(misfit(few, names) for names in (layout.names, *[_swap_red_blue(layout.names)] * layout.either_way))
        for layout in layouts
    ]
    slack = 4 if gained else 1
    common = min(each for index, each in enumerate(misfits) if index == 0 or not layouts[index].rare)
    open_to = [
        index
        for index, layout in enumerate(layouts)
        if index == 0 or not layout.rare or common > _RARE_FACTOR * misfits[index] + _RARE_STEP * slack
    ]
    best = min(misfits[index] for index in open_to)
    fitting = [index for index in open_to if misfits[index] <= _FACTOR * best + _STEP * slack]
    # A rare order that fits better, though not by enough to be taken, is still worth a mention.
    better = [index for index, each in enumerate(misfits) if _RARE_FACTOR * each + _STEP * slack < best]
    return [layouts[index] for index in (*fitting, *better)]


def _swap_red_blue(names: Names) -> Names:
    return tuple({"blue": "red", "red": "blue"}.get(name, name) for name in names)


def _common(names: Names) -> Names:
    return tuple(name if name in BAND_NAMES else "unknown" for name in names)
