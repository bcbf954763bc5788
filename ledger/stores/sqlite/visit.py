"""One read of a ledger that we may not write to, or that uses no WAL. It leaves no file behind.

SQLite would make the `-wal` and `-shm` files if the folder let it, and they would lock the owner out.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ....errors import Unavailable
from ..waiting import Blocked
from . import side_files
from .connection import SqliteConnection
from .pool import LOCK
from .side_files import CHANGING, KEEP_MAIN, KEEP_WAL, STILL, WAL, LedgerFiles


@contextmanager
def visit(path: str, location: str) -> Iterator[SqliteConnection]:
    """A connection that has begun to read. Entering raises Blocked if it should be tried again."""
    process = os.getpid()
    with ExitStack() as stack:
        with LOCK:
            files = LedgerFiles(path)
            stack.callback(_close, files, process)
            options, is_unguarded = _way_in(files)
        if is_unguarded:
            stack.enter_context(_unchanged(files, location))
        try:
            connection = SqliteConnection(path, options)
            stack.callback(connection.close)
            stack.callback(connection.end)
            if options.endswith("-none"):
                connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            if files.are_in_place():
                connection.begin_reading()
        finally:
            if not files.are_in_place():
                raise Blocked(CHANGING)
        yield connection


def _way_in(files: LedgerFiles) -> tuple[str, bool]:
    """SQLite's options, and whether with them it takes no locks."""
    files.keep_wal()
    files.lock(STILL)  # before looking, so that a writer whom we do not see will see this
    uses_wal = files.uses_wal()
    files.add_side_files()
    if not uses_wal:
        files.unlock(STILL)
        if not side_files.may_write(files.path):
            return "mode=ro", False
        files.unlock(KEEP_WAL)  # SQLite may have a journal to roll back
        return "mode=rw", False
    if files.has_side_files():
        files.unlock(STILL)
        files.lock(KEEP_MAIN)
        return "mode=ro", False
    if not side_files.size(files.path + WAL):
        return "mode=ro&immutable=1", True
    # The last entries are in the WAL, which `immutable` would ignore. This indexes it in memory.
    return f"mode=ro&vfs={'win32' if os.name == 'nt' else 'unix'}-none", True


@contextmanager
def _unchanged(files: LedgerFiles, location: str) -> Iterator[None]:
    """Our writers heed STILL. If another program wrote, then neither a result nor an alarm can be trusted."""
    before = files.status()
    try:
        yield
    finally:
        after = files.status()
        if (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns):
            raise Unavailable(f"another program wrote to {location} while it was read. Try again.")


def _close(files: LedgerFiles, process: int) -> None:
    with LOCK:
        if os.getpid() == process:
            files.close()
        else:
            files.forget_parent()
