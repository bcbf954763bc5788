"""What the rules make of an agent's words, under any version of them."""

from evidence_ledger.projections import engine
from evidence_ledger.projections.loops.reviews.review import review_of
from evidence_ledger.projections.released.rules1 import Rules1Results
from evidence_ledger.projections.wording.reading import reading_of
from evidence_ledger.projections.wording.results import Results
from support.loops import event
from support.memory import Memory


def results_under(rules, texts=()):
    return (Rules1Results if rules == 1 else Results)(texts)


def review(data, rules=engine.RULES):
    recorded = Memory(rules=rules).recorded(event("evaluator.findings", data))
    return review_of(recorded.data, recorded.sent_json, reading_of(recorded))
