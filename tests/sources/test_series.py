"""Opening a series, in each form that it comes in."""

import gc
import shutil

import numpy as np
import pytest
from scipy.io import netcdf_file

from satquery import Router, SatQueryError, Source
from satquery.sources.files.gdal_raster import GdalRaster
from satquery.sources.survey import PixelSurvey
from tests.scenes import BANDS, optical, optical_tiff, origin, radar_tiff, write_tiff
from tests.selections import WATER

DATES = ["2022-03-10", "2022-04-10", "2022-05-10", "2022-06-10"]
VALUES = [optical("forest", "water", slice(8 * number + 8), seed=number) for number in range(len(DATES))]
NDVI = [(each[3].astype(float) - each[2]) / (each[3].astype(float) + each[2]) for each in VALUES]
CURVE = {"measure": "mean", "index": {"name": "ndvi"}, "per_date": "each"}
NUMBERS = ("B02", "B03", "B04", "B08")


@pytest.fixture(scope="module")
def router():
    return Router({"vision": {"enabled": False}})


def files(folder):
    return [write_tiff(folder / f"site_{date}.tif", each, BANDS) for date, each in zip(DATES, VALUES, strict=True)]


def band_files(folder, name="T31TDM_{date}_{band}.tif"):
    return [
        write_tiff(folder / name.format(date=date, band=band), values)
        for date, each in zip(DATES, VALUES, strict=True)
        for band, values in zip(NUMBERS, each, strict=True)
    ]


def tagged(folder):
    for name, date, each in zip("dcba", DATES, VALUES, strict=True):
        write_tiff(folder / f"scene_{name}x.tif", each, BANDS, date=date)


def tiles(folder):
    """Two that overlap, except on the first date."""
    made = files(folder)[:1]
    for date, each in zip(DATES[1:], VALUES[1:], strict=True):
        (folder / f"site_{date}.tif").unlink()
        made.append(write_tiff(folder / f"west_{date}.tif", each[..., :40], BANDS))
        made.append(write_tiff(folder / f"east_{date}.tif", each[..., 30:], BANDS, transform=origin(600_300)))
    return made


def cube(folder):
    folder.mkdir()
    with netcdf_file(folder / "cube.nc", "w") as file:
        axes = {"time": [0, 31, 61, 92], "lat": 47 - np.arange(64) / 1e4, "lon": 4 + np.arange(64) / 1e4}
        for name, units in zip(axes, ("days since 2022-03-10", "degrees_north", "degrees_east"), strict=True):
            file.createDimension(name, len(axes[name]))
            axis = file.createVariable(name, "d", (name,))
            axis[:], axis.units = axes[name], units
        file.createVariable("ndvi", "f", tuple(axes))[:] = NDVI
    return [folder / "cube.nc"]


def folder_of(write, *more):
    def made(folder):
        write(folder, *more)
        (folder / "README.txt").write_text("Exported for the survey.")
        return [folder]

    return made


