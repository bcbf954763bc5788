"""Takes entries from another log, for `restore` and `mirror`: first checked as `replay` does, then stored.

The check writes to temporary tables alone, so a bad log leaves the ledger as it was, or does not create it.
"""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial

from ...errors import UsageError
from ...projections import engine
from .. import attachments
from ..attachments import Attachment
from ..stores.base import Snapshot, Transaction
from . import export
from .checks.audit import Audit
from .checks.chain import Chain
from .checks.verdicts import all_columns
from .results import Progress, Verification
from .sources import LogSource
from .trust import AuditTrust


@contextmanager
def checked(
    source: LogSource,
    progress: Progress | None,
    held: Snapshot | None = None,
    *,
    whole: bool = False,
    accepted: frozenset[int] = frozenset(),
) -> Iterator["Intake"]:
    """`held` has the source's first entries, and is needed only until this has been entered.

    The check goes on from its end. With `whole` it starts from nothing, and holds the source against it.
    """
    size = held.head().seq if held else 0
    trust = AuditTrust(accepted_redactions=accepted, earlier=held if whole else None)
    with Audit(trust, source.total, progress, None if whole else held) as audit:
        yield Intake(source, progress, audit, size, 0 if whole else size, partial(_kept, source, held, size))


class Intake:
    """Entries that have passed. The ledger has `size` already, and the check began past `start`."""

    def __init__(
        self,
        source: LogSource,
        progress: Progress | None,
        audit: Audit,
        size: int,
        start: int,
        kept: attachments.Source,
    ) -> None:
        self._source, self._progress, self._size, self._start = source, progress, size, start
        self.attachments = audit.check_attachments(kept)
        self._tables = audit.replay(source.entries(start))
        audit.show(
            "claim.projections", "the stored verdicts are those that the log gives: they were rebuilt."
        )
        self.verification: Verification = audit.conclude()
        self.has_timestamps = audit.has_timestamps

    def store(self, ledger: Transaction) -> bool:
        """Returns whether it erased anything that the ledger held."""
        if not self._start:
            ledger.reset_projections()
        redacted = {
            one.seq for one in self.verification.redactions if one.seq <= self._size < one.recorded_in
        }
        with closing(
            Chain(self.verification.entries, self._progress, ledger if self._start else None)
        ) as again:
            for batch in export.batches(again.checked(self._source.entries(self._start))):
                ledger.insert(entry for entry in batch if entry.seq > self._size)
                for entry in (entry for entry in batch if entry.seq in redacted):
                    ledger.overwrite_data(entry.seq, entry.salt, entry.data)
            if again.head != self.verification.head:
                raise _changed(self._source.name)
        for new in (one for one in self.attachments.present() if one.seq > self._size):
            if (kept := attachments.checked(new, self._source.attachment)) is None:
                raise _changed(f"an attachment of {self._source.name}")
            ledger.attach(new.seq, new.name, kept)
        erased = [one for one in self.attachments.erased() if one.seq <= self._size and ledger.salt_of(one)]
        ledger.detach(erased)
        for table in engine.tables():
            ledger.put(table, self._tables.rows(table, all_columns(table)))
        return bool(redacted or erased)


def _kept(source: LogSource, held: Snapshot | None, size: int, attachment: Attachment) -> Iterable[bytes]:
    return held.attachment(attachment) if held and attachment.seq <= size else source.attachment(attachment)


def _changed(what: str) -> UsageError:
    return UsageError(f"{what} changed while it was read. Nothing was stored.")
