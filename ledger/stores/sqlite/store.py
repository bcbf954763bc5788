"""The default store: one plain SQLite file, in WAL mode with every commit synced."""

import os
import sqlite3
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

from ....errors import NotFound, TooNew, Unavailable, UsageError
from ....projections import engine
from ..base import Snapshot, Store, Transaction, no_ledger
from ..waiting import DEFAULT_SECONDS, Blocked, Deadline, Turn
from . import side_files
from .connection import SqliteConnection, error_name, file_error, file_errors, translated, translating
from .pool import LOCK, REMOVED, Pool, joined
from .session import STEPS, VERSION_BASE, SqliteSession
from .side_files import CHANGING, MAIN, SHM, WAL, LedgerFiles, may_write
from .visit import visit
from .writer_queue import WriterQueue

APPLICATION_ID = 0x45564C47  # "EVLG"
_OLDEST_SQLITE = (3, 24)  # for ON CONFLICT DO UPDATE
_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_DESCRIBING = {"table_info", "table_xinfo", "table_list", "index_list", "index_info"}


class SqliteStore(Store):
    def __init__(self, path: str, wait: float = DEFAULT_SECONDS) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise Unavailable(
                f"this Python has SQLite {sqlite3.sqlite_version}; a ledger needs 3.24 or later"
            )
        self.location = path
        self.path = os.path.realpath(path)  # writers that reach the file through a link share its queue
        self._wait = wait
        self.turn, self._queue = Turn(self.path, wait, path), WriterQueue(self.path)
        self._pool: Pool | None = None
        self._leave: Any = None
        self._has_prepared = False

    @contextmanager
    def read(self) -> Iterator[Snapshot]:
        with self._reading() as connection:
            steps, projection_version = self._versions(connection)
            if steps == 0:
                raise no_ledger(self.location)
            yield SqliteSession(connection, projection_version, self.location, steps)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        with self._writing() as (connection, deadline):
            pool = self._pool
            assert pool is not None
            yield SqliteSession(connection, self._begin(connection, deadline), self.location)
            if pool.ended:  # this is a child that was forked inside the block
                raise Unavailable(f"{self.location} {pool.lost}")
            connection.execute("COMMIT")
            if not pool.files.are_in_place(MAIN, WAL):
                raise Unavailable(f"{self.location} {REMOVED}")

    def scrub(self) -> None:
        with self._writing() as (connection, deadline):
            deadline.retry(lambda: connection.unless_blocked("VACUUM"))

            def empty_wal() -> None:
                if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    raise Blocked("a reader")

            try:  # other writers wait meanwhile, and should not give up before we do
                Deadline(self._wait / 2, self.location).retry(empty_wal)
            except Unavailable:
                raise Unavailable(
                    f"a reader of {self.location} keeps old bytes in its WAL; try again when it ends"
                ) from None

    def copy_to(self, path: str) -> None:
        with self._reading() as connection:
            if self._versions(connection)[0] == 0:
                raise no_ledger(self.location)
            with translating(path), closing(SqliteConnection(path, "mode=rw")) as copy:
                copy.make_durable()
                connection.backup(copy)
            os.chmod(path, os.stat(path).st_mode & (os.stat(self.path).st_mode | 0o600))  # no less private

    def close(self) -> None:
        with self.turn.if_free() as is_free:
            if not is_free:  # that write keeps its files and its lock, as if it had begun after this call
                return
            with translating(self.location), file_errors(self.location), LOCK:
                if self._leave:
                    self._leave()
                self._pool, self._has_prepared = None, False
            self._queue.close()

    def _query(self, sql: str, parameters: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
        with self._reading() as connection:
            connection.set_authorizer(_only_reading)
            try:
                connection.cursors.add(cursor := connection.execute(sql, parameters))
                if cursor.description is None:
                    raise UsageError("the query is empty: use one SELECT statement")
                yield tuple(column[0] for column in cursor.description)
                yield from iter(cursor.fetchone, None)
            except (sqlite3.Error, UnicodeError, OverflowError) as error:
                name = error_name(error) if isinstance(error, sqlite3.Error) else ""
                if name in ("SQLITE_AUTH", "SQLITE_READONLY") or "not authorized" in str(error):
                    raise UsageError("query only reads: use one SELECT statement") from None
                if isinstance(error, sqlite3.Error) and name.startswith(("SQLITE_CORRUPT", "SQLITE_IOERR")):
                    raise translated(error, self.location) from error
                raise UsageError(f"the query failed: {error}") from None
            finally:
                with suppress(sqlite3.ProgrammingError):  # a forked child has closed it
                    connection.set_authorizer(None)

    @contextmanager
    def _reading(self) -> Iterator[SqliteConnection]:
        with translating(self.location), ExitStack() as stack:
            with file_errors(self.location):
                connection = Deadline(self._wait, self.location).retry(lambda: self._begin_reading(stack))
            yield connection

    def _begin_reading(self, stack: ExitStack) -> SqliteConnection:
        with ExitStack() as attempt:
            try:
                connection = self._borrow(attempt, writing=False)
                if connection:
                    connection.begin_reading()
                elif not os.path.isfile(self.path) or not side_files.size(self.path):
                    raise no_ledger(self.location)
                else:
                    connection = attempt.enter_context(visit(self.path, self.location))
            except FileNotFoundError:
                raise Blocked(CHANGING) from None
            stack.push(attempt.pop_all())
            return connection

    @contextmanager
    def _writing(self) -> Iterator[tuple[SqliteConnection, Deadline]]:
        """A connection whose turn it is to write."""
        deadline, process = self.turn.deadline(), os.getpid()
        try:  # each append passes here, and `translating` and `file_errors` would slow it
            with self.turn.taken(deadline), ExitStack() as stack:
                try:
                    if not self._has_prepared:
                        self._prepare(deadline)
                    connection = deadline.retry(lambda: self._take_turn(stack, deadline))
                except OSError as error:
                    raise file_error(error, self.location) from error
                try:
                    yield connection, deadline
                finally:
                    if os.getpid() == process:  # a forked child would roll back in its parent's WAL
                        connection.end()
        except sqlite3.Error as error:
            raise translated(error, self.location) from error

    def _take_turn(self, stack: ExitStack, deadline: Deadline) -> SqliteConnection:
        connection = self._borrow(stack, writing=True)
        if connection is None or self._pool is None:
            self._has_prepared = False
            raise Unavailable(f"{self.location} {REMOVED}")
        had_to_wait = stack.enter_context(self._queue.turn(deadline))
        if had_to_wait and not self._pool.files.are_in_place():
            stack.close()
            raise Blocked(CHANGING)
        return connection

    def _borrow(self, stack: ExitStack, *, writing: bool) -> SqliteConnection | None:
        """None if there is no file that we may write to, and that uses a WAL."""
        with LOCK:
            pool = self._pool
            if not (pool and pool.is_sound()) and not (pool := self._join()):
                return None
            connection = pool.lend(writing=writing)
            stack.callback(pool.take_back, connection)
            return connection

    def _join(self) -> Pool | None:
        """A store never goes on with another file than it first had: its positions would start again."""
        if before := self._pool:
            if not before.lost and side_files.identity(self.path) != before.files.identity:
                before.lost = REMOVED
            if before.lost:
                raise Unavailable(f"{self.location} {before.lost}")
        if not (os.path.isfile(self.path) and self._may_write()):
            return None
        if pool := joined(self.path, self.location):
            if self._leave:
                self._leave()
            self._pool, self._leave = pool, weakref.finalize(self, pool.leave)
        return pool

    def _may_write(self) -> bool:
        """To the file, and to its folder or else to side files that are there already."""
        return may_write(self.path) and (
            may_write(os.path.dirname(self.path)) or all(may_write(self.path + part) for part in (WAL, SHM))
        )

    def _prepare(self, deadline: Deadline) -> None:
        """Leaves at the path a file of ours, or an empty one, that uses a WAL."""
        if os.path.isdir(self.path):
            raise UsageError(f"{self.location} is a folder; name a file, such as evidence.db inside it")
        with suppress(NotFound), self.read():  # a file that is not ours is turned away before any change
            pass
        if self._pool is None:
            os.makedirs(os.path.dirname(self.path), exist_ok=True)
            with suppress(FileExistsError):
                os.close(os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644))
            if not self._may_write():
                raise Unavailable(
                    f"cannot write to {self.location}. "
                    "Check that this user may write to it and to its folder."
                )
            with self._queue.turn(deadline):
                deadline.retry(self._use_wal)
        self._has_prepared = True

    def _use_wal(self) -> None:
        with LOCK, closing(LedgerFiles(self.path)) as files:
            if not files.uses_wal():
                files.add_side_files()  # those of a removed ledger may still be in use
                with closing(SqliteConnection(self.path, "mode=rw")) as connection:
                    if not files.are_in_place():
                        raise Blocked(CHANGING)
                    connection.make_durable()
                    connection.unless_blocked("PRAGMA journal_mode = WAL")

    def _begin(self, connection: SqliteConnection, deadline: Deadline) -> int:
        """Begins to write, after any migration. Returns the version of the projections."""
        deadline.retry(lambda: connection.unless_blocked("BEGIN IMMEDIATE"))
        steps, projection_version = self._known(connection.execute("PRAGMA user_version").fetchone()[0])
        if steps == STEPS:
            return projection_version
        self._versions(connection)
        # sqlite-utils takes longer to import than an append takes, so only a migration pays for it.
        from sqlite_utils import Database

        from ....migrations.sqlite import steps as migrations

        migrations.apply(Database(connection, recursive_triggers=False, execute_plugins=False))
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {STEPS * VERSION_BASE}")
        connection.execute("COMMIT")
        return self._begin(connection, deadline)

    def _versions(self, connection: SqliteConnection) -> tuple[int, int]:
        """How many migrations were applied, and the version of the projections."""
        if connection.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID:
            return self._known(connection.execute("PRAGMA user_version").fetchone()[0])
        if connection.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchone():
            raise UsageError(
                f"{self.location} is another program's database, not a ledger. It was left as is."
            )
        return 0, 0

    def _known(self, user_version: int) -> tuple[int, int]:
        steps, projection_version = divmod(user_version, VERSION_BASE)
        if steps > STEPS or projection_version > engine.VERSION:
            raise TooNew(self.location)
        return steps, projection_version


def _only_reading(action: int, first: str | None, *_: str | None) -> int:
    # SQLite asks to update its own schema table when it first opens a table-valued function.
    internal = action == sqlite3.SQLITE_UPDATE and first == "sqlite_master"
    describing = action == sqlite3.SQLITE_PRAGMA and first in _DESCRIBING
    return sqlite3.SQLITE_OK if action in _READING or internal or describing else sqlite3.SQLITE_DENY
