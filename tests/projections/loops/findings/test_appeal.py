"""A finding has one appeal, on synthetic events."""

import pytest

from support.memory import MAINTAINER, TRUSTING, Memory
from support.policy import digest, made, said, seen, start

LEAKS = {"blocking": ["Leaks"]}


def briefed(tree, position, run="r", **rest):
    sent = seen(tree, run, **rest)
    sent["data"]["observed"]["briefed_at"] = position
    return sent


def approving(tree):
    sent = seen(tree)
    return sent | {"data": sent["data"] | {"verdict": "approve"}}


def with_code(tree, code):
    sent = made(tree)
    sent["data"]["git_change"]["substance"] = [digest(code, 32), [], []]
    return sent


FAULTED = [start(**TRUSTING), with_code("a", "a"), seen("a", **LEAKS)]
DISMISSAL = seen("a", resolved=["F1"])


@pytest.mark.parametrize(
    ("later", "fate"),
    [
        pytest.param([DISMISSAL], "dismissed", id="the next evaluator may dismiss it"),
        pytest.param([seen("a"), DISMISSAL], "standing", id="a third may not"),
        pytest.param(
            [seen("a", **LEAKS, restates={"blocking/0": "F1"}), DISMISSAL], "standing", id="nor if restated"
        ),
        pytest.param(
            [seen("a"), with_code("b", "a"), seen("b", resolved=["F1"])],
            "standing",
            id="nor after blank lines",
        ),
        pytest.param(
            [with_code("b", "a"), seen("b", resolved=["F1"])], "dismissed", id="blank lines fix nothing"
        ),
        pytest.param([seen("a"), made("b"), seen("b", resolved=["F1"])], "fixed", id="a change reopens it"),
        pytest.param(
            [made("b"), seen("b"), seen("b", resolved=["F1"])], "standing", id="upheld against a fix"
        ),
        pytest.param(
            [made("b"), approving("b"), seen("b", resolved=["F1"])],
            "fixed",
            id="a fix that was only not named",
        ),
        pytest.param([approving("a"), DISMISSAL], "standing", id="an approval that leaves it standing"),
        pytest.param(
            [made("b"), seen("b"), made("c"), seen("c", resolved=["F1"]), made("b")],
            "standing",
            id="back on the code where it was upheld",
        ),
        pytest.param(
            [briefed("a", 2), DISMISSAL], "dismissed", id="one who was not shown it upholds nothing"
        ),
        pytest.param(
            [DISMISSAL, briefed("a", 3)], "standing", id="two who were shown it end in either order"
        ),
        pytest.param([DISMISSAL, briefed("a", 4)], "dismissed", id="one who came after the dismissal"),
        pytest.param([briefed("a", 2, **LEAKS), DISMISSAL], "standing", id="its own evaluator insists"),
        pytest.param(
            [briefed("a", 2, actor="other", **LEAKS), DISMISSAL], "dismissed", id="another finds it too"
        ),
        pytest.param([seen("z"), DISMISSAL], "dismissed", id="a stale review upholds nothing"),
        pytest.param([seen("a", unreadable="Crash"), DISMISSAL], "dismissed", id="nor does a failed one"),
        pytest.param([said(), DISMISSAL], "dismissed", id="nor one who could not have settled it"),
        pytest.param(
            [seen("a"), start("s"), with_code("a", "a") | {"run": "s"}, seen("a", "s", resolved=["r/F1"])],
            "standing",
            id="a new run gives no new appeal",
        ),
    ],
)
def test_a_finding_that_was_upheld_takes_a_change_of_the_code(later, fate):
    assert Memory(*FAULTED, *later).fates()["F1"] == fate


def test_a_person_can_waive_it_and_the_refusal_says_why_no_evaluator_can():
    memory = Memory(*FAULTED, seen("a"), DISMISSAL)
    assert "An evaluator upheld F1" in memory.loop().reasons[0].message
    assert memory.add(MAINTAINER.waiver(memory)).fates() == {"F1": "waived"}


def test_missing_evidence_can_be_supplied_on_the_same_code():
    memory = Memory(start(), made("a"), said(missing_evidence=["No run on Windows"]), said())
    assert memory.add(said(resolved=["F1"])).fates() == {"F1": "dismissed"}


def test_the_ledgers_own_question_has_an_answer_and_one_appeal():
    asked = [start(review={"protected": ["calc.py"]}), made("a"), seen("a")]
    assert Memory(*asked, said(resolved=["F1"])).fates() == {"F1": "dismissed"}
    assert Memory(*asked, seen("a"), said(resolved=["F1"])).fates() == {"F1": "standing"}


def test_rules_2_had_no_limit():
    memory = Memory(start(), made("a"), said(**LEAKS), said(), said(resolved=["F1"]), rules=2)
    assert memory.fates() == {"F1": "dismissed"}


def test_one_runs_settlement_does_not_replace_anothers():
    memory = Memory(
        start(), made("a"), said(**LEAKS), start("s"), made("a", "s"), said("s", resolved=["r/F1"])
    )
    assert memory.add(made("b"), said(resolved=["F1"])).fates("s") == {"r/F1": "dismissed"}
