"""Routing under load: many visitors question a server on this machine while two analyses run.

It fails on any error or crossed answer, or if routing's p95 is over 10 times that of the same visitors one at a time.
With --typing, the visitors type into the page instead of calling the API, and pause after every key.
"""

import argparse
import json
import os
import random
import re
import socket
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from html import unescape
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

import brotli
import httpx
import numpy as np
import psutil
from analysis_speed import tiled
from measure import machine

import satquery
from satquery.corpus.rows import load_corpus
from satquery.locations import ASSETS

CHANGE = "What changed between these two dates?"
MAX_SLOWDOWN = 10


class Visitor:
    """Speaks the page's own protocol. With httpx or gradio_client, the visitors would take the server's cores."""

    headers = {"Content-Type": "application/json"}  # noqa: RUF012

    def __init__(self, address: str, images: list[Path]) -> None:
        self.http, self.session = HTTPConnection(urlsplit(address).netloc, timeout=120), uuid.uuid4().hex
        with httpx.Client(base_url=address, timeout=120) as setup:
            self.config = setup.get("/config").json()
            sent = [setup.post("/gradio_api/upload", files={"files": (p.name, p.read_bytes())}) for p in images]
        self.images = [{"path": each.json()[0], "meta": {"_type": "gradio.FileData"}} for each in sent]
        self.images += [None] * (2 - len(images))
        self.endpoints = {each["api_name"]: each for each in self.config["dependencies"]}
        self.traffic = np.zeros(3, int)  # requests, and the bytes of their bodies and of their replies' bodies

    def send(self, method: str, path: str, body: bytes | None = None) -> str:
        self.http.request(method, f"/gradio_api/{path}", body, self.headers)
        response = self.http.getresponse()
        sent = response.read()
        self.traffic += 1, len(body or b""), len(sent)
        text = (brotli.decompress(sent) if response.getheader("Content-Encoding") == "br" else sent).decode()
        if response.status != 200:
            raise RuntimeError(text)
        return text

    def outputs(self, listener: dict[str, Any], data: list[Any], **more: Any) -> list[Any]:
        body = json.dumps({"data": data, "fn_index": listener["id"], "session_hash": self.session, **more}).encode()
        if not listener["queue"]:
            return json.loads(self.send("POST", "run/predict", body))["data"]
        self.send("POST", "queue/join", body)
        lines = self.send("GET", f"queue/data?session_hash={self.session}").split("\n")
        done = next(json.loads(line[5:]) for line in lines if '"process_completed"' in line)
        if not done["success"]:
            raise RuntimeError(done["output"])
        return done["output"]["data"]

    def call(self, name: str, question: str) -> dict[str, Any]:
        with closing(self.http):  # the server drops a connection that has been idle for long
            return self.outputs(self.endpoints[name], [question, *self.images])[0]

    def is_own(self, reply: dict[str, Any], question: str, names: list[str]) -> bool:
        return (reply["question"], [asset["name"] for asset in reply["assets"]]) == (question, names)


class Typist(Visitor):
    """A call is a keystroke: every listener of the question, and then the check of the answer that a pause brings."""

    headers = Visitor.headers | {"Accept-Encoding": "br"}  # as a browser asks

    def __init__(self, address: str, images: list[Path]) -> None:
        super().__init__(address, images)
        parts = {each["id"]: each["props"] for each in self.config["components"]}
        named = {props.get("elem_id"): key for key, props in parts.items()}
        self.box, self.values = named["question"], {key: props.get("value") for key, props in parts.items()}
        slots = [key for key, props in parts.items() if "slot-files" in (props.get("elem_classes") or ())]
        self.values |= {key: [image] for key, image in zip(slots, self.images, strict=True) if image}
        self.listeners = [
            each
            for event in ([self.box, "change"], [named["stale"], "input"])
            for each in self.config["dependencies"]
            if each["backend_fn"] and event in each["targets"]
        ]

    def call(self, name: str, question: str) -> dict[str, Any]:
        self.values[self.box] = question
        with closing(self.http):
            replies = [
                self.outputs(each, [self.values[key] for key in each["inputs"]], event_data={"revision": 0})
                for each in self.listeners
            ]
        return {"reading": replies[0][0]["props"]["view"], "dispatch": replies[1][0]}

    def is_own(self, reply: dict[str, Any], question: str, names: list[str]) -> bool:
        read = json.loads(unescape(reply["reading"].partition("data-words='")[2].partition("'")[0]))["question"]
        return read == question and re.findall(r'class="now"><small>(\d)', reply["dispatch"]) == [str(len(names))]


def visit(
    visitor: Visitor, name: str, expected: list[tuple[str, list[str]]], until: float, pause: float
) -> list[tuple]:
    """For each request: its seconds, and whether it was right, crossed or an error."""
    log: list[tuple] = []
    while time.monotonic() < until:
        question, names = expected[len(log) % len(expected)]
        start = time.monotonic()
        try:
            reply = visitor.call(name, question)
            outcome = "right" if visitor.is_own(reply, question, names) else "crossed"
            outcome = outcome if all(result["status"] == "ok" for result in reply.get("results", ())) else "error"
        except (HTTPException, OSError, RuntimeError, StopIteration):
            outcome = "error"
        log.append((time.monotonic() - start, outcome))
        time.sleep(pause)
    return log


