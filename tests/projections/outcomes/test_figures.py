"""What a complete loop costs, and which evaluators miss."""

from dataclasses import astuple

import pytest

from evidence_ledger.projections import engine
from evidence_ledger.report.page import render_report
from support import loops, outcomes, shadow

GEMINI, MINI = {"id": "one", "model": "gemini-3-pro"}, {"id": "two", "model": "gpt-5-mini"}


def of_evaluators(ledger, name="missed"):
    rates = ((group.group, getattr(group, name)) for group in ledger.stats("evaluator").groups)
    return {model: (rate.count, rate.of) for model, rate in rates if rate.of}


def test_a_loop_costs_the_sum_of_its_steps_and_unmeasured_is_never_zero(ledger):
    *steps, claim = outcomes.completed("whole", at=None, usage={"cost_usd": 0.1, "input_tokens": 50})
    check = {"name": "t", "command": ["t"], "exit_code": 0}
    checks = [check | {"usage": {"cost_usd": 0.1}}, check | {"name": "free"}]
    ledger.append_many([*steps, *(loops.event("check.executed", data, "whole") for data in checks), claim])
    ledger.append_many(outcomes.completed("none"))
    first_round = [
        loops.goal("part"),
        loops.output("part"),
        loops.findings("part"),
        loops.route("continue", "part"),
    ]
    ledger.append_many([*first_round, *outcomes.completed("part", at=None, usage={"cost_usd": 9})[1:]])

    total = ledger.stats().total

    assert (total.cost_usd.mean, total.cost_usd.of, total.partly_measured) == (0.3, 1, 1)
    assert (total.input_tokens.mean, total.output_tokens.mean) == (100, None)
    assert ledger.status("none").usage is None
    assert dict(ledger.query("SELECT run, cost_usd FROM loop_usage").rows) == {
        "whole": 0.3,
        "none": None,
        "part": None,
    }
    ledger.replay()


def test_spend_counts_the_failures_and_so_ranks_the_other_way(ledger, shell):
    for run, model, cost in (("n0", "nano", 0.01), ("m0", "mini", 0.02), ("m1", "mini", 0.02)):
        ledger.append_many(outcomes.completed(run, model=model, usage={"cost_usd": cost}))
    for run in ("n1", "n2", "n3", "free"):
        used = {} if run == "free" else {"usage": {"cost_usd": 0.03}}
        output = loops.output(run, actor={"model": "nano"}, **used)
        ledger.append_many([loops.goal(run), output, loops.route("blocked", run)])
    ledger.record_outcome("n0", "succeeded")
    ledger.record_outcome("m0", "succeeded")

    nano, mini = ledger.stats("model").groups

    assert nano.cost_usd.mean < mini.cost_usd.mean
    assert astuple(nano.spend) == pytest.approx((0.11, 0.0275, 0.11, 0.11, 4, 1, 1, 0, 1, 0))
    assert astuple(mini.spend) == pytest.approx((0.08, 0.04, 0.04, 0.08, 2, 2, 1, 1, 0, 0))
    lines = [" ".join(line.split()) for line in shell("stats", "--by", "model").out.splitlines()]
    assert lines[2:5] == [
        "Spend, failures included",
        "model a completion a success a run in all unmeasured",
        "nano $0.11 (1) $0.11 (1) $0.0275 (4) $0.11 $0.00 (1)",
    ]


def test_spend_counts_the_usage_of_any_event_in_any_run(ledger):
    ledger.append_many(outcomes.completed(usage={"cost_usd": 1}))
    ledger.append_many(
        {"type": "x.call.failed", "run": run, "data": {}, "usage": {"cost_usd": 4}}
        for run in ("r", "no-loop")
    )

    spend = ledger.stats().total.spend

    assert (spend.total_usd, spend.measured, spend.per_completion_usd) == (10, 2, 10)


def call(run, cost, model="nano"):
    return {"type": "x.call", "run": run, "actor": {"model": model}, "data": {}, "usage": {"cost_usd": cost}}


