"""What is particular to PostgreSQL: guards, grants, replicas, migrations, and the password."""

import re
import sys
import time
from pathlib import Path

import psycopg
import pytest

from evidence_ledger import Denied, Ledger, Tampered, Unavailable, UsageError
from evidence_ledger.ledger import tokens
from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.ledger.stores.postgres import layout
from evidence_ledger.ledger.stores.postgres.connection import PostgresConnection
from evidence_ledger.migrations.postgres import STEPS
from support import loops, plans, policy, shadow
from support.places import content
from support.postgres import Server, shared_server, sql
from support.service import bearer, serving

DOCS = Path(__file__).parents[4] / "docs" / "guides" / "hosting.md"
PASSWORD = "hunter2"


@pytest.fixture
def url():
    """A ledger with one complete loop."""
    location = shared_server().new_schema()
    with Ledger.open(location) as ledger:
        ledger.append_many(loops.complete_loop())
    return location


@pytest.fixture
def roles():
    """The URLs of the owner, the writer and the analyst, with the grants that the docs give."""
    server = shared_server()
    if not sql(server.url(), "SELECT 1 FROM pg_roles WHERE rolname = 'ledger_owner'"):
        for role in ("owner", "writer", "analyst"):
            sql(server.url(), f"CREATE ROLE ledger_{role} LOGIN")
    database = server.new_database("OWNER ledger_owner")
    urls = [server.url(database, f"ledger_{role}") for role in ("owner", "writer", "analyst")]
    with Ledger.open(urls[0]) as ledger:
        tokens.create(clerk_of(ledger).backend, "first", ["read"], recorder="main")
    sql(urls[0], re.search(r"```sql\n(.*?)```", DOCS.read_text(), re.DOTALL)[1])
    return urls


def test_an_append_takes_two_round_trips_even_after_another_writer(url, monkeypatch):
    with Ledger.open(url) as one, Ledger.open(url) as other:
        one.append(loops.goal("first"))
        other.append(loops.goal("second"))
        trips, exchange = [], PostgresConnection.exchange
        monkeypatch.setattr(
            PostgresConnection, "exchange", lambda *sent: trips.append(sent) or exchange(*sent)
        )
        events = loops.complete_loop("shared")
        for number, event in enumerate(events):
            (one, other)[number % 2].append(event)
        assert len(trips) == 2 * len(events)


def test_the_lines_of_a_change_are_looked_up_together(url, monkeypatch):
    def output(run, tree):
        sent = policy.made(tree, run)
        lines = "".join(f"{number:08x}" for number in range(300))
        sent["data"]["git_change"]["substance"] = [policy.digest(tree, 32), [["calc.py", lines, 0]], []]
        return [policy.start(run), sent]

    with Ledger.open(url) as ledger:
        ledger.append_many([*output("q", "a"), policy.said("q", blocking=["Leaks"]), *output("s", "b")])
        trips, exchange = [], PostgresConnection.exchange
        monkeypatch.setattr(
            PostgresConnection, "exchange", lambda *sent: trips.append(sent) or exchange(*sent)
        )
        assert "loop.unresolved_findings" in loops.codes(ledger.gate("s").reasons)
        ledger.append(policy.said("s", resolved=["q/F1"]))
        ledger.append(loops.route("complete", "s"))
        assert len(trips) < 100


def test_not_even_a_superuser_changes_an_event_by_accident(url):
    with Ledger.open(url) as ledger:
        ledger.redact(2, "/summary", reason="so that the guard has been lifted once")
        for statement in (
            "UPDATE events SET data = '{}'",
            "DELETE FROM events WHERE seq = 4",
            "TRUNCATE events",
            "INSERT INTO events SELECT * FROM events ON CONFLICT (seq) DO UPDATE SET run = 'x'",
            "SET session_replication_role = replica; DELETE FROM events",
        ):
            with pytest.raises(psycopg.Error, match="append-only"):
                sql(url, statement)
        assert ledger.replay().entries == 5


def test_an_edit_past_the_guard_is_caught(url, shell):
    sql(url, "ALTER TABLE events DISABLE TRIGGER USER; UPDATE events SET recorder = 'x' WHERE seq = 3")
    assert "entry 3" in shell("--ledger", url, "verify", code=3).err


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE loops SET rounds = 9",
        "DROP TABLE loops CASCADE",
        "ALTER TABLE loops DROP COLUMN awaiting",
        "DROP VIEW runs; CREATE VIEW runs AS SELECT 'r' AS run",
    ],
)
def test_a_damaged_projection_is_caught_and_a_rebuild_mends_it(url, damage):
    with Ledger.open(url) as ledger:
        ledger.append(loops.goal("before"))
        sql(url, damage)
        with pytest.raises(Tampered):
            ledger.replay()
        ledger.replay(rebuild=True)
        ledger.append(loops.goal("after"))
        assert ledger.replay().entries == 6
        assert list(ledger.query("SELECT rounds FROM runs WHERE run = $1", ["r"]).rows) == [(1,)]


