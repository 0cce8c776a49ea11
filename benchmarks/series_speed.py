"""The mean NDVI of each date of a series, beside a plain rasterio and NumPy loop; and memory by the number of dates."""

import argparse
import datetime as dt
import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import rasterio
from measure import ROOT, machine, measure

_NDVI = {"measure": "mean", "index": {"name": "ndvi"}, "per_date": "each"}
_RUN = "import sys; sys.path.insert(0, 'benchmarks'); import series_speed; series_speed.{}(sys.argv[1])"
_DIFFERENT = 6  # files; the other dates are links to them


def write_series(folder: Path, dates: int, side: int, compress: str | None) -> Path:
    """The example scene, tiled and with noise. Every date has its own name, so none is served from a cache."""
    folder.mkdir()
    with rasterio.open(ROOT / "assets" / "flood_before.tif") as file:
        values, profile, names = file.read((1, 2, 3, 4)), file.profile, file.descriptions[:4]
    values = np.tile(values, (1, *(-(-side // each) for each in values.shape[1:])))[:, :side, :side]
    profile |= {"width": side, "height": side, "count": 4, "compress": compress}
    profile |= {"tiled": True, "blockxsize": 512, "blockysize": 512}
    paths = [folder / f"site_{dt.date(2018, 1, 1) + dt.timedelta(10 * day)}.tif" for day in range(dates)]
    for number, path in enumerate(paths):
        if number >= _DIFFERENT:
            os.link(paths[number % _DIFFERENT], path)
            continue
        with rasterio.open(path, "w", **profile) as file:
            file.write((values * np.random.default_rng(number).normal(1, 0.02, values.shape)).astype(values.dtype))
            file.descriptions = names
    return folder


def timed(work: Callable[[], object]) -> dict[str, object]:
    wall, cpu = time.perf_counter(), time.process_time()
    values = work()
    return {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu, "values": values}


def plain(folder: str) -> None:
    def mean(path: Path) -> float:
        with rasterio.open(path) as file:
            red, nir = file.read((3, 4)).astype("float32")
        return float(np.nanmean((nir - red) / (nir + red)))

    print(json.dumps({"plain loop": timed(lambda: [mean(path) for path in sorted(Path(folder).iterdir())])}))


def ours(folder: str) -> None:
    import satquery

    def ask(**changed: object) -> list[object]:
        result = satquery.ask("", [folder], query=_NDVI | changed).results[0]
        if result.status != "ok":
            raise SystemExit(result.answer)
        return [row["value"] for row in result.table]

    satquery.ask("", [ROOT / "assets" / "flood_before.tif"], query=_NDVI | {"per_date": None})  # imports are not timed
    opening, first = timed(lambda: satquery.inspect(folder).date), timed(ask)
    times = {
        "SatQuery, from the files": first | {key: opening[key] + first[key] for key in ("wall", "cpu")},
        "  of which opening": opening,
        "  of which the question": first,
        "then its peak": timed(lambda: ask(per_date="most")),
        "then the median": timed(lambda: ask(measure="median")),
    }
    print(json.dumps(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=2000, help="in pixels")
    parser.add_argument("--dates", type=int, nargs="+", default=[24, 240])
    parser.add_argument("--compress", default="deflate", help="or none")
    given = parser.parse_args()
    print(machine())
    for dates in given.dates:
        with TemporaryDirectory() as scratch:
            folder = write_series(Path(scratch, "series"), dates, given.side, given.compress)
            runs = [measure(_RUN.format(name), folder) for name in ("plain", "ours")]
        times = json.loads(runs[0].output) | json.loads(runs[1].output)
        base, found = times["plain loop"], times["SatQuery, from the files"]
        error = np.abs(np.subtract(base["values"], found["values"])).max()
        print(f"\n{dates} dates of {given.side:,}², four bands, {given.compress}: the means differ by {error:.5f}")
        print(f"Peak memory {runs[1].peak_mb:,.0f} MB, and {runs[0].peak_mb:,.0f} MB for the plain loop")
        print(f"{'':26}{'wall s':>8}{'ratio':>7}{'CPU s':>8}{'ratio':>7}")
        for name, each in times.items():
            cells = (f"{each[key]:8.2f}{each[key] / base[key]:7.2f}" for key in ("wall", "cpu"))
            print(f"{name:26}{''.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
