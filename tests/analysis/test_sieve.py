"""The sieve follows GDAL's rule, wherever its strips happen to end."""

import numpy as np
import pytest
from rasterio.features import sieve
from scipy import ndimage

from satquery.analysis.codes import CLOUD
from satquery.analysis.sieve import sieve_classes
from satquery.methods import windows


def speckled(classes, shape):
    random = np.random.default_rng(classes)
    fields = ndimage.gaussian_filter(random.normal(size=(classes, *shape)), (0, 3, 3))
    values = (fields + random.normal(0, 0.04, fields.shape)).argmax(axis=0).astype(np.uint8)
    values[20:30, 10:40] = CLOUD
    values[25, 15] = 1  # with no neighbour to join
    return values


@pytest.mark.parametrize("least", [2, 9, 60])
@pytest.mark.parametrize("classes", [2, 5])
def test_specks_join_their_largest_neighbour_in_strips_of_any_height(classes, least, monkeypatch):
    values = speckled(classes, (150, 170))
    expected, found = sieve(values, least, mask=values < CLOUD, connectivity=8), sieve_classes(values, least)
    # Two neighbours can be of one size, and then either will do.
    assert (found != expected).sum() <= (0 if classes == 2 else 0.02) * (values != expected).sum()
    assert found[25, 15] == 1 and (found != values).sum() > 100
    for window in (1, 40):
        monkeypatch.setattr(windows, "WINDOW", window)
        np.testing.assert_array_equal(sieve_classes(values, least), found)


@pytest.mark.parametrize("shape", [(1, -1), (-1, 1)])
def test_a_map_of_one_row_or_column(shape):
    values = np.array([1, 1, 1, 2, 3, 3, 3, 3], np.uint8).reshape(shape)
    assert sieve_classes(values, 2).ravel().tolist() == [1, 1, 1, 3, 3, 3, 3, 3]
