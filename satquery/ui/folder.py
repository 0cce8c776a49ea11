"""One folder for all that a server holds of its visitors, which goes however the server ends."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from satquery.atomic import unwritable

_PREFIX, _LOCK, _SETTING = "satquery-server-", "running", "GRADIO_TEMP_DIR"
# Its input closes when the server ends, even by SIGKILL. The pause lets the workers end first.
_SWEEPER = "import shutil, sys, time; sys.stdin.read(); time.sleep(1); shutil.rmtree(sys.argv[1], ignore_errors=True)"


@contextmanager
def server_folder() -> Iterator[None]:
    """Enter it before Gradio is imported, which reads its setting then. Gradio's usual folder is other apps' too."""
    setting, temporary = os.environ.get(_SETTING, ""), tempfile.tempdir
    base = Path(setting or tempfile.gettempdir()).resolve()
    try:
        base.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(base)
        root = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=base))
    except OSError as error:
        raise unwritable(base, error) from error
    command = [sys.executable, "-I", "-S", "-c", _SWEEPER, str(root)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
        try:
            with FileLock(root / _LOCK):
                (root / "scratch").mkdir()
                os.environ[_SETTING], tempfile.tempdir = str(root / "served"), str(root / "scratch")
                yield
        finally:
            os.environ[_SETTING], tempfile.tempdir = setting, temporary
            shutil.rmtree(root, ignore_errors=True)  # a host may have stopped the sweeper too


def _remove_abandoned(base: Path) -> None:
    """Those that a power cut left. A running server holds its lock, and makes `scratch` only once it does."""
    for scratch in base.glob(f"{_PREFIX}*/scratch"):
        with suppress(OSError):
            with FileLock(scratch.with_name(_LOCK), blocking=False):
                pass
            shutil.rmtree(scratch.parent)
