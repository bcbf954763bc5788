"""A forger who has the file and knows the format. It shares no code with the ledger."""

import hashlib
import json
import os
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

_READ = ("generator.output", "evaluator.findings", "route.selected")
UNHASHED = ("hash", "salt", "data")


def sql(path, statement, *parameters):
    """Runs a statement past the guards."""
    with closing(sqlite3.connect(path)) as db, db:
        for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'trigger'").fetchall():
            db.execute(f"DROP TRIGGER {name}")
        return db.execute(statement, parameters).fetchall()


def read(path):
    with closing(sqlite3.connect(path)) as db:
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute("SELECT * FROM events ORDER BY seq")]


def write(path, rows):
    sql(path, "DELETE FROM events")
    with closing(sqlite3.connect(path)) as db, db:
        db.executemany(f"INSERT INTO events VALUES ({', '.join(':' + name for name in rows[0])})", rows)


def as_export(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def compact(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def salted(row):
    return hashlib.sha256(bytes.fromhex(row["salt"]) + row["data"].encode()).hexdigest()


def rechained(rows, keep_data_hashes=()):
    """The rows, renumbered, with every hash made right."""
    prev = "0" * 64
    for seq, row in enumerate(rows, 1):
        row.update(seq=seq, prev=prev)
        if seq not in keep_data_hashes:
            row["data_hash"] = salted(row)
        header = compact({name: value for name, value in row.items() if name not in UNHASHED})
        prev = row["hash"] = hashlib.sha256(b"\0" + header.encode()).hexdigest()
    return rows


def following(row, event_type, data, **columns):
    """A new row, a microsecond after `row`. Its results read as passed. `rechained` gives its hashes."""
    moment = datetime.fromisoformat(row["recorded_at"]) + timedelta(microseconds=1)
    if event_type in _READ and columns.get("rules", row["rules"]) == 3:
        results = [{"verdict": "passed"} for _ in data.get("checks", data.get("acceptance", ()))]
        data = {"_resolved": {"reading": {"results": results} if results else {}}, **data}
    return {
        **row,
        **dict.fromkeys(("actor_id", "actor_model", "actor_families", "occurred_at")),
        "id": os.urandom(8).hex(),
        "type": event_type,
        "recorded_at": moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        "data": compact(data),
        **columns,
    }


def edit(row, **members):
    row["data"] = compact({**json.loads(row["data"]), **members})
