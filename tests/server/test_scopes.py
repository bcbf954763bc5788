"""The scope `agent`, and tokens that are confined to runs."""

import pytest

from evidence_ledger import Denied, Ledger
from evidence_ledger.ledger.remote.routes import ROUTES
from evidence_ledger.projections import engine
from evidence_ledger.projections.protocol import EventType
from support import loops, plans, shadow
from support.service import bearer

APPENDS = ("/v1/events", "/v1/events/batch", "/v1/events/each")
CHECK = loops.event("check.executed", {"name": "tests", "command": ["true"], "exit_code": 0})


def told(answer):
    return answer.status_code, answer.json()["reasons"][0]["code"]


def test_an_agent_records_claims_and_nothing_observed_or_sealed(service):
    service.http.headers.update(bearer(service.token("bot", "agent")))
    service.http.post("/v1/events", json=loops.goal()).raise_for_status()
    closed = (
        *(CHECK, loops.output(observed=True), loops.output(observed={})),
        *(shadow.roles(), shadow.seal(), shadow.execution(), loops.event("seal.broken", {})),
        *(plans.frozen(), plans.observed(), plans.registered()),
    )
    for event in closed:
        assert told(service.http.post("/v1/events", json=event)) == (403, "auth.denied"), event["type"]
    for path in APPENDS[1:]:
        assert told(service.http.post(path, json=[loops.output(), CHECK])) == (403, "auth.denied")
    padded = {**CHECK, "data": {**CHECK["data"], "note": "x" * 50_000}}
    assert told(service.http.post("/v1/events", json=padded)) == (403, "auth.denied")
    assert [entry.type for entry in service.ledger.log()] == ["token.created", "goal.created"]
    service.http.post("/v1/events/batch", json=loops.complete_loop()[1:]).raise_for_status()
    assert service.http.get("/v1/runs/r/loop").json()["status"] == "complete"
    assert told(service.http.get("/v1/runs/r")) == (403, "auth.denied")


def test_a_type_is_closed_to_agents_until_it_is_declared_open(monkeypatch):
    data = engine.read("goal.created", b'{"objective":"x"}', engine.RULES)
    for declared, is_open in (({}, False), ({"claim": True}, True), ({"claim": lambda _: False}, False)):
        monkeypatch.setitem(engine.TYPES, "toy.made", EventType(lambda: type(data), **declared))
        assert engine.is_claim("toy.made", data) is is_open


def test_an_agent_works_from_the_command_line_and_its_stop_hook_is_recorded(service, shell):
    made = shell("token", "create", "bot", "--scope", "agent", "--run", "mine/*")
    assert "may record claims, in the runs mine/*" in made.err
    assert shell("token", "list", "--json").json[0]["runs"] == ["mine/*"]
    assert (
        "one of the two" in shell("token", "create", "x", "--scope", "agent", "--scope", "append", code=2).err
    )
    service.ledger.append(loops.goal("theirs"))
    shell.env |= {"EVIDENCE_LEDGER": service.url, "EVIDENCE_LEDGER_TOKEN": made.out}
    shell("loop", "start", "Fix the login", "--run", "mine/login")
    assert shell("hook", "stop", stdin={"session_id": "s"}).json["decision"] == "block"
    shell(
        "loop", "generator", "--summary", "Done", "--artifact", "a.py", "--actor", "g"
    )  # it finds its own run
    assert "only record claims" in shell("loop", "check", "tests", "--", "true", code=2).err
    assert "confined to mine/*" in shell("loop", "route", "blocked", "--run", "theirs", code=2).err
    types = [entry.type for entry in service.ledger.log("mine/login")]
    assert types == ["goal.created", "hook.blocked", "generator.output"]


def test_a_confined_token_leaves_no_entry_in_another_run(service):
    result = plans.reported(run="theirs")
    service.ledger.append_many([loops.goal("theirs"), plans.frozen(run="theirs"), result])
    service.http.headers.update(bearer(service.token("team", "append", runs=["mine/*", "also"])))
    before = list(service.ledger.log())
    named = [loops.output("theirs"), loops.goal("theirs"), loops.goal("Mine/x"), loops.goal("also2")]
    # The rules would admit the first in the plan's run, refuse the second there, and find the third there.
    moved = [plans.observed(), plans.amended(escaped_defect=True), result]
    moved = [{**event, "run": "mine/a"} for event in moved]
    for event in (*named, plans.registered(), *moved):
        for path in APPENDS[:2]:
            assert told(service.http.post(path, json=event)) == (403, "auth.denied"), event
    assert told(service.http.post(APPENDS[1], json=[loops.goal("mine/a"), moved[0]])) == (403, "auth.denied")
    assert told(service.http.post(APPENDS[2], json=[loops.goal("mine/a"), named[0]])) == (403, "auth.denied")
    assert list(service.ledger.log()) == before
    own = [loops.goal("mine/a"), moved[0], loops.route("complete", "mine/a"), loops.goal("also")]
    answers = service.http.post(APPENDS[2], json=own).json()
    assert answers[1]["reasons"][0]["code"] == "auth.denied"
    assert [entry.run for entry in service.ledger.log()][len(before) :] == ["mine/a", "mine/a", "also"]


