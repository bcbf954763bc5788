"""Tokens, scopes, and a service that has none."""

import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from evidence_ledger import Ledger, Unavailable
from evidence_ledger.ledger.remote.routes import ROUTES
from support import loops, shadow
from support.service import bearer, serving

APPENDS = ("/v1/events", "/v1/events/batch", "/v1/events/each")


def paths(routes):
    return [(route.method, route.path.format(run="r", plan_id="p1", seq=1, name="a")) for route in routes]


def test_a_token_counts_from_its_making_to_its_revocation_and_the_service_never_falls_open(service, shell):
    assert service.http.get("/v1/runs").status_code == 200
    token = bearer(shell("token", "create", "ci", "--scope", "READ", "--scope", "append").out.strip())
    assert service.http.post("/v1/events", json=loops.goal(), headers=token).status_code == 200
    assert [entry.recorder for entry in service.ledger.log("r")] == ["ci"]
    shell("token", "revoke", "ci")
    for headers in (token, {}):
        assert service.http.get("/v1/runs", headers=headers).status_code == 401
    with serving(shell.folder / "evidence.db") as restarted:
        assert restarted.http.get("/v1/runs").status_code == 401
    with closing(sqlite3.connect(shell.folder / "evidence.db")) as db, db:
        db.execute("DELETE FROM _tokens")
    assert service.http.get("/v1/runs").status_code == 401


def test_only_a_hash_is_kept_and_a_name_is_free_again_once_revoked(shell, tmp_path):
    first = shell("token", "create", "ci", "--scope", "read", "--json").json["token"]
    assert "Revoke it first" in shell("token", "create", "ci", "--scope", "read", code=2).err
    assert shell("token", "revoke", "ci", "--json").json["revoked_at"]
    assert shell("token", "create", "ci", "--scope", "append").out.strip() != first
    (listed,) = shell("token", "list", "--json").json
    assert (listed["name"], listed["scopes"], listed["revoked_at"]) == ("ci", ["append"], None)
    assert not any(first.encode() in path.read_bytes() for path in tmp_path.iterdir())
    assert "no token named" in shell("token", "revoke", "other", code=2).err
    shell("token", "create", "two\nlines", "--scope", "read", code=2)
    shell("replay", "--rebuild")
    assert len(shell("token", "list", "--json").json) == 1


def test_the_log_keeps_what_each_token_could_do_but_no_secret(shell, ledger):
    made = shell(
        "token", "create", "ci", "--scope", "agent", "--run", "a/*", "--recorder", "admin"
    ).out.strip()
    for _ in range(2):
        shell("token", "revoke", "ci")
    shell("token", "create", "ci", "--scope", "read", "--scope", "append")

    first = {"name": "ci", "scopes": ["agent"], "runs": ["a/*"]}
    assert [(one["type"], one["recorder"], one["data"]) for one in shell("log", "--all", "--json").json] == [
        ("token.created", "admin", first),
        ("token.revoked", "main", first),
        ("token.created", "main", {"name": "ci", "scopes": ["read", "append"], "runs": []}),
    ]
    assert made not in shell("export").out
    assert (
        "only the ledger" in shell("append", "-", stdin={"type": "token.created", "data": first}, code=2).err
    )
    assert shell("redact", 1, "/runs", "--reason", "x", "--json", code=1).codes == ["redaction.indelible"]
    assert ledger.replay().entries == 3


@pytest.mark.slow
def test_every_route_needs_its_scope(service):
    reader, appender = bearer(service.token("reader", "read")), bearer(service.token("agent", "append"))
    closed = (route for route in ROUTES if not (route.for_appenders or route.for_owner))
    for_readers = [*paths(closed), ("GET", "/v1/log"), ("GET", "/report")]
    appends = [("POST", path) for path in APPENDS]

    def statuses(requests, headers):
        return {service.http.request(*request, headers=headers).status_code for request in requests}

    for headers in ({}, bearer("evl_wrong")):
        assert statuses([*paths(ROUTES), *for_readers[-2:], *appends], headers) == {401}
    assert statuses(for_readers, appender) == statuses(appends, reader) == {403}
    assert statuses([("GET", path) for path in ("/v1/health", "/docs", "/openapi.json")], {}) == {200}


