import csv
import io
import subprocess

import pytest

from support import forger, history, loops
from support.shell import BIN


def table(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1", "\uff1d1"])
def test_text_that_a_spreadsheet_would_run_stays_text(ledger, shell, text):
    ledger.append(loops.goal(objective=text))

    assert table(shell("query", "SELECT objective AS '=a' FROM loops", "--csv").out) == [
        ["'=a"],
        [f"'{text}"],
    ]
    assert f"'{text}" in table(shell("runs", "--csv").out)[1]
    assert shell("runs", "--json").json[0]["objective"] == text


def test_csv_keeps_numbers_nulls_quotes_and_line_breaks(ledger, shell):
    ledger.append(loops.goal(objective='Say "hi",\nthen 你好'))

    done = shell("query", "SELECT -1, -0.5, NULL, x'00ff', objective FROM loops", "--csv")

    assert table(done.out)[1] == ["-1", "-0.5", "", "00ff", 'Say "hi",\nthen 你好']


@pytest.mark.parametrize("command", [["runs"], ["log", "--all"], ["query", "SELECT * FROM shadow_scores"]])
def test_csv_and_json_list_the_same_rows(ledger, shell, command):
    history.mixed(ledger)

    heads, *rows = table(shell(*command, "--csv").out)
    objects = shell(*command, "--json").json

    assert heads == list(objects[0])
    assert [row[heads.index("run")] for row in rows] == [one["run"] for one in objects]


@pytest.mark.parametrize("command", ["runs", "log", "query x", "stats", "cohort", "import x", "token list"])
def test_a_listing_takes_one_form(ledger, shell, command):
    ledger.append(loops.goal())

    assert "--json or --csv, not both" in shell(*command.split(), "--csv", "--json", code=2).err


def test_the_whole_log_overrides_the_run_of_the_environment_but_not_one_that_was_typed(ledger, shell):
    ledger.append_many([loops.goal("a"), loops.goal("b")])
    shell.env["EVIDENCE_LEDGER_RUN"] = "a"

    assert [entry["run"] for entry in shell("log", "--all", "--json").json] == ["a", "b"]
    assert "--all or --run, not both" in shell("log", "--all", "--run", "a", code=2).err


def test_json_loses_no_column_of_a_join(ledger, shell):
    ledger.append(loops.goal())

    done = shell("query", "SELECT 1 AS a, 2 AS a, 3 AS a_2, 4 AS a", "--json")

    assert done.json == [{"a": 1, "a_3": 2, "a_2": 3, "a_4": 4}]


def test_an_empty_listing_keeps_its_heads(ledger, shell):
    ledger.append(loops.goal())
    sql = "SELECT run, status FROM loops WHERE 0"

    assert [shell("query", sql, *flag).out for flag in ([], ["--csv"], ["--json"])] == [
        "run  status\n",
        "run,status\r\n",
        "[]\n",
    ]


def test_the_log_shows_findings_and_why_a_claim_was_refused(ledger, shell):
    history.mixed(ledger)

    shown = shell("log", "--run", "hasty").out

    assert "- blocking: The retry loses a write" in shown
    assert "route.selected complete: loop.unresolved_findings" in shown
    assert "sealed tests: 3 passed, 1 failed" in shown
    assert "failed, escaped defect" in shown


def test_tampered_data_cannot_add_entries_to_the_json_log(ledger, shell, tmp_path):
    ledger.append(loops.goal())
    history.tamper(tmp_path / "evidence.db", """UPDATE events SET data = '1},{"seq":2'""")

    assert [entry["data"] for entry in shell("log", "--json").json] == ['1},{"seq":2']
    assert "cannot be read" in shell("log").out


def test_an_abandoned_run_is_left_out_of_the_table_but_not_hidden(shell):
    for run in ("dead", "alive"):
        shell("loop", "start", "Retry uploads", "--run", run)
    shell("loop", "route", "blocked", "--abandon", "--run", "dead")

    table = shell("runs").out
    assert ("dead" in table, "alive" in table, "1 abandoned run" in table) == (False, True, True)
    assert [run["abandoned"] for run in shell("runs", "--json").json] == [True, False]


def test_the_log_after_a_position_is_of_the_whole_ledger_unless_a_run_is_named(shell, ledger):
    ledger.append_many([*loops.complete_loop("a"), *loops.complete_loop("b")])

    def seqs(*options):
        return [entry["seq"] for entry in shell("log", "--json", "--after", *options).json]

    assert seqs(3) == [4, 5, 6, 7, 8]
    assert seqs(0, "--type", "goal.created", "--type", "x.tool.called") == [1, 5]
    assert (seqs(3, "--run", "a"), seqs(4, "--run", "a")) == ([4], [])
    assert "no run 'c'" in shell("log", "--after", 4, "--run", "c", code=2).err
    assert "not a type" in shell("log", "--follow", "--type", "goal", code=2).err


@pytest.mark.slow
@pytest.mark.parametrize(("form", "skipped"), [([], 1), (["--json"], 0), (["--csv"], 1)])
def test_a_pipe_gets_each_followed_entry_as_it_comes_and_a_cut_is_exit_3(shell, ledger, form, skipped):
    ledger.append(loops.goal("first"))
    command = [BIN / "evidence-ledger", "log", "--follow", "--after", "1", *form]
    with subprocess.Popen(command, cwd=shell.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as log:
        try:
            ledger.append(loops.goal("second"))
            assert b"second" in [log.stdout.readline() for _ in range(skipped + 1)][-1]
            forger.sql(shell.folder / "evidence.db", "DELETE FROM events WHERE seq = 2")
            assert log.wait(60) == 3
        finally:
            log.kill()
