"""Flooded footprints and kilometres of road on a ready flood map, beside exactextract and GeoPandas on its mask."""

import argparse
import json
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import rasterio
import shapely
from affine import Affine
from analysis_speed import FLOOD, tiled
from measure import machine, measure
from pyogrio import raw
from pyproj import Transformer

import satquery

_MOST_MB = 1000
_ROAD_KM, _ROAD_STEPS = 0.5, 10
_BLOCK = 128  # pixels. They outline the mask in blocks, since an overlay with a whole flood's outline is far slower
_MEASURES = {"buildings": "features", "roads": "length"}
_SIZES = ("warm-up", "tenth", "whole")
_RUN = "import sys; sys.path.insert(0, 'benchmarks'); import layer_speed; layer_speed.{}(*sys.argv[1:])"


def footprints(places: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Rectangles of 6 to 30 m a side, turned any way."""
    half = random.uniform(3, 15, (len(places), 2))
    corners = half[:, :1] * [-1, 1, 1, -1] + 1j * half[:, 1:] * [-1, -1, 1, 1]
    corners = places[:, None] + corners * np.exp(1j * random.uniform(0, np.pi, (len(places), 1)))
    return np.asarray(shapely.polygons(np.stack([corners.real, corners.imag], axis=-1)))


def roads(places: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Winding lines of equal length."""
    turns = random.normal(0, 0.3, (len(places), _ROAD_STEPS)).cumsum(axis=1)
    steps = np.exp(1j * (turns + random.uniform(0, 2 * np.pi, (len(places), 1)))) * _ROAD_KM * 1000 / _ROAD_STEPS
    points = np.column_stack([places, steps]).cumsum(axis=1)
    return np.asarray(shapely.linestrings(np.stack([points.real, points.imag], axis=-1)))


def write_layers(image: Path, counts: dict[str, int], folder: Path) -> None:
    """GeoPackages in longitude and latitude, as such layers are published, so both sides must reproject them."""
    with rasterio.open(image) as file:
        bounds, to_degrees = file.bounds, Transformer.from_crs(file.crs, 4326, always_xy=True)
    random, margin = np.random.default_rng(0), _ROAD_KM * 1000
    for name, draw, kind in (("buildings", footprints, "Polygon"), ("roads", roads, "LineString")):
        for size, count in zip(_SIZES, (20, counts[name] // 10, counts[name]), strict=True):
            x, y = random.uniform(np.add(bounds[:2], margin), np.subtract(bounds[2:], margin), (count, 2)).T
            shapes = shapely.transform(draw(x + 1j * y, random), to_degrees.transform, interleaved=False)
            path = str(folder / f"{name}-{size}.gpkg")
            raw.write(path, shapely.to_wkb(shapes), [np.arange(count)], ["number"], geometry_type=kind, crs="EPSG:4326")


def time_all(job: Callable[[str, str], float], folder: str) -> None:
    """Prints each layer's wall seconds, CPU seconds and figure as JSON. Every file is new to the process."""
    found = {}
    for size in _SIZES:
        for name in _MEASURES:
            wall, cpu = time.perf_counter(), time.process_time()
            value = job(name, f"{folder}/{name}-{size}.gpkg")
            found[f"{name}, {size}"] = time.perf_counter() - wall, time.process_time() - cpu, value
    print(json.dumps(found))


def ours(folder: str, *pair: str) -> None:
    router = satquery.Router()
    router.ask("", pair, query=FLOOD)

    def job(name: str, path: str) -> float:
        query = FLOOD | {"measure": _MEASURES[name], "layer": {"name": name}}
        result = router.ask("", pair, query=query, layers={name: path}).results[0]
        if result.status != "ok" or not isinstance(result.value, int | float):
            raise SystemExit(f"{name}: {result.answer}")
        return result.value

    time_all(job, folder)


def theirs(folder: str, mask: str) -> None:
    """The mask is in memory before the clock starts, as our map is."""
    import geopandas
    from exactextract import exact_extract
    from exactextract.raster import NumPyRasterSource
    from rasterio.features import shapes

    with rasterio.open(mask) as file:
        flood, bounds, transform, crs = (file.read(1) == 1).view("uint8"), file.bounds, file.transform, file.crs

    def job(name: str, path: str) -> float:
        layer = geopandas.read_file(path).to_crs(crs)
        if name == "buildings":
            raster = NumPyRasterSource(flood, *bounds, srs_wkt=layer.crs.to_wkt())
            return int((exact_extract(raster, layer, "max", output="pandas")["max"] == 1).sum())
        water = []
        for top, left in product(range(0, flood.shape[0], _BLOCK), range(0, flood.shape[1], _BLOCK)):
            block, place = flood[top : top + _BLOCK, left : left + _BLOCK], transform @ Affine.translation(left, top)
            water += [shapely.geometry.shape(each) for each, _ in shapes(block, block == 1, transform=place)]
        return float(layer.overlay(geopandas.GeoDataFrame(geometry=water, crs=crs)).length.sum() / 1000)

    time_all(job, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="It needs: pip install exactextract geopandas")
    parser.add_argument("--side", type=int, default=5500, help="in pixels")
    parser.add_argument("--footprints", type=int, default=100_000)
    parser.add_argument("--road-km", type=int, default=10_000)
    options = parser.parse_args()
    print(machine())
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        pair = [tiled(name, options.side, folder) for name in ("flood_before", "flood_after")]
        write_layers(pair[0], {"buildings": options.footprints, "roads": round(options.road_km / _ROAD_KM)}, folder)
        mask = satquery.ask("", pair, query=FLOOD, out=folder / "out").results[0].files["mask"]
        rival, own = measure(_RUN.format("theirs"), folder, mask), measure(_RUN.format("ours"), folder, *pair)
    we, they = json.loads(own.output), json.loads(rival.output)
    print(f"{options.side:,}² pixels, {options.footprints:,} footprints, {options.road_km:,} km of road")
    print(
        f"{'':18}"
        + "".join(f"{what + ': ours':>14}{'theirs':>11}{'ratio':>8}" for what in ("wall s", "CPU s", "figure"))
    )
    goals = {f"peak memory is within {_MOST_MB:,} MB": own.peak_mb <= _MOST_MB}
    for name in _MEASURES:
        tenth, whole = f"{name}, tenth", f"{name}, whole"
        for row in (tenth, whole):
            cells = (
                f"{a:14,.2f}{b:11,.2f}{a / b if b else np.nan:8.4f}" for a, b in zip(we[row], they[row], strict=True)
            )
            print(f"{row:18}{''.join(cells)}")
        growth = we[whole][1] / we[tenth][1]
        goals[f"{name} take no more CPU time than theirs"] = we[whole][1] <= they[whole][1]
        goals[f"ten times the {name} take at most ten times as long ({growth:.1f})"] = growth <= 10
        # Their lengths are in the projection's metres, and ours are on the ground.
        goals[f"the figures for {name} agree to 0.2%"] = abs(we[whole][2] - they[whole][2]) <= they[whole][2] / 500
    print(f"Peak MB: ours {own.peak_mb:,.0f}, with making the flood map; theirs {rival.peak_mb:,.0f}")
    for goal, met in goals.items():
        print(f"{'met' if met else 'MISSED':8}{goal}")
    raise SystemExit(not all(goals.values()))


if __name__ == "__main__":
    main()
