"""Synthetic facts of runs, from which figures are made."""

from dataclasses import replace

from evidence_ledger.projections.stats.facts import LoopFacts, MeasuredRun, PlanFacts, ScoreFacts

ACTIVE = LoopFacts("active", 1, 0, 0, ())


COMPLETE, BLOCKED = replace(ACTIVE, status="complete"), replace(ACTIVE, status="blocked")


PERFECT = ScoreFacts(0, 0, "perfect", "perfect", (), False)


FAILING = replace(PERFECT, final=25, level="moderate")


WELL = PlanFacts(("succeeded",), None, False, False, False, False)


BADLY = replace(WELL, outcomes=("rejected",))


def run_with(name="r", **more):
    return replace(MeasuredRun(name, True, 1, 0, None, None, None, {}, None, None, None), **more)
