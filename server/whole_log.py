"""The whole log as it stood at one moment, read a part at a time, so that no reader keeps a transaction open.

Entries never change, but for a redaction. So parts that were read at different times make up one moment,
unless something was redacted, or the ledger replaced, between them.
"""

from collections.abc import Iterator
from io import BufferedIOBase

from ..errors import Unavailable
from ..ledger.entry import Head
from ..ledger.remote.routes import ARRAY_END
from ..ledger.stores.base import Snapshot, Store
from ..schemas.event_types import REDACTED
from . import bodies
from .lanes import Lane

_PART = 1024 * 1024
_HEADER = 500  # roughly


class WholeLog:
    def __init__(self, store: Store, lane: Lane, run: str | None, after: int | None) -> None:
        self._store, self._lane, self._run, self._after = store, lane, run, after
        self._end: Head | None = None
        self._checked_until = 0
        self._has_ended = False

    async def answer(self) -> bodies.Answer:
        return await self._lane.run(lambda: bodies.Answer(self._lines(), more=self._next_part))

    async def _next_part(self) -> BufferedIOBase | None:
        return None if self._has_ended else await self._lane.run(lambda: bodies.spooled(self._lines()))

    def _lines(self) -> Iterator[bytes]:
        size, is_first = 0, self._end is None
        with self._store.read() as snapshot:
            if self._end is None:
                self._end = snapshot.head()
                yield b"["
            else:
                self._check_unchanged(snapshot, self._end)
            for entry in snapshot.entries(run=self._run, after=self._after, until=self._end.seq):
                yield bodies.line(entry._asdict(), is_first=is_first and not size)
                self._after = entry.seq
                if (size := size + _HEADER + len(str(entry.data))) > _PART:
                    return
        self._has_ended = True
        yield ARRAY_END

    def _check_unchanged(self, snapshot: Snapshot, end: Head) -> None:
        is_same_log = end.hash in snapshot.hashes(end.seq - 1, end.seq)
        since = snapshot.entries(run="", after=self._checked_until or end.seq)
        if not is_same_log or any(entry.type == REDACTED for entry in since):
            raise Unavailable("the log was redacted or replaced while it was being sent")
        self._checked_until = snapshot.head().seq
