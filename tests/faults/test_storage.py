"""A full disk, a read-only folder, a damaged or foreign file, and a clock that steps back."""

import json
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pytest

from evidence_ledger import Ledger, Unavailable, UsageError
from evidence_ledger.ledger.ledger import clerk_of
from support import forger, loops
from support.shell import BIN

MANY = [loops.goal(f"run-{number}", id=f"id-{number}", objective="x" * 2000) for number in range(200)]

# Root may write anywhere, so the commands run as nobody. Their code is loaded first, by a rehearsal on
# the original, since nobody may be unable to read the checkout.
AS_NOBODY = """
import json, os, sys
from support.shell import Shell
original, copy, commands = json.loads(sys.argv[1])
for command in commands:
    Shell(original)(*command, code=None)
os.chdir(copy)
if os.getuid() == 0:
    os.setgid(65534), os.setuid(65534)
print(json.dumps([vars(Shell(copy)(*command, code=None)) for command in commands]))
"""


@pytest.fixture
def path(shell, tmp_path):
    shell("append", "-", stdin=loops.complete_loop())
    return tmp_path / "evidence.db"


def test_a_full_disk_records_nothing_and_the_retry_succeeds(ledger):
    ledger.append(loops.goal())
    (connection,) = clerk_of(ledger).backend.store._pool._idle
    connection.execute("PRAGMA max_page_count = 1")  # which SQLite raises to the present size
    with pytest.raises(Unavailable, match="the disk is full"):
        ledger.append_many(MANY)
    assert ledger.replay().entries == 1
    connection.execute("PRAGMA max_page_count = 100000")
    assert [receipt.seq for receipt in ledger.append_many(MANY)] == list(range(2, 202))
    ledger.replay()


@pytest.mark.parametrize("room", [0, 200_000])
def test_a_file_that_cannot_grow_exits_4_and_acknowledges_nothing(shell, path, room):
    path.with_name("many.json").write_text(json.dumps(MANY))
    done = subprocess.run(
        [BIN / "evidence-ledger", "append", "many.json"],
        cwd=path.parent,
        capture_output=True,
        text=True,
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert (done.returncode, done.stdout) == (4, ""), done.stderr
    assert "disk" in done.stderr
    assert shell("replay", "--json").json["entries"] == 4
    assert shell("append", "many.json").lines[-1]["seq"] == 204


@pytest.mark.slow
@pytest.mark.parametrize("parts", [("",), ("", "-wal"), ("", "-wal", "-shm")])
def test_a_read_only_copy_is_audited_and_a_write_to_it_exits_4(ledger, path, parts):
    if "-wal" in parts:  # copied while in use, with its last entry still in the WAL
        ledger.append(loops.goal("late"))
    reads = [
        ["replay", "--json"],
        ["export"],
        ["gate", "--run", "r"],
        ["query", "SELECT count(*) FROM events"],
    ]
    writes = [["loop", "start", "--run", "new", "Fix it"], ["replay", "--rebuild"]]
    with tempfile.TemporaryDirectory() as copy:
        for part in parts:
            Path(shutil.copy(f"{path}{part}", copy)).chmod(0o444)
        os.chmod(copy, 0o555)
        done = subprocess.run(
            [sys.executable, "-c", AS_NOBODY, json.dumps([str(path.parent), copy, reads + writes])],
            env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])},
            capture_output=True,
        )
        assert done.returncode == 0, done.stderr.decode()
        assert len(os.listdir(copy)) == len(parts)
    answers = json.loads(done.stdout)
    assert [answer["code"] for answer in answers] == [0, 0, 0, 0, 4, 4], answers
    assert json.loads(answers[0]["out"])["entries"] == 4 + ("-wal" in parts)


@pytest.mark.parametrize("kept", [0.001, 0.1, 0.5, 0.99])
def test_a_truncated_file_exits_3_and_is_left_as_it_is(shell, path, kept):
    shell("append", "-", stdin=MANY)
    content = path.read_bytes()
    path.write_bytes(content := content[: int(len(content) * kept)])
    for command in (["verify"], ["replay"], ["export"], ["status"], ["append", "-"]):
        assert "damaged or cut short" in shell(*command, stdin=loops.goal("new"), code=3).err
    assert path.read_bytes() == content


def text_file(path):
    path.write_text("These are somebody's notes.\n" * 100)


def other_database(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE events (name TEXT)")


def newer(step):
    def make(path):
        with Ledger.open(path) as ledger:
            ledger.append(loops.goal())
        ((version,),) = forger.sql(path, "PRAGMA user_version")
        forger.sql(path, f"PRAGMA user_version = {version + step}")

    return make


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (text_file, "not a SQLite file"),
        (other_database, "another program's database"),
        (newer(1), "newer release"),
        (newer(10_000), "newer release"),
    ],
)
def test_a_file_that_is_not_ours_exits_2_untouched(shell, tmp_path, make, named):
    make(path := tmp_path / "evidence.db")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for command in (["verify"], ["replay", "--rebuild"], ["status"], ["append", "-"]):
        assert named in shell(*command, stdin=loops.goal("new"), code=2).err
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE events SET recorder = 'x'",
        "DELETE FROM events",
        "DELETE FROM events WHERE seq = 4",
        "INSERT OR REPLACE INTO events SELECT v, rules, seq, 'new', {rest} FROM events WHERE seq = 2",
        "INSERT OR REPLACE INTO events SELECT v, rules, 5, id, {rest} FROM events WHERE seq = 2",
        "INSERT INTO events SELECT * FROM events WHERE seq = 2 ON CONFLICT DO UPDATE SET data = ''",
    ],
)
def test_the_guards_stop_an_accident(path, statement):
    before = forger.read(path)
    with closing(sqlite3.connect(path)) as db, pytest.raises(sqlite3.IntegrityError, match="append-only"):
        db.execute(statement.format(rest=", ".join(list(before[0])[4:])))
    assert forger.read(path) == before


def test_recorded_times_rise_when_the_clock_steps_back(shell, path, monkeypatch):
    last_year = time.time_ns() - 365 * 86_400 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: last_year)
    shell("append", "-", stdin=loops.complete_loop("a"))
    shell("append", "-", stdin=loops.goal("b"))
    recorded = [row["recorded_at"] for row in forger.read(path)]
    assert recorded == sorted(set(recorded))
    assert shell("replay", "--json").json["entries"] == 9


@pytest.mark.parametrize("sql", ["COMMIT", "BEGIN IMMEDIATE", "PRAGMA user_version", "VACUUM INTO 'copy.db'"])
def test_a_query_cannot_reuse_a_statement_that_a_write_prepared(ledger, sql):
    ledger.append(loops.goal())
    with pytest.raises(UsageError):
        ledger.query(sql)
    assert ledger.append(loops.output()).seq == 2