@pytest.mark.slow
def test_no_route_shows_a_confined_token_another_run(service):
    secret = [*loops.complete_loop("secret-run")[:2], *shadow.scored_run(failed=1, run="secret-run")]
    check = {**CHECK, "run": "secret-run", "id": "theirs", "data": {**CHECK["data"], "name": "secret"}}
    service.ledger.append_many([loops.goal("mine"), *secret, check, plans.frozen(run="secret-run")])
    service.http.headers.update(bearer(service.token("team", "read", runs=["mine"])))
    queries = [
        *({}, {"as_of": 3}, {"event_id": "theirs"}, {"event_type": "tests.executed"}, {"wanted": "any"}),
        *({"run": "mine"}, {"run": ""}, {"wanted": "any", "event_id": "none"}),
    ]
    paths = [route.path for route in ROUTES if route.method == "GET"] + ["/v1/log", "/report"]
    for path in paths:
        if "{" in path:
            answer = service.http.get(
                path.format_map({"run": "secret-run", "plan_id": "p1", "seq": 2, "name": "a"})
            )
            assert told(answer) == (403, "auth.denied"), path
            continue
        for query in queries:
            answer = service.http.get(path, params=query)
            assert answer.status_code < 500
            assert "secret" not in answer.text, answer.url
            assert "p1" not in answer.text, answer.url
    rehearsal = {"events": [plans.observed(run="mine")]}
    assert told(service.http.post("/v1/client/rehearse", json=rehearsal)) == (403, "auth.denied")


def test_a_confined_reader_gets_the_same_verdicts_on_its_own_runs(service, monkeypatch):
    service.ledger.append_many([*loops.complete_loop("mine"), *loops.complete_loop("theirs")])
    monkeypatch.setenv("EVIDENCE_LEDGER_TOKEN", service.token("team", "read", runs=["mine"]))
    with Ledger.open(service.url) as ledger:
        assert ledger.gate("mine") == service.ledger.gate("mine")
        denying = {"deny": ["loop.same_family"]}
        assert ledger.gate("mine", **denying) == service.ledger.gate("mine", **denying)
        assert ledger.status("mine", as_of=6) == service.ledger.status("mine", as_of=6)
        assert ledger.runs() == ledger.runs(as_of=6) == service.ledger.runs()[:1]
        assert ledger.runs(status="complete", since="2020-01-01") == ledger.runs()
        assert list(ledger.log("mine")) == list(service.ledger.log("mine"))
        for across in (ledger.gate, ledger.stats, ledger.verify, lambda: list(ledger.export())):
            with pytest.raises(Denied, match="confined to mine"):
                across()


@pytest.mark.parametrize("event", [loops.output(), {"type": "none"}, CHECK, loops.goal()])
def test_a_revoked_token_is_told_that_and_nothing_else_on_its_next_append(service, shell, event):
    token = bearer(service.token("bot", "agent"))
    for _ in range(2):  # the second finds the token remembered
        service.http.post("/v1/events", json=loops.goal(), headers=token).raise_for_status()
    shell("token", "revoke", "bot")
    service.token("bot", "agent")
    assert service.http.post("/v1/events", json=event, headers=token).status_code == 401
    assert len(list(service.ledger.log("r"))) == 1


def test_the_first_token_ends_appends_without_one_at_once(service):
    service.http.post("/v1/events", json=loops.goal()).raise_for_status()
    service.token("ci", "read")
    assert service.http.post("/v1/events", json=loops.output()).status_code == 401
    assert len(list(service.ledger.log("r"))) == 1


def test_confinement_hides_no_other_runs_finding_from_a_verdict(service, monkeypatch):
    blocked = [loops.goal("theirs"), loops.output("theirs", revision="a" * 40)]
    blocked.append(loops.findings("theirs", blocking=["It crashes"]))
    service.ledger.append_many([*blocked, loops.goal("mine"), loops.output("mine", revision="a" * 40)])
    monkeypatch.setenv("EVIDENCE_LEDGER_TOKEN", service.token("team", "read", runs=["mine"]))
    with Ledger.open(service.url) as ledger:
        assert ledger.status("mine") == service.ledger.status("mine")
        assert "loop.tree_contested" in repr(ledger.status("mine"))


def test_a_confined_token_cannot_get_at_another_runs_findings_by_continuing_it(service):
    service.ledger.append_many(loops.goal(run) for run in ("theirs", "mine/first"))
    token = bearer(service.token("agent", "agent", runs=["mine/*"]))

    def start(continued):
        goal = loops.goal("mine/next", git_checkout={"worktree": "a" * 64, "continues": [continued]})
        return service.http.post("/v1/events", json=goal, headers=token)

    assert told(start("theirs")) == (403, "auth.denied")
    assert start("mine/first").is_success
