"""`replay`: verifies a log, and decides every event again."""

from collections.abc import Iterable

from ...errors import within
from ...formats import files
from ...formats.files import StrPath
from ..backend import Backend
from ..local import LocalBackend
from . import export, folder
from .checks.audit import Audit
from .results import Progress, Verification
from .trust import AuditTrust, Texts
from .verify import log_of, size_hint


def replay(backend: Backend, trust: AuditTrust, progress: Progress | None) -> Verification:
    with log_of(backend) as log, Audit(trust, log.total, progress) as audit:
        audit.check_attachments((log.snapshot or backend).attachment, log.snapshot)
        replayed = audit.replay(log.entries)
        if log.snapshot:
            audit.conclude()  # a rewritten history is worse news than the projections that it left behind
            audit.compare(log.snapshot, replayed)
        return audit.conclude()


def rebuild(backend: LocalBackend, trust: AuditTrust, progress: Progress | None) -> Verification:
    """One transaction, which commits only if the whole audit passes. Other writers wait for it."""
    with backend.store.read():  # a rebuild creates no ledger
        pass
    with backend.store.write() as tables, Audit(trust, size_hint(tables), progress) as audit:
        backend.writer.forget()
        tables.reset_projections()
        tables.rebuild_indexes()
        audit.check_attachments(tables.attachment, tables)
        audit.replay(tables.entries(), tables)
        audit.show(
            "claim.projections", "the stored verdicts are those that the log gives: they were rebuilt."
        )
        return audit.conclude()


def replay_export(
    path: StrPath,
    *,
    attachments: StrPath | None = None,
    checkpoint: Texts = None,
    key: Texts = None,
    tsa_certs: Iterable[StrPath] = (),
    accept_redactions: Iterable[int] = (),
    earlier: StrPath | None = None,
    whole: bool = False,
    progress: Progress | None = None,
) -> Verification:
    """As `Ledger.replay`, on the file that `export` wrote. It has no stored verdicts to compare."""
    trust = AuditTrust.of(checkpoint, key, tsa_certs, accept_redactions, earlier, whole)
    with files.opened(path) as stream, within(files.label(path)), Audit(trust, None, progress) as audit:
        audit.check_attachments(folder.source(attachments))
        audit.replay(export.read(stream))
        return audit.conclude()
