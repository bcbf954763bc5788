"""`verify`: recomputes the chain of a ledger, or of an export."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ...errors import Tampered, within
from ...formats import files
from ...formats.files import StrPath
from ..backend import Backend
from ..entry import Entry
from ..local import LocalBackend
from ..reads import runs
from ..stores.base import Snapshot
from . import export, folder
from .checks.audit import Audit
from .results import Progress, Verification
from .trust import AuditTrust, Texts


class Log(NamedTuple):
    """`total` is a hint for the progress bar. A service has no `snapshot`."""

    entries: Iterator[Entry]
    total: int | None
    snapshot: Snapshot | None


@contextmanager
def log_of(backend: Backend) -> Iterator[Log]:
    """The entries, read without any write: not even a rebuild of old projections."""
    if isinstance(backend, LocalBackend):
        with backend.store.read() as snapshot:
            total = size_hint(snapshot)
            yield Log(snapshot.entries(), total, snapshot)
    else:
        yield Log(backend.entries(), backend.read(runs.size), None)


def size_hint(snapshot: Snapshot) -> int | None:
    with suppress(Tampered):  # the pass itself will name the position
        return snapshot.head().seq
    return None


def verify(
    backend: Backend, trust: AuditTrust, progress: Progress | None, attestation: StrPath | None = None
) -> Verification:
    check = _check(attestation)
    with log_of(backend) as log, Audit(trust, log.total, progress) as audit:
        audit.check_attachments((log.snapshot or backend).attachment, log.snapshot)
        check(audit, log.entries)
        return audit.conclude()


def verify_export(
    path: StrPath,
    *,
    attachments: StrPath | None = None,
    checkpoint: Texts = None,
    key: Texts = None,
    tsa_certs: Iterable[StrPath] = (),
    accept_redactions: Iterable[int] = (),
    earlier: StrPath | None = None,
    whole: bool = False,
    attestation: StrPath | None = None,
    progress: Progress | None = None,
) -> Verification:
    """As `Ledger.verify`, on the file that `export` wrote, and on its folder of `attachments`."""
    trust = AuditTrust.of(checkpoint, key, tsa_certs, accept_redactions, earlier, whole)
    check = _check(attestation)
    with files.opened(path) as stream, within(files.label(path)), Audit(trust, None, progress) as audit:
        audit.check_attachments(folder.source(attachments))
        check(audit, export.read(stream))
        return audit.conclude()


def _check(attestation: StrPath | None) -> Callable[[Audit, Iterable[Entry]], None]:
    if attestation is None:
        return Audit.verify
    from ..attestation.refute import checking  # it brings in the rules, which a plain `verify` does without

    return checking(attestation)
