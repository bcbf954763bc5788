"""An audit accounts for each redaction, and lets none hide another change."""

import pytest

from evidence_ledger import Refused, TamperedEntry, generate_key, verify_export
from support import forger, loops


def test_redacting_the_last_entry_that_a_checkpoint_covers_needs_the_auditors_consent(ledger, tmp_path):
    key = generate_key("example.com/synthetic", tmp_path / "key")
    ledger.append_many([loops.goal("first"), loops.goal("last covered")])
    before = {"checkpoint": ledger.checkpoint(tmp_path / "key"), "key": key}
    ledger.append(loops.goal("beyond"))
    ledger.redact(3, "/objective", reason="A secret", everywhere=False)
    assert ledger.verify(**before).beyond_checkpoint == 2

    ledger.redact(2, "/objective", reason="A secret", everywhere=False)

    with pytest.raises(Refused) as refused:
        ledger.verify(**before)
    assert loops.codes(refused.value.reasons) == ["redaction.after_checkpoint"]
    assert ledger.verify(**before, accept_redactions=[2]).beyond_checkpoint == 3
    assert ledger.verify(checkpoint=ledger.checkpoint(tmp_path / "key"), key=key).beyond_checkpoint == 0


def test_each_of_several_redactions_is_accounted_for(ledger):
    ledger.append_many(map(loops.goal, "abcd"))
    for seq in (1, 2, 3):
        ledger.redact(seq, "/objective", reason=f"Secret {seq}", everywhere=False)

    found = [(r.seq, r.recorded_in, r.pointers, r.reason) for r in ledger.verify().redactions]

    assert found == [(seq, seq + 4, ("/objective",), f"Secret {seq}") for seq in (1, 2, 3)]


def test_no_redaction_accounts_for_a_change_to_the_record_of_another(ledger, tmp_path):
    ledger.append(loops.goal())
    ledger.redact(1, "/objective", reason="A secret")
    rows = forger.read(tmp_path / "evidence.db")
    forger.edit(rows[1], reason="A slip")
    cover = {"seq": 2, "pointers": ["/reason"], "reason": "Tidying", "data_hash": forger.salted(rows[1])}
    rows.append(forger.following(rows[1], "data.redacted", cover))
    forger.rechained(rows, keep_data_hashes=(1, 2))

    with pytest.raises(TamperedEntry, match=r"entry 2 .* is never redacted"):
        verify_export(forger.as_export(tmp_path / "export.jsonl", rows))
