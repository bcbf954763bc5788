"""The audit of attachments: in a ledger, in an export's folder, and through a service."""

from dataclasses import astuple
from hashlib import sha256

import pytest

from evidence_ledger import Ledger, Tampered, TamperedEntry, UsageError, replay_export, verify_export
from evidence_ledger.ledger.attachments import PART
from support import forger, loops
from support.places import content, place, states, store  # noqa: F401

# ruff: noqa: F811

OUTPUT = b"a" * PART + b"1 failed"


def fill(ledger):
    ledger.append(loops.goal(), attachments={"prompt": b"my password is hunter2"})
    ledger.append(loops.output(), attachments={"../output": OUTPUT, "empty": b""})


def exported(ledger, folder, name="log"):
    (folder / name).write_bytes(b"".join(ledger.export(attachments=folder / f"{name}-files")))
    return folder / name, folder / f"{name}-files"


def test_each_is_checked_or_counted(place):
    fill(place.ledger)
    audit = place.ledger.verify()
    assert astuple(audit.attachments) == (3, 0, 0)
    assert "claim.attachments" in loops.codes(audit.shown)

    place.direct.redact_text("hunter2", reason="a leak", repo="/")
    place.sql("DELETE FROM _attachments WHERE name = 'empty'")

    audit = place.ledger.replay()
    assert astuple(audit.attachments) == (1, 1, 1)
    assert "claim.attachments" in loops.codes(audit.not_shown)


@pytest.mark.parametrize(
    "damage",
    [
        ("UPDATE _attachments SET bytes = ? WHERE part = 2", b"0 failed"),
        ("UPDATE _attachments SET bytes = ? WHERE seq = 2 AND part = 0", bytes(16)),
        ("DELETE FROM _attachments WHERE part = 2",),
        ("DELETE FROM _attachments WHERE name = '../output' AND part = 0",),
        ("UPDATE _attachments SET part = 9 WHERE seq = 2 AND part = 1",),
        ("INSERT INTO _attachments VALUES (2, 'empty', 1, ?)", b"more"),
    ],
    ids=["content", "salt", "cut", "no salt", "reordered", "longer"],
)
def test_an_altered_one_is_tampering_at_its_entry(store, tmp_path, damage):
    fill(store.ledger)
    store.sql(*damage)
    for audit in (store.ledger.verify, store.ledger.replay, lambda: store.ledger.replay(rebuild=True)):
        with pytest.raises(TamperedEntry) as raised:
            audit()
        assert raised.value.seq == 2
    with pytest.raises(Tampered):
        exported(store.ledger, tmp_path)
    assert not list(tmp_path.glob("*files*")) + list(tmp_path.glob(".*"))
    with pytest.raises(Tampered):
        store.ledger.redact_text("absent", reason="a test", repo="/")


def test_a_service_tells_its_auditor_which_entry(place):
    fill(place.ledger)
    place.sql("UPDATE _attachments SET bytes = ? WHERE part = 2", b"0 failed")
    with pytest.raises(TamperedEntry, match=r"^entry 2 has an attachment '\.\./output'"):
        place.ledger.verify()


def test_a_part_that_is_not_bytes_is_tampering(ledger, tmp_path):
    fill(ledger)
    forger.sql(tmp_path / "evidence.db", "UPDATE _attachments SET bytes = '1 failed' WHERE part = 2")
    with pytest.raises(TamperedEntry):
        ledger.verify()


@pytest.mark.parametrize("row", [(1, "other"), (7, "prompt"), (-1, "prompt")])
def test_a_row_that_no_entry_names_is_tampering(store, row):
    fill(store.ledger)
    store.sql("INSERT INTO _attachments VALUES (?, ?, 0, ?)", *row, b"planted")
    with pytest.raises(Tampered, match="does not name"):
        store.ledger.verify()


def test_one_that_is_still_there_after_its_erasure_is_tampering(store):
    fill(store.ledger)
    rows = store.sql("SELECT seq, name, part, bytes FROM _attachments WHERE seq = 1")
    store.ledger.redact_text("hunter2", reason="a leak", repo="/")
    for row in rows:
        store.sql("INSERT INTO _attachments VALUES (?, ?, ?, ?)", *row)
    with pytest.raises(TamperedEntry, match="says was erased"):
        store.ledger.verify()


