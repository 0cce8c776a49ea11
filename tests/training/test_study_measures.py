import pytest

from satquery.corpus.rows import Row, text_id
from satquery.training.study import report
from satquery.training.study.cost import sizes


def row(text, task="vqa", sibling=""):
    capability = bool(sibling)
    return Row(
        text,
        task,
        "unknown",
        False,
        False,
        False,
        capability,
        text,
        "plain",
        "test",
        sibling=sibling and text_id(sibling),
    )


def scored(*pairs):
    return [each for each, _ in pairs], {each.id: score for each, score in pairs}


def ranking(*pairs):
    return scored(*((row(f"q{i}", "vqa" if action else "unsupported"), s) for i, (action, s) in enumerate(pairs)))


def test_the_rates_match_a_case_worked_by_hand():
    found = report.rates(*ranking((True, 0.9), (True, 0.8), (False, 0.5), (True, 0.4), (False, 0.1)))
    assert found == pytest.approx(
        {
            "pr_auc": (1 + 1 + 3 / 4) / 3,
            "roc_auc": 5 / 6,
            "accuracy": 3 / 5,
            "precision": 2 / 3,
            "recall": 2 / 3,
            "false_actions": 1 / 2,  # exactly 0.5 counts
        }
    )


def test_a_figure_with_nothing_to_measure_is_none():
    found = report.rates(*ranking((False, 0.2), (False, 0.3)))
    assert [key for key, value in found.items() if value is None] == ["pr_auc", "roc_auc", "precision", "recall"]


def test_the_best_recall_may_lie_beyond_a_dip_in_precision():
    pairs = [(True, 0.9), (False, 0.8), *[(True, 0.7)] * 18, (False, 0.6), (True, 0.5)]
    found = report.recall_at_precision(*ranking(*pairs))
    assert found == pytest.approx({"recall": 19 / 20, "precision": 19 / 20, "threshold": 0.7})


def test_no_threshold_may_reach_the_precision():
    assert report.recall_at_precision(*ranking((False, 0.9), (True, 0.8), (True, 0.1))) is None


def test_a_tied_pair_is_not_in_order():
    pairs = [(row("a"), 0.9), (row("b"), 0.6), (row("c"), 0.8)]
    pairs += [(row(f"can it {to}", "unsupported", to), s) for to, s in (("a", 0.2), ("b", 0.6), ("c", 0.4), ("x", 0))]
    rows, scores = scored(*pairs)
    assert report.pair_ordering(rows, scores) == pytest.approx({"pairs": 3, "ordered": 2 / 3, "median_margin": 0.4})
    assert report.capability_false_actions(rows, scores) == 1 / 4


def test_the_spread_is_the_sample_deviation():
    assert report.spread([1.0, 2.0, None, 3.0]) == {"mean": 2, "sd": 1, "folds": [1, 2, None, 3]}


def test_int8_keeps_scales_and_vectors_in_float32():
    assert sizes([(3, 10), (3,)]) == {"parameters": 33, "fp32_bytes": 132, "int8_bytes": 30 + 12 + 12}
