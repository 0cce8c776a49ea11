"""The shipped model, reading whole queries."""

import shutil

import pytest

import satquery
from satquery import Router
from satquery.corpus.markup import hash_marked, load_marked
from satquery.corpus.rows import text_id
from satquery.corpus.styles import TEST_STYLES, VALIDATION_STYLES, load_styles, query_scores, understand
from satquery.locations import ARTIFACTS, ASSETS
from satquery.query.meaning import meaning
from satquery.reading.attached import NOTHING
from tests.selections import (
    CROPS,
    FLOOD,
    FOREST,
    NORTH,
    SOUTH,
    WATER,
    both,
    cover,
    either,
    gained,
    kept,
    lost,
    near,
    no,
    patches,
    query,
)

PAIR = [ASSETS / "flood_before.tif", ASSETS / "flood_after.tif"]


@pytest.mark.parametrize(
    ("question", "meant"),
    [
        (
            "What area of cropland escaped the flood?",
            query("area", both(cover("cropland", "earlier"), no(gained("water")))),
        ),
        ("hectares of woodland that is still standing", query("area", kept("forest"))),
        ("Count the ponds above two and a half hectares", query("count", patches(WATER, over_ha=2.5))),
        (
            "How large is the second biggest wood, in acres?",
            query("area", patches(FOREST, skip=1, take=1), unit="acres"),
        ),
        (
            "Our permit is due in May. How much farmland lies within 300 m of a lake?",
            query("area", both(CROPS, near(WATER, 300))),
        ),
        ("What share of the forest was cut down?", query("share", lost("forest"), of=cover("forest", "earlier"))),
        ("median ndvi northern half 2022", query("median", NORTH, index={"name": "ndvi", "on": "2022"})),
        ("Which district has the most water?", query("area", WATER, per_zone="most")),
    ],
)
def test_a_question_is_read_into_its_query(question, meant):
    found = satquery.interpret(question).query
    assert (meaning(found), found.unread) == (meaning(meant), [])


@pytest.mark.parametrize(
    "question", ["How deep is the lake?", "Who owns the biggest wood?", "How much water is in Lyon?"]
)
def test_what_the_images_cannot_tell_has_no_value(question):
    result = satquery.ask(question, PAIR[1:]).results[0]
    assert (result.status, result.value) == ("cannot", None)


def test_a_condition_that_no_query_holds_is_said_first():
    report = satquery.ask("How much forest is on sandy soil?", PAIR[1:])
    assert "sandy" in report.query.unread[0]
    assert "sandy" in report.answer.split(".")[0]


def test_a_follow_up_amends_and_a_whole_question_does_not():
    first = satquery.route("How much forest was lost in the north?", PAIR)
    second = satquery.route("and in the south?", PAIR, previous=first)
    third = satquery.route("in acres please", PAIR, previous=second)
    assert meaning(third.query) == meaning(query("area", both(lost("forest"), SOUTH), unit="acres"))
    assert third.amends == "and in the south?"
    whole = satquery.route("How much water is there?", PAIR, previous=third)
    assert (whole.amends, whole.query) == (None, query("area", WATER))


def test_a_follow_up_with_nothing_before_it_is_not_answered_in_silence():
    assert satquery.interpret("and in acres?").query.unread


def test_thanks_amend_nothing():
    first = satquery.route("How much forest was lost?", PAIR)
    assert satquery.route("great, thanks a lot!", PAIR, previous=first).dispatch.rule == "task_unsupported"


def test_two_requests_are_two_steps_with_their_own_queries():
    steps = satquery.route("How many hectares were flooded, and how much vegetation was lost?", PAIR).plan.steps
    assert [(step.capability, step.query) for step in steps] == [
        ("change_vqa", query("area", gained("water"))),
        ("change_vqa", query("area", lost("vegetation"))),
    ]


def test_a_doubtful_reading_is_marked_and_its_rival_offered(reader):
    found = [each for each in understand(reader, load_styles(VALIDATION_STYLES)[::3]) if each.alternatives]
    assert found
    for each in found:
        assert each.confidence < reader.queries.spec.threshold
        assert set(each.queries[0].unsure) <= set(each.queries[0].unread) and each.queries[0].unsure
        assert meaning(each.alternatives[0]) != meaning(each.queries[0])


