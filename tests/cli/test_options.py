"""Finding the ledger, and what every command shares."""

import subprocess

import pytest

from support.loops import complete_loop, goal
from support.shell import BIN


def test_the_nearest_ledger_above_is_used(shell, ledger, tmp_path):
    ledger.append(goal())
    (below := tmp_path / "a" / "b").mkdir(parents=True)

    shell("loop", "start", "Another", cwd=below)

    assert len(ledger.runs()) == 2


def test_the_option_comes_before_the_variable_and_that_before_the_folder(shell, ledger):
    ledger.append(goal("folder"))
    shell.env["EVIDENCE_LEDGER"] = "by variable.db"
    shell("append", "-", stdin=goal("variable"))
    shell("--ledger", "new/what?#%20.db", "append", "-", stdin=goal("option"))

    assert shell("status", "--json").json["run"] == "variable"
    assert shell("status", "--json", "--ledger", "new/what?#%20.db").json["run"] == "option"
    assert ledger.status().run == "folder"


def test_the_recorder_is_stored(shell, ledger):
    shell("--recorder", "ci", "append", "-", stdin=goal())
    assert next(ledger.log()).recorder == "ci"


@pytest.mark.parametrize("command", ["status", "runs", "log", "gate", "verify", "replay", "export", "cohort"])
def test_reading_a_missing_ledger_exits_2_and_creates_nothing(shell, tmp_path, command):
    assert "no ledger at" in shell(command, code=2).err
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("arguments", [("status", "--run", "x"), ("status", "--what"), ("query", "SELEKT")])
def test_with_json_every_error_is_json(shell, ledger, arguments):
    ledger.append(goal())
    assert shell(*arguments, "--json", code=2).codes[0].startswith("usage.")


def test_a_closed_pipe_is_not_taken_for_a_verdict(ledger, tmp_path):
    ledger.append(goal())
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([BIN / "evidence-ledger", "log", "--json"], cwd=tmp_path, **pipes) as command:
        command.stdout.close()
        assert (command.stderr.read(), command.wait()) == (b"", 141)


def test_status_and_log_show_the_latest_run_and_name_it(shell, ledger):
    ledger.append_many([*complete_loop("first"), goal("second")])

    assert shell("status").out.startswith("Run second\n")
    assert shell("log").out.startswith("Run second\n")
    assert [entry["data"] for entry in shell("log", "--json").json] == [goal()["data"]]
    assert len(shell("log", "--all", "--json").json) == 5
