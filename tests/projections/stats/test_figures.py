import random
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from evidence_ledger import UsageError
from evidence_ledger.formats.figures import percent
from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.ledger.reads import stats as reads
from evidence_ledger.projections.stats import attention, figures, measures
from evidence_ledger.projections.stats.facts import ReviewFacts
from support import history, loops, plans, shadow
from support.run_facts import ACTIVE, COMPLETE, WELL, run_with


def groups(ledger, by, **options):
    return {group.group: group for group in ledger.stats(by, **options).groups}


def share(rate):
    return rate.count, rate.of


def concerns(ledger):
    runs = clerk_of(ledger).read(reads.survey).runs
    return {kind.key: sorted(run.run for run in found) for kind, found in attention.concerns(runs).items()}


def test_each_figure_has_its_own_denominator(ledger):
    total = history.mixed(ledger).stats().total

    assert total.runs == 5
    assert [share(rate) for rate in (total.completed, total.blocked, total.overclaimed)] == [
        (2, 3),
        (1, 3),
        (1, 3),
    ]
    assert (total.rounds.mean, total.rounds.of, total.refused_completions) == (1.5, 2, 1)
    assert (share(total.advisory), share(total.perfect)) == ((1, 4), (2, 3))
    assert (total.first_score.mean, total.final_score.mean) == (25, pytest.approx(25 / 3))
    assert (share(total.succeeded), share(total.escaped_defect)) == ((1, 2), (1, 2))


def test_an_advisory_score_enters_no_mean_and_no_comparison(ledger):
    history.record(ledger, *shadow.advisory_run("zero"), *shadow.advisory_run("bad", failed=3))

    (only,) = ledger.stats("score").groups

    assert (only.group, share(only.advisory)) == ("advisory", (2, 2))
    assert (only.final_score.mean, only.first_score.mean, only.perfect.of) == (None, None, 0)


def test_a_stale_zero_is_not_set_against_the_outcome(ledger):
    history.record(ledger, loops.goal(), *shadow.scored_run(), loops.output(actor=history.CLAUDE))

    assert list(groups(ledger, "score")) == ["stale"]


def test_a_score_that_only_rounds_to_zero_is_not_perfect(ledger):
    names = [f"test_{number}" for number in range(2500)]
    execution = shadow.execution(sealed=shadow.results(1, names))
    ledger.append_many([shadow.roles(), shadow.seal(tests=names), execution])

    group = groups(ledger, "score")["authoritative above 0%"]

    assert (group.final_score.mean, share(group.perfect)) == (0, (0, 1))


def test_an_imported_report_counts_under_its_implementer(ledger):
    ledger.append(loops.event("report.imported", {"report": shadow.shadow_report()}))

    group = groups(ledger, "family")["anthropic"]

    assert (group.first_score.mean, group.final_score.mean) == (10, 10)


def test_a_run_belongs_to_its_generator_or_else_its_declared_implementer(ledger):
    found = groups(history.mixed(ledger), "family")

    assert [(name, group.runs) for name, group in found.items()] == [
        ("anthropic", 3),
        ("openai", 1),
        (None, 1),
    ]


def test_no_model_is_charged_with_what_another_did_in_the_same_run(ledger):
    first = [loops.goal(), loops.output(actor=history.CLAUDE), loops.findings(blocking=["Broken"])]
    history.record(
        ledger, *first, loops.route("complete"), loops.route("continue"), loops.output(actor=history.GPT)
    )

    assert list(groups(ledger, "family")) == ["anthropic + openai"]
    assert list(groups(ledger, "model")) == [f"{shadow.CLAUDE} + {shadow.GPT}"]


def test_a_month_is_that_of_the_claimed_start_in_utc_or_else_of_the_ledgers_clock(ledger):
    found = groups(history.mixed(ledger), "month")

    assert (found["2026-01"].runs, found["2026-02"].runs) == (1, 2)
    assert list(found) == ["2026-01", "2026-02", f"{datetime.now(UTC):%Y-%m}"]


def test_a_run_is_in_a_group_for_each_label_and_once_in_the_total(ledger):
    history.mixed(ledger)

    every = {name: group.runs for name, group in groups(ledger, "label").items()}
    one = {name: group.runs for name, group in groups(ledger, "LABEL:team").items()}

    assert every == {"team=web": 2, "team=data": 1, "tier=1": 1, None: 2}
    assert one == {"web": 2, "data": 1, None: 2}
    assert ledger.stats("label").total.runs == 5


def test_a_run_with_several_plans_counts_once_and_by_its_worst_outcome(ledger):
    history.record(
        ledger,
        plans.frozen("p1", "one"),
        plans.frozen("p2", "two"),
        plans.observed("p1", escaped_defect=False),
        plans.observed("p2", "rejected", escaped_defect=False),
        plans.amended("p2", high_risk_escape=True, escaped_defect=True),
    )

    total = ledger.stats().total

    assert (share(total.succeeded), share(total.escaped_defect)) == ((0, 1), (1, 1))


