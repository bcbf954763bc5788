"""What a proof shows, and the logs of which none is made."""

import base64
import hashlib

import pytest

from evidence_ledger import Malformed, Tampered, TamperedEntry, UsageError, generate_key
from evidence_ledger.ledger.audit import prove
from evidence_ledger.ledger.ledger import clerk_of
from support import forger, loops


def root(leaves):
    if len(leaves) == 1:
        return leaves[0]
    half = 1 << (len(leaves) - 1).bit_length() - 1
    return hashlib.sha256(b"\1" + root(leaves[:half]) + root(leaves[half:])).digest()


@pytest.fixture
def signed(ledger, tmp_path):
    """The checkpoint of four entries."""
    generate_key("example.com/synthetic", tmp_path / "key")
    ledger.append_many(map(loops.goal, "abcd"))
    return ledger.checkpoint(tmp_path / "key")


def consistency(ledger, old_size):
    return [*map(base64.b64decode, clerk_of(ledger).read(prove.consistency, old_size=old_size).proof)]


def test_a_checkpoint_is_shown_to_extend_every_earlier_size(ledger, signed, tmp_path):
    a, b, c, d = (bytes.fromhex(row["hash"]) for row in forger.read(tmp_path / "evidence.db"))

    proofs = [consistency(ledger, size) for size in range(5)]

    assert proofs == [[], [b, root([c, d])], [root([c, d])], [c, d, root([a, b])], []]
    for size in (-1, 5):
        with pytest.raises(UsageError, match="from 0 to the checkpoint's 4"):
            consistency(ledger, size)


def test_a_log_that_was_cut_below_its_checkpoint_proves_nothing(ledger, signed, tmp_path):
    forger.sql(tmp_path / "evidence.db", "DELETE FROM events WHERE seq = 4")

    for ask in (lambda: ledger.prove(4), lambda: consistency(ledger, 0)):
        with pytest.raises(Tampered, match="cut off"):
            ask()


def test_no_proof_is_made_against_a_checkpoint_without_a_signature(ledger, signed):
    with pytest.raises(Malformed, match="the checkpoint"):
        ledger.prove(1, checkpoint=signed.partition("\n\n")[0] + "\n\nunsigned\n")


def test_the_redaction_of_one_entry_does_not_excuse_changed_data_in_another(ledger, signed, tmp_path):
    ledger.redact(2, "/objective", reason="A secret")
    forger.sql(tmp_path / "evidence.db", "UPDATE events SET data = '{}' WHERE seq = 1")

    with pytest.raises(TamperedEntry, match="entry 1 has data"):
        ledger.prove(1)


def test_only_the_record_of_a_redaction_excuses_changed_data(ledger, signed, tmp_path):
    rows = forger.read(tmp_path / "evidence.db")
    forger.edit(rows[0], objective="Something easier")
    cover = {"name": "trial", "data_hash": forger.salted(rows[0])}
    rows.append(forger.following(rows[-1], "cohort.registered", cover, run=None))
    forger.write(tmp_path / "evidence.db", forger.rechained(rows, keep_data_hashes=[1]))

    with pytest.raises(TamperedEntry, match="entry 1 has data"):
        ledger.prove(1)
