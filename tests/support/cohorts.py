"""A synthetic member of a cohort: a plan that came before its outcome, and succeeded."""

from evidence_ledger.projections.plans.cohorts.members import COLUMNS, Member
from support import plans

_PLAIN = {
    **dict.fromkeys(COLUMNS),
    "plan_id": "p",
    "policy": "router",
    "version": "1",
    "evidence": "pre_outcome",
    "timing": "recorded",
    "captured_at": plans.CAPTURED,
    "frozen_at": plans.CAPTURED,
    "labels": "{}",
    "outcome": "succeeded",
    "selected_choice_id": "ours",
    "baseline_choice_id": "theirs",
    "gates_passed": 1,
    **dict.fromkeys(("contradicted", "amendments", "improving_amendments"), 0),
}


def member(**changes):
    return Member(**_PLAIN | changes)
