"""Distilling the cover network, from a stand-in teacher."""

import numpy as np
import pytest
import torch

from satquery.errors import SatQueryError
from satquery.methods.cover_inputs import BANDS, COMPONENTS, CONDITIONS, COVERS, REACH
from satquery.progress import Cancelled
from satquery.training.covers import fitting
from satquery.training.covers.augment import surface
from satquery.training.covers.imagery import find_places
from satquery.training.covers.labels import label_date, label_place, share_between_dates
from satquery.training.covers.network import Student
from satquery.training.covers.teacher import DynamicWorld
from satquery.training.covers.train import train
from tests.painted_covers import nearest_spectrum, paint, patchwork, write_date


@pytest.fixture(scope="module")
def imagery(tmp_path_factory):
    folder = tmp_path_factory.mktemp("imagery")
    for seed in range(12):
        write_date(folder / f"place{seed}" / "june.tif", paint(patchwork((48, 48), 24, seed)))
    return folder


def test_the_student_learns_its_teacher(imagery, tmp_path):
    settings = fitting.Settings(steps=60, batch=4, learning_rate=0.02)
    metadata = train(nearest_spectrum, imagery, tmp_path / "model", tmp_path / "work", settings)
    assert metadata["training"]["chips"] + metadata["training"]["held_out_chips"] == 12
    assert metadata["validation"]["nine bands"]["agreement"] > 0.85


def test_a_resumed_run_ends_where_an_unbroken_one_does(imagery, tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "_SAVE_EVERY", 2)
    settings, steps = fitting.Settings(steps=4, batch=2), []

    def stop_in_the_third_step(share, message):
        if message.startswith("Training"):
            steps.append(share)
            if len(steps) == 3:
                raise Cancelled

    train(nearest_spectrum, imagery, tmp_path / "unbroken", tmp_path / "first", settings)
    with pytest.raises(Cancelled):
        train(nearest_spectrum, imagery, tmp_path / "resumed", tmp_path / "second", settings, stop_in_the_third_step)
    train(None, imagery, tmp_path / "resumed", tmp_path / "second", settings, stop_in_the_third_step)  # no teacher
    assert len(steps) == 5
    assert (tmp_path / "resumed/network.onnx").read_bytes() == (tmp_path / "unbroken/network.onnx").read_bytes()


def test_no_pixel_sees_beyond_the_declared_reach():
    torch.manual_seed(0)
    planes = torch.randn(1, COMPONENTS + 1, 104, 104, requires_grad=True)
    logits, _ = Student().eval()(planes, torch.zeros(1, CONDITIONS))
    logits[..., 48:56, 48:56].sum().backward()
    seen = planes.grad.abs().sum((0, 1)).nonzero()
    assert 48 - REACH <= seen.min() < 40 and 64 < seen.max() < 56 + REACH


def test_every_view_is_turned_back_before_the_average():
    reflectance = paint(patchwork((20, 31), side=3))
    reflectance[:, 4, 5] = np.nan
    expected = nearest_spectrum(reflectance) * np.isfinite(reflectance[0])
    np.testing.assert_array_equal(label_date(reflectance, nearest_spectrum, views=8), expected)


def test_dates_share_their_land_use_but_not_a_flood():
    crop, bare, water = (np.eye(len(COVERS))[COVERS.index(name)] for name in ("cropland", "bare ground", "water"))
    shared = share_between_dates(np.array([crop, crop, bare, water, 0 * crop])[..., None, None])[..., 0, 0]
    np.testing.assert_allclose(shared, [*[(2 * crop + bare) / 3] * 3, water, 0 * crop])


def test_an_absent_cover_yields_to_the_teachers_next_choice(tmp_path):
    write_date(tmp_path / "desert/june.tif", paint(patchwork((32, 32))))
    (tmp_path / "desert/absent.txt").write_text("snow\n")

    def teacher(reflectance):
        odds = [{"snow": 0.6, "bare ground": 0.3, "shrub": 0.1}.get(cover, 0) for cover in COVERS]
        return np.ones(reflectance.shape[1:]) * np.array(odds)[:, None, None]

    labels = label_place(find_places(tmp_path)[0], teacher, 1, tmp_path / "cache")
    np.testing.assert_allclose(labels[0, COVERS.index("bare ground")], 0.75, atol=0.01)


def test_surface_reflectance_is_given_the_haze_that_the_teacher_expects(tmp_path):
    reflectance = paint(np.full((32, 32), 2))
    write_date(tmp_path / "place/june.tif", surface(reflectance)[::-1], "surface", BANDS[::-1])
    np.testing.assert_allclose(find_places(tmp_path)[0].read()[0], reflectance, atol=1e-3)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"level": "L3"}, "LEVEL tag"),
        ({"names": ("coastal", *BANDS[1:])}, "no band named blue"),
        ({"pixel_size": 30}, "about 10 m"),
    ],
)
def test_a_file_out_of_the_layout_is_named(tmp_path, fault, message):
    write_date(tmp_path / "place/june.tif", paint(patchwork((32, 32))), **fault)
    with pytest.raises(SatQueryError, match=f"june.tif .*{message}"):
        find_places(tmp_path)[0].read()


def test_empty_folders_are_refused(tmp_path):
    with pytest.raises(SatQueryError, match="PLACE/DATE"):
        find_places(tmp_path)
    with pytest.raises(SatQueryError, match="google/dynamicworld"):
        DynamicWorld(tmp_path)
