"""Which review counts for an output, on synthetic events."""

import pytest

from support.loops import codes, findings, goal, output, route
from support.memory import Memory
from support.policy import digest, made, said, seen, start
from support.verdicts import lacks

OBSERVED = {"review": {"observed": True}}
OUT_OF_ORDER = ["loop.out_of_order"]
LEAKS = {"blocking": ["Leaks"]}


def by_command(*command):
    sent = seen("a", agent=None)
    sent["data"]["observed"]["command"] = list(command)
    return sent


@pytest.mark.parametrize(
    ("policy", "history", "expected"),
    [
        pytest.param(OBSERVED, [], OUT_OF_ORDER, id="no output"),
        pytest.param(
            OBSERVED, [made("a"), said(), seen("a")], [], id="an observed review beside a claimed one"
        ),
        pytest.param(
            OBSERVED, [made("a"), seen("b")], ["loop.evaluation_stale"], id="a review of another tree"
        ),
        pytest.param(
            OBSERVED,
            [made("a", change="b"), seen("a")],
            ["loop.evaluation_stale"],
            id="a review of another change",
        ),
        pytest.param(
            OBSERVED,
            [made("a"), seen("a"), made("b"), said()],
            ["loop.review_unobserved"],
            id="an observed review of an earlier output",
        ),
        pytest.param(
            OBSERVED,
            [made("a"), by_command()],
            ["loop.review_unobserved"],
            id="a command that the policy does not name",
        ),
        pytest.param(
            {"review": {"observed": True, "command": ["x"]}},
            [made("a"), by_command("x")],
            [],
            id="the policy's command",
        ),
        pytest.param(
            {"review": {"observed": True, "command": ["x"]}},
            [made("a"), by_command("y")],
            ["loop.review_unobserved"],
            id="another command than the policy's",
        ),
        pytest.param(
            {}, [made("a"), said(tree="b"), said(tree="a")], [], id="a review of this tree after a stale one"
        ),
        pytest.param(
            {},
            [made("a"), made("b", by_main_agent=True), made("c"), said()],
            ["loop.review_unobserved"],
            id="the main agent wrote an earlier output",
        ),
        pytest.param(
            {},
            [made("a"), seen("a", unreadable="Crashed")],
            [*OUT_OF_ORDER, "loop.review_unreadable"],
            id="an unreadable review",
        ),
        pytest.param(
            {}, [made("a"), seen("a", unreadable="Crashed"), seen("a")], [], id="a readable review after it"
        ),
        pytest.param(
            {},
            [made("a"), seen("a", unreadable="Crashed"), seen("b")],
            ["loop.review_unreadable"],
            id="a stale review does not replace it",
        ),
        pytest.param(
            {},
            [made("a"), seen("a", unreadable="Crashed", **LEAKS), seen("a")],
            ["loop.unresolved_findings"],
            id="an unreadable review's findings stand",
        ),
    ],
)
def test_a_review_counts_if_it_is_readable_of_this_output_and_by_the_policys_reviewer(
    policy, history, expected
):
    assert Memory(start(**policy), *history).lacks() == expected


@pytest.mark.parametrize(
    "review",
    [
        pytest.param(said(tree="b"), id="claimed"),
        pytest.param(seen("b"), id="observed"),
    ],
)
def test_an_output_with_no_tree_has_no_stale_review(review):
    assert Memory(goal(), output(revision="v1"), review).lacks(policy={}) == []


def test_only_an_observed_review_may_come_after_the_route_and_it_gives_no_new_turn():
    assert Memory(start()).refuses(seen("a")) == OUT_OF_ORDER
    memory = Memory(start(), made("a"), said(), route("continue"))
    assert memory.refuses(said()) == OUT_OF_ORDER
    assert memory.add(seen("a")).refuses(route("complete")) == OUT_OF_ORDER


@pytest.mark.parametrize(
    "checks",
    [
        pytest.param([], id="no check"),
        pytest.param([{"name": " ", "result": "pass"}], id="a check with a blank name"),
    ],
)
def test_an_evaluator_has_to_name_a_check(checks):
    assert Memory(goal(), output(), findings(checks=checks)).lacks() == ["loop.incomplete_evidence"]


