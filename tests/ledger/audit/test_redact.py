"""What `redact` erases, records and refuses. No redaction changes a verdict."""

import json
import os
import random

import pytest

from evidence_ledger import Refused, UsageError
from support import forger, history, loops, plans, policy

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


SECRET = "sk-synthetic-0123456789abcdef"


@pytest.mark.slow
def test_random_redactions_change_no_verdict(ledger):
    history.mixed(ledger)
    before, erased = verdicts(ledger), 0
    entries = [entry for entry in ledger.log() if entry.type != "plan.frozen"]
    places = [(entry.seq, pointer) for entry in entries for pointer in pointers(json.loads(entry.data))]
    for seq, pointer in random.Random(1).sample(places, min(TRIES, len(places))):
        try:
            ledger.redact(seq, pointer, reason="?", everywhere=False)
        except Refused:
            continue
        erased += 1
        assert len(ledger.replay().redactions) == erased, (seq, pointer)
        assert verdicts(ledger) == before, (seq, pointer)
    assert 0 < erased < TRIES


def test_text_that_only_a_later_read_would_miss_cannot_be_erased(ledger):
    ledger.append_many([policy.start(review={"observed": True}), policy.made("a"), policy.seen("a")])

    with pytest.raises(Refused, match=r"status\.loop\.reasons would differ"):
        ledger.redact(3, "/observed/agent", reason="A secret")


def test_the_record_of_a_redaction_names_the_text_and_then_its_copies(ledger):
    ledger.append(loops.goal(objective=SECRET, note=f"Use {SECRET}"))

    ledger.redact(1, "/objective", reason="A leak")

    assert [each.pointers for each in ledger.verify().redactions] == [("/objective", "/note")]


def test_a_redaction_names_something(ledger):
    ledger.append(loops.goal())

    with pytest.raises(UsageError, match="at least one pointer"):
        ledger.redact(1, reason="A secret")


def test_a_repeated_redaction_gets_the_last_record_of_its_own_entry(ledger):
    ledger.append_many(loops.goal(run, note="Private") for run in "ab")
    for seq, pointer in ((1, "/note"), (1, "/objective"), (2, "/objective")):
        ledger.redact(seq, pointer, reason="A secret", everywhere=False)
    ledger.append({"type": "cohort.registered", "data": {"name": "trial"}})

    assert ledger.redact(1, "/objective", reason="A secret").receipt.seq == 4


def test_a_pointer_leads_into_a_member_that_is_itself_called_data(ledger, tmp_path):
    ledger.append(loops.goal(data={"note": SECRET}, note="Harmless"))

    ledger.redact(1, "/data/note", reason="A secret")

    data = json.loads(forger.read(tmp_path / "evidence.db")[0]["data"])
    assert (data["data"], data["note"]) == ({"note": "[redacted]"}, "Harmless")


def test_copies_that_no_redaction_can_reach_are_listed_and_left(ledger):
    ledger.append_many([loops.goal(objective=SECRET), loops.goal(SECRET), plans.frozen(SECRET, run="p")])

    done = ledger.redact(1, "/objective", reason="A secret")

    assert (done.also_in, done.copies, done.also_redacted) == ((2, 3), (), ())
