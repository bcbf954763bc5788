"""A connection that sends many prepared statements in one round trip, through libpq's pipeline mode.

An append is about a dozen statements, and every other writer waits while they are sent. psycopg's cursors
spend more time on each than the server does, so these go through its thinner `pq` layer.
"""

import os
import selectors
import sys
from binascii import hexlify
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple
from weakref import WeakSet

import psycopg
from psycopg.adapt import Transformer
from psycopg.pq import DiagnosticField, ExecStatus
from psycopg.pq.abc import PGresult

Rows = list[tuple[Any, ...]]
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)
_NAMES = count()
_connections: "WeakSet[PostgresConnection]" = WeakSet()


class Statement(NamedTuple):
    """SQL with `$1`, `$2`… for its parameters, which are text, bytes, numbers, None or lists of text."""

    sql: str
    parameters: Sequence[Any] = ()
    recurs: bool = True
    """It is worth preparing, and its columns are always the same."""


class PostgresConnection(psycopg.Connection[tuple[Any, ...]]):
    def stay_in_this_process(self) -> None:
        """A forked child finds it broken. It could else speak or hang up for its parent, or keep its lock."""
        _connections.add(self)

    def exchange(self, statements: Sequence[Statement]) -> list[Rows]:
        """The rows of each statement. After a failure, the rest are skipped and it is raised."""
        libpq, names = self.pgconn, self._prepared_names
        encoded = [[*map(_as_text, statement.parameters)] for statement in statements]
        preparations: set[int] = set()
        libpq.enter_pipeline_mode()
        for number, ((sql, _, recurs), values) in enumerate(zip(statements, encoded, strict=True)):
            if not recurs:
                libpq.send_query_params(sql.encode(), values)
                continue
            if sql not in names:  # not ahead of its turn: preparing a query takes the transaction's snapshot
                names[sql] = b"s%d" % next(_NAMES)
                preparations.add(number + len(preparations))
                libpq.send_prepare(names[sql], sql.encode())
            libpq.send_query_prepared(names[sql], values)
        libpq.pipeline_sync()
        results = list(self._results())
        libpq.exit_pipeline_mode()
        if failed := next((result for result in results if result.status == ExecStatus.FATAL_ERROR), None):
            names.clear()  # some may have been skipped
            raise _error(failed)
        return [self._rows(result) for index, result in enumerate(results) if index not in preparations]

    @cached_property
    def _prepared_names(self) -> dict[str, bytes]:
        return {}

    @cached_property
    def _loader(self) -> psycopg.abc.Transformer:
        return Transformer(self)

    def _results(self) -> Iterator[PGresult]:
        libpq = self.pgconn
        while libpq.flush():  # reading meanwhile, or both ends could wait on full buffers
            self._wait(selectors.EVENT_READ | selectors.EVENT_WRITE)
        while True:
            while libpq.is_busy():
                self._wait(selectors.EVENT_READ)
            if (result := libpq.get_result()) is None:  # it follows each statement's result
                if self.closed:
                    raise psycopg.OperationalError("the connection to the server was lost")
            elif result.status == ExecStatus.PIPELINE_SYNC:
                return
            else:
                yield result

    def _wait(self, events: int) -> None:
        with _Selector() as selector:
            selector.register(self.pgconn.socket, events)
            selector.select()
        self.pgconn.consume_input()

    def _rows(self, result: PGresult) -> Rows:
        if not result.ntuples:
            return []
        self._loader.set_pgresult(result)
        return self._loader.load_rows(0, result.ntuples, tuple)


def _as_text(value: object) -> bytes | None:
    if isinstance(value, str):
        if "\0" in value:  # libpq would cut the text there, in silence
            raise psycopg.DataError("text cannot hold NUL")
        return value.encode()
    if isinstance(value, bytes):
        return b"\\x" + hexlify(value)
    if isinstance(value, list):
        quoted = ('"' + item.replace("\\", "\\\\").replace('"', '\\"') + '"' for item in value)
        return _as_text("{" + ",".join(quoted) + "}")
    return None if value is None else repr(int(value) if isinstance(value, bool) else value).encode()


def _error(result: PGresult) -> psycopg.Error:
    message = (result.error_field(DiagnosticField.MESSAGE_PRIMARY) or b"").decode(errors="replace")
    try:
        return psycopg.errors.lookup((result.error_field(DiagnosticField.SQLSTATE) or b"").decode())(message)
    except KeyError:
        return psycopg.OperationalError(message)


def _forget_parent() -> None:
    with open(os.devnull, "r+b") as nowhere:
        for connection in list(_connections):
            with suppress(psycopg.OperationalError):  # it was closed
                os.dup2(nowhere.fileno(), connection.pgconn.socket, inheritable=False)


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget_parent)
