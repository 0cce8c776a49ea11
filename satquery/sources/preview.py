"""Pictures of scenes, for people and for vision models."""

import colorsys
import math

import numpy as np
from PIL import Image

from satquery.sources.bands import POLARISATIONS, RGB
from satquery.sources.grid import Grid
from satquery.sources.scene import Pixels, Scene

_SAMPLES = 100_000
_INDEX_STOPS = (-1, 0, 0.2, 0.5, 0.9)
_INDEX_COLOURS = ((30, 60, 130), (170, 150, 120), (230, 215, 140), (120, 175, 80), (10, 80, 35))


def preview(scene: Scene, *, false_colour: bool = False, max_side: int = 768) -> Image.Image:
    """An RGBA picture of the whole scene, transparent where there is no data."""
    pixels = scene.overview
    shown = np.isfinite(pixels.data[_channels(pixels, false_colour)]).any(axis=0)
    image = Image.fromarray(np.dstack([render(pixels, false_colour=false_colour), shown * np.uint8(255)]))
    smoothing = Image.Resampling.NEAREST if pixels.units == "classes" else Image.Resampling.LANCZOS
    image.thumbnail((max_side, max_side), smoothing)
    return image


def picture_of(scene: Scene, window: Grid) -> np.ndarray:
    """A window of the scene, rendered with the whole scene's stretch so that windows match."""
    return render(scene.read(window, RGB if scene.has(*RGB) else None), like=scene.overview)


def render(pixels: Pixels, *, false_colour: bool = False, like: Pixels | None = None) -> np.ndarray:
    """uint8 (rows, columns, 3), black where there is no data. 8-bit pictures keep their values.

    False colour shows infrared as red, or radar as VV, VH and their ratio. `like` gives other pixels of the same
    bands to take the stretch from, such as the overview, so that windows or dates match.
    """
    if pixels.units == "classes":
        return _class_colours(pixels)
    values = _composite(pixels, false_colour)
    if pixels.units == "index":
        levels = np.stack([np.interp(values[0], _INDEX_STOPS, ramp) for ramp in np.transpose(_INDEX_COLOURS)])
    elif pixels.units == "picture":
        levels = values
    else:
        reference = like or pixels
        sample = _sample(values if like is None else _composite(like, false_colour), reference.cloud)
        if not sample.size:
            levels = np.zeros_like(values)
        elif pixels.units == "reflectance" and len(values) == 3:
            levels = 255 * _stretch_together(values, sample, infrared=false_colour and pixels.has("nir"))
        else:
            levels = 255 * _stretch_each(values, sample, decibels=pixels.units == "db")
    levels = np.fmax(levels, 0)  # which takes NaN to 0 as well
    colours = np.rint(np.minimum(levels, 255, out=levels), out=levels).astype("uint8")
    return np.dstack(list(np.broadcast_to(colours, (3, *colours.shape[1:]))))


def _channels(pixels: Pixels, false_colour: bool) -> list[int]:
    """The positions of the one, two or three bands to show."""
    bands = pixels.bands
    nir = "nir" if "nir" in bands else "nir08"
    infrared = [(nir, "red", "green"), ("swir16", nir, "red"), ("swir22", "swir16", nir)]
    for choice in [*infrared, ("vv", "vh"), ("hh", "hv"), RGB] if false_colour else [RGB, *infrared]:
        if set(choice) <= set(bands):
            return [bands.index(name) for name in choice]
    if len(bands) >= 3 and set(bands) == {"unknown"} and pixels.units != "db":
        return [0, 1, 2]
    return [next((bands.index(name) for name in (*POLARISATIONS, "pan", "red", nir) if name in bands), 0)]


def _composite(pixels: Pixels, false_colour: bool) -> np.ndarray:
    values = pixels.data[_channels(pixels, false_colour)]
    if len(values) == 2:
        co, cross = values
        ratio = co - cross if pixels.units == "db" else co / np.maximum(cross, 1e-6)
        return np.stack([co, cross, np.minimum(64 * ratio, 255) if pixels.units == "picture" else ratio])
    return values


def _sample(values: np.ndarray, cloud: np.ndarray | None) -> np.ndarray:
    kept = np.isfinite(values).all(axis=0)
    if cloud is not None and (kept & ~cloud).mean() > 0.05:
        kept &= ~cloud
    positions = np.flatnonzero(kept)
    return values.reshape(len(values), -1)[:, positions[:: positions.size // _SAMPLES | 1]]


def _stretch_each(values: np.ndarray, sample: np.ndarray, decibels: bool) -> np.ndarray:
    """For bands with no common scale."""
    low, middle, high = np.percentile(sample, [0.5, 50, 99.5], axis=1).astype("float32")[..., None, None]
    if decibels:  # a narrower range would turn the speckle of even ground into black and white
        low, high = np.minimum(low, middle - 11), np.maximum(high, middle + 9)
    span = np.maximum(high - low, 1e-12)
    levels = np.where(high > low, (values - low) / span, 0.5 + 0 * values).clip(0, 1)
    # A few bright roofs or clouds would leave the rest dark, so the median is lifted towards mid-grey.
    median = float(np.clip(((middle - low) / span).mean(), 0.2, 0.42))
    return levels ** (math.log(0.42) / math.log(median))


def _stretch_together(values: np.ndarray, sample: np.ndarray, infrared: bool) -> np.ndarray:
    """For reflectance, whose ratios are the colours."""
    # Cloud is left out of the stretch while there is ground to see.
    clear = sample[:, sample.min(axis=0) < 0.3]
    sample = clear if clear.shape[1] > 0.15 * sample.shape[1] else sample
    # Haze lifts blue most, so some of each band's floor is removed; one white point keeps the colours true.
    haze = 0.6 * np.percentile(sample, 0.5, axis=1).clip(0, 0.12).astype("float32")
    white = max(float(np.percentile((sample - haze[:, None]).max(axis=0), 98)), 0.25 if infrared else 0.14)
    levels = values - haze[:, None, None]
    np.maximum(levels, 0, out=levels)
    levels *= 1.2 / white
    # Highlights roll off, which keeps some shape in clouds and roofs.
    return np.power(np.tanh(levels, out=levels), 0.9, out=levels)


def _class_colours(pixels: Pixels) -> np.ndarray:
    classes, positions = np.unique(np.nan_to_num(pixels.data[0]), return_inverse=True)
    table = np.array([(pixels.palette or {}).get(int(value), _own_colour(value))[:3] for value in classes], "uint8")
    return table[positions.reshape(pixels.valid.shape)] * pixels.valid[..., None]


def _own_colour(value: float) -> tuple[int, ...]:
    hue = value * 0.618 % 1  # steps of the golden ratio keep neighbouring classes apart
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(hue, 0.55, 0.85 if value else 0.2))
