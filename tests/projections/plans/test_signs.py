"""Signs that an outcome existed, and what they do to a plan's timing, on synthetic events."""

import pytest

from evidence_ledger.ledger.fold import recorded
from evidence_ledger.projections import engine
from evidence_ledger.projections.plans import subjects
from support import plans
from support.loops import event
from support.memory import Memory, moment
from support.outcomes import predicted
from support.plan_rules import plan_in
from support.plans import frozen, observed, reported
from support.rows import entries, logged, own, refused

EARLY = "2026-01-01T00:00:00.000000Z"
SUBJECT = subjects.key("task/one", plans.REVISION)


def stamped(memory, at):
    """The view once a timestamp of this time covers the first entry."""
    stamp = own("checkpoint.anchored", size=1, stamped_at=at, checkpoint="", token="", authority="")
    engine.evolve(memory, recorded(entries(logged(stamp))[0]))
    return memory


def after_refusing(attempt, code, *before):
    """The view once the ledger has recorded that it refused the attempt."""
    memory = Memory(*before)
    rows = logged(*before, refused(attempt, "time.future", code))
    engine.evolve(memory, recorded(entries(rows)[-1]))
    memory.size += 1
    return memory


@pytest.mark.parametrize(
    ("statuses", "first", "seq"),
    [
        pytest.param(
            ["passed", "failed", "failed", "passed"], "failed", 2, id="the first failure stands over a pass"
        ),
        pytest.param(
            ["error", "passed", "passed", "error"], "passed", 2, id="the first pass stands over an error"
        ),
        pytest.param(["error", "error"], None, 1, id="errors alone give no verdict"),
    ],
)
def test_of_the_first_attempts_results_the_first_failure_or_else_the_first_pass_stands(statuses, first, seq):
    memory = Memory(*(reported(status=status, finished_at=moment(n)) for n, status in enumerate(statuses)))
    subject = subjects.get(memory, SUBJECT)
    assert (subject.first_attempt, subject.first_attempt_seq, subject.outcome_seq) == (first, seq, 1)


def test_a_dated_result_does_not_mend_what_an_undated_outcome_did():
    memory = Memory(frozen(), observed(imported=True), reported(finished_at=moment(3)))
    plan = plan_in(memory)
    assert (plan.timing, plan.known_at, plan.known_seq) == ("declared", moment(2), 2)
    assert subjects.get(memory, SUBJECT).undated


def test_an_outcome_that_is_undated_lowers_the_other_plans_of_its_subject():
    memory = Memory(frozen(), frozen("p2", policy="other"), reported(finished_at=moment(3)))
    assert plan_in(memory, "p2").evidence == "pre_outcome"
    assert plan_in(memory.add(observed(imported=True)), "p2").evidence == "unproven"


@pytest.mark.parametrize(
    "later",
    [
        pytest.param(frozen(), id="a plan that spells the revision out"),
        pytest.param(predicted("task/one") | {"occurred_at": plans.CAPTURED}, id="a plan of no revision"),
    ],
)
def test_a_refused_result_of_an_abbreviated_revision_counts_against_later_plans_of_its_work_unit(later):
    memory = after_refusing(reported(revision=plans.REVISION[:7], finished_at=EARLY), "time.future")

    ((_, plan),) = subjects.in_run(memory.add(later), later["run"])

    assert (plan.timing, plan.known_at) == ("hindsight", EARLY)


def test_a_runs_own_outcome_is_a_sign_for_the_plans_that_it_holds():
    said = event("outcome.recorded", {"outcome": "failed", "observed_at": "2026-01-11T00:00:00Z"})
    assert plan_in(Memory(frozen(), said)).timing == "declared"


@pytest.mark.parametrize(
    ("finished_at", "timing"),
    [
        pytest.param(EARLY, "hindsight", id="a date before the plan"),
        pytest.param(moment(900), "pending", id="a date in the future"),
    ],
)
def test_a_refused_result_is_a_sign_for_a_frozen_plan_unless_its_date_is_impossible(finished_at, timing):
    memory = after_refusing(reported(finished_at=finished_at), "time.future", frozen())
    assert plan_in(memory).timing == timing
    assert subjects.get(memory, SUBJECT).refused_at == min(finished_at, moment(2))


@pytest.mark.parametrize(
    ("code", "is_known"),
    [
        pytest.param("hindsight.outcome_known", True, id="refused for hindsight"),
        pytest.param("plan.not_shadow", False, id="refused for another reason"),
    ],
)
@pytest.mark.parametrize(
    ("attempt", "subject"),
    [
        pytest.param(frozen(), SUBJECT, id="a frozen plan"),
        pytest.param(predicted("s"), subjects.bare("s"), id="a prediction"),
    ],
)
def test_a_plan_refused_for_hindsight_shows_that_its_outcome_was_known(attempt, subject, code, is_known):
    assert bool(subjects.get(after_refusing(attempt, code), subject).refused_at) is is_known


def test_a_stamp_that_covers_a_plan_and_not_its_outcome_keeps_its_own_time():
    assert plan_in(stamped(Memory(frozen(), observed()), moment(1))).timing == "anchored"


@pytest.mark.parametrize(
    ("occurred_at", "known_at"),
    [
        pytest.param(EARLY, EARLY, id="a claimed time"),
        pytest.param(None, moment(1), id="no time but the refusal's"),
    ],
)
def test_a_refused_outcome_was_known_by_the_time_that_it_claims(occurred_at, known_at):
    memory = after_refusing(observed() | {"occurred_at": occurred_at}, "outcome.no_plan")
    assert plan_in(memory.add(frozen())).known_at == known_at


def test_a_plan_keeps_its_earliest_stamp_in_whatever_order_they_come():
    memory = Memory(frozen())
    for at in (moment(9), moment(5), moment(7)):
        stamped(memory, at)
    assert plan_in(memory).anchored_at == moment(5)
