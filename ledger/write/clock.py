"""The ledger's time, which only rises, and the ids that follow it."""

import os
import time

from ...errors import Tampered
from ...formats import times
from ..notices import warn

_SLACK = 1_000_000  # microseconds


class Clock:
    """Gives each entry a later time than the one before, even when the system's clock steps back."""

    def __init__(self, last: str | None) -> None:
        try:
            self._last = times.to_micros(last) if last else 0
        except (ValueError, TypeError, AttributeError):
            raise Tampered("the last entry's recorded_at is not a time. Run `verify`.") from None
        self._second, self._prefix = -1, ""
        self._has_warned = False

    def tick(self, now: int) -> tuple[int, str]:
        """The next time, in microseconds and as text."""
        micros = self._last = now if now > self._last else self._last + 1
        second, fraction = divmod(micros, 1_000_000)
        if second != self._second:
            self._second, self._prefix = second, times.from_micros(micros)[:20]
        return micros, f"{self._prefix}{str(fraction).zfill(6)}Z"

    def behind(self, now: int) -> str | None:
        """The reading `now` as text, if the last tick had to run more than a second ahead of it."""
        if self._last - now <= _SLACK:
            return None
        reading = times.from_micros(now)
        if not self._has_warned:
            self._has_warned = True
            warn(
                f"the clock reads {reading}, and the log has reached {times.from_micros(self._last)}. "
                "One of them is wrong. New entries are dated after the last, and judged by the clock."
            )
        return reading


def new_id(micros: int | None = None) -> str:
    """A unique id that sorts by time, so that the index of ids grows at one end."""
    return f"{time.time_ns() // 1000 if micros is None else micros:014x}-{os.urandom(8).hex()}"