@pytest.mark.parametrize(
    ("first", "reviews", "notes"),
    [
        pytest.param(goal(), [said()], [], id="a current review"),
        pytest.param(goal(), [said(tree="b")], ["loop.evaluation_stale"], id="a stale review with no policy"),
        pytest.param(start(), [said(tree="b")], [], id="under a policy it is an obstacle"),
        pytest.param(
            start(), [said(tree="b"), said()], ["loop.evaluation_stale"], id="a current review follows it"
        ),
    ],
)
def test_a_stale_review_is_a_note_unless_it_is_an_obstacle(first, reviews, notes):
    assert codes(Memory(first, made("a"), *reviews).loop().notes) == notes


def test_an_observed_review_of_another_tree_is_stale_even_if_the_output_names_no_change():
    assert Memory(goal(), output(revision=digest("a")), seen("b")).lacks(policy={}) == [
        "loop.evaluation_stale"
    ]


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ([start(), made("a"), said(tree="b")], ["loop.evaluation_stale"]),
        ([start(review={"observed": True}), made("a"), seen("b"), said()], ["loop.review_unobserved"]),
        ([start(), made("a", by_main_agent=True), made("b"), said()], ["loop.review_unobserved"]),
        (
            [start(), made("a"), seen("a", unreadable="It crashed"), made("b"), said()],
            ["loop.review_unreadable"],
        ),
        ([start(), output(revision="v1"), said()], ["loop.change_unknown"]),
    ],
)
def test_a_review_has_to_be_of_the_output(ledger, history, expected):
    ledger.append_many(history)
    assert lacks(ledger) == expected


def test_an_output_slipped_in_under_a_running_review_does_not_get_its_approval(ledger):
    """An `agent` token can claim any output, and one with no git tree could carry any change."""
    policy, slipped = {"review": {"observed": True}}, made("evil")
    slipped["data"]["revision"] = "v1"
    ledger.append_many([start(**policy), made("a"), slipped, seen("a")])

    assert lacks(ledger) == ["loop.evaluation_stale"]


def test_a_review_of_part_of_a_change_is_not_passed_off_as_one_from_the_true_base(ledger):
    review = seen("a")
    review["data"]["observed"]["base"] = digest("a later commit")
    ledger.append_many([start(), made("a"), review])

    assert lacks(ledger) == ["loop.evaluation_stale"]


def naming(review, **what):
    return review | {"data": review["data"] | what}


def two_rounds(first, second, rules=3):
    """The outputs are entries 2 and 5."""
    return Memory(goal(), first, said(), route("continue"), second, rules=rules)


@pytest.mark.parametrize("policy", [None, {}])
@pytest.mark.parametrize(
    ("named", "counts"),
    [
        ({"revision": "v2"}, True),
        ({"output_seq": 5}, True),
        ({"revision": "v1"}, False),
        ({"output_seq": 2}, False),
        ({"revision": "v2", "output_seq": 2}, False),
        ({"revision": "never made"}, False),
    ],
    ids=str,
)
def test_a_review_of_another_output_supports_nothing(policy, named, counts):
    memory = two_rounds(output(revision="v1"), output(revision="v2")).add(naming(said(), **named))
    assert memory.lacks(policy=policy) == ([] if counts else ["loop.evaluation_stale"])
    assert memory.add(said()).lacks(policy=policy) == []


@pytest.mark.parametrize("policy", [None, {}])
@pytest.mark.parametrize("older", [said(), naming(said(checks=[]), verdict="approve")])
def test_a_review_of_another_output_lends_nothing_to_an_empty_one(policy, older):
    memory = two_rounds(output(), output()).add(naming(older, output_seq=2), said(checks=[]))
    assert memory.lacks(policy=policy) == ["loop.incomplete_evidence"]


def test_under_a_policy_nor_does_a_review_of_other_code():
    memory = Memory(start(), made("a"), said(tree="b"), said(checks=[]))
    assert memory.lacks(policy={}) == ["loop.incomplete_evidence"]


def test_without_a_policy_only_the_tree_of_an_older_output_stops_the_loop():
    assert two_rounds(made("a"), made("b")).add(said(tree="c")).lacks() == []
    for review in (said(tree="a"), seen("a")):
        assert two_rounds(made("a"), made("b")).add(review).lacks() == ["loop.evaluation_stale"]


def test_the_findings_of_a_review_of_an_older_output_are_kept():
    memory = two_rounds(output(), output()).add(naming(said(**LEAKS), output_seq=2), said())
    assert memory.lacks() == ["loop.unresolved_findings"]


@pytest.mark.parametrize("rules", [1, 2])
def test_earlier_rules_read_no_name_in_a_review(rules):
    memory = two_rounds(output(revision="v1"), output(revision="v2"), rules)
    assert memory.add(naming(said(), revision="v1", output_seq="two")).lacks() == []
