"""`restore`: fills an empty ledger from an export."""

from contextlib import suppress

from ...errors import NotFound, UsageError, within
from ...formats import files
from ...formats.files import StrPath
from ...projections import engine
from .. import attachments
from ..local import LocalBackend
from ..stores.base import Snapshot
from . import export, folder
from .checks.audit import Audit
from .checks.verdicts import all_columns
from .results import Progress, Verification
from .trust import AuditTrust


def restore(
    backend: LocalBackend, path: StrPath, attachments_in: StrPath | None, progress: Progress | None
) -> Verification:
    """The export is replayed before the ledger is touched, so a bad one does not even create it."""
    with suppress(NotFound), backend.store.read() as snapshot:
        _check_empty(snapshot, backend.location)
    with (
        files.opened(path) as given,
        files.rereadable(given) as stream,
        within(files.label(path)),
        Audit(AuditTrust(), None, progress) as audit,
    ):
        found = audit.check_attachments(source := folder.source(attachments_in))
        replayed = audit.replay(export.read(stream))
        audit.show(
            "claim.projections", "the stored verdicts are those that the log gives: they were rebuilt."
        )
        verification = audit.conclude()
        stream.seek(0)
        with backend.store.write() as ledger, Audit(AuditTrust(), verification.entries, progress) as again:
            _check_empty(ledger, backend.location)
            backend.writer.forget()
            ledger.reset_projections()
            for batch in export.batches(again.checked(export.read(stream))):
                ledger.insert(batch)
            if again.chain.head != verification.head:
                raise UsageError(f"{files.label(path)} changed while it was read. Nothing was restored.")
            for attachment in found.present():
                if (kept := attachments.checked(attachment, source)) is None:
                    raise UsageError(f"{attachments_in} changed while it was read. Nothing was restored.")
                ledger.attach(attachment.seq, attachment.name, kept)
            for table in engine.tables():
                ledger.put(table, replayed.rows(table, all_columns(table)))
    return verification


def _check_empty(ledger: Snapshot, location: str) -> None:
    if size := ledger.head().seq:
        raise UsageError(
            f"restore fills an empty ledger, and {location} has {size} entries. Name a new one with --ledger."
        )
