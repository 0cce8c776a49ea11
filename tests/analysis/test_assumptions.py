import json
from pathlib import Path

import numpy as np
import pytest

from satquery import Source
from satquery.saved import load_previous
from tests.scenes import BANDS, landscape, optical, optical_tiff, radar, radar_tiff, write_tiff

WATER, NORTH = {"is": "cover", "name": "water"}, {"is": "part", "name": "north"}
ANY_CHANGE, FLOODED = {"is": "change"}, {"is": "change", "cover": "water", "how": "gained"}
NDVI = {"measure": "mean", "index": {"name": "ndvi"}}


def guesses(result):
    return [warning for warning in result.warnings if "assumed" in warning.lower()]


@pytest.fixture
def unnamed(tmp_path):
    return write_tiff(tmp_path / "lake.tif", optical("forest", "water"))


@pytest.fixture
def dated_by_name(tmp_path):
    return [
        optical_tiff(tmp_path / "farm_2022-05-03.tif"),
        optical_tiff(tmp_path / "farm_2022-05-20.tif", "forest", "water", seed=1),
    ]


def test_every_sentence_of_evidence_has_a_basis(measuring, tmp_path, unnamed):
    asset = measuring.inspect(Source(unnamed, date="2022-05-03"))
    assert asset.basis.keys() == asset.evidence.keys()
    wanted = {"bands": "assumed", "units": "assumed", "date": "corrected", "sensor": "unknown", "crs": "read"}
    assert wanted.items() <= asset.basis.items()
    declared = measuring.inspect(optical_tiff(tmp_path / "named.tif", scale=1e-4))
    assert (declared.basis["bands"], declared.basis["units"]) == ("read", "read")


def test_a_report_that_was_saved_without_a_basis_opens(measuring, unnamed):
    saved = measuring.ask("", [unnamed], query={"where": WATER}).model_dump(mode="json")
    del saved["assets"][0]["basis"]
    assert load_previous(saved).assets[0].basis == {}


def test_an_assumed_order_is_named_with_its_correction(ask, unnamed):
    (warning,) = guesses(ask(unnamed, where=WATER))
    assert all(words in warning for words in ("lake.tif", "blue, green, red, nir", "correct the bands"))


def chosen(result, label, *paths):
    """The images, with the corrections of the choice whose label holds these words."""
    assert (result.status, result.value) == ("cannot", None)
    choice = next(each for each in result.choices if label in each.label)
    return [Source(path, **choice.corrections) if n == choice.image else path for n, path in enumerate(paths)]


def test_a_rival_order_is_asked_about_only_if_it_changes_the_figure(ask, tmp_path):
    path = write_tiff(tmp_path / "a.tif", optical("water", "forest", np.s_[:8])[[2, 1, 0, 3]])
    images = chosen(ask(path, **NDVI), "red, green, blue, nir", path)
    assert ask(*images, **NDVI).value == pytest.approx(-0.382 * 7 / 8 + 0.833 / 8, abs=0.01)
    assert ask(path, measure="mean", index={"name": "ndwi"}).status == "ok"
    assert ask(path, where=WATER).value == pytest.approx(35.84, rel=0.01)


def test_a_lone_radar_band_that_may_be_cross_polarised(ask, tmp_path):
    path = write_tiff(tmp_path / "a.tif", radar("soil", "water")[1] + 2)
    assert ask(*chosen(ask(path, where=WATER), "vh", path), where=WATER).value == pytest.approx(10.24, rel=0.1)


def test_other_polarisations_and_other_indices_are_refused(ask, tmp_path):
    pair = [write_tiff(tmp_path / f"{n}.tif", radar(seed=n)[n], [name]) for n, name in enumerate(("VV", "VH"))]
    assert "no polarisation in common" in ask(*pair, where=ANY_CHANGE).answer
    evi = write_tiff(tmp_path / "evi.tif", optical()[3].astype("float32") / 1e4, ["EVI"])
    assert "holds EVI, not NDVI" in ask(evi, **NDVI).answer


def test_the_warning_is_in_the_saved_report(measuring, tmp_path, unnamed):
    report = measuring.ask("", [unnamed], query={"where": WATER}, out=tmp_path / "out")
    written = {path.suffix: path.read_text("utf-8") for path in Path(tmp_path / "out").rglob("report.*")}
    assert "The band order is assumed" in written[".html"]
    assert json.loads(written[".json"])["results"][0]["warnings"] == report.results[0].warnings


