"""What settles a finding, and what makes it stand again, on synthetic events."""

import pytest

from support.loops import goal, output, route
from support.memory import Memory
from support.policy import made, said, seen, start
from support.verdicts import fates, lacks

FAULTY = {"calc.py": "bad", "app.py": "1"}


LEAKS = {"blocking": ["Leaks"]}
AGAIN = {"blocking": ["Still leaks"], "restates": {"blocking/0": "F1"}}
FIXED = [made("b"), said(resolved=["F1"]), route("complete")]


@pytest.mark.parametrize(
    ("then", "fate"),
    [
        ([said(actor="other", resolved=["f1"])], "dismissed"),
        ([made("b"), said(resolved="F1")], "fixed"),
        ([made("b"), said(resolved=[{"id": "F1", "note": "Mended"}])], "fixed"),
        ([made("b"), said(resolved=[{"id": "F1", "status": "still open"}])], "standing"),
        ([made("b"), said(resolved=["F1 is not fixed", 1, None, {"F1": True}])], "standing"),
        ([made("b"), said(resolved=["F1"], tree="c")], "standing"),
        ([made("b"), said(resolved=["F1"], blocking=["Leaks"], restates={"blocking/0": "F1"})], "standing"),
        ([made("b"), said(resolved=["F1"]), made("a"), said()], "standing"),
        ([made("b"), said(resolved=["F1"]), made("c", change="a"), said()], "standing"),
        ([made("b"), said(resolved=["F1"]), made("a"), said(resolved=["F1"])], "dismissed"),
    ],
)
def test_a_finding_stands_until_it_is_named_on_the_code_that_is_judged(ledger, then, fate):
    ledger.append_many([start(), made("a"), said(blocking=["Leaks"]), *then])

    assert fates(ledger) == {"F1": fate}
    assert ("loop.unresolved_findings" in lacks(ledger)) is (fate == "standing")


def test_a_claim_never_removes_an_observed_finding(ledger):
    ledger.append_many([start(), made("a"), seen("a", blocking=["Leaks"]), made("b"), said(resolved=["F1"])])
    ledger.append(seen("b", agent="helper", resolved=["F1"]))
    assert fates(ledger) == {"F1": "standing"}
    ledger.append(seen("b", resolved=["F1"]))
    assert lacks(ledger) == []


@pytest.mark.parametrize(
    ("mended", "then", "fate"),
    [
        ({"app.py": "1"}, FAULTY | {"README": "blank"}, "standing"),
        ({"calc.py": "good", "README": "blank"}, FAULTY | {"README": "blank"}, "standing"),
        (FAULTY | {"guard.py": "1"}, FAULTY | {"README": "blank"}, "standing"),
        (FAULTY | {"guard.py": "1"}, FAULTY | {"guard.py": "2"}, "fixed"),
        ({"calc.py": "good", "app.py": "2"}, {"calc.py": "good", "app.py": "1"}, "fixed"),
        ({"calc.py": "good"}, {"calc.py": "better"}, "fixed"),
    ],
)
def test_a_finding_stands_again_when_its_fix_is_taken_back(ledger, mended, then, fate):
    ledger.append_many([start(), made("a", edits=FAULTY), said(blocking=["Leaks"])])
    ledger.append_many([made("b", edits=mended), said(resolved=["F1"]), made("c", edits=then), said()])
    assert fates(ledger) == {"F1": fate}

    ledger.append(said(resolved=["F1"]))

    assert lacks(ledger) == []


@pytest.mark.parametrize(
    ("entry", "fate"),
    [
        ({"note": "Not fixed: the lock is taken too late"}, "standing"),
        ({"note": "Partially addressed"}, "standing"),
        ({"reason": "The login test still fails."}, "standing"),
        ({"comment": "unresolved"}, "standing"),
        ({"note": "Fixed", "status": "open"}, "standing"),
        ({"resolved": False}, "standing"),
        ({"note": "The blocker is gone: a failed login no longer leaks"}, "fixed"),
        ({"note": "Not a fault. The critical bug that it describes cannot happen."}, "fixed"),
        ({"status": "Fixed", "note": "It takes the lock"}, "fixed"),
        ({"resolved": True, "explanation": "It takes the lock"}, "fixed"),
    ],
)
def test_an_entry_that_says_a_finding_holds_does_not_settle_it(ledger, entry, fate):
    ledger.append_many([start(), made("a"), said(blocking=["Leaks"])])
    ledger.append_many([made("b"), said(resolved=[{"id": "F1", **entry}])])

    assert fates(ledger) == {"F1": fate}


def test_where_reviews_must_be_observed_a_claim_settles_not_even_a_claim():
    memory = Memory(start(), made("a"), said(**LEAKS), made("b"), said(resolved=["F1"]))
    assert memory.fates() == {"F1": "fixed"}
    assert memory.fates(policy={"review": {"observed": True}}) == {"F1": "standing"}


def test_a_claimed_settlement_neither_replaces_an_observed_one_nor_outlives_a_restatement():
    memory = Memory(start(), made("a"), seen("a", **LEAKS), made("b"), seen("b", resolved=["F1"]))
    assert memory.add(said(resolved=["F1"])).fates() == {"F1": "fixed"}
    memory = Memory(start(), made("a"), said(**LEAKS), made("b"), seen("b", agent="x", resolved=["F1"]))
    assert memory.add(said(**AGAIN)).fates() == {"F1": "standing"}


@pytest.mark.parametrize(
    "history",
    [
        pytest.param(
            [start(), made("a"), said(**LEAKS), output(revision="v1"), said(resolved=["F1"]), made("c")],
            id="settled on an output with no change",
        ),
        pytest.param(
            [start(), made("a"), said(**LEAKS), *FIXED[:2], output(revision="v1")],
            id="the last output has no change",
        ),
        pytest.param(
            [goal(), made("a"), said(**LEAKS), route("continue"), *FIXED[:2], route("continue"), made("c")],
            id="no policy",
        ),
    ],
)
def test_a_settlement_holds_where_there_are_no_changes_or_no_policy_to_compare_by(history):
    assert Memory(*history).fates() == {"F1": "fixed"}


@pytest.mark.parametrize(
    "more",
    [
        pytest.param({"verdict": "open"}, id="an unknown key"),
        pytest.param({"note": "Mended", "reason": "It is not fixed"}, id="a second note that upholds it"),
    ],
)
def test_a_resolution_that_may_say_otherwise_settles_nothing(more):
    memory = Memory(start(), made("a"), said(**LEAKS), made("b"), said(resolved=[{"id": "F1", **more}]))
    assert memory.fates() == {"F1": "standing"}


def test_a_review_that_failed_settles_nothing():
    broken = seen("a", unreadable="Crashed", resolved=["F1"], important=["Slow"])
    assert Memory(start(), made("a"), said(**LEAKS), broken).fates() == {"F1": "standing", "F2": "standing"}
