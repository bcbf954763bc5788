"""What the synthetic events of one run come to, for its figures."""

import pytest

from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.ledger.reads import stats as reads
from evidence_ledger.projections.loops.records import LOOPS
from evidence_ledger.projections.outcomes.records import RUN_OUTCOMES, WORK
from evidence_ledger.projections.plans import subjects
from evidence_ledger.projections.runs import RUNS
from evidence_ledger.projections.shadow.records import SHADOW_SCORES
from evidence_ledger.projections.stats import facts
from support import loops, outcomes, plans, shadow
from support.memory import Memory


def facts_after(*events):
    memory = Memory(*events)
    kept = [memory.get(table, "r") for table in (RUNS, LOOPS, SHADOW_SCORES, RUN_OUTCOMES, WORK)]
    frozen = [plan for _, plan in subjects.in_run(memory, "r")]
    return facts.of_run("r", facts.Records(*kept[:3], frozen, *kept[3:]), lambda model: model)


def recorded(**data):
    return loops.event("outcome.recorded", data)


@pytest.mark.parametrize(
    ("events", "words", "escaped", "went_well"),
    [
        pytest.param(
            [*loops.complete_loop(), recorded(escaped_defect=False)],
            (),
            False,
            True,
            id="no escape after the completion",
        ),
        pytest.param(
            [loops.goal(), recorded(escaped_defect=False), *loops.complete_loop()[1:]],
            (),
            None,
            None,
            id="no escape before the completion",
        ),
        pytest.param(
            [loops.goal(), recorded(escaped_defect=True), *loops.complete_loop()[1:]],
            (),
            True,
            False,
            id="an escape before the completion",
        ),
        pytest.param(
            [plans.frozen(), recorded(outcome="rejected")],
            ("rejected",),
            None,
            False,
            id="a rejection with no loop",
        ),
    ],
)
def test_no_escape_is_good_news_only_after_the_completion(events, words, escaped, went_well):
    happened = facts_after(*events).plans

    assert (happened.outcomes, happened.escaped_defect, happened.went_well) == (words, escaped, went_well)


def test_one_plan_of_several_is_enough_to_lack_an_outcome_or_a_proof():
    late = [plans.frozen(), plans.observed(imported=True, observed_at="2026-01-11T00:00:00Z")]
    tried = [plans.frozen("p2", "two"), plans.observed("p2", arm="pair")]

    both, waiting = facts_after(*late, *tried).plans, facts_after(*tried, plans.frozen("p3", "three")).plans

    assert (both.missing_outcome, both.unproven) == (False, True)
    assert (waiting.missing_outcome, waiting.unproven) == (True, False)
    assert facts_after(loops.goal()).plans is None


def test_one_contradicted_plan_of_several_marks_the_run():
    result = plans.reported(status="failed", finished_at="2026-02-01T00:00:02Z")

    assert facts_after(plans.frozen(), result, plans.observed(), plans.frozen("p2", "two")).plans.contradicted


def test_a_run_has_the_labels_of_its_plans_and_an_unknown_family_is_named_as_such():
    planned = outcomes.predicted("r", labels={"repo": "a", "team": "plan"})
    second = [
        loops.findings(),
        loops.route("continue"),
        loops.output(actor={"id": "other", "model": "in-house"}),
    ]

    found = facts_after(planned, *outcomes.completed(labels={"team": "web"}, at=None)[:2], *second)

    assert found.labels == {"repo": "a", "team": "web"}
    assert (found.model, found.family, found.last_seq) == ("gpt-5 + in-house", "openai + unknown", 6)


def test_a_run_has_no_score_before_its_tests_have_run():
    assert facts_after(shadow.roles(), shadow.seal()).score is None


@pytest.mark.parametrize(
    ("advisory", "missed"),
    [
        pytest.param(False, True, id="authoritative"),
        pytest.param(True, None, id="advisory"),
    ],
)
def test_a_sealed_failure_is_a_miss_only_while_the_score_is_authoritative(advisory, missed):
    reviewed = outcomes.completed(at=None, model=shadow.CLAUDE)[:3]
    tested = [shadow.roles(), shadow.seal(), *reviewed, shadow.execution(failed=1)]

    found = facts_after(*tested, *[shadow.flag()] * advisory)

    assert [review.missed for review in found.reviews] == [missed]


@pytest.mark.parametrize(
    ("hardening", "first", "level"),
    [
        pytest.param(None, 10, "minor", id="no hardening"),
        pytest.param({"cycles_completed": 1}, None, None, id="hardening with no first score"),
        pytest.param(
            {"cycles_completed": 1, "initial_shadow_score": 15},
            15,
            "minor",
            id="a first score on a level's limit",
        ),
        pytest.param(
            {"cycles_completed": 1, "initial_shadow_score": 15.1},
            15.1,
            "moderate",
            id="a first score past the limit",
        ),
    ],
)
def test_an_imported_reports_first_score_is_its_last_only_without_hardening(hardening, first, level):
    report = shadow.shadow_report(
        {"conformance_level": None}, **({"hardening": hardening} if hardening else {})
    )

    score = facts_after(loops.event("report.imported", {"report": report})).score

    assert (score.first, score.first_level) == (first, level)


def test_a_first_score_that_only_rounds_to_zero_was_not_perfect():
    names = [f"test_{number}" for number in range(2001)]

    score = facts_after(
        shadow.roles(), shadow.seal(tests=None), shadow.execution(sealed=shadow.results(1, names))
    ).score

    assert (score.first, score.first_level) == (0, "minor")


def test_a_refusal_is_a_runs_latest_news_and_the_ledgers_own_entries_are_no_run(ledger):
    ledger.append_many([loops.goal(), plans.registered()])
    loops.refusal(ledger, loops.route("complete"))

    assert [(one.run, one.last_seq) for one in clerk_of(ledger).read(reads.survey).runs] == [("r", 3)]


def test_a_suite_that_never_ran_has_its_only_score_as_its_first():
    score = facts_after(
        shadow.roles(), shadow.seal(), shadow.execution(sealed=[], not_executed="Crashed")
    ).score

    assert (score.first, score.first_level) == (100, "critical")
