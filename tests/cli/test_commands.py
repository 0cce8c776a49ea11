import json
import shutil
import subprocess
import sys

import pytest

import satquery
from satquery.corpus.splits import make_splits
from satquery.locations import ASSETS

BEFORE, AFTER = ASSETS / "flood_before.tif", ASSETS / "flood_after.tif"


def test_json_is_the_decision_and_nothing_else(run):
    code, out, _ = run("route", "What changed?", BEFORE, AFTER, "--json")
    assert code == 0
    assert json.loads(out) == satquery.route("What changed?", [BEFORE, AFTER]).model_dump(mode="json")


def test_a_refusal_is_a_decision(run):
    code, out, _ = run("route", "Book me a table for two")
    assert code == 0
    assert "task_unsupported" in out


def test_a_correction_applies_to_all_images_or_to_each(run):
    _, out, _ = run("inspect", BEFORE, AFTER, "--date", "2001-02-03", "--modality", "other", "--modality", "", "--json")
    assert [(a["date"], a["modality"]) for a in json.loads(out)] == [("2001-02-03", "other"), ("2001-02-03", "optical")]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["route", " "], "empty_question"),
        (["route", "Describe it", BEFORE, AFTER, BEFORE, *(["--date", "2001-02-03"] * 3)], "too_many_images"),
        (["route", "Describe it", "absent.tif"], "unreadable_image"),
        (["route", "Describe it", "--task", "sharpen"], "invalid_option"),
        (["inspect", BEFORE, "--date", "2001-02-03", "--date", "2001-02-04"], "invalid_option"),
        (["sweep", "--model", "absent"], "model_unavailable"),
    ],
)
def test_an_error_is_one_line_and_exit_2(run, arguments, code):
    status, out, err = run(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert code in err


def test_a_file_name_cannot_steer_the_terminal(run, tmp_path):
    _, out, _ = run("inspect", shutil.copy(BEFORE, tmp_path / "\x1b[31m[bold]a.tif"))
    assert "\x1b" not in out
    assert "[bold]a.tif" in out


def test_sweep_writes_its_report(run, tmp_path, splits, few_queries):
    code, out, _ = run("sweep", "--out", tmp_path / "sweep.json")
    report = json.loads((tmp_path / "sweep.json").read_text())
    assert (code, len(report["points"]), report["corpus_limited"]) == (0, 50, False)
    assert (report["rows"], report["test_rows_scored"]) == (len(splits["validation"]), 0)
    assert f"selected {report['selected_threshold']:.2f}; no test row scored" in out


def test_sweep_says_when_it_is_handed_the_models_test_rows(run, tmp_path, corpus, config, few_queries, monkeypatch):
    monkeypatch.setattr("satquery.corpus.rows.load_corpus", lambda: corpus[::16])
    splits = make_splits(corpus[::16], config.corpus)
    swapped = tmp_path / "swapped.yaml"
    swapped.write_text("reader: frozen\ncorpus: {validation_batches: [newsroom], test_batches: [consultancy]}")
    _, out, _ = run("sweep", "--config", swapped, "--out", tmp_path / "sweep.json")
    assert json.loads((tmp_path / "sweep.json").read_text())["test_rows_scored"] == len(splits["test"])
    assert f"{len(splits['test']):,} of the model's test rows scored" in out


def test_a_text_only_call_loads_nothing_heavy():
    script = (
        "import sys, satquery; assert 'onnxruntime' not in sys.modules;"
        "assert satquery.route('Locate the pier').reading.source == 'learned';"
        "print({'torch', 'gradio', 'rasterio', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_ask_prints_the_answer_and_its_files(run, tmp_path):
    code, out, _ = run("ask", "How much was flooded between the dates?", BEFORE, AFTER, "--out", tmp_path)
    assert code == 0
    assert "ha of new water" in out.splitlines()[1]
    assert str(tmp_path / "answer-001" / "report.html") in out
