import pytest
from hypothesis import given
from hypothesis import strategies as st

from satquery import Pair
from satquery.config import load_config
from satquery.dispatch.capabilities import answer_capability_question, images_needed
from satquery.dispatch.choice import dispatch
from satquery.dispatch.decide import by_image_count, decide
from satquery.dispatch.wording import expects_short_answer, pick_image
from satquery.labels import CAPABILITIES, IMAGE_KINDS, TASKS
from tests.facts import asset, reading

SETTINGS = load_config().dispatch
DATES, SENSORS = Pair(relation="temporal"), Pair(relation="cross_modal")
OPTICAL, SAR = asset(), asset("sar")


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
        (reading("vqa", candidates=["vqa", "change"]), [OPTICAL] * 2, DATES, None, "pair_breaks_tie", "change"),
        (reading("vqa", candidates=["vqa", "change"]), [OPTICAL, SAR], SENSORS, None, "as_asked", "vqa"),
        (reading("vqa", candidates=["vqa", "change"]), [OPTICAL] * 2, DATES, "vqa", "as_asked", "vqa"),
        (reading("vqa", candidates=["vqa", "change"]), [asset("unknown")] * 2, DATES, None, "as_asked", "vqa"),
    ],
)
def test_each_row_of_the_table(read, assets, pair, forced, rule, task):
    found = dispatch(read, "any new houses", assets, pair, CAPABILITIES, forced)
    assert (found.rule, found.task) == (rule, task)


def test_a_named_image_outranks_the_pair():
    unsure = reading("vqa", candidates=["vqa", "change"])
    assert dispatch(unsure, "any sheds in the first image", [OPTICAL] * 2, DATES, CAPABILITIES).rule == "as_asked"


def test_an_unknown_kind_runs_as_asked_with_a_warning():
    found = dispatch(
        reading("optical_sar"), "fuse", [OPTICAL, asset("unknown")], Pair(relation="unknown"), CAPABILITIES
    )
    assert found.task == "optical_sar"
    assert "image 2" in found.warnings[0]


def test_two_plain_pictures_as_optical_and_radar_are_warned_about():
    pictures = [asset(units="picture"), asset("sar", units="picture")]
    assert "plain pictures" in dispatch(reading("optical_sar"), "fuse", pictures, SENSORS, CAPABILITIES).warnings[0]


def test_a_substitute_must_be_declared_too():
    assert dispatch(reading("change"), "changes", [OPTICAL], None, ["change"]).rule == "no_available_specialist"


def test_the_strip_previews_every_image_count():
    decision = decide("fuse them", reading("optical_sar"), [SAR], None, SETTINGS)
    assert [each.task for each in by_image_count(decision, SETTINGS, None)] == [None, "vqa", "optical_sar"]


def test_a_capability_answer_follows_what_is_declared():
    assert "maps change" in answer_capability_question("do you do change detection", CAPABILITIES)
    limited = answer_capability_question("do you compare dates", ["caption"])
    assert limited == "This installation cannot map change between two dates. SatQuery can describe a scene."


@pytest.mark.parametrize(
    ("question", "short"),
    [
        ("How many sheds went up?", True),
        ("Has the lake shrunk?", True),
        ("We surveyed in May. Did the dune move?", True),
        ("What is the burnt area?", True),
        ("Which class grew the most?", True),
        ("Which areas changed?", False),
        ("Could you map the change?", False),
        ("Is it possible to map the change?", False),
        ("Have a look at what changed", False),
        ("Show changes in built-up areas", False),
    ],
)
def test_short_answers(question, short):
    assert expects_short_answer(question) is short


@pytest.mark.parametrize(
    ("question", "kinds", "before", "index"),
    [
        ("Describe the first.", [OPTICAL] * 2, 0, 0),
        ("Describe the earlier image", [OPTICAL] * 2, 1, 1),
        ("Where is the first bridge?", [OPTICAL] * 2, 0, 1),
        ("Ignore the second image and describe it", [OPTICAL] * 2, 0, 0),
        ("Describe it", [OPTICAL] * 2, 1, 0),
        ("Describe the radar one", [OPTICAL, SAR], 0, 1),
        ("Describe it", [OPTICAL, SAR], 0, 0),
    ],
)
def test_which_image_a_one_image_task_takes(question, kinds, before, index):
    assert pick_image(question, kinds, Pair(relation="unknown", before=before))[0] == index


@given(
    task=st.sampled_from(TASKS),
    rivals=st.lists(st.sampled_from(TASKS), max_size=2),
    also=st.lists(st.sampled_from(TASKS[:-1]), max_size=3),
    question=st.sampled_from(["how much went", "show it", "the first image"]),
    kinds=st.lists(st.sampled_from(IMAGE_KINDS), max_size=2),
    relation=st.sampled_from(["temporal", "cross_modal", "identical", "disjoint", "unknown"]),
    declared=st.sets(st.sampled_from(CAPABILITIES)),
    forced=st.none() | st.sampled_from(CAPABILITIES),
)
def test_whatever_is_dispatched_can_run(task, rivals, also, question, kinds, relation, declared, forced):
    pair = Pair(relation=relation) if len(kinds) == 2 else None
    settings = SETTINGS.model_copy(update={"capabilities": tuple(declared)})
    read = reading(task, candidates=[task, *rivals], also=also)
    decision = decide(question, read, [asset(kind) for kind in kinds], pair, settings, forced)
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
