"""Erases attachments, and records that. No entry changes, so no audit has to accept anything."""

from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from operator import itemgetter

from ...errors import Tampered
from ...formats.search import Search
from ...schemas.event_types import ERASED
from .. import attachments
from ..attachments import Attachment
from ..entry import Entry, Receipt
from ..stores.base import Snapshot
from ..write.appender import Appender
from ..write.draft import own_draft

_PER_RECORD = 1000


def holding(log: Snapshot, search: Search, run: str | None = None) -> list[Attachment]:
    """Each is checked as it is searched, so an erasure never covers up one that was altered."""
    return [
        attachment
        for entry, named in (_present(log) if search else ())
        if run in (None, entry.run or "")
        for attachment in named
        if search.in_bytes(attachments.content(attachments.checked(attachment, log.attachment) or ()))
    ]


def recorded_before(log: Snapshot, moment: str) -> list[Attachment]:
    older = takewhile(lambda each: each[0].recorded_at < moment, _present(log))  # it rises along the log
    return [attachment for _, named in older for attachment in named]


def erase(
    appender: Appender, found: Sequence[Attachment], reason: str, recorder: str, before: str | None = None
) -> tuple[list[Attachment], list[Receipt]]:
    """They were `found` before the lock was taken, so another command may have erased some since."""
    log = appender.transaction
    left = [attachment for attachment in found if log.salt_of(attachment) is not None]
    log.detach(left)
    receipts = []
    for start in range(0, len(left), _PER_RECORD):
        listed = [{"seq": one.seq, "digest": one.digest} for one in left[start : start + _PER_RECORD]]
        record = {"attachments": listed, "reason": reason} | ({"before": before} if before else {})
        receipts.append(appender.add(own_draft(ERASED, "", record, recorder)))
    return left, receipts


def _present(log: Snapshot) -> Iterator[tuple[Entry, list[Attachment]]]:
    """Each entry that still has attachments, with those."""
    for seq, rows in groupby(log.attached(), itemgetter(0)):
        held, entry = {name for _, name in rows}, log.entry(seq)
        named = [one for one in attachments.named_by(entry) if one.name in held] if entry else []
        if entry is None or len(named) < len(held):
            raise Tampered(
                f"the ledger holds an attachment that entry {seq!r:.40} does not name. Run `verify`."
            )
        yield entry, named
