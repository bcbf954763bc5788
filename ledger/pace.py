"""What the followers of one open ledger share, so that however many they are, they hold up no writer.

No commit tells them anything, so a writer in any process counts alike. While they wait, one of them looks
for all. And each look is paid for with a rest, which all of them keep.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

POLL_SECONDS = 0.05
_REST = 5
"""For each second of processor time, so that followers take a sixth of one core at most."""
_GLANCE_SECONDS = 0.0005
"""Charged for asking whether to look. So a crowd that only waits wakes 400 times a second at most."""


class Pace:
    """It has no lock, which a fork could strand. A lost update costs one look, or delays it by one poll."""

    def __init__(self) -> None:
        self.has_ended = False
        self._rested_at = self._looked_at = 0.0
        self._end: tuple[int, str | None] = 0, None

    def rest(self) -> float:
        """The seconds to wait before a look."""
        return max(0.0, self._rested_at - time.monotonic())

    @contextmanager
    def paying(self, overhead: float = 0) -> Iterator[None]:
        """Wraps a look. `overhead` is the processor time that it costs other threads."""
        start = time.thread_time()
        try:
            yield
        finally:
            self._charge(time.thread_time() - start + overhead)

    def saw(self, size: int, last_hash: str | None) -> None:
        """A look that stopped short of the log's end knows only its size."""
        self._end, self._looked_at = (size, last_hash), time.monotonic()

    def is_due(self, size: int, last_hash: str | None) -> bool:
        """Whether one who has caught up should look: another saw a change, or nobody has looked lately."""
        self._charge(_GLANCE_SECONDS)
        if self._end not in ((size, last_hash), (size, None)):
            return True
        if is_stale := time.monotonic() - self._looked_at >= POLL_SECONDS:
            self._looked_at = time.monotonic()
        return is_stale

    def _charge(self, seconds: float) -> None:
        self._rested_at = max(self._rested_at, time.monotonic()) + _REST * seconds
