"""Ends a command together with all that it started, and handles the signals that ask us to stop."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

_STOPS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def end(process: subprocess.Popen[bytes], mark: str | None = None) -> None:
    """Its descendants are found by its process group, if it leads one.

    Where there is a /proc, they are also found by `mark`: a `NAME=VALUE` in this command's environment alone.
    """
    if sys.platform == "win32":  # it has no process groups to signal
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        process.wait()
        return
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
    # All are halted first. Otherwise a shell whose child is killed would go on to its next step.
    halted: set[int] = set()
    try:
        while mark and (strays := set(_carrying(os.fsencode(mark))) - halted):
            halted |= strays
            _send(signal.SIGSTOP, strays)
    finally:
        _send(signal.SIGKILL, halted)


def _send(number: int, processes: Iterable[int]) -> None:
    for process in processes:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(process, number)


def interruptible() -> AbstractContextManager[None]:
    """A request to end unwinds the block as Ctrl-C does."""
    return handling(signal.default_int_handler)


@contextmanager
def stops_deferred() -> Iterator[None]:
    """A second Ctrl-C must not cut the clean-up short."""
    received: list[object] = []
    with handling(lambda number, _: received.append(number)):
        yield
    if received:
        raise KeyboardInterrupt


@contextmanager
def handling(handler: Callable[[int, Any], Any], signals: Iterable[int] = _STOPS) -> Iterator[None]:
    """Only the main thread is sent signals, and only it may handle them."""
    stops = signals if threading.current_thread() is threading.main_thread() else ()
    before = {n: signal.signal(n, handler) for n in stops if signal.getsignal(n) != signal.SIG_IGN}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


def _carrying(mark: bytes) -> Iterator[int]:
    """Any of them may end at any moment, so each is touched only where that is no error."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if mark in (process / "environ").read_bytes().split(b"\0"):
                yield int(process.name)
