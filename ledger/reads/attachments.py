"""Reads of an entry with its attachments. Whatever they give of one was checked against its digest."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import astuple, dataclass
from typing import IO, Literal

from ...errors import NotFound, Unavailable, UsageError, cannot
from ...formats.strict_json import MIB
from ...schemas.event_types import ERASED
from .. import attachments
from ..attachments import Attachment, Source
from ..entry import Entry
from ..history import StoredHistory
from .pages import StoredEntry

MAX_START = 16 * MIB


@dataclass(frozen=True, slots=True)
class AttachmentStatus:
    """An `erased` one was removed, as the entry `erased_in` records. A `withheld` one is simply absent."""

    name: str
    size: int
    digest: str
    state: Literal["present", "erased", "withheld"]
    erased_in: int | None = None


@dataclass(frozen=True, slots=True)
class EntryDetail:
    entry: StoredEntry
    attachments: tuple[AttachmentStatus, ...]

    @property
    def row(self) -> Entry:
        return Entry._make(astuple(self.entry))


def entry(history: StoredHistory, seq: int) -> EntryDetail:
    """One entry as it is stored, and the state of each of its attachments."""
    stored = history.entry(seq)
    named = attachments.named_by(stored)
    present = {name for _, name in history.log.attached(seq)} if named else set()
    erased = _erasures(history, seq) if any(one.name not in present for one in named) else {}

    def status(one: Attachment) -> AttachmentStatus:
        if one.name in present:
            return AttachmentStatus(one.name, one.size, one.digest, "present")
        record = erased.get(one.digest)
        return AttachmentStatus(one.name, one.size, one.digest, "erased" if record else "withheld", record)

    return EntryDetail(StoredEntry(**stored._asdict()), tuple(map(status, named)))


def start(history: StoredHistory, seq: int, name: str, limit: int = 4096) -> bytes | None:
    """The first `limit` bytes of an attachment. None if it is erased or withheld, or never was."""
    if not 0 <= limit <= MAX_START:
        raise UsageError(f"limit must be from 0 to {MAX_START}")
    wanted = _named(history, seq, name)
    found = wanted and ends(history, wanted, limit, 0)
    return found[0] if found else None


def ends(history: StoredHistory, attachment: Attachment, first: int, last: int) -> tuple[bytes, bytes] | None:
    """Its first bytes, and the last of those that follow them. None if it is erased or withheld."""
    if (kept := attachments.checked(attachment, history.log.attachment)) is None:
        return None
    head, tail = bytearray(), b""
    for part in attachments.content(kept):
        room = first - len(head)
        head += part[:room]
        tail = (tail + part[room:])[-last:] if last else b""
    return bytes(head), tail


def whole(history: StoredHistory, seq: int, name: str) -> Iterator[bytes]:
    """All that is kept of an attachment. Trust no part until the last has been passed."""
    wanted = _named(history, seq, name)
    if (kept := wanted and attachments.checked(wanted, history.log.attachment)) is None:
        # An audit asks for each one that was erased, and to find the cause would take a search each time.
        raise NotFound(f"the ledger has no bytes of an attachment {name[:256]!r} of entry {seq}.")
    return kept


def opened(detail: EntryDetail, name: str, source: Source) -> IO[bytes]:
    """An attachment's content in a temporary file, for the caller to close. All of it has been checked."""
    wanted = _present(detail, name)
    if (kept := attachments.checked(wanted, source)) is None:
        raise NotFound(f"the attachment {name!r} of entry {wanted.seq} was erased just now.")
    with cannot("use the temporary folder", Unavailable), ExitStack() as undo:
        file = undo.enter_context(tempfile.SpooledTemporaryFile(MIB))
        for part in attachments.content(kept):  # `writelines` would hold them all before it spills
            file.write(part)
        file.seek(0)
        undo.pop_all()
    return file


def _named(history: StoredHistory, seq: int, name: str) -> Attachment | None:
    return next((one for one in attachments.named_by(history.entry(seq)) if one.name == name), None)


def _present(detail: EntryDetail, name: str) -> Attachment:
    """Raises NotFound, with the cause, unless the ledger has that attachment's bytes."""
    seq = detail.row.seq
    match next((one for one in detail.attachments if one.name == name), None):
        case None:
            others = ", ".join(repr(one.name) for one in detail.attachments) or "none"
            raise NotFound(f"entry {seq} has no attachment {name[:256]!r}. It has {others}.")
        case AttachmentStatus(state="erased", erased_in=record):
            raise NotFound(f"the attachment {name!r} of entry {seq} was erased, as entry {record} records.")
        case AttachmentStatus(state="withheld"):
            raise NotFound(
                f"the attachment {name!r} of entry {seq} is withheld: this ledger lacks its bytes."
            )
        case found:
            return Attachment(seq, name, found.size, found.digest)


def _erasures(history: StoredHistory, seq: int) -> dict[str, int]:
    """By digest, the entry that records the erasure of each of this entry's attachments."""
    records = (each for each in history.entries(run="", after=seq) if each.type == ERASED)
    return {
        digest: record.seq for record in records for of, digest in attachments.erased_by(record) if of == seq
    }
