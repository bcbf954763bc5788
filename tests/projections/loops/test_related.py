"""Which other runs an attestation has to hold, on synthetic events."""

import pytest

from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.projections.loops import related
from support.memory import MAINTAINER, TRUSTING, Memory
from support.policy import made, ran, said, start

FAULTED = [start("s"), made("a", "s"), said("s", blocking=["Leaks"])]
OWN = [start(**TRUSTING), made("b")]


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ([*FAULTED, start(worktree="there"), made("b")], ["r"]),
        ([*FAULTED, *OWN], ["r", "s"]),
        ([*FAULTED, start(worktree="there"), made("a"), made("b")], ["r", "s"]),
        ([*FAULTED, start(worktree="there"), made("b"), made("a"), made("c")], ["r", "s"]),
        (
            [*OWN, said(blocking=["Leaks"]), start("s"), made("c", "s"), said("s", resolved=["r/F1"])],
            ["r", "s"],
        ),
        ([start("s"), ran("b", 1, "s"), *OWN, ran("b")], ["r", "s"]),
    ],
)
def test_a_run_rests_on_those_that_faulted_its_code_or_settled_its_findings(ledger, history, expected):
    ledger.append_many(history)
    assert clerk_of(ledger).read(related.runs, run="r") == expected


def test_a_run_rests_on_one_whose_finding_it_waived_even_once_that_bears_on_it_no_more():
    waiver = MAINTAINER.waiver(Memory(*FAULTED, *OWN), "s/F1")
    view = Memory(*FAULTED, *OWN, waiver, made("c", edits={"other.py": "c"}))
    view.events = lambda run, _: [view.recorded(waiver)] if run == "r" else []
    assert related.runs(view, "r") == ["r", "s"]
