"""Routing under load: many visitors question a server on this machine while two analyses run.

It fails on any error or crossed answer, or if routing's p95 is over 10 times that of the same visitors one at a time.
"""

import argparse
import json
import os
import random
import socket
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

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

    def __init__(self, address: str, images: list[Path]) -> None:
        self.http, self.session = HTTPConnection(urlsplit(address).netloc, timeout=120), uuid.uuid4().hex
        with httpx.Client(base_url=address, timeout=120) as setup:
            self.endpoints = {each["api_name"]: each["id"] for each in setup.get("/config").json()["dependencies"]}
            sent = [setup.post("/gradio_api/upload", files={"files": (p.name, p.read_bytes())}) for p in images]
        self.images = [{"path": each.json()[0], "meta": {"_type": "gradio.FileData"}} for each in sent]
        self.images += [None] * (2 - len(images))

    def send(self, method: str, path: str, body: bytes | None = None) -> str:
        self.http.request(method, f"/gradio_api/queue/{path}", body, {"Content-Type": "application/json"})
        response = self.http.getresponse()
        text = response.read().decode()
        if response.status != 200:
            raise RuntimeError(text)
        return text

    def call(self, name: str, question: str) -> dict[str, Any]:
        body = {"data": [question, *self.images], "fn_index": self.endpoints[name], "session_hash": self.session}
        with closing(self.http):  # the server drops a connection that has been idle for long
            self.send("POST", "join", json.dumps(body).encode())
            lines = self.send("GET", f"data?session_hash={self.session}").split("\n")
        done = next(json.loads(line[5:]) for line in lines if '"process_completed"' in line)
        if not done["success"]:
            raise RuntimeError(done["output"])
        return done["output"]["data"][0]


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
            outcome = (
                "right" if (reply["question"], [a["name"] for a in reply["assets"]]) == (question, names) else "crossed"
            )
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
        routers.append((Visitor(address, images), "route", [(q, names) for q in questions[number :: options.visitors]]))
    pair = [tiled(name, 2000, folder) for name in ("flood_before", "flood_after")]
    analysts = [(Visitor(address, pair), "ask", [(CHANGE, [path.name for path in pair])]) for _ in range(2)]

    for visitor, name, expected in routers + analysts:
        visitor.call(name, expected[-1][0])  # opens its images, or starts a worker
    alone = []
    for turn in range(6):
        for visitor, name, expected in routers:
            start = time.monotonic()
            visitor.call(name, expected[-2 - turn][0])
            alone.append(time.monotonic() - start)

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
    print(f"{options.visitors} visitors for {options.seconds} s: {len(routed):,} routes, {analysed} analyses")
    print(f"{outcomes.count('error')} errors, {outcomes.count('crossed')} crossed answers")
    lone = np.percentile(alone, 95)
    print(f"Routing p50 {1000 * p50:.0f} ms, p95 {1000 * p95:.0f} ms")
    print(f"A lone visitor's p95 is {1000 * lone:.0f} ms, so that is {p95 / lone:.1f}× (at most {MAX_SLOWDOWN}×)")
    print(f"The server and its second reader spent {1000 * spent / len(routed):.1f} ms of CPU for each route")
    for name, used in zip(("Server and second reader", "Workers"), np.transpose(memory) / 1e6, strict=True):
        print(f"{name}, peak MB by quarter:", ", ".join(f"{part.max():.0f}" for part in np.array_split(used, 4)))
    return set(outcomes) == {"right"} and p95 <= MAX_SLOWDOWN * lone


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=50, choices=range(3, 101), metavar="3-100")
    parser.add_argument("--seconds", type=int, default=120, choices=range(8, 601), metavar="8-600")
    parser.add_argument("--pause", type=float, default=0.5, help="seconds between a visitor's questions")
    options = parser.parse_args()
    print(machine())
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    with TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "satquery", "serve", "--host", "127.0.0.1", "--port", str(port)]
        server = psutil.Popen(command, env=os.environ | {"GRADIO_TEMP_DIR": scratch}, stdout=subprocess.DEVNULL)
        try:
            httpx.Client(transport=httpx.HTTPTransport(retries=8)).get(address)  # retries back off for two minutes
            passed = run(address, server, Path(scratch), options)
        finally:
            server.terminate()
            server.wait(30)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
