"""Making a key, and signing a checkpoint with it."""

import os

import pytest

from evidence_ledger import Unavailable, UsageError, generate_key
from evidence_ledger.ledger.audit import sign
from support import forger, loops


@pytest.mark.parametrize(
    "folder", [pytest.param("absent", id="no such folder"), pytest.param("file", id="a file in its place")]
)
def test_a_key_needs_a_folder(tmp_path, folder):
    (tmp_path / "file").touch()

    with pytest.raises(UsageError, match="cannot write"):
        generate_key("example.com/synthetic", tmp_path / folder / "key")


def test_a_key_is_whole_on_the_disk_or_absent(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(sign.os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor)))
    generate_key("example.com/synthetic", tmp_path / "key")
    assert synced == [(tmp_path / "key").stat(), tmp_path.stat()]

    monkeypatch.setattr(sign.os, "fsync", lambda _: os.fstat(-1))
    with pytest.raises(Unavailable, match="cannot write"):
        generate_key("example.com/synthetic", tmp_path / "lost")
    assert not (tmp_path / "lost").exists()


def test_a_checkpoint_needs_a_key_file_and_leaves_what_a_proof_needs(ledger, tmp_path):
    ledger.append_many(loops.goal(str(number)) for number in range(256))
    with pytest.raises(UsageError, match="`keygen` wrote"):
        ledger.checkpoint(tmp_path / "key")
    generate_key("example.com/synthetic", tmp_path / "key")

    ledger.checkpoint(tmp_path / "key")

    assert sorted(forger.sql(tmp_path / "evidence.db", "SELECT node FROM _tree")) == [
        ("8/0",),
        ("checkpoint",),
    ]
