"""Whose waiver or approval counts, and for what, on synthetic events."""

import pytest

from support.loops import event, findings, goal, output
from support.memory import DEPUTY, MAINTAINER, STRANGER, TRUSTING, Memory, Person, change
from support.policy import made, said, start
from support.security_key import SecurityKey

RED = [{"name": "pytest", "result": "fail"}]
ONLY_MAINTAINER = {"trust": {"people": {"nobody": "not a key", "maintainer": MAINTAINER.line}}}


def faulted(first=None):
    return Memory(first or start(**TRUSTING), made("a"), said(blocking=["Leaks"]))


def test_a_waiver_takes_a_listed_key_and_a_finding_of_this_run():
    memory = faulted()
    waiver = MAINTAINER.waiver(memory)
    assert memory.refuses(STRANGER.waiver(memory)) == ["signature.unlisted_key"]
    assert faulted(goal()).refuses(waiver) == ["signature.unlisted_key"]
    assert memory.refuses(waiver | {"data": waiver["data"] | {"finding": "F2"}}) == ["loop.unknown_finding"]
    assert memory.refuses(waiver | {"data": waiver["data"] | {"reason": "Other"}}) == ["signature.invalid"]
    assert (memory.add(waiver).fates(), memory.lacks()) == ({"F1": "waived"}, [])


@pytest.mark.parametrize(("change_id", "expected"), [("a", []), ("b", ["signature.invalid"])])
def test_a_waiver_is_signed_for_one_change_on_any_base(change_id, expected):
    memory = faulted()
    waiver = MAINTAINER.waiver(memory)
    assert memory.add(made("b", change=change_id)).refuses(waiver) == expected


def test_a_second_waiver_leaves_the_first_for_a_policy_that_trusts_only_that():
    memory = faulted()
    memory.add(DEPUTY.waiver(memory))
    assert memory.fates(policy=ONLY_MAINTAINER) == {"F1": "standing"}
    memory.add(MAINTAINER.waiver(memory), DEPUTY.waiver(memory))
    assert memory.fates(policy=ONLY_MAINTAINER) == {"F1": "waived"}


def test_an_evaluators_failed_check_goes_only_when_all_its_findings_are_waived():
    memory = Memory(start(**TRUSTING), made("a"), findings(checks=RED, blocking=["Leaks", "Races"]))
    assert "loop.failed_check" in memory.add(MAINTAINER.waiver(memory)).lacks()
    assert memory.add(MAINTAINER.waiver(memory, "F2")).lacks() == []
    assert "loop.failed_check" in memory.add(findings(checks=RED)).lacks()


def test_an_approval_has_to_be_signed_for_what_it_says():
    approval = MAINTAINER.approval("a")
    approval["data"]["tree"] = "0" * 40
    assert Memory().refuses(approval) == ["signature.invalid"]


@pytest.mark.parametrize(
    ("approvals", "carry", "counts"),
    [
        ([STRANGER.approval("a")], True, False),
        ([MAINTAINER.approval("b")], True, False),
        ([MAINTAINER.approval("b", "a")], True, True),
        ([MAINTAINER.approval("b", "a")], False, False),
        ([MAINTAINER.approval("a"), MAINTAINER.approval("b", "a"), STRANGER.approval("a")], False, True),
    ],
)
def test_an_approval_is_of_one_change_and_without_carry_of_one_tree(approvals, carry, counts):
    given = {"policy": TRUSTING | {"review": {"carry": carry}}, "change": change("a")}
    assert Memory(*approvals).gate("", given).passed is counts


def test_only_a_person_accepts_an_edit_to_the_policy():
    memory = Memory(start(**TRUSTING), made("a", edits={"evidence.toml": "a"}), said())
    assert memory.add(STRANGER.approval("a")).lacks() == ["loop.policy_changed"]
    assert memory.add(MAINTAINER.approval("a")).lacks() == []


def test_without_a_change_a_waiver_is_signed_for_one_revision():
    memory = Memory(start(**TRUSTING), output(revision="v1"), said(blocking=["Leaks"]))
    waiver = MAINTAINER.waiver(memory)
    assert memory.add(output(revision="v2")).refuses(waiver) == ["signature.invalid"]


def test_a_run_shows_the_waiver_that_it_recorded_of_anothers_finding():
    memory = faulted().add(start("s", **TRUSTING), made("a", "s"), event("hook.blocked", {}, "s"))
    memory.add(MAINTAINER.waiver(memory, "r/F1", "s"))
    assert (memory.fates("s"), memory.case("s").loop.stops.idle_blocks) == ({"r/F1": "waived"}, 0)


@pytest.mark.parametrize(
    ("rules", "flags", "refusals"), [(3, 1, []), (3, 0, ["signature.invalid"]), (2, 0, [])]
)
def test_a_security_key_has_to_be_touched_since_rules_3(rules, flags, refusals):
    token, person = SecurityKey(), Person("with a token")
    person.sign = lambda message: token.sign(message, flags=flags)
    memory = Memory(rules=rules).add(
        start(trust={"people": {"owner": token.line}}), made("a"), said(blocking=["Wrong"])
    )
    assert memory.refuses(person.approval("a")) == memory.refuses(person.waiver(memory)) == refusals