@pytest.mark.parametrize(
    "listed",
    [
        [],
        {},
        {"a": {"digest": "../" * 20 + "file", "size": 0}},
        {"a": {"digest": "0" * 64 + "\n", "size": 0}},
        {"a": {"digest": "0" * 64, "size": -1}},
        {"a": {"digest": "0" * 64, "size": 2**63}},
        {"a": {"digest": "0" * 64, "size": 0, "salt": ""}},
        {"a\n": {"digest": "0" * 64, "size": 0}},
    ],
)
def test_a_list_that_the_ledger_never_writes_is_tampering(ledger, tmp_path, listed):
    ledger.append(loops.goal())
    rows = forger.read(tmp_path / "evidence.db")
    forger.edit(rows[0], _resolved={"attachments": listed})
    with pytest.raises(TamperedEntry, match="never writes"):
        verify_export(forger.as_export(tmp_path / "log", forger.rechained(rows)))


def test_no_entry_of_earlier_rules_has_any(ledger, tmp_path):
    ledger.append(loops.goal(), attachments={"a": b""})
    rows = [row | {"rules": 2} for row in forger.read(tmp_path / "evidence.db")]
    with pytest.raises(TamperedEntry, match="_resolved"):
        replay_export(forger.as_export(tmp_path / "log", forger.rechained(rows)))


@pytest.mark.parametrize("erased", [[{"seq": 1, "digest": "0" * 64}], [{"seq": 2**63, "digest": ""}], "all"])
def test_an_erasure_of_what_never_was_is_tampering(ledger, tmp_path, erased):
    fill(ledger)
    rows = forger.read(tmp_path / "evidence.db")
    rows.append(
        forger.following(rows[-1], "attachments.erased", {"attachments": erased, "reason": "x"}, run=None)
    )
    with pytest.raises(TamperedEntry, match="entry 3"):
        verify_export(forger.as_export(tmp_path / "log", forger.rechained(rows)))


def test_an_export_carries_them_in_a_folder_of_files_named_by_their_hashes(place, tmp_path, caplog):
    fill(place.ledger)
    log, folder = exported(place.ledger, tmp_path)

    assert caplog.messages == []
    assert [sha256(file.read_bytes()).hexdigest() == file.name for file in folder.iterdir()] == [True] * 3
    assert astuple(replay_export(log, attachments=folder).attachments) == (3, 0, 0)
    assert astuple(verify_export(log).attachments) == (0, 0, 3)
    with pytest.raises(UsageError, match="never overwritten"):
        exported(place.ledger, tmp_path)


def test_an_export_says_what_it_left_out(ledger, tmp_path, caplog):
    fill(ledger)
    ledger.redact_text("hunter2", reason="a leak", repo="/")
    list(ledger.export())
    forger.sql(tmp_path / "evidence.db", "DELETE FROM _attachments WHERE name = 'empty'")
    exported(ledger, tmp_path)
    assert "leaves out 2 attachments. `backup` keeps them" in caplog.messages[0]
    assert "leaves out 1 attachment, since the ledger lacks" in caplog.messages[1]


def test_a_restore_takes_them_from_the_folder_but_brings_back_none_that_was_erased(store, tmp_path):
    with Ledger.open(tmp_path / "first.db") as first:
        fill(first)
        _, older = exported(first, tmp_path, "before")
        first.redact_text("hunter2", reason="a leak", repo="/")
        log, _ = exported(first, tmp_path)

    assert astuple(store.ledger.restore(log, attachments=older).attachments) == (2, 1, 0)

    assert states(store.ledger, 1) == {"prompt": "erased"}
    assert content(store.ledger, 2, "../output") == OUTPUT
    assert astuple(store.ledger.replay().attachments) == (2, 1, 0)


@pytest.mark.parametrize("changed", [b"", b"x"])
def test_an_altered_file_restores_nothing(ledger, tmp_path, changed):
    fill(ledger)
    log, folder = exported(ledger, tmp_path)
    (folder / ledger.attachments(1)[0].digest).write_bytes(changed)
    with Ledger.open(tmp_path / "new.db") as new, pytest.raises(TamperedEntry, match="'prompt'"):
        new.restore(log, attachments=folder)
    assert not (tmp_path / "new.db").exists()


def test_a_backup_keeps_them(ledger, tmp_path):
    fill(ledger)
    ledger.backup(tmp_path / "copy.db")
    with Ledger.open(tmp_path / "copy.db") as copy:
        assert content(copy, 2, "../output") == OUTPUT
