"""What becomes a finding, and when one keeps its id, on synthetic events."""

import pytest

from support.loops import route
from support.memory import Memory
from support.policy import made, said, seen, start
from support.verdicts import fates, lacks

LEAKS = {"blocking": ["Leaks"]}
AGAIN = {"blocking": ["Still leaks"], "restates": {"blocking/0": "F1"}}


@pytest.mark.parametrize(
    ("then", "expected"),
    [
        pytest.param(
            [said(important=["Slow"], restates={"important/0": "F1"})],
            {"F1": "standing", "F2": "standing"},
            id="a restatement of another severity is a new finding",
        ),
        pytest.param(
            [said(blocking=["Races"], restates={"blocking/0": "F9"})],
            {"F1": "standing", "F2": "standing"},
            id="a restatement of an unknown id is a new finding",
        ),
        pytest.param(
            [said(**AGAIN), said(blocking=["Races"])],
            {"F1": "standing", "F2": "standing"},
            id="a restatement takes no new id",
        ),
        pytest.param(
            [said(resolved=["F1"]), said(**AGAIN)], {"F1": "standing"}, id="a restatement undoes a settlement"
        ),
        pytest.param(
            [seen("a", **AGAIN), made("b"), said(resolved=["F1"])],
            {"F1": "standing"},
            id="an observed restatement outranks a claimed settlement",
        ),
        pytest.param(
            [seen("a", **AGAIN), said(**AGAIN), made("b"), said(resolved=["F1"])],
            {"F1": "standing"},
            id="a later claimed restatement does not weaken that",
        ),
        pytest.param(
            [said(resolved=[{"note": "F1"}, {"id": 1}, ["F1"]])],
            {"F1": "standing"},
            id="an entry with no id settles nothing",
        ),
        pytest.param(
            [made("b"), seen("b", resolved=["F1"]), said(resolved=["F1"])],
            {"F1": "fixed"},
            id="a claimed settlement leaves an observed one",
        ),
    ],
)
def test_restating_keeps_an_id_and_its_strongest_witness(then, expected):
    assert Memory(start(), made("a"), said(**LEAKS), *then).fates() == expected


def test_an_objection_is_a_finding(ledger):
    doubtful = said()
    doubtful["data"]["verdict"] = "needs-attention"
    ledger.append_many([start(), made("a"), doubtful, made("b"), said()])

    assert lacks(ledger) == ["loop.unresolved_findings"]


def test_an_evaluator_s_failed_check_stands_like_a_finding(ledger):
    review = seen("a")
    review["data"]["checks"] = [{"name": "login works", "result": "fail"}]
    ledger.append_many([start(), made("a"), review, route("continue"), made("a")])
    assert "loop.unresolved_findings" in lacks(ledger)

    ledger.append(seen("a", resolved=["F1"]))

    assert (lacks(ledger), fates(ledger)) == ([], {"F1": "dismissed"})
    ledger.redact(3, "/checks/0/name", reason="A secret")
    assert "login works" not in str(ledger.status("r"))
