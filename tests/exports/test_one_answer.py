from pathlib import Path

from satquery import Router
from satquery.cli.lines import answer_lines
from satquery.config import load_config
from satquery.ui.answer_panel import _parts
from tests.scenes import optical_tiff


def test_what_changed_has_two_results_and_shows_as_one(tmp_path):
    before = optical_tiff(tmp_path / "a.tif", date="2023-06-01")
    after = optical_tiff(tmp_path / "b.tif", patch="water", date="2024-06-01", seed=1)
    report = Router(load_config({"vision": {"enabled": False}})).ask("What changed?", [before, after], out=tmp_path)
    assert [result.task for result in report.results] == ["change", "change_vqa"]
    assert report.answer == report.results[0].answer
    assert list(_parts(report).values()) == [0]
    text = "\n".join(answer_lines(report))
    assert (text.count("Understood as"), text.count("step_00"), text.count(report.answer)) == (1, 1, 1)
    page = Path(report.files["report"]).read_text("utf-8")
    assert (page.count("Understood as"), page.count("Method:"), page.count("<h3>Step")) == (1, 1, 0)
