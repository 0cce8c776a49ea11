"""Paint the synthetic example images and districts in assets/. Run: python scripts/make_examples.py"""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
from rasterio.transform import Affine
from rasterio.warp import transform_geom
from scipy import ndimage
from scipy.spatial import KDTree

ASSETS = Path(__file__).resolve().parent.parent / "assets"
SIDE, PIXEL_M = 384, 10
FINE = 2 * SIDE  # painted at 5 m and averaged, so that edges are mixed pixels
Y, X = np.mgrid[:FINE, :FINE] / FINE
OPTICAL_BANDS = ("blue", "green", "red", "nir", "swir16")

# Reflectance in OPTICAL_BANDS, then VV and VH backscatter in dB.
COVERS = {
    "crop": (0.035, 0.075, 0.042, 0.43, 0.19, -10.0, -16.0),
    "pasture": (0.048, 0.088, 0.068, 0.33, 0.23, -11.5, -18.0),
    "stubble": (0.090, 0.130, 0.160, 0.30, 0.34, -12.0, -19.5),
    "soil": (0.080, 0.110, 0.145, 0.22, 0.30, -10.5, -19.5),
    "forest": (0.022, 0.046, 0.026, 0.30, 0.13, -7.5, -13.0),
    "road": (0.120, 0.130, 0.140, 0.18, 0.22, -11.0, -19.0),
    "tiles": (0.100, 0.125, 0.190, 0.24, 0.30, -2.0, -10.5),
    "concrete": (0.200, 0.215, 0.225, 0.26, 0.31, -1.0, -10.0),
    "sand": (0.200, 0.260, 0.310, 0.37, 0.45, -16.0, -24.0),
    "river": (0.052, 0.062, 0.038, 0.022, 0.009, -21.0, -28.0),
    "flood": (0.078, 0.090, 0.066, 0.034, 0.013, -20.0, -27.0),
    "shallows": (0.070, 0.105, 0.050, 0.015, 0.007, -19.0, -27.0),
    "sea": (0.048, 0.042, 0.018, 0.009, 0.005, -19.0, -27.0),
}
CLOUD = np.array([0.70, 0.69, 0.70, 0.73, 0.55])

# The valley's districts meet in the middle. Corners are in metres east and south of the image's top left.
_NORTH = [(1700, 0), (1950, 700), (1750, 1300), (2000, 1750)]
_SOUTH = [(2000, 1750), (2300, 2500), (2150, 3200), (2400, 3840)]
_WEST = [(0, 2100), (700, 1850), (1300, 2000), (2000, 1750)]
_EAST = [(2000, 1750), (2700, 2050), (3300, 1900), (3840, 2200)]
DISTRICTS = {
    "Alder": [(0, 0), *_WEST[:-1], *_NORTH[::-1]],
    "Birch": [*_NORTH[:-1], *_EAST, (3840, 0)],
    "Cedar": [(0, 3840), *_SOUTH[:0:-1], *_WEST[::-1]],
    "Hazel": [*_SOUTH, (3840, 3840), *_EAST[:0:-1]],
}


@dataclass(frozen=True)
class Place:
    crs: str
    east: float
    north: float


VALLEY, COAST = Place("EPSG:32634", 452_000, 5_172_000), Place("EPSG:32629", 508_000, 4_392_000)


def noise(seed: int, size: float, octaves: int = 4) -> np.ndarray:
    """Fractal noise of unit spread, whose largest features are about `size` pixels across."""
    random = np.random.default_rng(seed)
    total = np.zeros((FINE, FINE))
    for octave in range(octaves):
        layer = ndimage.gaussian_filter(random.normal(size=total.shape), size / 2 / 2.2**octave)
        total += (layer - layer.mean()) / layer.std() / 1.9**octave
    return total / total.std()


def cover(name: str) -> np.ndarray:
    return np.array(COVERS[name])


def vary(land: np.ndarray, amount: np.ndarray) -> None:
    """Brighten or darken by a fraction, in reflectance and in dB alike."""
    land[..., :5] *= 1 + amount[..., None]
    land[..., 5:] += 4.3 * amount[..., None]


def turned(angle: float) -> tuple[np.ndarray, np.ndarray]:
    return X * np.cos(angle) + Y * np.sin(angle), Y * np.cos(angle) - X * np.sin(angle)


