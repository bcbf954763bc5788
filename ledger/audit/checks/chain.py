"""Recomputes the hash chain in one pass, trusting nothing about a row: not even the types of its values.

Data that does not match its hash is a fault only if no later `data.redacted` accounts for it. So such
entries are remembered, and judged when the pass ends.
"""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import Any

from ....errors import Tampered, TooNew, Unavailable, cannot
from ....formats import strict_json
from ....projections import engine
from ....schemas.event_types import REDACTED
from ...entry import FORMAT, Entry, Head, header, leaf_hash
from ...stores.base import Snapshot
from ...tlog import merkle
from ..results import Progress, Redaction, TamperedEntry

_BATCH = 4096
_LEAVES_IN_MEMORY = 8 * 1024 * 1024
_UNHASHABLE = (TypeError, ValueError, AttributeError)


class RedactsEarlier(Exception):
    """A redaction is of an entry from before the pass began, so only a pass over the whole log can tell."""


class Chain:
    """Iterate `checked()` to its end. Only then do `size`, `head` and `roots` mean anything."""

    def __init__(
        self, total: int | None = None, progress: Progress | None = None, passed: Snapshot | None = None
    ) -> None:
        """The entries go on from the end of a log that has `passed`, if one is given."""
        start = passed.head() if passed else Head(rules=0)
        self.size, self.head = start.seq, start.hash
        self.first_rules, self.rules = 0, start.rules
        self._passed, self._start = passed, start.seq
        self.redactions: list[Redaction] = []
        self._attested: dict[int, str] = {}
        # The entries whose data differs from their header, packed: a forger may have changed them all.
        self._altered, self._altered_hashes = array("q"), bytearray()
        self._leaves = SpooledTemporaryFile(_LEAVES_IN_MEMORY)  # noqa: SIM115 (closed by `close`)
        self._total, self._progress = total, progress

    def close(self) -> None:
        with suppress(OSError):  # a last write to a full disk, of bytes that nobody will read
            self._leaves.close()

    def checked(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """Passes the entries on. Raises TamperedEntry for the first bad one, perhaps only at the end."""
        rest = self._numbered_from_one(iter(entries))
        try:
            yield from self._linked(rest)
        except Tampered as fault:
            first = fault if isinstance(fault, TamperedEntry) else self._unreadable(fault)
            raise self._earliest(first, rest, readable=first is fault) from None
        if unaccounted := self._unaccounted():
            raise unaccounted

    def roots(self, sizes: Iterable[int]) -> dict[int, bytes]:
        """Merkle roots over the hashes that were checked or had passed, never over anything read again."""
        self._leaves.seek(0)
        wanted = set(sizes)
        before = self._passed.hashes(0, self._start) if self._passed and any(wanted) else ()
        leaves = chain(map(bytes.fromhex, before), iter(lambda: self._leaves.read(32), b""))
        return merkle.roots_at(leaves, wanted)

    def _linked(self, entries: Iterator[Entry]) -> Iterator[Entry]:
        # This loop is the whole cost of `verify`, so the hashes of `entry.py` are written out in it.
        head = self.head
        leaves: list[str] = []
        for size, entry in enumerate(entries, self._start + 1):
            try:
                salt = bytes.fromhex(entry.salt)
                digest = sha256(salt + entry.data.encode()).hexdigest()
                # A salt of another length could swallow the start of the data, and leave the hash as it is.
                sound = len(salt) == 16 and salt.hex() == entry.salt
                sound = sound and sha256(b"\x00" + header(entry)).hexdigest() == entry.hash
            except _UNHASHABLE:
                sound = False
            if not (sound and entry.seq == size and entry.prev == head and entry.v == FORMAT):
                raise _diagnosis(entry, size, head)
            if entry.rules != self.rules or size == 1:
                self._note_rules(entry)
            if digest != entry.data_hash:
                self._note_altered(entry, size, digest)
            if entry.type == REDACTED:
                self._note_redaction(entry)
            self.size, head = size, entry.hash
            leaves.append(head)
            if not size % _BATCH:
                self._keep(leaves)
            yield entry
        self.head = head
        self._keep(leaves)

    def _numbered_from_one(self, entries: Iterator[Entry]) -> Iterator[Entry]:
        """Rows numbered below 1 sort first. One is held back, so that the gap it left is what is named."""

        def groups() -> Iterator[Iterable[Entry]]:
            stray: list[Entry] = []
            for entry in entries:
                if not (isinstance(entry.seq, int) and entry.seq < 1):
                    yield [entry]
                    break
                stray = stray or [entry]
            yield entries
            yield stray

        return chain.from_iterable(groups())

    def _keep(self, leaves: list[str]) -> None:
        with cannot("use the temporary folder", Unavailable):
            self._leaves.write(bytes.fromhex("".join(leaves)))
        leaves.clear()
        if self._progress:
            self._progress(self.size, self._total)

    def _note_rules(self, entry: Entry) -> None:
        """Were `rules` to fall, a forger could have any entry judged by the weakest that ever were."""
        if engine.is_newer(entry.rules):
            raise TooNew(f"entry {entry.seq}")
        if type(entry.rules) is not int or entry.rules < 1:
            raise TamperedEntry(entry.seq, f"names the rules {entry.rules!r:.40}, which never were")
        if entry.rules < self.rules:
            raise TamperedEntry(
                entry.seq, f"is under rules {entry.rules}, after one under rules {self.rules}"
            )
        self.first_rules, self.rules = self.first_rules or entry.rules, entry.rules

    def _note_altered(self, entry: Entry, seq: int, digest: str) -> None:
        if (kind := engine.TYPES.get(entry.type)) and kind.indelible:
            raise TamperedEntry(
                seq, f"has data that does not match its hash, and {entry.type} is never redacted"
            )
        self._altered.append(seq)
        self._altered_hashes += bytes.fromhex(digest)

    def _note_redaction(self, entry: Entry) -> None:
        try:
            data: Any = strict_json.parse(entry.data)
            seq, pointers, digest = data["seq"], tuple(map(str, data["pointers"])), data["data_hash"]
            redaction = Redaction(seq, entry.seq, pointers, str(data["reason"]))
            valid = type(seq) is int and 0 < seq < entry.seq and isinstance(digest, str)
        except (*_UNHASHABLE, KeyError):
            valid = False
        if not valid:
            raise TamperedEntry(entry.seq, "is not the record of a redaction of an earlier entry")
        if seq <= self._start:
            raise RedactsEarlier
        self.redactions.append(redaction)
        self._attested[seq] = digest

    def _unaccounted(self) -> TamperedEntry | None:
        """The first entry whose data is not what its header, or else its last redaction, says."""
        suspects = [seq for seq, digest in self._attested.items() if self._hash_now(seq) != digest]
        unrecorded = next((seq for seq in self._altered if seq not in self._attested), None)
        if unrecorded and unrecorded < min(suspects, default=unrecorded + 1):
            return TamperedEntry(
                unrecorded,
                "has data or a salt that does not match its hash, and no redaction accounts for it",
            )
        if suspects:
            return TamperedEntry(min(suspects), "does not hold the data that its last redaction left")
        return None

    def _hash_now(self, seq: int) -> str | None:
        index = bisect_left(self._altered, seq)
        found = index < len(self._altered) and self._altered[index] == seq
        return self._altered_hashes[32 * index : 32 * index + 32].hex() if found else None

    def _earliest(self, fault: TamperedEntry, rest: Iterator[Entry], *, readable: bool) -> TamperedEntry:
        """Altered data may come before `fault`. It is to blame unless a redaction further on claims it."""
        if not (self._altered and readable):
            return fault
        for entry in _while_readable(rest):
            if entry.type == REDACTED:
                with suppress(Tampered):
                    self._note_redaction(entry)
        earlier = self._unaccounted()
        if earlier is None or earlier.seq >= fault.seq:
            return fault
        earlier.reasons += fault.reasons  # the bad entry may be the very record of that redaction
        return earlier

    def _unreadable(self, error: Tampered) -> TamperedEntry:
        return TamperedEntry(self.size + 1, f"cannot be read: {error}")


def _while_readable(entries: Iterator[Entry]) -> Iterator[Entry]:
    with suppress(Tampered):
        yield from entries


def _diagnosis(entry: Entry, seq: int, prev: str) -> TamperedEntry | TooNew:
    if entry.seq != seq:
        if isinstance(entry.seq, int) and entry.seq < 1 and entry.prev != prev:
            return TamperedEntry(entry.seq, "stands before the first position, which is 1")
        return TamperedEntry(seq, f"is missing or out of place: the next entry is numbered {entry.seq!r:.40}")
    if entry.prev != prev:
        return TamperedEntry(seq, "does not follow the entry before it: its `prev` is not that entry's hash")
    with suppress(*_UNHASHABLE):
        if entry.v != FORMAT:
            # If the hash fits our own format, then only the number was changed.
            if entry.v > FORMAT and leaf_hash(header(entry._replace(v=FORMAT))) != entry.hash:
                return TooNew(f"entry {seq}")
            return TamperedEntry(seq, f"has the format {entry.v!r:.40}, which it was not written in")
        if leaf_hash(header(entry)) == entry.hash:
            return TamperedEntry(seq, "has a salt or data that is not in the stored form")
    return TamperedEntry(seq, "does not match its hash: one of its columns was changed")