def test_the_documented_grants_allow_each_role_its_work_and_no_more(roles, tmp_path):
    _, writer, analyst = roles
    with Ledger.open(writer) as ledger:
        ledger.append_many([*loops.complete_loop(), *shadow.scored_run("s"), plans.frozen()])
        ledger.replay(rebuild=True)
        with pytest.raises(Denied, match="grants"):
            ledger.redact(3, "/summary", reason="no")
        attached = ledger.append(loops.goal("attached"), attachments={"a": b"kept"}).seq
        with pytest.raises(Denied, match="grants"):
            ledger.redact_attachments("2999-01")
        with pytest.raises(Denied, match="grants"):
            tokens.create(clerk_of(ledger).backend, "mine", ["read"], recorder="main")
    with Ledger.open(analyst) as ledger:
        assert ledger.gate("r").passed
        assert content(ledger, attached, "a") == b"kept"
        assert ledger.replay().entries == len(list(ledger.log()))
        with pytest.raises(Denied, match="grants"):
            ledger.append(loops.goal("other"))
        (tmp_path / "results.json").write_text('{"tests": [{"name": "t", "status": "passed"}]}')
        with pytest.raises(Denied, match="grants"):
            ledger.import_files(tmp_path / "results.json")
    for role, statement in (
        (writer, "DELETE FROM events"),
        (writer, "DELETE FROM _attachments"),
        (writer, "ALTER TABLE events DISABLE TRIGGER USER"),
        (analyst, "SELECT * FROM _tokens"),
        (analyst, "BEGIN; LOCK TABLE _ledger IN EXCLUSIVE MODE"),
    ):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            sql(role, statement)


def test_the_migration_gives_attachments_the_owner_and_the_grants_of_events(roles):
    owner, writer, analyst = roles
    sql(owner, "DROP TABLE _attachments; UPDATE _ledger SET steps = 2")
    with Ledger.open(analyst) as ledger:
        assert ledger.replay().entries == 1
        assert ledger.attachments(1) == []
    with Ledger.open(writer) as ledger, pytest.raises(Denied):
        ledger.append(loops.goal())

    with Ledger.open(owner.replace("ledger_owner@", "admin@")) as ledger:
        ledger.replay(rebuild=True)

    with Ledger.open(writer) as ledger:
        ledger.append(loops.goal(), attachments={"a": b"kept"})
    with Ledger.open(analyst) as ledger:
        assert content(ledger, 2, "a") == b"kept"
    for role in (writer, analyst):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            sql(role, "DELETE FROM _attachments")
    with Ledger.open(owner) as ledger:
        assert ledger.redact_attachments("2999-01").attachments == ((2, "a"),)


def test_a_missing_grant_exits_2_and_a_reader_can_still_sign_and_prove(roles, shell):
    _, writer, analyst = roles
    with Ledger.open(writer) as ledger:
        ledger.append_many(loops.goal(f"run-{n}") for n in range(300))  # enough for the tree's cache
    shell.env["EVIDENCE_LEDGER"] = analyst
    assert shell("loop", "start", "x", "--json", code=2).codes == ["auth.denied"]
    key = shell("keygen", "example.com/log", "--output", "key").out.strip()
    shell("verify-proof", "-", "--key", key, stdin=shell("prove", 2, "--key", "key").out)


def test_a_grant_that_the_service_lacks_is_not_the_callers_fault(roles):
    owner, writer, _ = roles
    with Ledger.open(owner) as ledger:
        token = bearer(tokens.create(clerk_of(ledger).backend, "agent", ["append"], recorder="main")[1])
    with serving(writer) as service:
        sql(owner, "REVOKE INSERT ON events FROM ledger_writer")
        answer = service.http.post("/v1/events", json=loops.goal(), headers=token)
    assert (answer.status_code, answer.json()["reasons"][0]["code"]) == (503, "ledger.unavailable")
    assert "ledger_writer" not in answer.text


def test_a_ledger_in_a_closed_schema_is_not_called_missing_and_the_grants_open_it(roles, shell):
    owner, _, analyst = roles
    options = "?options=-csearch_path%3Dteam_a"
    sql(owner, "CREATE SCHEMA team_a")
    shell("--ledger", owner + options, "append", "-", stdin=loops.goal())
    shell.env["EVIDENCE_LEDGER"] = analyst + options
    for command in (["runs"], ["loop", "start", "x"]):
        assert "schema team_a, which this role may not use" in shell(*command, code=2).err
    assert "no ledger at" in shell("--ledger", analyst + options.replace("_a", "_b"), "runs", code=2).err
    grants = re.search(r"```sql\n(.*?)```", DOCS.read_text(), re.DOTALL)[1]
    sql(owner, f"SET search_path = team_a; {grants.replace('public', 'team_a')}")
    assert [run["run"] for run in shell("runs", "--json").json] == ["r"]