def test_a_run_whose_every_call_failed_is_charged_to_the_model_that_was_called(ledger):
    ledger.append_many(outcomes.completed(model="nano", usage={"cost_usd": 1}))
    ledger.append_many([loops.goal("crashed"), call("crashed", 2), call("crashed", 3), call("no-loop", 4)])
    ledger.append_many([loops.goal("other"), call("other", 8), loops.output("other", usage={"cost_usd": 8})])

    nano, nameless = ledger.stats("model").groups

    assert (nano.group, nano.spend.per_completion_usd, nano.completed.of) == ("nano", 11, 2)
    assert (nameless.group, nameless.spend.total_usd) == (None, 16)
    ledger.replay()


def test_money_stays_in_the_total_where_a_step_gave_no_cost_and_makes_no_result_look_cheap(ledger, shell):
    ledger.append_many([*outcomes.completed("aside", model="nano"), call("aside", 7)])
    ledger.append_many(outcomes.completed("whole", model="mini", usage={"cost_usd": 1}))

    spend = ledger.stats().total.spend

    assert (spend.total_usd, spend.unmeasured_usd, spend.per_completion_usd, spend.measured) == (9, 7, 2, 1)
    assert "nano - - - $7.00 $7.00 (1)" in " ".join(shell("stats", "--by", "model").out.split())
    assert render_report(ledger).count("$7.00 unmeasured") == 2


def test_usage_of_another_form_that_rules_2_stored_is_no_measurement(ledger, monkeypatch):
    monkeypatch.setattr(engine, "RULES", 2)
    ledger.append_many(outcomes.completed(usage="heavy"))

    assert ledger.status().usage is None


def test_only_the_evaluator_that_approved_misses_and_only_once_it_is_put_to_the_test(ledger):
    ledger.append_many(
        [
            loops.goal(),
            loops.output(),
            loops.findings(actor=GEMINI),
            loops.findings(actor=MINI, blocking=["No"]),
        ]
    )
    assert of_evaluators(ledger) == {}

    ledger.record_outcome("r", escaped_defect=True)

    assert of_evaluators(ledger) == {"gemini-3-pro": (1, 1)}
    assert of_evaluators(ledger, "false_alarms") == {"gpt-5-mini": (0, 1)}


def test_an_outcome_judges_only_the_last_output(ledger):
    ledger.append_many([loops.goal(), loops.output(), loops.findings(actor=GEMINI), loops.route("continue")])
    ledger.append_many([loops.output(summary="More"), loops.findings(actor=MINI), loops.route("complete")])
    ledger.record_outcome("r", "failed")

    assert of_evaluators(ledger) == {"gpt-5-mini": (1, 1)}


def test_a_sealed_test_that_fails_on_approved_code_is_a_miss_for_good(ledger):
    sealed = [loops.goal(), shadow.roles(), shadow.seal(), loops.output()]
    ledger.append_many(
        [*sealed, loops.findings(actor=GEMINI), shadow.execution(failed=1), loops.route("continue")]
    )
    ledger.append_many([shadow.hardening(), loops.output(summary="Mended")])
    ledger.append_many([loops.findings(actor=MINI)])
    assert of_evaluators(ledger) == {"gemini-3-pro": (1, 1)}  # the score is of older code than MINI saw

    ledger.append_many([shadow.execution(), loops.findings(actor=GEMINI)])
    assert of_evaluators(ledger) == {"gemini-3-pro": (1, 1), "gpt-5-mini": (0, 1)}

    ledger.append(shadow.flag())
    assert of_evaluators(ledger) == {}  # an advisory score shows nothing


def test_the_page_of_evaluators_says_what_it_cannot_see(ledger, shell):
    ledger.append_many(outcomes.completed())
    ledger.record_outcome("r", "failed")

    shown = " ".join(shell("stats", "--by", "evaluator").out.split())

    assert "gemini-3-pro 100% (1/1)" in shown
    assert "false alarms are mostly unseen" in shown


def test_what_is_kept_does_not_grow_with_a_new_evaluator_in_each_round(ledger):
    ledger.append(loops.goal())
    for number in range(5):
        actor = GEMINI | {"id": f"agent-{number}"}
        ledger.append_many(
            [loops.output(summary=str(number)), loops.findings(actor=actor), loops.route("continue")]
        )

    ((state,),) = ledger.query("SELECT state FROM loop_usage").rows

    assert state.count("agent-") == 1
