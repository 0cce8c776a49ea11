"""Cancelling. The browser numbers its jobs, and stops all up to a number."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import gradio as gr
from cachetools import LRUCache

from satquery.progress import Cancelled, Progress
from satquery.ui.controls import LIVE

_MOST_VISITORS = 10_000


class Stops:
    def __init__(self, page: gr.Blocks, control: gr.HTML) -> None:
        """A job stops on the control's `stop` event, or when its visitor leaves."""
        self._running: dict[str, int] = {}  # by visitor
        self._stopped: LRUCache[str, int] = LRUCache(_MOST_VISITORS)
        self._lock = threading.Lock()

        def stop(event: gr.EventData, request: gr.Request) -> None:
            self._stop(request.session_hash, int(event.number))

        def leave(request: gr.Request) -> None:
            if number := self._running.get(request.session_hash):
                self._stop(request.session_hash, number)

        control.stop(stop, **LIVE)
        page.unload(leave)

    @contextmanager
    def job(self, request: gr.Request, number: int, shown: gr.Progress) -> Iterator[Progress]:
        """Gives a progress callback that raises Cancelled once the job is stopped."""
        visitor = request.session_hash

        def progress(share: float, message: str) -> None:
            with self._lock:
                if self._stopped.get(visitor, 0) >= number:
                    raise Cancelled
            shown(share, desc=message)

        self._running[visitor] = number
        try:
            progress(0, "Starting")
            yield progress
        finally:
            self._running.pop(visitor, None)

    def _stop(self, visitor: str, number: int) -> None:
        with self._lock:
            self._stopped[visitor] = max(number, self._stopped.get(visitor, 0))
