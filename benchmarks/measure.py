"""Timing and printing that the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

SCRIPT = Path(sys.executable).with_name("evidence-ledger")


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def interleaved(rounds: int, *works: Callable[[], object]) -> list[float]:
    """The median seconds of each, taking turns so that a slow spell of the machine hits all alike."""
    samples = [[seconds(work) for work in works] for _ in range(rounds)]
    return [median(column) for column in zip(*samples, strict=True)]


def peak_megabytes(*arguments: object) -> float:
    """The peak resident memory of one command."""
    # A child's peak starts from its parent's size, so a small process stands between.
    probe = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = subprocess.check_output([sys.executable, "-S", "-c", probe, SCRIPT, *map(str, arguments)])
    return int(peak) / (1024 * 1024 if os.uname().sysname == "Darwin" else 1024)


def show(measure: str, result: str) -> None:
    print(f"{measure:<36} {result}", flush=True)


def show_rates(measure: str, events: int, ours: float, theirs: float, other: str = "peer") -> None:
    show(measure, f"{events / ours:,.0f}/s; {other} {events / theirs:,.0f}/s; ratio {theirs / ours:.2f}")
