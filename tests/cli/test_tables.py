import csv
import json
import subprocess
import sys
from datetime import date, datetime
from itertools import count

import pytest
from openpyxl import Workbook

from satquery import Router, SatQueryError
from satquery.corpus import rows as corpus_module
from satquery.corpus.splits import make_splits
from satquery.locations import ARTIFACTS
from satquery.tables.reader import QuestionTable, Record
from satquery.workbench import batch
from satquery.workbench.own_corpus import corpus_with

QUESTIONS = ["How many ferries are there?", "What changed between the two dates here?", "Describe this scene to me"]
LABELS = ["VQA", "change_vqa", "vqa"]  # the last is wrong on purpose


def save(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


@pytest.fixture
def labelled(tmp_path):
    return save(tmp_path / "ours.csv", ["site", "Query", "Task"], zip("abc", QUESTIONS, LABELS, strict=True))


def test_batch_json_is_the_list_of_readings_in_order(run, labelled, reader, monkeypatch):
    monkeypatch.setattr(batch, "CHUNK", 1)
    code, out, _ = run("batch", labelled, "--json")
    assert code == 0
    assert json.loads(out) == [reader.read([question])[0].model_dump(mode="json") for question in QUESTIONS]


def test_batch_is_readable_and_cannot_steer_the_terminal(run, tmp_path):
    (tmp_path / "a.txt").write_text("\nDescribe \x1b[31mthis scene\n")
    _, out, _ = run("batch", tmp_path / "a.txt")
    assert out.splitlines()[1].split()[:2] == ["2", "caption"]
    assert "\x1b" not in out


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl"])
def test_batch_keeps_the_row_the_question_and_the_other_columns(run, labelled, suffix):
    out = labelled.with_name(f"read.{suffix}")
    assert run("batch", labelled, "--out", out)[0] == 0
    found = [
        (int(r.others["row"]), r.question, *map(r.others.get, ("site", "Task", "satquery_task")))
        for r in QuestionTable(out)
    ]
    assert found == list(zip([2, 3, 4], QUESTIONS, "abc", LABELS, ["vqa", "change", "caption"], strict=True))


@pytest.mark.parametrize("command", ["batch", "evaluate"])
def test_a_file_is_replaced_only_when_asked_and_never_the_input(run, labelled, command):
    out = labelled.with_name("out.csv")
    out.write_text("mine")
    assert "output_exists" in run(command, labelled, "--out", out)[2]
    assert "invalid_option" in run(command, labelled, "--out", labelled, "--overwrite")[2]
    assert out.read_text() == "mine"
    assert run(command, labelled, "--out", out, "--overwrite")[0] == 0
    assert QUESTIONS[2] in out.read_text("utf-8")


def test_a_fault_in_the_last_row_stops_batch_before_any_output(run, tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "CHUNK", 1)
    code, out, err = run("batch", save(tmp_path / "a.csv", ["id", "text"], enumerate([*QUESTIONS, ""])), "--json")
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert "a.csv, row 5" in err


@pytest.mark.parametrize("command", ["batch", "evaluate"])
def test_a_semicolon_file_comes_back_with_semicolons(run, tmp_path, command):
    (tmp_path / "a.csv").write_text("question;task;size\nDescribe this, please;change;1,5\n")
    run(command, tmp_path / "a.csv", "--out", tmp_path / "b.csv")
    assert "\n2;Describe this, please;change;1,5;caption;" in (tmp_path / "b.csv").read_text("utf-8")


@pytest.mark.parametrize("command", ["batch", "evaluate"])
def test_a_workbooks_dates_come_back_with_no_time_added(run, tmp_path, command):
    book = Workbook()
    book.active.append(["question", "task", "day", "moment"])
    book.active.append([QUESTIONS[2], "vqa", date(2024, 5, 1), datetime(2024, 5, 1, 9, 30)])
    book.save(tmp_path / "a.xlsx")
    run(command, tmp_path / "a.xlsx", "--out", tmp_path / "b.csv")
    assert ",vqa,2024-05-01,2024-05-01 09:30:00," in (tmp_path / "b.csv").read_text("utf-8")


def test_batch_reads_only_two_chunks_ahead(reader, monkeypatch):
    monkeypatch.setattr(batch, "CHUNK", 3)
    numbers = count()
    next(batch.read_all(reader, (Record(number, "Any boats?", {}) for number in numbers), total=100))
    assert next(numbers) == 6


def test_evaluate_gives_the_figures_worked_out_on_paper(run, labelled):
    code, out, _ = run("evaluate", labelled, "--json")
    report = json.loads(out)
    assert (code, report["format_version"], report["accuracy"]) == (0, 1, pytest.approx(2 / 3))
    assert report["accuracy_interval"] == pytest.approx([0.2077, 0.9385], abs=1e-4)  # Wilson, 2 of 3
    assert report["recall"]["vqa"] == {"recall": 0.5, "support": 2}
    assert report["recall"]["caption"] == {"recall": None, "support": 0}
    assert (report["confusion"][0], report["confusion"][3]) == ([1, 1, 0, 0, 0, 0], [0, 0, 0, 1, 0, 0])
    assert (report["sweep"][0]["covered"], len(report["sweep"])) == (3, 50)
    (miss,) = report["misses"]
    assert (miss["row"], miss["read_as"], miss["columns"]) == (4, "caption", {"site": "c", "Task": "vqa"})


def test_evaluate_counts_training_rows_and_repeats(run, tmp_path, splits):
    rows = [(row.text.upper(), row.task) for row in (*splits["train"][:2], splits["test"][0], splits["test"][0])]
    _, out, _ = run("evaluate", save(tmp_path / "a.csv", ["text", "intent"], rows))
    assert "shipped training rows: 2 of 4" in out
    assert "Repeats of an earlier question: 1" in out


def test_evaluate_does_not_score_the_rules_in_place_of_a_missing_model(run, labelled):
    code, out, err = run("evaluate", labelled, "--model", "absent")
    assert (code, out) == (2, "")
    assert "model_unavailable" in err


@pytest.mark.parametrize("out", [[], ["--out", ARTIFACTS / "frozen"]])
def test_own_rows_never_replace_the_shipped_model(run, tmp_path, out):
    code, _, err = run("train", "--corpus", tmp_path / "absent.csv", *out)
    assert code == 2
    assert "must not replace the shipped one" in err


def test_own_rows_are_trained_on_though_named_like_a_held_out_batch(tmp_path, config, splits):
    held = splits["test"][0]
    path = save(
        tmp_path / f"{held.source}.csv", ["text", "task", "group"], [("Outline our depot", "grounding", held.group)]
    )
    found = make_splits(corpus_with([path])[0], config.corpus)
    assert "Outline our depot" in {row.text for row in found["train"]}
    assert found["test"] == splits["test"]


def test_a_conflict_names_the_row_and_not_its_text(tmp_path, corpus):
    shipped = next(row for row in corpus if row.task == "vqa")
    path = save(tmp_path / "a.csv", ["text", "task"], [("Outline our depot", "grounding"), (shipped.text, "caption")])
    with pytest.raises(SatQueryError, match=r"a\.csv, row 3: it is caption, .* vqa in the shipped corpus") as caught:
        corpus_with([path])
    assert shipped.text not in caught.value.message


@pytest.fixture
def small_corpus(tmp_path, monkeypatch, corpus):
    """Three shipped batches of 30 rows, five for each task."""
    folder = tmp_path / "shipped"
    folder.mkdir()
    for name in ("everyday", "consultancy", "newsroom"):
        rows = [(row.text, row.task) for row in corpus if row.source == name and len(row.text) < 70]
        kept = [row for task in corpus_module.TASKS for row in [r for r in rows if r[1] == task][:5]]
        save(folder / f"{name}.tsv", ["text", "task"], kept)
    monkeypatch.setattr(corpus_module, "CORPUS", folder)


def test_too_many_rows_of_one_task_get_a_fix_that_works(tmp_path, small_corpus):
    rows = [(f"Is shed {number} red?", "vqa") for number in range(30)]
    with pytest.raises(SatQueryError, match=r"vqa has 45 of 120 rows.* remove 5 vqa rows, or add 9 of other"):
        corpus_with([save(tmp_path / "a.csv", ["text", "task"], rows)])
    assert len(corpus_with([save(tmp_path / "a.csv", ["text", "task"], rows[5:])])[0]) == 115


def test_a_model_trained_on_own_files_learns_their_words(run, tmp_path, small_corpus, few_queries):
    jargon = [(f"Run a zorb sweep on block {number}", "Change") for number in range(8)]
    first, second = (save(tmp_path / f"{n}.csv", ["Question", "Label"], jargon[n::2]) for n in (0, 1))
    model = tmp_path / "model"
    code, out, _ = run("train", "--reader", "frozen", "--corpus", first, "--corpus", second, "--out", model, "--json")
    assert (code, json.loads(out)["splits"]["train"]["rows"]) == (0, 38)
    probs = Router(model=model).interpret("Run a zorb sweep on block 12").task_probs
    assert max(probs, key=probs.get) == "change"


def test_the_command_line_starts_light():
    script = "import sys, satquery.cli; print({'pandas', 'sklearn', 'torch', 'openpyxl', 'gradio'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_evaluate_scores_whole_queries_and_lists_their_misses(run, tmp_path):
    water = {"where": {"is": "cover", "name": "water"}}
    rows = [
        ("How much water is there?", json.dumps(water), "", "plain"),
        ("How much forest is there?", json.dumps(water), "", "plain"),  # labelled wrongly on purpose
        ("and in acres?", json.dumps(water | {"unit": "acres"}), "How much water is there?", "follow-up"),
    ]
    path = save(tmp_path / "ours.csv", ["Question", "Query", "Previous", "Family"], rows)
    scores = json.loads(run("evaluate", path, "--json", "--out", tmp_path / "misses.csv")[1])["queries"]
    assert {name: each["right"] for name, each in scores["families"].items()} == {"follow-up": 1, "plain": 0.5}
    assert [(miss["row"], miss["verdict"]) for miss in scores["misses"]] == [(3, "wrong")]
    (missed,) = csv.DictReader((tmp_path / "misses.csv").read_text("utf-8-sig").splitlines())
    assert "water" in missed["wanted"] and "forest" in missed["got"]
    assert "wrong: How much forest is there?" in run("evaluate", path)[1]


def test_evaluate_names_the_row_and_field_of_a_bad_query(run, tmp_path):
    code, _, err = run("evaluate", save(tmp_path / "ours.csv", ["question", "query"], [("Any?", '{"measure": "x"}')]))
    assert (code, "row 2" in err, "field measure" in err) == (2, True, True)
