import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save_file

import satquery
from satquery import Router, SatQueryError
from satquery.config import load_config
from satquery.locations import ARTIFACTS, ASSETS
from satquery.reading import graph
from satquery.reading.artifact import METADATA, WEIGHTS, QuerySpec, load_artifact
from satquery.reading.network import Network
from satquery.reading.prepare import prepared_paths
from satquery.reading.reader import Reader
from satquery.reading.tags import LABELS


@pytest.fixture
def model(tmp_path):
    return shutil.copytree(ARTIFACTS / "finetuned", tmp_path / "model")


@pytest.mark.parametrize(
    ("question", "task"),
    [
        ("How many piers does the marina have?", "vqa"),
        ("Write a few lines about this tile", "caption"),
        ("could you draw round the orchard for me", "grounding"),
        ("Has the spoil heap grown since last year?", "change"),
        ("Cross-check the Sentinel-1 pass against the Sentinel-2 scene", "optical_sar"),
        ("Remind me to call the bank", "unsupported"),
        ("Remind me to water the plants", "unsupported"),
    ],
)
def test_the_shipped_model_is_attached(question, task):
    found = satquery.interpret(question)
    assert (found.task, found.source, found.warnings) == (task, "learned", [])


def test_the_reference_reader_stays_selectable():
    found = Router({"reader": "frozen"}).interpret("Highlight the orchards.")
    assert (found.task, found.threshold, len(found.task_probs)) == ("grounding", 0.7, 6)


def test_a_capability_question_is_told_from_a_polite_request():
    asks, requests = satquery.interpret_many(["Does this app support finding piers?", "Would you find the piers here?"])
    assert (asks.task, asks.capability_question) == ("unsupported", True)
    assert (requests.task, requests.target) == ("grounding", "piers")


def test_a_capability_question_is_answered():
    found = satquery.route("can this read radar?").dispatch
    assert (found.rule, found.task) == ("capability_question", None)
    assert found.reason.startswith("It reads radar")


def test_the_images_settle_an_ambiguous_question():
    pair = [ASSETS / "flood_before.tif", ASSETS / "flood_after.tif"]
    alone, paired = (satquery.route("any new houses?", images) for images in (pair[:1], pair))
    assert set(alone.reading.candidates) == {"vqa", "change"}
    assert [each.plan.steps[0].capability for each in (alone, paired)] == ["vqa", "change_vqa"]  # "any?" wants a yes


def test_two_requests():
    found = satquery.interpret("Describe the valley and then outline the glacier.")
    assert {found.task, *found.also} == {"caption", "grounding"}


@pytest.mark.parametrize("order", [1, -1])
def test_the_request_is_found_in_a_long_message(order):
    parts = ["The committee meets on Tuesdays and the minutes go out by post. " * 30, "Please outline the marsh."]
    found = satquery.interpret(" ".join(parts[::order]))
    assert (found.task, found.target) == ("grounding", "marsh")
    assert "of its 31 sentences" in found.warnings[0]


@pytest.mark.parametrize(
    "question",
    [
        "¿Dónde está el agua en esta imagen?",
        "Was hat sich zwischen den Bildern verändert?",
        "这两张图有什么变化",
        "Montako laivaa satamassa on näkyvissä",
    ],
)
def test_another_language_is_unsure(question):
    found = satquery.route(question)
    assert not found.reading.above_threshold and not found.plan.settled
    assert "English" in found.reading.warnings[0]


def test_english_is_rarely_taken_for_another_language(reader, splits):
    texts = [row.text for row in splits["test"] if row.family != "gibberish"]
    assert np.mean(["not_english:confidence" in found.repairs for found in reader.read(texts)]) < 0.01


def test_a_question_reads_the_same_alone_in_a_batch_and_from_threads(reader, splits):
    texts = [row.text for row in splits["validation"][:150]]
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda text: reader.read([text])[0], texts))
    for one, batched in zip(alone, reader.read(texts), strict=True):
        assert one.task_probs == pytest.approx(batched.task_probs, abs=1e-5)
        assert (one.task, one.target, one.candidates) == (batched.task, batched.target, batched.candidates)


def test_int8_agrees_with_fp32(reader, splits):
    texts = [row.text for row in (*splits["validation"], *splits["test"])]
    exact = Reader(load_config(precision="fp32"))
    assert (reader.network.precision, exact.network.precision) == ("int8", "fp32")
    ours, theirs = ([np.argmax(each.logits["task"]) for each in one.network.run(texts)] for one in (reader, exact))
    differing = [text for text, one, other in zip(texts, ours, theirs, strict=True) if one != other]
    assert len(differing) <= 0.005 * len(texts)
    assert not any(each.above_threshold for each in reader.read(differing))


