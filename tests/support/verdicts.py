"""What a ledger says of a loop, in short."""

import msgspec

from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.ledger.reads import gates
from evidence_ledger.projections.policy.model import Policy
from support.loops import codes


def lacks(ledger, run="r"):
    return codes(ledger.status(run).loop.reasons)


def warned(ledger, run="r"):
    return codes(ledger.status(run).loop.warnings)


def fates(ledger, run="r"):
    return {each.id: each.fate for each in ledger.status(run).loop.all_findings}


def judged(ledger, policy, change=None, **terms):
    terms = gates.PostedTerms(msgspec.convert(policy, Policy), change, **terms)
    return clerk_of(ledger).read(gates.gate, terms=terms, run="r", strict=True)