def farmland(seed: int, shares: list[float]) -> np.ndarray:
    """Estates, each cut into oblong fields at its own angle, with hedges between the estates."""
    random = np.random.default_rng(seed)
    estates = KDTree(random.random((22, 2))).query(np.stack([X, Y], axis=-1))[1]
    fields = np.zeros((FINE, FINE), int)
    for estate in range(22):
        along, across = turned(random.uniform(0, np.pi))
        strip = np.digitize(across, np.cumsum(random.uniform(0.018, 0.055, 120)) - 1.5)
        plot = np.floor(along / random.uniform(0.07, 0.12) + random.random(121)[strip]).astype(int) % 50
        fields = np.where(estates == estate, (estate * 121 + strip) * 50 + plot, fields)
    kinds = np.array([COVERS[name] for name in ("crop", "pasture", "stubble", "soil")])
    count = fields.max() + 1
    first, second = kinds[random.choice(4, (2, count), p=shares)]
    land = (first + (second - first) * random.uniform(0, 0.3, (count, 1)))[fields]
    vary(land, random.normal(0, 0.07, count)[fields] + 0.04 * noise(seed + 1, 20))
    land[(ndimage.morphological_gradient(estates, 3) > 0) & (noise(seed + 2, 14) > -0.6)] = cover("forest")
    return land


def add_forest(land: np.ndarray, where: np.ndarray, seed: int) -> None:
    trees = np.broadcast_to(cover("forest"), land.shape).copy()
    vary(trees, 0.13 * noise(seed, 3, 2) + 0.07 * noise(seed + 1, 30))
    land[where] = trees[where]


def add_town(land: np.ndarray, x: float, y: float, radius: float, seed: int) -> None:
    random = np.random.default_rng(seed)
    along, across = turned(0.35)
    reach = np.hypot(X - x, Y - y) / radius + 0.24 * noise(seed, 44)
    town = reach < 1
    land[town] = (cover("pasture") + cover("road")) / 2
    lots = random.random((400, 400))[(along * 190).astype(int), (across * 190 + 100).astype(int)]
    built = town & (lots < 1.1 - 0.8 * reach)
    land[built] = cover("tiles")
    land[built & (lots < 0.3)] = cover("concrete")
    vary(land, np.where(town, 0.16 * noise(seed + 1, 2, 1), 0))
    land[town & (((along * FINE) % 24 < 2.2) | ((across * FINE) % 17 < 2.2))] = cover("road")
    highways = (abs(Y - y - 0.3 * (X - x) - 0.015 * np.sin(9 * (X - x))) < 0.002) | (
        abs(X - x + 0.2 * (Y - y) - 0.02 * np.sin(6 * (Y - y))) < 0.002
    )
    land[highways] = cover("road")


def add_water(land: np.ndarray, where: np.ndarray, water: np.ndarray, seed: int) -> None:
    surface = np.broadcast_to(water, land.shape).copy()
    vary(surface, 0.04 * noise(seed, 70))
    land[where] = surface[where]


def valley(flood_reach: float) -> np.ndarray:
    """A meandering river between fields, which spills about `flood_reach` of the frame to each side."""
    land = farmland(10, [0.42, 0.28, 0.15, 0.15])
    course = 0.40 + 0.17 * Y + 0.085 * np.sin(11 * Y) + 0.03 * np.sin(25 * Y + 1)
    from_river = ndimage.distance_transform_edt(abs(X - course) > 0.003) / FINE
    woods = noise(20, 70) * 0.5 + 2.3 - 7 * np.hypot(X - 0.08, (Y - 0.82) * 0.8) > 0.4
    add_forest(land, woods | (noise(21, 40) > 1.9) | (from_river < 0.018 + 0.012 * noise(22, 24)), 23)
    add_town(land, 0.79, 0.24, 0.13, 30)
    if flood_reach:
        height = ndimage.gaussian_filter(from_river, 14) + 0.035 * noise(40, 64, 5)
        basins, _ = ndimage.label((height < flood_reach) | (from_river < 0.011))
        add_water(land, np.isin(basins, basins[from_river == 0]), cover("flood"), 41)
    add_water(land, from_river < 0.011, (cover("river") + cover("flood")) / 2 if flood_reach else cover("river"), 42)
    return land


def coast() -> np.ndarray:
    land = farmland(50, [0.15, 0.25, 0.38, 0.22])
    inland = X - 0.30 - 0.13 * np.exp(-(((Y - 0.5) / 0.2) ** 2)) + 0.1 * (Y - 0.5) + 0.016 * noise(51, 80, 5)
    add_forest(land, noise(52, 60) * 0.5 + 2.2 - 7 * np.hypot(X - 0.85, Y - 0.12) > 0.3, 53)
    add_town(land, 0.55, 0.55, 0.2, 54)
    land[inland < 0.014 + 0.005 * noise(55, 40)] = cover("sand")
    depth = 1 - np.exp(np.minimum(inland, 0) / 0.05)[..., None]
    add_water(land, inland < 0, cover("shallows") + depth * (cover("sea") - cover("shallows")), 56)
    return land


