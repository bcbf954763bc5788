"""A receipt means that the entry is on the disk, which killing a process cannot show."""

from evidence_ledger.ledger.stores.sqlite.connection import SqliteConnection
from support import loops

FULL = 2


def test_an_entry_is_committed_by_a_connection_that_waits_for_the_disk(ledger, monkeypatch):
    execute, levels = SqliteConnection.execute, []

    def watched(connection, statement, *parameters):
        if statement == "COMMIT" and connection.total_changes:
            pragmas = ("PRAGMA synchronous", "PRAGMA fullfsync")  # the second is for macOS
            levels.append(tuple(execute(connection, pragma).fetchone()[0] for pragma in pragmas))
        return execute(connection, statement, *parameters)

    monkeypatch.setattr(SqliteConnection, "execute", watched)
    ledger.append(loops.goal())
    ledger.append_many([loops.output(), loops.findings()])

    assert len(levels) >= 2
    assert set(levels) == {(FULL, 1)}
