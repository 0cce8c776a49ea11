import json
import random
import shutil

import numpy as np
import pytest
import torch

from satquery import Router, SatQueryError
from satquery.config import load_config
from satquery.corpus import sweep
from satquery.corpus.markup import parse_marked
from satquery.corpus.rows import corpus_hash
from satquery.corpus.styles import load_styles
from satquery.locations import ARTIFACTS, cache_folder
from satquery.reading import quantities
from satquery.reading.artifact import SWEEP, Artifact, load_artifact, read_report
from satquery.reading.network import Network
from satquery.training import calibration, finetune
from satquery.training import train as training
from satquery.training.adapter import Adapter, class_weights
from satquery.training.checkpoint import Checkpoint
from satquery.training.encoder import Encoder, cached_embeddings
from satquery.training.finetune import tune
from satquery.training.rewording import Rewording
from satquery.training.train import config_hash, train


def test_the_adapter_has_its_stated_size():
    assert sum(parameter.numel() for parameter in Adapter().parameters()) == 51_725


def test_the_adapter_names_what_is_wrong():
    with pytest.raises(ValueError, match=r"\(rows, 384\)"):
        Adapter()(torch.zeros(2, 100))
    with pytest.raises(ValueError, match="Dropout"):
        Adapter(dropout=1)


def test_the_encoders_width_is_checked():
    with pytest.raises(SatQueryError, match="384 wide"):
        Encoder(load_config({"encoder": {"width": 768}}).encoder)


@pytest.mark.parametrize("name", ["finetuned", "frozen"])
def test_the_shipped_artifact_matches_the_corpus_and_settings(name, corpus, splits):
    artifact = load_artifact(ARTIFACTS / name)
    rebuild = f"run `satquery train --reader {name}`"
    assert artifact.metadata["corpus_hash"] == corpus_hash(corpus), rebuild
    assert artifact.metadata["config_hash"] == config_hash(load_config(reader=name)), rebuild
    assert artifact.metadata["class_weights"] == pytest.approx(class_weights(splits["train"]))
    assert read_report(ARTIFACTS / name / SWEEP)["shipped_threshold"] == artifact.spec.calibration.threshold


def test_the_shipped_model_scores_what_it_reports(reader, splits):
    readings = reader.read([row.text for row in splits["test"]])
    accuracy = np.mean([row.task == found.task for row, found in zip(splits["test"], readings, strict=True)])
    assert accuracy == pytest.approx(reader.network.artifact.metadata["gate"]["test_accuracy"], abs=0.005)
    assert accuracy >= 0.95


def test_the_artifacts_stay_small():
    assert sum(path.stat().st_size for path in ARTIFACTS.rglob("*") if path.is_file()) < 10e6


def test_training_embeds_as_the_served_reader_does(config):
    texts = ["Where is the harbour?", " Café ÑANDÚ 水 ", "a much longer sentence " * 60]
    served = [
        each.embedding for each in Network(load_artifact(ARTIFACTS / "frozen"), config.encoder, "fp32").run(texts)
    ]
    encoder = Encoder(config.encoder)
    np.testing.assert_allclose(encoder.embed(texts), served, atol=1e-4)
    np.testing.assert_allclose(encoder(encoder.tokenizer.encode_batch(texts))[0], served, atol=1e-4)


def test_a_cased_encoder_keeps_its_capitals(shallow, tmp_path):
    folder = shutil.copytree(shallow["encoder"]["name"], tmp_path / "cased")
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    tokenizer["normalizer"]["lowercase"] = False
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    upper, lower = Encoder(load_config({"encoder": {"name": str(folder)}}).encoder).embed(["Lake", "lake"])
    assert upper @ lower < 0.99


def test_a_damaged_embedding_cache_is_a_miss(config, tmp_path, monkeypatch):
    monkeypatch.setenv("SATQUERY_CACHE", str(tmp_path))
    first = cached_embeddings(["a pier", "a much longer question"], config.encoder)
    (path,) = cache_folder("embeddings").iterdir()
    path.write_bytes(b"junk")
    np.testing.assert_allclose(cached_embeddings(["a pier", "a much longer question"], config.encoder), first)
    np.testing.assert_allclose(
        cached_embeddings(["a much longer question", "a pier"], config.encoder), first[::-1], atol=1e-5
    )