def test_no_warning_where_the_guess_could_not_change_the_figure(measuring, ask, tmp_path, unnamed):
    assert not guesses(ask(Source(unnamed, bands=BANDS), where=WATER))
    assert not guesses(ask(optical_tiff(tmp_path / "named.tif"), where=WATER))
    assert not guesses(ask(radar_tiff(tmp_path / "named-radar.tif"), where=WATER))
    assert not guesses(ask(unnamed, where=NORTH))
    assert not measuring.ask("", [unnamed], query={"measure": "fact", "fact": "resolution"}).results[0].warnings
    pictures = [write_tiff(tmp_path / f"{seed}.tif", landscape(seed=seed)) for seed in (0, 1)]
    assert not guesses(ask(*pictures, where=ANY_CHANGE))


def test_two_images_share_one_warning(ask, tmp_path):
    days = {"2022-05-03": None, "2022-05-20": "water"}
    pair = [write_tiff(tmp_path / f"{patch}.tif", optical("forest", patch), date=day) for day, patch in days.items()]
    (warning,) = guesses(ask(*pair, where=FLOODED))
    assert warning.startswith("Both images")
    assert not guesses(ask(*pair, where=ANY_CHANGE))


def test_only_the_image_that_is_used_is_warned_of(ask, tmp_path, unnamed):
    named = optical_tiff(tmp_path / "named.tif", seed=1)
    assert not guesses(ask(unnamed, named, where=WATER, on="second"))
    assert guesses(ask(unnamed, named, where=WATER, on="first"))


def test_radar_that_is_known_by_its_speckle(ask, tmp_path):
    one = write_tiff(tmp_path / "one.tif", radar("forest", "water")[0])
    (warning,) = guesses(ask(one, where=WATER))
    assert all(words in warning for words in ("to be radar", "modality", "VV or HH", "correct the bands"))
    assert not guesses(ask(Source(one, bands="vv"), where=WATER))
    both = write_tiff(tmp_path / "both.tif", radar("forest", "water"))
    assert "VV and VH" in guesses(ask(both, where=WATER))[0]


def test_two_dates_given_as_one_image(ask, tmp_path):
    files = [write_tiff(tmp_path / f"{patch}.tif", radar("forest", patch)[0]) for patch in (None, "water")]
    images = chosen(ask(Source(files), where=WATER), "unknown, vv", files)
    assert ask(*images, where=WATER).value == pytest.approx(10.24, rel=0.1)


@pytest.mark.parametrize("nodata", [None, 0])
def test_fill_is_warned_of_unless_declared(ask, tmp_path, nodata):
    values = optical("forest", "water")
    values[:, :, :20] = 0
    said = guesses(ask(write_tiff(tmp_path / "a.tif", values, BANDS, nodata=nodata), where=WATER))
    assert ["Pixels of 0" in warning for warning in said] == [True] * (nodata is None)


@pytest.mark.parametrize("full", [1, np.float32(10_000)], ids=["counts", "floats"])
def test_a_doubtful_offset_is_asked_about(ask, tmp_path, full):
    values = optical("soil") + np.uint16(1000)
    path = write_tiff(tmp_path / "a.tif", values if full == 1 else values / full, BANDS)
    found = ask(*chosen(ask(path, **NDVI), "Sentinel-2's offset", path), **NDVI)
    assert (found.value, found.warnings) == (pytest.approx(0.131, abs=0.005), [])


@pytest.mark.parametrize(
    ("fields", "warned"),
    [
        ({"where": FLOODED}, True),
        ({"where": WATER, "measure": "net"}, True),
        ({"where": WATER}, True),
        ({"where": WATER, "on": "earlier"}, True),
        ({"where": WATER, "on": "first"}, False),
        ({"where": ANY_CHANGE}, False),
    ],
    ids=str,
)
def test_dates_from_names_are_warned_of_where_their_order_matters(ask, dated_by_name, fields, warned):
    assert ["2022-05-20" in warning for warning in guesses(ask(*dated_by_name, **fields))] == [True] * warned


def test_corrected_dates_and_a_lone_date_are_not_warned_of(ask, dated_by_name):
    told = [Source(path, date=path.stem[-10:]) for path in dated_by_name]
    assert not guesses(ask(*told, where=FLOODED))
    assert not guesses(ask(dated_by_name[1], where=WATER))
