import pytest

from satquery import Pair
from satquery.config import load_config
from satquery.dispatch.decide import decide
from tests.facts import asset, reading


def plan(read, images=2, **settings):
    pair = Pair(relation="temporal") if images == 2 else None
    return decide("look", read, [asset()] * images, pair, load_config({"dispatch": settings}).dispatch).plan


def reasons(found):
    return {step.capability: step.reason for step in found.steps}


def test_change_in_words_adds_the_measurement():
    assert reasons(plan(reading("change")))["change_vqa"] == "task:change+language_output:answer"
    assert list(reasons(plan(reading("change", language_output=False)))) == ["change"]


def test_a_caption_of_the_later_image_stands_in_for_it():
    found = plan(reading("change"), capabilities=["change", "caption"])
    assert (found.steps[1].reason, found.steps[1].asset_indices) == ("task:change+language_output", [1])
    assert "change_vqa" in found.notes[0]


def test_a_place_and_words_add_grounding_only_with_a_target():
    assert "grounding" in reasons(plan(reading(spatial_output=True, target="pier"), 1))
    assert "grounding" not in reasons(plan(reading(spatial_output=True), 1))


def test_a_second_request_is_planned_or_named():
    read = reading("caption", also=["change"])
    assert reasons(plan(read))["change"] == "aspect:also"
    alone = plan(read, 1)
    assert list(reasons(alone)) == ["caption"]
    assert "change part of the question cannot run" in alone.notes[0]


def test_a_long_plan_is_cut_with_a_note():
    found = plan(reading("caption", also=["grounding"]), 1, max_steps=1)
    assert len(found.steps) == 1
    assert "grounding" in found.notes[0]


def test_a_rule_that_overruled_the_model_is_discounted_and_uncertain():
    found = plan(reading("caption", source="lexical_fallback", confidence=0.75), 1)
    assert found.effective_confidence == pytest.approx(0.5625)
    assert (found.uncertain, found.settled) == (True, False)
    assert reasons(found)["vqa"] == "uncertain_route:explain"
    assert not plan(reading("caption", source="lexical_fallback", task_probs={}), 1).uncertain
