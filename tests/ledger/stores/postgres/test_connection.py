"""A ledger works whatever stands before the server, and whatever the server's timeouts are."""

import time

import pytest

from evidence_ledger import Ledger
from evidence_ledger.ledger.stores.postgres.connection import PostgresConnection
from support import loops
from support.postgres import shared_server, sql


@pytest.mark.parametrize(
    "spelling", ["-csearch_path%3D{}", "-c%20search_path%3D{}", "--search-path%3D{},public"]
)
def test_a_schema_is_chosen_without_the_startup_options_that_pgbouncer_refuses(monkeypatch, spelling):
    server, connect, sent = shared_server(), PostgresConnection.connect, []
    schema = server.new_schema().rpartition("%3D")[2]
    monkeypatch.setattr(
        PostgresConnection, "connect", lambda **given: sent.append(given["options"]) or connect(**given)
    )
    with Ledger.open(f"{server.url()}?options={spelling.format(schema)}") as ledger:
        ledger.append(loops.goal())
    assert set(sent) == {""}
    assert sql(server.url(), f"SELECT count(*) FROM {schema}.events") == [(1,)]


def test_an_audit_outlasts_the_servers_timeout_for_idle_transactions():
    url = f"{shared_server().new_schema()}%20-cidle_in_transaction_session_timeout%3D100"
    with Ledger.open(url) as ledger:
        ledger.append_many(loops.complete_loop())
        assert ledger.replay(progress=lambda *_: time.sleep(0.3)).entries == 4
