"""Whatever valid query meets whatever images, what dispatch says will run does run, and nothing fails."""

import csv
import json
import random
import re
from contextlib import suppress
from html.parser import HTMLParser
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
import rasterio

from satquery import Query, SatQueryError, Source
from satquery.assessment.strata import strata_of, why_not
from satquery.config import load_config
from satquery.labels import CAPABILITIES
from satquery.present.markup import render
from satquery.present.words import phrase, understood
from satquery.query.covers import COVERS
from satquery.query.edit import Edit, edited
from satquery.query.measures import MEASURES, STATISTICS
from satquery.saved import load_query, load_report
from satquery.sources.given_layers import GivenLayer
from satquery.sources.grid import Grid
from satquery.sources.user_layers import open_layers
from satquery.sources.zones import open_zones
from satquery.ui import chips
from satquery.ui.draft import Draft
from satquery.ui.map.description import describe
from satquery.ui.map.sheet import Sheet, SheetImage
from tests.layers import small_layers
from tests.scenes import BANDS, landscape, optical, radar_tiff, write_tiff
from tests.selections import both, change, cover, either, index, near, no, part, patches, zone

LIMITS = load_config().limits
QUANTITIES = [{"name": "ndvi"}, {"name": "evi"}, {"name": "nir", "on": "difference"}, {"layer": "elevation"}]
FEATURES = [{"name": "roads"}, {"name": "houses", "field": "kind", "equals": ["shop"]}, {"name": "wells"}]


def selection(dice, depth, more=()):
    if more and dice.random() < 0.5:
        return dice.choice(more)
    on = dice.choice([None, None, None, "earlier", "later", "first", "2024"])
    name = dice.choice([*COVERS, "water", "water", "built-up"])
    if depth and dice.random() < 0.6:
        one, other = selection(dice, depth - 1, more), selection(dice, depth - 1, more)
        limits = dice.choice([{"over_ha": 1}, {"take": 1}, {"skip": 1, "order": "smallest"}])
        return dice.choice(
            [both(one, other), both(one, other), either(one, other), no(one), near(one, 50), patches(one, **limits)]
        )
    moved = change(name, dice.choice(["lost", "gained", "kept", "any"]))
    level = index("ndvi", dice.choice([on, "difference"]), below=0.2)
    return dice.choice([cover(name, on), cover(name, on), moved, change(), level, part("north"), zone("Ash"), zone()])


def queries(dice):
    while True:
        measure = dice.choice(list(MEASURES))
        fields = {
            "measure": measure,
            "where": selection(dice, 2) if dice.random() < 0.85 else None,
            "of": selection(dice, 1) if measure in ("share", "larger") and dice.random() < 0.7 else None,
            "index": {"name": "ndvi", "on": dice.choice([None, "difference"])} if measure in STATISTICS else None,
            "unit": dice.choice(["ha", "acres", "px", "percent"]),
            "per_zone": dice.choice([None, None, None, "each", "most"]),
            "on": dice.choice([None, None, None, "earlier"]),
        }
        with suppress(SatQueryError):
            yield Query.model_validate(fields)


