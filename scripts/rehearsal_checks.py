"""Use one installed SatQuery as a plain user would. rehearse.py starts this in an empty network namespace."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import IO, Any

from playwright.sync_api import Page, expect, sync_playwright

from tests.ui.actions import answered, ask, current, spot

_PORT, _PATIENCE_SECONDS = 7860, 120
_EXAMPLE_PX = 384
_HALVES = {"West": (20.36, 20.40), "East": (20.40, 20.44)}  # of the example pair, by longitude
_COVER_QUESTION, _COVER_METHOD = "How many hectares of cropland are there?", "land cover network"
_BROWSERS = "chromium-headless-shell", "chromium", "chromium-browser"
_FIND_EXTRA = "from importlib.util import find_spec; print(*filter(find_spec, ('peft', 'accelerate', 'tensorflow')))"
_LOAD_VISION = """
from satquery.config import load_config
from satquery.progress import quiet
from satquery.methods.vision.models import FILES, Vision
for role in FILES:
    getattr(Vision(load_config().vision), role)(quiet)
"""
# In ZeroGPU mode `spaces` uses three things that a CPU build of torch lacks.
_APP_ON_ZEROGPU = """
import runpy, torch
if not torch.version.cuda:
    torch.version.cuda, torch._C._cuda_init, torch.cuda._is_in_bad_fork = "12.8", None, bool
runpy.run_path("app.py", run_name="__main__")
"""


@dataclass
class User:
    prefix: list[str]  # the command that drops root
    folder: Path
    environment: dict[str, str]

    def output(self, *command: str | Path) -> str:
        with _clean_log() as log:
            return subprocess.check_output(
                [*self.prefix, *command], cwd=self.folder, env=self.environment, text=True, stderr=log
            )

    def refusal(self, *command: str | Path) -> str:
        done = subprocess.run(
            [*self.prefix, *command], cwd=self.folder, env=self.environment, text=True, capture_output=True, check=False
        )
        require(done.returncode == 2, f"{' '.join(map(str, command))} ended with the code {done.returncode}")
        return done.stderr

    @contextmanager
    def serving(self, *command: str) -> Iterator[None]:
        with _clean_log() as log:
            server = subprocess.Popen(
                [*self.prefix, *command], cwd=self.folder, env=self.environment, start_new_session=True, stderr=log
            )
            try:
                deadline = time.monotonic() + _PATIENCE_SECONDS
                while not _listening():
                    require(server.poll() is None and time.monotonic() < deadline, "the app did not start")
                    time.sleep(0.5)
                yield
                server.terminate()  # as a host stops it
                require(server.wait(_PATIENCE_SECONDS) == 0, f"the app stopped with the code {server.returncode}")
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(server.pid, signal.SIGKILL)  # with its workers
                server.wait()


@contextmanager
def _clean_log() -> Iterator[IO[str]]:
    """A file for a program's stderr, which is shown afterwards and must hold no traceback."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        try:
            yield log
        finally:
            log.seek(0)
            print(said := log.read(), end="", file=sys.stderr)
    require("Traceback (most recent call last)" not in said, "a traceback was printed")


def require(condition: object, otherwise: str) -> None:
    if not condition:
        sys.exit(f"The rehearsal failed: {otherwise}.")


def require_model(reading: dict[str, Any]) -> None:
    """The rules answer easy questions just as well, so a right answer does not show that the model loaded."""
    by_model = reading["source"] == "learned" and reading["task_probs"] and not reading["warnings"]
    require(by_model, f"the trained model did not read the question ({reading['warnings']})")


