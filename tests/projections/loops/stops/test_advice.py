"""Whether an agent that stops has anything to prove, and its next step, on synthetic events."""

import pytest

from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.projections.loops.reads import LoopContext
from evidence_ledger.projections.loops.records import LastRoute, StartingPoint
from evidence_ledger.projections.loops.stops import advice as stops
from support.loops import codes, goal, route
from support.memory import Memory, change, request
from support.policy import digest, made, ran, said, seen, start

CHECKED = {"checks": {"tests": ["pytest"]}}
GENERAL = {"loop.not_complete", "loop.stalled", "loop.check_stale"}
DOCS = {"docs/a.md": "a"}
A, B = digest("a"), digest("b")


def context(status, routed_tree=None, **output):
    return LoopContext(status, None, StartingPoint(), LastRoute(tree=routed_tree), **output)


def action(run, edits=None, *, new=True, proven=False, asked=False, covered=False):
    policy, work = (
        request({"gate": {"exempt": ["docs/**"]}}).policy,
        (change("a", edits=edits), new, proven, covered),
    )
    return stops.stop_action(run, policy, stops.Work(*work), asked=asked)


@pytest.mark.parametrize(
    ("run", "work", "expected"),
    [
        (None, {}, "block"),
        (None, {"new": False}, "allow"),
        (None, {"proven": True}, "allow"),
        (None, {"edits": DOCS}, "allow"),
        (context("active"), {}, "block"),
        (context("active"), {"new": False}, "abandon"),
        (context("active"), {"new": False, "asked": True}, "block"),
        (context("active", revision=A), {"new": False}, "block"),
        (context("active", revision=A), {"edits": DOCS}, "abandon"),
        (context("blocked", routed_tree=A), {}, "tell"),
        (context("blocked", routed_tree=A), {"edits": DOCS}, "allow"),
        (context("blocked", routed_tree=B), {}, "block"),
        (context("complete", revision=B), {"covered": True}, "allow"),
        (context("complete", revision=B), {}, "block"),
        (context("active", revision=A), {"covered": True}, "abandon"),
        (context("active", revision=A), {"covered": True, "asked": True}, "block"),
    ],
)
def test_new_work_has_to_be_proven_unless_it_is_exempt_given_up_or_covered(run, work, expected):
    assert action(run, **work) == expected


@pytest.mark.parametrize(
    ("policy", "history", "step"),
    [
        ({}, [], "work"),
        ({}, [made("a")], "any check"),
        ({}, [made("a"), ran("b")], "any check"),
        ({}, [made("a"), ran("a")], "subagent"),
        ({}, [made("a"), ran("a", name="lint"), ran("a", 1)], "fix"),
        (CHECKED, [made("a")], "check"),
        (CHECKED, [made("a"), ran("a")], "subagent"),
        ({"review": {"command": ["x"]}}, [made("a"), ran("a")], "review"),
        ({"review": {"agents": []}}, [made("a"), ran("a")], "review"),
        ({"review": {"command": ["x"]}}, [made("a"), said()], "complete"),
        ({}, [made("a"), ran("a"), said(blocking=["Leaks"])], "fix"),
        ({}, [made("a"), ran("a"), said(tree="b")], "subagent"),
        ({}, [made("a"), ran("a"), said(), route("continue")], "subagent"),
        ({}, [made("a"), ran("a"), said(), seen("a", unreadable="Crashed")], "subagent"),
        ({"review": {"observed": True}}, [made("a"), ran("a"), said()], "subagent"),
        ({"review": {"observed": True}}, [made("a"), ran("a"), said(), seen("a", blocking=["Leaks"])], "fix"),
        ({"review": {"protected": ["calc.py"]}}, [made("a"), ran("a"), said()], "subagent"),
        ({}, [made("a"), said(blocking=["Leaks"]), made("b"), said(), made("c"), said()], "blocked"),
        ({}, [made("a"), made("b"), made("a"), made("b"), made("a"), said()], "complete"),
    ],
)
def test_an_active_run_sends_its_agent_back_with_one_step(policy, history, step):
    advice = stops.advice(Memory(start(**policy), *history), "r", "subagents")
    assert (advice.decision, advice.step) == ("block", step)
    assert ("loop.not_complete" in codes(advice.reasons)) is (not set(codes(advice.reasons)) - GENERAL)


def test_a_tool_that_shows_no_subagents_is_told_to_run_the_review():
    assert stops.advice(Memory(start(), made("a"), ran("a")), "r", "files").step == "review"


def test_an_agent_that_has_given_up_may_stop_and_its_user_is_told():
    assert stops.advice(Memory(start(), route("blocked")), "r", "subagents") == stops.BLOCKED


@pytest.mark.parametrize(
    ("run", "decision"),
    [(context("active"), "block"), (context("blocked"), "release"), (None, "release")],
)
def test_a_refused_edit_blocks_only_where_an_active_run_can_count_the_blocks(run, decision):
    assert stops.without_round(stops.Advice("block"), (), run).decision == decision


def test_a_tree_is_proven_by_any_run_that_passes_with_it_under_a_policy(ledger):

    def is_proven():
        return clerk_of(ledger).read(stops.is_proven, tree=A)

    ledger.append_many([goal(), made("a"), said(), route("complete"), start("s"), made("a", "s")])
    assert not is_proven()
    ledger.append_many([start("t"), made("a", "t"), said("t"), route("complete", "t")])
    assert is_proven()
