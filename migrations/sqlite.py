"""The steps that lay out a SQLite ledger. A released step never changes: add the next one.

The projection tables are not made here. They are derived, and are rebuilt when their version is old.
"""

from sqlite_utils import Database, Migrations

steps = Migrations("evidence-ledger")


@steps(name="001_events")
def events(db: Database) -> None:
    db.execute(
        """CREATE TABLE events (
            v INTEGER NOT NULL,
            rules INTEGER NOT NULL,
            seq INTEGER PRIMARY KEY,
            id TEXT NOT NULL UNIQUE,
            type TEXT NOT NULL,
            run TEXT,
            actor_id TEXT,
            actor_model TEXT,
            actor_families TEXT,
            recorder TEXT NOT NULL,
            occurred_at TEXT,
            recorded_at TEXT NOT NULL,
            data_hash TEXT NOT NULL,
            prev TEXT NOT NULL,
            hash TEXT NOT NULL,
            salt TEXT NOT NULL,
            data TEXT NOT NULL
        )"""
    )
    db.execute("CREATE INDEX events_run ON events (run)")
    for verb in ("UPDATE", "DELETE"):
        db.execute(
            f"""CREATE TRIGGER events_no_{verb.lower()} BEFORE {verb} ON events
            BEGIN SELECT RAISE(ABORT, 'events are append-only'); END"""
        )
    # REPLACE deletes the row in its way without firing a trigger, so this covers both unique keys.
    db.execute(
        """CREATE TRIGGER events_no_replace BEFORE INSERT ON events
        WHEN EXISTS (SELECT 1 FROM events WHERE seq = NEW.seq)
          OR EXISTS (SELECT 1 FROM events WHERE id = NEW.id)
        BEGIN SELECT RAISE(ABORT, 'events are append-only'); END"""
    )


@steps(name="002_tree_and_tokens")
def tree_and_tokens(db: Database) -> None:
    db.execute("CREATE TABLE _tree (node TEXT PRIMARY KEY, state TEXT NOT NULL)")
    db.execute("CREATE TABLE _tokens (name TEXT PRIMARY KEY, state TEXT NOT NULL)")


@steps(name="003_attachments")
def attachments(db: Database) -> None:
    columns = {"seq": int, "name": str, "part": int, "bytes": bytes}
    db.table("_attachments").create(columns, pk=("seq", "name", "part"), not_null=list(columns))
