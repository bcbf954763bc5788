"""Where a PostgreSQL ledger is: connecting to it, and naming it and its failures without the password."""

import math
import os
import re
from typing import Any
from urllib.parse import quote

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from ....errors import LedgerError, Malformed, NotFound, Tampered, Unavailable, Ungranted, UsageError
from ..waiting import WRITER, Deadline
from .connection import PostgresConnection

_BAD_URL = (
    "the ledger's URL cannot be read. Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
    "with none but libpq's options, and percent-encode any @ / % or space in the password."
)
# PgBouncer refuses a connection that starts with `options`, so the search path is taken out and set here.
_SEARCH_PATH = re.compile(r"(?<!\S)(?:-c\s*|--)search[_-]path=((?:\\.|\S)*)")
_ASKED = """SELECT set_config('evidence_ledger.asked_path',
    set_config('search_path', coalesce(%s, current_setting('search_path')), false), false),
    set_config('lock_timeout', %s, false)"""
# An audit thinks between its fetches, which the server takes for idling. Without the last, every name would
# be looked up along the whole search path, and a rebuild could drop a table in someone else's schema.
_SETTINGS = """SELECT
    CASE current_setting('synchronous_commit') WHEN 'off'
        THEN set_config('synchronous_commit', 'on', false) END,
    set_config('extra_float_digits', '3', false),
    set_config('idle_in_transaction_session_timeout', '0', false),
    set_config('search_path', coalesce(
        (SELECT relnamespace::regnamespace::text FROM pg_class WHERE oid = to_regclass('_ledger')),
        quote_ident(current_schema()), ''), false)"""


class Address:
    def __init__(self, url: str, wait: float) -> None:
        self.wait = wait
        self._options = _parse(url)
        self._search_path = None
        if paths := _SEARCH_PATH.findall(self._options.get("options", "")):
            self._search_path = re.sub(r"\\(.)", r"\1", paths[-1])
            self._options["options"] = _SEARCH_PATH.sub("", self._options["options"]).strip()
        user, host, port, name = (self._options.get(key) for key in ("user", "host", "port", "dbname"))
        self.location = (
            f"postgresql://{f'{user}@' if user else ''}{quote(host or '', safe=':,')}"
            f"{f':{port}' if port else ''}/{name or ''}"
        )

    def connect(self) -> PostgresConnection:
        """A connection on which commits are durable, and whose transactions are begun by hand."""
        defaults = {"fallback_application_name": "evidence-ledger", "keepalives_idle": "30"}
        if "PGCONNECT_TIMEOUT" not in os.environ:
            defaults["connect_timeout"] = str(max(2, min(10, math.ceil(self.wait))))
        options: dict[str, Any] = {**defaults, **self._options, "client_encoding": "utf8"}
        try:
            connection = PostgresConnection.connect(autocommit=True, prepare_threshold=None, **options)
        except (psycopg.ProgrammingError, UnicodeError):
            raise UsageError(_BAD_URL) from None
        connection.stay_in_this_process()
        try:
            connection.execute(_ASKED, (self._search_path, f"{max(1, round(self.wait * 1000))}ms"))
            connection.execute(_SETTINGS)
        except BaseException:
            connection.close()
            raise
        return connection

    def translated(self, error: psycopg.Error) -> LedgerError:
        """PostgreSQL's failure as one of ours, which decides the exit code."""
        where = self.location
        cause = error.diag.message_primary or str(error).strip().partition("\n")[0]
        match error:
            case errors.UndefinedTable() | errors.UndefinedColumn() | errors.UndefinedObject():
                return Tampered(f"{where} was changed outside the ledger ({cause}). Run `replay`.")
            case errors.DataCorrupted() | errors.IndexCorrupted():
                return Tampered(f"{where} is damaged ({cause}). Restore it from a backup or export.")
            case errors.LockNotAvailable():
                return Deadline(self.wait, where).passed(WRITER)
            case errors.InsufficientPrivilege():
                return Ungranted(f"this role may not do that in {where}: {cause}. Check its grants.")
            case errors.ReadOnlySqlTransaction():
                return Unavailable(
                    f"cannot write to {where}: it is a replica, or the connection is read-only."
                )
            case errors.InvalidSchemaName():
                return NotFound(f"no schema on the search path of {where} exists and is open to this role.")
            case errors.ProgramLimitExceeded():
                return Malformed(f"a name is too long for PostgreSQL ({cause}); shorten it")
            case psycopg.OperationalError() if re.search('database ".*" does not exist', cause):
                return NotFound(f"there is no database at {where}. Create it first, with createdb.")
        return Unavailable(f"cannot use {where} now: {cause}")


def _parse(url: str) -> dict[str, str]:
    """libpq's own messages quote the URL, and it reads the rest of a password after @ or / as a host."""
    rest = url.partition("://")[2]
    authority, _, path = rest.partition("/")
    try:
        options = {key: str(value) for key, value in conninfo_to_dict(f"postgresql://{rest}").items()}
    except (psycopg.Error, UnicodeError):
        raise UsageError(_BAD_URL) from None
    misplaced = authority.count("@") > 1 or "@" in path.partition("?")[0]
    if misplaced or not re.fullmatch("[0-9,]*", options.get("port", "")):
        raise UsageError(_BAD_URL)
    return options
