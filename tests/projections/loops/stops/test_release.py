"""For how long a stopping agent is sent back, on synthetic events."""

import pytest

from evidence_ledger.projections.loops.stops.advice import advice
from support.loops import codes, complete_loop, event, findings, goal, output, route
from support.memory import Memory
from support.policy import made, ran, said
from support.shadow import roles

BLOCKED, RELEASED = event("hook.blocked", {}), event("hook.released", {})


@pytest.mark.parametrize(
    "history",
    [
        pytest.param([], id="no run"),
        pytest.param([roles()], id="a run with no loop"),
        pytest.param(complete_loop(), id="a complete loop"),
        pytest.param([goal(), RELEASED], id="it was released in this turn"),
    ],
)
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


def decision(memory):
    return advice(memory, "r", "nothing").decision


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        pytest.param(ran("a"), "release", id="the same check again"),
        pytest.param(ran("a", 1), "block", id="another exit code"),
        pytest.param(ran("b"), "block", id="a check of other code"),
        pytest.param(ran("a", name="x"), "block", id="another check"),
        pytest.param(said(), "block", id="an evaluation"),
    ],
)
def test_after_three_blocks_an_agent_is_released_unless_it_made_progress(step, expected):
    assert decision(Memory(goal(), made("a"), ran("a"), *[BLOCKED] * 3, step)) == expected


def test_a_release_is_counted_and_the_blocks_start_again():
    memory = Memory(goal(), *[BLOCKED] * 20)
    assert decision(memory) == "release"

    memory.add(RELEASED, BLOCKED, BLOCKED)

    assert (decision(memory), memory.loop().unproven_stops) == ("block", 1)