def whole_grammar(dice, series):
    """One query of each measure, with layers and, for a series, dates."""
    point = {"is": "point", "longitude": 4.3153, "latitude": 46.945}
    more = [cover("water"), cover("forest"), change("water", "gained"), point]
    more += [{"is": "layer"} | dice.choice(FEATURES), near({"is": "layer"} | FEATURES[0], 40)]
    more += [{"is": "index", "name": "slope", "layer": "elevation", "above": 1}]
    more += [{"is": kind, "holds": cover("water")} for kind in ("ever", "always") if series]
    options = {
        "rank": [5, 99.5],
        "breaks": [[-0.2, 0.2, 0.5], [150], "burn severity"],
        "factor": [2],
        "layer": FEATURES,
        "per": ["year", "month"],
    }
    for name, measure in MEASURES.items():
        while True:
            asked = [*measure.needs, *(each for each in measure.takes if dice.random() < 0.3)]
            summed = [{"layer": "population"}, {"name": "density", "layer": "population"}]
            fields = {each: dice.choice(options[each]) for each in asked} | {
                "measure": name,
                "where": dice.choice([None, *[selection(dice, 1, more)] * 4]),
                "of": selection(dice, 0, more) if measure.of != "forbidden" else None,
                "index": dice.choice(summed if name == "sum" else QUANTITIES) if name in STATISTICS else None,
                "unit": dice.choice(["ha", "acres", "px", "percent"]),
                "per_zone": dice.choice([None, None, "each", "each", "most", "least"]),
                "per_date": dice.choice([None, "each", "each", "most", "first", "trend"]) if series else None,
                "pick": dice.choice([None, None, {"take": 1}, {"above": 0.1}]),
            }
            fields |= {"open": {"prompt": "What is it?"}, "fact": {"fact": "crs"}}.get(name, {})
            if fields.get("breaks") == "burn severity":
                fields["index"] = {"name": "nbr", "on": "difference"}
            with suppress(SatQueryError):
                yield Query.model_validate(fields)
                break


class Card(HTMLParser):
    """The query's editor: what each control shows and offers, and the file that it saves."""

    def __init__(self, query, layers):
        super().__init__()
        self.shown, self.offered, self.saved = [], [], None
        draft = Draft(base=(query,), origin="file")
        facts = dict.fromkeys(("overruled", "pick", "amends")) | dict.fromkeys(("as_read", "readings", "tasks"), ())
        facts |= {"draft": draft, "replay": draft.replay(), "places": ["Ash"], "chips": chips, "phrase": phrase}
        self.feed(render("query_editor", queries=[query], layers=layers, **facts))

    def handle_starttag(self, tag, attributes):
        held = dict(attributes)
        self._path = json.loads(held["data-path"]) if "data-path" in held else None if tag == "datalist" else self._path
        if self._path and tag in ("option", "input", "button") and (tag == "option" or "data-path" in held):
            edit = Edit(action=held.get("data-action", "set"), path=self._path, value=held.get("value", ""))
            (self.shown if tag == "input" or "selected" in held else self.offered).append(edit)
        if "download" in held:
            self.saved = unquote(held["href"].partition(",")[2])

    _path = None


@pytest.mark.parametrize("series", [False, True])
def test_the_card_shows_saves_and_edits_any_query(tmp_path, series):
    dice, layers = random.Random(f"card {series}"), small_layers(tmp_path)
    opened = open_layers([GivenLayer(name, path) for name, path in layers.items()], LIMITS)
    for query in whole_grammar(dice, series):
        card = Card(query, opened)
        (tmp_path / "query.json").write_text(card.saved, "utf-8")
        assert load_query(tmp_path / "query.json") == query
        given = {name for name, value in query.model_dump(exclude_defaults=True).items() if value is not None}
        assert given - {"layer", "unit"} <= {edit.path[1] for edit in card.shown}, query
        for edit in card.shown:  # each control holds the query's own value
            assert understood(edited([query], edit)[0]) == understood(query), edit
        for edit in dice.sample(card.offered, 8):
            try:
                (changed,) = edited([query], edit)
            except SatQueryError as refusal:
                assert re.search("choose another measure first|both over", refusal.message), (query, edit)
            else:
                assert Card(changed, opened).saved