def test_an_unknown_outcome_is_in_no_denominator(ledger):
    history.record(ledger, *history.planned("r", "unknown"))

    total = ledger.stats().total

    assert (total.succeeded.of, total.succeeded.rate, total.escaped_defect.of) == (0, None, 0)


def test_figures_can_be_had_as_of_an_earlier_entry(ledger):
    history.mixed(ledger)

    assert ledger.stats(as_of=0).total.runs == 0
    assert share(ledger.stats(as_of=1).total.completed) == (0, 1)


@pytest.mark.parametrize("field", ["team", "label:", "model:x", ""])
def test_an_unknown_field_is_answered_with_the_known_ones(ledger, field):
    ledger.append(loops.goal())

    with pytest.raises(
        UsageError, match="family, model, month, label, loop, score, evaluator, or label:NAME"
    ):
        ledger.stats(field)


def test_each_concern_names_its_runs(ledger):
    history.mixed(ledger)
    history.record(ledger, plans.amended("plan-clean", "clean", escaped_defect=True, high_risk_escape=True))

    assert concerns(ledger) == {
        "high_risk": ["clean"],
        "belied": ["clean"],
        "failing": ["hasty"],
        "blocked": ["stuck"],
        "advisory": ["stuck"],
        "unstarted": ["never-started"],
    }


def test_a_completion_that_rests_on_a_vanished_finding_needs_attention(ledger):
    first = [loops.goal(), loops.output(), loops.findings(blocking=["Broken"]), loops.route("continue")]
    ledger.append_many([*first, loops.output(), loops.findings(), loops.route("complete")])

    assert concerns(ledger) == {"doubtful": ["r"]}


def test_failures_on_older_code_are_stale_and_not_still_failing(ledger):
    goal, *rest = loops.complete_loop()
    ledger.append_many([goal, *shadow.scored_run(failed=1), *rest])

    assert concerns(ledger) == {"stale": ["r"]}


def test_the_figures_agree_with_sql_on_a_random_history(ledger):
    chance = random.Random(8)
    for run in map(str, range(40)):
        events = [loops.goal(run), loops.output(run, actor=chance.choice([history.CLAUDE, history.GPT]))]
        events += [loops.findings(run, blocking=["Broken"][: chance.randint(0, 1)])]
        events += [loops.route(chance.choice(["complete", "complete", "blocked"]), run)]
        events += shadow.scored_run(run, failed=chance.randint(0, 2), on_violation="advisory")[
            : chance.choice([0, 2, 3, 3])
        ]
        events += history.planned(run, "succeeded", escaped_defect=chance.choice([True, False, None]))
        history.record(ledger, *events)
    sql = """SELECT generator_families, count(*), sum(l.status = 'complete'), sum(refused_completions > 0),
               avg(CASE WHEN NOT advisory THEN shadow_score END), sum(escaped_defect), count(escaped_defect)
             FROM loops l LEFT JOIN shadow_scores USING (run) JOIN plan_outcomes USING (run) GROUP BY 1"""

    ours = {
        name: (g.runs, g.completed.count, g.overclaimed.count, g.final_score.mean, *share(g.escaped_defect))
        for name, g in groups(ledger, "family").items()
    }

    assert ours == {name: pytest.approx(tuple(rest)) for name, *rest in ledger.query(sql).rows}


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (None, "-"),
        (0, "0%"),
        (0.0001, "<0.1%"),
        (0.042, "4.2%"),
        (0.0999, "10%"),
        (0.999, ">99%"),
        (1, "100%"),
    ],
)
def test_rounding_never_makes_some_read_as_none_or_all(value, text):
    assert percent(value) == text


def test_a_loop_that_is_not_complete_has_not_held_and_has_no_cost_yet():
    whole = dict.fromkeys(measures.MEASURES, 2.0)
    steps = [
        (COMPLETE, whole),
        (ACTIVE, whole),
        (ACTIVE, dict.fromkeys(whole)),
        (COMPLETE, None),
        (None, None),
    ]

    total = figures.stats(
        [run_with(loop=loop, usage=usage, plans=WELL) for loop, usage in steps], "model"
    ).total

    assert (total.held.of, total.cost_usd, total.partly_measured) == (2, figures.Mean(2, 1), 0)


def test_an_evaluator_answers_for_its_own_miss_and_a_model_for_all():
    runs = [run_with(model="m", reviews=(ReviewFacts("a", True, None), ReviewFacts("b", False, None)))]

    missed = {
        one.group: one.missed.count for by in ("evaluator", "model") for one in figures.stats(runs, by).groups
    }

    assert missed == {"a": 1, "b": 0, "m": 1}


def test_refused_completions_are_summed_over_the_loops():
    runs = [run_with(), run_with(loop=replace(ACTIVE, refused_completions=2))]

    assert figures.stats(runs, "model").total.refused_completions == 2
