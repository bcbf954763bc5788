"""Synthetic runs, each of which differs from its neighbour in one fact."""

from dataclasses import replace

import pytest

from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.ledger.reads import stats as reads
from evidence_ledger.projections.loops.records import LOOPS
from evidence_ledger.projections.outcomes.records import RUN_OUTCOMES, WORK
from evidence_ledger.projections.plans import subjects
from evidence_ledger.projections.runs import RUNS
from evidence_ledger.projections.shadow.records import SHADOW_SCORES
from evidence_ledger.projections.stats import approvals, attention, facts, figures, grouping, measures
from evidence_ledger.projections.stats.facts import LoopFacts, PlanFacts, ReviewFacts, RunFacts, ScoreFacts
from support import loops, outcomes, plans, shadow
from support.memory import Memory

ACTIVE = LoopFacts("active", 1, 0, 0, ())
COMPLETE, BLOCKED = replace(ACTIVE, status="complete"), replace(ACTIVE, status="blocked")
PERFECT = ScoreFacts(0, 0, "perfect", "perfect", (), False)
FAILING = replace(PERFECT, final=25, level="moderate")
WELL = PlanFacts(("succeeded",), None, False, False, False, False)
BADLY = replace(WELL, outcomes=("rejected",))


def run(name="r", **more):
    return replace(RunFacts(name, True, 1, 0, None, None, None, {}, None, None, None), **more)


@pytest.mark.parametrize(
    ("given", "concerns"),
    [
        (run(loop=COMPLETE, plans=BADLY), ["belied"]),
        (run(score=PERFECT, plans=BADLY), ["belied"]),
        (run(loop=COMPLETE, plans=WELL), []),
        (run(loop=ACTIVE, plans=BADLY), []),
        (run(plans=BADLY), []),
        (run(loop=ACTIVE, score=FAILING), []),
        (run(loop=replace(COMPLETE, warnings=("loop.check_unclear",))), ["doubtful"]),
        (run(loop=replace(ACTIVE, warnings=("loop.check_unclear",))), []),
        (run(loop=replace(ACTIVE, unproven_stops=1, refused_completions=1)), ["refused", "stopped"]),
        (run(loop=replace(COMPLETE, unproven_stops=1)), []),
        (run(loop=replace(BLOCKED, abandoned=True)), []),
        (run(plans=replace(WELL, contradicted=True, unproven=True)), ["contradicted", "unproven"]),
    ],
)
def test_a_concern_needs_each_of_its_conditions(given, concerns):
    assert [concern.key for concern in attention.concerns([given])] == concerns


def test_the_newest_of_each_concern_and_of_all_runs_take_turns():
    runs = [run(str(seq), last_seq=seq, loop=BLOCKED if seq in (1, 2) else None) for seq in range(1, 6)]

    assert [one.run for one in attention.by_priority(runs)] == ["5", "2", "4", "1", "3"]


def test_a_loop_that_is_not_complete_has_not_held_and_has_no_cost_yet():
    whole = dict.fromkeys(measures.MEASURES, 2.0)
    steps = [
        (COMPLETE, whole),
        (ACTIVE, whole),
        (ACTIVE, dict.fromkeys(whole)),
        (COMPLETE, None),
        (None, None),
    ]

    total = figures.stats([run(loop=loop, usage=usage, plans=WELL) for loop, usage in steps], "model").total

    assert (total.held.of, total.cost_usd, total.partly_measured) == (2, figures.Mean(2, 1), 0)


@pytest.mark.parametrize(
    ("by", "runs", "names"),
    [
        (
            "loop",
            [
                run(loop=loop)
                for loop in (None, replace(ACTIVE, refused_completions=1), ACTIVE, BLOCKED, COMPLETE)
            ]
            + [run(loop=replace(COMPLETE, refused_completions=1))],
            ["complete", "complete after a refusal", "blocked", "active", None],
        ),
        (
            "score",
            [run(score=FAILING), run(score=FAILING), run(score=PERFECT)],
            ["authoritative 0%", "authoritative above 0%"],
        ),
        ("model", [run(model=model) for model in (None, None, None, "a", "b", "b")], ["b", "a", None]),
        ("loop", [run(loop=replace(ACTIVE, refused_completions=1))], ["active"]),
        ("evaluator", [run()], [None]),
    ],
)
def test_claims_keep_their_own_order_and_other_groups_come_largest_first(by, runs, names):
    assert [*figures.grouped(runs, grouping.field(f" {by} "))] == names


