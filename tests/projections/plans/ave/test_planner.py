"""AVE-core's rules, one by one."""

import copy

import pytest

from evidence_ledger import Malformed
from evidence_ledger.ledger.planning import ave_plan
from evidence_ledger.projections.plans.ave import selection
from evidence_ledger.projections.plans.inputs import PlanInputs
from evidence_ledger.schemas.base import validate
from support import plans
from support.plans import inputs, verifier


def selected(*verifiers, **of_work_unit):
    return ave_plan(**inputs(verifiers=list(verifiers), **of_work_unit))["recommendation"][
        "selected_choice_id"
    ]


def changed(path, value):
    """The default inputs with one value changed, and the EvaluatorPlan's digest kept true."""
    documents = inputs()
    *parents, last = (int(step) if step.isdigit() else step for step in path.split("."))
    place = documents
    for step in parents:
        place = place[step]
    place[last] = value
    if parents[0] == "work_unit":
        documents["evaluator_plan"]["binding"]["work_unit_digest"] = plans.sha(documents["work_unit"], False)
    return documents


BREAKS = [
    ("work-unit-v0.2", "work_unit.schema_version", "0.1"),
    ("exact-work-unit-digest", "evaluator_plan.binding.work_unit_digest", "sha256:" + "0" * 64),
    ("work-unit-id-version-binding", "evaluator_plan.binding.work_unit_id", "task/two"),
    ("work-unit-id-version-binding", "evaluator_plan.binding.work_unit_version", 2),
    ("source-revision-binding", "work_unit.provenance.source_revision", "main"),
    ("source-revision-binding", "work_unit.provenance", {}),
    ("source-revision-binding", "evaluator_plan.binding.source_revision", "d" * 40),
    ("source-revision-binding", "verifier_pool.source_revision", "d" * 40),
    ("verifier-pool-binding", "verifier_pool.work_unit_id", "task/two"),
    ("verifier-pool-binding", "verifier_pool.repository", "another/repository"),
    ("evaluator-sovereignty", "evaluator_plan.policy.require_verifier_distinct_from_worker", False),
    ("evaluator-sovereignty", "evaluator_plan.policy", {}),
    ("zero-project-spend", "work_unit.budget.project_spend_usd_max", 0.01),
    ("zero-project-spend", "work_unit.budget.paid_fallback_allowed", True),
    ("zero-project-spend", "work_unit.budget", {}),
    ("independent-verification-policy", "work_unit.verification_policy.independent_from_worker", False),
    ("required-validator-binding", "evaluator_plan.required_validator_ids", ["review"]),
]


def simple(documents):
    return selection.simple_choice(validate(PlanInputs, documents))


@pytest.mark.parametrize(("gate", "path", "value"), BREAKS)
def test_a_failed_gate_forces_an_abstention_that_still_names_the_baseline(ledger, gate, path, value):
    plan = ledger.freeze_plan(**changed(path, value), repository=plans.REPOSITORY).plan

    assert [one["id"] for one in plan["hard_gates"]] == sorted({name for name, _, _ in BREAKS})
    assert [one["id"] for one in plan["hard_gates"] if one["status"] == "fail"] == [gate]
    assert plan["recommendation"]["selected_choice_id"] is None
    assert plan["recommendation"]["baseline_choice_id"] == "portfolio:alpha"
    assert gate in plan["recommendation"]["reasons"][0]


@pytest.mark.parametrize(
    "evidence",
    [
        {"basis": "synthetic"},
        {"basis": "unknown"},
        {"basis": "known_bad_probes", "known_bad_probe_trials": 99},
        {"domain": "security"},
        {"shift_warning": True},
        {"sample_count": 0},
        {"observed_at": None},
        {"observed_at": "2026-01-10T12:00:00.000001Z"},
        {"observed_at": "2025-12-11T11:59:59.999999Z"},
    ],
)
def test_reliability_is_neutral_unless_it_is_fresh_live_and_of_this_domain(evidence):
    plan = ave_plan(**inputs(verifiers=[verifier("alpha", **evidence)]))
    metrics = plan["eligible_choices"][0]["metrics"]
    assert (metrics["mean_reliability"], metrics["live_sample_count"], metrics["live_supported_count"]) == (
        0.5,
        0,
        0,
    )
    assert plan["recommendation"]["uncertainty"] == 1


