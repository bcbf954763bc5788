"""What is kept of a synthetic loop: it can be queried, its text can be erased, and no event costs more."""

import msgspec
import pytest

from evidence_ledger import Refused
from evidence_ledger.projections import engine
from support.policy import made, ran, said, start
from support.verdicts import fates


def test_a_finding_s_text_can_be_erased_wherever_it_stands(ledger):
    again = said(blocking=["Key sk-123"], restates={"blocking/0": "F1"})
    ledger.append_many([start(), made("a"), said(blocking=["Key sk-123"]), made("b"), again])
    ledger.append_many(
        [
            start("s"),
            made("c", "s", edits={"calc.py": "b"}),
            said("s", resolved=[{"id": "r/F1", "note": "Key sk-123"}]),
        ]
    )

    for seq, pointer in [(3, "/findings"), (5, "/findings"), (8, "/resolved/0/note")]:
        ledger.redact(seq, pointer, reason="A secret")

    assert "sk-123" not in repr(
        [ledger.status("r"), ledger.status("s"), ledger.query("SELECT * FROM loop_findings")]
    )
    assert fates(ledger, "s") == {"r/F1": "fixed"}
    ledger.replay()


def test_a_policy_cannot_be_erased(ledger):
    ledger.append(start(review={"protected": ["tests/**"]}))

    with pytest.raises(Refused, match=r"redaction\.changes_verdict"):
        ledger.redact(1, "/git_checkout/policy", reason="Inconvenient")


def test_findings_and_checks_are_tables(ledger):
    ledger.append_many(
        [start(), made("a"), ran("a", 1), ran("a"), said(blocking=["Leaks"], important=["Slow"])]
    )
    ledger.append_many([made("b"), said(resolved=["F1"])])

    found = ledger.query("SELECT id, kind, summary, settlement, settled_by FROM loop_findings ORDER BY id")
    checks = ledger.query("SELECT run, name, command, exit_code, passes, failures FROM loop_checks")

    assert [*map(tuple, found.rows)] == [
        ("F1", "blocking", "Leaks", "fixed", "eval"),
        ("F2", "important", "Slow", None, None),
    ]
    assert [*map(tuple, checks.rows)] == [("r", "tests", '["pytest"]', 0, 1, 1)]


@pytest.mark.slow
def test_an_event_reads_and_writes_no_more_in_a_long_run(ledger, monkeypatch):
    work, evolve = [], engine.evolve

    class Counting:
        def __init__(self, state):
            self.state, self.preload = state, state.preload

        def get(self, table, key):
            work[-1] += 1
            return self.state.get(table, key)

        def put(self, table, key, record):
            work[-1] += len(msgspec.json.encode(record))
            self.state.put(table, key, record)

    monkeypatch.setattr(
        engine, "evolve", lambda state, event: (work.append(0), evolve(Counting(state), event))
    )
    ledger.append_many([start(), made("a")])
    for number in range(100, 400):
        name = f"check {number}"
        ledger.append_many(
            [ran("a", 1, name=name), ran("b", name=name), said(blocking=[name], resolved=["F1"])]
        )

    assert sum(work[-3:]) < 1.1 * sum(work[32:35])
