"""Which other runs an attestation has to hold, on synthetic events."""

import pytest

from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.projections.loops import related
from support.memory import MAINTAINER, TRUSTING, Memory
from support.policy import made, ran, said, start

FAULTED = [start("s"), made("a", "s"), said("s", blocking=["Leaks"])]
OWN = [start(**TRUSTING), made("b")]
NEEDED = {
    "it faulted this very code": [*FAULTED, start(worktree="there"), made("b"), made("a")],
    "it settled a finding of this run": [
        *OWN,
        said(blocking=["Leaks"]),
        start("s"),
        made("c", "s", edits={"calc.py": "b"}),
        said("s", resolved=["r/F1"]),
    ],
    "a check of its failed on this tree": [start("s"), ran("b", 1, "s"), *OWN, ran("b")],
}
NEEDLESS = {
    "it faulted other code elsewhere": [*FAULTED, start(worktree="there"), made("b")],
    "it faulted other lines of the same file": [*FAULTED, *OWN],
    "it faulted only an earlier output": [*FAULTED, start(worktree="there"), made("a"), made("b")],
    "a check of its passed on this tree": [start("s"), ran("b", 0, "s"), *OWN, ran("b")],
}


@pytest.mark.parametrize("case", [*NEEDED, *NEEDLESS])
def test_another_run_is_held_only_if_the_verdict_rests_on_it(ledger, case):
    ledger.append_many((NEEDED | NEEDLESS)[case])
    assert clerk_of(ledger).read(related.runs, run="r") == (["r", "s"] if case in NEEDED else ["r"])


def test_a_run_rests_on_one_whose_finding_it_waived_even_once_that_bears_on_it_no_more():
    history = (*FAULTED, start(**TRUSTING), made("b", edits={"calc.py": "a"}))
    waiver = MAINTAINER.waiver(Memory(*history), "s/F1")
    view = Memory(*history, waiver, made("c", edits={"other.py": "c"}))
    view.events = lambda run, _: [view.recorded(waiver)] if run == "r" else []
    assert related.runs(view, "r") == ["r", "s"]
