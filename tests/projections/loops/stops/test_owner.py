"""Whose loop a stopping agent is held to, on synthetic events."""

import pytest

from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.projections.loops.stops import owner
from support.loops import event, findings, goal, output, route
from support.shadow import roles


def ended(session=None):
    return [goal("ended", session=session), route("blocked", "ended")]


@pytest.mark.parametrize(
    ("history", "sessions", "expected"),
    [
        pytest.param([], ["me"], "allow", id="no loop is active"),
        pytest.param([goal(session="you")], ["me"], "allow", id="another session's loop"),
        pytest.param([goal(session="you")], [], "r", id="an agent with no session takes the only loop"),
        pytest.param([goal(), goal("second")], [], "allow", id="two loops could be its own"),
        pytest.param([goal(), *ended()], [], "allow", id="a run has just ended"),
        pytest.param(
            [goal(), *ended("you")],
            [],
            "allow",
            id="an agent with no session, and a session's run has just ended",
        ),
        pytest.param([goal(), *ended()], ["me"], "allow", id="a run of no session has just ended"),
        pytest.param([goal(), *ended("me")], ["me"], "ended", id="it has just given up its own run"),
        pytest.param([goal(), *ended("you")], ["me"], "r", id="another session's run has just ended"),
        pytest.param(
            [goal(session="me"), *ended()], ["me"], "r", id="its own loop is active, whatever has ended"
        ),
        pytest.param(
            [goal(), *ended(), event("outcome.recorded", {"outcome": "failed"}, "ended")],
            [],
            "r",
            id="the ended run has had a later event",
        ),
        pytest.param(
            [goal(), output(), findings(), route("continue")], [], "r", id="a route that ends nothing"
        ),
        pytest.param([goal(), roles("sealed")], [], "r", id="the latest run has no loop"),
    ],
)
def test_an_agent_is_held_to_a_loop_only_where_it_cannot_be_anothers(ledger, history, sessions, expected):
    ledger.append_many([roles("first"), *history])
    assert (clerk_of(ledger).read(owner.own_run, sessions=sessions).run or "allow") == expected
