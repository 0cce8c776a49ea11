from typing import get_args

import pytest

from satquery import Router
from satquery.config import load_config
from satquery.dispatch import about
from satquery.labels import EXPORTS, Topic
from satquery.query.amount import PER_HECTARE
from satquery.query.measures import MEASURES, Measure
from satquery.query.quantities import INDICES
from satquery.reading.topics import topics_of
from satquery.sources.files.formats import IMAGE_FORMATS, Format
from satquery.sources.reference.legends import KNOWN
from satquery.sources.vectors import formats


def told(topic, settings=None):
    (fact,) = about.facts_about([topic], load_config(settings))
    return fact


def measure(reads):
    return type("New", (Measure,), {"title": "Novel", "reads": reads})()


def test_every_topic_and_image_format_has_its_words():
    assert all(map(told, get_args(Topic)))
    assert {*get_args(Format)} - {*IMAGE_FORMATS} == {"ZIP", "TAR"}


@pytest.mark.parametrize(
    ("topic", "registry", "entry"),
    [
        ("statistics", MEASURES, measure("ground")),
        ("statistics", MEASURES, measure("index")),
        ("series", MEASURES, measure("dates")),
        ("layers", MEASURES, measure("features")),
        ("indices", INDICES, ("nir", "blue")),
        ("units", PER_HECTARE, 1.0),
        ("formats", IMAGE_FORMATS, "Novel"),
        ("exports", EXPORTS, "Novel"),
        ("reference", KNOWN, None),
    ],
)
def test_a_new_entry_in_a_registry_is_told(monkeypatch, topic, registry, entry):
    assert "novel" not in told(topic).lower()
    monkeypatch.setitem(registry, "novel", entry)
    assert "novel" in told(topic).lower()


def test_a_new_cover_or_vector_format_is_told(monkeypatch):
    monkeypatch.setattr(about, "COVERS", (*about.COVERS, "lava"))
    monkeypatch.setattr(formats, "VECTOR_FORMATS", (*formats.VECTOR_FORMATS, "GML"))
    assert "lava" in told("covers") and all("GML" in told(topic) for topic in ("formats", "zones", "layers"))


@pytest.mark.parametrize(
    ("topic", "settings", "before", "after"),
    [
        ("fetching", {"catalogue": {"enabled": False}}, "fetch", "turned off"),
        ("fetching", {"catalogue": {"max_km2": 77}}, "2,500 km²", "77 km²"),
        ("privacy", {"catalogue": {"url": "https://stac.example"}}, "element84", "stac.example"),
        ("describing", {"vision": {"enabled": False}}, "model's caption", "no caption"),
        ("sensors", {"vision": {"enabled": False}}, "opinion", "turned off"),
        ("sizes", {"limits": {"max_side": 777}}, "40,000", "777"),
        ("change", {"dispatch": {"capabilities": ["caption"]}}, "maps change", "cannot map change"),
    ],
)
def test_the_config_changes_the_answer(topic, settings, before, after):
    assert before in told(topic) and after not in told(topic)
    assert after in told(topic, settings) and before not in told(topic, settings)


@pytest.mark.parametrize(("topic", "limit"), [("series", "dates"), ("layers", "layers"), ("zones", "zones")])
def test_a_limit_is_the_configs(topic, limit):
    assert " 77 " in told(topic, {"limits": {f"max_{limit}": 77}})


def test_a_question_gets_the_answer_of_its_own_installation():
    settings = {"catalogue": {"enabled": False}, "dispatch": {"capabilities": ["caption"]}}
    reason = Router(load_config(settings)).route("Can this tool download imagery for me?").dispatch.reason
    assert reason == f"{told('fetching', settings)} SatQuery can describe a scene."
    assert topics_of("Which statistics does it give, and can I add a layer?") == ["layers", "statistics"]