def test_grants_outlive_new_projection_tables(roles):
    owner, writer, analyst = roles
    with Ledger.open(writer) as writing, Ledger.open(analyst) as reading:
        writing.append_many(loops.complete_loop())
        sql(
            owner, "UPDATE _ledger SET projections = 0; DROP TABLE shadow_scores CASCADE"
        )  # an older release's
        assert reading.gate("r").passed
        with pytest.raises(Denied, match="grants"):
            writing.append(loops.goal("early"))
        with Ledger.open(owner) as ledger:
            ledger.replay(rebuild=True)
        writing.append_many(shadow.scored_run("s"))
        assert sorted(reading.query("SELECT run FROM runs").rows) == [("r",), ("s",)]
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        sql(analyst, "DELETE FROM shadow_scores")


def test_a_rebuild_spares_analysts_views_and_other_schemas(url):
    schema = url.rpartition("%3D")[2]
    sql(url, f"CREATE VIEW mine AS SELECT run FROM loops; CREATE SCHEMA {schema}_x")
    with Ledger.open(url) as ledger:
        ledger.replay(rebuild=True)
    assert sql(url, "SELECT * FROM mine") == [("r",)]
    with Ledger.open(url.replace(schema, f"{schema}_x,{schema}")) as ledger:  # it finds the ledger further on
        assert ledger.gate("r").passed


@pytest.mark.slow
def test_reads_and_audits_work_on_a_replica_and_writes_say_why_not(url, shell):
    with Server(copy_of=shared_server()) as standby:
        shell.env["EVIDENCE_LEDGER"] = f"{standby.url()}?{url.partition('?')[2]}"
        for command in ("gate", "runs", "log", "cohort", "verify", "replay", "export"):
            shell(command)
        assert shell("status", "--as-of", 2, "--json").json["loop"]["status"] == "active"
        assert shell("query", "SELECT sum(seq) AS n FROM events", "--json").json == [{"n": 10}]
        assert "replica" in shell("append", "-", stdin=loops.goal("more"), code=4).err


@pytest.mark.parametrize(
    ("expression", "printed"),
    [
        ("sum(rounds)", "1"),
        ("sum(9007199254740993::bigint)", "9007199254740993"),
        ("ARRAY[100000000000000000001, 2.50]", "[100000000000000000001,2.50]"),
        ("'NaN'::numeric", "null"),
    ],
)
def test_json_keeps_the_digits_of_a_numeric(url, shell, expression, printed):
    done = shell("--ledger", url, "query", f"SELECT {expression} AS n FROM loops", "--json")
    assert done.out == f'[\n{{"n":{printed}}}\n]\n'


def test_a_ledger_moves_either_way_with_the_same_bytes(ledger, shell, tmp_path):
    ledger.append_many([*loops.complete_loop(), *shadow.scored_run("s"), plans.frozen()])
    ledger.append_many(loops.goal(f"run-{n}", objective="NUL \0, é, \\N") for n in range(20))
    first, url = shell("export").out, shared_server().new_schema()
    shell("--ledger", url, "restore", "-", stdin=first)
    shell("--ledger", "back.db", "restore", "-", stdin=shell("--ledger", url, "export").out)
    assert shell("--ledger", "back.db", "export").out == first
    for command in ("runs", "cohort", "stats"):
        assert shell("--ledger", url, command, "--json").out == shell(command, "--json").out


def test_checkpoints_and_proofs_hold(url, shell, tmp_path):
    shell.env["EVIDENCE_LEDGER"] = url
    key = shell("keygen", "example.com/log", "--output", "key").out.strip()
    (tmp_path / "note").write_text(shell("checkpoint", "--key", "key").out)
    shell("verify", "--checkpoint", "note", "--key", key)
    shell("verify-proof", "-", "--key", key, stdin=shell("prove", 2).out)


@pytest.mark.slow
def test_redacted_text_leaves_the_tables_files():
    server, secret = shared_server(), "sk-synthetic-0123456789"
    url = server.url(server.new_database())
    with Ledger.open(url) as ledger:
        ledger.append(loops.goal(objective=f"Use {secret}"))
        ledger.append(loops.goal("other", objective=f"Use {secret}", labels={"a": secret, "b": secret}))
        sql(url, "ANALYZE")
        assert _files_holding(server, url, secret)
        with psycopg.connect(server.url()) as older, Ledger.open(url, wait=0.2) as impatient:
            older.execute("SELECT txid_current()")
            with pytest.raises(Unavailable, match="an older transaction"):
                impatient.redact(1, "/objective", reason="a key", everywhere=True)
        ledger.redact(1, "/objective", reason="a key")
        assert _files_holding(server, url, secret) == []
        assert ledger.replay().entries == 4


