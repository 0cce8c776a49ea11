import json
import shutil

import pytest
from rich.cells import cell_len

from satquery import Mark
from satquery.cli.output import table_lines
from satquery.config import load_config
from satquery.sources.marks import write_marks
from satquery.sources.opener import open_scene
from tests.boundaries import write_layer, write_zones
from tests.scenes import optical_tiff

FLOODED = {"measure": "area", "where": {"is": "change", "cover": "water", "how": "gained"}}
FLOODED_HA = 10.24  # the top quarter


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    optical_tiff("a.tif", date="2023-06-01")
    optical_tiff("b.tif", patch="water", seed=1, date="2024-06-01")
    optical_tiff("undated.tif", seed=2)
    (tmp_path / "q.json").write_text(json.dumps(FLOODED))
    (tmp_path / "each.json").write_text(json.dumps(FLOODED | {"per_zone": "each"}))
    (tmp_path / "empty.json").touch()
    write_zones(tmp_path / "z.geojson", **{"\x1b[31mAsh": (0, 0, 16, 64), "Elm Row": (16, 0, 64, 64)})


def printed(run, *arguments):
    code, out, err = run(*arguments, "--json")
    assert code == 0, err
    return json.loads(out)


@pytest.mark.parametrize("title", [(), ("",), ("June floods",), ("2024",), ("See notes.txt",)])
def test_a_query_runs_with_or_without_a_title(run, title):
    report = printed(run, "ask", "--query", "q.json", *title, "a.tif", "b.tif")
    assert (report["question"], len(report["assets"])) == ("".join(title), 2)
    assert report["results"][0]["value"] == pytest.approx(FLOODED_HA, rel=0.01)


def test_the_first_argument_is_told_from_a_title(run):
    shutil.copy("a.tif", "last june")
    assert len(printed(run, "route", "--query", "q.json", "last june", "b.tif")["assets"]) == 2
    assert printed(run, "route", "--query", "q.json", "Floods", "b.tif")["question"] == "Floods"
    assert printed(run, "route", "--query", "q.json")["dispatch"]["rule"] == "zero_assets"


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        (["--query", "q.json", "my scene.tif", "b.tif"], "unreadable_image"),
        (["--query", "q.json", "scenes/june", "b.tif"], "unreadable_image"),
        (["--query", "q.json", "a.tif", "b.tif", "undated.tif"], "too_many_images"),
        (["--query", "empty.json", "a.tif"], "query file empty.json is empty"),
        (["Where is the water?", "b.tif", "--zones", "empty.json"], "zones file empty.json is empty"),
        (["and in acres?", "b.tif", "--previous", "q.json"], "q.json is not a Decision"),
        ([], "empty_question"),
    ],
)
def test_a_mistake_is_one_line(run, arguments, fault):
    code, out, err = run("ask", *arguments)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert fault in err


def test_figures_by_zone_are_printed_as_a_table(run):
    code, out, _ = run("ask", "--query", "each.json", "--zones", "z.geojson", "a.tif", "b.tif")
    assert (code, "\x1b" in out) == (0, False)
    head, ash, elm = (next(ln for ln in out.splitlines() if ln.startswith(s)) for s in ("Zone ", "[31m", "Elm"))
    end = head.index("Area, ha") + len("Area, ha")
    assert [float(line[:end].split()[-1]) for line in (ash, elm)] == pytest.approx([2.56, 7.68], rel=0.01)


def test_a_shapefile_beside_its_parts_is_named_by_the_chosen_field(run, tmp_path):
    write_layer(tmp_path / "z.shp", "EPSG:3857", name=["Ash", "Elm"], code=["007", "008"])
    given = ("--query", "each.json", "a.tif", "b.tif", "--zone-field", "code")
    table = printed(run, "ask", *given, "--zones", "z.shp")["results"][0]["table"]
    assert [row["zone"] for row in table] == ["007", "008"]
    code, _, err = run("route", *given)
    assert (code != 0, "without zones" in err) == (True, True)


def test_a_given_query_is_shown_and_has_no_unread_words(run, tmp_path):
    optical_tiff("undated.tif", seed=2)
    (tmp_path / "q.json").write_text(json.dumps(FLOODED | {"unit": "acres", "unread": ["by the\nold mill"]}))
    lines = run("route", "--query", "q.json", "a.tif", "b.tif")[1].splitlines()
    assert any(line.startswith("Understood as: ") and "acres" in line for line in lines)
    assert not any("old mill" in line for line in lines)


def test_a_follow_up_amends_a_saved_answer(run):
    run("ask", "How much was flooded between the dates?", "a.tif", "b.tif", "--out", "out")
    follow_up = "and in acres?", "a.tif", "b.tif", "--previous", "out/answer-001"
    result = printed(run, "ask", *follow_up)["results"][0]
    assert (result["value"], result["unit"]) == (pytest.approx(FLOODED_HA * 2.471, rel=0.01), "acres")
    assert "Follows   How much was flooded between the dates?" in run("route", *follow_up)[1]


def test_columns_line_up_whatever_they_hold():
    rows = [{"zone": "泰州", "value": 1234.5, "n": 3}, {"zone": "Elm\nRow", "value": 0.004, "n": None, "wet": True}]
    lines = list(table_lines(rows))
    assert [line.split() for line in lines] == [
        ["zone", "value", "n", "wet"],
        ["泰州", "1,234.50000", "3", "-"],
        ["Elm\ufffdRow", "0.00400", "-", "yes"],
    ]
    assert cell_len(lines[1].partition(".")[0]) == cell_len(lines[2].partition(".")[0])


def test_marks_from_a_file_teach_the_answer(run, tmp_path):
    image = optical_tiff(tmp_path / "lake.tif", "forest", "water")
    marks = [Mark(column=9, row=5, label="reservoir"), Mark(column=9, row=50, label="forest")]
    path = write_marks(marks, open_scene(image, load_config().limits).grid, tmp_path / "marks.geojson")
    code, printed, _ = run("ask", "How large is the reservoir?", image, "--marks", path, "--json")
    result = json.loads(printed)["results"][0]
    assert (code, result["value"], len(result["marks"])) == (0, pytest.approx(10.24, rel=0.01), 2)
    code, _, fault = run("ask", "Where is the water?", image, "--marks", tmp_path / "gone.gpkg")
    assert code == 2 and "The marks file gone.gpkg does not exist" in fault


def test_a_declined_question_names_the_option_that_answers_the_nearest(run):
    asked = ("ask", "How much water is there by the school?", "b.tif")
    code, output, _ = run(*asked)
    assert (code, output.splitlines()[-1]) == (
        0,
        "Add --nearest to answer this instead: The area, in hectares, of water.",
    )
    assert "will not run" in output
    assert "10.2" not in output
    report = json.loads(run(*asked, "--nearest", "--json")[1])
    assert (report["question"], report["results"][0]["value"]) == ("", pytest.approx(FLOODED_HA, rel=0.01))
