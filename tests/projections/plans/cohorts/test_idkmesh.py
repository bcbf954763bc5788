"""A cohort of synthetic plans as IDKMesh's summary."""

from evidence_ledger.projections.plans.cohorts import idkmesh
from support.cohorts import member


def test_a_summary_counts_missing_outcomes_and_claims_no_cause():
    found = [member(actual_choice_id="a third"), member(plan_id="q", outcome=None, policy="another")]

    document = idkmesh.summary(found, "unproven")

    counts = {"plans": 2, "outcomes": 1, "joined": 1, "missing_outcomes": 1, "duplicate_outcomes_rejected": 0}
    assert (document["counts"], document["policy_ids"]) == (counts, ["another", "router"])
    assert document["disagreement"]["neither_matches_actual"] == 1
    assert [name for name, claimed in document["identifiability"].items() if claimed] == ["descriptive_only"]
    assert idkmesh.summary([], "dry_run")["measurement_coverage"]["review_units"]["rate"] is None


def test_a_summarys_id_follows_its_plans_and_figures_and_not_their_order():
    p, q = member(), member(plan_id="q")
    cohorts = ([p, q], [q, p], [p, member(plan_id="r")], [p, member(plan_id="q", outcome="failed")])

    first, swapped, *others = (idkmesh.summary(found, "all")["summary_id"] for found in cohorts)

    assert first == swapped not in others
