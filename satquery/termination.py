"""Being told to stop, without leaving half-written or unpacked files behind."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]  # Windows has no SIGHUP


@contextmanager
def clean_exit_on_signals() -> Iterator[None]:
    """By default these signals end Python without running any `finally`. A program's own handler is left alone."""
    may_handle = threading.current_thread() is threading.main_thread()
    taken = [each for each in _SIGNALS if may_handle and signal.getsignal(each) is signal.SIG_DFL]

    def stop(number: int, _: object) -> None:
        for each in taken:
            signal.signal(each, signal.SIG_IGN)  # `timeout` signals twice, which would cut the tidying short
        raise SystemExit(128 + number)

    for each in taken:
        signal.signal(each, stop)
    try:
        yield
    finally:
        for each in taken:
            signal.signal(each, signal.SIG_DFL)
