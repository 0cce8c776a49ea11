"""Putting the evidence together: from a survey and the user's corrections to an Asset."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from rasterio.crs import CRS

from satquery.labels import Basis, ImageKind
from satquery.schemas import Asset
from satquery.sources.band_names import Names, corrected_bands, labelled_bands
from satquery.sources.band_order import BandOrder, usual_order
from satquery.sources.border_noise import border_noise
from satquery.sources.calibration import Calibration, calibrate
from satquery.sources.doubt import Doubt, Option
from satquery.sources.evidence import Belief, find_date, find_sensor
from satquery.sources.modality import find_modality
from satquery.sources.origin import origin_in, other_offsets
from satquery.sources.products import MASKS, SENTINEL_2, Sensor
from satquery.sources.source import Source
from satquery.sources.survey import PixelSurvey
from satquery.sources.thermal import Thermal, find_thermal

_BRIGHTEST_CROSS_DB = -12  # only a town's cross-polarised backscatter is above it


@dataclass(frozen=True)
class Guesses:
    """What was assumed, beyond the asset's own fields."""

    rival_bands: tuple[Names, ...]  # other orders that fit as well
    scaling: str | None  # the doubt about it, in words
    fills: tuple[float, ...]  # undeclared values that were taken for no data
    unchosen: tuple[Doubt, ...]  # the file holds several images, and no figure is given until one is chosen
    doubts: tuple[Doubt, ...]  # other readings that fit as well, under which a figure must be the same


@dataclass(frozen=True)
class Identity:
    asset: Asset
    names: Names  # of every band
    usable: tuple[int, ...]  # the bands that hold image data
    alpha: int | None
    opaque_from: float  # the alpha value from which a pixel counts
    calibration: Calibration
    guesses: Guesses
    noise: np.ndarray | None  # on the survey's grid: radar's border noise, which is no data
    thermal: Thermal | None


def identify(survey: PixelSurvey, source: Source) -> Identity:
    band_set = survey.band_set
    sensor = find_sensor(band_set, source)
    bands = corrected_bands(survey, source, sensor.value) or labelled_bands(survey, sensor.value)
    modality = find_modality(survey, source, bands, sensor)
    order = BandOrder(bands) if bands else usual_order(survey, modality.value, sensor.value)
    bands = order.bands
    sensor = _reconcile_sensor(sensor, modality.value, bands.value)
    calibration = calibrate(survey, source, modality.value, bands.value, sensor.value)
    thermal = find_thermal(survey, source, sensor.value, bands.value) if modality.value != "sar" else None
    if thermal and len(band_set.bands) == 1 and calibration.basis != "corrected":
        calibration = Calibration("raw", "It holds temperature, which is not reflectance.", basis="read")
    date = find_date(band_set, source)

    names = bands.value
    copies = (1, 2) if survey.is_grey and names[1:3] == ("unknown", "unknown") else ()
    listed = [index for index in range(len(names)) if index not in copies]
    alpha = names.index("alpha") if "alpha" in names and len(names) > 1 else None
    images = [index for index in listed if index != alpha and band_set.bands[index].label not in MASKS] or listed[:1]
    empty = [index for index in images if not survey.samples[index].size]

    valid = ~np.isnan(survey.values[images]).all(axis=0)
    opaque_from = 0.0
    if alpha is not None:
        opaque_from = max(float(survey.samples[alpha].max(initial=0)) / 2, 0.5)
        valid &= survey.values[alpha] >= opaque_from
    noise = _border_noise(survey, names, images, calibration) if modality.value == "sar" else None
    if noise is not None:
        valid &= ~noise

    placement, size = band_set.header.placement, band_set.grid.pixel_size_m()
    evidence = {
        "modality": modality.why,
        "sensor": sensor.why,
        "bands": bands.why,
        "units": calibration.why,
        "date": date.why,
        "crs": placement.evidence + (" It is shown north up." if band_set.grid != placement.grid else ""),
        "pixel_size_m": "Measured on the ellipsoid at the centre." if size else "Unknown without georeferencing.",
        "valid_share": _gap_evidence(survey, alpha is not None, bool(valid.all())),
    }
    fills = _fills(survey, alpha is not None)
    basis: dict[str, Basis] = {
        "modality": modality.basis,
        "sensor": sensor.basis,
        "bands": bands.basis,
        "units": calibration.basis,
        "date": date.basis,
        "crs": "read" if band_set.grid.crs else "unknown",
        "pixel_size_m": "read" if size else "unknown",
        "valid_share": "assumed" if fills else "read",
    }
    if noise is not None:
        evidence["valid_share"] += " A rim that is darker than any water is border noise, and is left out."
    if band_set.cloud:
        evidence["cloud"] = (
            f"Cloud and its shadow are read from the product's {str(band_set.cloud.label).upper()} layer."
        )
    if thermal:
        evidence["temperature"] = f"It has the {thermal.kind}. {thermal.why}"
    origin, doubts = origin_in(band_set.header.tags)
    if origin:
        evidence["origin"] = origin
    if calibration.basis == "corrected":
        doubts = []
    elif options := other_offsets(doubts):
        calibration = replace(calibration, options=options)
    warnings = [*band_set.warnings, *order.warnings, *calibration.warnings, *doubts]
    if not valid.any():
        warnings.append("The image holds no valid pixel.")
    elif empty:
        warnings.append(f"No data in band {', '.join(f'{index + 1} ({names[index]})' for index in empty)}.")
    elif all(np.ptp(survey.samples[index]) == 0 for index in images):
        warnings.append("The image is blank: every pixel has the same value.")

    asset = Asset(
        name=source.title,
        width=band_set.grid.width,
        height=band_set.grid.height,
        modality=modality.value,
        sensor=sensor.value.name if sensor.value else None,
        bands=[names[index] for index in listed],
        units=calibration.units,
        date=date.value,
        crs=None if placement.from_control_points else _crs_name(band_set.grid.crs),
        pixel_size_m=float(f"{size:.3g}") if size else None,
        footprint=band_set.grid.footprint(),
        valid_share=round(float(valid.mean()), 4),
        evidence=evidence,
        basis={field: basis.get(field, "read") for field in evidence},
        warnings=warnings,
    )
    usable = [index for index in images if index not in empty] or images
    unchosen = tuple(doubt for raster in band_set.rasters for doubt in raster.header.unchosen)
    rivals = (*_about_bands(survey, asset, order.rivals, calibration), *_about_scale(calibration))
    guesses = Guesses(order.rivals, calibration.doubt or next(iter(doubts), None), fills, unchosen, rivals)
    return Identity(asset, names, tuple(usable), alpha, opaque_from, calibration, guesses, noise, thermal)


