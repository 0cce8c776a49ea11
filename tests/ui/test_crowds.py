"""The second reader, which takes the questions that arrive while another is being read."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from satquery.corpus.rows import load_corpus
from satquery.errors import SatQueryError
from satquery.pipeline import Pipeline
from satquery.reading.attached import Attached
from satquery.request import Request
from satquery.ui.crowds import CrowdPipeline


def test_a_crowd_is_read_as_a_lone_visitor_is_even_if_the_second_reader_dies(config, monkeypatch):
    plain, crowd = Pipeline(config), CrowdPipeline(config)
    others = set(multiprocessing.active_children())
    crowd.start_second_reader()
    (second,) = set(multiprocessing.active_children()) - others
    understand, read_here, begun, finish = crowd.reader.understand, [], Event(), Event()

    def held_up(questions, *more, **options):
        if questions == ["Slow"]:
            begun.set()
            finish.wait(60)
        else:
            read_here.extend(questions)
        return understand(questions, *more, **options)

    monkeypatch.setattr(crowd.reader, "understand", held_up)
    questions, earlier = [row.text for row in load_corpus()[::200]], plain.decide(Request("How much water is there?"))
    with ThreadPoolExecutor(5) as pool:
        pool.submit(crowd.understand, "Slow")
        try:
            assert begun.wait(60)
            assert list(pool.map(crowd.understand, questions)) == list(map(plain.understand, questions))
            options = {"previous": earlier, "attached": Attached(zones=("Ely",))}
            assert crowd.understand("and in Ely?", 0.9, **options) == plain.understand("and in Ely?", 0.9, **options)
            assert read_here == []
            with pytest.raises(SatQueryError, match="empty"):
                crowd.understand(" ")
            second.kill()
            second.join()
            assert crowd.understand("Map the forest") == plain.understand("Map the forest")
            assert read_here == [" ", "Map the forest"]
        finally:
            finish.set()


def test_a_reading_is_shared_only_by_those_who_ask_the_same_with_the_same_things(config, monkeypatch):
    monkeypatch.setattr("satquery.ui.crowds._SHARED_SECONDS", 600)
    plain, crowd = Pipeline(config), CrowdPipeline(config)
    water, forest = (plain.decide(Request(f"How much {cover} is there?")) for cover in ("water", "forest"))
    cases = [{}, {"threshold": 0.99}, {"attached": Attached(zones=("Ely",))}, {"queries": (water.reading.query,)}]
    cases += [{"previous": each, "attached": Attached(zones=("Ely",))} for each in (water, forest)]
    first = [crowd.understand("and in Ely?", **options) for options in cases]
    assert first == [plain.understand("and in Ely?", **options) for options in cases]
    assert all(crowd.understand("and in Ely?", **options) is meant for options, meant in zip(cases, first, strict=True))
