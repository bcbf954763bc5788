"""`verify`, `replay` and `replay --rebuild`, on any backend."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ...schemas.errors import Tampered
from ..backend import Backend
from ..entry import Entry
from ..local import LocalBackend
from ..reads import runs
from ..stores.base import Snapshot
from .examination import Examination
from .results import Progress, Verification
from .trust import Trust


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
        yield Log(backend.entries(), backend.ask(runs.size), None)


def size_hint(snapshot: Snapshot) -> int | None:
    with suppress(Tampered):  # the pass itself will name the position
        return snapshot.head().seq
    return None


def verify(backend: Backend, trust: Trust, progress: Progress | None) -> Verification:
    with log_of(backend) as log, Examination(trust, log.total, progress) as audit:
        audit.verify(log.entries)
        return audit.conclude()


def replay(backend: Backend, trust: Trust, progress: Progress | None) -> Verification:
    with log_of(backend) as log, Examination(trust, log.total, progress) as audit:
        replayed = audit.replay(log.entries)
        if log.snapshot:
            audit.conclude()  # a rewritten history is worse news than the projections that it left behind
            audit.compare(log.snapshot, replayed)
        return audit.conclude()


def rebuild(backend: LocalBackend, trust: Trust, progress: Progress | None) -> Verification:
    """One transaction, which commits only if the whole audit passes. Other writers wait for it."""
    with backend.store.read():  # a rebuild creates no ledger
        pass
    with backend.store.write() as tables, Examination(trust, size_hint(tables), progress) as audit:
        backend.writer.forget()
        tables.reset_projections()
        audit.replay(tables.entries(), tables)
        audit.show(
            "claim.projections", "the stored verdicts are those that the log gives: they were rebuilt."
        )
        return audit.conclude()
