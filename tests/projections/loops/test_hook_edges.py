"""Whose loop a stopping agent is held to, and for how long."""

import pytest

from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.projections.loops.stops import owner
from evidence_ledger.projections.loops.stops.advice import advice
from support.loops import codes, complete_loop, event, findings, goal, output, route
from support.memory import Memory
from support.policy import made, ran
from support.shadow import roles

BLOCKED, RELEASED = event("hook.blocked", {}), event("hook.released", {})


def ended(session=None):
    return [goal("ended", session=session), route("blocked", "ended")]


@pytest.mark.parametrize(
    ("history", "sessions", "expected"),
    [
        ([], ["me"], "allow"),
        ([goal(session="you")], ["me"], "allow"),
        ([goal(session="you")], [], "r"),
        ([goal(), goal("second")], [], "allow"),
        ([goal(), *ended()], [], "allow"),
        ([goal(), *ended("you")], [], "allow"),
        ([goal(), *ended()], ["me"], "allow"),
        ([goal(), *ended("me")], ["me"], "allow"),
        ([goal(), *ended("you")], ["me"], "r"),
        ([goal(session="me"), *ended()], ["me"], "r"),
        ([goal(), *ended(), event("outcome.recorded", {"outcome": "failed"}, "ended")], [], "r"),
        ([goal(), output(), findings(), route("continue")], [], "r"),
        ([goal(), roles("sealed")], [], "r"),
    ],
)
def test_an_agent_is_held_to_a_loop_only_where_it_cannot_be_anothers(ledger, history, sessions, expected):
    ledger.append_many([roles("first"), *history])
    assert (clerk_of(ledger).read(owner.own_run, sessions=sessions).run or "allow") == expected


@pytest.mark.parametrize("history", [[], [roles()], complete_loop(), [goal(), RELEASED]])
def test_an_agent_may_go_without_an_active_loop_or_once_released(history):
    assert advice(Memory(*history), "r", "nothing", continued=True).decision == "allow"


def test_an_agent_that_keeps_making_progress_is_released_after_twenty_blocks():
    memory, decisions = Memory(goal()), []
    for _ in range(20):
        memory.add(BLOCKED, output(), findings(), route("continue"))
        decisions.append(advice(memory, "r", "nothing").decision)

    assert decisions == ["block"] * 19 + ["release"]


def test_of_the_warnings_only_a_stale_check_is_among_the_reasons():
    memory = Memory(goal(), made("a", actor=None), ran("b"))

    reasons = codes(advice(memory, "r", "nothing").reasons)

    assert [code for code in memory.warns() if code in reasons] == ["loop.check_stale"] != memory.warns()
