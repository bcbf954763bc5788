"""`replay` catches edited projections, and well-hashed entries that the write path would not have made."""

import json
import sqlite3
from contextlib import closing

import pytest

from support import forger, loops


def codes(claims):
    return [claim["code"] for claim in claims]


def test_an_honest_log_replays_without_a_write(shell, path):
    before = path.read_bytes()
    report = shell("replay", "--json").json
    assert codes(report["shown"]) == ["claim.chain", "claim.rules", "claim.refusals", "claim.projections"]
    assert report["warnings"] == []
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("UPDATE loops SET status = 'complete' WHERE run = 'other'", "status of the row 'other'"),
        ("UPDATE loops SET state = replace(state, 'login', 'logout')", "state of the row"),
        ("UPDATE loops SET state = 'nonsense'", "state of the row"),
        ("UPDATE loops SET objective = CAST(x'ff' AS TEXT)", "loops is missing, or cannot be read"),
        ("DELETE FROM loops WHERE run = 'other'", "lacks the row 'other'"),
        ("INSERT INTO loops (run, state) VALUES ('planted', '{}')", "has a row 'planted'"),
        ("DELETE FROM _loop_parts", "_loop_parts lacks"),
        ("DROP TABLE shadow_scores", "shadow_scores is missing"),
        ("DROP VIEW runs", "the view runs"),
    ],
)
def test_an_edited_projection_is_caught_and_mended(shell, path, statement, named):
    honest = shell("runs", "--json").json
    forger.sql(path, statement)
    shell("verify")
    assert named in shell("replay", code=3).err
    shell("replay", "--rebuild")
    shell("replay")
    assert shell("runs", "--json").json == honest


def test_an_index_that_hides_an_entry_is_caught_and_mended(shell, path):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(
            """DROP INDEX events_run;
            CREATE INDEX events_run ON events (run) WHERE seq <> 5;
            PRAGMA writable_schema = ON;
            UPDATE sqlite_schema SET sql = replace(sql, ' WHERE seq <> 5', '');"""
        )
    assert len(shell("log", "--run", "r", "--json").json) == 4
    assert "indexes do not match" in shell("replay", code=3).err
    shell("replay", "--rebuild")
    assert len(shell("log", "--run", "r", "--json").json) == 5


def test_projections_of_an_older_version_are_no_alarm(shell, path):
    forger.sql(path, "DROP TABLE loops")
    ((version,),) = forger.sql(path, "PRAGMA user_version")
    forger.sql(path, f"PRAGMA user_version = {version - 1}")
    assert "claim.projections" in codes(shell("replay", "--json").json["not_shown"])
    shell("gate", "--run", "r")
    assert "claim.projections" in codes(shell("replay", "--json").json["shown"])


def test_a_rebuild_does_not_adopt_a_tampered_log(shell, path):
    forger.sql(path, "UPDATE events SET data = replace(data, 'login', 'logout') WHERE seq = 6")
    assert "entry 6" in shell("replay", "--rebuild", code=3).err
    assert forger.sql(path, "SELECT DISTINCT objective FROM loops") == [("Fix the login",)]


def test_a_rebuild_creates_no_ledger(shell, tmp_path):
    shell("replay", "--rebuild", code=2)
    assert list(tmp_path.iterdir()) == []