def test_an_evaluator_answers_for_its_own_miss_and_a_model_for_all():
    runs = [run(model="m", reviews=(ReviewFacts("a", True, None), ReviewFacts("b", False, None)))]

    missed = {
        one.group: one.missed.count for by in ("evaluator", "model") for one in figures.stats(runs, by).groups
    }

    assert missed == {"a": 1, "b": 0, "m": 1}


def test_an_alias_renames_only_the_models_that_it_matches():
    spelled = grouping.speller({"GPT-*": "gpt"})

    assert list(map(spelled, ["gpt-5", "gemini", None])) == ["gpt", "gemini", None]


def of(*events):
    memory = Memory(*events)
    kept = [memory.get(table, "r") for table in (RUNS, LOOPS, SHADOW_SCORES, RUN_OUTCOMES, WORK)]
    frozen = [plan for _, plan in subjects.in_run(memory, "r")]
    return facts.of_run("r", facts.Records(*kept[:3], frozen, *kept[3:]), lambda model: model)


def recorded(**data):
    return loops.event("outcome.recorded", data)


@pytest.mark.parametrize(
    ("events", "words", "escaped", "went_well"),
    [
        ([*loops.complete_loop(), recorded(escaped_defect=False)], (), False, True),
        ([loops.goal(), recorded(escaped_defect=False), *loops.complete_loop()[1:]], (), None, None),
        ([loops.goal(), recorded(escaped_defect=True), *loops.complete_loop()[1:]], (), True, False),
        ([plans.frozen(), recorded(outcome="rejected")], ("rejected",), None, False),
    ],
)
def test_no_escape_is_good_news_only_after_the_completion(events, words, escaped, went_well):
    happened = of(*events).plans

    assert (happened.outcomes, happened.escaped_defect, happened.went_well) == (words, escaped, went_well)


def test_one_plan_of_several_is_enough_to_lack_an_outcome_or_a_proof():
    late = [plans.frozen(), plans.observed(imported=True, observed_at="2026-01-11T00:00:00Z")]
    tried = [plans.frozen("p2", "two"), plans.observed("p2", arm="pair")]

    both, waiting = of(*late, *tried).plans, of(*tried, plans.frozen("p3", "three")).plans

    assert (both.missing_outcome, both.unproven) == (False, True)
    assert (waiting.missing_outcome, waiting.unproven) == (True, False)
    assert of(loops.goal()).plans is None


def test_one_contradicted_plan_of_several_marks_the_run():
    result = plans.reported(status="failed", finished_at="2026-02-01T00:00:02Z")

    assert of(plans.frozen(), result, plans.observed(), plans.frozen("p2", "two")).plans.contradicted


def test_a_run_has_the_labels_of_its_plans_and_an_unknown_family_is_named_as_such():
    planned = outcomes.predicted("r", labels={"repo": "a", "team": "plan"})
    second = [
        loops.findings(),
        loops.route("continue"),
        loops.output(actor={"id": "other", "model": "in-house"}),
    ]

    found = of(planned, *outcomes.completed(labels={"team": "web"}, at=None)[:2], *second)

    assert found.labels == {"repo": "a", "team": "web"}
    assert (found.model, found.family, found.last_seq) == ("gpt-5 + in-house", "openai + unknown", 6)


def test_a_run_has_no_score_before_its_tests_have_run():
    assert of(shadow.roles(), shadow.seal()).score is None


