"""One connection to a ledger's file, and SQLite's failures as ours."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

from ....errors import LedgerError, Tampered, Unavailable, UsageError
from ..waiting import Blocked

# A reader that may not write gets the last three when it comes while a writer sets up the WAL's index.
_PASSING = ("SQLITE_BUSY", "SQLITE_PROTOCOL", "SQLITE_READONLY_RECOVERY", "SQLITE_READONLY_CANT")


class SqliteConnection(sqlite3.Connection):
    """It never waits by itself: a statement that would raises Blocked, through `unless_blocked`."""

    def __init__(self, path: str | None, options: str = "") -> None:
        """Without a path, the database is a temporary one."""
        uri = f"file:{quote(os.fsencode(path))}?{options}" if path else ""
        super().__init__(uri, timeout=0, uri=True, isolation_level=None, check_same_thread=not path)
        self.cursors: set[sqlite3.Cursor] = set()

    def make_durable(self) -> None:
        """On macOS, only `fullfsync` reaches the disk. This is also the connection's first read."""
        self.unless_blocked("PRAGMA synchronous = FULL")
        self.execute("PRAGMA fullfsync = ON")

    def begin_reading(self) -> None:
        self.execute("BEGIN")
        self.unless_blocked("PRAGMA application_id")  # the snapshot is taken by the first read

    def unless_blocked(self, sql: str) -> None:
        try:
            self.execute(sql).fetchall()
        except sqlite3.OperationalError as error:
            if error_name(error).startswith(_PASSING):
                raise Blocked("a program that has locked the file") from None
            raise

    def end(self) -> None:
        """A cursor that was left half read would keep the connection in the past, and the file open."""
        while self.cursors:
            self.cursors.pop().close()
        self.rollback()


def error_name(error: sqlite3.Error) -> str:
    return getattr(error, "sqlite_errorname", None) or ""


@contextmanager
def translating(location: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise translated(error, location) from error


@contextmanager
def file_errors(location: str) -> Iterator[None]:
    """For our own calls on the ledger's files."""
    try:
        yield
    except OSError as error:
        raise file_error(error, location) from error


def file_error(error: OSError, location: str) -> Unavailable:
    return Unavailable(f"cannot use {error.filename or location}: {error.strerror}")


def translated(error: sqlite3.Error, location: str) -> LedgerError:
    """SQLite's failure as one of ours, which decides the exit code."""
    name = error_name(error)
    if name == "SQLITE_NOTADB":
        return UsageError(f"{location} is not a ledger: it is not a SQLite file. It was left untouched.")
    if name.startswith("SQLITE_CORRUPT"):
        return Tampered(f"{location} is damaged or cut short ({error}). Restore it from a backup or export.")
    if str(error).startswith("Could not decode"):  # the rest of that message is the stored text
        return Tampered(f"{location} holds text that is not UTF-8, which the ledger never writes")
    if str(error).startswith(("no such table", "no such column")):
        return Tampered(f"{location} was changed outside the ledger ({error!s:.120}). Run `replay`.")
    if name.startswith("SQLITE_FULL"):
        return Unavailable(f"cannot write to {location}: the disk is full. Nothing was recorded.")
    if name.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM")):
        return Unavailable(
            f"cannot use {location} ({error}). "
            "Check that it, its folder, and its -wal and -shm files can be written."
        )
    return Unavailable(f"cannot use {location} now: {error}")
