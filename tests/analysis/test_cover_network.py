"""The shipped cover network, on painted ground."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from satquery.dispatch.needs import NETWORK_BANDS
from satquery.errors import SatQueryError
from satquery.locations import ARTIFACTS
from satquery.methods.cover_inputs import BANDS, COVERS
from satquery.methods.cover_network import (
    NO_COVER,
    CoverNetwork,
    alignment,
    margin,
    shipped_network,
)
from satquery.methods.windows import HALO, WINDOW
from tests.painted_covers import SPECTRA, paint, patchwork


def named(reflectance, names=BANDS):
    return {name: reflectance[BANDS.index(name)] for name in names}


@pytest.mark.parametrize("pixel_size", [10, 30])
@pytest.mark.parametrize("names", [BANDS, (*NETWORK_BANDS, "swir16", "swir22"), NETWORK_BANDS], ids=len)
@pytest.mark.parametrize("cover", SPECTRA)
def test_plain_covers_are_known_from_any_bands(cover, names, pixel_size):
    reflectance = paint(np.full((48, 48), list(SPECTRA).index(cover)))
    covers, _ = shipped_network().predict(named(reflectance, names), pixel_size).winners()
    assert (covers == COVERS.index(cover)).mean() > 0.9


@pytest.mark.parametrize("pixel_size", [3, 5, 10, 30])
def test_windows_leave_no_seams(pixel_size):
    reach, step = margin(pixel_size), 5 * alignment(pixel_size)
    reflectance = paint(patchwork((2 * step + 13, 3 * step - 3), side=7))
    reflectance[:, step - 5 : step + 2, 20:50] = np.nan
    whole = shipped_network().predict(named(reflectance), pixel_size, features=True)
    expected = np.concatenate([whole.probabilities(), whole.features()])
    for top in range(0, reflectance.shape[1], step):
        for left in range(0, reflectance.shape[2], step):
            row, column = min(top, reach), min(left, reach)
            window = reflectance[:, top - row : top + step + reach, left - column : left + step + reach]
            part = shipped_network().predict(named(window), pixel_size, features=True)
            found = np.concatenate([part.probabilities(), part.features()])[:, row:, column:][:, :step, :step]
            np.testing.assert_allclose(found, expected[:, top : top + step, left : left + step], atol=1e-4)


def test_the_products_windows_suit_it():
    assert margin(7) <= HALO
    assert HALO % alignment(3) == WINDOW % alignment(3) == 0


@pytest.mark.parametrize("pixel_size", [3, 10])
@pytest.mark.parametrize("shape", [(1, 1), (37, 50)])
def test_the_winners_are_the_most_probable_covers(shape, pixel_size):
    prediction = shipped_network().predict(named(paint(patchwork(shape))), pixel_size)
    probabilities, (covers, confidence) = prediction.probabilities(), prediction.winners()
    assert probabilities.shape == (len(COVERS), *shape)
    assert probabilities.dtype == confidence.dtype == np.float32
    np.testing.assert_allclose(probabilities.sum(0), 1, atol=1e-5)
    np.testing.assert_array_equal(covers, probabilities.argmax(0))
    np.testing.assert_allclose(confidence, probabilities.max(0), atol=1e-5)


@pytest.mark.parametrize("pixel_size", [3, 10])
@pytest.mark.parametrize("gap", [np.nan, np.inf])
def test_a_gap_in_one_band_has_no_cover_and_spoils_no_other_pixel(gap, pixel_size):
    reflectance = paint(np.zeros((64, 64), int))
    reflectance[2, 9:30, 9:30] = gap
    hole = ~np.isfinite(reflectance[2])
    prediction = shipped_network().predict(named(reflectance), pixel_size)
    covers, confidence = prediction.winners()
    np.testing.assert_array_equal(covers, np.where(hole, NO_COVER, COVERS.index("water")))
    assert not confidence[hole].any() and not prediction.probabilities()[:, hole].any()


@pytest.mark.parametrize("cover", SPECTRA)
def test_a_cover_is_as_likely_at_the_edge_of_the_data_as_inside(cover):
    reflectance = paint(np.full((96, 96), list(SPECTRA).index(cover)))
    whole = shipped_network().predict(named(reflectance, NETWORK_BANDS), 10).probabilities()[COVERS.index(cover)]
    reflectance[:, 48:] = np.nan
    cut = shipped_network().predict(named(reflectance, NETWORK_BANDS), 10).probabilities()[COVERS.index(cover)]
    assert cut[42:48].mean() == pytest.approx(whole[42:48].mean(), abs=0.05)


def test_a_model_of_another_version_is_refused(tmp_path):
    folder = shutil.copytree(ARTIFACTS / "covers", tmp_path / "covers")
    (folder / "metadata.json").write_text(json.dumps(shipped_network().metadata | {"format_version": 0}))
    with pytest.raises(SatQueryError, match="another version"):
        CoverNetwork(folder)


def test_running_it_imports_no_training_library():
    code = "import sys, satquery.methods.cover_network as m; m.shipped_network(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "tensorflow"} & set(loaded)
