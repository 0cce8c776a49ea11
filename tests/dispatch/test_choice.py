import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from satquery import Pair, Query
from satquery.config import load_config
from satquery.dispatch.capabilities import images_needed
from satquery.dispatch.choice import dispatch
from satquery.dispatch.decide import by_image_count, decide
from satquery.dispatch.images import pick_image
from satquery.labels import CAPABILITIES, IMAGE_KINDS, TASKS
from satquery.query.tasks import compares_dates
from tests.facts import asset, reading
from tests.selections import FELLED, FLOOD, WATER, both, change, cover, index, patches, thing

CONFIG = load_config()
DATES, SENSORS = Pair(relation="temporal"), Pair(relation="cross_modal")
OPTICAL, SAR = asset(), asset("sar")
QUERIES = {  # by the reader's task
    "vqa": Query(where=WATER),
    "optical_sar": Query(measure="map", where=WATER),
    "change": Query(measure="map", where=change()),
    "unsupported": None,
}


@pytest.mark.parametrize(
    ("read", "assets", "pair", "forced", "rule", "task"),
    [
        (reading("unsupported", capability_question=True), [], None, None, "capability_question", None),
        (reading("unsupported"), [], None, None, "task_unsupported", None),
        (reading("change"), [], None, None, "zero_assets", None),
        (reading("vqa"), [OPTICAL], None, "change", "forced_mismatch", None),
        (reading("vqa"), [OPTICAL, SAR], SENSORS, "change", "forced_mismatch", None),
        (reading("unsupported"), [OPTICAL], None, "caption", "as_asked", "caption"),
        (reading("change"), [OPTICAL], None, None, "needs_pair", "vqa"),
        (reading("change"), [OPTICAL, SAR], Pair(relation="disjoint"), None, "no_overlap", None),
        (reading("change"), [SAR, OPTICAL], SENSORS, None, "pair_is_cross_modal", "optical_sar"),
        (reading("optical_sar"), [SAR, SAR], DATES, None, "needs_both_sensors", "vqa"),
        (reading("vqa", candidates=["vqa", "change"]), [OPTICAL] * 2, DATES, None, "pair_breaks_tie", "change_vqa"),
        (reading("vqa", candidates=["vqa", "change"]), [OPTICAL, SAR], SENSORS, None, "as_asked", "vqa"),
        (reading("vqa", candidates=["vqa", "change"]), [OPTICAL] * 2, DATES, "vqa", "as_asked", "vqa"),
        (reading("vqa", candidates=["vqa", "change"]), [asset("unknown")] * 2, DATES, None, "as_asked", "vqa"),
    ],
)
def test_each_row_of_the_table(read, assets, pair, forced, rule, task):
    found = dispatch(read, QUERIES[read.task], assets, pair, CAPABILITIES, forced)
    assert (found.rule, found.task) == (rule, task)


def test_a_named_image_outranks_the_pair():
    unsure = reading("vqa", candidates=["vqa", "change"])
    assert dispatch(unsure, Query(where=cover("water", "first")), [OPTICAL] * 2, DATES, CAPABILITIES).rule == "as_asked"


def test_an_unknown_kind_runs_as_asked_with_a_warning():
    found = dispatch(
        reading("optical_sar"),
        QUERIES["optical_sar"],
        [OPTICAL, asset("unknown")],
        Pair(relation="unknown"),
        CAPABILITIES,
    )
    assert found.task == "optical_sar"
    assert "image 2" in found.warnings[0]


def test_two_plain_pictures_as_optical_and_radar_are_warned_about():
    pictures = [asset(units="picture"), asset("sar", units="picture")]
    found = dispatch(reading("optical_sar"), QUERIES["optical_sar"], pictures, SENSORS, CAPABILITIES)
    assert "plain pictures" in found.warnings[0]


def test_a_substitute_must_be_declared_too():
    found = dispatch(reading("change"), QUERIES["change"], [OPTICAL], None, ["change"])
    assert found.rule == "no_available_specialist"


def test_the_strip_previews_every_image_count():
    decision = decide("fuse them", reading("optical_sar"), [QUERIES["optical_sar"]], [SAR], None, CONFIG)
    assert [each.task for each in by_image_count(decision, CONFIG.dispatch, None)] == [None, "vqa", "optical_sar"]


