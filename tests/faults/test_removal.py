"""A ledger's files are removed, replaced, renamed or copied while it is open."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress

import pytest

from evidence_ledger import Ledger, LedgerError, Unavailable, verify_export
from evidence_ledger.ledger.stores.sqlite import side_files
from support import loops
from support.git import Repository
from support.processes import Forked


@pytest.fixture
def path(ledger, tmp_path):
    """Of a ledger that is open, with one entry that is only in its WAL."""
    ledger.append(loops.goal("first"))
    return tmp_path / "evidence.db"


def runs(path):
    with Ledger.open(path) as ledger:
        ledger.replay()
        return [entry.run for entry in ledger.log()]


def elsewhere(shell, run, code=0):
    """Appends from another process, which then closes the ledger."""
    shell.env["EVIDENCE_LEDGER_WAIT"] = "0.1"
    return shell.spawn("append", "-", stdin=loops.goal(run), code=code)


@pytest.mark.parametrize("how", ["git clean", "rm", "rm -r"])
def test_a_removed_ledger_gives_no_receipt_and_no_answer(ledger, path, how):
    if how == "git clean":
        Repository.init(path.parent).git("clean", "-fdx")
    else:
        path.unlink() if how == "rm" else shutil.rmtree(path.parent)
    for use in (lambda: ledger.append(loops.goal()), ledger.runs, lambda: ledger.append(loops.goal())):
        with pytest.raises(Unavailable, match="was removed"):
            use()
    with Ledger.open(path) as again:
        assert again.append(loops.goal("new")).seq == 1
    assert runs(path) == ["new"]


def test_a_removal_during_a_write_gives_no_receipt(ledger, path):
    def events():
        yield from (loops.goal(f"r{number}") for number in range(1001))
        path.unlink()

    with pytest.raises(Unavailable, match="was removed"):
        ledger.append_many(events())


def test_a_stashed_ledger_is_not_mixed_with_the_wal_of_the_one_that_it_replaced(shell, ledger, path):
    ledger.close()
    repo = Repository.init(path.parent)
    repo.commit()
    ledger.append(loops.goal("stashed"))
    ledger.close()
    ledger.append(loops.goal("in the WAL"))
    repo.git("stash")
    assert "removed or replaced" in elsewhere(shell, "too soon", code=4).err
    with pytest.raises(Unavailable, match="was removed"):
        ledger.append(loops.goal())
    assert shell("append", "-", stdin=loops.goal("next")).json["seq"] == 2
    assert runs(path) == ["first", "next"]


def test_a_renamed_ledger_takes_its_last_entries_with_it(ledger, path):
    moved = path.rename(path.with_name("moved.db"))
    ledger.close()
    assert runs(moved) == ["first"]


@pytest.mark.parametrize("parts", [["-wal"], ["-shm"], ["-wal", "-shm", "-lock", "-turnstile"]])
def test_removed_side_files_cost_nothing_while_their_writer_lives(shell, ledger, path, parts):
    for part in parts:
        os.unlink(f"{path}{part}")
    elsewhere(shell, "too soon", code=4)
    assert ledger.append(loops.goal("second")).seq == 2
    assert runs(path) == ["first", "second"]


def read_as_export(path, _):
    with suppress(LedgerError):
        verify_export(path)


def copy_folder(path, target):
    shutil.copytree(path.parent, target / "copy")


@pytest.mark.slow
@pytest.mark.parametrize("read", [shutil.copy, copy_folder, read_as_export])
def test_reading_the_file_in_the_process_that_has_it_open_loses_nothing(
    shell, ledger, path, read, tmp_path_factory
):
    read(path, tmp_path_factory.mktemp("copies"))
    receipts = [elsewhere(shell, "theirs").json["seq"], ledger.append(loops.goal("ours")).seq]
    receipts.append(elsewhere(shell, "theirs again").json["seq"])
    ledger.close()
    assert (receipts, runs(path)) == ([2, 3, 4], ["first", "theirs", "ours", "theirs again"])


@pytest.mark.slow
def test_a_read_keeps_its_snapshot_though_its_process_copies_the_files(shell, ledger, path, tmp_path_factory):
    ledger.append_many(loops.goal(f"r{number}", objective="x" * 3000) for number in range(20))
    ledger.close()
    before = path.read_bytes()
    reading = ledger.log()
    next(reading)
    copy_folder(path, tmp_path_factory.mktemp("copies"))
    shell.spawn("append", "-", stdin=loops.goal(objective="x" * 5_000_000))  # which is due a checkpoint
    assert path.read_bytes() == before
    assert len(list(reading)) == 20


def test_closing_leaves_the_locks_of_the_programs_own_connection(shell, ledger, path):
    with closing(sqlite3.connect(path)) as own:
        own.execute("SELECT count(*) FROM events").fetchall()
        ledger.close()
        elsewhere(shell, "theirs")
        assert os.path.exists(f"{path}-wal")


def test_opening_and_closing_beside_a_live_connection_leaks_no_descriptors(ledger, path):
    with closing(sqlite3.connect(path)) as own:
        own.execute("SELECT count(*) FROM events").fetchall()
        counts = []
        for number in range(5):
            ledger.append(loops.goal(f"r{number}"))
            ledger.close()
            counts.append(len(os.listdir("/dev/fd")))
    assert counts == sorted(counts, reverse=True)


def test_a_system_without_our_locks_notices_and_keeps_the_other_writers_entry(shell, tmp_path, monkeypatch):
    """Such as macOS, simulated."""

    def write():
        monkeypatch.setattr(side_files, "_can_lock", lambda _: False)
        with Ledger.open(tmp_path / "evidence.db") as ledger:
            ledger.append(loops.goal("first"))
            (tmp_path / "evidence.db").read_bytes()
            elsewhere(shell, "theirs")
            ledger.append(loops.goal("ours"))

    with pytest.raises(Unavailable, match="start this program again"):
        Forked(write).result()
    assert runs(tmp_path / "evidence.db") == ["first", "theirs"]
