"""The order of a round's steps, and what a new output withdraws, on synthetic events."""

import pytest

from support.loops import event, findings, goal, output, refusal, route
from support.memory import Memory, moment
from support.policy import digest, made, ran, said, start

CHECKED = {"checks": {"tests": ["pytest"]}}
OUT_OF_ORDER = ["loop.out_of_order"]


@pytest.mark.parametrize(
    ("history", "attempt", "expected"),
    [
        pytest.param(
            [start(), made("a")], made("a"), OUT_OF_ORDER, id="the same output again, under a policy"
        ),
        pytest.param(
            [goal(), made("a")], made("b"), OUT_OF_ORDER, id="another output before a review, with no policy"
        ),
        pytest.param(
            [goal(), output(at=moment(9))],
            findings(at=moment(8)),
            ["time.out_of_order"],
            id="a review dated before its output",
        ),
        pytest.param(
            [goal(independence={"roles_simulated": False}), output(), said()],
            route("complete"),
            [],
            id="complete, with roles that are not simulated",
        ),
        pytest.param(
            [goal(), output(checks=["1 failed"]), said()],
            route("complete"),
            ["loop.failed_check"],
            id="complete, with a failed claimed check",
        ),
        pytest.param(
            [start(**CHECKED), made("a"), ran("a")],
            made("a"),
            OUT_OF_ORDER,
            id="the same output again after a pass",
        ),
        pytest.param(
            [start(**CHECKED), made("a"), ran("a")],
            route("continue"),
            OUT_OF_ORDER,
            id="continue without a review after a pass",
        ),
        pytest.param(
            [start(checks={"tests": ["pytest"], "x": ["x"]}), made("a"), ran("a", 1)],
            made("a"),
            [],
            id="the same output again after a required check failed",
        ),
        pytest.param(
            [start(**CHECKED), made("a"), ran("a", 1), route("continue")],
            route("continue"),
            OUT_OF_ORDER,
            id="a second continue after a failed check",
        ),
        pytest.param(
            [start(review={"max_rounds": 1}), made("a")],
            made("b"),
            [],
            id="an unreviewed output uses no round",
        ),
        pytest.param(
            [start(review={"max_rounds": 1}), made("a"), made("b"), said()],
            route("complete"),
            [],
            id="complete in the last round",
        ),
        pytest.param(
            [start(review={"max_rounds": 1}), made("a"), route("blocked")],
            made("b"),
            ["loop.rounds_exhausted"],
            id="a blocked round is used up",
        ),
        pytest.param(
            [start(), made("a"), said()],
            route("complete", git_tree=digest("a")),
            [],
            id="complete on the reviewed tree",
        ),
        pytest.param(
            [start(), made("a"), said()],
            route("complete", git_tree=digest("b")),
            ["loop.code_changed"],
            id="complete on another tree",
        ),
        pytest.param(
            [goal(), made("a"), said()],
            route("complete", git_tree=digest("b")),
            [],
            id="complete on another tree, with no policy",
        ),
    ],
)
def test_what_may_come_next(history, attempt, expected):
    assert Memory(*history).refuses(attempt) == expected


def test_a_claimed_time_binds_what_follows_even_across_undated_events():
    memory = Memory(goal(at=moment(1)), output(), findings(at=moment(9)), findings(at=moment(5)), findings())
    assert memory.refuses(findings(at=moment(0))) == ["time.out_of_order"]
    assert memory.refuses(route("continue", at=moment(8))) == ["time.out_of_order"]
    assert memory.add(route("continue")).refuses(output(at=moment(8))) == ["time.out_of_order"]
    assert memory.refuses(output(at=moment(9))) == []


def test_a_new_output_withdraws_the_acceptance_and_the_abandonment_before_it():
    unclear = [{"criterion": "It adds", "result": "maybe"}]
    memory = Memory(goal(), output(), route("blocked", acceptance=unclear, abandon=True))
    assert (memory.loop().abandoned, memory.warns()) == (True, ["loop.check_unclear"])
    assert (memory.add(output()).loop().abandoned, memory.warns()) == (False, [])
    assert not memory.add(findings(), route("continue", abandon=True)).loop().abandoned
    assert not memory.add(route("blocked")).loop().abandoned


def test_only_a_policy_lets_an_output_be_replaced_unreviewed(ledger):
    ledger.append_many([goal("plain"), made("a", "plain"), start(**CHECKED), made("a")])
    assert refusal(ledger, made("b", "plain")) == ["loop.out_of_order"]
    assert refusal(ledger, route("continue")) == ["loop.out_of_order"]

    ledger.append_many([ran("a", 1), route("continue")])


def test_a_reopening_spares_one_route_and_no_more(ledger):
    reopening = event("loop.reopened", {"reason": "One more thing"})
    ledger.append_many([goal(), output(), said()])
    assert refusal(ledger, reopening) == ["loop.out_of_order"]
    ledger.append_many([route("complete"), reopening, output(), said()])

    assert refusal(ledger, output()) == ["loop.out_of_order"]