@pytest.mark.parametrize("observed_at", ["2025-12-11T12:00:00Z", "2026-01-10T13:00:00+01:00"])
def test_both_ends_of_the_age_limit_are_fresh(observed_at):
    plan = ave_plan(**inputs(verifiers=[verifier("alpha", observed_at=observed_at)]))
    assert plan["eligible_choices"][0]["metrics"]["mean_reliability"] == 0.75


def test_passed_probes_earn_no_trust():
    probed = verifier(
        "a", cost=2, basis="known_bad_probes", alpha=100, sample_count=99, known_bad_probe_trials=99
    )
    assert selected(probed, verifier("b", basis="unknown", known_bad_probe_trials=0)) == "portfolio:b"


@pytest.mark.parametrize(
    ("name", "bar", "cause"),
    [
        ("alpha", {"known_bad_probe_breaches": 1}, "breached a known-bad probe"),
        ("alpha", {"available": False}, "not available"),
        ("alpha", {"independent_from_worker": False}, "not independent of the worker"),
        ("worker", {}, "is the worker"),
    ],
)
def test_a_barred_verifier_is_never_selected_and_stays_visible(ledger, name, bar, cause):
    pool = [verifier(name, sample_count=999, **bar), verifier("other")]
    detail = ledger.plan(ledger.freeze_plan(**inputs(verifiers=pool)).plan_id)
    assert detail.status.selected_choice_id == "portfolio:other"
    assert {one.id: one.left_out for one in detail.explanation.verifiers} == {name: cause, "other": None}


@pytest.mark.parametrize(
    ("first", "baseline"),
    [
        (verifier("alpha"), "portfolio:alpha"),
        (verifier("alpha", known_bad_probe_breaches=1), "portfolio:alpha"),
        (verifier("alpha", validators=[]), "portfolio:alpha"),
        (verifier("alpha", available=False), "baseline:evaluator-plan:evaluator-1"),
        (verifier("alpha", independent_from_worker=False), "baseline:evaluator-plan:evaluator-1"),
        (verifier("stranger"), "baseline:evaluator-plan:evaluator-1"),
    ],
)
def test_the_baseline_is_always_listed_once(first, baseline):
    plan = ave_plan(**inputs(verifiers=[first, verifier("beta")]))
    assert plan["recommendation"]["baseline_choice_id"] == baseline
    assert [choice["id"] for choice in plan["eligible_choices"]].count(baseline) == 1


@pytest.mark.parametrize(
    ("risk", "minimum", "size"),
    [("low", 0, 1), ("medium", 1, 2), ("HIGH", 1, 3), ("critical", 2, 3), ("low", 2, 2), ("high", 4, 4)],
)
def test_the_target_is_the_risk_floor_or_the_work_units_minimum(risk, minimum, size):
    assert selected(*map(verifier, "abcde"), risk=risk, minimum=minimum) == "portfolio:" + "+".join(
        "abcde"[:size]
    )


def test_it_abstains_rather_than_repeat_a_family_or_lower_the_target():
    plan = ave_plan(**inputs(verifiers=[verifier("a", "x"), verifier("b", "X"), verifier("c")], risk="high"))
    assert plan["recommendation"]["selected_choice_id"] is None
    assert "have only 2" in plan["recommendation"]["reasons"][0]


def test_a_portfolio_covers_the_required_validators_between_its_members():
    pool = [
        verifier(name, validators=[check])
        for name, check in zip("abc", ("review", "review", "schema"), strict=True)
    ]
    assert selected(*pool) is None
    assert selected(*pool, risk="medium") == "portfolio:a+c"


