"""`follow`: each entry once and in order, and then those that are yet to come."""

import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from operator import attrgetter
from typing import TYPE_CHECKING, Self

from ..errors import NotFound, Tampered, Unavailable, UsageError
from ..formats.arguments import as_tuple
from .backend import Backend
from .entry import Entry, Head, Receipt
from .notices import warn
from .reads import pages

if TYPE_CHECKING:
    from concurrent.futures import Future

_RETRY_SECONDS = 1.0
_columns = attrgetter(*Entry._fields)


class Follower:
    """Iterate it once, with `for` or `async for`. It ends when its ledger is closed.

    It holds only a position and the hash there, and no transaction between two pages. So any page may be
    asked for again, of a service or a database that has restarted.
    """

    def __init__(
        self,
        backend: Backend,
        after: int | Entry | Receipt | Head = 0,
        run: str | None = None,
        types: str | Iterable[str] = (),
    ) -> None:
        self._backend, self._pace, self._run = backend, backend.pace, run
        self._types = as_tuple(types)
        pages.check_types(self._types)
        self._hash: str | None = None
        if isinstance(after, Entry | Receipt | Head):
            self._hash, after = after.hash, after.seq
        if not isinstance(after, int) or after < 0:
            raise UsageError(f"after is a position of 0 or more, an entry or a receipt, not {after!r:.40}")
        self._seq = after
        self._has_begun = self._has_caught_up = self._is_failing = False
        # Kept here, and not in a generator, which would end in silence with the first wait that is cancelled.
        self._wakes_at: float | None = None
        self._looking: Future[list[Entry]] | None = None
        self._found: deque[Entry] = deque()

    def __iter__(self) -> Iterator[Entry]:
        while not self._pace.has_ended:
            time.sleep(self._pause())
            if self._is_due():
                yield from self._look()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Entry:
        import asyncio  # a command's start-up does not pay for it

        while not self._found:
            if self._looking:
                with suppress(Exception):  # `result` raises it
                    await asyncio.wrap_future(self._looking)
                looked, self._looking = self._looking, None
                self._found += looked.result()
            elif self._pace.has_ended:
                raise StopAsyncIteration
            else:
                self._wakes_at = self._wakes_at or time.monotonic() + self._pause()
                await asyncio.sleep(self._wakes_at - time.monotonic())
                self._wakes_at = None
                self._looking = self._look_aside() if self._is_due() else None
        return self._found.popleft()

    def _pause(self) -> float:
        if self._is_failing:
            return _RETRY_SECONDS if self._has_begun else self._pace.pause()
        return self._pace.pause() if self._has_caught_up else 0

    def _is_due(self) -> bool:
        is_polling = self._has_caught_up and not self._backend.holds_a_look
        return not is_polling or self._pace.is_due(self._seq, self._hash)

    def _look_aside(self) -> "Future[list[Entry]]":
        """Looks in a thread of its own, since a wait must hold up neither an executor nor Python's exit."""
        from concurrent.futures import Future

        def look() -> None:
            try:
                future.set_result(self._look())
            except Exception as error:  # it is raised again in the task that waits
                future.set_exception(error)

        future: Future[list[Entry]] = Future()
        future.set_running_or_notify_cancel()
        threading.Thread(target=look, daemon=True).start()
        return future

    def _look(self) -> list[Entry]:
        with nullcontext() if self._backend.holds_a_look else self._pace.turn():  # a service has its own pace
            if self._pace.has_ended or (page := self._page()) is None:
                return []
            self._pace.saw(page.size, page.last_hash)
            if page.after_hash is None or self._hash not in (None, page.after_hash):
                has = f"has only {page.size} entries" if page.size < self._seq else "has another entry there"
                raise self._lost(f"{self._backend.location} {has}")
            self._seq, self._hash = page.next, page.next_hash
            self._has_begun, self._has_caught_up, self._is_failing = True, page.next == page.size, False
            return [Entry._make(_columns(entry)) for entry in page.events]

    def _page(self) -> pages.EventPage | None:
        """None while a ledger is yet to be made, or a server that has answered before does not."""
        backend = self._backend
        try:
            return backend.read(
                pages.events,
                after=self._seq,
                limit=pages.MAX_LIMIT,
                run=self._run,
                types=self._types,
                wait=backend.holds_a_look if self._has_begun else 0,
            )
        except NotFound:
            if self._seq and not self._has_begun:
                raise
            if self._seq:
                raise self._lost(f"{backend.location} is gone") from None
            problem = f"there is no ledger at {backend.location} yet"
        except Unavailable as error:
            if not (self._has_begun and "://" in backend.location):  # a replaced file stays unavailable
                raise
            problem = str(error)
        if not (self._is_failing or self._pace.has_ended):
            warn(f"{problem}. The follower keeps trying.")
        self._is_failing = True
        return None

    def _lost(self, how: str) -> Tampered:
        return Tampered(
            f"the log was cut or replaced: the follower had reached entry {self._seq}, and {how}. "
            "What was built from its entries may no longer hold."
        )
