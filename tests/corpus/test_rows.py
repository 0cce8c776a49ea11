import random
from dataclasses import replace

import pytest

from satquery import SatQueryError
from satquery.config import CorpusSettings
from satquery.corpus.rows import drop_duplicates, make_row, validate
from satquery.corpus.splits import audit, make_splits
from satquery.labels import TASKS
from satquery.training.augment import augment

BY_GROUP = CorpusSettings(validation_batches=(), test_batches=(), seed=42)


def row(text, task="vqa", **cells):
    return make_row({"text": text, "task": task} | cells, "mine")


def test_the_shipped_corpus_is_large_and_holds_whole_batches_out(corpus, splits):
    assert len(corpus) >= 5000
    assert len(splits["validation"]) >= 500
    assert sum(r.hard_negative for r in splits["validation"]) >= 100
    batches = [{r.source for r in rows} for rows in splits.values()]
    assert sum(map(len, batches)) == len(set().union(*batches))


def test_siblings_are_runnable_rows_of_the_same_group(corpus):
    by_id = {r.id: r for r in corpus}
    pairs = [(r, by_id[r.sibling]) for r in corpus if r.sibling]
    assert len(pairs) > 100
    assert all(other.task != "unsupported" and other.group == r.group for r, other in pairs)


@pytest.mark.parametrize("leak", ["group", "text"])
def test_the_audit_catches_a_leak(splits, leak):
    planted = replace(
        splits["train"][0],
        **{leak: getattr(splits["test"][0], leak).swapcase() if leak == "text" else splits["test"][0].group},
    )
    with pytest.raises(SatQueryError, match="leaks between train and test"):
        audit(splits | {"train": [planted]})


def test_the_audit_refuses_an_empty_split(splits):
    with pytest.raises(SatQueryError, match="validation split is empty"):
        audit(splits | {"validation": []})


def test_group_splits_are_stratified_and_ignore_row_order(corpus):
    found = make_splits(corpus, BY_GROUP)
    assert found == make_splits(corpus[::-1], BY_GROUP)
    assert [len(rows) / len(corpus) for rows in found.values()] == pytest.approx([0.75, 0.15, 0.10], abs=0.01)
    for rows in found.values():
        assert {r.task for r in rows} == set(TASKS)
        assert any(r.hard_negative for r in rows)


def test_a_task_with_few_groups_goes_to_train_first():
    rows = [row("a", "caption"), row("b", "change"), row("c", "change"), *(row(f"q{n}") for n in range(9))]
    found = make_splits(rows, BY_GROUP)
    places = {
        task: {name for name, part in found.items() for r in part if r.task == task} for task in ("caption", "change")
    }
    assert places == {"caption": {"train"}, "change": {"train", "test"}}


def test_duplicates_are_dropped_and_conflicts_stop_training():
    assert [r.text for r in drop_duplicates([row("Any boats?"), row("any  BOATS")])] == ["Any boats?"]
    with pytest.raises(SatQueryError, match="give it one task"):
        drop_duplicates([row("Any boats?"), row("any boats", "grounding")])


@pytest.mark.parametrize(
    "cells",
    [
        {"task": "unsupported", "flags": "temporal"},
        {"task": "change", "flags": "language_output"},
        {"task": "grounding", "flags": "language_output"},
        {"task": "optical_sar", "modality": "sar"},
        {"target": "pier"},
        {"format_version": "2"},
    ],
)
def test_inconsistent_rows_are_refused(cells):
    with pytest.raises(SatQueryError):
        row("boats", **cells)


def test_balance_and_mixed_groups():
    even = [row(task, task) for task in TASKS]
    with pytest.raises(SatQueryError, match="0 of 5 rows for vqa"):
        validate(even[1:])
    with pytest.raises(SatQueryError, match="4 of 9 rows for vqa"):
        validate(even + [row(text) for text in "abc"])
    with pytest.raises(SatQueryError, match="spans tasks"):
        validate([replace(r, group="all") for r in even])


def test_noise_keeps_the_target_in_the_text(splits):
    noisy = augment(splits["train"], random.Random(0))
    assert sum(a.text != b.text for a, b in zip(noisy, splits["train"], strict=False)) > 500
    assert all(r.target.lower() in r.text.lower() for r in noisy)