def test_the_graph_is_the_pretrained_encoder(config):
    from sentence_transformers import SentenceTransformer

    texts = ["Where is the harbour?", "a much longer sentence " * 60]
    reference = SentenceTransformer(config.encoder.name, revision=config.encoder.revision)
    reference.max_seq_length = config.encoder.max_length
    outputs = Network(load_artifact(ARTIFACTS / "frozen"), config.encoder, "fp32").run(texts)
    assert sum(p.numel() for p in reference.parameters()) == 22_713_216
    np.testing.assert_allclose([output.embedding for output in outputs], reference.encode(texts), atol=1e-4)


def test_int8_falls_back_to_fp32(tmp_path, monkeypatch):
    def build(*parts, int8, real=graph.build_graph):
        if int8:
            raise RuntimeError("no such kernel")
        return real(*parts, int8=False)

    monkeypatch.setenv("SATQUERY_CACHE", str(tmp_path))
    monkeypatch.setattr(graph, "build_graph", build)
    found = Router().interpret("Locate the pier")
    assert found.source == "learned"
    assert "fp32" in found.warnings[0]


def test_a_damaged_prepared_graph_is_rebuilt(tmp_path, monkeypatch):
    monkeypatch.setenv("SATQUERY_CACHE", str(tmp_path))
    for path in prepared_paths(load_artifact(ARTIFACTS / "finetuned"), "int8"):
        path.write_bytes(b"junk")
    assert Router().interpret("Locate the pier").warnings == []


def test_damaged_metadata_is_a_warning(model):
    (model / METADATA).write_text("{")
    found = Router(model=model / WEIGHTS).interpret("Locate the pier")
    assert found.source == "learned"
    assert METADATA in found.warnings[0]


def test_damaged_weights_are_an_error_and_the_rules_serve(model):
    (model / WEIGHTS).write_bytes((model / WEIGHTS).read_bytes()[:50_000])
    with pytest.raises(SatQueryError, match="damaged"):
        load_artifact(model)
    found = Router(model=model).interpret("Locate the pier")
    assert (found.task, found.source, found.task_probs) == ("grounding", "lexical_fallback", {})
    assert "keyword rules" in found.warnings[0]


def test_a_model_with_other_query_labels_reads_its_own_tasks_and_the_shipped_one_the_query(model):
    artifact = load_artifact(model)
    labels, layer = LABELS[:70], {name: artifact.tensors[name][:70].copy() for name in ("query.weight", "query.bias")}
    calibration = artifact.spec.calibration.model_copy(update={"threshold": 0.61})
    spec = artifact.spec.model_copy(
        update={"format_version": 2, "query": QuerySpec(labels=labels), "calibration": calibration}
    )
    save_file(artifact.tensors | layer, model / WEIGHTS, {"satquery": spec.model_dump_json()})
    found = Router(model=model).interpret("What is the standard deviation of NDVI?")
    assert (found.warnings, found.threshold, found.task, found.query.measure) == ([], 0.61, "vqa", "std")


@pytest.mark.parametrize(
    ("spec", "drop", "cause"),
    [
        ({"revision": "fake"}, "", "not the configured encoder"),
        ({"tasks": ("a",) * 6}, "", "label order"),
        ({}, "norm.bias", "layers"),
    ],
)
def test_weights_are_loaded_strictly(model, spec, drop, cause):
    artifact = load_artifact(model)
    tensors = {name: tensor for name, tensor in artifact.tensors.items() if name != drop}
    save_file(tensors, model / WEIGHTS, {"satquery": artifact.spec.model_copy(update=spec).model_dump_json()})
    assert cause in Router(model=model).interpret("Locate the pier").warnings[0]


@pytest.mark.parametrize(
    ("question", "code"),
    [
        ("", "empty_question"),
        ("\u200b\u3164\ufe0f \n", "empty_question"),
        ("secret " * 600, "question_too_long"),
        (None, "invalid_option"),
    ],
)
def test_bad_questions(question, code):
    with pytest.raises(SatQueryError) as caught:
        satquery.interpret(question)
    assert caught.value.code == code
    assert "secret" not in str(caught.value)


@given(st.text(st.characters(), max_size=300))
def test_any_text_gives_a_decision_or_is_empty(text):
    try:
        decision = satquery.route(text)
    except SatQueryError as error:
        assert error.code == "empty_question"
    else:
        assert satquery.Decision.model_validate_json(decision.model_dump_json()) == decision
        assert decision.reading.candidates[0] == decision.reading.task