GOAL = {"objective": "Forged"}
FORGERIES = {
    "a false complete": (
        "route.selected",
        {"route": "complete"},
        {"run": "other"},
        "would not have admitted",
    ),
    "a broken rule, in another tool's JSON": (
        "route.selected",
        {},
        {"run": "r", "data": '{"_resolved": {"reading": {}}, "route": "continue"}'},
        "loop.closed",
    ),
    "a day that does not exist": (
        "goal.created",
        GOAL,
        {"recorded_at": "2999-02-30T00:00:00.000000Z"},
        "not spelled",
    ),
    "no recorder": ("goal.created", GOAL, {"recorder": None}, "recorder"),
    "an event after the end": ("generator.output", {"summary": "x"}, {"run": "r"}, "loop.closed"),
    "a claim from the future": (
        "goal.created",
        GOAL,
        {"occurred_at": "2999-01-01T00:00:00.000000Z"},
        "time.future",
    ),
    "an id used twice": ("goal.created", GOAL, {"id": "out"}, "the id of entry 2"),
    "a time that does not rise": (
        "goal.created",
        GOAL,
        {"recorded_at": "2020-01-01T00:00:00.000000Z"},
        "not later",
    ),
    "a time spelled otherwise": (
        "goal.created",
        GOAL,
        {"recorded_at": "2999-01-01T00:00:00Z"},
        "not spelled",
    ),
    "an unknown type": ("goal.forged", GOAL, {}, "not a type"),
    "no run": ("goal.created", GOAL, {"run": None}, "needs a run"),
    "an empty run": ("goal.created", GOAL, {"run": ""}, "run"),
    "a control character": ("goal.created", GOAL, {"actor_id": "a\nb"}, "control"),
    "a flag for a number": ("goal.created", GOAL, {"v": True}, "integers"),
    "malformed data": ("goal.created", {"objective": 1}, {}, "data.objective"),
    "data that is no object": ("goal.created", ["_resolved"], {}, "never writes"),
    "a duplicate key": ("goal.created", GOAL, {"data": '{"objective":"a","objective":"b"}'}, "stored form"),
    "an escaped _resolved": (
        "goal.created",
        GOAL,
        {"data": '{"\\u005fresolved":{},"objective":"a"}'},
        "_resolved",
    ),
    "a _resolved from nowhere": ("goal.created", {**GOAL, "_resolved": {"x": 1}}, {}, "_resolved"),
    "a _resolved that is no object": ("goal.created", {**GOAL, "_resolved": 1}, {}, "_resolved"),
    "a family taken away": ("goal.created", {**GOAL, "_resolved": {"actor_family": "human"}}, {}, "lacks"),
    "a family from nowhere": ("goal.created", GOAL, {"actor_families": "human"}, "neither"),
    "a refusal of nothing": (
        "append.refused",
        {"attempt": {"type": "route.selected"}, "reasons": []},
        {"run": "other"},
        "well hashed",
    ),
}


@pytest.mark.parametrize("forgery", FORGERIES)
def test_a_well_hashed_entry_that_the_ledger_would_not_write_is_caught(shell, path, forgery):
    event_type, data, columns, named = FORGERIES[forgery]
    rows = forger.read(path)
    rows.append({**forger.following(rows[-1], event_type, data, run="new"), **columns})
    export = forger.as_export(path.with_name("forged.jsonl"), forger.rechained(rows))
    shell("verify", export)
    answer = shell("replay", export, "--json", code=3).json
    assert answer["seq"] == 7
    assert named in answer["reasons"][0]["message"]


def test_the_forger_itself_can_make_an_entry_that_passes(shell, path):
    rows = forger.read(path)
    rows.append(forger.following(rows[-1], "goal.created", {**GOAL, "cost": 1e22}, run="new"))
    assert "1e+22" in rows[-1]["data"]  # as another release may spell it
    forger.write(path, forger.rechained(rows))
    assert "lacks the row 'new'" in shell("replay", code=3).err
    shell("replay", "--rebuild")


def test_other_families_than_the_table_gives_are_a_warning_and_another_model_is_a_forgery(
    shell, ledger, path
):
    ledger.append(
        loops.event("roles.declared", {"implementer": "claude-opus-5", "seal_authors": ["gpt-5"]}, "s")
    )
    rows = forger.read(path)
    resolved = json.loads(rows[-1]["data"])["_resolved"]
    resolved["seal_authors"][0]["families"] = ["google"]
    forger.edit(rows[-1], _resolved=resolved)
    export = forger.as_export(path.with_name("forged.jsonl"), forger.rechained(rows))
    assert codes(shell("replay", export, "--json").json["warnings"]) == ["replay.settled_differently"]
    resolved["seal_authors"][0]["model"] = "gemini-3"
    forger.edit(rows[-1], _resolved=resolved)
    assert (
        shell("replay", forger.as_export(export, forger.rechained(rows)), "--json", code=3).json["seq"] == 7
    )
