"""The shipped workflow's own steps, on a bare remote, two developers' clones and fresh CI clones."""

import os
import re
import shutil
import subprocess

import pytest
import yaml

from support.actions import WORKFLOWS, Actions, Run
from support.team import LINES, need

pytestmark = pytest.mark.slow


def job(team, branch, is_queued=False):
    """The exit code of the gate's job, and its summary."""
    workflow = yaml.safe_load((WORKFLOWS / "evidence-gate.yml").read_text())
    with Actions(team.remote) as hub:
        pull = hub.open(branch, "first")
        run = hub.execute(Run(workflow, pull.enqueue() if is_queued else pull.event(), pull))
    return run.code, run.summary


def failure(team, branch):
    code, summary = job(team, branch)
    assert (code, summary.splitlines()[0]) == (1, "## Evidence gate: FAIL"), summary
    return summary.partition("### Why it fails")[2].split("\n\n")[1]


def test_the_workflows_pass_actionlint():
    need("actionlint")
    done = subprocess.run(["actionlint", *WORKFLOWS.glob("*.yml")], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_two_pull_requests_pass_and_one_survives_the_others_merge(team):
    first, second = team.first, team.developer("second")
    start = first.git("rev-parse", "HEAD")
    first.branch("one", app=f"top\n{LINES}")
    second.branch("two", app=f"{LINES}bottom\n")
    for developer in (first, second):
        developer.review("work")  # two ledgers may use one name
        developer.push()
    (code, summary), (other, _) = job(team, "one"), job(team, "two")
    assert (code, other) == (0, 0), summary
    for fact in (
        "| Objective | The objective of work |",
        "- Claimed: It does what was asked",
        "| tests (required) | passed | observed | sh check.sh | the gate |",
        "| Generator | coder | gpt-5 | claimed | main |",
        "| Evaluator | critic | claude-opus-4 | claimed | main |",
        "| Signed by | example.com/first+",
    ):
        assert fact in summary

    team.squash("one")
    team.rebase("two")
    code, summary = job(team, "two", is_queued=True)
    assert code == 0, summary
    assert f"carried: the same change was reviewed on the base {start[:12]}" in summary
    assert team.ci("two")("gate", "--base=origin/main", "--remote=origin", "--json", code=1).codes == [
        "loop.check_missing"  # a check never carries
    ]

    team.squash("two")
    covered = team.ci("main")("coverage", f"{start}..HEAD", "--remote", "origin", "--json").json["commits"]
    assert [(each["cover"], each["by"]) for each in covered] == [
        ("run", "example.com/first"),
        ("carried", "example.com/second"),
    ]


def test_an_edit_after_the_review_fails_if_only_of_indentation(team):
    team.first.branch("work", app=f"{LINES}last\n", other="the same\n")
    team.first.review("work")
    team.first.push()
    team.first.write("app.txt", f"{LINES} last\n")
    team.first.git("commit", "-q", "--all", "--amend", "--no-edit")
    team.first.git("push", "-q", "-f", "origin", "HEAD")
    why = failure(team, "work")
    assert re.search(r"`gate.code_changed`.*app\.txt.*loop start", why)
    assert "other.txt" not in why


def test_an_unreviewed_commit_under_a_reviewed_one_fails(team):
    team.first.branch("work", hidden="never reviewed\n")
    team.first.edit(app="reviewed\n")
    team.first.review("work", "--base", "HEAD~1")
    team.first.push()
    assert "`gate.base_differs`" in failure(team, "work")


def test_a_rebase_that_breaks_a_required_check_fails(team):
    for side in ("left", "right"):
        team.first.branch(side, **{side: "either passes alone\n"})
        team.first.review(side)
        team.first.push()
    team.squash("left")
    team.rebase("right")
    assert "`loop.failed_check`: the required check tests failed" in failure(team, "right")


def test_an_unlisted_signer_fails_and_cannot_list_itself_until_a_person_approves(team):
    stranger = team.developer("stranger")
    stranger.branch("work", app="new\n")
    stranger.review("work")
    assert stranger.key in stranger.push().out.replace("\n", "").replace(" ", "")
    assert "`gate.unlisted_signer`" in failure(team, "work")

    stranger.write("evidence.toml", team.policy.replace("signers = [", f'signers = ["{stranger.key}", '))
    stranger.commit()
    stranger.review("again", complete=False)
    stranger.push()
    assert stranger.key.split("+")[1] in failure(team, "work")

    maintainer = team.ci("work")  # with no run, and no signing key
    with maintainer.ledger as ledger:
        ledger.approve("origin/main", reason="A new colleague", key_file=team.person, repo=maintainer.root)
    assert "Pushed 1 approval" in maintainer("push").out
    code, summary = job(team, "work")
    assert code == 0, summary
    assert "| Approved | by maintainer: A new colleague |" in summary
    assert "- Edited: evidence.toml" in summary


def test_a_listed_signers_edit_to_the_policy_needs_a_person_too(team):
    team.first.branch("work")
    team.first.write("evidence.toml", team.policy.replace("sh check.sh", "true"))
    team.first.edit(broken="")
    team.first.review("work", check=1)
    team.first.push()
    assert "`loop.policy_changed`" in failure(team, "work")
    team.first.approve()
    team.first.push()
    assert team.ci("work").gate(code=1).codes == ["loop.failed_check"]  # the base's checks still hold


def test_an_attestation_with_an_entry_changed_or_left_out_fails(team):
    team.first.branch("work", app="new\n")
    team.first.review("work")
    team.first.git("push", "-q", "origin", "HEAD")
    lines = team.first.attest("work").read_bytes().splitlines(keepends=True)
    team.first.file(b"".join(lines).replace(b"gpt-5", b"gpt-6"))
    team.first.file(b"".join(lines[:4] + lines[5:]))
    assert failure(team, "work").count("the attestation was changed") == 2


@pytest.mark.parametrize("branches", ["--single-branch", "--no-single-branch"])
def test_a_shallow_clone_is_told_how_to_fetch(team, branches):
    team.first.branch("work", app="new\n")
    team.first.git("push", "-q", "origin", "HEAD")
    options = ("--depth=1", branches, "--branch=work")
    team.remote.git("clone", "-q", *options, team.remote.root.as_uri(), team.folder / "shallow")
    for command in ("gate --base origin/main", "coverage HEAD"):
        done = team.first(*command.split(), "--remote=origin", cwd=team.folder / "shallow", code=2)
        assert "fetch-depth: 0" in " ".join(done.err.split())


def test_an_old_git_is_named_as_the_cause(team):
    old = team.first.write(
        "../bin/git",
        f'#!/bin/sh\n[ "$3" = version ] && exec echo git version 2.31.0\nexec {shutil.which("git")} "$@"\n',
    )
    old.chmod(0o755)
    team.first.shell.env["PATH"] = f"{old.parent}{os.pathsep}{os.environ['PATH']}"
    for command in ("gate --base origin/main", "coverage unknown", "init"):
        assert "git 2.31. Install git 2.33" in team.first(*command.split(), code=2).err