@pytest.mark.slow
def test_an_appender_learns_nothing_of_sealed_tests_but_feedback(service):
    hidden = ["hidden_one", "hidden_two"]
    sealed = shadow.seal(tests=hidden, files={"hidden_file.py": "a" * 64, "known.py": "b" * 64})
    executed = shadow.execution(sealed=shadow.results(1, hidden), id="executed")
    service.ledger.append_many([shadow.roles(), sealed, *loops.complete_loop(), executed])
    service.http.headers.update(bearer(service.token("agent", "append")))
    queries = {"event_id": "executed", "event_type": "tests.executed", "run": "r", "wanted": "any"}
    answers = [
        service.http.get(path, params=query)
        for _, path in paths(r for r in ROUTES if r.for_appenders and "feedback" not in r.name)
        for query in ({}, *({name: value} for name, value in queries.items()))
    ]
    attempts = (
        shadow.seal(),
        shadow.roles(max_cycles=1),
        shadow.execution(id="executed"),
        shadow.execution(),
    )
    answers += [service.http.post("/v1/events", json=attempt) for attempt in attempts]
    folder = {"run": "r", "digest": "c" * 64, "files": {"known.py": "b" * 64}}
    answers.append(changed := service.http.post("/v1/client/match-seal", json=folder))
    assert changed.json()["changes"]
    assert {200, 409} <= {answer.status_code for answer in answers}
    for told in ("hidden", "wrong total", "shadow_score"):
        assert [answer.url for answer in answers if told in answer.text] == []
    assert service.http.get("/v1/runs/r/shadow/feedback").status_code == 200
    assert "`loop status`" in service.http.get("/v1/runs/r").text


def test_the_cause_of_a_failure_is_for_readers_only(service, tmp_path):
    service.ledger.append(loops.goal())
    reader, appender = bearer(service.token("reader", "read")), bearer(service.token("agent", "append"))
    with closing(sqlite3.connect(tmp_path / "evidence.db")) as db, db:
        db.execute("UPDATE loops SET state = 'broken'")
    told, untold = (service.http.get("/v1/runs/r/loop", headers=who) for who in (reader, appender))
    assert (told.status_code, untold.status_code) == (500, 500)
    assert ("table loops" in told.text, "table loops" in untold.text) == (True, False)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "localhost.example"},
        {"Host": "example@localhost"},
        {"Host": "[bad"},
        {"Origin": "https://site.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"X-Forwarded-For": "192.0.2.1"},
    ],
)
def test_without_tokens_a_web_page_or_a_proxy_is_turned_away(service, headers):
    assert service.http.post("/v1/events", json=loops.goal(), headers=headers).status_code == 403
    for path in ("/v1/runs", "/report", "/v1/health"):
        assert service.http.get(path, headers=headers).status_code == 403
    assert list(service.ledger.log()) == []


def test_its_own_page_is_let_in_and_with_a_token_so_is_any_host(service):
    for headers in ({"Origin": service.url, "Sec-Fetch-Site": "same-origin"}, {"Host": "[::1]:8000"}):
        assert service.http.get("/v1/runs", headers=headers).status_code == 200
    headers = {"Host": "ledger.example", **bearer(service.token("ci", "read"))}
    assert service.http.get("/v1/runs", headers=headers).status_code == 200


def test_a_browser_may_give_the_token_as_a_password_for_the_report_alone(service):
    service.ledger.append_many(loops.complete_loop("fix-login"))
    password = ("anyone", service.token("ci", "read", "append"))
    assert service.http.get("/report").headers["WWW-Authenticate"].startswith("Basic")
    page = service.http.get("/report", auth=password)
    assert page.headers["Content-Type"].startswith("text/html")
    assert "fix-login" in page.text
    assert service.http.post("/v1/events", json=loops.goal(), auth=password).status_code == 401


def test_it_listens_beyond_loopback_only_with_a_live_token(shell, tmp_path):
    assert "token create" in shell("serve", "--host", "0.0.0.0", code=2).err
    assert list(tmp_path.iterdir()) == []
    shell("token", "create", "ci", "--scope", "read")
    shell("token", "revoke", "ci")
    assert "loopback only" in shell("serve", "--host", "0.0.0.0", code=2).err


def test_what_keeps_it_from_starting_is_named(shell, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in shell("serve", "--port", taken.getsockname()[1], code=4).err
    (tmp_path / "junk").write_text("junk")
    assert "PEM" in shell("serve", "--port", 0, "--tls-cert", "junk", code=2).err
    assert "junk" in shell("serve", "--port", 0, "--key", "junk", code=2).err
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    monkeypatch.delitem(sys.modules, "evidence_ledger.server.running")
    assert "pip install '.[server]'" in shell("serve", code=2).err


def test_over_tls_the_client_trusts_only_a_named_authority(tmp_path, monkeypatch):
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", *request.split(), "-out", "cert.pem", "-keyout", "key.pem"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    cert, key = str(tmp_path / "cert.pem"), str(tmp_path / "key.pem")
    with serving(tmp_path / "evidence.db", tls_cert=cert, tls_key=key) as service:
        with Ledger.open(service.url) as ledger, pytest.raises(Unavailable, match="SSL_CERT_FILE"):
            ledger.runs()
        monkeypatch.setenv("SSL_CERT_FILE", cert)
        with Ledger.open(service.url) as ledger:
            assert ledger.append(loops.goal()).seq == 1
