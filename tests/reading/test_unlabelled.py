"""Questions that the model has no labels for get no figure."""

import pytest

import satquery
from satquery.locations import ASSETS


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("What is the standard deviation of NDVI in the forest?", "standard deviation"),
        ("Give me the lower quartile of NDMI over the fields.", "quartile"),
        ("On average, how large is a wood in this picture?", "average"),
        ("forest loss ha/yr", "yr"),
        ("Has the water area doubled?", "doubled"),
        ("cropland to forest ratio", "ratio"),
        ("Which acquisition has the least cloud?", "Which acquisition"),
        ("How many hectares held water on every date?", "every date"),
        ("area ever water", "ever"),
    ],
)
def test_the_words_are_left_unread(question, words):
    assert words in satquery.route(question).reading.query.unread


@pytest.mark.parametrize(
    "question",
    [
        "How much woodland was never cut?",
        "What is the ratio of bare soil to the entire image?",
        "I'm filling in the annual catchment return. What is the total area under forest?",
        "What is the mean burn ratio of the forest?",
    ],
)
def test_the_same_words_in_another_sense_are_not(question):
    assert satquery.route(question).reading.query.unread == []


def test_an_attached_layer_is_not_taken_for_a_cover():
    question, layers = "Show the fields within 300 m of the canal.", {"canals": ASSETS / "roads.geojson"}
    result = satquery.ask(question, [ASSETS / "flood_before.tif"], layers=layers).results[0]
    assert (result.status, result.value, result.query.unread) == ("cannot", None, ["canal"])
