import io
import shutil
import tempfile
from types import SimpleNamespace

import numpy as np
import pytest
import rasterio

from satquery.config import load_config
from satquery.sources.files import decode_cache as copies
from satquery.sources.files import gdal_raster, resample
from satquery.sources.opener import open_scene
from tests.scenes import BANDS, optical, write_tiff


@pytest.fixture
def decoded(monkeypatch):
    """The rows of each read that reaches GDAL."""
    monkeypatch.setattr(copies, "_SMALL_PIXELS", 0)
    rows, real = [], gdal_raster.Window.from_slices
    monkeypatch.setattr(
        gdal_raster.Window, "from_slices", lambda *at: rows.append(at[0].stop - at[0].start) or real(*at)
    )
    return rows


def by_windows(path):
    scene = open_scene(path, load_config().limits)
    return np.concatenate([scene.read(scene.grid.window(left, 0, 16, 128)).data for left in range(0, 128, 16)], axis=2)


@pytest.mark.parametrize("rows", [1, 128])
def test_strips_read_as_tiles_do_and_are_decoded_once(tmp_path, decoded, rows):
    values = optical("forest", "water", size=128)
    paths = [
        write_tiff(tmp_path / f"{name}.tif", values, BANDS, compress="deflate", **layout)
        for name, layout in (
            ("tiles", {"tiled": True, "blockxsize": 16, "blockysize": 16}),
            ("strips", {"blockysize": rows}),
        )
    ]
    for path in paths:
        with rasterio.open(path, "r+") as file:
            file.write_mask(np.tri(128, dtype=bool))
    tiles = by_windows(paths[0])
    open_scene(paths[1], load_config().limits)
    decoded.clear()
    np.testing.assert_array_equal(by_windows(paths[1]), tiles)
    assert np.isnan(tiles).any() and sum(decoded) <= 128


def test_without_room_for_a_copy_strips_still_read(tmp_path, decoded, monkeypatch):
    def full(**_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    values = optical(size=128)
    path = write_tiff(tmp_path / "strips.tif", values, BANDS, scale=1e-4, compress="deflate")
    np.testing.assert_allclose(by_windows(path), values / 1e4, atol=1e-6)


def test_opening_and_reading_by_windows_decode_each_tile_once(tmp_path, decoded):
    values, tiles = optical("forest", "water", size=128), {"tiled": True, "blockxsize": 32, "blockysize": 32}
    path = write_tiff(tmp_path / "tiles.tif", values, BANDS, scale=1e-4, compress="deflate", **tiles)
    np.testing.assert_allclose(by_windows(path), values / 1e4, atol=1e-6)
    assert sum(decoded) == 128


def test_a_copy_leaves_most_of_the_disk_free(tmp_path, decoded, monkeypatch):
    values = optical(size=128)
    path = write_tiff(tmp_path / "strips.tif", values, BANDS, scale=1e-4, compress="deflate")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2 * values.nbytes))
    np.testing.assert_allclose(by_windows(path), values / 1e4, atol=1e-6)
    assert sum(decoded) > 128


def test_a_disk_that_fills_halfway_loses_nothing(tmp_path, decoded, monkeypatch):
    class Filling(io.BufferedRandom):
        writes = 0

        def write(self, data):
            self.writes += 1
            if self.writes > 2 * len(BANDS):
                raise OSError(28, "No space left on device")
            return super().write(data)

    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: Filling(io.FileIO(tmp_path / "copy", "w+")))
    monkeypatch.setattr(resample, "_BLOCK_VALUES", 32 * 128 * len(BANDS))
    values = optical("forest", "water", size=128)
    path = write_tiff(tmp_path / "strips.tif", values, BANDS, scale=1e-4, compress="deflate", blockysize=32)
    np.testing.assert_allclose(by_windows(path), values / 1e4, atol=1e-6)
    decoded.clear()
    scene = open_scene(path, load_config().limits)
    np.testing.assert_allclose(scene.read(scene.grid.window(0, 0, 16, 64)).data, values[:, :64, :16] / 1e4, atol=1e-6)
    assert not decoded  # the first half is still read from the copy
