"""Have a release write the files that its users keep, for tests/test_released.py.

    git worktree add /tmp/release COMMIT
    PYTHONPATH=/tmp/release python tests/released/write.py tests/released/COMMIT

It takes a few minutes. The config and the corpus, which users write themselves, are from the release's own.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from importlib import import_module
from pathlib import Path

import playwright
from typer.testing import CliRunner

import satquery
from satquery.cli import app
from satquery.config import load_config
from satquery.training.train import train

RELEASE, IMAGES = Path(satquery.__file__).parents[1], Path(__file__).resolve().parent / "images"
HAS_QUERIES = hasattr(satquery, "Query")
PAIR = "before.tif", "after.tif"


def command(*words):
    done = CliRunner().invoke(app, words, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def answers():
    command("ask", "How much forest was lost?", *PAIR, "--out", ".")
    Path("decision.json").write_text(command("route", "Where is the harbour, and what is it like?", PAIR[0], "--json"))


def tables():
    shutil.copy(RELEASE / "configs/base.yaml", "config.yaml")
    header, *rows = (RELEASE / "configs/corpus/newsroom.tsv").read_text("utf-8").splitlines()
    Path("corpus.tsv").write_text("\n".join([header, *rows[::20], ""]), "utf-8")
    Path("evaluation.json").write_text(command("evaluate", "corpus.tsv", "--json"))


def models():
    """The shipped frozen reader, and a fine-tuned one that is trained just enough to stay small."""
    shutil.copytree(RELEASE / "artifacts/frozen", "frozen")
    corpus = import_module("satquery.corpus.rows" if HAS_QUERIES else "satquery.training.corpus").load_corpus()
    brief = {"seeds": [1], "epochs": 1, "batch_size": 8, "lora_rank": 1} | ({"query_rows": 64} if HAS_QUERIES else {})
    if HAS_QUERIES:  # calibrating on every held-out question would take minutes
        for module in map(import_module, ("satquery.training.train", "satquery.corpus.sweep")):
            module.load_voices = lambda names, load=module.load_voices: load(names)[::60]
    train([row for row in corpus if len(row.text) < 50][::12], load_config({"finetuned": brief}), Path("finetuned"))


def queries_marks_and_checks():
    question = "How many acres of forest were lost in the north, in patches over 1 ha?"
    Path("query.json").write_text(satquery.route(question).query.model_dump_json())
    marks = [satquery.Mark(column=column, row=row, label=row > 16) for column in (8, 50) for row in (4, 12, 30, 55)]
    taught = satquery.ask("Where is the forest?", PAIR[1:], marks=marks, out="taught").results[0]
    shutil.move(taught.files["marks"], "marks.geojson")
    shutil.rmtree("taught")

    command("sample", "answer-001", "--points", "40", "--out", "points.geojson")
    points = json.loads(Path("points.geojson").read_text())
    edge = satquery.inspect(PAIR[0]).footprint
    for point in points["features"]:  # as a user would in a GIS: the top quarter was cleared
        latitude = point["geometry"]["coordinates"][1]
        point["properties"]["label"] = "yes" if latitude > edge[3] - (edge[3] - edge[1]) / 4 else "no"
    Path("points.geojson").write_text(json.dumps(points))
    command("assess", "answer-001", "points.geojson")


def drawn_zones():
    """The server makes the outline, and the page's own function makes the file."""
    from satquery.sources.opener import open_scene
    from satquery.ui.map.places import drawn_outline

    script = (RELEASE / "satquery/ui/map/browser/drawing.js").read_text("utf-8")
    announce = re.search(r"^function announce.*?^}", script, re.DOTALL | re.MULTILINE)[0]
    page = "const DRAWN = '', sessionStorage = {setItem() {}};"
    page += "const document = {dispatchEvent: (event) => console.log(JSON.stringify(event.detail.geojson))};"
    for image, name in (("after.tif", "drawn.geojson"), ("picture.png", "drawn-on-picture.geojson")):
        grid = open_scene(image, load_config().limits).grid
        zone = {"name": "Ash", "outline": drawn_outline(grid, [(0, 0), (32, 0), (32, 32), (0, 32)])}
        zone["pixels"] = None if grid.georeferenced else [grid.width, grid.height]
        code = f"{page} const drawn = {json.dumps([zone])}; {announce} announce();"
        Path(name).write_bytes(subprocess.check_output([Path(playwright.__file__).parent / "driver/node", "-e", code]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with chdir(shutil.copytree(IMAGES, folder, dirs_exist_ok=True)):
            for write in (answers, tables, *([queries_marks_and_checks, drawn_zones] if HAS_QUERIES else []), models):
                write()
        given = [image.name for image in IMAGES.iterdir()]
        shutil.copytree(folder, sys.argv[1], ignore=lambda at, _: given if at == folder else [])
