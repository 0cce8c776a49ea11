import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

SERVER = """
import os, pathlib, sys, tempfile
from satquery.ui.folder import server_folder
with server_folder():
    (served := pathlib.Path(os.environ["GRADIO_TEMP_DIR"])).mkdir()
    for folder in (served, pathlib.Path(tempfile.mkdtemp())):
        (folder / "upload.tif").touch()
    print(served.parent, flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def start(tmp_path):
    started = []

    def server():
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        environment = os.environ | {"GRADIO_TEMP_DIR": str(tmp_path)}
        code = f"import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL)\n{SERVER}"  # which nohup would ignore
        started.append(process := subprocess.Popen([sys.executable, "-c", code], env=environment, **pipes))
        folder = Path(process.stdout.readline().strip())
        assert folder.parent == tmp_path and len(list(folder.rglob("upload.tif"))) == 2
        return process, folder

    yield server
    for process in started:
        with suppress(ValueError):
            process.communicate()


@pytest.mark.parametrize("how", [signal.SIGHUP, signal.SIGKILL])
def test_nothing_outlives_the_server(start, how):
    process, folder = start()
    process.send_signal(how)
    deadline = time.monotonic() + 30
    while folder.exists() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not folder.exists()


def test_a_start_removes_what_a_power_cut_left_and_nothing_else(start, tmp_path):
    (other := tmp_path / "another-apps.tif").touch()
    (_, living), (process, left) = start(), start()
    for each in (*psutil.Process(process.pid).children(), process):
        each.kill()
    process.wait()
    assert left.exists()
    start()
    assert (left.exists(), living.exists(), other.exists()) == (False, True, True)
