"""Checks each attachment that is there against its entry, and accounts for each that is not."""

import sqlite3
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cached_property

from ....errors import Tampered
from ....schemas.event_types import ERASED
from ... import attachments
from ...attachments import Attachment, Source
from ...entry import Entry
from ...stores.base import Snapshot
from ...stores.sqlite.session import temporary_database
from ..results import AttachmentCounts, TamperedEntry


class AttachmentCheck:
    """What the entries name waits on disk, so that memory stays constant."""

    def __init__(
        self, source: Source, store: Snapshot | None, resources: ExitStack, passed: Snapshot | None = None
    ) -> None:
        """`source` gives the bytes. Where it is a ledger's `store`, that must hold nothing else.

        An erasure may also be of an attachment of the ledger that has `passed`.
        """
        self._passed = passed
        self._source, self._store, self._resources = source, store, resources
        self._fault: Tampered | None = None

    def see(self, entry: Entry) -> None:
        """A fault waits for `conclude`. Its cause may be changed data, which shows at the chain's end."""
        if self._fault:
            return
        try:
            for attachment in attachments.named_by(entry):
                self._check(attachment)
            for seq, digest in attachments.erased_by(entry) if entry.type == ERASED else ():
                self._erase(entry, seq, digest)
        except Tampered as fault:
            before, _, problem = str(fault).partition(f"entry {entry.seq} ")  # it may be a service's
            self._fault = TamperedEntry(entry.seq, f"cannot be read: {fault}" if before else problem)

    def conclude(self) -> AttachmentCounts:
        if self._fault:
            raise self._fault
        for seq, name in self._store.attached() if self._store else ():
            self._check_held(seq, name)
        sql = "SELECT total(present AND NOT erased), total(erased), total(NOT (present OR erased)) FROM named"
        return AttachmentCounts(*map(int, self._named.execute(sql).fetchone()))

    def present(self) -> Iterator[Attachment]:
        """A folder from before an erasure may still have what it erased, which must not come back."""
        sql = "SELECT seq, name, size, digest FROM named WHERE present AND NOT erased"
        return map(Attachment._make, self._named.execute(sql))

    def erased(self) -> Iterator[Attachment]:
        return map(
            Attachment._make, self._named.execute("SELECT seq, name, size, digest FROM named WHERE erased")
        )

    def withholding(self) -> Iterator[int]:
        """The entries with an attachment that is neither there nor erased."""
        sql = "SELECT DISTINCT seq FROM named WHERE NOT (present OR erased)"
        return (seq for (seq,) in self._named.execute(sql))

    @cached_property
    def _named(self) -> sqlite3.Connection:
        database = self._resources.enter_context(temporary_database())
        database.execute(
            "CREATE TABLE named (seq, name, size, digest, present, erased, PRIMARY KEY (seq, name))"
        )
        return database

    def _check(self, attachment: Attachment) -> None:
        kept: Iterable[bytes] | None = attachments.checked(attachment, self._source)
        deque(kept or (), maxlen=0)
        self._named.execute("INSERT INTO named VALUES (?, ?, ?, ?, ?, 0)", (*attachment, kept is not None))

    def _erase(self, record: Entry, seq: int, digest: str) -> None:
        if self._passed and (earlier := self._passed.entry(seq)):
            self._recall(self._passed, earlier)
        sql = "UPDATE named SET erased = 1 WHERE seq = ? AND digest = ? AND NOT erased"
        if not (0 < seq < record.seq and self._named.execute(sql, (seq, digest)).rowcount):
            raise TamperedEntry(record.seq, f"erases an attachment that entry {seq} did not have")

    def _recall(self, passed: Snapshot, entry: Entry) -> None:
        """One that the ledger lacks is withheld, unless an earlier record has erased it."""
        held = {name for _, name in passed.attached(entry.seq)}
        for one in attachments.named_by(entry):
            is_erased = one.name not in held and (one.seq, one.digest) in self._erased_earlier
            row = (*one, one.name in held, is_erased)
            self._named.execute("INSERT OR IGNORE INTO named VALUES (?, ?, ?, ?, ?, ?)", row)

    @cached_property
    def _erased_earlier(self) -> set[tuple[int, str]]:
        records = self._passed.entries(run="") if self._passed else ()
        return {one for record in records if record.type == ERASED for one in attachments.erased_by(record)}

    def _check_held(self, seq: int, name: str) -> None:
        sql = "SELECT erased FROM named WHERE seq = ? AND name = ?"
        if (found := self._named.execute(sql, (seq, name)).fetchone()) is None:
            raise Tampered(
                f"the ledger holds an attachment {name!r:.300} that entry {seq!r:.40} does not name"
            )
        if found[0]:
            raise TamperedEntry(seq, f"still has its attachment {name!r}, which the log says was erased")
