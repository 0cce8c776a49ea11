"""The manual's examples give what its pages say, and its links lead somewhere."""

import json
import re
from pathlib import Path

import pytest

import satquery
from satquery.locations import ASSETS
from satquery.present.words import understood
from satquery.query.measures import MEASURES

DOCS = Path(__file__).parent.parent / "docs"
PAGE = (DOCS / "queries.md").read_text("utf-8")
PAIR = ASSETS / "flood_before.tif", ASSETS / "flood_after.tif"
_TABLE = PAGE.split("| Question | Understood as | Value |\n|---|---|---|\n")[1].split("\n\n")[0]
ROWS = [[cell.strip() for cell in line.strip("|").split("|")] for line in _TABLE.splitlines()]
AS_DATA = re.findall(r"^\| `(\{.+\})` \| (.+) \|$", PAGE, re.MULTILINE)
LAYERS = {Path(name).stem: ASSETS / name for name in ("roads.geojson", "buildings.geojson", "population.tif")}
ATTACHED = {"zones": ASSETS / "districts.geojson", "layers": LAYERS}


@pytest.mark.parametrize(("query", "value"), AS_DATA, ids=[value for _, value in AS_DATA])
def test_each_example_query(shipped, query, value):
    (result,) = shipped.ask("", PAIR, query=json.loads(query), **ATTACHED).results
    decimals = len(value.split()[0].partition(".")[2])
    shown = ", ".join(result.value) if isinstance(result.value, list) else f"{result.value:.{decimals}f}"
    assert f"{shown} {result.unit or ''}".strip() == value


def test_the_walk_through_goes_on_to_its_layers(shipped):
    rows = re.findall(r"^\| (.+\?) \| (.+) \|$", (DOCS / "walkthrough.md").read_text("utf-8"), re.MULTILINE)
    answers = [shipped.ask(question, PAIR, **ATTACHED).answer for question, _ in rows]
    assert [answer.partition(":")[0] for answer in answers] == [begins for _, begins in rows] != []


@pytest.mark.parametrize(("question", "reads", "value"), ROWS, ids=[row[0] for row in ROWS])
def test_each_example_question(shipped, question, reads, value):
    (result,) = shipped.ask(question, PAIR).results
    assert (understood(result.query), result.query.unread) == (reads, [])
    decimals = len(value.split()[0].partition(".")[2])
    shown = f"{result.value:.{decimals}f}" if decimals else str(result.value)
    assert f"{shown} {result.unit or ''}".strip() == value


def test_the_opening_query_gives_the_quoted_answer(shipped):
    query, quoted = re.search(r"```json\n(.+?)```.+?\n> (.+?)\n", PAGE, re.DOTALL).groups()
    assert shipped.ask("", PAIR, query=json.loads(query)).answer.startswith(quoted)


def test_the_walk_through_gives_its_quoted_answers(shipped):
    page, zones = (DOCS / "walkthrough.md").read_text("utf-8"), ASSETS / "districts.geojson"
    question, follow_up = re.findall(r'Type "(.+?)"', page)
    places = {
        "cropland": [(165, 229), (116, 126), (220, 231), (156, 383), (143, 8)],
        "forest": [(60, 300), (130, 292)],
    }
    marks = [satquery.Mark(column=x, row=y, label=name, on="earlier") for name in places for x, y in places[name]]
    flood = shipped.ask(question, PAIR, zones=zones)
    later = [shipped.ask(follow_up, PAIR, zones=zones, previous=flood, marks=each) for each in (None, marks)]
    for report, quoted in zip([flood, *later], re.findall(r"^> (.+)", page, re.MULTILINE), strict=True):
        assert report.answer.startswith(quoted)
    before, after = (sum(row["value"] for row in report.results[0].table) for report in later)
    assert after > 1.2 * before


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in (*DOCS.parent.glob("*.md"), *DOCS.glob("*.md")):
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in _anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []


def test_every_page_that_the_code_names_exists():
    sources = [
        path for folder in ("satquery", "scripts", "benchmarks") for path in (DOCS.parent / folder).rglob("*.py")
    ]
    named = {name for path in sources for name in re.findall(r"docs/([\w-]+\.md)", path.read_text("utf-8"))}
    assert named
    assert named <= {page.name for page in DOCS.glob("*.md")}


def test_every_public_field_and_measure_is_named():
    pages = "".join((DOCS / f"{name}.md").read_text("utf-8") for name in ("api", "queries", "correcting"))
    models = "Assessment Asset Decision Dispatch Pair Plan Query Reading Region Report Result Step"
    fields = {field for model in models.split() for field in getattr(satquery, model).model_fields}
    assert {name for name in (*fields, *MEASURES) if f"`{name}`" not in pages} == set()


def _anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
