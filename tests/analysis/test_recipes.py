"""The manual's recipes for a cover and a measure work as they are written."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import satquery
from tests.scenes import optical_tiff, write_tiff

ROOT = Path(satquery.__file__).parents[1]
PROGRAM = """
import sys, satquery
image, usual = sys.argv[1:]
ask = satquery.ask
print(ask("", [image], query={"measure": "patch_range", "where": {"is": "cover", "name": "water"}}).answer)
legend = {"reference": usual, "reference_legend": "1=salt pan, 2=forest"}
print(ask("How much salt pan is on the reference map?", [image], **legend).answer)
"""


def test_a_cover_takes_one_row_and_a_measure_one_class(tmp_path):
    row, measure = re.findall(r"```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text("utf-8"), re.DOTALL)
    shutil.copytree(ROOT / "satquery", tmp_path / "satquery")
    for data in ("configs", "artifacts", "assets"):
        (tmp_path / data).symlink_to(ROOT / data)
    for name, anchor, added in (("covers", '    CoverType("cloud"', f"{row},"), ("measures", "def names_of", measure)):
        path = tmp_path / f"satquery/query/{name}.py"
        path.write_text(path.read_text("utf-8").replace(anchor, added + anchor), "utf-8")
    usual = write_tiff(tmp_path / "usual.tif", np.repeat([1, 2], 2048).reshape(64, 64).astype("uint8"))
    command = [sys.executable, "-c", PROGRAM, optical_tiff(tmp_path / "lake.tif", patch="water"), usual]
    measured, covered = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout.splitlines()
    assert measured.startswith("0 ha is the range in size of the patches of water")
    assert covered.startswith("20.5 ha of salt pan")
