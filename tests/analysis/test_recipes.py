"""The manual's recipes for a cover and a measure work as they are written."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import satquery
from satquery.query.measures import Measure
from tests.scenes import optical_tiff, write_tiff

ROOT = Path(satquery.__file__).parents[1]
PROGRAM = """
import sys, satquery
image, usual = sys.argv[1:]
ask = satquery.ask
for question in ("What is the interquartile range of NDVI?", "What are the 25th and 75th percentiles of NDVI?"):
    print(*(each.value for each in ask(question, ["assets/flood_before.tif"]).results))
for legend in ("worldcover", "95=mangrove, 10=forest", "95=coastal mangroves, 10=forest"):
    print(ask("How much mangrove is on the reference map?", [image], reference=usual, reference_legend=legend).answer)
"""


def test_a_cover_takes_one_row_and_a_measure_one_class(tmp_path):
    row, measure = re.findall(r"```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text("utf-8"), re.DOTALL)
    shutil.copytree(ROOT / "satquery", tmp_path / "satquery")
    for data in ("configs", "artifacts", "assets"):
        (tmp_path / data).symlink_to(ROOT / data)
    for name, anchor, added in (("covers", '    CoverType("cloud"', f"{row},"), ("measures", "def names_of", measure)):
        path = tmp_path / f"satquery/query/{name}.py"
        path.write_text(path.read_text("utf-8").replace(anchor, added + anchor), "utf-8")
    usual = write_tiff(tmp_path / "usual.tif", np.repeat([95, 10], [1024, 3072]).reshape(64, 64).astype("uint8"))
    command = [sys.executable, "-c", PROGRAM, optical_tiff(tmp_path / "lake.tif", patch="water"), usual]
    measured, quartiles, *covered = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout.splitlines()
    low, high = map(float, quartiles.split())
    assert float(measured) == round(high - low, 6) > 0
    assert [each.partition(" were")[0] for each in covered] == ["10.2 ha of mangrove"] * 3  # forest's kinds have it too


def test_a_measure_of_patches_gets_no_first_look():
    class OfPatches(Measure):
        of_patches = True

    assert Measure.coarse and not OfPatches.coarse
