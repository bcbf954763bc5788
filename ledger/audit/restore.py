"""`restore`: fills an empty ledger from another ledger, or from an export."""

import os
from contextlib import suppress

from ...errors import NotFound, UsageError
from ...formats.files import StrPath
from ..local import LocalBackend
from ..mirror_mark import check_takes_appends
from ..stores.base import Snapshot
from . import intake, sources
from .results import Progress, Verification


def restore(
    backend: LocalBackend, path: StrPath, attachments_in: StrPath | None, progress: Progress | None
) -> Verification:
    with suppress(NotFound), backend.store.read() as snapshot:
        _check_empty(snapshot, backend.location)
    with (
        sources.at(os.fspath(path), attachments_in) as source,
        intake.checked(source, progress) as passed,
        backend.store.write() as ledger,
    ):
        _check_empty(ledger, backend.location)
        backend.writer.forget()
        passed.store(ledger)
    return passed.verification


def _check_empty(ledger: Snapshot, location: str) -> None:
    if size := ledger.head().seq:
        raise UsageError(
            f"restore fills an empty ledger, and {location} has {size} entries. Name a new one with --ledger."
        )
    check_takes_appends(ledger, location)
