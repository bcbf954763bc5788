"""A ledger in one schema of a PostgreSQL database, which many machines can share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from typing import Any

import psycopg
from psycopg import errors

from ....errors import Unavailable, Ungranted, UsageError
from ....projections import engine
from ....projections.records import Key
from ..base import Snapshot, Store, Transaction, no_ledger
from ..waiting import DEFAULT_SECONDS, Blocked, Deadline, Turn
from . import layout
from .address import Address
from .connection import PostgresConnection, Statement
from .session import READING, WRITING, PostgresSession

_MAX_IDLE = 8
# A writer whose machine vanishes or freezes must not keep the lock from everyone else. And the writer's
# statements all go by an index, so planning them again for each append would buy nothing.
_WRITER_SETTINGS = """SET idle_in_transaction_session_timeout = '60s';
    SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET jit = off"""
_OWNS = """SELECT pg_has_role(relowner, 'USAGE'), (txid_current() % 4294967296)::text
    FROM pg_class WHERE oid = 'events'::regclass"""
# VACUUM FULL freezes a table up to the oldest transaction that anyone may still see, and notes how far.
_IS_PAST = "SELECT age(relfrozenxid) < age(%s::text::xid) FROM pg_class WHERE oid = '_tokens'::regclass"


class PostgresStore(Store):
    """It keeps its connections between uses, and replaces one that the server has closed meanwhile."""

    def __init__(self, location: str, wait: float = DEFAULT_SECONDS) -> None:
        self._address = Address(location, wait)
        self.location = self._address.location
        self.turn = Turn(location, self._address.wait, self.location)
        self._writing: list[PostgresConnection] = []
        self._idle: list[PostgresConnection] = []

    @contextmanager
    def read(self) -> Iterator[Snapshot]:
        with self._translating():
            session = self._resume(self._idle, READING) or self._first_read()
            with _ending(session, self._idle):
                yield session

    def write(self) -> AbstractContextManager[Transaction]:
        return self.write_for((), ())

    @contextmanager
    def write_for(self, ids: Sequence[str], keys: Iterable[Key]) -> Iterator[Transaction]:
        with self.turn.taken(self.turn.deadline()), self._translating():
            session = self._resume(self._writing, WRITING, ids, keys) or self._first_write()
            with _ending(session, self._writing):
                yield session

    def copy_to(self, path: str) -> None:
        raise UsageError(f"{self.location} is not a file. Copy it with pg_dump, or `restore` it into a file.")

    def scrub(self) -> None:
        """Rewrites the tables without their dead rows. The WAL, replicas and backups are out of its reach.

        A rewrite keeps the dead rows that an older transaction could see, and says nothing. So it first waits
        until there is none, which it learns by rewriting a small table.
        """
        tables = ", ".join(["events", "_attachments", *(table.name for table in engine.tables())])
        with self._translating(), closing(self._address.connect()) as connection:
            owns, now = connection.execute(_OWNS).fetchall()[0]
            if not owns:
                raise Ungranted(f"only the owner of {self.location} can erase from it. Check its grants.")

            def outlast() -> None:
                connection.execute("VACUUM FULL _tokens")
                if not connection.execute(_IS_PAST, (now,)).fetchall()[0][0]:
                    raise Blocked("an older transaction")

            try:
                Deadline(self._address.wait, self.location).retry(outlast)
            except Unavailable:
                raise Unavailable(
                    f"an older transaction or a replication slot on the server of {self.location} keeps "
                    "old rows; try again when it ends"
                ) from None
            connection.execute(f"VACUUM (FULL, ANALYZE) {tables}")

    def close(self) -> None:
        for kept in (self._idle, self._writing):
            while kept:
                kept.pop().close()

    def _resume(
        self,
        kept: list[PostgresConnection],
        begin: Sequence[str],
        ids: Sequence[str] = (),
        keys: Iterable[Key] = (),
    ) -> PostgresSession | None:
        """A session on a kept connection. Nothing is done yet if that fails, so the caller starts afresh."""
        with suppress(IndexError, psycopg.Error), _closed_on_failure(kept.pop()) as connection:
            return PostgresSession(connection, self.location, begin, ids, keys)
        return None

    def _first_read(self) -> PostgresSession:
        with _closed_on_failure(self._address.connect()) as connection:
            if not layout.steps_applied(connection, self.location):
                raise no_ledger(self.location)
            return PostgresSession(connection, self.location, READING)

    def _first_write(self) -> PostgresSession:
        with _closed_on_failure(self._address.connect()) as connection:
            layout.migrate(connection, self.location)
            connection.execute(_WRITER_SETTINGS)
            return PostgresSession(connection, self.location, WRITING)

    def _query(self, sql: str, parameters: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
        """The connection is its own, and is never committed."""
        with self._translating(), closing(self._address.connect()) as connection:
            connection.execute(";".join(READING))
            try:
                # A cursor can be declared for one SELECT and for nothing else.
                with psycopg.RawServerCursor(connection, "query") as cursor:
                    cursor.itersize = 500
                    cursor.execute(sql, parameters or None)
                    yield tuple(column.name for column in cursor.description or ())
                    yield from cursor
            except (psycopg.Error, UnicodeError) as error:
                if connection.broken:
                    raise
                raise _bad_query(error) from None

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            raise self._address.translated(error) from error


@contextmanager
def _closed_on_failure(connection: PostgresConnection) -> Iterator[PostgresConnection]:
    try:
        yield connection
    except BaseException:
        connection.close()  # which rolls back
        raise


@contextmanager
def _ending(session: PostgresSession, kept: list[PostgresConnection]) -> Iterator[None]:
    """Commits the session or rolls it back, and keeps its connection if that is still sound."""
    connection = session.connection
    try:
        yield
        session.commit()
    except Exception:
        with suppress(psycopg.Error):
            connection.exchange([Statement("ROLLBACK", recurs=False)])
        raise
    finally:
        if (
            connection.pgconn.transaction_status == psycopg.pq.TransactionStatus.IDLE
            and len(kept) < _MAX_IDLE
        ):
            kept.append(connection)
        else:
            connection.close()


def _bad_query(error: Exception) -> UsageError:
    cause = (isinstance(error, psycopg.Error) and error.diag.message_primary) or str(error)
    if isinstance(error, errors.SyntaxError | errors.ReadOnlySqlTransaction | errors.FeatureNotSupported):
        return UsageError(f"the query failed: {cause}. query only reads: use one SELECT statement")
    return UsageError(f"the query failed: {cause}")
