"""Whichever text is named, a redaction is refused, or leaves a log that replays to the same verdicts."""

import json
import os
import random

from evidence_ledger import Refused
from support import history

TRIES = int(os.environ.get("REDACTION_TRIES", "40"))


def pointers(value, at=""):
    if isinstance(value, str) and value.strip():
        yield at
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if key != "_resolved":
                yield from pointers(inner, f"{at}/{str(key).replace('~', '~0').replace('/', '~1')}")


def verdicts(ledger):
    found = []
    for run in ledger.runs():
        gate, plans = ledger.gate(run.run, strict=True), ledger.status(run.run).plans
        codes = [reason.code for reason in (*gate.reasons, *gate.warnings)]
        standings = [(plan.outcome, plan.timing, plan.evidence) for plan in plans]
        found.append((run.loop_status, run.rounds, run.shadow_score, run.advisory, codes, standings))
    return found


def test_random_redactions_change_no_verdict(ledger):
    history.mixed(ledger)
    before, erased = verdicts(ledger), 0
    entries = [entry for entry in ledger.log() if entry.type != "plan.frozen"]
    places = [(entry.seq, pointer) for entry in entries for pointer in pointers(json.loads(entry.data))]
    for seq, pointer in random.Random(1).sample(places, min(TRIES, len(places))):
        try:
            ledger.redact(seq, pointer, reason="?")
        except Refused:
            continue
        erased += 1
        assert len(ledger.replay().redactions) == erased, (seq, pointer)
        assert verdicts(ledger) == before, (seq, pointer)
    assert 0 < erased < TRIES
