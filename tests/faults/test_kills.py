"""SIGKILL at any moment loses no acknowledged event, shows no half batch, and lets a retry add no duplicate.

KILL_ROUNDS sets how many writers are killed, and KILL_SEED the moments.
"""

import os
import random
import runpy
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

from evidence_ledger import Ledger
from support import forger, loops

VICTIM = Path(__file__).with_name("victim.py")
ROUNDS = int(os.environ.get("KILL_ROUNDS", "4"))
KILLS_PER_LEDGER = 20
batch, append, attachments = map(runpy.run_path(str(VICTIM)).get, ("batch", "append", "attachments"))


def start(job, path, argument):
    return subprocess.Popen([sys.executable, VICTIM, job, path, argument], stdout=subprocess.PIPE, bufsize=0)


def killed_at(job, path, statement):
    with start(job, path, statement) as victim:
        assert victim.wait(120) == -signal.SIGKILL


def kill_writers(path, prefixes, chance):
    """Starts them together, kills each at a random moment, and gives the lines that they had printed."""
    victims = [start("write", path, prefix) for prefix in prefixes]
    try:
        said = [victim.stdout.readline() for victim in victims]
        for victim in victims:
            time.sleep(chance.uniform(0, 0.25))
            victim.kill()
    finally:
        for victim in victims:
            victim.kill()
        rest = [victim.communicate()[0] for victim in victims]
    assert [victim.returncode for victim in victims] == [-signal.SIGKILL] * len(victims)
    return [line.split() for line in b"".join(map(bytes.__add__, said, rest)).decode().splitlines()]


def check(path, lines, totals):
    sent = [line[1] for line in lines if line[0] == "sending"]
    receipts = {line[1]: (int(line[2]), line[3]) for line in lines if line[0] == "acknowledged"}
    with Ledger.open(path) as ledger:
        ledger.append(loops.goal("after-" + sent[0]))  # a dead writer holds no lock
        stored = {entry.id: (entry.seq, entry.hash) for entry in ledger.log()}
        size = len(stored)
        for name in sent:
            events = batch(name)
            found = [stored[event["id"]] for event in events if event["id"] in stored]
            assert len(found) in (0, len(events)), f"half of the batch {name} is visible"
            if name in receipts:
                assert found[-1:] == [receipts[name]], f"the acknowledged batch {name} is lost"
                totals["acknowledged events"] += len(events)
                continue
            retried = [(receipt.seq, receipt.hash) for receipt in append(ledger, name)]
            assert not found or retried == found, f"the retry of {name} was stored again"
            size += len(events) - len(found)
            totals["batches stored but not acknowledged" if found else "batches rolled back"] += 1
        audit = ledger.verify()
        assert (audit.entries, audit.attachments.withheld) == (size, 0), "an entry lacks its attachments"
        totals["attachments kept"] += sum(len(attachments(name) or ()) for name in sent)


def test_writers_killed_at_random_moments_lose_and_duplicate_nothing(tmp_path):
    chance, totals = random.Random(os.environ.get("KILL_SEED", "1")), Counter()
    for first in range(0, ROUNDS, KILLS_PER_LEDGER):  # a new ledger, so that some kills hit its creation
        path, last = tmp_path / f"{first}.db", min(first + KILLS_PER_LEDGER, ROUNDS)
        for number in range(first, last, 2):
            prefixes = [f"w{n}" for n in range(number, min(number + 2, last))]
            check(path, kill_writers(path, prefixes, chance), totals)
            totals["writers killed"] += len(prefixes)
        with Ledger.open(path) as ledger:
            totals["entries replayed"] += ledger.replay().entries
        path.unlink()
    assert totals["writers killed"] == ROUNDS
    print("\n" + ", ".join(f"{count} {what}" for what, count in totals.items()))
    print("0 events lost, 0 half batches, 0 duplicates")


@pytest.mark.parametrize("statement", ["CREATE TRIGGER events_no_replace", "CREATE TABLE loops"])
def test_a_kill_during_creation_leaves_a_ledger_that_the_next_write_finishes(shell, tmp_path, statement):
    killed_at("append", tmp_path / "evidence.db", statement)
    assert shell("append", "-", stdin=loops.goal()).json["seq"] == 1
    shell("replay")


@pytest.mark.parametrize("last", ["CREATE TABLE _tokens", "PRAGMA application_id ="])
def test_a_kill_during_a_migration_leaves_the_old_ledger(shell, tmp_path, last):
    path = tmp_path / "evidence.db"
    shell("append", "-", stdin=loops.complete_loop())
    for statement in (
        "DROP TABLE _tree",
        "DROP TABLE _tokens",
        "DROP TABLE _attachments",
        "DELETE FROM _sqlite_migrations WHERE name > '002'",
        "PRAGMA user_version = 10001",
    ):
        forger.sql(path, statement)
    killed_at("append", path, last)
    assert forger.sql(path, "SELECT name FROM sqlite_schema WHERE name = '_tree'") == []
    assert shell("verify", "--json").json["entries"] == 4
    assert shell("append", "-", stdin=loops.goal("next")).json["seq"] == 5
    shell("replay")


def test_a_kill_during_a_rebuild_leaves_the_old_projections(shell, tmp_path):
    shell("append", "-", stdin=loops.complete_loop())
    killed_at("rebuild", tmp_path / "evidence.db", "INSERT INTO loops")
    shell("gate")
    shell("replay")


@pytest.mark.parametrize(("statement", "redactions"), [("INSERT INTO events", 0), ("VACUUM", 1)])
def test_a_killed_redaction_is_whole_or_absent_and_a_retry_finishes_it(
    shell, tmp_path, statement, redactions
):
    shell("append", "-", stdin=loops.goal(objective="a synthetic secret"))
    killed_at("redact", tmp_path / "evidence.db", statement)
    assert len(shell("replay", "--json").json["redactions"]) == redactions
    assert shell("redact", 1, "/objective", "--reason", "a leak", "--json").json["seq"] == 2
    assert not any(b"synthetic secret" in file.read_bytes() for file in tmp_path.iterdir())


@pytest.mark.parametrize("statement", ["'large', 3,", "INSERT INTO events", "INSERT INTO loops"])
def test_a_writer_that_is_killed_leaves_neither_an_entry_nor_its_attachments(shell, tmp_path, statement):
    shell("append", "-", stdin=loops.goal())
    killed_at("attach", tmp_path / "evidence.db", statement)
    assert forger.sql(tmp_path / "evidence.db", "SELECT count(*) FROM _attachments") == [(0,)]
    assert shell("replay", "--json").json["entries"] == 1


@pytest.mark.parametrize(("statement", "erased"), [("INSERT INTO events", 0), ("VACUUM", 1)])
def test_a_killed_erasure_is_whole_or_absent_and_a_retry_finishes_it(shell, tmp_path, statement, erased):
    with Ledger.open(tmp_path / "evidence.db") as ledger:
        append(ledger, "attached-2")
    killed_at("erase", tmp_path / "evidence.db", statement)
    assert shell("replay", "--json").json["attachments"] == {
        "present": 2 - erased,
        "erased": erased,
        "withheld": 0,
    }
    shell("redact", "--text", "attached-2attached", "--reason", "a leak")
    assert not any(b"attached-2attached" in file.read_bytes() for file in tmp_path.iterdir())