@pytest.mark.parametrize("series", [False, True])
def test_any_answer_is_shown_and_saved(measuring, scene, zones_on, tmp_path, series):
    dice, layers = random.Random(f"files {series}"), small_layers(tmp_path)
    rows = {"2021-06-01": 4, "2022-06-01": 20, "2023-06-01": 12} if series else {"2021-06-01": 4, "2022-06-01": 20}
    images = [scene("forest", "water", swir=True, where=slice(n), date=date) for date, n in rows.items()]
    zones = zones_on(images[0], Ash=(0, 0, 30, 40), Birch=(20, 0, 64, 10), Far=(100, 0, 120, 10))
    ran = 0
    for query in whole_grammar(dice, series):
        report = measuring.ask("", images, query=query, zones=zones, layers=layers, out=tmp_path / "out")
        assert load_report(Path(report.files["json"])).results == report.results
        for result in report.results:
            assert result.status != "failed", query
            assert render("answer_details", result=result) is not None
            if "figures" in result.files:
                with Path(result.files["figures"]).open(encoding="utf-8-sig") as file:
                    assert len(list(csv.DictReader(file))) == len(result.table)
            if "classes" in result.files:
                with rasterio.open(result.files["classes"]) as file:
                    grid = Grid(file.width, file.height, file.transform, file.crs)
                sheet = Sheet(grid, (SheetImage("Image", 0, "first"),), (), result, "key")
                assert json.dumps(describe(sheet, open_zones(zones, LIMITS, None)), allow_nan=False)
                assert why_not(result) or strata_of(result).total_px
                ran += 1
    assert ran > 8


# What only the pixels show: nothing could be seen, or there is nothing to divide by or to take a statistic of.
BY_THE_PIXELS = re.compile(r"under cloud|share no ground|[Tt]here is no |No percentage can|No zone has a value")


@pytest.fixture
def image_of(scene, tmp_path):
    def write(kind, date, patch):
        path = tmp_path / f"{kind}-{patch}.tif"
        if kind in ("six", "four"):
            return scene("forest", patch, swir=kind == "six", date=date)
        if kind == "unplaced":
            return write_tiff(path, optical("forest", patch), BANDS, date=date, crs=None, transform=None)
        if kind == "ndvi":
            return Source(write_tiff(path, optical("forest", patch)[3] / np.float32(8000), date=date), units="index")
        if kind == "colour":
            return write_tiff(path, landscape(64), ("red", "green", "blue"), date=date)
        return radar_tiff(path, patch="water", date=None if kind == "undated-radar" else date)

    return write


@pytest.mark.parametrize(
    "kinds",
    ["six", "unplaced", "colour", "six six", "four six", "six radar", "four undated-radar", "radar radar", "ndvi six"],
)
def test_what_dispatch_says_will_run_does_run(measuring, image_of, zones_on, tmp_path, kinds):
    dice, dates = random.Random(kinds), ("2023-06-01", "2024-06-01")
    images = [image_of(*each) for each in zip(kinds.split(), dates, ("water", "cloud"), strict=False)]
    placed = radar_tiff(tmp_path / "placed.tif")
    zones = None if kinds == "unplaced" else zones_on(placed, Ash=(0, 0, 30, 40), Birch=(20, 0, 64, 10))
    usual = write_tiff(tmp_path / "WorldCover.tif", np.repeat([80, 40, 30, 10], 1024).reshape(64, 64).astype("uint8"))
    ran = declined = 0
    for query in islice(queries(dice), 80):
        forced = dice.choice(CAPABILITIES) if dice.random() < 0.2 else None
        reference = usual if dice.random() < 0.25 else None
        report = measuring.ask("", images, query=query, zones=zones, force_task=forced, reference=reference)
        assert report.answer.endswith(".") and "  " not in report.answer + understood(query), query
        assert bool(report.dispatch.task) == any(step.required and not step.obstacle for step in report.plan.steps)
        for step, result in zip(report.plan.steps, report.results, strict=True):
            if step.obstacle:
                assert (result.status, result.answer, result.value) == ("cannot", step.obstacle, None), query
            else:
                assert result.status == "ok" or (result.status == "cannot" and BY_THE_PIXELS.search(result.answer)), (
                    query
                )
            ran, declined = ran + (result.status == "ok"), declined + bool(step.obstacle)
    assert ran > 3 and declined > 3
