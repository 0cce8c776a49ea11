import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

import satquery
from satquery.config import load_config
from satquery.progress import Downloading, quiet
from satquery.request import Request
from satquery.ui.jobs import AnswerJob
from satquery.ui.workers import Workers
from tests.scenes import optical_tiff


def job(tmp_path, name):
    sources = [satquery.Source(optical_tiff(tmp_path / name, patch="water"))]
    return AnswerJob(
        Request.of("Where is the water?", sources), satquery.route("Where is the water?", sources), tmp_path / "out"
    )


def test_a_repeat_question_goes_to_the_worker_that_had_the_images(tmp_path, monkeypatch):
    workers, used, watch = Workers(load_config({"server": {"analyses": 2}})), [], Workers._watch
    monkeypatch.setattr(Workers, "_watch", lambda *given: used.append(given[1:3]) or watch(*given))
    first, second, both_running = job(tmp_path, "a.tif"), job(tmp_path, "b.tif"), threading.Barrier(2)

    def beside_the_other(each):
        met = []
        workers.run(each, lambda *_: met or met.append(both_running.wait(60)))

    try:
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(beside_the_other, (first, second)))
        for each in (first, second, first, second):
            workers.run(each, quiet)
    finally:
        workers.close()
    mine, theirs = ({worker for worker, given in used if given is each} for each in (first, second))
    assert (len(mine), len(theirs), mine == theirs) == (1, 1, False)


@pytest.mark.parametrize(("message", "in_time"), [(Downloading("Fetching"), True), ("Downloading a model", False)])
def test_only_a_download_does_not_count_against_the_time_limit(tmp_path, monkeypatch, message, in_time):
    given, clock = job(tmp_path, "a.tif"), iter(range(1000))
    report = satquery.Report(**dict(given.decision), results=[], answer="")
    replies = iter([(0.5, message)] * 20 + [report])
    pipe = SimpleNamespace(send=lambda _: None, poll=lambda _: True, recv=lambda: next(replies))
    worker = SimpleNamespace(pipe=pipe, stop=threading.Event(), interrupt=lambda: None)
    monkeypatch.setattr("satquery.ui.workers.time", SimpleNamespace(monotonic=lambda: next(clock)))
    workers = Workers(load_config({"server": {"analysis_seconds": 10}}))
    if in_time:
        assert workers._watch(worker, given, quiet) is report
    else:
        with pytest.raises(satquery.SatQueryError, match="limit of 10 seconds"):
            workers._watch(worker, given, quiet)
