"""Each shortcut that is taken for speed, beside the plain way."""

import numpy as np
import pytest
import shapely
from rasterio.features import shapes
from scipy import ndimage
from skimage.measure import label
from threadpoolctl import threadpool_info

from satquery import Router
from satquery.analysis import outlines
from satquery.analysis.ground import Ground
from satquery.analysis.patches import PatchIndex
from satquery.locations import ASSETS
from satquery.methods import irmad, windows
from satquery.methods.scores import blur
from satquery.methods.spectral import SpectralRules
from satquery.sources.cores import one_blas_thread
from satquery.sources.grid import Grid
from tests.selections import FLOOD


@pytest.mark.parametrize("shape", [(1, 1), (3, 40), (2, 70, 33), (150, 97)])
@pytest.mark.parametrize("sigma", [0.7, 2.5, 8])
def test_blur_is_scipys(shape, sigma):
    values = np.random.default_rng(0).random(shape, "float32")
    expected = ndimage.gaussian_filter(values, sigma, truncate=3, axes=(-2, -1))
    np.testing.assert_allclose(blur(values, sigma), expected, atol=1e-6)


@pytest.mark.parametrize("shape", [(1, 9), (9, 1), (61, 300)])
def test_patches_of_classes_are_those_of_scikit_image(monkeypatch, shape):
    monkeypatch.setattr(windows, "WINDOW", 50)
    classes = np.random.default_rng(1).integers(0, 4, shape, np.uint8)
    found, labels = PatchIndex(classes, Ground(Grid(*shape[::-1]))), label(classes, connectivity=2)
    numbers = found.painted(np.arange(1, found.count + 1))
    assert found.count == labels.max()
    assert len(set(zip(numbers.ravel(), labels.ravel(), strict=True))) == len(np.unique(labels))


@pytest.mark.parametrize("shape", [(1, 9), (9, 1), (40, 300)])
@pytest.mark.parametrize("odds", [(0.3, 0.7, 0), (0.5, 0.5, 0), (0.1, 0.5, 0.4)])
def test_outlines_are_valid_and_those_of_gdal(monkeypatch, shape, odds):
    monkeypatch.setattr(windows, "WINDOW", 50)
    monkeypatch.setattr(outlines, "_BATCH_STRETCHES", 500)
    classes = np.random.default_rng(1).choice(3, shape, p=odds).astype(np.uint8)
    patches = PatchIndex(classes, Ground(Grid(*shape[::-1])))
    wanted, numbers = np.arange(0, patches.count, 2), patches.painted(np.arange(1, patches.count + 1, dtype=np.int32))
    traced = [(shapely.geometry.shape(part), value - 1) for part, value in shapes(numbers, numbers > 0)]
    expected = [shapely.MultiPolygon([part for part, value in traced if value == each]) for each in wanted]
    given, found = map(np.concatenate, zip(*outlines.outlines(patches, wanted), strict=True))
    assert given.tolist() == wanted.tolist() and shapely.is_valid(found).all()
    assert shapely.equals_exact(shapely.normalize(found), shapely.normalize(expected)).all()


def test_a_flood_does_not_divide_the_dry_land(monkeypatch):
    pair, router = [ASSETS / "flood_before.tif", ASSETS / "flood_after.tif"], Router()
    with monkeypatch.context() as patched:
        patched.delattr(SpectralRules, "_scores")
        flood = router.ask("", pair, query={"measure": "area", "unit": "px", "where": FLOOD}).results[0].value
    moves = Router().ask("", pair, query={"measure": "transitions"}).results[0].table
    assert flood == sum(move["area_px"] for move in moves if move["from"] != move["to"] == "water") > 0


def test_the_distance_beyond_shared_edges_is_the_plain_formula(monkeypatch):
    monkeypatch.setattr(irmad, "PIECE", 1)
    random = np.random.default_rng(2)
    dates, matrix = random.random((2, 3, 30, 21), "float32"), random.normal(size=(3, 6)).astype("float32")
    centre = random.random(6, "float32")
    sides = [
        np.tensordot(part, date - middle[:, None, None], 1)
        for part, date, middle in zip(np.hsplit(matrix, 2), dates, centre.reshape(2, 3), strict=True)
    ]

    def edges(side):
        steps = [(np.diff(side, axis=axis, prepend=side.take([0], axis)) ** 2).mean(axis=0) for axis in (1, 2)]
        return ndimage.maximum_filter(np.maximum(*steps), 3)

    expected = np.maximum((sum(sides) ** 2).mean(axis=0) - 0.25 * np.minimum(*map(edges, sides)), 0)
    assert 0.05 < (expected > 0).mean() < 1
    np.testing.assert_allclose(irmad._Transform(matrix, centre).excess(*dates) ** 2, expected, atol=1e-4)


@pytest.mark.parametrize("measure", ["map", "transitions"])
def test_pieces_leave_no_seams(monkeypatch, measure):
    query = {"measure": measure, "where": {"is": "change"}} if measure == "map" else {"measure": measure}
    pair = [ASSETS / "flood_before.tif", ASSETS / "flood_after.tif"]
    whole = Router().ask("", pair, query=query).results[0]
    for module in (windows, irmad):
        monkeypatch.setattr(module, "PIECE", 5001)
    pieced = Router().ask("", pair, query=query).results[0]
    assert whole.status == "ok" and (pieced.legend, pieced.regions) == (whole.legend, whole.regions)


def test_the_callers_blas_threads_are_given_back_by_the_last_to_leave():
    def threads():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    usual, first, second = threads(), one_blas_thread(), one_blas_thread()
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        assert min(threads()) == 1
    assert threads() == usual
