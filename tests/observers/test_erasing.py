"""`redact --text` in a repository: the hooks' files, and what was pushed. The secrets are made up."""

import json
import os
import subprocess

import pytest

from evidence_ledger import Ledger
from evidence_ledger.observers.checks import saved_results
from evidence_ledger.observers.home import checkout_at
from evidence_ledger.projections.loops.checks.comparison import SuiteResults
from evidence_ledger.projections.policy.model import PolicyCheck
from support import loops
from support.service import serving
from support.team import repository, team  # noqa: F401

# ruff: noqa: F811

SECRET = "Gehéim-synthetic-42"


@pytest.fixture
def home(repository, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    folder = checkout_at(repository.root).make_home()
    (folder / "sessions").mkdir()
    (folder / "sessions/a.json").write_text(json.dumps({"session": "a", "prompts": [f"use {SECRET}", "go"]}))
    return folder


def redact(shell, *options, code=0):
    return shell(
        "redact", "--text", "-", "--reason", "a leak", *options, stdin=f"{SECRET.upper()}\r\n", code=code
    )


def test_the_hooks_files_lose_the_text_even_before_there_is_a_ledger(home, shell):
    (home / "fired").write_text(f"failed on {SECRET}")
    (home / "half.json").write_text(json.dumps({"prompt": SECRET})[:-1])
    (home / "clean").write_text("nothing")
    os.utime(home / "fired", (1, 1))

    assert len(redact(shell, "--json").json["files"]) == 3

    assert json.loads((home / "sessions/a.json").read_text()) == {
        "session": "a",
        "prompts": ["[redacted]", "go"],
    }
    assert [(home / name).read_text() for name in ("fired", "half.json", "clean")] == [
        *["[redacted]"] * 2,
        "nothing",
    ]
    assert (home / "fired").stat().st_mtime == 1
    assert not (home / "ledger.db").exists()
    assert "Nothing here holds" in redact(shell).out


def test_kept_test_results_that_hold_the_text_are_forgotten(home, shell, repository):
    check = PolicyCheck(("pytest",))
    for tree, problem in {"leaky": f"cannot import {SECRET}", "clean": "cannot import"}.items():
        saved_results.store(repository.root, tree, check, SuiteResults(problem=problem))
    assert len(redact(shell, "--json").json["files"]) == 2
    assert saved_results.load(repository.root, "leaky", check) is None
    assert saved_results.load(repository.root, "clean", check).problem == "cannot import"


def test_a_link_in_the_folder_leads_to_no_other_file(home, shell, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "mine").write_text(SECRET)
    (home / "link").symlink_to(outside / "mine")
    (home / "folder").symlink_to(outside)
    (home / "hard").hardlink_to(outside / "mine")
    redact(shell, code=1)
    assert (outside / "mine").read_text() == SECRET


def test_the_ledgers_own_folder_is_cleaned_from_anywhere(home, shell, tmp_path_factory):
    shell("append", "-", stdin=loops.goal(objective=SECRET))
    with Ledger.open(home / "ledger.db") as ledger:
        done = ledger.redact_text(SECRET, reason="a leak", repo=tmp_path_factory.mktemp("elsewhere"))
    assert (done.entries, done.files, done.left) == ((1,), (str(home / "sessions/a.json"),), ())


def test_another_ledger_in_the_folder_is_named_and_left_whole(home, shell):
    shell("append", "-", stdin=loops.goal(objective=SECRET))
    shell("backup", home / "copy")
    assert [why["code"] for why in redact(shell, "--json", code=1).json["left"]] == ["redaction.other_file"]
    shell("verify", home / "copy")


def test_with_a_service_the_hooks_files_here_are_still_cleaned(home, shell, tmp_path):
    with serving(tmp_path / "served.db") as service:
        done = redact(shell, "--ledger", service.url, "--json", code=1).json
    assert (len(done["files"]), done["left"][0]["code"]) == (1, "redaction.needs_database")


def objects(repository):
    command = ["git", "-C", repository.root, "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, capture_output=True, check=True).stdout


@pytest.mark.slow
def test_published_refs_are_named_with_a_command_that_replaces_them(team):
    first = team.first
    first.branch("other", other="work")
    first.review("innocent")
    first.push()
    innocent = team.refs()
    first.branch("fix", app="fixed")
    first.loop("start", f"Mend {SECRET}", run="r")
    first.review("r", None)
    first.push()
    assert SECRET.encode() in objects(team.remote)
    assert SECRET.encode() not in objects(first)

    (copies,) = redact(first, "--json", code=1).json["published"]

    assert set(copies["refs"]) == team.refs().keys() - innocent.keys()
    command = f"{copies['command']} --key {first.key_file}"
    subprocess.run(command, shell=True, cwd=first.root, env=first.shell.environment(), check=True)
    assert redact(first, "--json").json["published"] == []
    team.ci("fix").gate()


@pytest.mark.slow
def test_no_attachment_is_pushed(team):
    first = team.first
    first.branch("fix", app="fixed")
    first.review("r", complete=False)
    with first.ledger as ledger:
        ledger.append(loops.route("continue", "r"), attachments={"note": SECRET.encode()})
    first.push()
    assert b'\\"note\\"' in objects(team.remote)
    assert SECRET.encode() not in objects(team.remote)


def test_a_remote_that_cannot_be_read_is_not_called_clean(home, shell, repository, tmp_path):
    repository.git("remote", "add", "gone", tmp_path / "gone.git")
    assert "redaction.remote_unread: gone may still hold" in redact(shell, code=1).out


def test_the_text_of_a_named_entry_leaves_the_hooks_files_too(home, shell):
    shell("append", "-", stdin=loops.goal(objective=SECRET))
    assert len(shell("redact", 1, "/objective", "--reason", "a leak", "--json").json["files"]) == 1
    assert json.loads((home / "sessions/a.json").read_text())["prompts"] == ["[redacted]", "go"]
