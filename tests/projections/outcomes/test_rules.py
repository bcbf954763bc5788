"""A run's own outcome: its amendments, and the rules against hindsight."""

from datetime import date

import pytest

from evidence_ledger import Malformed, Refused
from evidence_ledger.projections import engine
from support import loops, outcomes, plans
from support.loops import complete_loop, event, goal
from support.memory import Memory, moment


def refusal(ledger, *arguments, **values):
    with pytest.raises(Refused) as refused:
        ledger.record_outcome(*arguments, **values)
    return loops.codes(refused.value.reasons)


@pytest.fixture
def complete(ledger):
    ledger.append_many(outcomes.completed())
    return ledger


EARLY = "2026-01-01T00:00:00Z"


def said(**data):
    return event("outcome.recorded", {"outcome": "succeeded", **data})


def traced(commit="a", reverts=0):
    data = {"commit": commit * 40, "kind": "fix", "culprit": "c" * 40, "observed_at": moment(30)}
    return event("defect.traced", data | {"reverted_by": ["d" * 40] * reverts})


def test_a_changed_value_needs_a_reason_and_the_old_one_stays_in_view(complete):
    complete.record_outcome("r", "succeeded")
    second = complete.record_outcome("r", escaped_defect=False)
    assert refusal(complete, "r", high_risk_escape=True) == ["outcome.duplicate"]

    complete.record_outcome("r", high_risk_escape=True, reason="Found in production")

    found = complete.status("r").outcome
    assert (found.outcome, found.escaped_defect, found.high_risk_escape) == ("succeeded", True, True)
    assert [(old.seq, old.escaped_defect, old.reason) for old in found.earlier] == [
        (second.seq, False, "Found in production")
    ]
    complete.replay()


def test_withdrawing_a_defect_withdraws_its_risk(complete):
    complete.record_outcome("r", high_risk_escape=True)
    complete.record_outcome("r", escaped_defect=False, reason="Another run's")

    assert complete.status("r").outcome.high_risk_escape is False


def test_what_is_known_already_adds_nothing(complete):
    first = complete.record_outcome("r", "failed", escaped_defect=True, observed_at="2026-01-12")

    assert complete.record_outcome("r", "FAILED") == first


def test_an_outcome_needs_a_run_and_something_to_say(complete):
    assert refusal(complete, "mistyped", "failed") == ["outcome.no_run"]
    with pytest.raises(Malformed, match="says nothing"):
        complete.record_outcome("r")


@pytest.mark.parametrize(
    "when", [date(2026, 1, 10), "2026-01-10T12:00Z", "2026-01-10T12:00:00Z", "2026-01-10T12:00:00.5Z"]
)
def test_a_date_that_could_follow_the_claim_is_admitted(complete, when):
    complete.record_outcome("r", "failed", observed_at=when)

    assert complete.status("r").outcome.observed_at >= outcomes.COMPLETED


@pytest.mark.parametrize(
    "when", ["2026-01-09", "2026-01-10T11:59Z", "2026-01-10T11:59:59Z", "2026-01-10T12:00:00.499999Z"]
)
def test_a_date_that_is_surely_before_the_claim_is_refused(complete, when):
    assert refusal(complete, "r", "failed", observed_at=when) == ["hindsight.outcome_predates_claim"]


def test_a_day_that_has_not_come_is_refused(complete):
    assert refusal(complete, "r", "failed", observed_at=plans.now(days=2)[:10]) == ["time.future"]


@pytest.mark.parametrize(("outcome", "held"), [("succeeded", (0, 0)), ("failed", (0, 1))])
def test_only_bad_news_from_before_a_completion_counts_against_it(ledger, outcome, held):
    *work, claim = loops.complete_loop()
    ledger.append_many(work)
    ledger.record_outcome("r", outcome)
    ledger.append(claim)
    assert (ledger.stats().total.held.count, ledger.stats().total.held.of) == held

    ledger.record_outcome("r", outcome)

    assert ledger.stats().total.held.of == 1


def test_a_plan_frozen_in_a_run_whose_outcome_is_known_is_unproven(complete):
    complete.append(plans.frozen("before", "one"))
    complete.record_outcome("r", "failed")
    complete.append(plans.frozen("after", "two"))

    assert [plan.evidence for plan in complete.status("r").plans] == ["pre_outcome", "unproven"]


def test_the_command_records_and_amends(complete, shell):
    shell("outcome", "record", "--run", "r", "--outcome", "succeeded", "--no-escaped-defect")
    shell("outcome", "amend", "--run", "r", "--escaped-defect", "--reason", "A refund was paid twice")

    shown = shell("status").out

    assert "Outcome: succeeded, and a defect escaped" in shown
    assert "succeeded, and no defect escaped; amended: A refund was paid twice" in shown
    assert "--run" in shell("outcome", "record", "--outcome", "failed", code=2).err


@pytest.mark.parametrize(
    ("first", "second", "is_repeat"),
    [
        pytest.param(said(), said(), True, id="the same outcome"),
        pytest.param(said(), said(escaped_defect=True), False, id="an outcome that adds a defect"),
        pytest.param(
            said(observed_at=moment(20)),
            said(observed_at=moment(10)),
            False,
            id="an outcome with an earlier date",
        ),
        pytest.param(traced(), traced(), True, id="the same defect"),
        pytest.param(traced(reverts=1), traced(), True, id="a defect with fewer reverts"),
        pytest.param(traced(), traced(reverts=1), False, id="a defect with a new revert"),
        pytest.param(traced(), traced("b"), False, id="a defect of another commit"),
    ],
)
def test_only_what_says_nothing_new_is_a_repeat(first, second, is_repeat):
    memory = Memory(*complete_loop(), first)
    assert engine.repeats(memory, memory.recorded(second)) == (5 if is_repeat else None)


def test_a_defect_needs_no_reason_to_follow_an_outcome_that_knew_of_none():
    assert Memory(*complete_loop(), said(escaped_defect=False)).refuses(traced()) == []


@pytest.mark.parametrize(
    ("first", "expected"),
    [
        pytest.param(goal(), ["hindsight.outcome_predates_claim"], id="a run that began here"),
        pytest.param(goal(packet={}), [], id="an imported run"),
    ],
)
def test_an_outcome_follows_the_runs_start_unless_the_run_was_imported(first, expected):
    assert Memory(first).refuses(said(observed_at=EARLY)) == expected
