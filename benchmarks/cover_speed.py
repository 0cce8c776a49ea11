"""Land cover by the network, beside the rules and the teacher; then the peak memory of a whole Sentinel-2 tile."""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import rasterio
from measure import machine, measure
from rasterio.windows import Window

from satquery.locations import ASSETS
from satquery.methods.cover_inputs import BANDS

TILE, MOST_RATIO, MOST_MB = 10_980, 3, 1500
_BLOCK = 512
# Each job runs in a fresh process, and is timed after a small image has loaded its libraries and its model.
_TIMED = """
import json, sys, time
small, large, setting = sys.argv[1:]
{}
job(small)
wall, cpu = time.perf_counter(), time.process_time()
job(large)
print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu]))
"""
_ASK = """
import satquery
router = satquery.Router({"analysis": {"classifier": setting}})
def job(path):
    result = router.ask("", [path], query={"measure": "covers"}).results[0]
    assert result.table and ("network" in result.method) == (setting == "auto"), result
"""
_TEACHER = """
import pathlib, rasterio
from satquery.training.covers.teacher import DynamicWorld
teacher = DynamicWorld(pathlib.Path(setting))
def job(path):
    with rasterio.open(path) as file:
        for _, window in file.block_windows():  # with no margins, which flatters it
            teacher(file.read(window=window) / 10_000).argmax(0)
"""


def nine_bands(side: int, folder: Path) -> Path:
    """An example scene, repeated to `side` pixels a side, with the bands that it lacks mixed from the others."""
    with rasterio.open(ASSETS / "flood_after.tif") as source:
        (blue, green, red, nir, swir), crs, transform = source.read().astype("float32"), source.crs, source.transform
    edges = (red + share * (nir - red) for share in (0.2, 0.75, 0.95))
    values = np.stack([blue, green, red, *edges, nir, swir, (swir + red) / 2]).astype("uint16")
    rows, path = np.tile(values, side // values.shape[2] + 1)[..., :side], folder / f"{side}.tif"
    layout = {"tiled": True, "blockxsize": _BLOCK, "blockysize": _BLOCK, "compress": "deflate", "zlevel": 1}
    with rasterio.open(path, "w", "GTiff", side, side, len(BANDS), crs, transform, "uint16", **layout) as file:
        file.descriptions, file.scales = BANDS, [0.0001] * len(BANDS)
        for top in range(0, side, _BLOCK):
            strip = rows.take(np.arange(top, min(top + _BLOCK, side)), axis=1, mode="wrap")
            file.write(strip, window=Window(0, top, side, strip.shape[1]))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("side", type=int, nargs="?", default=4096, help="of the timed image, in pixels")
    parser.add_argument("--teacher", type=Path, help="a clone of google/dynamicworld; needs TensorFlow")
    parser.add_argument("--tile", type=int, default=TILE, help="the side for the peak memory, or 0 for none")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    jobs = {"rules": (_ASK, "rules"), "network": (_ASK, "auto")}
    if given.teacher:
        jobs["teacher"] = _TEACHER, given.teacher.resolve()
    print(machine())
    with TemporaryDirectory() as scratch:
        small, large = (nine_bands(side, Path(scratch)) for side in (_BLOCK // 2, given.side))
        times = {}
        for name, (code, setting) in jobs.items():
            runs = [measure(_TIMED.format(code), small, large, setting) for _ in range(given.repeats)]
            times[name] = wall, cpu = np.median([json.loads(run.output) for run in runs], axis=0)
            print(f"{name:8}{wall:7.1f} s, {cpu:.1f} CPU s, peak {runs[0].peak_mb:,.0f} MB", flush=True)
        wall, cpu = times["network"] / times["rules"]
        print(f"The network takes {wall:.2f} times as long as the rules, {cpu:.2f} in CPU time (goal: {MOST_RATIO})")
        if given.teacher:
            wall, cpu = times["teacher"] / times["network"]
            print(f"The teacher takes {wall:.2f} times as long as the network, {cpu:.2f} in CPU time")
        if given.tile:
            peak = measure(_TIMED.format(_ASK), small, nine_bands(given.tile, Path(scratch)), "auto").peak_mb
            print(f"At {given.tile:,} pixels a side, the peak is {peak:,.0f} MB (goal for a whole tile: {MOST_MB:,})")


if __name__ == "__main__":
    main()