def cpu_seconds(processes: list[psutil.Process]) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in processes)


def run(address: str, server: psutil.Process, folder: Path, options: argparse.Namespace) -> bool:
    questions, scenes = (
        [row.text for row in load_corpus()],
        sorted(set(ASSETS.glob("*.tif")) - set(ASSETS.glob("valley_*"))),
    )
    random.Random(0).shuffle(questions)  # so that the lone visitor and the crowd ask the same kinds of question
    routers = []
    for number in range(options.visitors):
        images = (scenes * 2)[number % len(scenes) :][: number % 3]
        names = [satquery.inspect(path).name for path in images]
        asked = questions[number :: options.visitors]
        if options.typing:  # each is in the middle of a question at the start, or all would be typing the same words
            asked = [whole[:end] for whole in asked for end in range(1, len(whole) + 1)][10 + number :]
        routers.append(((Typist if options.typing else Visitor)(address, images), "route", [(q, names) for q in asked]))
    pair = [tiled(name, 2000, folder) for name in ("flood_before", "flood_after")]
    analysts = [(Visitor(address, pair), "ask", [(CHANGE, [path.name for path in pair])]) for _ in range(2)]

    for visitor, name, expected in routers + analysts:
        visitor.call(name, expected[-1][0])  # opens its images, or starts a worker
    alone, traffic, idle = [], sum(each[0].traffic for each in routers), cpu_seconds([server])
    for turn in range(6):
        for visitor, name, expected in routers:
            start = time.monotonic()
            visitor.call(name, expected[-2 - turn][0])
            alone.append(time.monotonic() - start)
    requests, up, down = (sum(each[0].traffic for each in routers) - traffic) / len(alone)
    unit, cost = "keystroke" if options.typing else "route", 1000 * (cpu_seconds([server]) - idle) / len(alone)
    print(f"A lone {unit}: {requests:.0f} requests, {up:,.0f} bytes up, {down:,.0f} down, {cost:.1f} ms of CPU")

    serving = [server, *(child for child in server.children() if child.nice() == server.nice())]  # not the workers
    until, memory, spent = time.monotonic() + options.seconds, [], cpu_seconds(serving)
    with ThreadPoolExecutor(len(routers) + 2) as pool:
        jobs = [pool.submit(visit, *each, until, options.pause) for each in routers + analysts]
        while time.monotonic() < until:
            time.sleep(1)
            workers = [child for child in server.children() if child not in serving]
            memory.append([sum(each.memory_info().rss for each in group) for group in (serving, workers)])
        logs = [job.result() for job in jobs]
    spent = cpu_seconds(serving) - spent

    routed = [seconds for log in logs[:-2] for seconds, _ in log]
    outcomes = [outcome for log in logs for _, outcome in log]
    p50, p95 = np.percentile(routed, [50, 95])
    analysed = len(outcomes) - len(routed)
    print(f"{options.visitors} visitors for {options.seconds} s: {len(routed):,} {unit}s, {analysed} analyses")
    print(f"{outcomes.count('error')} errors, {outcomes.count('crossed')} crossed answers")
    lone = np.percentile(alone, 95)
    print(f"Routing p50 {1000 * p50:.0f} ms, p95 {1000 * p95:.0f} ms")
    print(f"A lone visitor's p50 is {1000 * np.median(alone):.0f} ms, and p95 {1000 * lone:.0f} ms")
    print(f"The crowd's p95 is {p95 / lone:.1f}× that (at most {MAX_SLOWDOWN}×)")
    print(f"The server and its second reader spent {1000 * spent / len(routed):.1f} ms of CPU for each {unit}")
    for name, used in zip(("Server and second reader", "Workers"), np.transpose(memory) / 1e6, strict=True):
        print(f"{name}, peak MB by quarter:", ", ".join(f"{part.max():.0f}" for part in np.array_split(used, 4)))
    return set(outcomes) == {"right"} and p95 <= MAX_SLOWDOWN * lone


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=50, choices=range(3, 101), metavar="3-100")
    parser.add_argument("--seconds", type=int, default=120, choices=range(8, 601), metavar="8-600")
    parser.add_argument("--pause", type=float, default=0.5, help="seconds between a visitor's questions")
    parser.add_argument("--typing", action="store_true", help="time the page's keystrokes, not the API's route")
    options = parser.parse_args()
    print(machine())
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    with TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "satquery", "serve", "--host", "127.0.0.1", "--port", str(port)]
        server = psutil.Popen(command, env=os.environ | {"GRADIO_TEMP_DIR": scratch}, stdout=subprocess.DEVNULL)
        try:
            httpx.Client(transport=httpx.HTTPTransport(retries=9)).get(address)  # retries back off for two minutes
            passed = run(address, server, Path(scratch), options)
        finally:
            server.terminate()
            server.wait(30)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
