"""The tables of a PostgreSQL ledger: recognising them, migrating them and replacing the derived ones."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ....errors import Tampered, TooNew, Ungranted, UsageError
from ....migrations.postgres import STEPS
from ....projections import engine
from ..sql import RUNS_QUERY, projection_ddl
from .connection import PostgresConnection, Rows

TYPES = {str: "text", int: "bigint", bool: "integer", float: "double precision"}

WAIT_FOR_READERS = "LOCK TABLE _ledger IN ACCESS EXCLUSIVE MODE"
"""A new table looks empty to an older snapshot. Every reader holds `_ledger`, so after this there is none."""

_MIGRATION_LOCK = 0x45564C47  # "EVLG"
_HERE = "c.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())"
_TABLES = f"""SELECT relname FROM pg_class c WHERE {_HERE} AND relkind IN ('r', 'p', 'v', 'm', 'f')
    AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype = 'e')"""
# PostgreSQL skips a schema that the role may not use.
_CLOSED = """SELECT schemaname FROM pg_tables
    WHERE tablename = '_ledger' AND NOT has_schema_privilege(schemaname, 'USAGE') AND lower(schemaname)
    = ANY(regexp_split_to_array(lower(current_setting('evidence_ledger.asked_path', true)), '[", ]+'))"""
_COLUMNS = f"""SELECT relname, attname, format_type(atttypid, NULL)
    FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
    WHERE {_HERE} AND relkind IN ('r', 'v') AND attnum > 0 AND NOT attisdropped ORDER BY attnum"""
_GRANTS = f"""SELECT relname, privilege_type,
        CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
        || CASE WHEN is_grantable THEN ' WITH GRANT OPTION' ELSE '' END
    FROM pg_class c, aclexplode(coalesce(relacl, acldefault('r', relowner))) WHERE {_HERE}"""
_OWNER = "SELECT relowner::regrole::text FROM pg_class WHERE oid = 'events'::regclass"
_VIEW_DIFFERS = f"""WITH expected AS ({RUNS_QUERY}), a AS (SELECT e::text FROM expected e),
    b AS (SELECT r::text FROM runs r)
    (TABLE a EXCEPT ALL TABLE b) UNION ALL (TABLE b EXCEPT ALL TABLE a) LIMIT 1"""


def steps_applied(connection: PostgresConnection, location: str) -> int:
    """0 where there is no ledger yet. Someone else's tables and a newer ledger are turned away."""
    tables = {name for (name,) in connection.execute(_TABLES)}
    if "_ledger" in tables:
        rows = connection.execute("SELECT steps, projections FROM _ledger").fetchall()
        return int(versions(rows, location)[0])
    if closed := connection.execute(_CLOSED).fetchone():
        raise Ungranted(
            f"the ledger at {location} is in the schema {closed[0]}, which this role may not use. "
            "Check its grants: it needs USAGE on that schema."
        )
    if tables:
        raise UsageError(
            f"{location} is another program's database, not a ledger. It was left as is. Use an empty "
            "database, or an empty schema by ending the URL with ?options=-csearch_path%3DSCHEMA."
        )
    return 0


def versions(rows: Rows, location: str) -> tuple[Any, ...]:
    """The one row of a query that starts with the columns of `_ledger`, if this release knows them."""
    if len(rows) != 1:
        raise Tampered(f"{location} was changed outside the ledger: the table _ledger must have one row.")
    steps, projection_version, *_ = rows[0]
    if steps > len(STEPS) or projection_version > engine.VERSION:
        raise TooNew(location)
    return rows[0]


def migrate(connection: PostgresConnection, location: str) -> None:
    """Applies the missing steps, all or none. Of clients that start at once, one does it."""
    if steps_applied(connection, location) == len(STEPS):
        return
    if (encoding := connection.info.parameter_status("server_encoding")) not in ("UTF8", "SQL_ASCII"):
        raise UsageError(f"{location} is encoded in {encoding}. Create the database with ENCODING 'UTF8'.")
    connection.execute("BEGIN ISOLATION LEVEL READ COMMITTED")
    connection.execute(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK}, hashtext(current_schema()))")
    applied = steps_applied(connection, location)
    if applied < len(STEPS):
        for statements in [*([WAIT_FOR_READERS] if applied else []), *STEPS[applied:]]:
            connection.execute(statements)
        connection.execute(f"UPDATE _ledger SET steps = {len(STEPS)}")
    connection.execute("COMMIT")


def irregularities(connection: PostgresConnection) -> Iterator[str]:
    """How the projection tables and their view differ from those that this release makes."""
    found = defaultdict(list)
    for name, column, kind in connection.execute(_COLUMNS):
        found[name].append((column, kind))
    altered = [
        table.name
        for table in engine.tables()
        if found[table.name]
        != [(name, TYPES[kind]) for name, kind in {table.key: str, **table.columns, "state": str}.items()]
    ]
    yield from (f"the table {name} is missing or has other columns" for name in altered)
    if not altered and (not found["runs"] or connection.execute(_VIEW_DIFFERS).fetchone()):
        yield "the view runs is missing or shows other rows than the tables hold"


def replace_projections(connection: PostgresConnection) -> None:
    """Makes the projection tables anew, with the owner and the grants that they had."""
    connection.execute(WAIT_FOR_READERS)
    grants = defaultdict(list)
    for name, privilege, grantee in connection.execute(_GRANTS):
        grants[name].append((privilege, grantee))
    (owner,) = connection.execute(_OWNER).fetchall()[0]
    statements = list(projection_ddl(TYPES, 'text COLLATE "C"'))
    for table in engine.tables():  # the planner's samples would keep text that a redaction erases
        texts = [name for name, kind in table.columns.items() if kind is str]
        unsampled = ", ".join(f"ALTER {name} SET STATISTICS 0" for name in [table.key, *texts, "state"])
        statements.append(f"ALTER TABLE {table.name} {unsampled}")
    for name in ["runs", *(table.name for table in engine.tables())]:
        statements.append(f"ALTER TABLE {name} OWNER TO {owner}")
        # A table that is new takes the grants of `_tree`, which is derived data too but is never dropped.
        statements += [f"GRANT {what} ON {name} TO {whom}" for what, whom in grants[name] or grants["_tree"]]
    connection.execute(";".join([*statements, f"UPDATE _ledger SET projections = {engine.VERSION}"]))
