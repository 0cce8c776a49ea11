"""The rows that each model may see, and the models themselves."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from satquery import SatQueryError
from satquery.config import load_config
from satquery.progress import quiet
from satquery.training.finetune import tune
from satquery.training.study import scratch, tuned, views
from satquery.training.study.catalogue import CATALOGUE
from satquery.training.study.conduct import capability_trials, family_trials, fold_trials
from satquery.training.study.cost import sizes
from satquery.training.study.pool import draw, leave_out
from satquery.training.study.probes import action_scores
from satquery.training.study.protocol import CAPABILITY, FULL, OTHER_FAMILIES
from satquery.training.study.runs import Trial, run_trial
from satquery.training.study.scorer import TrainingSet
from satquery.training.study.scratch import UNKNOWN, VOCABULARY, BytePairs, CodePoints

ENTRIES = {entry.name: entry for entry in CATALOGUE}


@pytest.fixture(scope="module")
def pool(studied):
    return draw(studied, FULL)[0]


def groups(rows):
    return {row.group for row in rows}


def test_the_pool_and_holdout_have_their_stated_make_up(studied):
    pool, holdout = draw(studied, FULL)
    ids, pooled = {row.id for row in pool}, groups(pool)
    assert 2400 <= len(pool) <= 2600
    assert len(holdout) / (len(pool) + len(holdout)) == pytest.approx(0.18, abs=0.005)
    assert sum(row.sibling in ids for row in pool) >= 120
    assert ids == {row.id for row in studied if row.group in pooled}
    assert not pooled & groups(holdout)
    assert draw(studied[::-1], FULL) == (pool, holdout)


def test_the_folds_keep_groups_whole_and_score_each_row_once(pool):
    trials = fold_trials(pool, FULL.folds)
    assert [trial.seed for trial in trials] == [42, 43, 44, 45, 46]
    assert sorted(row.id for trial in trials for row in trial.test) == [row.id for row in pool]
    assert not any(groups(trial.train) & groups(trial.test) for trial in trials)


def test_every_family_is_left_out_whole(pool):
    capability, others = capability_trials(pool), family_trials(pool)
    assert [trial.seed for trial in capability] == [17, 41, 7]
    assert tuple(others) == OTHER_FAMILIES
    for family, trial in [*others.items(), *((CAPABILITY, each) for each in capability)]:
        assert family not in {row.family for row in trial.train}
        assert len(trial.train) + len(trial.test) == len(pool)


def test_a_capability_question_under_another_family_is_left_out_too(pool):
    stray = replace(next(row for row in pool if row.capability_question), family="terse")
    assert leave_out([stray], CAPABILITY) == ([], [stray])


@pytest.mark.parametrize("name", ["sparse", "e5_mlp", "minilm_frozen", "charcnn_27k", "bigru_129k", "minilm_finetuned"])
def test_a_held_out_family_reaches_neither_training_nor_the_tokenizer(name, pool, shallow):
    """Rewriting the whole family must leave the score of an unchanged question exactly as it was."""
    witness, *family = [row for row in pool if row.capability_question][:5]
    others = [row for row in pool if not row.capability_question and len(row.text) < 40][:16]
    rewritten = [replace(row, text=f"{witness.text} zyzzyva {index}") for index, row in enumerate(family)]
    changed = [replace(others[0], text=witness.text + " zyzzyva", target=""), *others[1:]]

    def score(rows):
        trial = capability_trials([witness, *rows])[0]
        scorer = ENTRIES[name].fit(TrainingSet(trial.train, trial.seed, load_config(shallow), 1, quiet))
        return scorer.score([views.stripped(witness.text)])[0]

    first = score(others + family)
    assert score(others + rewritten) == first
    assert score(changed + family) != first  # the same words in a training row do show


def test_a_run_fits_its_tokenizer_on_the_natural_text_of_its_training_rows_alone(pool, config, monkeypatch):
    seen = []
    monkeypatch.setattr(scratch, "BytePairs", lambda texts: seen.extend(texts) or BytePairs(texts))
    trial = capability_trials(pool[:100])[0]
    outcome = run_trial(ENTRIES["transformer_558k"], trial, config, 1, quiet)
    assert seen == [views.natural(row.text) for row in pool[:100] if not row.capability_question]
    assert outcome.scores["stripped"].keys() == {row.id for row in pool[:100] if row.capability_question} != set()


def test_the_views_of_a_question():
    text = "Well,  what's the ＮＤＶＩ of sea-ice?!"
    assert {name: view(text) for name, view in views.VIEWS.items()} == {
        "full": "well, what's the ndvi of sea-ice?!",
        "trailing": "well whats the ndvi of sea ice?!",
        "stripped": "well whats the ndvi of sea ice",
    }
    assert CodePoints()(views.stripped("???")) == [UNKNOWN]


def test_a_tokenizer_that_drops_punctuation_is_refused():
    with pytest.raises(SatQueryError, match="same tokens"):
        views.require_distinct_views(views.stripped, ["Well, is it wet?"])


@pytest.mark.parametrize("entry", [entry for entry in CATALOGUE if entry.kind == "scratch"], ids=lambda e: e.name)
def test_a_network_is_near_its_named_size_and_ignores_padding(entry, pool):
    tokenizer = CodePoints() if entry.architecture == "charcnn" else BytePairs([row.text.lower() for row in pool])
    network = scratch.RECIPES[entry.architecture].network(tokenizer.size, *entry.shape)
    scorer = scratch.ScratchScorer(tokenizer, network.eval())
    _, number, unit = entry.title.split()
    assert tokenizer.size <= VOCABULARY
    assert sizes(scorer.shapes())["parameters"] == pytest.approx(float(number) * {"k": 1e3, "M": 1e6}[unit], rel=0.25)
    assert scorer.score(["a pier", "how many ships are in the harbour today"])[0] == pytest.approx(
        scorer.score(["a pier"])[0], abs=1e-5
    )


@pytest.mark.parametrize("name", ["sparse", "charcnn_27k", "bigru_129k", "transformer_558k"])
def test_a_model_learns_its_training_rows(name, pool, config):
    lesson = TrainingSet([row for row in pool if len(row.text) < 30][:64], 1, config, None, quiet)
    assert roc_auc_score(lesson.actions, ENTRIES[name].fit(lesson).score(lesson.texts)) > 0.85


def test_the_merged_and_saved_model_is_the_fine_tuned_one(pool, shallow):
    config = load_config(shallow | {"finetuned": {"epochs": 1, "batch_size": 4, "learning_rate": 0.01}})
    model, _ = tune(pool[:8], [], config, 1, quiet)
    scorer = pickle.loads(pickle.dumps(tuned.TunedScorer(config, tuned.trained_weights(model))))
    texts = ["outline the pier", "can this tool outline piers"]
    np.testing.assert_allclose(scorer.score(texts), action_scores(model.logits(texts)), atol=1e-4)


def test_a_run_is_repeated_only_when_something_it_needs_has_changed(pool, config, tmp_path, monkeypatch):
    monkeypatch.setenv("SATQUERY_CACHE", str(tmp_path))
    fits, sparse = [], ENTRIES["sparse"]
    entry = replace(sparse, fit=lambda lesson: fits.append(1) or sparse.fit(lesson), settings=("frozen",))
    trial = Trial("a trial", pool[:20], pool[20:30], 1, keep_model=True)

    def fitted(trial=trial, config=config, epochs=None):
        fits.clear()
        run_trial(entry, trial, config, epochs, quiet)
        return bool(fits)

    assert fitted()
    assert not fitted(config=load_config(threshold=0.6))
    for pattern in ("*.json", "*.pickle"):
        (path,) = (tmp_path / "study").glob(pattern)
        path.write_bytes(b"junk")
        assert fitted()
    assert fitted(replace(trial, seed=2))
    assert fitted(replace(trial, train=pool[1:20]))
    assert fitted(replace(trial, test=pool[21:30]))
    assert fitted(config=load_config({"frozen": {"epochs": 3}}))
    assert fitted(epochs=2)
    assert not fitted()
    monkeypatch.setattr("satquery.training.study.runs.code_digest", lambda module: "edited")
    assert fitted()
