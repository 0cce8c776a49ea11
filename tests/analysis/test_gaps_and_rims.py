"""What an image lacks must not change a figure: scan-line gaps, radar's border noise, and a stale cache."""

import os
import shutil

import numpy as np
import pytest

from satquery.methods import windows
from tests.scenes import BANDS, optical, radar, write_tiff

WATER = {"is": "cover", "name": "water"}
ROWS, COLUMNS = np.indices((128, 128))
STRIPES = {"across": ROWS % 32 < 14, "down": COLUMNS % 16 < 3, "slanted": (ROWS + COLUMNS // 7) % 24 < 5}


def striped(path, lakes, gaps):
    values = optical("forest", "water", np.nonzero(lakes), size=128)
    values[:, gaps] = 0
    return write_tiff(path, values, BANDS, nodata=0)


@pytest.mark.parametrize("way", STRIPES)
def test_thin_gaps_split_no_lake_and_join_no_two(ask, tmp_path, zones_on, monkeypatch, way):
    monkeypatch.setattr(windows, "WINDOW", 64)  # so that gaps lie across the seams of strips
    lakes = (abs(ROWS - 64) < 48) & ((abs(COLUMNS - 36) < 20) | (abs(COLUMNS - 76) < 16))
    image = striped(tmp_path / "a.tif", lakes, STRIPES[way])
    counted = ask(image, where=WATER, measure="count")
    assert (counted.value, len(counted.regions), len(ask(image, where=WATER).regions)) == (2, 2, 2)
    seen = (lakes & ~STRIPES[way] & (COLUMNS < 58)).sum() / 100
    assert ask(image, where={"is": "patches", "of": WATER, "take": 1}).value == pytest.approx(seen, rel=0.01)
    zones = zones_on(image, Ely=(8, 8, 58, 128), Ross=(58, 8, 128, 128))
    by_zone = ask(image, where=WATER, measure="count", per_zone="each", zones=zones)
    assert [row["value"] for row in by_zone.table] == [1, 1]


def test_a_wide_gap_joins_nothing(ask, tmp_path):
    image = striped(tmp_path / "a.tif", abs(COLUMNS - 64) < 20, abs(ROWS - 64) < 12)
    assert ask(image, where=WATER, measure="count").value == 2


def rimmed(path, drop, store, lake=np.s_[:0], blank=10):
    """Blank columns, then a column for each of the dB in `drop`."""
    decibels = radar("forest", "water", lake, size=128)
    decibels[:, :, blank : blank + len(drop)] -= np.array(drop, "float32")
    values = store(decibels)
    values[:, :, :blank] = 0
    return write_tiff(path, values, ("VV", "VH"))


STORES = {
    "db": lambda decibels: decibels,
    "power": lambda decibels: 10 ** (decibels / 10),
    "counts": lambda decibels: (500 * 10 ** (decibels / 20) + 1).astype("uint16"),
}


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize("drop", [[24] * 12, np.linspace(32, 0, 24)], ids=["step", "fading"])
def test_border_noise_is_not_water(ask, tmp_path, store, drop):
    image = rimmed(tmp_path / "a.tif", drop, STORES[store], np.s_[40:80, 60:100])
    assert ask(image, where=WATER).value == pytest.approx(16, rel=0.1)


def test_border_noise_with_no_blank_beside_it(ask, tmp_path):
    assert ask(rimmed(tmp_path / "a.tif", [28] * 12, STORES["power"], blank=0), where=WATER).value == 0


@pytest.mark.parametrize("blank", [0, 10])
def test_calm_water_along_the_edge_stays_water(ask, tmp_path, blank):
    image = rimmed(tmp_path / "a.tif", [4] * 20, STORES["power"], np.s_[:, : blank + 20], blank)
    assert ask(image, where=WATER).value == pytest.approx(25.6, rel=0.08)


def test_water_behind_border_noise_stays_water(ask, tmp_path):
    image = rimmed(tmp_path / "a.tif", [18] * 10, STORES["power"], np.s_[:, :60])
    assert ask(image, where=WATER).value == pytest.approx(51.2, rel=0.08)


def replace_in_place(path, other):
    facts = path.stat()
    assert other.stat().st_size == facts.st_size
    shutil.copyfile(other, path)
    os.utime(path, ns=(facts.st_atime_ns, facts.st_mtime_ns))


def test_files_replaced_by_others_of_the_same_size_and_time(ask, tmp_path, scene, zones_on):
    image = scene("forest", "water")
    zones = shutil.copy(zones_on(image, Ely=(0, 0, 32, 64)), tmp_path / "zones.geojson")
    maps = [write_tiff(tmp_path / f"map{rows}.tif", 1 + (ROWS[:64, :64] >= rows).astype("uint8")) for rows in (4, 8)]
    given = {"zones": zones, "reference": maps[0], "reference_legend": "1=water, 2=forest"}

    def hectares():
        asked = WATER, {"is": "zone", "name": "Ely"}, WATER | {"on": "reference"}
        return [ask(image, where=where, **given).value for where in asked]

    assert hectares() == pytest.approx([10.24, 20.48, 2.56], rel=0.01)
    replace_in_place(image, scene("forest", "water", where=slice(32)))
    replace_in_place(zones, zones_on(image, Ely=(0, 0, 16, 64)))
    replace_in_place(*maps)
    assert hectares() == pytest.approx([20.48, 10.24, 5.12], rel=0.01)
