import pytest

from satquery import SatQueryError, Source
from satquery.cli.options import sources
from satquery.sources.series import open_all
from tests.scenes import optical_tiff


@pytest.mark.parametrize(
    "typed",
    [
        *("2024-05-21", "20240521", "2024-05-21T10:30:00Z", "2024/5/21", "2024.05.21", "2024:05:21 10:30:00"),
        *("21 May 2024", "21-MAY-2024", "21May2024", "May 21, 2024", "Tuesday, the 21st of May 2024", "2024 May 21"),
        *("21/05/2024", "5/21/2024", "21.5.2024", " 21\u00a0May 2024. ", "5/21/2024 10:30 AM", "2024–05–21"),
    ],
)
def test_a_date_is_taken_in_any_spelling_that_means_one_day(typed):
    assert Source("a.tif", date=typed).date == "2024-05-21"


@pytest.mark.parametrize(
    ("typed", "day"), [("04/04/2024", "2024-04-04"), ("2024/03/04", "2024-03-04"), ("3 Sept 2024", "2024-09-03")]
)
def test_small_numbers_need_not_be_ambiguous(typed, day):
    assert Source("a.tif", date=typed).date == day


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("03/04/2024", "could be 4 March 2024 or 3 April 2024"),
        ("2204-05-21", "the year 2204"),
        ("21 May 0224", "the year 224"),
        *(
            (typed, "not a date")
            for typed in ("2024", "May 2024", "21 May 24", "21/05/24", "31 June 2024", "2024-21-05")
        ),
    ],
)
def test_no_date_is_guessed(typed, cause):
    with pytest.raises(SatQueryError, match=cause):
        Source("a.tif", date=typed)


def test_a_list_may_end_in_a_comma_but_not_hold_a_gap():
    source = Source("a.nc", bands="red; nir, ", variable="b4, b8,")
    assert (source.bands, source.variable) == (("red", "nir"), ("b4", "b8"))
    with pytest.raises(SatQueryError, match="has a gap"):
        Source("a.tif", bands="red,,nir")


@pytest.mark.parametrize(
    ("correction", "cause"),
    [
        ({"date": "2024-0"}, "'2024-0' is not a date"),
        ({"bands": "red,red"}, "the band red is named twice"),
        ({"scale": 0}, "a scale of 0"),
        ({"units": "metres"}, "'metres' is not a known kind of units"),
    ],
)
def test_a_refused_correction_names_its_file(correction, cause):
    with pytest.raises(SatQueryError, match=f"^For b.tif, {cause}"):
        Source("after/b.tif", **correction)


def test_of_two_files_with_one_name_an_error_says_which(tmp_path, config):
    (tmp_path / "after").mkdir()
    paths = [optical_tiff(tmp_path / "a.tif"), optical_tiff(tmp_path / "after" / "a.tif")]
    with pytest.raises(SatQueryError, match=r"^Image 2: For a.tif, 'soon' is not a date"):
        sources(paths, date=["2024-05-01", "soon"])
    with pytest.raises(SatQueryError, match=r"^Image 2: a.tif has 4 bands, but the correction names 2"):
        open_all([Source(paths[0]), Source(paths[1], bands="red,nir")], config.limits)
    paths[0].write_text("no image")
    with pytest.raises(SatQueryError, match=r"^Image 1: a.tif"):
        open_all([Source(path) for path in paths], config.limits)
