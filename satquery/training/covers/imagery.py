"""Reading the imagery folder: a subfolder for each place, and in it a GeoTIFF for each date."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
from rasterio.errors import RasterioError

from satquery.errors import SatQueryError, one_of
from satquery.methods.cover_inputs import BANDS, COVERS, NATIVE_PIXEL

SCALE = 10_000  # counts in a reflectance of one
MIN_SIDE = 32
# What clear air adds to each band, and what it leaves of it.
HAZE = np.array([0.068, 0.040, 0.024, 0.020, 0.017, 0.014, 0.011, 0.002, 0.001], np.float32)[:, None, None]
TRANSMITTANCE = np.array([0.78, 0.78, 0.86, 0.84, 0.87, 0.90, 0.84, 0.94, 0.89], np.float32)[:, None, None]


@dataclass(frozen=True)
class Place:
    name: str
    files: tuple[Path, ...]
    absent: tuple[str, ...]  # covers that the place is known not to have

    def read(self) -> np.ndarray:
        """Top-of-atmosphere reflectance as (dates, bands, rows, columns), with NaN for no data."""
        dates = [_read_date(path) for path in self.files]
        if len({date.shape for date in dates}) > 1:
            raise SatQueryError("unreadable_image", f"The dates of {self.name} differ in size; put them on one grid.")
        return np.stack(dates)


def find_places(folder: Path) -> list[Place]:
    found = [Place(each.name, tuple(sorted(each.glob("*.tif"))), _absent(each)) for each in sorted(folder.glob("*/"))]
    if not (places := [place for place in found if place.files]):
        raise SatQueryError("no_imagery", f"{folder} has no PLACE/DATE.tif files; docs/models.md gives the layout.")
    return places


def _absent(folder: Path) -> tuple[str, ...]:
    path = folder / "absent.txt"
    lines = path.read_text("utf-8", "replace").splitlines() if path.is_file() else []
    return tuple(one_of(line.strip(), COVERS, f"cover in {path}") for line in lines if line.strip())


def _read_date(path: Path) -> np.ndarray:
    try:
        with rasterio.open(path) as file:
            if fault := _fault(file):
                raise SatQueryError("unreadable_image", f"{path} {fault}; docs/models.md gives the layout.")
            counts = file.read([file.descriptions.index(band) + 1 for band in BANDS], masked=True)
            level = file.tags()["LEVEL"]
    except RasterioError as error:
        raise SatQueryError("unreadable_image", f"{path} is not a readable GeoTIFF; replace or remove it.") from error
    reflectance = counts.astype(np.float32).filled(np.nan) / SCALE
    reflectance[:, np.isnan(reflectance).any(0)] = np.nan
    return reflectance * TRANSMITTANCE + HAZE if level == "surface" else reflectance


def _fault(file: rasterio.DatasetReader) -> str | None:
    if missing := [band for band in BANDS if band not in file.descriptions]:
        return f"has no band named {', '.join(missing)}"
    if file.tags().get("LEVEL") not in ("toa", "surface"):
        return "needs a LEVEL tag of toa or surface"
    if not np.issubdtype(file.dtypes[0], np.integer):
        return f"must hold integer counts of reflectance × {SCALE:,}"
    if not np.allclose(file.res, NATIVE_PIXEL, rtol=0.2):
        return f"must have pixels of about {NATIVE_PIXEL:.0f} m"
    return f"must be at least {MIN_SIDE} pixels a side" if min(file.shape) < MIN_SIDE else None
