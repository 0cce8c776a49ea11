import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from satquery import Router
from satquery.analysis.cache import MAX_SCENES, MapCache
from satquery.locations import ASSETS
from satquery.sources import opener
from satquery.sources.scene import Scene
from tests.selections import FELLED, FLOOD, FOREST, WATER, both, cover, near, patches

PAIR = ASSETS / "flood_before.tif", ASSETS / "flood_after.tif"
LATER_QUESTIONS = [
    {"where": FELLED, "unit": "acres"},
    {"where": patches(both(FELLED, near(WATER, 200)), over_ha=1), "measure": "count"},
    {"where": cover("cropland", "earlier")},
    {"where": FOREST, "measure": "net"},
    {"measure": "covers"},
    {"measure": "transitions"},
]


@pytest.fixture
def reads(monkeypatch):
    """The scenes that pixels were read from."""
    calls, read = [], Scene.read
    monkeypatch.setattr(Scene, "read", lambda self, *more: calls.append(self) or read(self, *more))
    return calls


def test_a_second_question_reads_no_pixels_even_about_one_image_or_with_files(reads, tmp_path):
    router = Router()
    router.ask("", PAIR, query={"where": FLOOD}, out=tmp_path)
    assert len(set(reads)) == 2
    reads.clear()
    reports = [router.ask("", PAIR[1:], query={"where": WATER}, out=tmp_path)]
    assert not reads
    router.ask("", PAIR, query={"where": FELLED})  # the first to need the dry land's covers
    assert len(reads) == len(set(reads)) == 2
    reads.clear()
    reports += [router.ask("", PAIR, query=query, out=tmp_path) for query in LATER_QUESTIONS]
    assert {report.results[0].status for report in reports} == {"ok"} and not reads


def test_answers_are_the_same_without_a_cache_and_from_many_threads():
    def answers(router, mapping=map):
        return list(mapping(lambda query: router.ask("", PAIR, query=query).results, LATER_QUESTIONS))

    with ThreadPoolExecutor(6) as pool:
        assert answers(Router(), pool.map) == answers(Router({"analysis": {"cache_mb": 0}}))


def test_a_file_that_was_replaced_is_read_again(ask, scene):
    image = scene("forest", "water")
    assert ask(image, where=WATER, unit="px").value == 1024
    scene("forest").replace(image)
    assert ask(image, where=WATER, unit="px").value == 0


def test_the_cache_stays_within_its_bound_and_drops_the_oldest():
    cache, made = MapCache(2), []

    def get(key, megabytes=0.75):
        return cache.get([], key, lambda: made.append(key) or np.zeros(int(megabytes * 2**20), np.uint8))

    for key in "abacab":
        get(key)
        assert 0 < cache.bytes <= 2 * 2**20
    assert get("too large", 3).size == 3 * 2**20
    assert not get("b").flags.writeable
    assert made == [*"abcb", "too large"]


def test_the_cache_lets_go_of_old_scenes(scene, reads):
    router = Router()
    for _ in range(MAX_SCENES + 3):
        router.ask("", [scene("forest", "water")], query={"where": WATER})
    scenes = [weakref.ref(each) for each in dict.fromkeys(reads)]
    reads.clear()
    opener.clear_cache()
    gc.collect()
    assert [each() is not None for each in scenes] == [False] * 3 + [True] * MAX_SCENES
