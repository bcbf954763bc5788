"""Synthetic WorkUnits, pools, plans, outcomes and VerificationResults."""

import hashlib
import json
from datetime import UTC, datetime, timedelta

import pytest

from evidence_ledger import Refused

REVISION = "c0ffee" + "12" * 17
CAPTURED = "2026-01-10T12:00:00Z"
REPOSITORY = "example/synthetic"
VALIDATORS = ("review", "schema")
POWERS = ("dispatch", "execute", "approve", "merge", "repository_write", "relax_hard_gates")


def now(**offset):
    return (datetime.now(UTC) + timedelta(**offset)).isoformat()


def sha(value, ensure_ascii=True):
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=ensure_ascii)
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()


def work_unit(unit="task/one", risk="low", minimum=1, validators=VALIDATORS, revision=REVISION):
    return {
        "schema_version": "0.2",
        "id": unit,
        "version": 1,
        "objective": "A synthetic task.",
        "provenance": {"source_revision": revision},
        "security": {"risk_class": risk},
        "validators": [{"id": name, "type": "review", "required": True} for name in validators],
        "verification_policy": {"independent_from_worker": True, "minimum_independent_verifiers": minimum},
        "budget": {"project_spend_usd_max": 0, "paid_fallback_allowed": False},
    }


def evaluator_plan(unit, verifier="alpha"):
    return {
        "schema_version": "0.2",
        "id": "evaluator-1",
        "binding": {
            "work_unit_id": unit["id"],
            "work_unit_version": unit["version"],
            "work_unit_digest": sha(unit, ensure_ascii=False),
            "source_revision": unit["provenance"]["source_revision"],
        },
        "verifier": {"id": verifier},
        "required_validator_ids": [each["id"] for each in unit["validators"] if each["required"]],
        "policy": {"require_verifier_distinct_from_worker": True},
    }


def verifier(name, family=None, validators=VALIDATORS, cost=1.0, queue=0.0, **changes):
    """`changes` may name `available` or any field of `independence` or `reliability`."""
    independence = {"independent_from_worker": True, "shared_model_family": False, "shared_runtime": False}
    reliability = {
        "basis": "live_outcomes",
        "alpha": 9,
        "beta": 3,
        "sample_count": 10,
        "domain": "testing",
        "observed_at": "2026-01-09T12:00:00Z",
        "shift_warning": False,
        "source_refs": ["synthetic"],
        "known_bad_probe_trials": 4,
        "known_bad_probe_breaches": 0,
    }
    assert set(changes) <= {"available", *independence, *reliability}
    return {
        "id": name,
        "family": family or f"family-{name}",
        "available": changes.get("available", True),
        "supported_validator_ids": list(validators),
        "review_units": cost,
        "queue_load": queue,
        "independence": {key: changes.get(key, value) for key, value in independence.items()},
        "reliability": {key: changes.get(key, value) for key, value in reliability.items()},
    }


def pool(unit, verifiers=None, captured_at=CAPTURED):
    """By default AVE-core prefers beta, then gamma, then alpha, and alpha is the cheapest."""
    return {
        "schema_version": "0.1",
        "kind": "idkmesh-verifier-observation-pool",
        "repository": REPOSITORY,
        "source_revision": unit["provenance"]["source_revision"],
        "captured_at": captured_at,
        "work_unit_id": unit["id"],
        "task_domain": "testing",
        "worker_id": "worker",
        "reliability_max_age_days": 30,
        "verifier_candidates": verifiers
        or [
            verifier("alpha", cost=0.5),
            verifier("beta", sample_count=30),
            verifier("gamma", sample_count=20),
        ],
        "limitations": ["Synthetic."],
    }


def inputs(unit="task/one", verifiers=None, captured_at=CAPTURED, **of_work_unit):
    """The three documents, as keyword arguments for `ave_plan` and `Ledger.freeze_plan`."""
    document = work_unit(unit, **of_work_unit)
    return {
        "work_unit": document,
        "evaluator_plan": evaluator_plan(document),
        "verifier_pool": pool(document, verifiers, captured_at),
    }


def input_flags(folder, documents):
    """Saves the documents, and gives the flags of `plan freeze` that name them."""
    flags = []
    for name, document in documents.items():
        (folder / f"{name}.json").write_text(json.dumps(document))
        flags += [f"--{name.replace('_', '-')}", folder / f"{name}.json"]
    return flags


def plan(
    plan_id="p1",
    maturity="N3",
    policy="synthetic",
    version="1",
    captured_at=CAPTURED,
    revision=REVISION,
    selected="pair",
    baseline="single",
    gate="pass",
):
    """A plan of some other policy than AVE-core."""
    return {
        "kind": "idkmesh-adaptive-policy-plan",
        "mode": "shadow",
        "plan_id": plan_id,
        "binding": {
            "repository": REPOSITORY,
            "source_revision_sha": revision,
            "captured_at": captured_at,
            "input_digest": "sha256:" + "1" * 64,
        },
        "policy": {"id": policy, "version": version, "maturity": maturity},
        "hard_gates": [{"id": "sovereignty", "status": gate, "reason": "synthetic"}],
        "eligible_choices": [
            {"id": name, "metrics": {"verifier_count": size}} for name, size in (("single", 1), ("pair", 2))
        ],
        "recommendation": {"selected_choice_id": selected, "baseline_choice_id": baseline},
        "authority": {"advisory_only": True, **dict.fromkeys(POWERS, False)},
    }


def result(unit="task/one", status="passed", finished_at=None, revision=REVISION, attempt=1, by="alpha"):
    return {
        "schema_version": "0.1",
        "id": f"synthetic/attempt-{attempt}",
        "work_unit_id": unit,
        "attempt": attempt,
        "verifier": {"id": by},
        "status": status,
        "finished_at": finished_at or now(),
        "resources": {"wall_seconds": 1, "compute_units": 0.5},
        "provenance": {"source_revision": revision},
    }


def frozen(plan_id="p1", unit="task/one", run="r", **of_plan):
    """`unit=None` gives a plan with no subject."""
    data = {"plan": plan(plan_id, **of_plan), **({"work_unit_id": unit} if unit else {})}
    return {"type": "plan.frozen", "run": run, "data": data}


def observed(plan_id="p1", outcome="succeeded", run="r", **more):
    return {"type": "outcome.observed", "run": run, "data": {"plan_id": plan_id, "outcome": outcome, **more}}


def amended(plan_id="p1", run="r", reason="found later", **changes):
    return {"type": "outcome.amended", "run": run, "data": {"plan_id": plan_id, "reason": reason, **changes}}


def reported(unit="task/one", run="r", **of_result):
    return {"type": "verification.reported", "run": run, "data": {"result": result(unit, **of_result)}}


def registered(name="trial", **terms):
    return {"type": "cohort.registered", "data": {"name": name, **terms}}


def refusal(ledger, *events):
    """The codes with which one event, or a batch, is refused."""
    with pytest.raises(Refused) as refused:
        ledger.append_many(events)
    return [reason.code for reason in refused.value.reasons]