@pytest.mark.parametrize("name", ["finetuned", "frozen"])
def test_a_small_training_learns_and_serves(name, corpus, shallow, tmp_path, monkeypatch):
    monkeypatch.setattr(sweep, "load_styles", lambda names: load_styles(names)[::100])  # for the shipped query reader
    brief = {"seeds": [1], "epochs": 3, "batch_size": 8, "query_rows": 0}
    config = load_config(shallow | {"reader": name, "finetuned": brief})
    metadata = train([row for row in corpus if len(row.text) < 70][::16], config, tmp_path)
    assert metadata["metrics"]["train"]["accuracy"] > 0.7
    gate = metadata["gate"]
    assert gate["test_accuracy"] == metadata["metrics"]["test"]["accuracy"] > 0.4  # chance is one in six
    assert gate["verdict"] == "failed"  # 400 rows are too few for a model that may be shipped
    assert read_report(tmp_path / SWEEP)["corpus_limited"]
    found = Router(shallow, model=tmp_path).interpret("Outline the lakes")
    assert (len(found.task_probs), found.query.where.name) == (6, "water")


def test_a_small_training_learns_queries_too(corpus, shallow, tmp_path, monkeypatch):
    rows = [
        parse_marked("area", "How much [forest|ground] is there?"),
        parse_marked("count", "Count the [lakes|ground]"),
    ]
    monkeypatch.setattr(finetune, "load_marked", lambda: rows)
    monkeypatch.setattr(calibration, "_QUERY_TEMPERATURES", (1.0,))
    for module in (training, sweep):
        monkeypatch.setattr(module, "load_styles", lambda name, load=load_styles: load(name)[::15])
    config = load_config(shallow | {"finetuned": {"epochs": 1, "batch_size": 16, "query_rows": 700}})
    metadata = train([row for row in corpus if len(row.text) < 50][::30], config, tmp_path)
    assert (load_artifact(tmp_path).spec.format_version, metadata["queries"]["test"]["rows"]) == (3, 81)
    assert len(read_report(tmp_path / SWEEP)["queries"]["points"]) == 50
    found = Router(shallow, model=tmp_path).interpret("Count the ponds").query
    assert (found.measure, found.where.name) == ("count", "water")


def test_a_rewording_keeps_its_tags_on_their_words():
    row = parse_marked("area", "[Acres|unit] of [forest|ground] [lost|lost] in [Ely|zone], over [5 ha|over]")
    drawn = [each.requests[-1] for each in Rewording([row], random.Random(0)).draw(200)]
    assert len({each.text for each in drawn}) > 150
    sizes = [each.text[tag.start : tag.end] for each in drawn for tag in each.tags if tag.kind == "over"]
    assert sum(quantities.hectares(size) is not None for size in sizes) > 0.95 * len(sizes)
    grounds = [each.text[tag.start : tag.end] for each in drawn for tag in each.tags if tag.kind == "ground"]
    assert len(set(grounds)) > 40
    assert 5 < sum(any(tag.kind == "unread" for tag in each.tags) for each in drawn) < 60


def test_an_interrupted_training_goes_on_to_the_same_weights(splits, shallow, tmp_path):
    config, rows = load_config(shallow | {"finetuned": {"epochs": 2, "batch_size": 8}}), splits["train"][:24]

    def fit(folder, progress=lambda *_: None):
        return tune(rows, rows[:4], config, 1, progress, checkpoint=Checkpoint(folder, 1, ""))[0].delta()

    def interrupt(done, _):
        if done > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path / "stopped", interrupt)
    shares = []
    resumed, whole = fit(tmp_path / "stopped", lambda done, _: shares.append(done)), fit(tmp_path / "whole")
    assert min(shares) > 0.5
    assert all(torch.allclose(resumed[name], whole[name], atol=1e-3) for name in whole)


@pytest.mark.parametrize("seed", [1, 3])
def test_the_first_steps_keep_questions_apart(seed, splits):
    rows = [row for row in splits["train"] if len(row.text) < 70][:160]
    model, _ = tune(rows, [], load_config({"finetuned": {"epochs": 1, "batch_size": 8}}), seed, lambda *_: None)
    embeddings = model.eval().encoder.embed([row.text for row in rows])
    assert (embeddings @ embeddings.T).mean() < 0.5  # 0.15 as pretrained, and 1 when all have one embedding


def test_the_saved_delta_is_the_trained_model(splits):
    config = load_config({"finetuned": {"epochs": 1, "learning_rate": 0.003}})
    model, fitted = tune(splits["train"][:96], splits["validation"][:8], config, 1, lambda *_: None)
    artifact = Artifact(load_artifact(ARTIFACTS / "finetuned").spec.model_copy(update={"query": None}), fitted.tensors)
    (served,) = Network(artifact, config.encoder, "fp32").run(["Outline the pier"])
    np.testing.assert_allclose(served.embedding, model.encoder.embed(["Outline the pier"])[0], atol=1e-3)
    np.testing.assert_allclose(served.logits["task"], model.logits(["Outline the pier"])["task"][0], atol=1e-2)
