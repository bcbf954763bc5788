"""What 100 followers cost one writer: in its own process, and through the service. All data is synthetic."""

import multiprocessing
import re
import subprocess
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median

import workload
from measure import SCRIPT, show

from evidence_ledger import Ledger

FOLLOWERS = 100
Followers = Callable[[Ledger, str, int, str | None], AbstractContextManager[object]]


def main(quick: bool) -> None:
    with tempfile.TemporaryDirectory(prefix="evidence-ledger-bench-") as folder:
        _compare("threads", str(Path(folder, "library.db")), _in_threads, quick)
        with _served(Path(folder, "served.db")) as url:
            _compare("service", url, _in_another_process, quick)


def _compare(name: str, location: str, followers: Followers, quick: bool) -> None:
    """The three cases take turns. Those of a quiet run wait throughout, and the others get every entry."""
    events = workload.events(10**9)
    rates: dict[str, list[float]] = {"alone": [], "of a quiet run": [], "of every entry": []}
    for _ in range(1 if quick else 3):
        for case, found in rates.items():
            with Ledger.open(location) as ledger:
                size, run = ledger.append(next(events)).seq, "quiet" if "quiet" in case else None
                with nullcontext() if case == "alone" else followers(ledger, location, size, run):
                    found.append(_rate(ledger, events, 0.5 if quick else 3))
    alone = median(rates.pop("alone"))
    for case, found in rates.items():
        rate = median(found)
        show(f"Followers {case}, {name}", f"{rate:,.0f}/s; alone {alone:,.0f}/s; ratio {rate / alone:.2f}")


def _rate(ledger: Ledger, events: Iterator[workload.Event], duration: float) -> float:
    start, appended = time.perf_counter(), 0
    while (taken := time.perf_counter() - start) < duration:
        ledger.append(next(events))
        appended += 1
    return appended / taken


@contextmanager
def _in_threads(ledger: Ledger, _: str, after: int, run: str | None) -> Iterator[None]:
    threads = _following(ledger, after, run)
    yield
    assert all(thread.is_alive() for thread in threads)
    ledger.close()
    for thread in threads:
        thread.join()


@contextmanager
def _in_another_process(_: Ledger, url: str, after: int, run: str | None) -> Iterator[None]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_follow, args=(url, after, run, theirs))
    process.start()
    try:
        ours.recv()
        yield
        ours.send("Are all there?")
        assert ours.recv()
    finally:
        process.kill()
        process.join()


def _follow(url: str, after: int, run: str | None, parent: Connection) -> None:
    """Each has a client of its own, as separate programs would, so only the service paces them."""
    threads = [one for _ in range(FOLLOWERS) for one in _following(Ledger.open(url), after, run, 1)]
    time.sleep(1)
    parent.send("They wait.")
    parent.recv()
    parent.send(all(thread.is_alive() for thread in threads))


def _following(ledger: Ledger, after: int, run: str | None, count: int = FOLLOWERS) -> list[threading.Thread]:
    threads = [
        threading.Thread(target=deque, args=(ledger.follow(after=after, run=run), 0), daemon=True)
        for _ in range(count)
    ]
    for thread in threads:
        thread.start()
    return threads


@contextmanager
def _served(path: Path) -> Iterator[str]:
    command = [SCRIPT, "--ledger", path, "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as service, ExitStack() as stack:
        stack.callback(service.terminate)
        yield re.search(r"http://\S+", service.stderr.readline())[0]