def _about_bands(survey: PixelSurvey, asset: Asset, rivals: tuple[Names, ...], found: Calibration) -> Iterator[Doubt]:
    orders = [tuple(asset.bands), *rivals]
    if asset.modality == "sar" and asset.basis["bands"] == "unknown" and found.physical_units == "db":
        level = survey.percentile(75)[:1, None]
        found.apply(level, [0])
        count, names = len(asset.bands), ["vv"] if level.item() > _BRIGHTEST_CROSS_DB else ["vv", "vh"]
        places = range(count - ("alpha" in asset.bands))
        orders = [tuple(name if at == n else "unknown" for n in range(count)) for at in places for name in names]
    if len(orders) > 1 and asset.units != "picture":
        options = tuple(Option(", ".join(order), {"bands": ",".join(order)}) for order in orders)
        reason = f"does not name its bands, which could be {' or '.join(f'“{each.label}”' for each in options)}"
        yield Doubt("bands", reason, "Choose one, or correct the bands.", options)


def _about_scale(calibration: Calibration) -> Iterator[Doubt]:
    if options := calibration.options:
        reason = f"holds values that could be {' or '.join(f'“{each.label}”' for each in options)}"
        yield Doubt("scale", reason, "Choose one, or correct the units, scale and offset.", options)


def _border_noise(survey: PixelSurvey, names: Names, images: list[int], calibration: Calibration) -> np.ndarray | None:
    if calibration.units == "picture":
        return None
    like = [index for index in images if names[index] in ("vv", "hh")]
    band, calibrated = (like or images)[:1], calibration.physical_units == "db"
    values = survey.values[band]
    calibration.apply(values, band)
    decibels = values[0] if calibrated else 20 * np.log10(np.maximum(values[0], 1))
    return border_noise(decibels, like_polarised=bool(like), calibrated=calibrated, pixel_m=survey.grid.pixel_size_m())


def _fills(survey: PixelSurvey, has_alpha: bool) -> tuple[float, ...]:
    found = {fill for band in survey.band_set.bands for fill in band.fills}
    return tuple(sorted(found if survey.fill is None or has_alpha else {*found, survey.fill}))


def _reconcile_sensor(sensor: Belief[Sensor | None], modality: ImageKind, bands: Names) -> Belief[Sensor | None]:
    if sensor.value and modality not in (sensor.value.modality, "other"):
        return Belief(None, "unknown", f"Unknown: {sensor.why[:-1]}, but the image is taken as {modality}.")
    if sensor.value is None and modality == "optical" and {"rededge075", "nir08", "swir16"} <= set(bands):
        return Belief(SENTINEL_2, "assumed", "Assumed from its set of bands.")
    return sensor


def _gap_evidence(survey: PixelSurvey, has_alpha: bool, whole: bool) -> str:
    if whole:
        return "Every pixel holds data."
    if fills := sorted({fill for band in survey.band_set.bands for fill in band.fills}):
        listed = " or ".join(f"{fill:g}" for fill in fills)
        return f"Assumed: pixels of {listed} are fill, as the value lies far outside the band's range."
    if survey.fill is not None and not has_alpha:
        return f"Assumed: pixels of {survey.fill:g} in every band are fill, though the file does not declare it."
    nodata = survey.band_set.bands[0].header.nodata
    if has_alpha or nodata is not None:
        return f"Gaps are marked by the {'alpha band' if has_alpha else f'nodata value {nodata:g}'}."
    return "Gaps are marked by the file's mask, by NaN or by a customary fill such as -9999."


def _crs_name(crs: CRS | None) -> str | None:
    if crs is None:
        return None
    # The code in the WKT is read directly, because searching PROJ's database for one takes a while.
    code = re.search(r'(?:AUTHORITY|ID)\["(\w+)","?(\w+)"?\]\]$', crs.to_wkt())
    return f"{code[1]}:{code[2]}" if code else crs.to_proj4().replace("=True", "") or "custom"
