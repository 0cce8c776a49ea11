"""What was written against a release, or stored by it, keeps working. tests/released/write.py made these files."""

import csv
import json
import shutil
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

import satquery
from satquery import Decision, Report, Router
from satquery.cli import app
from satquery.config import load_config
from satquery.corpus.rows import read_batch
from satquery.reading.artifact import load_artifact
from satquery.saved import load_query, load_report
from satquery.workbench.evaluation import evaluate
from satquery.workbench.export import write_misses

RELEASED = Path(__file__).with_name("released")
FIRST, SECOND = RELEASED / "e7e898d", RELEASED / "f04cb42"  # only the second has queries, zones, marks and checks
PAIR = [RELEASED / "images/before.tif", RELEASED / "images/after.tif"]  # the top quarter, 10.24 ha, is cleared


@pytest.fixture(params=[FIRST, SECOND], ids=lambda folder: folder.name)
def release(request):
    return request.param


def stored(path):
    return json.loads(path.read_bytes())


def part_like(opened, saved):
    """`opened` without the fields that were added after `saved` was written."""
    if isinstance(saved, dict):
        return {key: part_like(opened[key], value) for key, value in saved.items()}
    return [part_like(*each) for each in zip(opened, saved, strict=True)] if isinstance(saved, list) else opened


def command(*words):
    assert CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).exit_code == 0


def test_a_program_of_the_first_manual(tmp_path):
    router = Router({"vision": {"enabled": False}}, None, 0.9)
    report = router.ask("How much forest was lost?", PAIR, force_task="change_vqa", out=tmp_path, sensitivity=0.5)
    (result,), (saved,) = report.results, stored(FIRST / "answer-001/report.json")["results"]
    assert set(result.figures) >= set(saved["figures"]) and set(result.files) >= set(saved["files"])
    assert result.figures["area_ha"] == pytest.approx(10.24, rel=0.01)
    header = (FIRST / "answer-001" / Path(saved["files"]["table"]).name).read_text().splitlines()[0]
    assert Path(result.files["table"]).read_text().startswith(header)


@pytest.mark.parametrize(("model", "name"), [(Report, "answer-001/report.json"), (Decision, "decision.json")])
def test_a_report_and_a_decision_open_whole(release, model, name):
    saved = stored(release / name)
    assert part_like(model.model_validate(saved).model_dump(mode="json"), saved) == saved


def test_a_step_keeps_a_reason_that_no_plan_has_any_more():
    saved = stored(FIRST / "decision.json")
    saved["plan"]["steps"][0]["reason"] = "uncertain_route:explain"
    assert Decision.model_validate(saved).plan.steps[0].reason == "uncertain_route:explain"


def test_an_answer_folder_is_followed_up_and_put_in_a_report(release, tmp_path):
    folder = release / "answer-001"
    assert satquery.ask("and in acres?", PAIR, previous=folder).results[0].value == pytest.approx(25.3, rel=0.01)
    assert all(Path(file).is_file() for file in load_report(folder).results[0].files.values())
    command("report", folder, "--out", tmp_path / "all.html")
    page = (tmp_path / "all.html").read_text("utf-8")
    assert "10.2 ha" in page and "data:image/" in page


def test_a_config_keeps_every_setting(release):
    saved = yaml.safe_load((release / "config.yaml").read_bytes())
    assert part_like(load_config(release / "config.yaml").model_dump(mode="json"), saved) == saved


def test_a_corpus_keeps_every_row(release):
    with (release / "corpus.tsv").open(encoding="utf-8") as file:
        saved = [(row["text"], row["task"], row["target"] or "") for row in csv.DictReader(file, delimiter="\t")]
    assert [(row.text, row.task, row.target) for row in read_batch(release / "corpus.tsv")] == saved


def test_an_evaluation_keeps_its_keys_and_its_misses_can_be_written(release, reader, tmp_path):
    saved, today = stored(release / "evaluation.json"), evaluate(reader, release / "corpus.tsv")
    assert today.keys() >= saved.keys()
    assert [today[key] for key in ("format_version", "rows", "tasks")] == [1, saved["rows"], saved["tasks"]]
    write_misses(tmp_path / "misses.jsonl", saved)
    written = [json.loads(line)["question"] for line in (tmp_path / "misses.jsonl").read_text("utf-8").splitlines()]
    assert written == [miss["text"] for miss in saved["misses"]] != []


@pytest.mark.parametrize("kind", ["frozen", "finetuned"])
def test_a_model_folder_reads_as_it_did_and_whole_queries_too(release, kind):
    artifact, router = load_artifact(release / kind), Router(model=release / kind)
    assert artifact.spec.format_version == (2 if (release, kind) == (SECOND, "finetuned") else 1)
    # Its confident mistakes, which another model would not repeat. Where it is unsure, today's rules have a say.
    misses = [miss for miss in artifact.metadata["metrics"]["test"]["misses"] if miss["confidence"] > 0.5][:20]
    alike = [
        reading.task == miss["read_as"]
        for reading, miss in zip(router.interpret_many([miss["text"] for miss in misses]), misses, strict=True)
    ]
    assert sum(alike) >= 0.8 * len(alike) > 0
    found = router.interpret("How many acres of water are there?")
    assert (found.query.where.name, found.query.unit, found.warnings) == ("water", "acres", [])


def test_a_query_opens_whole_and_runs():
    saved, query = stored(SECOND / "query.json"), load_query(SECOND / "query.json")
    assert part_like(query.model_dump(mode="json"), saved) | {"version": 1} == saved
    assert satquery.ask("", PAIR, query=query).results[0].value == pytest.approx(25.3, rel=0.01)


def test_marks_fall_on_their_pixels():
    query = {"where": {"is": "cover", "name": "forest"}}
    taught = satquery.ask("", PAIR[1:], query=query, marks=SECOND / "marks.geojson").results[0]
    marked = [(column, row, row > 16) for column in (8, 50) for row in (4, 12, 30, 55)]
    assert [(mark.column, mark.row, mark.label) for mark in taught.marks] == marked


@pytest.mark.parametrize("name", ["drawn.geojson", "drawn-on-picture.geojson"])
def test_a_drawn_zone_covers_its_quarter(name):
    image = RELEASED / ("images/picture.png" if "picture" in name else "images/after.tif")
    query = {"where": {"is": "zone", "name": "Ash"}, "unit": "px"}
    assert satquery.ask("", [image], query=query, zones=SECOND / name).results[0].value == pytest.approx(32 * 32, abs=1)


def test_judged_points_give_the_check_that_they_gave(tmp_path):
    folder = shutil.copytree(SECOND / "answer-001", tmp_path / "answer-001")
    saved = load_report(folder).results[0].assessment
    command("assess", folder, SECOND / "points.geojson")
    assert (folder / "report.html").read_bytes() != (SECOND / "answer-001/report.html").read_bytes()
    again = load_report(folder).results[0].assessment
    assert (again.points, again.counts) == (40, saved.counts)
    assert (again.area_ha, *again.area_interval) == pytest.approx((saved.area_ha, *saved.area_interval))
