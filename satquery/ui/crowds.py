"""The app's reader. It reads a keystroke once for all its listeners, and under a crowd it uses a second core."""

import gc
import hashlib
import multiprocessing
import signal
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any

from cachetools import TTLCache, cached

from satquery.config import Config
from satquery.pipeline import Pipeline
from satquery.query.model import Query
from satquery.reading.attached import NOTHING, Attached
from satquery.schemas import Decision

if TYPE_CHECKING:
    from satquery.reading.understanding import Understanding

_CROWD_SECONDS = 1  # after two questions overlap, more are likely
_SHARED_SECONDS = 2  # Dispatch asks just after Reading


class CrowdPipeline(Pipeline):
    """Questions are read here until two overlap, and then for a while by the second reader, if that is ready."""

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._pipe: Connection | None = None
        self._sending, self._receiving = threading.Lock(), threading.Lock()
        self._under_way: set[int] = set()
        self._crowded_until = 0.0
        self._read_once = cached(TTLCache(256, _SHARED_SECONDS), _key, condition=threading.Condition())(self._read)

    def start_second_reader(self) -> None:
        """Returns when it is ready, or has failed to start."""
        context = multiprocessing.get_context("spawn")
        pipe, far_end = context.Pipe()
        context.Process(target=_serve, args=(self.config, far_end), name="reader", daemon=True).start()
        far_end.close()
        with suppress(EOFError, OSError):
            pipe.recv()
            self._pipe = pipe

    def understand(self, *given: Any, **options: Any) -> "Understanding":
        return self._read_once(*given, **options)

    def _read(self, *given: Any, **options: Any) -> "Understanding":
        self._under_way.add(threading.get_ident())
        try:
            if len(self._under_way) > 1:
                self._crowded_until = time.monotonic() + _CROWD_SECONDS
            meant = self._read_there(given, options) if time.monotonic() < self._crowded_until else None
            return meant or super().understand(*given, **options)
        finally:
            self._under_way.remove(threading.get_ident())

    def _read_there(self, *request: Any) -> "Understanding | None":
        """None if it cannot. Replies come in order, and the next question is sent early so that it never waits."""
        with suppress(EOFError, OSError), ExitStack() as held:  # if it was killed, the server reads alone
            with self._sending:
                if self._pipe is None:
                    return None
                self._pipe.send(request)
                held.enter_context(self._receiving)
            return self._pipe.recv()
        return None


def _key(
    question: str,
    threshold: float | None = None,
    *,
    queries: Sequence[Query] = (),
    attached: Attached = NOTHING,
    previous: Decision | None = None,
) -> bytes:
    """Of all that `understand` is given, so that no visitor gets a reading made with another's files or answers."""
    whole = question, threshold, [each.model_dump() for each in (*queries, previous) if each], attached
    return hashlib.sha256(ascii(whole).encode()).digest()


def _serve(config: Config, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, whose end closes the pipe
    pipeline = Pipeline(config)
    pipeline.understand("Where is the water?")  # loads the model
    gc.freeze()
    with suppress(EOFError, OSError):
        pipe.send("ready")
        while True:
            given, options = pipe.recv()
            meant = None
            with suppress(Exception):  # the server then reads it again, and raises the error itself
                meant = pipeline.understand(*given, **options)
            pipe.send(meant)
