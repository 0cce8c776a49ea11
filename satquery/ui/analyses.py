"""The server's analyses: run by workers, into folders that nobody can guess and that expire."""

import shutil
import threading
import time
import uuid
from pathlib import Path
from typing import Any

from satquery.config import Config
from satquery.pipeline import Pipeline
from satquery.progress import Progress
from satquery.request import Request
from satquery.schemas import Report
from satquery.ui.jobs import AnswerJob, Job, Output
from satquery.ui.uploads import upload_folder
from satquery.ui.workers import Workers


class Analyses:
    def __init__(self, config: Config) -> None:
        self._workers, self._keep_seconds = Workers(config), 60 * config.server.keep_minutes
        # Inside Gradio's folder, files are served where they lie and not copied.
        self._root, self._prefix = upload_folder() / "answers", uuid.uuid4().hex[:8]
        self._closed = threading.Event()
        # For every listener that runs an analysis. One more is let in than there are places, to be told so at once.
        places = config.server.analyses + config.server.waiting_analyses
        self.limits: dict[str, Any] = {"concurrency_id": "analysis", "concurrency_limit": places + 1}
        threading.Thread(target=self._expire, daemon=True).start()

    def run(self, pipeline: Pipeline, request: Request, progress: Progress) -> Report:
        return self.submit(AnswerJob(request, pipeline.decide(request), self.new_folder()), progress)

    def submit(self, job: Job[Output], progress: Progress) -> Output:
        return self._workers.run(job, progress)

    def warm_up(self) -> None:
        self._workers.start_one()

    def new_folder(self) -> Path:
        """A place, not yet made, for files that are served and that expire."""
        return self._root / f"{self._prefix}-{uuid.uuid4().hex}"

    def close(self) -> None:
        self._closed.set()
        self._workers.close()
        for folder in self._root.glob(f"{self._prefix}-*"):
            shutil.rmtree(folder, ignore_errors=True)

    def _expire(self) -> None:
        while not self._closed.wait(min(60, self._keep_seconds / 4)):
            for folder in self._root.glob("*"):
                try:
                    if time.time() - folder.stat().st_mtime > self._keep_seconds:
                        shutil.rmtree(folder)
                except OSError:
                    continue