def _files_holding(server, url, text):
    sql(url, "CHECKPOINT")
    ((folder,),) = sql(url, "SELECT oid FROM pg_database WHERE datname = current_database()")
    return [
        path for path in (server.data / "base" / str(folder)).iterdir() if text.encode() in path.read_bytes()
    ]


def test_time_is_the_databases(url, monkeypatch):
    monkeypatch.setattr(time, "time_ns", lambda: 4 * 10**18)
    with Ledger.open(url) as ledger:
        at = ledger.append(loops.goal("next")).recorded_at
    assert sql(url, "SELECT %s::timestamptz BETWEEN now() - interval '1 min' AND now()", [at]) == [(True,)]


def test_commits_are_synchronous_whatever_the_default(url):
    with (
        Ledger.open(f"{url}%20-csynchronous_commit%3Doff") as ledger,
        clerk_of(ledger).backend.store.write() as session,
    ):
        assert session.connection.execute("SHOW synchronous_commit").fetchone() == ("on",)


def test_a_connection_that_the_server_ended_is_replaced(url):
    with Ledger.open(f"{url}&application_name=ended") as ledger:
        ledger.append(loops.goal("a"))
        ledger.runs()
        sql(
            url,
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'ended'",
        )
        assert ledger.append(loops.goal("b")).seq == 6
        assert len(ledger.runs()) == 3


def test_a_migration_is_all_or_nothing_and_an_older_ledger_catches_up(monkeypatch):
    url = shared_server().new_schema()
    with Ledger.open(url) as ledger, monkeypatch.context() as patch:
        patch.setattr(layout, "STEPS", (STEPS[0], "SELECT 1 / 0"))
        with pytest.raises(Unavailable):
            ledger.append(loops.goal())
    assert sql(url, "SELECT to_regclass('events')") == [(None,)]
    sql(url, f"{STEPS[0]}; UPDATE _ledger SET steps = 1")
    with Ledger.open(url) as ledger:
        ledger.append(loops.goal())
    assert sql(url, "SELECT steps, (SELECT count(*) FROM _tokens) FROM _ledger") == [(len(STEPS), 0)]


@pytest.mark.parametrize("column", ["steps", "projections"])
def test_a_newer_ledger_is_refused_even_by_a_client_that_was_connected(url, column):
    with Ledger.open(url) as ledger:
        ledger.append(loops.goal("a"))
        sql(url, f"UPDATE _ledger SET {column} = 999")
        for use in (ledger.runs, lambda: ledger.append(loops.goal("b"))):
            with pytest.raises(UsageError, match="newer release"):
                use()


def test_someone_elses_tables_are_left_alone(shell):
    url = shared_server().new_schema()
    sql(url, "CREATE TABLE loops AS SELECT 1 AS theirs")
    assert "another program's" in shell("--ledger", url, "append", "-", stdin=loops.goal(), code=2).err
    assert sql(url, "SELECT theirs, to_regclass('events') FROM loops") == [(1, None)]


def test_a_place_that_cannot_hold_a_ledger_is_named(shell):
    server = shared_server()
    latin = server.new_database("ENCODING 'LATIN1' TEMPLATE template0")
    for url, cause in (
        (server.url("absent"), "createdb"),
        (server.url(latin), "UTF8"),
        (f"{server.url()}?options=-csearch_path%3Dabsent", "no schema"),
    ):
        assert cause in shell("--ledger", url, "append", "-", stdin=loops.goal(), code=2).err


@pytest.mark.parametrize(
    ("template", "code"),
    [
        ("postgresql://guarded:{password}@{host}/postgres", 4),
        ("POSTGRES://guarded@{host}/postgres?password={password}", 4),
        ("postgresql://guarded:{password}@{host}%2Fabsent/postgres", 4),
        ("postgresql://guarded:%zz{password}@{host}/postgres", 2),
        ("postgresql://guarded:a@{password}@{host}/postgres", 2),
        ("postgresql://guarded:1/{password}@{host}/postgres", 2),
        ("postgresql://guarded:{password}@{host}/postgres?unknown=1", 2),
        ("postgresql+psycopg://guarded:{password}@{host}/postgres", 2),
    ],
)
def test_no_message_holds_the_password(shell, template, code):
    host = re.search("@(.*):", shared_server().url())[1]
    done = shell("--ledger", template.format(password=PASSWORD, host=host), "runs", code=code)
    assert done.err
    assert PASSWORD not in done.out + done.err


def test_without_the_extra_the_message_gives_the_install_command(shell, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "evidence_ledger.ledger.stores.postgres.store", raising=False)
    assert "pip install '.[postgres]'" in shell("--ledger", "postgresql:///x", "runs", code=2).err
