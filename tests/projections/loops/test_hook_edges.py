"""Whose loop a stopping agent is held to, and for how long."""

import pytest

from evidence_ledger.projections.loops.records import LOOPS
from evidence_ledger.projections.loops.stops import owner
from support.loops import codes, complete_loop, event, findings, goal, output, route
from support.memory import Memory
from support.policy import made, ran
from support.shadow import roles

BLOCKED, RELEASED = event("hook.blocked", {}), event("hook.released", {})


def ended(session=None):
    return [goal("ended", session=session), route("blocked", "ended")]


@pytest.mark.parametrize(
    ("history", "sessions", "latest", "expected"),
    [
        ([], ["me"], None, "allow"),
        ([goal(session="you")], ["me"], "r", "allow"),
        ([goal(session="you")], [], "r", "r"),
        ([goal(), goal("second")], [], "second", "allow"),
        ([goal(), *ended()], [], "ended", "allow"),
        ([goal(), *ended("you")], [], "ended", "allow"),
        ([goal(), *ended()], ["me"], "ended", "allow"),
        ([goal(), *ended("me")], ["me"], "ended", "allow"),
        ([goal(), *ended("you")], ["me"], "ended", "r"),
        ([goal(session="me"), *ended()], ["me"], "ended", "r"),
        ([goal(), *ended(), event("outcome.recorded", {"outcome": "failed"}, "ended")], [], "ended", "r"),
        ([goal(), output(), findings(), route("continue")], [], "r", "r"),
        ([goal(), roles("sealed")], [], "sealed", "r"),
    ],
)
def test_an_agent_is_held_to_a_loop_only_where_it_cannot_be_anothers(history, sessions, latest, expected):
    memory = Memory(*history)
    loops = [(one["run"], memory.get(LOOPS, one["run"])) for one in history if one["type"] == "goal.created"]

    found = owner.whose_run(memory, [each for each in loops if each[1].status == "active"], sessions, latest)

    assert getattr(found, "decision", found) == expected


@pytest.mark.parametrize(
    ("history", "waiting"),
    [
        ([], False),
        ([roles()], False),
        (complete_loop(), False),
        ([goal()], True),
        ([goal(), RELEASED], False),
    ],
)
def test_an_agent_may_go_without_an_active_loop_while_it_waits_or_once_released(history, waiting):
    assert owner.answer(Memory(*history), "r", waiting=waiting, continued=True).decision == "allow"


def test_an_agent_that_keeps_making_progress_is_released_after_twenty_blocks():
    memory, decisions = Memory(goal()), []
    for _ in range(20):
        memory.add(BLOCKED, output(), findings(), route("continue"))
        decisions.append(owner.answer(memory, "r", waiting=False, continued=False).decision)

    assert decisions == ["block"] * 19 + ["release"]


def test_of_the_warnings_only_a_stale_check_is_among_the_reasons():
    memory = Memory(goal(), made("a", actor=None), ran("b"))

    reasons = codes(owner.answer(memory, "r", waiting=False, continued=False).reasons)

    assert [code for code in memory.warns() if code in reasons] == ["loop.check_stale"] != memory.warns()