def test_either_document_can_require_a_validator_and_an_optional_one_is_not_needed():
    documents = changed("work_unit.validators.1", {"id": "optional", "required": False})
    documents["evaluator_plan"]["required_validator_ids"] = ["review", "fuzz"]
    assert "supports fuzz" in ave_plan(**documents)["recommendation"]["reasons"][0]
    documents["verifier_pool"]["verifier_candidates"][2]["supported_validator_ids"].append("fuzz")
    assert ave_plan(**documents)["recommendation"]["selected_choice_id"] == "portfolio:gamma"


@pytest.mark.parametrize(
    ("criterion", "winner", "loser"),
    [
        ("correlation signals", {"basis": "unknown"}, {"shared_runtime": True}),
        (
            "correlation signals",
            {"shared_runtime": True},
            {"shared_runtime": True, "shared_model_family": True},
        ),
        ("verifiers with live evidence", {"alpha": 1, "beta": 99, "cost": 9}, {"basis": "unknown"}),
        ("live samples", {"sample_count": 11, "alpha": 1}, {}),
        ("mean reliability", {"alpha": 10, "cost": 9}, {}),
        ("review units", {"cost": 0.9, "queue": 9}, {}),
        ("queue load", {}, {"queue": 1e-9}),
    ],
)
def test_each_criterion_outranks_all_that_follow(ledger, criterion, winner, loser):
    frozen = ledger.freeze_plan(**inputs(verifiers=[verifier("a", **loser), verifier("z", **winner)]))
    detail = ledger.plan(frozen.plan_id)
    assert (detail.status.selected_choice_id, detail.explanation.decided_by) == ("portfolio:z", criterion)
    assert detail.explanation.verifiers[0].left_out == f"loses to z on {criterion}"


def test_sums_are_exact_so_ids_break_a_true_tie():
    assert 0.1 + 0.2 > 0.3 + 0.0
    costs = {"a": (0.1, ["x", "y"]), "b": (0.2, ["z", "w"]), "c": (0.3, ["x", "z"]), "d": (0.0, ["y", "w"])}
    pool = [verifier(name, validators=checks, cost=cost) for name, (cost, checks) in costs.items()]
    assert selected(*pool, risk="medium", validators="wxyz") == "portfolio:a+b"
    assert selected(verifier("a", cost=1 + 1e-10), verifier("b")) == "portfolio:a"


def test_metrics_are_sums_but_for_reliability_and_uncertainty():
    live = verifier("a", cost=0.1, queue=1, sample_count=3, shared_runtime=True, shared_model_family=True)
    plan = ave_plan(**inputs(verifiers=[live, verifier("b", cost=0.2, basis="synthetic")], risk="medium"))
    assert plan["eligible_choices"][0]["metrics"] == {
        "verifier_count": 2,
        "family_count": 2,
        "live_supported_count": 1,
        "live_sample_count": 3,
        "mean_reliability": 0.625,
        "correlation_penalty": 2,
        "review_units": 0.3,
        "queue_load": 1,
        "probe_breach_count": 0,
    }
    assert plan["recommendation"]["uncertainty"] == 0.75
    assert plan["recommendation"]["expected_cost"]["review_units"] == 0.3


def test_eligible_verifiers_are_told_why_they_were_left_out(ledger):
    pool = [
        verifier("a", "x", ["review"], sample_count=50),
        verifier("b", "y", ["schema"], sample_count=40),
        verifier("c", "x", ["review"]),
        verifier("d", "x", []),
        verifier("e", "z", []),
    ]
    detail = ledger.plan(ledger.freeze_plan(**inputs(verifiers=pool, risk="medium")).plan_id)
    assert [one.left_out for one in detail.explanation.verifiers[2:]] == [
        "loses to a, of its own family, on live samples",
        "shares a family with a, and lacks a required validator that it covers",
        "can replace no member without leaving a required validator uncovered",
    ]


