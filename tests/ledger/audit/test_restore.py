"""`restore` stores the very export that it replayed, and loses no entry."""

import os

import pytest

from evidence_ledger import Ledger, UsageError
from evidence_ledger.ledger.audit import export
from support import forger, loops
from support import rows as synthetic
from support.places import content, place  # noqa: F401


def exported(path, *events):
    return forger.as_export(path, synthetic.logged(*events))


@pytest.fixture
def meanwhile(monkeypatch):
    """Does something once `restore` has read the export for the first time."""

    def arrange(act):
        read, acts = export.read, [act]

        def reading(stream):
            yield from read(stream)
            if acts:
                acts.pop()()

        monkeypatch.setattr(export, "read", reading)

    return arrange


def test_an_export_is_restored_from_a_pipe(ledger, tmp_path):
    reading, writing = os.pipe()
    os.write(writing, exported(tmp_path / "export", loops.goal()).read_bytes())
    os.close(writing)

    with open(reading):
        restored = ledger.restore(f"/dev/fd/{reading}")

    assert restored.head == ledger.verify().head
    assert "claim.projections" in loops.codes(restored.shown)


def test_an_export_that_changes_after_its_replay_is_not_restored(ledger, tmp_path, meanwhile):
    path = exported(tmp_path / "export", loops.goal())
    meanwhile(lambda: exported(path, loops.route("complete")))

    with pytest.raises(UsageError, match="changed while it was read"):
        ledger.restore(path)
    assert ledger.append(loops.goal()).seq == 1


def test_a_ledger_that_gains_an_entry_during_a_restore_keeps_it(ledger, tmp_path, meanwhile):
    meanwhile(lambda: ledger.append(loops.goal("mine")))

    with pytest.raises(UsageError, match="has 1 entries"):
        ledger.restore(exported(tmp_path / "export", loops.goal()))
    assert ledger.status("mine").loop.status == "active"


def test_a_ledger_is_restored_from_another_with_its_attachments(place, tmp_path):  # noqa: F811
    receipt = place.direct.append(loops.goal(), {"file": b"bytes"})

    with Ledger.open(tmp_path / "new.db") as new:
        assert new.restore(place.location).head == receipt.hash
        assert content(new, 1, "file") == b"bytes"
        assert new.append(loops.output()).seq == 2
