"""The rules of sealed tests, with no store."""

from evidence_ledger.projections import engine
from evidence_ledger.projections.shadow import status
from support.memory import Memory


def score_after(*events, rules=engine.RULES):
    """The verdict on the sealed tests of the run `r`, after these events."""
    return status.status(Memory(*events, rules=rules), "r")
