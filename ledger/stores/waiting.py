"""No wait for a ledger is endless or silent."""

import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from ...errors import Unavailable, UsageError
from ..notices import warn

if sys.platform != "win32":
    import fcntl

DEFAULT_SECONDS = 60.0
WRITER = "another writer, which may be suspended or in a long transaction"
_MAX_SECONDS = 1_000_000  # SQLite and PostgreSQL both count milliseconds in 32 bits
_QUIET_SECONDS = 5.0
_writers: set[tuple[str, int, int]] = set()
T = TypeVar("T")


def seconds_to_wait(given: float | None) -> float:
    """What the program asked for, or else the environment."""
    asked = given if given is not None else os.environ.get("EVIDENCE_LEDGER_WAIT") or DEFAULT_SECONDS
    try:
        seconds = float(asked)
    except ValueError:
        seconds = math.nan
    if not seconds >= 0:
        raise UsageError(f"wait and EVIDENCE_LEDGER_WAIT are a number of seconds, not {asked!r:.40}")
    return min(seconds, _MAX_SECONDS)


class Blocked(Exception):
    """Something passing stands in the way. Its text follows the words "waiting for"."""


class Deadline:
    """The time that one read or write may spend on all of its waits."""

    def __init__(self, seconds: float, location: str) -> None:
        self.seconds, self.location = seconds, location
        self._start = time.monotonic()
        self._has_spoken = False

    def wait(self, is_ready: Callable[[float], bool], what: str) -> None:
        """`is_ready` may block for the seconds that it is given."""
        while not is_ready(self._next_pause()):
            self._go_on(what)

    def retry(self, attempt: Callable[[], T]) -> T:
        """Until it no longer raises Blocked."""
        pause = 0.001
        while True:
            try:
                return attempt()
            except Blocked as blocked:
                self._go_on(str(blocked))
            time.sleep(min(pause, self._next_pause()))
            pause = min(pause * 2, 0.1)

    def passed(self, what: str) -> Unavailable:
        return Unavailable(
            f"{self.location}: gave up after {self.seconds:g} s of waiting for {what}. "
            "Nothing was recorded. EVIDENCE_LEDGER_WAIT sets the seconds."
        )

    def _next_pause(self) -> float:
        until = self.seconds if self._has_spoken else min(self.seconds, _QUIET_SECONDS)
        return max(0.0, self._start + until - time.monotonic())

    def _go_on(self, what: str) -> None:
        waited = time.monotonic() - self._start
        if waited >= self.seconds:
            raise self.passed(what) from None
        if waited >= _QUIET_SECONDS and not self._has_spoken:
            self._has_spoken = True
            warn(f"{self.location}: waiting up to {self.seconds:g} s for {what}")


class Turn:
    """Lets one thread of a store write at a time. `place` is the same for all stores of one ledger."""

    def __init__(self, place: str, seconds: float, location: str) -> None:
        self._place, self.seconds, self._location = place, seconds, location
        self._locks: dict[int, threading.Lock] = {}  # by process: a fork leaves a lock's holder behind

    def deadline(self) -> Deadline:
        """For a write that begins now."""
        return Deadline(self.seconds, self._location)

    @contextmanager
    def if_free(self) -> Iterator[bool]:
        """Takes the turn unless that means waiting, and gives whether it did."""
        lock = self._locks.setdefault(os.getpid(), threading.Lock())
        is_free = lock.acquire(blocking=False)
        try:
            yield is_free
        finally:
            if is_free:
                lock.release()

    def is_taken(self) -> bool:
        """It may be out of date as soon as it is known."""
        lock = self._locks.get(os.getpid())
        return lock is not None and lock.locked()

    def is_held_here(self) -> bool:
        """Whether this thread is inside a write to the ledger, through any store."""
        return (self._place, os.getpid(), threading.get_ident()) in _writers

    @contextmanager
    def taken(self, deadline: Deadline) -> Iterator[None]:
        process = os.getpid()
        if (writer := (self._place, process, threading.get_ident())) in _writers:
            raise Unavailable(
                f"cannot write to {deadline.location} from inside a write to it, such as the generator "
                "of `append_many`: it would wait for itself. Yield the event, or append it afterwards."
            )
        lock = self._locks.get(process) or self._locks.setdefault(process, threading.Lock())
        deadline.wait(lambda seconds: lock.acquire(timeout=seconds), WRITER)
        try:
            _writers.add(writer)
            yield
        finally:
            _writers.discard(writer)
            lock.release()


@contextmanager
def exclusively(path: str | os.PathLike[str], wait: float | None = None) -> Iterator[None]:
    """Locks a file that exists, against others who lock it."""
    with open(path, "rb") as file:
        if sys.platform == "win32":
            yield
            return

        def lock() -> None:
            if not lock_at_once(file.fileno()):
                raise Blocked("another process that uses it")

        Deadline(seconds_to_wait(wait), os.fspath(path)).retry(lock)
        try:
            yield
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)


def lock_at_once(file: int) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
