import pytest

from satquery.query.amount import PER_HECTARE
from satquery.reading import names, quantities


@pytest.mark.parametrize(
    ("words", "hectares"),
    [
        ("5 ha", 5),
        ("2.5ha", 2.5),
        ("2,5 hectares", 2.5),
        ("a hectare", 1),
        ("half a hectare", 0.5),
        ("two and a half hectars", 2.5),
        ("an acre and a half", 0.607),
        ("three quarters of an acre", 0.3035),
        ("twenty-five acres", 10.117),
        ("1/2 ha", 0.5),
        ("11⁄2 ha", 1.5),
        ("7,500 sq m", 0.75),
        ("7.500 m2", 0.75),
        ("7 500 square metres", 0.75),
        ("20k m2", 2),
        ("five thousand metres squared", 0.5),
        ("2 km2", 200),
        ("0.02 km^2", 2),
        ("a tenth of a square kilometre", 10),
        ("1 sq mi", 259),
        ("10,000 square feet", 0.0929),
        ("5", None),
        ("200 m", None),
        ("20 pixels", None),
        ("3 football pitches", None),
        ("several hectares", None),
    ],
)
def test_sizes(words, hectares):
    assert quantities.hectares(words) == (hectares and pytest.approx(hectares, rel=1e-3))


@pytest.mark.parametrize(
    ("words", "metres"),
    [
        ("200m", 200),
        ("2 m", 2),
        ("1.5 km", 1500),
        ("1,200 feet", 365.76),
        ("a hundred yards", 91.44),
        ("a quarter of a mile", 402.336),
        ("quarter-mile", 402.336),
        ("a mile and a half", 2414.016),
        ("250-metre", 250),
        ("5 ha", None),
        ("a stone's throw", None),
    ],
)
def test_distances(words, metres):
    assert quantities.metres(words) == pytest.approx(metres)


def test_a_bare_number_takes_its_neighbours_unit():
    assert (quantities.hectares("1", "5 km2"), quantities.metres("one", "2 km")) == (100, 1000)
    assert quantities.hectares("3 dunams", "5 ha") is None


@pytest.mark.parametrize(
    ("words", "level"),
    [
        ("0.35", 0.35),
        (".4", 0.4),
        ("-0.2", -0.2),
        ("minus 0,1", -0.1),
        ("point five", 0.5),
        ("negative", 0),
        ("20%", None),
    ],
)
def test_levels(words, level):
    assert quantities.level(words) == level


@pytest.mark.parametrize(
    ("words", "rank"),
    [("biggest", (0, 1)), ("three largest", (0, 3)), ("top 10", (0, 10)), ("second-largest", (1, 1)), ("top 5%", None)],
)
def test_ranks(words, rank):
    assert quantities.rank(words) == rank


@pytest.mark.parametrize(
    ("words", "unit"),
    [
        ("acreage", "acres"),
        ("hectaers", "ha"),
        ("sq. km", "km2"),
        ("metres squared", "m2"),
        ("mi2", "mi2"),
        ("square feet", None),
    ],
)
def test_the_answers_unit(words, unit):
    assert quantities.answer_unit(words) == unit


@pytest.mark.parametrize(
    ("words", "part"),
    [
        ("northern half", "north"),
        ("SE", "south-east"),
        ("southwestern quadrant", "south-west"),
        ("upper left", "top-left"),
        ("right-hand side", "right"),
        ("eastren", "east"),
        ("northern third", None),
        ("top quarter", None),
        ("middle", None),
    ],
)
def test_parts(words, part):
    assert names.part(words) == part


@pytest.mark.parametrize(
    ("words", "on"),
    [
        ("2021", "2021"),
        ("2021-03-04", "2021-03-04"),
        ("20210304", "2021-03-04"),
        ("4th of March 2021", "2021-03-04"),
        ("Mar 4, 2021", "2021-03-04"),
        ("24/03/2021", "2021-03-24"),
        ("03/24/2021", "2021-03-24"),
        ("03/04/2021", "2021"),  # day and month could be either way round
        ("March", "--03"),
        ("summer '21", "2021"),
        ("30 February 2021", None),
        ("last week", None),
    ],
)
def test_dates(words, on):
    assert names.date(words) == on


def test_an_acre_is_read_as_the_one_that_answers_are_given_in():
    assert quantities.hectares("1000 acres") * PER_HECTARE["acres"] == pytest.approx(1000, abs=1e-6)
