"""The three synthetic documents that the example's plan is made from. Yours would be files."""

import json
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

Document = dict[str, Any]


def plan_documents(task: str, commit: str) -> tuple[Document, Document, Document]:
    """A WorkUnit, its EvaluatorPlan and a pool of verifiers, for work that starts at `commit`."""
    now = datetime.now(UTC).isoformat()
    work_unit = {
        "schema_version": "0.2",
        "id": task,
        "version": 1,
        "provenance": {"source_revision": commit},
        "security": {"risk_class": "low"},
        "validators": [{"id": "code-review", "type": "review", "required": True}],
        "verification_policy": {"independent_from_worker": True, "minimum_independent_verifiers": 1},
        "budget": {"project_spend_usd_max": 0, "paid_fallback_allowed": False},
    }
    canonical = json.dumps(work_unit, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    evaluator_plan = {
        "schema_version": "0.2",
        "id": f"{task}-evaluation",
        "binding": {
            "work_unit_id": task,
            "work_unit_version": 1,
            "work_unit_digest": f"sha256:{sha256(canonical.encode()).hexdigest()}",
            "source_revision": commit,
        },
        "verifier": {"id": "evaluator"},
        "required_validator_ids": ["code-review"],
        "policy": {"require_verifier_distinct_from_worker": True},
    }
    pool = {
        "schema_version": "0.1",
        "kind": "idkmesh-verifier-observation-pool",
        "repository": "example/synthetic",
        "source_revision": commit,
        "captured_at": now,
        "work_unit_id": task,
        "task_domain": "python",
        "worker_id": "generator",
        "reliability_max_age_days": 30,
        "verifier_candidates": [_verifier("evaluator", 12, now), _verifier("second-opinion", 40, now)],
        "limitations": ["Synthetic data."],
    }
    return work_unit, evaluator_plan, pool


def _verifier(name: str, outcomes: int, seen_at: str) -> Document:
    """One that has been wrong twice in so many outcomes."""
    return {
        "id": name,
        "family": f"family-of-{name}",
        "available": True,
        "supported_validator_ids": ["code-review"],
        "review_units": 1,
        "queue_load": 0,
        "independence": {
            "independent_from_worker": True,
            "shared_model_family": False,
            "shared_runtime": False,
        },
        "reliability": {
            "basis": "live_outcomes",
            "alpha": outcomes - 1,
            "beta": 3,
            "sample_count": outcomes,
            "domain": "python",
            "observed_at": seen_at,
            "shift_warning": False,
            "source_refs": ["synthetic"],
            "known_bad_probe_trials": 5,
            "known_bad_probe_breaches": 0,
        },
    }
