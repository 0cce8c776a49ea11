"""Time and peak memory of Python code in a fresh process, imports included."""

import os
import platform
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Linux carries a parent's peak over to its child in ru_maxrss, so there the child reads its own high-water mark.
_REPORT_PEAK = """
import pathlib, resource, sys
if sys.platform == "linux":
    print(int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024)
else:
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_mb: float
    output: str  # what the code printed


def measure(code: str, *arguments: object, repeats: int = 1) -> Measurement:
    """Run `code` with `arguments` as sys.argv[1:]. Gives the run of median time, with the highest peak of all."""
    runs = [_run(code, arguments) for _ in range(repeats)]
    median = statistics.median_low(run.seconds for run in runs)
    output = next(run.output for run in runs if run.seconds == median)
    return Measurement(median, max(run.peak_mb for run in runs), output)


def machine() -> str:
    """A line to print beside any figures."""
    return (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}, "
        f"load {os.getloadavg()[0]:.1f}"
    )


def _run(code: str, arguments: tuple[object, ...]) -> Measurement:
    command = [sys.executable, "-c", code + _REPORT_PEAK, *map(str, arguments)]
    start = time.perf_counter()
    printed = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout
    seconds = time.perf_counter() - start
    output, _, peak = printed.rstrip().rpartition("\n")
    return Measurement(seconds, int(peak) / 1e6, output)