def clouded(reflectance: np.ndarray) -> np.ndarray:
    thickness = 0.45 * noise(60, 60, 5) + 1.15 - 6 * np.hypot((X - 0.47) * 0.8, Y - 0.62)
    opacity = np.clip(thickness / 0.55, 0, 1)[..., None]
    shadow = ndimage.shift(opacity, (-16, -12, 0), order=0)
    tops = CLOUD * (1 + 0.05 * noise(61, 26))[..., None]
    return reflectance * (1 - 0.45 * shadow) * (1 - opacity) + tops * opacity


def sensed(values: np.ndarray) -> np.ndarray:
    """From the fine canvas to (bands, SIDE, SIDE)."""
    return np.moveaxis(values.reshape(SIDE, 2, SIDE, 2, -1).mean(axis=(1, 3)), -1, 0)


def optical(reflectance: np.ndarray, seed: int) -> np.ndarray:
    values = sensed(reflectance) * 10_000
    values *= np.random.default_rng(seed).normal(1, 0.012, values.shape)
    return (np.round(values / 8) * 8).clip(8).astype("uint16")  # coarser steps keep the files small


def radar(decibels: np.ndarray, seed: int) -> np.ndarray:
    power = sensed(10 ** (decibels / 10))
    power *= np.random.default_rng(seed).gamma(4.4, 1 / 4.4, power.shape)  # the speckle of 4.4 looks
    return (np.round(10 * np.log10(power) * 8) / 8).astype("float32")


def write(name: str, data: np.ndarray, bands: tuple[str, ...], place: Place, date: str) -> None:
    side = data.shape[1]
    pixel = PIXEL_M * SIDE / side
    with rasterio.open(
        ASSETS / name, "w", driver="GTiff", width=side, height=side, count=len(bands), dtype=data.dtype,
        crs=place.crs, transform=Affine(pixel, 0, place.east, 0, -pixel, place.north),
        compress="deflate", zlevel=9, interleave="band", blockysize=side, predictor=2 if data.dtype == "uint16" else 1,
    ) as file:  # fmt: skip
        file.write(data)
        file.descriptions = bands
        file.update_tags(ACQUISITION_DATE=date, SYNTHETIC="yes", TIFFTAG_IMAGEDESCRIPTION="Synthetic example image")
        if data.dtype == "uint16":
            file.scales = [0.0001] * len(bands)
        else:
            file.units = ["dB"] * len(bands)
    print(f"{name}: {(ASSETS / name).stat().st_size / 1000:.0f} kB")


def write_districts(name: str, place: Place) -> None:
    features = []
    for district, corners in DISTRICTS.items():
        ring = [(place.east + east, place.north - south) for east, south in [*corners, corners[0]]]
        outline = transform_geom(place.crs, "EPSG:4326", {"type": "Polygon", "coordinates": [ring]}, precision=7)
        features.append({"type": "Feature", "properties": {"name": district}, "geometry": outline})
    (ASSETS / name).write_text(json.dumps({"type": "FeatureCollection", "features": features}) + "\n")


def write_series() -> None:
    """A wet season in 30 m pixels, with one date under cloud."""
    for month, reach in enumerate((0, 0.05, 0.13, 0.10, 0.08, 0.04, 0), 2):
        land, date = valley(reach)[..., :5], f"2023-{month:02}-15"
        fine = optical(clouded(land) if month == 5 else land, 10 + month)
        coarse = fine.reshape(len(fine), SIDE // 3, 3, SIDE // 3, 3).mean(axis=(2, 4))
        write(f"valley_{date}.tif", (np.round(coarse / 16) * 16).clip(16).astype("uint16"), OPTICAL_BANDS, VALLEY, date)


def main() -> None:
    ASSETS.mkdir(exist_ok=True)
    dry, flooded, receding = valley(0), valley(0.13), valley(0.10)
    write("flood_before.tif", optical(dry[..., :5], 1), OPTICAL_BANDS, VALLEY, "2024-05-06")
    write("flood_after.tif", optical(flooded[..., :5], 2), OPTICAL_BANDS, VALLEY, "2024-05-21")
    write("cloudy_optical.tif", optical(clouded(receding[..., :5]), 3), OPTICAL_BANDS, VALLEY, "2024-05-26")
    write("radar.tif", radar(receding[..., 5:], 4), ("VV", "VH"), VALLEY, "2024-05-27")
    write("elsewhere.tif", optical(coast()[..., :5], 5), OPTICAL_BANDS, COAST, "2024-08-14")
    write_series()
    write_districts("districts.geojson", VALLEY)


if __name__ == "__main__":
    main()
