"""Transactions around the write path: all or nothing, or each event on its own."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice, repeat
from typing import IO

import msgspec

from ...errors import Refused, Unavailable, cannot
from ...projections import engine
from ...projections.records import Key
from ..entry import Receipt
from ..fold import rebuild
from ..mirror_mark import check_takes_appends
from ..state import State
from ..stores.base import Store
from ..versions import known_head
from .appender import Appender
from .clock import Clock
from .draft import Draft
from .sharing import SharedCommits

_COMMIT = 1000
# Drafts that are kept for long outlive the garbage collector's young generations, which then costs a quarter
# of a bulk append. So they are read a few at a time.
_CHUNK = 40
_RECEIPTS_IN_MEMORY = 20_000
_CHUNK_BYTES = 8 * 1024 * 1024


class _BatchRefused(Exception):
    """Rolls a batch back, and carries its first refusal out."""

    def __init__(self, draft: Draft, refusal: Refused, after_others: bool) -> None:
        self.draft, self.refusal, self.after_others = draft, refusal, after_others


class Writer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._is_no_mirror = False
        # The records that the last commit left, by its hash: they hold until someone else writes.
        self._warm: dict[str, tuple[State, Clock]] = {}
        self.shared = SharedCommits(self.appending, store.turn)

    @contextmanager
    def appending(self, expected: Sequence[Draft] = (), reads: Iterable[Key] = ()) -> Iterator[Appender]:
        """One transaction. What the block adds is durable once the block has ended without an error.

        The drafts that it will add, and whatever else it `reads`, are only a hint for the store.
        """
        ids = [draft.id for draft in expected if draft.id]
        with self._store.write_for(ids, chain(_likely_reads(expected), reads)) as transaction:
            head = known_head(transaction)
            if not self._is_no_mirror:
                check_takes_appends(transaction, self._store.location)
                self._is_no_mirror = head.seq > 0  # only an empty ledger can become one
            warm = self._warm.pop(head.hash, None)
            if not transaction.projections_current:
                rebuild(transaction)
                warm = None
            state, clock = warm or (State(transaction), Clock(head.recorded_at))
            state.source = transaction
            appender = Appender(transaction, head, state, clock)
            yield appender
            appender.flush()
        self._warm = {appender.head.hash: (appender.state, clock)}

    def forget(self) -> None:
        """Call this after changing the projections in any other way than by appending."""
        self._warm = {}

    def append_each(self, drafts: Sequence[Draft]) -> list[Receipt | Refused]:
        """Judges each draft on its own. They share a commit, which is what takes the time."""
        if len(drafts) == 1:
            return [self.shared.append(drafts[0])]
        answers: list[Receipt | Refused] = []
        for start in range(0, len(drafts), _COMMIT):
            chunk = drafts[start : start + _COMMIT]
            with self.appending(chunk) as appender:
                answers += appender.add_each(chunk)
        return answers

    def append_all(self, drafts: Iterable[Draft]) -> Iterator[Receipt]:
        """Adds all of the drafts or none, in constant memory. They are durable when this returns."""
        chunks = in_chunks(iter(drafts), _CHUNK)
        first = next(chunks, None)  # before the lock: a malformed start neither waits nor creates a file
        receipts = _Spool()
        if first is None:
            return iter(receipts)
        try:
            with self.appending(first) as appender:
                start = appender.head.seq
                for chunk in chain([first], chunks):
                    appender.look_ahead(chunk)
                    receipts.add(_add(appender, chunk, start))
        except _BatchRefused as batch:
            with self.appending() as appender:
                appender.refuse(batch.draft, batch.refusal, in_batch=batch.after_others)
            raise batch.refusal from None
        return iter(receipts)


def _likely_reads(drafts: Sequence[Draft]) -> Iterator[Key]:
    for draft in drafts:
        yield from engine.likely_reads(draft.type, draft.run, filter(None, (draft.actor_id, draft.recorder)))


def _add(appender: Appender, drafts: list[Draft], batch_after: int) -> list[Receipt]:
    receipts = []
    for draft in drafts:
        try:
            receipts.append(appender.add(draft, batch_after))
        except Refused as refusal:
            raise _BatchRefused(draft, refusal, appender.head.seq > batch_after) from None
    return receipts


def in_chunks(drafts: Iterator[Draft], later: int = _COMMIT) -> Iterator[list[Draft]]:
    """Each has a bounded size. The first is long, so that most batches are read before the lock is taken."""
    for length in chain([_COMMIT], repeat(later)):
        chunk, size = [], 0
        for draft in islice(drafts, length):
            chunk.append(draft)
            if (size := size + len(draft.sent)) > _CHUNK_BYTES:
                break
        if not chunk:
            return
        yield chunk


class _Spool:
    """Receipts that wait for their commit: the latest in memory, and the others in a temporary file."""

    def __init__(self) -> None:
        self._latest: list[Receipt] = []
        self._file: IO[bytes] | None = None

    def add(self, receipts: list[Receipt]) -> None:
        if len(self._latest) > _RECEIPTS_IN_MEMORY:
            with cannot("use the temporary folder", Unavailable):
                self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115 (closed once it is read)
                self._file.write(msgspec.json.encode(self._latest) + b"\n")
                self._file.flush()
            self._latest = []
        self._latest += receipts

    def __iter__(self) -> Iterator[Receipt]:
        if self._file:
            with self._file as file:
                file.seek(0)
                for line in file:
                    yield from msgspec.json.decode(line, type=list[Receipt])
        yield from self._latest