def test_a_plan_lists_twenty_runners_up_has_no_authority_and_changes_no_input():
    documents = inputs(verifiers=[verifier(f"v{n}") for n in range(70)], risk="high")
    before = copy.deepcopy(documents)
    plan = ave_plan(**documents)
    assert len(plan["eligible_choices"]) == 22
    assert [name for name, held in plan["authority"].items() if held] == ["advisory_only"]
    assert any("not statistical proof" in text for text in plan["limitations"])
    assert documents == before


def test_the_id_covers_all_of_the_plan():
    requests = [{}, {"maturity": "N3"}, {"input_refs": ["a"]}, {"evidence_refs": ["a"]}, {"repository": "b"}]
    assert len({ave_plan(**inputs(), **request)["plan_id"] for request in requests}) == len(requests)


def test_digests_are_those_of_pythons_json():
    documents = changed("work_unit.objective", ["café", 1.0, 1e-7, 1e22])
    documents["verifier_pool"]["captured_at"] = "2026-01-10T13:00:00.25+01:00"
    plan = ave_plan(**documents)
    pool = documents.pop("verifier_pool") | {"captured_at": "2026-01-10T12:00:00.250000Z"}
    covered = documents | {"verifier_observation_pool": pool, "ave_policy_version": "0.1"}
    assert plan["binding"]["input_digest"] == plans.sha(covered)
    assert {gate["status"] for gate in plan["hard_gates"]} == {"pass"}


FIRST = "verifier_pool.verifier_candidates.0"


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (f"{FIRST}.id", "beta", "verifier id 'beta' is repeated"),
        (f"{FIRST}.id", "a+b", r"holds a \+"),
        (f"{FIRST}.supported_validator_ids", ["x", "x"], "validator id 'x' is repeated"),
        (f"{FIRST}.review_units", -1, "review_units"),
        (f"{FIRST}.queue_load", float("inf"), "queue_load"),
        (f"{FIRST}.review_units", 1e308, "review_units"),
        (f"{FIRST}.available", "false", "available"),
        (f"{FIRST}.reliability.alpha", 0.5, "alpha"),
        (f"{FIRST}.reliability.beta", 0, "beta"),
        (f"{FIRST}.reliability.known_bad_probe_breaches", 5, "is more than known_bad_probe_trials"),
        (f"{FIRST}.reliability.observed_at", "2026-01-09T12:00:00", "no time zone"),
        ("verifier_pool.captured_at", "2026-01-10", "no time zone"),
        ("work_unit.security.risk_class", "severe", "risk_class"),
        ("work_unit.security", None, "risk_class"),
    ],
)
def test_invalid_inputs_are_malformed(path, value, message):
    with pytest.raises(Malformed, match=message):
        ave_plan(**changed(path, value))


def test_a_baseline_outside_the_pool_is_one_verifier_of_which_nothing_is_known():
    plan = ave_plan(**inputs(verifiers=[verifier("beta")]), input_refs=[*"dcbad"], evidence_refs=[*"hgfe"])

    chosen, baseline = plan["eligible_choices"]

    assert baseline["metrics"] == dict.fromkeys(chosen["metrics"]) | {"verifier_count": 1}
    assert (plan["binding"]["input_refs"], plan["evidence_refs"]) == ([*"abcd"], [*"efgh"])
    assert (plan["limitations"][-1], plan["recommendation"]["exploration"]) == ("Synthetic.", False)


def test_spaces_around_a_family_make_no_new_one():
    pool = [verifier("a", "same"), verifier("b", " same ")]

    assert ave_plan(**inputs(verifiers=pool, risk="medium"))["recommendation"]["selected_choice_id"] is None


def test_the_simple_rule_takes_no_barred_verifier_and_drops_no_validator_of_the_work_unit():
    pool = [verifier("barred", cost=0, available=False), verifier("partial", validators=["review"], cost=0)]
    documents = inputs(verifiers=[*pool, verifier("whole")])
    documents["evaluator_plan"]["required_validator_ids"] = ["review"]

    assert (simple(documents), simple(inputs(verifiers=pool))) == ("portfolio:whole", None)
