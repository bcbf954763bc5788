"""What differs on Windows, simulated here. Nothing in this suite has run on it."""

import io
import shutil
import subprocess
import sys

import pytest

from evidence_ledger.observers import command
from evidence_ledger.observers.git.tree import worktree_revision
from support.git import repository

repo = repository


def test_a_program_is_looked_up_as_a_shell_would(tmp_path, monkeypatch):
    script = tmp_path / "tool.cmd"
    script.write_text("#!/bin/sh\necho found $1")
    script.chmod(0o755)
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(shutil, "which", {"tool": str(script)}.get)
    assert command.run(["tool", "it"], out := io.BytesIO(), io.BytesIO()).exit_code == 0
    assert out.getvalue() == b"found it\n"


def test_git_is_given_no_backslash_which_it_would_take_for_a_separator(repo, monkeypatch):
    words, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda argv, **options: words.extend(argv) or run(argv, **options))
    worktree_revision(repo.root, repo.write("state/ledger.db", ""))
    assert ":(exclude,literal)state/ledger.db" in words
    assert not [word for word in words if "\\" in str(word)]


def test_the_observers_load_without_sighup_and_killpg():
    script = (
        "import _signal, os, sys; sys.modules.pop('signal', None); del _signal.SIGHUP, os.killpg;"
        "import evidence_ledger.observers.workspace"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


WITHOUT_POSIX = """
import os, sys
from evidence_ledger import Ledger
from evidence_ledger.ledger.stores import waiting
from evidence_ledger.ledger.stores.sqlite import side_files, writer_queue
for module in (side_files, waiting, writer_queue):
    del module.fcntl
    module.sys = type("sys", (), {"platform": "win32"})
del os.fchown, os.geteuid
with Ledger.open(sys.argv[1]) as one, Ledger.open(sys.argv[1]) as other:
    for ledger, run in ((one, "a"), (other, "b")):
        ledger.append({"type": "goal.created", "run": run, "data": {"objective": "A synthetic goal"}})
    assert one.replay().entries == 2
"""


@pytest.mark.slow
def test_a_ledger_works_without_fcntl(tmp_path):
    subprocess.run([sys.executable, "-c", WITHOUT_POSIX, tmp_path / "evidence.db"], check=True)
    assert [file.name for file in tmp_path.iterdir()] == ["evidence.db"]
