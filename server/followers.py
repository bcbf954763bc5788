"""Requests that wait for the log to grow. Meanwhile they hold neither a thread nor a transaction."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

from ..ledger.pace import Pace
from ..ledger.reads.pages import EventPage, check_wait
from .problems import Busy

_MOST = 256  # about half of the connections, so that writers always find room
OVERHEAD_SECONDS = 0.002
"""Roughly what a look costs outside its own thread: the request, and the check of its token."""


class Followers:
    def __init__(self, is_ending: Callable[[], bool]) -> None:
        """A service that `is_ending` answers them all at once, since it waits for its requests."""
        self.pace = Pace()
        self._is_ending = is_ending
        self._turn = asyncio.Lock()
        self._count = 0

    async def page(self, look: Callable[[int], Awaitable[EventPage]], after: int, wait: float) -> EventPage:
        """The first page past `after` that has entries, or else an empty one after `wait` seconds."""
        check_wait(wait)
        if self._count == _MOST:
            raise Busy("followers")
        self._count += 1
        try:
            return await self._first_with_entries(look, after, time.monotonic() + wait)
        finally:
            self._count -= 1

    async def _first_with_entries(
        self, look: Callable[[int], Awaitable[EventPage]], after: int, deadline: float
    ) -> EventPage:
        page = await self._in_turn(look, after)
        while not page.events and page.last_hash and (left := deadline - time.monotonic()) > 0:
            await asyncio.sleep(min(self.pace.pause(), left))
            if self._is_ending():
                break
            if self.pace.is_due(page.size, page.last_hash):
                later = await self._in_turn(look, page.next)
                if later.after_hash != page.next_hash:  # the caller's next request shows them so
                    break
                page = replace(later, after_hash=page.after_hash)
        return page

    async def _in_turn(self, look: Callable[[int], Awaitable[EventPage]], after: int) -> EventPage:
        async with self._turn:
            await asyncio.sleep(0 if self._is_ending() else self.pace.rest())
            page = await look(after)
        self.pace.saw(page.size, page.last_hash)
        return page
