"""What `push` puts on the remote, and what it keeps here. All secrets are synthetic."""

import json
import subprocess

import pytest

from evidence_ledger.observers import recording
from evidence_ledger.observers.loop import checkout
from evidence_ledger.projections import engine
from support.team import LINES

pytestmark = pytest.mark.slow
KEY = "AKIA" + "Q7MADEUP5EXAMPLE"


@pytest.fixture
def dev(team):
    team.first.branch("work", app=f"{LINES}new\n")
    return team.first


def published(team):
    """Every object and every ref name on the remote."""
    command = ("git", "cat-file", "--batch-all-objects", "--batch")
    objects = subprocess.check_output(command, cwd=team.remote.root).decode(errors="replace")
    return objects + team.remote.git("for-each-ref")


def abandon(dev, run, text):
    """Private work on the same file, which is faulted and then thrown away."""
    dev.write("app.txt", text)
    dev.review(run, blocking=[f"The takeover plan of {run} shows"])
    dev.git("checkout", "--", ".")
    dev.loop("route", "blocked", "--abandon", run=run)


def test_abandoned_work_on_the_same_file_stays_here(team, dev):
    for run in ("one", "two"):
        abandon(dev, run, f"{LINES}secret {run}\n")
    dev.write("app.txt", f"{LINES}secret two\n")
    dev.review("work", complete=False)
    dev.loop("route", "complete", "--acceptance", "Done", run="work", code=1)  # its refusal quotes one
    dev.loop("route", "continue", run="work")
    dev.edit(app=f"{LINES}other work\n")
    dev.review("work", None)
    dev.loop("start", "The objective of later", run="later")
    dev.loop("check", run="later")  # of the code that was proven
    dev.write("app.txt", "the takeover, not committed\n")
    dev.review("later", None, complete=False)

    assert dev.push("--json").json["related"] == []

    assert [word for word in ("takeover", "of one", "of two", "later") if word in published(team)] == []
    team.ci("work").gate()
    dev("verify", "--attestation", dev.attest("work"))


def test_a_run_whose_faulted_edit_this_change_has_is_published_and_named(team, dev):
    dev.review("before", blocking=["It is wrong"])
    dev.edit(more="the rest\n")
    dev.review("work", resolved=["before/F1"])

    assert "before: published too" in dev.push().out
    team.ci("work").gate()


def test_a_completion_that_was_withdrawn_and_abandoned_is_published(team, dev):
    dev.review("work")
    dev.push()
    dev.loop("reopen", "--reason", "It is wrong after all", run="work")
    dev.loop("route", "blocked", "--abandon", run="work")
    dev.push()

    team.ci("work").gate(code=1)


def appended_check(dev, *command):
    """`loop check` would mask the secret."""
    with dev.ledger as ledger:
        data = {"name": "deploy", "command": command, "exit_code": 0}
        ledger.append({"type": "check.executed", "run": "work", "data": data})


@pytest.mark.parametrize("where", ["finding", "command", "variable"])
def test_a_quoted_key_stops_the_push_until_it_is_erased(team, dev, where):
    secret = "made up value 7" if where == "variable" else KEY
    dev.shell.env["DEPLOY_TOKEN"] = "made up value 7"
    dev.review("work", blocking=[f"It commits {secret}" if where != "command" else "It is wrong"])
    if where == "command":
        appended_check(dev, "true", f"--key={KEY}")
    dev.loop("route", "continue", run="work")
    dev.edit(app=f"{LINES}mended\n")
    dev.review("work", None, resolved=["F1"])

    refused = dev.push("--json", code=1)
    assert (refused.codes, secret in refused.out, team.refs()) == (["push.credential"], False, {})
    assert "redact --text" in refused.out

    dev("redact", "--text", secret, "--reason", "A key")
    dev.push()
    assert secret not in published(team)
    team.ci("work").gate()


def test_a_key_is_found_as_the_name_of_a_member_too(team, dev):
    dev.review("work", complete=False)
    dev.loop(
        "evaluator", "-", "--actor", "critic", run="work", stdin={"findings": {}, "seen": {KEY: "in config"}}
    )

    refused = dev.push("--json", code=1)

    assert (refused.codes, "revoke it" in refused.out) == (["push.credential"], True)


@pytest.mark.parametrize("where", ["metadata", "command"])
def test_a_password_that_only_its_label_gives_away_stops_the_push_until_it_is_erased(team, dev, where):
    secret = "madeup4pass7"
    dev.review("work", complete=False)
    if where == "command":
        appended_check(dev, "true", "--password", secret)
    with dev.ledger as ledger:
        metadata = {"db": {"password": secret}} if where == "metadata" else {"max_tokens": "4096", "ok": "a1"}
        ledger.append(
            {"type": "route.selected", "run": "work", "data": {"route": "continue"}, "metadata": metadata}
        )

    assert (dev.push("--json", code=1).codes, team.refs()) == (["push.credential"], {})
    dev("redact", "--text", secret, "--reason", "A password")
    dev.push()
    assert secret not in published(team)


def test_a_file_for_a_stranger_is_refused_as_a_push_is(team, dev):
    dev.review("work", blocking=[f"It commits {KEY}"])
    path = team.folder / "work.att"

    refused = dev("attest", "--key", dev.key_file, "--output", path, "--json", code=1)

    assert (refused.codes, path.exists()) == (["push.credential"], False)
    assert KEY in dev.attest("work", "--allow-private").read_text()


def test_one_flag_publishes_it_all_the_same(team, dev):
    dev.approve(f"I checked {KEY}")

    assert dev.push("--json", code=1).codes == ["push.credential"]
    dev.push("--allow-private")
    assert KEY in published(team)


def test_what_the_committed_policy_says_is_no_secret(team):
    dev = team.first
    dev.write(
        "evidence.toml", team.policy.replace("sh check.sh", "sh check.sh postgres://ci:hunter22@db/test")
    )
    dev.commit()
    dev.git("push", "-q", "origin", "main")
    dev.branch("work", app="new\n")
    dev.review("work")

    assert dev.push("--json").json["runs"][0]["passed"]


def test_a_run_that_an_earlier_release_named_by_its_prompt_is_not_published(team, dev, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(engine, "RULES", 2)
        earlier.setattr(checkout, "given", lambda branch, **rest: recording.given(**rest))
        earlier.setitem(dev.shell.env, "CLAUDE_CODE_SESSION_ID", "s1")
        dev.loop("start", "Log in with swordfish", run="log-in-with-swordfish-1a2b3c")
    dev.review("log-in-with-swordfish-1a2b3c", None)

    refused = dev.push("--json", code=1)
    assert (refused.codes, team.refs()) == (["push.prompt"], {})

    dev.review("anew")
    assert [run["run"] for run in json.loads(dev.push("--json").out)["runs"]] == ["anew"]
    assert "swordfish" not in published(team)
    team.ci("work").gate()
