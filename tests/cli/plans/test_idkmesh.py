"""IDKMesh's real records and schemas."""

import json

import pytest
from jsonschema import Draft202012Validator

from support import plans
from support.samples import sample

AUGUST = "node-e2e-replay-2026-08-30"
SCHEMAS = {
    "plan": "schemas/adaptive-policy-plan-v0.1.schema.json",
    "outcome": "derived/adaptive-policy-outcome-v0.1.with-observed-at.schema.json",
    "undated outcome": "schemas/adaptive-policy-outcome-v0.1.schema.json",
    "summary": "schemas/adaptive-policy-cohort-summary-v0.1.schema.json",
}


def load(path):
    return json.loads(sample(f"idkmesh/{path}").read_text(encoding="utf-8"))


def problems(kind, document):
    validator = Draft202012Validator(load(SCHEMAS[kind]), format_checker=Draft202012Validator.FORMAT_CHECKER)
    return [error.message for error in validator.iter_errors(document)]


def real_inputs(folder, **of_pool):
    unit = load(f"examples/{folder}/work-unit.json")
    bound = {"work_unit_id": unit["id"], "source_revision": unit["provenance"]["source_revision"]}
    return {
        "work_unit": unit,
        "evaluator_plan": load(f"examples/{folder}/evaluator-plan.json"),
        "verifier_pool": load("examples/verifier-observation-pool.example.json") | bound | of_pool,
    }


@pytest.mark.parametrize("folder", [AUGUST, "phase-b2-v2-task-003"])
def test_the_real_pairs_pass_every_gate_and_all_that_we_write_is_valid(shell, tmp_path, folder):
    plan = shell("plan", "freeze", *plans.input_flags(tmp_path, real_inputs(folder)), "--json").json
    assert [gate["status"] for gate in plan["hard_gates"]] == ["pass"] * 9
    assert plan["recommendation"]["selected_choice_id"] == "portfolio:illustrative-live-verifier"
    assert problems("plan", plan) == []

    observation = load("examples/adaptive-policy-observation.example.json")
    observation["actual_choice_id"] = plan["recommendation"]["baseline_choice_id"]
    shell("outcome", "observe", "--observation", "-", stdin=observation)
    shell("outcome", "amend", "--reason", "Found later", "--escaped-defect")
    record = shell("outcome", "export").json
    assert record["plan_digest"] == plans.sha(plan)
    assert problems("outcome", record) == []
    for evidence in ("pre_outcome", "dry_run", "all"):
        assert problems("summary", shell("cohort", "--format", "idkmesh", "--evidence", evidence).json) == []


def test_an_abstention_and_an_undated_outcome_are_valid_too(ledger):
    plan = ledger.freeze_plan(**real_inputs(AUGUST, source_revision="1" * 40), input_refs=["a", "a"]).plan
    ledger.append(plans.observed(plan["plan_id"], imported=True))
    assert plan["recommendation"]["selected_choice_id"] is None
    assert problems("plan", plan) == problems("undated outcome", ledger.outcome_record(plan["plan_id"])) == []


@pytest.mark.parametrize(
    "captured_at",
    ["2026-08-01T00:00:00Z", "2026-09-22T12:00:00Z", plans.now()],
    ids=["august", "september", "now"],
)
@pytest.mark.parametrize("result_first", [True, False])
@pytest.mark.parametrize("command", [["import"], ["outcome", "observe", "--result"]])
def test_the_august_record_is_never_n3_evidence(shell, tmp_path, captured_at, result_first, command):
    inputs = plans.input_flags(tmp_path, real_inputs(AUGUST, captured_at=captured_at))
    steps = [
        [*command, sample(f"idkmesh/examples/{AUGUST}/verification-result.json"), "--run", "one"],
        ["plan", "freeze", *inputs, "--maturity", "N3", "--run", "another"],
    ]
    done = [shell(*step, code=None) for step in (steps if result_first else reversed(steps))]
    shell("outcome", "observe", "--outcome", "succeeded", code=None)

    classes = [group["evidence"] for group in shell("cohort", "--json").json["groups"]]
    assert classes == ([] if result_first else ["unproven"])
    assert not result_first or "hindsight.outcome_known" in done[1].err


def test_the_real_folder_imports_and_the_early_plan_is_told_what_it_lacks(shell):
    results = shell("import", sample("idkmesh/examples"), "--json", code=2).json
    assert [(one["kind"], one["run"]) for one in results if one["result"] == "imported"] == [
        ("VerificationResult", "node/canonical-smoke")
    ]
    (malformed,) = [one for one in results if one["result"] == "malformed"]
    assert "binding.captured_at" in malformed["reasons"][0]["message"]
    assert all(one["kind"] for one in results if one["result"] == "skipped")
