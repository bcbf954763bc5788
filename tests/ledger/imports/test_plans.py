"""Importing plans, outcome records and VerificationResults."""

import json

from support import plans


def record(plan, **process):
    return {
        "kind": "idkmesh-adaptive-policy-outcome",
        "plan_id": plan["plan_id"],
        "plan_digest": plans.sha(plan),
        "observed_process": {"outcome": "succeeded", "escaped_defect": None, **process},
    }


def load(ledger, tmp_path, **documents):
    folder = tmp_path / "history"
    folder.mkdir(exist_ok=True)
    for name, document in documents.items():
        (folder / f"{name}.json").write_text(json.dumps(document))
    return [(one.kind, one.result) for one in ledger.import_files([folder])]


def test_plans_go_in_before_outcomes_and_a_second_import_adds_nothing(ledger, tmp_path):
    outcome = record(plans.plan(), observed_at="2026-01-11T00:00:00Z", added_upstream=1)
    first = load(ledger, tmp_path, a=outcome, b=plans.result(), c=plans.plan(), d=plans.work_unit())
    kinds = ["plan", "VerificationResult", "outcome"]
    assert first == [*((kind, "imported") for kind in kinds), ("WorkUnit", "skipped")]
    assert load(ledger, tmp_path)[:3] == [(kind, "unchanged") for kind in kinds]
    (status,) = ledger.status("p1").plans
    assert (status.outcome, status.timing, status.evidence) == ("succeeded", "declared", "unproven")


def test_an_imported_outcome_is_never_dated_now(ledger, tmp_path):
    ledger.append(plans.frozen())
    load(ledger, tmp_path, a=record(plans.plan()))
    assert ledger.status("r").plans[0].timing == "declared"
    assert "observed_at" not in ledger.outcome_record("p1")["observed_process"]


def test_an_outcome_of_an_edited_plan_is_refused(ledger, tmp_path):
    results = load(ledger, tmp_path, a=record(plans.plan()), b=plans.plan(selected="single"))
    assert results == [("plan", "imported"), ("outcome", "refused")]


def test_a_ledgers_own_exports_add_nothing_to_it(ledger, tmp_path):
    frozen = ledger.freeze_plan(**plans.inputs(), maturity="N3")
    ledger.append(plans.observed(frozen.plan_id))
    ledger.append(plans.amended(frozen.plan_id, escaped_defect=True))
    results = load(ledger, tmp_path, a=frozen.plan, b=ledger.outcome_record(frozen.plan_id))
    assert results == [("plan", "unchanged"), ("outcome", "unchanged")]


def test_a_workers_own_report_is_no_verification(ledger, tmp_path):
    manifest = {key: value for key, value in plans.result().items() if key != "verifier"} | {"worker": {}}
    assert load(ledger, tmp_path, a=manifest) == [("ResultManifest", "skipped")]


def test_importing_again_does_not_bring_redacted_text_back(ledger, tmp_path):
    secret = "ask ops@example.com"
    outcome = record(plans.plan(), observed_at="2026-01-11T00:00:00Z") | {"limitations": [secret]}
    load(ledger, tmp_path, a=plans.plan(), b=plans.result() | {"note": secret}, c=outcome)
    ledger.redact(2, "/result/note", reason="personal data")
    ledger.redact(3, "/limitations", reason="personal data")

    assert {result for _, result in load(ledger, tmp_path)} == {"unchanged"}
    assert not any(secret in entry.data for entry in ledger.log())
