"""What a complete loop costs, and which evaluators miss."""

from evidence_ledger.projections import engine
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
