"""Analyses run in processes of their own, so that one can be stopped, and cannot slow or crash the server."""

import multiprocessing
import os
import shutil
import tempfile
import threading
import time
from multiprocessing.connection import Connection
from multiprocessing.synchronize import Event

from cachetools import LRUCache

from satquery.config import Config
from satquery.errors import SatQueryError
from satquery.pipeline import Pipeline
from satquery.progress import Cancelled, Downloading, Progress
from satquery.sources.source import Source
from satquery.ui.jobs import Job, Output

_GRACE_SECONDS = 2  # a worker that stops by itself keeps its loaded models
_REMEMBERED_SOURCES = 64


class _Worker:
    def __init__(self, config: Config) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self.stop, self.scratch = context.Event(), tempfile.mkdtemp(prefix="satquery-")
        self.process = context.Process(target=_serve, args=(config, far_end, self.stop, self.scratch), daemon=True)
        self.process.start()
        far_end.close()

    def interrupt(self) -> None:
        self.stop.set()
        deadline = time.monotonic() + _GRACE_SECONDS
        try:
            while (left := deadline - time.monotonic()) > 0 and self.pipe.poll(left):
                if not isinstance(self.pipe.recv(), tuple):
                    return
        except (EOFError, OSError):
            pass
        self.kill()

    def kill(self) -> None:
        self.process.kill()
        self.process.join()
        shutil.rmtree(self.scratch, ignore_errors=True)


class Workers:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._started: set[_Worker] = set()
        self._places = threading.Semaphore(config.server.analyses + config.server.waiting_analyses)
        self._idle: list[_Worker | None] = [None] * config.server.analyses  # None is one that has yet to start
        self._last_had: LRUCache[Source, _Worker] = LRUCache(_REMEMBERED_SOURCES)
        self._freed = threading.Condition()

    def run(self, job: Job[Output], progress: Progress) -> Output:
        """`progress` is called several times a second, and may raise Cancelled."""
        if not self._places.acquire(blocking=False):
            raise SatQueryError("server_busy", "The queue of analyses is full; try again in a minute.")
        try:
            while True:
                with self._freed:
                    if self._freed.wait_for(lambda: self._idle, timeout=0.2):
                        worker = self._take(job.sources)
                        break
                progress(0, "Waiting for other analyses to finish")
            return self._run_on(worker, job, progress)
        finally:
            self._places.release()

    def _take(self, sources: list[Source]) -> _Worker | None:
        """The idle worker that has these images' class maps; else the one that ran last, which has the models."""
        holders = [self._last_had.get(source) for source in sources]

        def warmth(worker: _Worker | None) -> int:
            return holders.count(worker) if worker and worker.process.is_alive() else -1

        worker = max(reversed(self._idle), key=warmth)
        self._idle.remove(worker)
        return worker

    def _run_on(self, worker: _Worker | None, job: Job[Output], progress: Progress) -> Output:
        try:
            if worker is None or not worker.process.is_alive():
                self._retire(worker)
                worker = _Worker(self._config)
                self._started.add(worker)
            return self._watch(worker, job, progress)
        finally:
            with self._freed:
                if worker:
                    self._last_had.update(dict.fromkeys(job.sources, worker))
                self._idle.append(worker)
                self._freed.notify()

    def start_one(self) -> None:
        """Before any job, so that the first visitor does not wait for a process and its imports."""
        self._idle[0] = worker = _Worker(self._config)
        self._started.add(worker)

    def close(self) -> None:
        for worker in list(self._started):
            self._retire(worker)

    def _retire(self, worker: _Worker | None) -> None:
        if worker:
            worker.kill()
            self._started.discard(worker)

    def _watch(self, worker: _Worker, job: Job[Output], progress: Progress) -> Output:
        limit, state = self._config.server.analysis_seconds, (0.0, "Starting")
        deadline = time.monotonic() + limit
        try:
            worker.stop.clear()
            worker.pipe.send(job)
            while time.monotonic() < deadline:
                progress(*state)
                if not worker.pipe.poll(0.2):
                    continue
                message = worker.pipe.recv()
                if isinstance(message, SatQueryError):
                    raise message
                if not isinstance(message, tuple):
                    return message
                state = message
                if isinstance(state[1], Downloading):
                    deadline = time.monotonic() + limit
        except Cancelled:
            worker.interrupt()
            raise
        except (EOFError, OSError):
            worker.kill()
            raise SatQueryError(
                "analysis_stopped", "The analysis ended abruptly, most likely out of memory; try a smaller image."
            ) from None
        worker.interrupt()
        raise SatQueryError(
            "analysis_stopped", f"The analysis passed this server's limit of {limit:g} seconds; try a smaller image."
        )


def _end_with_the_server(scratch: str) -> None:
    """Or a job under way would write its answer after a killed server's folder was removed."""
    if server := multiprocessing.parent_process():
        server.join()
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)


def _serve(config: Config, pipe: Connection, stop: Event, scratch: str) -> None:
    tempfile.tempdir = scratch  # so that the server can clear up after a killed worker
    threading.Thread(target=_end_with_the_server, args=[scratch], daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(10)  # routing comes first
    pipeline = Pipeline(config)

    def progress(share: float, message: str) -> None:
        if stop.is_set():
            raise Cancelled
        pipe.send((share, message))

    try:
        import satquery.runner  # noqa: F401  (the whole engine, while there may be time to spare)

        while True:
            job = pipe.recv()
            try:
                pipe.send(job.run(pipeline, progress))
            except SatQueryError as error:
                pipe.send(error)
            except Cancelled:
                pipe.send(None)
    except (EOFError, OSError, KeyboardInterrupt):  # the server has gone
        shutil.rmtree(scratch, ignore_errors=True)