def check_package(user: User) -> None:
    assets = Path(user.output("python", "-c", "from satquery.locations import ASSETS; print(ASSETS)").strip())
    require("site-packages" in assets.parts, f"the examples came from {assets}, not from the installed package")
    asked = "What changed between these two dates?", assets / "flood_before.tif", assets / "flood_after.tif", "--json"
    decision = json.loads(user.output("satquery", "route", *asked))
    require_model(decision["reading"])
    require(decision["dispatch"]["task"] == "change", f"route chose {decision['dispatch']['task']}")
    report = json.loads(user.output("satquery", "ask", *asked, "--out", user.folder / "out"))
    require_model(report["reading"])
    result = report["results"][0]
    require(result["status"] == "ok" and result["figures"]["area_ha"] > 0, f"ask answered {result['answer']!r}")
    require(Path(result["files"]["mask"]).is_file(), "ask wrote no mask")
    _check_land_cover(user, assets / "flood_before.tif", "satquery")
    _check_zones_and_marks(user, assets / "flood_after.tif")
    with user.serving("satquery", "serve"), _visit() as page:
        _tour(page)


def _check_land_cover(user: User, image: Path, *command: str) -> None:
    """The rules would give a figure too, so the method must be the shipped network."""
    result = json.loads(user.output(*command, "ask", _COVER_QUESTION, image, "--json"))["results"][0]
    require(result["status"] == "ok" and result["value"] > 0, f"the land cover question gave {result['answer']!r}")
    require(_COVER_METHOD in result["method"], f"cropland was found by {result['method']}")
    print(f"{result['answer']} Method: {result['method']}.", flush=True)
    refusal = user.refusal(*command, "train", "--out", Path(user.environment["HOME"]) / "model")
    require(refusal.count("\n") == 1 and '[train]"' in refusal, f"without its extra, train said {refusal!r}")


def _check_zones_and_marks(user: User, image: Path) -> None:
    """These need the libraries for vector files, which a plain question does not load."""

    def collection(name: str, features: list[tuple[dict[str, str], str, list[Any]]]) -> Path:
        listed = [
            {"type": "Feature", "properties": properties, "geometry": {"type": kind, "coordinates": coordinates}}
            for properties, kind, coordinates in features
        ]
        (path := user.folder / name).write_text(json.dumps({"type": "FeatureCollection", "features": listed}))
        return path

    rings = {name: [[w, 46.6], [e, 46.6], [e, 46.8], [w, 46.8], [w, 46.6]] for name, (w, e) in _HALVES.items()}
    zones = collection("zones.geojson", [({"name": name}, "Polygon", [ring]) for name, ring in rings.items()])
    marks = collection("marks.geojson", [({"label": "yes"}, "Point", [20.412, 46.691])])
    asked = "How many hectares of water are in each zone?", image, "--zones", zones, "--marks", marks
    report = json.loads(user.output("satquery", "ask", *asked, "--out", user.folder / "out", "--json"))
    result, folder = report["results"][0], Path(report["files"]["json"]).parent
    require(all(name in str(result["table"]) for name in _HALVES), f"the zones gave {result['answer']!r}")
    require(len(result["marks"]) == 1, f"the mark taught nothing ({result['warnings']})")
    require(Path(result["files"]["geopackage"]).is_file(), "ask wrote no GeoPackage")
    require(len(json.loads(user.output("satquery", "sample", folder, "-n", "40", "--json"))) == 40, "sample failed")


def check_space(user: User, zerogpu: bool) -> None:
    require(not user.output("find", ".", "-writable"), "the checkout can be written to")
    user.environment |= {"SYSTEM": "spaces", "SPACE_ID": "rehearsal/satquery"}
    if not zerogpu:
        user.output("python", "-c", _LOAD_VISION)
        _check_land_cover(user, user.folder / "assets/flood_before.tif", "python", "-m", "satquery")
        with user.serving("python", "app.py"), _visit() as page:
            _tour(page)
        return
    with _scheduler() as (address, calls):
        user.environment |= {"SPACES_ZERO_GPU": "true", "SPACES_ZERO_DEVICE_API_URL": address}
        with user.serving("python", "-c", _APP_ON_ZEROGPU), _visit() as page:
            _run_example(page, "Describe", "A small model's opinion")  # torch, in a worker
    require(calls == ["/startup-report"], f"ZeroGPU should hear of the start and nothing else, but heard {calls}")


