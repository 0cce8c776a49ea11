import dataclasses
import datetime as dt
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from satquery.errors import SatQueryError
from satquery.sources.source import Source, as_source


def test_corrections_are_normalised():
    source = Source("a.tif", modality="SAR", bands="B04, b3,Near-Infrared,B8A", date=dt.date(2020, 6, 4), units="dB")
    assert source.paths == (Path("a.tif"),)
    assert (source.modality, source.date, source.units) == ("sar", "2020-06-04", "db")
    assert source.bands == ("red", "green", "nir", "nir08")


def test_a_source_is_a_frozen_value():
    source = Source(["B04.tif", "B08.tif"], bands=["red", "nir"], scale=1e-4)
    assert {pickle.loads(pickle.dumps(source))} == {source}
    assert dataclasses.replace(source, date="2021-01-02").bands == ("red", "nir")
    assert as_source(source) is source
    with pytest.raises(dataclasses.FrozenInstanceError):
        source.date = "2021-01-02"


@pytest.mark.parametrize(
    "options",
    [
        {"modality": "lidar"},
        {"bands": "red,purple"},
        {"bands": "B13"},
        {"bands": "red,red"},
        {"bands": []},
        {"bands": 3},
        {"date": "2020-02-30"},
        {"units": "lumen"},
        {"scale": 0},
        {"scale": "big"},
        {"offset": float("nan")},
        {"paths": []},
        {"paths": b"bytes"},
    ],
    ids=str,
)
def test_a_bad_option_is_refused(options):
    with pytest.raises(SatQueryError) as caught:
        Source(**{"paths": "a.tif", **options})
    assert caught.value.code == "invalid_option"


def test_source_and_summary_load_no_raster_library():
    code = (
        "import sys, satquery.sources.source, satquery.present.summary; print({'rasterio', 'numpy'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
