"""Erasing by text and by date. The secrets are made up."""

import json
from dataclasses import astuple

import pytest

from evidence_ledger import Refused, UsageError, generate_key
from evidence_ledger.ledger.attachments import PART
from support import loops, memory, plans, postgres
from support.places import content, states, store  # noqa: F401

# ruff: noqa: F811

SECRET = "Tr0ub4dor-synthetic"


def erase(ledger, text=SECRET):
    return ledger.redact_text(text, reason="a leak", repo="/")


def files_of(store, tmp_path):
    """All the bytes of the database's files."""
    if "://" not in store.database:
        return b"".join(file.read_bytes() for file in tmp_path.glob("evidence.db*"))
    store.sql("CHECKPOINT")
    (oid,) = store.sql("SELECT oid FROM pg_database WHERE datname = current_database()")[0]
    return b"".join(file.read_bytes() for file in (postgres.shared_server().data / f"base/{oid}").iterdir())


def test_text_that_only_attachments_hold_goes_without_changing_an_entry(store, tmp_path):
    ledger, secret = store.ledger, "only-in-attachments-4471"
    attachments = {
        "prompt": f"use {secret.upper()}".encode(),
        "reply": json.dumps(secret).replace("-", "\\u002d").encode(),
        "output": b"." * (PART - 5) + secret.encode(),
        "other": b"innocent",
    }
    ledger.append(loops.goal(), attachments=attachments)
    key = generate_key("example.com/synthetic", tmp_path / "key")
    checkpoint = ledger.checkpoint(tmp_path / "key")
    assert secret.encode() in files_of(store, tmp_path).lower()

    done = erase(ledger, secret)

    assert done.attachments == ((1, "output"), (1, "prompt"), (1, "reply"))
    assert (done.entries, done.left, [receipt.seq for receipt in done.receipts]) == ((), (), [2])
    assert content(ledger, 1, "other") == b"innocent"
    assert astuple(ledger.replay(checkpoint=checkpoint, key=key).attachments) == (1, 3, 0)
    assert secret[5:].encode() not in files_of(store, tmp_path).lower()
    assert erase(ledger, secret).receipts == ()


def test_text_goes_from_entries_refusals_and_projections(store, tmp_path):
    ledger, secret = store.ledger, "in-entries-too-9917"
    ledger.append(loops.goal(objective=f"Log in with {secret}"), attachments={"prompt": secret.encode()})
    ledger.append(loops.output(summary=f"Used {secret.upper()}", notes=[json.dumps({"key": secret}), "kept"]))
    loops.refusal(ledger, loops.route("complete", note=secret))

    done = erase(ledger, secret)

    assert (done.entries, done.attachments, done.left) == ((1, 2, 3), ((1, "prompt"),), ())
    assert json.loads(ledger.entry(2).data)["notes"] == ["[redacted]", "kept"]
    assert len(ledger.replay().redactions) == 3
    assert secret.encode() not in files_of(store, tmp_path).lower()


def test_what_cannot_go_is_listed_with_its_cause_and_holds_nothing_else_back(ledger):
    ledger.append(loops.goal(f"use-{SECRET}"), attachments={f"{SECRET}.txt": SECRET.encode()})
    ledger.append(loops.goal(objective=SECRET, extra={SECRET: SECRET}))
    ledger.append(
        loops.output(summary=f"See {SECRET}", checks=[{"name": "tests", "result": f"failed: {SECRET}"}])
    )
    ledger.append(plans.registered(name=f"cohort {SECRET}"))
    ledger.append(memory.MAINTAINER.approval("tree", reason=f"I checked {SECRET}"))

    done = erase(ledger)

    assert (done.entries, done.attachments) == ((2, 3), ((1, f"{SECRET}.txt"),))
    assert [(why.code, why.message.split(",")[0]) for why in done.left] == [
        ("redaction.name", "entry 1: it is in the run's name"),
        ("redaction.name", "entry 1: it is in what the ledger settled"),
        ("redaction.name", "entry 2: it is in a key or a number"),
        ("redaction.indelible", "entry 5: it is in a change.approved"),
        ("redaction.changes_verdict", "entry 3: at /checks/0/result"),
        ("redaction.changes_verdict", "entry 4: at /name"),
    ]
    assert not any(SECRET in entry.data for entry in ledger.log(after=5))
    assert not any(SECRET in why.message for why in done.left)
    ledger.replay()


def test_a_signed_reason_is_refused_as_signed(ledger):
    ledger.append(memory.MAINTAINER.approval("tree", reason=SECRET))
    with pytest.raises(Refused, match=r"redaction\.indelible.*signed"):
        ledger.redact(1, "/reason", reason="a leak")


@pytest.mark.parametrize(
    ("text", "reason", "words"),
    [(" abc ", "a leak", "4 to"), (SECRET, f"{SECRET.upper()} leaked", "Reword"), (SECRET, " ", "reason")],
)
def test_a_request_that_would_do_harm_erases_nothing(ledger, text, reason, words):
    ledger.append(loops.goal(), attachments={"a": f"abc {SECRET}".encode()})
    with pytest.raises(UsageError, match=words):
        ledger.redact_text(text, reason=reason, repo="/")
    assert states(ledger, 1) == {"a": "present"}


def test_retention_erases_the_attachments_of_older_entries(store, monkeypatch):
    monkeypatch.setattr("evidence_ledger.ledger.audit.redact_attachments._PER_RECORD", 2)
    ledger = store.ledger
    receipts = [ledger.append(loops.goal(run), attachments={"a": b"1", "b": b"2"}) for run in "rst"]
    assert ledger.redact_attachments("2001-01").receipts == ()

    done = ledger.redact_attachments(receipts[2].recorded_at, reason="kept for 90 days")

    assert store.held() == [(3, "a"), (3, "b")]
    assert [json.loads(ledger.entry(each.seq).data)["before"] for each in done.receipts] == [
        receipts[2].recorded_at
    ] * 2
    assert astuple(ledger.replay().attachments) == (2, 4, 0)
    with pytest.raises(UsageError, match="day"):
        ledger.redact_attachments("last week")


@pytest.mark.parametrize("everywhere", [False, True])
def test_redacting_by_pointer_names_the_attachments_that_hold_the_text_or_erases_them(ledger, everywhere):
    ledger.append(loops.goal(objective=f"Log in with {SECRET}"))
    ledger.append(loops.output(), attachments={"diff": f"+KEY = '{SECRET}'".encode(), "other": b"Log in"})

    done = ledger.redact(1, "/objective", reason="a leak", everywhere=everywhere)

    found = ((2, "diff"),)
    assert (done.in_attachments, done.erased_attachments) == (((), found) if everywhere else (found, ()))
    assert states(ledger, 2) == {"diff": "erased" if everywhere else "present", "other": "present"}
    ledger.replay()


def test_a_redacted_entry_keeps_its_attachments(ledger, tmp_path):
    ledger.append(loops.goal(objective=SECRET), attachments={"a": b"kept"})
    (tmp_path / "earlier").write_bytes(b"".join(ledger.export()))
    erase(ledger)
    assert content(ledger, 1, "a") == b"kept"
    assert "claim.redactions" in loops.codes(ledger.replay(earlier=tmp_path / "earlier").shown)