def _tour(page: Page) -> None:
    """Use each part of the page that brings files or libraries of its own: the map, zones, teaching and the tabs."""
    _run_example(page, "Question", "%")
    ask(page, _COVER_QUESTION)
    expect(page.locator("#reading")).to_contain_text("cropland")
    answered(page, "ha of cropland")
    expect(page.locator("#answer")).to_contain_text(_COVER_METHOD)
    _run_example(page, "Map change", " ha")
    expect(page.locator("#map .leaflet-tile-loaded").first).to_be_visible()
    page.get_by_role("button", name="Draw zones").click()
    for corner in (60, 60), (320, 320):
        page.mouse.click(*spot(page, *corner, size=_EXAMPLE_PX))
    expect(page.locator("#layers")).to_contain_text("1 zone: Zone 1")
    ask(page, "How many hectares were flooded in each zone?")
    expect(page.locator("#dispatch [data-task='change_vqa']")).to_be_visible()
    answered(page, "Zone 1")
    page.get_by_role("button", name="Teach").click()
    page.locator("#map .teaching").get_by_role("button", name="Yes").click()
    page.mouse.click(*spot(page, 300, 100, size=_EXAMPLE_PX))
    expect(page.locator("#answer .sentence")).to_contain_text("1 mark")
    current(page)
    page.get_by_role("tab", name="Encoders").click()
    expect(page.get_by_role("tabpanel").get_by_text("MiniLM").locator("visible=true").first).to_be_visible()


def _run_example(page: Page, label: str, expected: str) -> None:
    require(not page.locator("#header .callout").count(), f"the page warns: {page.locator('#header').inner_text()}")
    page.get_by_role("button", name=label, exact=True).click()
    expect(page.locator("#reading")).to_contain_text("Decided by the model")
    expect(page.locator("#dispatch [data-rule='as_asked']")).to_be_visible()
    page.locator("#run").click()
    outcome = page.locator("#answer .sentence, #answer [role=alert]:not(:empty)").first
    expect(outcome).to_be_visible()
    current(page)  # until then, the answer before it is shown
    require(expected in outcome.inner_text(), f"{label} answered {outcome.inner_text()!r}")


@contextmanager
def _visit() -> Iterator[Page]:
    expect.set_options(timeout=1000 * _PATIENCE_SECONDS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=next(filter(None, map(shutil.which, _BROWSERS)), None))
        page, faults = browser.new_page(viewport={"width": 1366, "height": 768}), []
        page.set_default_timeout(1000 * _PATIENCE_SECONDS)
        page.on("pageerror", lambda error: faults.append(error.message))
        page.goto(f"http://127.0.0.1:{_PORT}")
        expect(page.locator("#probabilities .js-plotly-plot")).to_be_visible()
        yield page
        require(not faults, f"the page's scripts failed ({faults})")


@contextmanager
def _scheduler() -> Iterator[tuple[str, list[str]]]:
    """A stand-in for the service that the `spaces` package reports to."""
    calls: list[str] = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            calls.append(self.path)
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", calls
        server.shutdown()


def _listening() -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", _PORT)) == 0


def main(kind: str, folder: Path, home: Path, prefix: list[str]) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the app is stopped too
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    environment = {
        "PATH": f"{folder / 'env/bin'}:{os.defpath}",
        "HOME": str(home),
        "TMPDIR": str(home),
        "HF_HUB_CACHE": str(folder / "hub"),
        "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),  # the environment is installed without any
    }
    user = User(prefix, folder / "space" if kind == "space" else home, environment)
    require(user.output("id", "-u").strip() != "0", "the app would run as root")
    require(not user.output("python", "-c", _FIND_EXTRA).strip(), "the environment has the training extra")
    if kind == "space":
        check_space(user, zerogpu=home.name == "zerogpu")
    else:
        check_package(user)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:])
