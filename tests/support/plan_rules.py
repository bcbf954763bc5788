"""The rules of plans, with no store."""

from evidence_ledger.projections import engine
from evidence_ledger.projections.plans.records import PLAN_OUTCOMES
from support.loops import event


def plan_in(memory, plan_id="p1"):
    return memory.get(PLAN_OUTCOMES, plan_id)


def repeats(memory, sent):
    return engine.repeats(memory, memory.recorded(sent))


def with_inputs(document, given):
    return event("plan.frozen", {"plan": document, "inputs": given})
