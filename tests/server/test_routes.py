"""The routes, as a client in any language sees them."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from evidence_ledger.server import bodies
from support import loops, shadow
from support.postgres import shared_server, sql
from support.saving import SAVED
from support.service import serving

LINES = {"Content-Type": "application/x-ndjson"}


def codes(answer):
    return answer.status_code, [reason["code"] for reason in answer.json()["reasons"]]


def as_lines(events):
    return "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events)


def test_a_refusal_has_the_command_lines_reasons_and_is_recorded(service, shell):
    events = [loops.goal(), loops.output(), loops.findings(blocking=["It crashes"])]
    assert [one["seq"] for one in service.http.post("/v1/events/batch", json=events).json()] == [1, 2, 3]
    refused = service.http.post("/v1/events", json=loops.route("complete"))
    assert refused.status_code == 409
    assert service.ledger.status("r").refusals == 1
    assert refused.json() == shell("append", "-", "--json", stdin=loops.route("complete"), code=1).json


def test_a_batch_is_all_or_nothing_and_each_goes_on_past_a_refusal(service):
    events = [loops.goal(), loops.route("complete"), loops.output()]
    assert service.http.post("/v1/events/batch", json=events).status_code == 409
    assert service.ledger.runs() == []
    answers = service.http.post("/v1/events/each", json=events).json()
    assert ["reasons" in answer for answer in answers] == [False, True, False]


@pytest.mark.parametrize("path", ["/v1/events/batch", "/v1/events/each"])
def test_a_malformed_line_is_named_and_nothing_is_written(service, path):
    events = [*(loops.goal(f"run-{n}") for n in range(1001)), loops.event("goal.created", {})]
    answer = service.http.post(path, content=as_lines(events), headers=LINES)
    assert codes(answer) == (422, ["input.malformed"])
    assert "line 1002: data.objective" in answer.text
    assert list(service.ledger.log()) == []


def test_what_a_parser_would_repair_is_refused_by_name(service):
    event = '{"type": "goal.created", "run": "r", "data": {"objective": "x", %s}}'
    for body, cause in {
        event % '"objective": "y"': "duplicate key",
        event % '"n": NaN': "NaN",
        event % '"\\ud800": 1': "surrogate",
        event % '"_resolved": {}': "_resolved",
        "[" * 100_000: "64 levels",
        '{"type": "append.refused", "run": "r", "data": {}}': "only the ledger",
        "": "",
    }.items():
        for path in ("/v1/events", "/v1/events/batch"):
            answer = service.http.post(path, content=body)
            assert (answer.status_code, cause in answer.text) == (422, True), answer.text


def test_a_body_saved_on_windows_gives_the_same_receipts(service):
    text = as_lines([loops.goal(objective="Größe 日本", id="1"), loops.output(id="2")])
    first = service.http.post("/v1/events/batch", content=text).json()
    for save in SAVED.values():
        assert service.http.post("/v1/events/batch", content=save(text)).json() == first


def test_a_body_over_the_limit_is_refused_before_it_is_sent(service):
    with socket.create_connection(("127.0.0.1", service.http.base_url.port)) as connection:
        connection.sendall(b"POST /v1/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 70000000\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_the_limit_holds_without_a_length_and_json_lines_have_none(service, monkeypatch):
    monkeypatch.setattr(bodies, "MAX_JSON", 1000)
    content = as_lines(loops.goal(f"run-{n}") for n in range(400)).encode()
    assert service.http.post("/v1/events/batch", content=iter([content])).status_code == 413
    assert len(service.http.post("/v1/events/batch", content=iter([content]), headers=LINES).json()) == 400


def test_a_key_makes_a_retry_safe_and_never_vouches_for_other_content(service):
    def post(event, key):
        return service.http.post("/v1/events", json=event, headers={"Idempotency-Key": key})

    first = post(loops.goal(), "k").json()
    assert post(loops.goal(), "another").json() == first  # as an event without an id repeats
    post(loops.output(), "later")
    assert (first["id"], post(loops.goal(), "k").json()) == ("k", first)
    assert codes(post(loops.goal("other"), "k")) == (409, ["id.conflict"])
    assert post(loops.goal("other"), "k" * 201).status_code == 422


def test_appends_that_share_a_commit_are_judged_and_answered_each_on_its_own(service):
    events = [loops.goal(f"run-{n}", id=f"id-{n}") if n % 3 else loops.output(f"run-{n}") for n in range(48)]
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda event: service.http.post("/v1/events", json=event), events))
    assert [answer.json().get("id") for answer in answers] == [event.get("id") for event in events]
    assert service.ledger.replay().entries == 48


def test_pages_follow_one_another_and_hold_what_export_writes(service):
    service.ledger.append_many([*loops.complete_loop("a"), *loops.complete_loop("b")])
    followed, after = [], 0
    while (page := service.http.get("/v1/events", params={"after": after, "limit": 3}).json())["events"]:
        followed, after = followed + page["events"], page["next"]
    assert followed == service.http.get("/v1/log").json() == [*map(json.loads, service.ledger.export())]
    of_run = service.http.get("/v1/events?run=a&after=2").json()
    assert ([event["seq"] for event in of_run["events"]], of_run["next"], of_run["size"]) == ([3, 4], 8, 8)


@pytest.mark.slow
def test_a_reader_that_hangs_up_leaves_no_transaction_open():
    url = f"{shared_server().new_schema()}&application_name=hung"
    still_open = "SELECT 1 FROM pg_stat_activity WHERE application_name = 'hung' AND xact_start IS NOT NULL"
    with serving(url) as service:
        service.ledger.append_many(loops.goal(f"run-{n}", note="x" * 500_000) for n in range(40))
        with service.http.stream("GET", "/v1/log") as answer:
            next(answer.iter_bytes())
        deadline = time.monotonic() + 20
        while sql(shared_server().url(), still_open):
            assert time.monotonic() < deadline
            time.sleep(0.05)


def test_answers_are_the_command_lines(service, shell):
    service.ledger.append_many([*loops.complete_loop(), *shadow.scored_run(failed=1)])
    for path, command in {
        "/v1/runs": "runs",
        "/v1/runs/r?as_of=2": "status --as-of 2",
        "/v1/runs/r/gate?max_shadow=25&strict=true": "gate --max-shadow 25 --strict",
        "/v1/stats": "stats",
    }.items():
        assert service.http.get(path).json() == shell(*command.split(), "--json", code=None).json


def test_a_misspelt_or_doubled_parameter_never_weakens_a_gate(service):
    service.ledger.append_many(loops.complete_loop())
    for query in ("stict=true", "strict=true&strict=false", "strict=perhaps", "max_shadow=nan", "run=other"):
        assert codes(service.http.get(f"/v1/runs/r/gate?{query}")) == (400, ["usage.invalid"])
    assert codes(service.http.get("/v1/runs/other/gate")) == (404, ["usage.not_found"])
    assert codes(service.http.get("/v1/query?sql=select+1")) == (404, ["usage.invalid"])


def test_an_error_says_what_to_send_instead(service):
    service.ledger.append_many([loops.goal("a"), loops.goal("b")])
    takes = "is unknown. This route takes: max_shadow, min_conformance, strict, only, revision."
    for query, message in {
        "stric=1": f"the parameter 'stric' {takes}",
        "run=b": f"the parameter 'run' {takes}",
        f"evl_{'x' * 43}": f"a parameter {takes}",
        "strict": "strict takes true or false, not ''",
        "only=LOOP": "only takes loop or shadow, not 'LOOP'",
        "max_shadow=low": "max_shadow takes a number, not 'low'",
        "min_conformance=1.5": "min_conformance takes a whole number, not '1.5'",
    }.items():
        assert service.http.get(f"/v1/runs/a/gate?{query}").json()["reasons"][0]["message"] == message
    assert "`serve --key KEYFILE`" in service.http.get("/v1/checkpoint").text


def test_with_a_key_it_serves_a_fresh_checkpoint_and_proofs_that_verify(shell, tmp_path):
    key = shell("keygen", "example.com/log", "--output", "key").out.strip()
    with serving(tmp_path / "evidence.db", key_file=str(tmp_path / "key")) as service:
        service.ledger.append_many(loops.complete_loop())
        note = service.http.get("/v1/checkpoint").text
        assert note.splitlines()[:2] == ["example.com/log", "4"]
        service.ledger.append(loops.goal("next"))
        shell("verify-proof", "-", "--key", key, stdin=service.http.get("/v1/events/5/proof").text)
        assert len(service.http.get("/v1/consistency?old_size=4").json()["proof"]) == 1
        assert service.ledger.verify(checkpoint=note, key=key).beyond_checkpoint == 1


@pytest.mark.parametrize("path", ["/v1/events", "/v1/events/batch", "/v1/events/each"])
def test_a_key_is_its_tokens_own(service, path):
    tokens = {name: service.token(name, "append") for name in "abc"}

    def post(name):
        headers = {"Idempotency-Key": "1", "Authorization": f"Bearer {tokens[name]}"}
        return service.http.post(path, json=loops.goal(name), headers=headers).raise_for_status().json()

    first = [*map(post, tokens)]
    service.ledger.append_many(map(loops.output, tokens))  # now only the key can tell a repeat
    assert [*map(post, tokens)] == first
    assert [entry.recorder for entry in service.ledger.log() if entry.type == "goal.created"] == [*tokens]
    assert service.ledger.replay().entries == 3 * len(tokens)
