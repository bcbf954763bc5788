"""What people see, in a real pseudo-terminal of 80 columns."""

import json
import os
import pty
import re
import subprocess
import termios
from contextlib import suppress

import pytest
from rich.cells import cell_len

from support import history, loops
from support.shell import BIN

HOSTILE = "[bold red]x[/] :smile: \x1b[2J\x1b]0;title\x07 \x9b31m \u202eback\rover"
STYLE = re.compile("\x1b\\[[0-9;]*m")


@pytest.fixture
def at_terminal(shell):
    def run(*arguments, **environment):
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (40, 80))
        inherited = {k: v for k, v in shell.environment().items() if k not in ("NO_COLOR", "COLUMNS")}
        process = subprocess.Popen(
            [BIN / "evidence-ledger", *arguments],
            cwd=shell.folder,
            env=inherited | {"TERM": "xterm-256color"} | environment,
            **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
        )
        os.close(theirs)
        seen = b""
        with suppress(OSError):  # which is how Linux says that the other end has closed
            while chunk := os.read(ours, 65536):
                seen += chunk
        os.close(ours)
        process.wait()
        return seen.decode().replace("\r\n", "\n")

    return run


@pytest.mark.parametrize("command", [["status"], ["log"], ["query", "SELECT run, objective FROM loops"]])
def test_stored_text_is_neither_markup_nor_escape_codes(ledger, at_terminal, command):
    ledger.append(loops.goal(objective=HOSTILE))

    shown = STYLE.sub("", at_terminal(*command))

    assert "[bold red]x[/] :smile: \\x1b[2J" in shown
    assert all(character.isprintable() or character == "\n" for character in shown)


def test_json_at_a_terminal_is_inert_and_still_exact(ledger, at_terminal):
    ledger.append(loops.goal(objective=HOSTILE + "\x7f é"))

    shown = at_terminal("log", "--json")

    assert all(character.isprintable() or character == "\n" for character in shown)
    assert json.loads(shown)[0]["data"]["objective"] == HOSTILE + "\x7f é"


@pytest.mark.slow
def test_colour_is_for_terminals_without_no_color(ledger, shell, at_terminal):
    ledger.append_many(loops.complete_loop())

    assert STYLE.search(at_terminal("status"))
    assert "\x1b" not in at_terminal("status", NO_COLOR="1")
    assert "\x1b" not in at_terminal("runs", NO_COLOR="1")
    shell.env["FORCE_COLOR"] = "1"
    assert "\x1b" not in shell("status").out


@pytest.mark.parametrize("command", [["stats", "--by", "model"], ["runs"], ["log", "--run", "hasty"]])
def test_output_fits_eighty_columns(ledger, at_terminal, command):
    history.mixed(ledger)
    long = "a-run-" * 12
    history.record(ledger, loops.goal(long), loops.output(long, actor={"model": "一个很长的模型" * 8}))

    lines = STYLE.sub("", at_terminal(*command)).splitlines()

    assert len(lines) > 5
    assert max(map(cell_len, lines)) <= 80


def test_a_table_that_cannot_fit_is_shown_a_row_at_a_time_with_whole_hashes(ledger, at_terminal):
    receipt = ledger.append(loops.goal())

    shown = at_terminal("query", "SELECT * FROM events", NO_COLOR="1")

    assert ["hash", receipt.hash] in [line.split() for line in shown.splitlines()]


def test_prose_gives_way_before_a_name_is_broken(ledger, at_terminal):
    ledger.append(loops.goal("name-" * 10, objective="some words " * 9))

    assert "name-" * 10 in at_terminal("query", "SELECT run, objective FROM loops").split()


@pytest.mark.slow
def test_a_long_table_has_every_row_and_one_head(ledger, shell, at_terminal):
    ledger.append(loops.goal())
    sql = (
        "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT 5001) SELECT n * 2 AS n FROM c"
    )
    expected = ["n", *map(str, range(2, 10_003, 2))]

    assert shell("query", sql).out.split() == expected
    assert at_terminal("query", sql, NO_COLOR="1").split() == expected
