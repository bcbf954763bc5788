"""The figures of a group of synthetic plans."""

from evidence_ledger.projections.plans.cohorts import summary
from support.cohorts import member


def test_a_policys_evidence_classes_stay_together():
    found = [member(policy="b"), member(policy="a", evidence="dry_run"), member(policy="a")]

    assert [part for part, _ in summary.parts(found, ())] == [[one] for one in reversed(found)]


def test_a_group_says_what_ran_how_long_ahead_and_how_late():
    late = {"frozen_at": "2026-01-12T12:00:00Z", "baseline_choice_id": None}
    found = [
        member(actual_choice_id="ours", lead_seconds=9),
        member(actual_choice_id="a third", lead_seconds=1),
        member(lead_seconds=2),
        member(**late),
    ]

    group = summary.group(found, {})

    assert group.ran == {"selection": 1, "other": 1, "unstated": 2}
    assert (group.lead_time, group.frozen_late, group.disagreement.of) == (summary.LeadTime(1, 2, 9), 1, 3)
