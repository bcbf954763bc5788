"""A loop driven from the shell, where nobody types an id or an envelope."""

import json

import pytest

from evidence_ledger.ledger.entry import split_data
from support.loops import complete_loop, findings, goal, output
from support.saving import SAVED

GENERATE = ("loop", "generator", "--actor", "gen", "--artifact", "login.py", "--check", "pytest=pass")
EVALUATE = ("loop", "evaluator", "--actor", "eval", "--check", "review=ok")
COMPLETE = ("loop", "route", "complete", "--acceptance", "Users can log in")


def test_the_gate_fails_until_three_rounds_are_properly_complete(shell):
    run = shell("loop", "start", "Fix the login").out.strip()
    for number, flag in enumerate(("--blocking", "--missing-evidence"), 1):
        shell(*GENERATE, "--summary", f"Try {number}")
        shell(*EVALUATE, flag, "The lock is not tested")
        assert "The lock is not tested" in shell(*COMPLETE, code=1).err
        shell("loop", "route", "continue")
        shell("gate", code=1)
    shell(*GENERATE, "--summary", "Tested the lock")
    shell(*EVALUATE)
    shell("gate", code=1)

    shell(*COMPLETE)

    assert shell("gate", "--strict").out.startswith(f"PASS: run {run}\n  No policy applies")
    status = shell("status", "--json").json
    assert list(status)[:5] == ["run", "loop", "shadow", "plans", "refusals"]
    assert (status["loop"]["rounds"], status["loop"]["refused_completions"]) == (3, 2)
    assert shell("validate", "-", stdin=shell("loop", "export").out, script="loop-evidence").out == "valid\n"


@pytest.mark.parametrize(
    ("wrapping", "way"),
    [
        *(("Here it is:\n\n```json\n{}\n```\nDone.\n", way) for way in SAVED),
        *((wrapping, "powershell") for wrapping in ("{}", "```\n{}\n```", "```sh\nls\n```\n```JSON\n{}```")),
    ],
)
def test_a_reply_is_read_as_it_is_or_from_its_fenced_block(shell, ledger, wrapping, way):
    ledger.append(goal())
    data = output(summary="Café ```json")["data"]
    reply = wrapping.format(json.dumps(data, indent=2, ensure_ascii=False))

    shell("loop", "generator", "-", stdin=SAVED[way](reply))

    assert json.loads(split_data(list(ledger.log())[-1])[0]) == data


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("It all looks fine.", "no fenced JSON block"),
        ('```json\n{"findings": {"blocking": ["x"]}}\n```\n```json\n{"findings": {}}\n```', "2 fenced"),
        ('{"findings": {"blocking": ["x"], "blocking": []}}', "duplicate key 'blocking'"),
        (
            '```json\n{"findings": {}}\n```\nOn a second look:\n```json\n{"findings": {"blocking": ["',
            "cut short",
        ),
        ("[]", "should be a JSON object"),
    ],
)
def test_a_reply_that_could_hide_a_finding_is_malformed(shell, ledger, reply, cause):
    ledger.append_many([goal(), output()])
    assert cause in shell("loop", "evaluator", "-", stdin=reply, code=2).err


def test_a_write_goes_to_the_only_run_that_could_take_it(shell, ledger):
    ledger.append_many([*complete_loop("done"), goal("waiting"), output("waiting"), goal("new")])

    assert shell(*EVALUATE, "--json").json["run"] == "waiting"
    assert shell(*GENERATE, "--summary", "x", "--json").json["run"] == "new"


def test_between_two_candidates_nothing_is_guessed(shell, ledger):
    ledger.append_many([goal("a"), goal("b")])
    assert "a, b" in shell(*GENERATE, "--summary", "x", code=2).err

    shell.env["EVIDENCE_LEDGER_RUN"] = "b"

    assert shell(*GENERATE, "--summary", "x", "--json").json["run"] == "b"


def test_a_command_with_an_id_can_be_repeated(shell):
    commands = [("loop", "start", "Fix it", "--id", "1"), (*GENERATE, "--summary", "x", "--id", "2")]
    first = [shell(*command, "--json").json for command in commands]
    shell("loop", "start", "Another")

    assert [shell(*command, "--json").json for command in commands] == first


def test_with_json_a_refusal_is_json(shell, ledger):
    ledger.append_many([goal(), output(), findings(blocking=["x"])])
    assert shell(*COMPLETE, "--json", code=1).codes == ["loop.unresolved_findings"]


def test_blocked_fits_every_active_loop_so_none_is_guessed(shell, ledger):
    ledger.append_many([goal("a"), goal("b"), output("b"), findings("b")])
    assert "a, b" in shell("loop", "route", "blocked", code=2).err


def test_a_checks_name_and_its_result_may_each_hold_an_equals_sign(shell, ledger):
    ledger.append(goal())
    checks = [("pytest --tb=short", "error"), ("CI=1 make", "pass"), ("unittest", "failures=2, lint=ok")]

    shell("loop", "generator", "--summary", "x", *(f"--check={name}={result}" for name, result in checks))

    assert [tuple(c.values()) for c in json.loads(list(ledger.log())[-1].data)["checks"]] == checks
