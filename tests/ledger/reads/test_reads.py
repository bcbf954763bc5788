"""Reading the present, the past and the tables."""

import pickle
from dataclasses import asdict
from datetime import UTC, datetime

import pytest

from evidence_ledger import NotFound, UsageError
from support.loops import codes, complete_loop, findings, goal, output, refusal, route


def test_as_of_answers_as_the_ledger_did_then(ledger):
    answers = []
    for event in [*complete_loop("a"), goal("b"), output("b"), findings("b", blocking=["x"])]:
        answers.append((ledger.append(event), ledger.status(), ledger.runs()))
    refusal(ledger, route("complete", "b"))

    for receipt, status, runs in answers:
        for point in (receipt.seq, receipt.recorded_at, datetime.fromisoformat(receipt.recorded_at)):
            assert (ledger.status(as_of=point), ledger.runs(as_of=point)) == (status, runs)


def test_before_its_first_entry_a_ledger_has_no_runs(ledger):
    ledger.append(goal())

    assert ledger.runs(as_of=0) == ledger.runs(as_of=datetime(2000, 1, 1, tzinfo=UTC)) == []
    with pytest.raises(NotFound):
        ledger.status("r", as_of=0)


@pytest.mark.parametrize("point", [2, -1, "soon", "2026-01-01T10:00:00", "9" * 30])
def test_as_of_takes_a_position_in_the_log_or_a_time_with_a_zone(ledger, point):
    ledger.append(goal())
    with pytest.raises(UsageError, match="as-of"):
        ledger.runs(as_of=point)


def test_the_runs_view_says_what_the_api_does(ledger):
    ledger.append_many([*complete_loop("z"), goal("a")])
    refusal(ledger, findings("a"))
    refusal(ledger, findings("never started"))

    result = ledger.query("SELECT * FROM runs ORDER BY first_seq")

    rows = [dict(zip(result.columns, row, strict=True)) for row in result.rows]
    assert [row[0] for row in result.rows] == ["z", "a"], "the rows can be read again"
    assert [row | {"abandoned": False} for row in rows] == [asdict(run) for run in ledger.runs()]
    assert [(row["run"], row["loop_status"], row["refusals"]) for row in rows] == [
        ("z", "complete", 0),
        ("a", "active", 1),
    ]


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM loops",
        "UPDATE loops SET status = 'complete'",
        "WITH x AS (SELECT 1) DELETE FROM loops",
        "DROP TRIGGER events_no_update",
        "PRAGMA user_version = 0",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'other.db'",
        "SELECT 1; DELETE FROM loops",
        "SELEKT",
    ],
)
def test_a_query_changes_nothing(ledger, tmp_path, monkeypatch, sql):
    monkeypatch.chdir(tmp_path)
    ledger.append(goal())

    with pytest.raises(UsageError):
        ledger.query(sql)

    assert ledger.status("r").loop.status == "active"
    assert not (tmp_path / "other.db").exists()


def test_a_row_is_a_tuple_that_names_its_columns_as_pandas_looks_for_them(ledger):
    ledger.append(goal())
    result = ledger.query("SELECT run, count(*) FROM events")
    (row,) = rows = result.rows
    assert (row._fields, repr(rows)) == (("run", "count(*)"), "[('r', 1)]")
    assert pickle.loads(pickle.dumps(rows)) == asdict(result)["rows"] == rows


def test_a_query_can_look_inside_data(ledger):
    ledger.append_many(complete_loop())
    sql = "SELECT value FROM events, json_each(data, '$.artifacts') WHERE events.type = ?"
    assert list(ledger.query(sql, ["generator.output"]).rows) == [("login.py",)]


def test_the_gate_fails_a_loop_that_is_not_complete(ledger):
    ledger.append_many([goal(), output(), findings()])
    assert codes(ledger.gate().reasons) == ["loop.not_complete"]

    ledger.append(route("blocked"))

    assert codes(ledger.gate().reasons) == ["loop.not_complete"]


def test_the_gate_does_not_guess_between_runs(ledger):
    ledger.append_many([goal("a"), *complete_loop("b")])
    with pytest.raises(UsageError, match="a, b"):
        ledger.gate()


@pytest.mark.parametrize("asked", [{"max_shadow": 100}, {"min_conformance": 1}, {"only": "shadow"}])
def test_the_gate_fails_when_a_score_is_asked_for_and_there_is_none(ledger, asked):
    ledger.append_many(complete_loop())
    assert not ledger.gate(**asked).passed


@pytest.mark.parametrize("asked", [{"max_shadow": float("nan")}, {"max_shadow": -1}, {"min_conformance": 0}])
def test_the_gate_refuses_a_threshold_that_means_nothing(ledger, asked):
    ledger.append_many(complete_loop())
    with pytest.raises(UsageError):
        ledger.gate(**asked)