@pytest.mark.parametrize(
    ("query", "read_as", "wanted"),
    [
        (Query(where=FELLED), "vqa", "change_vqa"),
        (Query(measure="presence", where=FLOOD), "change", "change_vqa"),
        (Query(measure="net", where=WATER), "vqa", "change_vqa"),
        (Query(where=both(cover("forest", "earlier"), cover("water", "later"))), "vqa", "change_vqa"),
        (Query(measure="map", where=FELLED), "grounding", "change"),
        (Query(measure="transitions"), "vqa", "change"),
        (Query(where=cover("water", "2023")), "change", "vqa"),
        (Query(measure="map", where=cover("water", "radar")), "optical_sar", "grounding"),
    ],
)
def test_the_query_decides_what_is_wanted_whatever_the_label(query, read_as, wanted):
    assert dispatch(reading(read_as), query, [OPTICAL] * 2, DATES, CAPABILITIES).wanted == wanted


def test_where_a_flood_is_can_be_asked_of_one_image_but_not_how_large():
    rules = [
        dispatch(reading("change"), Query(measure=measure, where=FLOOD), [OPTICAL], None, CAPABILITIES).rule
        for measure in ("map", "area")
    ]
    assert rules == ["as_asked", "needs_pair"]


@pytest.mark.parametrize(
    ("on", "kinds", "before", "taken"),
    [
        ("first", [OPTICAL] * 2, 0, 0),
        ("earlier", [OPTICAL] * 2, 1, 1),
        (None, [OPTICAL] * 2, 0, 1),
        (None, [OPTICAL] * 2, 1, 0),
        ("2023", [asset(date="2023-06-01"), asset(date="2024-06-01")], 0, 0),
        ("radar", [OPTICAL, SAR], 0, 1),
        (None, [OPTICAL, SAR], 0, 0),
    ],
)
def test_which_image_a_one_image_task_takes(on, kinds, before, taken):
    assert pick_image(Query(measure="describe", on=on), kinds, Pair(relation="unknown", before=before))[0] == taken


REQUESTS = [
    *filter(None, QUERIES.values()),
    Query(measure="describe"),
    Query(measure="describe", where=change()),
    Query(measure="open", prompt="Is it pretty?"),
    Query(measure="fact", fact="date"),
    Query(measure="covers", per_zone="each"),
    Query(measure="transitions"),
    Query(measure="count", where=thing("sheds")),
    Query(measure="net", where=WATER, unit="percent"),
    Query(measure="share", where=patches(FLOOD, over_ha=1), of=cover("forest", "earlier")),
    Query(measure="larger", where=cover("water", "radar"), of=cover("water", "optical")),
    Query(measure="mean", index={"name": "ndvi"}),
    Query(where=index("ndvi", "difference", below=0)),
]


@settings(max_examples=400)
@given(
    task=st.sampled_from(TASKS),
    rivals=st.lists(st.sampled_from(TASKS), max_size=2),
    queries=st.lists(st.sampled_from(REQUESTS), max_size=3),
    kinds=st.lists(st.sampled_from(IMAGE_KINDS), max_size=2),
    relation=st.sampled_from(["temporal", "cross_modal", "identical", "disjoint", "unknown"]),
    undeclared=st.sets(st.sampled_from(CAPABILITIES), max_size=3),
    forced=st.none() | st.sampled_from(CAPABILITIES),
)
def test_whatever_is_dispatched_can_run(task, rivals, queries, kinds, relation, undeclared, forced):
    pair, declared = Pair(relation=relation) if len(kinds) == 2 else None, tuple(set(CAPABILITIES) - undeclared)
    config = CONFIG.model_copy(update={"dispatch": CONFIG.dispatch.model_copy(update={"capabilities": declared})})
    read = reading(task, candidates=[task, *rivals])
    decision = decide("look", read, queries, [asset(kind) for kind in kinds], pair, config, forced)
    found, steps = decision.dispatch, decision.plan.steps

    assert found.reason
    assert found.substituted == (found.task not in (None, found.wanted))
    assert not found.substituted or (found.remedy and not forced)
    assert [step.capability for step in steps if step.required] == ([found.task] if found.task else [])
    assert [step.step_id for step in steps] == [f"step_00{n + 1}" for n in range(len(steps))]
    for step in steps:
        assert step.capability in declared
        assert len(step.asset_indices) == images_needed(step.capability)
        assert max(step.asset_indices) < len(kinds)
        assert len(step.asset_indices) == 2 or not compares_dates(step.query)
