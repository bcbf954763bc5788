"""Each call of a hook has a deadline and a scratch folder, and leaves a trace for `doctor`.

A hook locks a file in its folder, and writes there that it is at work. If that file says so and is not
locked, the hook was killed.
"""

import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ...ledger.stores.waiting import exclusively, lock_at_once
from ..git.tree import one_look
from ..home import Checkout

DEADLINE_SECONDS = 25.0
"""The settings that we write have the tool kill a hook after 30 seconds or more."""
UNKNOWN = "unknown"
"""Stands for the tool, in the trace of input that we do not know."""
_LONG_OVER_SECONDS = 600
_ENDINGS = [number for number in signal.Signals if number.name in ("SIGALRM", "SIGTERM", "SIGHUP")]


class Firing(NamedTuple):
    at: float
    failure: str = ""


class CutShort(Exception):
    """It is no error of the ledger's, so nothing on the way takes it for one that it may pass over."""


@contextmanager
def deadline() -> Iterator[None]:
    """Time that runs out, or a request to end, unwinds the hook. Windows has no such signals."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return

    def cut_short(number: int, _: object) -> None:
        is_late = number == signal.SIGALRM
        raise CutShort(f"it took more than {DEADLINE_SECONDS:g} seconds" if is_late else "it was told to end")

    handlers = {number: signal.signal(number, cut_short) for number in _ENDINGS}
    timer = signal.setitimer(signal.ITIMER_REAL, DEADLINE_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        for number, handler in handlers.items():
            signal.signal(number, handler)


@contextmanager
def firing(checkout: Checkout, tool: str, event: str) -> Iterator[None]:
    home, name = checkout.make_home(), f"{tool}.{event}"
    _sweep(home)
    scratch = home / "running" / f"{os.urandom(8).hex()}.{name}"
    try:
        scratch.mkdir(parents=True)
        (lock := scratch / "lock").touch()
        with exclusively(lock), one_look(scratch, home / "large-files.json"):
            lock.write_text("at work")
            try:
                yield
            finally:
                lock.write_text("")
    except Exception as error:
        mark_failure(home, name, cause(error))
        raise
    else:
        _mark(home / "fired" / name, "")
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def mark_failure(home: Path, name: str, why: str) -> None:
    _mark(home / "failed" / name, why)


def last(checkout: Checkout) -> dict[str, dict[str, list[Firing]]]:
    """By tool, and then by event: the last call that went well and the last that did not, oldest first."""
    found: dict[str, dict[str, list[Firing]]] = {}
    if home := checkout.home:
        _sweep(home)
        for path in sorted((*home.glob("fired/*.*"), *home.glob("failed/*.*")), key=os.path.getmtime):
            call = Firing(path.stat().st_mtime, path.read_text(encoding="utf-8"))
            found.setdefault(path.stem, {}).setdefault(path.suffix[1:], []).append(call)
    return found


def cause(error: Exception) -> str:
    return str(error) or type(error).__name__


def _sweep(home: Path) -> None:
    for folder in home.glob("running/*"):
        with suppress(FileNotFoundError):  # its hook, or another that sweeps, has removed it meanwhile
            if folder.stat().st_mtime < time.time() - _LONG_OVER_SECONDS or _is_deserted(folder):
                mark_failure(home, folder.name.partition(".")[2], "it was killed before it ended")
                shutil.rmtree(folder, ignore_errors=True)


def _is_deserted(folder: Path) -> bool:
    with (folder / "lock").open("rb") as lock:
        return sys.platform != "win32" and lock_at_once(lock.fileno()) and bool(lock.read())


def _mark(path: Path, text: str) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode(errors="replace"))
    os.utime(path)