def test_two_close_readings_are_both_offered_and_neither_is_run(reader):
    cases = [case for case in load_styles(VALIDATION_STYLES)[::3] if case.previous is None and case.attached == NOTHING]
    close = (case.text for case in cases if understand(reader, [case])[0].alternatives)
    result = next(each for text in close if (each := satquery.ask(text, PAIR).results[0]).nearest)
    assert (result.status, result.value, len(result.choices) > 1) == ("cannot", None, True)
    assert satquery.ask("", PAIR, **result.choices[0].arguments).results[0].status == "ok"


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("How much peatland is there?", "peatland"),
        ("How much pasture was flooded?", "pasture"),
        ("How many hectares of parks are there?", "parks"),
        ("How much irrigated cropland is there?", "irrigated"),
        ("How much forest is there per person?", "per person"),
        ("What is the NDVI range?", "range"),
        ("What is the skewness of NDVI?", "skewness"),
    ],
)
def test_a_near_miss_has_no_figure(question, words):
    result = satquery.ask(question, PAIR).results[0]
    assert (result.status, result.value, words in result.answer) == ("cannot", None, True)


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("How many buildings were flooded?", {"measure": "features", "layer": {"name": "buildings"}, "where": FLOOD}),
        ("km of road flooded", {"measure": "length", "layer": {"name": "roads"}, "where": FLOOD}),
        (
            "How many people live in the flooded area?",
            {"measure": "sum", "index": {"layer": "population"}, "where": FLOOD},
        ),
        ("avg ndvi alder", {"measure": "mean", "index": {"name": "ndvi"}, "where": {"is": "zone", "name": "Alder"}}),
        (
            "What is the population of Alder?",
            {"measure": "sum", "index": {"layer": "population"}, "where": {"is": "zone", "name": "Alder"}},
        ),
        ("How much was water on both dates?", {"where": kept("water")}),
        ("How much land was ever water?", {"where": either(cover("water", "earlier"), cover("water", "later"))}),
        ("whats the standrad deviation of EVI", {"measure": "std", "index": {"name": "evi"}}),
    ],
)
def test_words_give_the_figure_that_their_query_does(question, value):
    layers = {
        "roads": ASSETS / "roads.geojson",
        "buildings": ASSETS / "buildings.geojson",
        "population": ASSETS / "population.tif",
    }
    given = {"layers": layers, "zones": ASSETS / "districts.geojson"}
    asked, wanted = (satquery.ask(question, PAIR, query=each, **given).results[0].value for each in (None, value))
    assert asked == wanted and wanted


def test_did_it_double_compares_the_dates():
    first = satquery.route("How much forest is there?", PAIR)
    assert satquery.ask("Did it double?", PAIR, previous=first).results[0].value is False


@pytest.mark.parametrize(
    ("question", "meant"),
    [
        ("How much water was there on each date?", {"where": WATER, "per_date": "each"}),
        ("When was there the most water?", {"where": WATER, "per_date": "most"}),
        ("How much permanent water is there?", {"where": {"is": "always", "holds": WATER}}),
        ("How much ground was always water?", {"where": {"is": "always", "holds": WATER}}),
    ],
)
def test_a_series_is_asked_in_words(question, meant):
    series = sorted(ASSETS.glob("valley_*.tif"))
    asked, wanted = (satquery.ask(question, series, query=each).results[0] for each in (None, meant))
    assert (asked.status, asked.value, asked.table) == ("ok", wanted.value, wanted.table)


def test_a_change_in_a_month_ends_there_and_one_since_it_begins_there():
    series = sorted(ASSETS.glob("valley_*.tif"))
    date = satquery.route("How much water is there?", series).assets[2].date
    steps = (satquery.route(f"How much was flooded {word} {date}?", series).plan.steps[0] for word in ("on", "since"))
    assert [step.asset_indices for step in steps] == [[0, 2], [2, len(series) - 1]]


def test_a_model_of_tasks_alone_has_the_shipped_query_reader_beside_it(tmp_path):
    router = Router(model=shutil.copytree(ARTIFACTS / "frozen", tmp_path / "old"))
    first = router.route("How many lakes are over 5 ha?", PAIR[1:])
    assert first.query == query("count", patches(WATER, over_ha=5))
    assert router.route("and in the north?", PAIR[1:], previous=first).query == query(
        "count", patches(both(WATER, NORTH), over_ha=5)
    )


def test_the_shipped_model_scores_what_it_reports(reader):
    metadata, cases = reader.network.artifact.metadata, load_styles(TEST_STYLES)
    assert metadata["query_corpus_hash"] == hash_marked(), "run `satquery train`"
    scores = query_scores(cases, understand(reader, cases))
    for verdict in ("right", "wrong"):
        assert scores[verdict] == pytest.approx(metadata["queries"]["test"][verdict], abs=0.015)
    assert scores["right"] >= 0.92 and scores["wrong"] <= 0.02


def test_the_held_out_styles_are_not_in_the_corpus():
    """Short questions, and follow-ups above all, are bound to recur."""
    trained = {text_id(row.text) for row in load_marked()}
    held_out = [case.text for case in load_styles((*VALIDATION_STYLES, *TEST_STYLES))]
    assert sum(text_id(text) in trained for text in held_out) < 0.05 * len(held_out)


@pytest.mark.parametrize(
    ("question", "said", "not_said"),
    [
        ("Does this work in my country?", "any place on Earth", "count patches"),
        ("Do I need an account in order to use this tool?", "no account", "fetch"),
        ("How big can my files be?", "40,000 pixels", "Landsat"),
        ("Can this tool use Landsat images?", "Landsat", "40,000"),
        ("Can you measure the height of buildings?", "cannot measure height", "Landsat"),
    ],
)
def test_a_capability_question_is_answered_on_its_own_topic(question, said, not_said):
    found = satquery.route(question).dispatch
    assert (found.rule, said in found.reason, not_said in found.reason) == ("capability_question", True, False)


def test_a_thing_that_could_be_a_cover_is_looked_for_as_it_was_named():
    read = satquery.interpret("Where are the houses?").query
    assert (read.measure, read.where.words, read.unread) == ("map", "houses", [])
