"""Exit codes 1 and 3 are verdicts, and nothing else gives them."""

import json
import os
import sqlite3
import subprocess
import sys
from types import SimpleNamespace

import click
import pytest

from evidence_ledger import Ledger
from evidence_ledger.cli import scripts
from support import loops


class Panic(BaseException):
    """As a library written in Rust raises."""


@pytest.mark.parametrize(
    ("failure", "code", "named"),
    [
        (MemoryError(), 4, "not enough memory"),
        (KeyError("a bug"), 4, "a bug"),
        (Panic(), 4, "Panic"),
        (SystemExit(1), 4, "no verdict"),
        (SystemExit(3), 4, "no verdict"),
        (SystemExit("words"), 4, "words"),
        (click.FileError("a file"), 2, "a file"),
        (PermissionError(13, "Permission denied", "a file"), 4, "a file: Permission denied"),
    ],
)
def test_a_failure_is_no_verdict(shell, monkeypatch, failure, code, named):
    def fail(*_, **__):
        raise failure

    monkeypatch.setattr(Ledger, "runs", fail)
    monkeypatch.setattr(sys, "excepthook", lambda *_: None)
    assert named in shell("runs", "--json", code=code).json["reasons"][0]["message"]


def test_a_script_that_cannot_load_exits_4(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "evidence_ledger.cli.shadow_score", None)
    with pytest.raises(SystemExit, match="4"):
        scripts.shadow_score()
    assert "no verdict" in capsys.readouterr().err


LIMITED = """
import resource, sys
from support.shell import Shell
shell = Shell(sys.argv[1])
shell("replay")
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 100 * 2**20, resource.RLIM_INFINITY))
print(shell("replay", "--ledger", "large.db", "--json", code=4).out)
"""


@pytest.mark.slow
def test_an_audit_with_too_little_memory_exits_4(ledger, tmp_path):
    ledger.append(loops.goal())
    with Ledger.open(tmp_path / "large.db") as large:
        large.append(loops.goal(objective="x" * 10_000_000))  # orjson wants twelve times that to read it
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, "-c", LIMITED, tmp_path], capture_output=True, env=env)
    assert b"not enough memory" in done.stdout, done.stderr.decode()


def test_too_old_a_sqlite_is_named(shell, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    assert "3.24 or later" in shell("replay", code=4).err


def test_on_windows_a_variables_name_stays_a_name(shell, ledger, monkeypatch):
    shell("append", "-", stdin=loops.goal())
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**{**vars(os), "name": "nt"}))
    shell.env["API_KEY"] = "synthetic secret"
    shell("loop", "start", "--run", "w", "Rotate $API_KEY")
    assert json.loads(next(ledger.log("w")).data)["objective"] == "Rotate $API_KEY"
