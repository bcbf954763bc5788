"""An export stands alone, and only a good one is restored."""

import json

import pytest

from support import forger, loops
from support.saving import SAVED


@pytest.fixture
def export(shell, path):
    return shell("export").out


def test_an_export_has_every_column_with_data_as_a_string(path, export):
    assert [json.loads(line) for line in export.splitlines()] == forger.read(path)


@pytest.mark.parametrize("saved", SAVED)
def test_an_export_saved_by_any_tool_replays_and_restores(shell, path, export, saved):
    path.with_name("log.jsonl").write_bytes(SAVED[saved](export))
    assert shell("replay", "log.jsonl", "--json").json["entries"] == 6
    shell("restore", "log.jsonl", "--ledger", "new.db")
    assert forger.read(path.with_name("new.db")) == forger.read(path)


@pytest.mark.slow
def test_a_restored_ledger_has_the_same_verdicts_and_goes_on(shell, export, kept):
    shell.spawn("restore", "-", "--ledger", "new.db", stdin=export)
    assert shell("runs", "--json", "--ledger", "new.db").json == shell("runs", "--json").json
    assert shell("append", "-", "--ledger", "new.db", stdin=loops.goal("third")).json["seq"] == 7
    assert shell("replay", "new.db", *kept, "--json").json["beyond_checkpoint"] == 1


def test_restore_leaves_a_ledger_with_entries_alone(shell, path, export):
    assert "has 6 entries" in shell("restore", "-", stdin=export, code=2).err
    assert shell("export").out == export


DAMAGE = {
    "changed data": (lambda text: text.replace("Fixed", "Broke", 1), 2),
    "a line cut short": (lambda text: text[:-20], 6),
    "a line left out": (lambda text: text.split("\n", 1)[1], 1),
    "a log given twice": (lambda text: text * 2, 7),
    "a changed type": (lambda text: text.replace('"seq":1,', '"seq":"1",'), 1),
    "a float for an integer": (lambda text: text.replace('"seq":3,', '"seq":3.0,'), 3),
    "a list for a name": (lambda text: text.replace('"type":"goal.created"', '"type":[]'), 1),
    "a duplicate key": (lambda text: text.replace('"seq":3,', '"run":"x","seq":3,'), 3),
    "a key left out": (lambda text: text.replace('"v":1,', "", 1), 1),
    "a key of its own": (lambda text: text.replace('"seq":3,', '"approved":true,"seq":3,'), 3),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_export_is_named_and_creates_no_ledger(shell, export, damage, tmp_path):
    spoil, seq = DAMAGE[damage]
    assert shell("verify", "-", "--json", stdin=spoil(export), code=3).json["seq"] == seq
    shell("restore", "-", "--ledger", "new.db", stdin=spoil(export), code=3)
    assert not list(tmp_path.glob("new.db*"))


def test_a_well_hashed_export_that_breaks_a_rule_is_not_restored(shell, path):
    rows = forger.read(path)
    del rows[2]  # the evaluation
    export = forger.as_export(path.with_name("forged.jsonl"), forger.rechained(rows))
    assert "entry 3 is well hashed" in shell("restore", export, "--ledger", "new.db", code=3).err
    assert not path.with_name("new.db").exists()


@pytest.mark.parametrize(
    "content", [b"", b"\n", b"hello", b"[]", b"\xff\x00\x01", b'{"type": "goal.created"}']
)
def test_a_file_that_is_no_export_is_bad_input(shell, content):
    assert "standard input" in shell("verify", "-", stdin=content, code=2).err


def test_a_value_that_is_not_text_stops_an_export(shell, path):
    forger.sql(path, "UPDATE events SET run = CAST(run AS BLOB) WHERE seq = 3")
    assert "entry 3" in shell("export", code=3).err
