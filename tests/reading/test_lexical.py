import pytest

from satquery.reading.arbitration import arbitrate
from satquery.reading.artifact import ConfidenceCalibration
from satquery.reading.learned import Opinion
from satquery.reading.lexical import apply_rules, guess_target


@pytest.mark.parametrize(
    ("text", "rule", "task"),
    [
        ("Can this tool find ships?", "capability", "unsupported"),
        ("Check the radar against the optical", "dual_modality", "optical_sar"),
        ("Look at both images", "no_match", "unsupported"),
        ("Where did the town grow?", "temporal_spatial", "change"),
        ("What's new on the site?", "temporal", "change"),
        ("Highlight built-up areas", "spatial", "grounding"),
        ("Describe the SAR tile", "sar_single", "caption"),
        ("Any boats in the RGB?", "optical_single", "vqa"),
        ("Summarize it", "caption", "caption"),
        ("What is the new roof made of?", "vqa", "vqa"),
        ("Is there a fuselage somewhere by the interchange?", "vqa", "vqa"),
    ],
)
def test_the_first_rule_that_fires_wins(text, rule, task):
    verdict = apply_rules(text)
    assert (verdict.rule, verdict.task) == (rule, task)


def test_target_guess():
    assert guess_target("Outline the salt pans near the road.") == "salt pans"
    assert guess_target("Describe this image.") is None


def opinion(task, confidence):
    flags = {"temporal": False, "spatial_output": False, "language_output": True}
    return Opinion({task: confidence}, "unknown", flags, False, [task], None, True)


def read(text, found, **calibration):
    return arbitrate(text, found, ConfidenceCalibration(**{"threshold": 0.7} | calibration), foreign=False, warnings=[])


def test_the_model_stands_at_the_threshold_and_a_surer_rule_wins_under_it():
    assert read("Locate it", opinion("vqa", 0.7)).source == "learned"
    under = read("Locate it", opinion("vqa", 0.69))
    assert (under.task, under.fallback_rule, under.task_probs) == ("grounding", "spatial", {"vqa": 0.69})


def test_rules_win_a_tie_but_only_where_allowed():
    assert read("Locate it", opinion("vqa", 0.88), threshold=0.9).source == "lexical_fallback"
    kept = read("Locate it", opinion("vqa", 0.5), fallback_rules=("caption",))
    assert (kept.task, kept.above_threshold) == ("vqa", False)


def test_heads_are_repaired_towards_the_task():
    assert read("x", opinion("change", 0.9)).repairs == ["change:temporal=true"]
    assert not read("x", opinion("unsupported", 0.9)).language_output