FORMS = {
    "files": lambda folder: files(folder)[::-1],
    "one source": lambda folder: [Source(files(folder))],
    "folder": folder_of(files),
    "zip": lambda folder: files(folder) and [shutil.make_archive(folder, "zip", folder)],
    "tagged": folder_of(tagged),
    "loose bands": band_files,
    "folder of bands": folder_of(band_files),
    "folder for each date": folder_of(band_files, "{date}/{band}.tif"),
    "loose tiles": tiles,
    "folder of tiles": folder_of(tiles),
    "cube": cube,
    "index files": lambda folder: [
        write_tiff(folder / f"NDVI_{date}.tif", np.int16((each * 1e4).round()))
        for date, each in zip(DATES, NDVI, strict=True)
    ],
    "index stack": lambda folder: [write_tiff(folder / "ndvi.tif", np.float32(NDVI), DATES)],
    "stack of bands": lambda folder: [
        write_tiff(
            folder / "stack.tif",
            np.concatenate(VALUES),
            [f"{date.replace('-', '')}_{band}" for date in DATES for band in NUMBERS],
        )
    ],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_curve(router, tmp_path, form):
    found = router.ask("", FORMS[form](tmp_path / "export_2024-01-31"), query=CURVE).results[0]
    assert [row["date"] for row in found.table] == DATES, found.answer
    assert [row["value"] for row in found.table] == pytest.approx([each.mean() for each in NDVI], abs=2e-4)


@pytest.mark.parametrize("form", ["zip", "cube", "index stack"])
def test_a_date_correction_takes_that_date_alone(router, tmp_path, form):
    (path,) = FORMS[form](tmp_path / "series")
    report = router.ask("", Source(path, date=DATES[1]), query=CURVE | {"per_date": None})
    assert [each.date for each in report.assets] == DATES[1:2]
    assert report.results[0].value == pytest.approx(NDVI[1].mean(), abs=2e-4)
    with pytest.raises(SatQueryError, match="has no 2022-03-11"):
        router.inspect(Source(path, date="2022-03-11"))
    assert f"4 dates, from {DATES[0]} to {DATES[-1]}" in router.inspect(path).warnings[0]


@pytest.mark.parametrize("as_folder", [False, True])
@pytest.mark.parametrize(
    ("name", "write", "code", "cause"),
    [
        ("extra.tif", optical_tiff, "too_many_images", "has no date"),
        ("town_2022-04-10.tif", lambda path: optical_tiff(path, "town"), "too_many_images", "not tiles of one pass"),
        ("far_2022-07-10.tif", lambda path: optical_tiff(path, transform=origin(700_000)), "invalid_option", "place"),
        ("far_2022-04-10.tif", lambda path: optical_tiff(path, transform=origin(700_000)), "invalid_option", "place"),
        ("echo_2022-07-10.tif", radar_tiff, "invalid_option", "is a radar image"),
    ],
)
def test_a_file_that_does_not_belong_is_named(router, tmp_path, name, write, code, cause, as_folder):
    folder = tmp_path / "export_2024-01-31"
    given = [*files(folder), write(folder / name)]
    with pytest.raises(SatQueryError) as refused:
        router.route("", [folder] if as_folder else given, query=CURVE)
    assert refused.value.code == code and name in refused.value.message and cause in refused.value.message


@pytest.mark.parametrize("form", ["files", "zip", "cube", "index stack", "loose bands"])
def test_too_many_dates_are_refused_before_any_is_read(tmp_path, monkeypatch, form):
    given = FORMS[form](tmp_path / "series")
    monkeypatch.delattr("satquery.sources.surveyed.survey")
    with pytest.raises(SatQueryError, match=r"holds 4 dates.*max_dates"):
        Router({"limits": {"max_dates": 3}}).route("", given, query=CURVE)


def test_a_doubt_is_asked_once_and_names_the_images_as_they_were_given(router, tmp_path):
    def low(number):  # × 1,000 or × 10,000
        return write_tiff(tmp_path / f"ndvi_{DATES[number]}.tif", np.int16(NDVI[number] * 1000))

    sure = write_tiff(tmp_path / f"ndvi_{DATES[0]}.tif", np.float32(NDVI[0]))
    given = [low(3), sure, low(2), low(1)]
    for query in (CURVE, {"where": {"is": "ever", "holds": {"is": "index", "name": "ndvi", "above": 0.5}}}):
        declined = router.ask("", given, query=query).results[0]
        assert (declined.status, declined.table) == ("cannot", [])
        choice = next(each for each in declined.choices if each.label == "the index × 1,000")
        assert (choice.image, choice.images) == (0, [0, 2, 3])
    told = [Source(path, **choice.corrections) if at in choice.images else path for at, path in enumerate(given)]
    rows = router.ask("", told, query=CURVE).results[0].table
    assert [row["value"] for row in rows] == pytest.approx([each.mean() for each in NDVI], abs=2e-3)


def test_class_maps_make_a_series(router, tmp_path):
    for date, rows in zip(DATES, (8, 20, 12, 9), strict=True):
        write_tiff(tmp_path / f"map_{date}.tif", np.uint8(np.indices((64, 64))[0] < rows) + 1)
    query = {"where": WATER, "per_date": "each", "unit": "px"}
    assert router.ask("", tmp_path, query=query).results[0].choices[0].image == 0
    rows = router.ask("", Source(tmp_path, legend="1=land, 2=water"), query=query).results[0].table
    assert [row["value"] for row in rows] == [512, 1280, 768, 576]


def test_few_dates_hold_pixels_and_a_second_question_reads_none(router, tmp_path, monkeypatch):
    for day in range(10, 22):
        optical_tiff(tmp_path / f"long_2022-03-{day}.tif", seed=day)
    seen = []
    router.ask("", tmp_path, query=CURVE, progress=lambda _, message: seen.append(message))
    assert {"Opening date 12 of 12", "Date 12 of 12: 2022-03-21"} <= set(seen)
    gc.collect()
    held = [each for each in gc.get_objects() if type(each) is PixelSurvey and "long_" in each.band_set.names[0]]
    assert len(held) <= 3
    monkeypatch.delattr(GdalRaster, "reader")
    for changed in ({"per_date": "most"}, {"measure": "median"}):
        assert router.ask("", tmp_path, query=CURVE | changed).results[0].status == "ok"
