"""Which events a synthetic packet stands for, and its verdict."""

import pytest

from evidence_ledger import Malformed
from evidence_ledger.projections.loops.packets.document import blank_round
from evidence_ledger.projections.loops.packets.steps import judge, read
from support.packets import one_round, packet

UNREVIEWED = one_round("continue") | {"evaluator": blank_round()["evaluator"]}
WHOLE = ["generator", "evaluator", "route"]


@pytest.mark.parametrize(
    ("rounds", "expected"),
    [
        pytest.param([UNREVIEWED], ["generator"], id="an unreviewed last round"),
        pytest.param([UNREVIEWED, one_round()], WHOLE, id="a later round rests on the review"),
        pytest.param(
            [UNREVIEWED | {"route": "blocked"}, one_round()],
            ["generator", "route"],
            id="a blocked round needs no review",
        ),
        pytest.param([blank_round() | {"route": " Complete "}], WHOLE, id="complete rests on both parts"),
        pytest.param(
            [blank_round() | {"evaluator": one_round()["evaluator"]}],
            WHOLE,
            id="a review rests on the output",
        ),
        pytest.param(
            [blank_round() | {"generator": blank_round()["generator"] | {"summary": " \n"}}],
            [],
            id="white space is blank",
        ),
    ],
)
def test_a_blank_part_has_not_happened_unless_what_follows_rests_on_it(rounds, expected):
    document = packet(*(one | {"route": one["route"].strip().lower()} for one in rounds)) | {"rounds": rounds}

    paths = [step.path.partition("rounds[0].")[2] for step in read(document)]

    assert list(filter(None, paths)) == expected


def test_each_event_holds_its_own_part_alone():
    first, *_, last = read(packet())

    assert "status" not in first.data
    assert last.data == {"route": "complete", "acceptance": ["Users can log in"]}


def test_a_packet_that_contradicts_itself_is_neither_read_nor_complete():
    document = packet()
    document["goal"]["status"] = "active"

    with pytest.raises(Malformed, match=r"rounds\[0\].route is complete"):
        read(document)
    assert not judge(document).complete


def test_the_goal_may_state_the_independence_if_the_packet_does_not():
    document = packet()
    document["goal"]["independence"] = document.pop("independence")

    assert judge(document).complete


@pytest.mark.parametrize("part", ["acceptance", "rounds", "independence"])
def test_a_malformed_part_is_the_only_one_blamed(part):
    (error,) = judge(packet() | {part: 1}).errors

    assert error.startswith(part)


def test_the_other_parts_are_judged_beside_a_malformed_one():
    document = packet() | {"recorder": 1, "acceptance": []}
    assert len(judge(document).errors) == 2
    document["independence"]["roles_simulated"] = True

    paths = {error.partition(":")[0] for error in judge(document).errors}

    assert paths == {"recorder", "independence", "rounds[0].route"}
