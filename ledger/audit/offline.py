"""Audits of an export on its own, and filling an empty ledger from one."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedIOBase
from typing import cast

from ...projections import engine
from ...schemas import files
from ...schemas.errors import NotFound, UsageError, within
from ...schemas.files import StrPath
from ..local import LocalBackend
from ..stores.base import Snapshot
from . import export
from .examination import Examination
from .results import Progress, Verification
from .trust import Trust


def verify_export(
    path: StrPath,
    *,
    checkpoint: str | None = None,
    key: str | None = None,
    tsa_certs: Iterable[StrPath] = (),
    accept_redactions: Iterable[int] = (),
    progress: Progress | None = None,
) -> Verification:
    """As `Ledger.verify`, on the file that `export` wrote."""
    trust = Trust.of(checkpoint, key, tsa_certs, accept_redactions)
    with files.opened(path) as stream, within(files.label(path)), Examination(trust, None, progress) as audit:
        audit.verify(export.read(stream))
        return audit.conclude()


def replay_export(
    path: StrPath,
    *,
    checkpoint: str | None = None,
    key: str | None = None,
    tsa_certs: Iterable[StrPath] = (),
    accept_redactions: Iterable[int] = (),
    progress: Progress | None = None,
) -> Verification:
    """As `Ledger.replay`, on the file that `export` wrote. It has no stored verdicts to compare."""
    trust = Trust.of(checkpoint, key, tsa_certs, accept_redactions)
    with files.opened(path) as stream, within(files.label(path)), Examination(trust, None, progress) as audit:
        audit.replay(export.read(stream))
        return audit.conclude()


def restore(backend: LocalBackend, path: StrPath, progress: Progress | None) -> Verification:
    """The export is replayed before the ledger is touched, so a bad one does not even create it."""
    from .replay import all_columns

    with suppress(NotFound), backend.store.read() as snapshot:
        _check_empty(snapshot, backend.location)
    with (
        _rereadable(path) as stream,
        within(files.label(path)),
        Examination(Trust(), None, progress) as audit,
    ):
        replayed = audit.replay(export.read(stream))
        audit.show(
            "claim.projections", "the stored verdicts are those that the log gives: they were rebuilt."
        )
        verification = audit.conclude()
        stream.seek(0)
        with backend.store.write() as ledger, Examination(Trust(), verification.entries, progress) as again:
            _check_empty(ledger, backend.location)
            backend.writer.forget()
            ledger.reset_projections()
            for batch in export.batches(again.checked(export.read(stream))):
                ledger.insert(batch)
            if again.chain.head != verification.head:
                raise UsageError(f"{files.label(path)} changed while it was read. Nothing was restored.")
            for table in engine.tables():
                ledger.put(table, replayed.rows(table, all_columns(table)))
    return verification


def _check_empty(ledger: Snapshot, location: str) -> None:
    if size := ledger.head().seq:
        raise UsageError(
            f"restore fills an empty ledger, and {location} has {size} entries. Name a new one with --ledger."
        )


@contextmanager
def _rereadable(path: StrPath) -> Iterator[BufferedIOBase]:
    with files.opened(path) as stream, ExitStack() as stack:
        if not stream.seekable() or stream.tell():
            copy = cast(BufferedIOBase, stack.enter_context(tempfile.TemporaryFile()))
            shutil.copyfileobj(stream, copy)
            copy.seek(0)
            yield copy
        else:
            yield stream