@pytest.mark.parametrize(("advisory", "missed"), [(False, True), (True, None)])
def test_a_sealed_failure_is_a_miss_only_while_the_score_is_authoritative(advisory, missed):
    reviewed = outcomes.completed(at=None, model=shadow.CLAUDE)[:3]
    tested = [shadow.roles(), shadow.seal(), *reviewed, shadow.execution(failed=1)]

    found = of(*tested, *[shadow.flag()] * advisory)

    assert [review.missed for review in found.reviews] == [missed]


@pytest.mark.parametrize(
    ("hardening", "first", "level"),
    [
        (None, 10, "minor"),
        ({"cycles_completed": 1}, None, None),
        ({"cycles_completed": 1, "initial_shadow_score": 15}, 15, "minor"),
        ({"cycles_completed": 1, "initial_shadow_score": 15.1}, 15.1, "moderate"),
    ],
)
def test_an_imported_reports_first_score_is_its_last_only_without_hardening(hardening, first, level):
    report = shadow.shadow_report(
        {"conformance_level": None}, **({"hardening": hardening} if hardening else {})
    )

    score = of(loops.event("report.imported", {"report": report})).score

    assert (score.first, score.first_level) == (first, level)


def approved(ledger):
    found = clerk_of(ledger).read(lambda history: list(approvals.in_domain(history, "testing")))
    return [(sorted(one.names), one.held, one.entries) for one in found]


def test_a_loops_approval_cites_the_review_and_all_that_tested_it(ledger):
    loop = outcomes.completed(at=None, model=shadow.CLAUDE, judge="judge", labels={"domain": "testing"})
    told = [recorded(outcome="succeeded"), plans.frozen(), plans.observed()]

    for event in [shadow.roles(), shadow.seal(), *loop, shadow.execution(), *told]:
        ledger.append(event)

    assert approved(ledger) == [(["eval", "judge"], True, (5, 7, 8, 10))]


BASELINE, FIRST, SECOND = "baseline:evaluator-plan:evaluator-1", "portfolio:b+c", "portfolio:b+d"


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        ([(FIRST, "succeeded", None), (None, "succeeded", False)], {}),
        ([(FIRST, "failed", False), (BASELINE, "succeeded", True)], {"alpha": (False, 3)}),
        (
            [(FIRST, "succeeded", False), (SECOND, "succeeded", True)],
            {"b": (False, 3), "c": (True, 2), "d": (False, 3)},
        ),
        (
            [(FIRST, "succeeded", True), (SECOND, "succeeded", False)],
            {"b": (False, 2), "c": (False, 2), "d": (True, 3)},
        ),
    ],
)
def test_a_verifier_approves_a_subject_once_and_an_escape_stands(ledger, results, expected):
    documents = plans.inputs(verifiers=[*map(plans.verifier, "bcd")], risk="medium")
    plan_id = ledger.freeze_plan(**documents, run="r").plan_id

    for arm, outcome, escaped in results:
        ledger.append(plans.observed(plan_id, outcome, arm=arm, escaped_defect=escaped))

    assert approved(ledger) == [([name], held, (1, seq)) for name, (held, seq) in expected.items()]


def test_a_first_score_that_only_rounds_to_zero_was_not_perfect():
    names = [f"test_{number}" for number in range(2001)]

    score = of(
        shadow.roles(), shadow.seal(tests=None), shadow.execution(sealed=shadow.results(1, names))
    ).score

    assert (score.first, score.first_level) == (0, "minor")


def test_a_refusal_is_a_runs_latest_news_and_the_ledgers_own_entries_are_no_run(ledger):
    ledger.append_many([loops.goal(), plans.registered()])
    loops.refusal(ledger, loops.route("complete"))

    assert [(one.run, one.last_seq) for one in clerk_of(ledger).read(reads.survey).runs] == [("r", 3)]


def test_a_suite_that_never_ran_has_its_only_score_as_its_first():
    score = of(shadow.roles(), shadow.seal(), shadow.execution(sealed=[], not_executed="Crashed")).score

    assert (score.first, score.first_level) == (100, "critical")


def test_refused_completions_are_summed_over_the_loops():
    runs = [run(), run(loop=replace(ACTIVE, refused_completions=2))]

    assert figures.stats(runs, "model").total.refused_completions == 2
