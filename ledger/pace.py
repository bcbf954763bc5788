"""What the followers of one open ledger share, so that however many they are, they hold up no writer.

No commit tells them anything, so a writer in any process counts alike. While they wait, one of them looks
for all. They look one at a time, and each look is paid for with a rest before the next.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

POLL_SECONDS = 0.05
_APART_SECONDS = 0.0025  # so that a crowd that only waits wakes 400 times a second at most
_REST = 5
"""For each second of processor time, so that followers take a sixth of one core at most."""


class Pace:
    """Only a turn is locked. Any other update that is lost costs one look, or delays it by one poll."""

    def __init__(self) -> None:
        self.has_ended = False
        self._rested_at = self._looked_at = self._last_waking = 0.0
        self._end: tuple[int, str | None] = 0, None
        self._turns: dict[int, threading.Lock] = {}  # by process: a fork leaves a lock's holder behind

    def pause(self) -> float:
        """The seconds after which one who has caught up should ask `is_due`."""
        now = time.monotonic()
        self._last_waking = max(self._last_waking + _APART_SECONDS, now + POLL_SECONDS)
        return self._last_waking - now

    def is_due(self, size: int, last_hash: str | None) -> bool:
        """Whether one who has caught up should look: another saw a change, or nobody has looked lately."""
        if self._end not in ((size, last_hash), (size, None)):
            return True
        if is_stale := time.monotonic() - self._looked_at >= POLL_SECONDS:
            self._looked_at = time.monotonic()
        return is_stale

    def saw(self, size: int, last_hash: str | None) -> None:
        """A look that stopped short of the log's end knows only its size."""
        self._end, self._looked_at = (size, last_hash), time.monotonic()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wraps a thread's look. An event loop has a lock of its own, and then uses `rest` and `paying`."""
        with self._turns.setdefault(os.getpid(), threading.Lock()):
            time.sleep(self.rest())
            with self.paying():
                yield

    def rest(self) -> float:
        return max(0.0, self._rested_at - time.monotonic())

    @contextmanager
    def paying(self, overhead: float = 0) -> Iterator[None]:
        """`overhead` is the processor time that the block costs other threads."""
        start = time.thread_time()
        try:
            yield
        finally:
            cost = time.thread_time() - start + overhead
            self._rested_at = max(self._rested_at, time.monotonic()) + _REST * cost
