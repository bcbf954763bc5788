"""How long a finding lives, through the commands, in a synthetic project."""

import pytest

from support.policy import APPROVING, WORKING

pytestmark = pytest.mark.slow
OPEN = "def wipe(user):\n    store.clear()\n    log(user)\n    return True\n"
REWRITTEN = "def wipe(who):\n    return STORE.reset()\n"
BLOCKER = {"verdict": "reject", "findings": {"blocking": ["There is no access check"]}}


def reviewed(project, run, source, reply=APPROVING):
    project.start(run)
    project.write("calc.py", WORKING + source)
    project.output()
    project.check()
    project.review(reply)
    return (project.outside / "brief").read_text()


def test_a_rewrite_sheds_a_blocker_which_only_the_next_brief_on_that_branch_mentions(project):
    project.write("calc.py", WORKING)
    project.git("checkout", "-q", "main")
    project.repository.commit()
    project.git("checkout", "-q", "-B", "work")
    reviewed(project, "first", OPEN, BLOCKER)

    project.git("checkout", "-q", "-b", "other")
    assert "access check" not in reviewed(project, "elsewhere", "ONE = 1\n")
    project.git("checkout", "-q", "work")
    assert "There is no access check" in reviewed(project, "second", REWRITTEN)
    project.complete()
    assert project.fates() == {}
    assert "access check" not in reviewed(project, "third", f"{REWRITTEN}TWO = 2\n")


def test_a_further_prompt_that_is_thrown_away_leaves_nothing_against_the_reviewed_work(project):
    reviewed(project, "first", REWRITTEN)
    project.complete()
    reviewed(project, "second", REWRITTEN + OPEN, BLOCKER)

    reviewed(project, "third", f"{REWRITTEN}TWO = 2\n")
    assert project.fates() == {}
    reviewed(project, "fourth", f"{REWRITTEN}{OPEN}TWO = 2\n")
    assert project.fates() == {"second/F1": "standing"}


def test_blank_lines_buy_no_second_appeal_and_a_dismissal_heads_the_summary(project):
    both = {"verdict": "reject", "findings": {"blocking": ["There is no access check", "It is slow"]}}
    reviewed(project, "first", OPEN, both)
    project.review(APPROVING | {"resolved": ["F2"]})
    project.write("calc.py", f"{WORKING}\n\n{OPEN}")
    project.output()
    project.review(APPROVING | {"resolved": ["F1"]})

    assert project.fates() == {"F1": "standing", "F2": "dismissed"}
    page = project.shell("gate", "--format", "markdown", code=1).out
    assert page.splitlines()[2] == "### Blockers that were dismissed"
    assert "It is slow" in page.splitlines()[4]


@pytest.mark.parametrize("commits_first", [True, False])
def test_a_faulted_edit_that_is_committed_keeps_its_finding_through_any_number_of_runs(
    project, monkeypatch, commits_first
):
    monkeypatch.setattr("evidence_ledger.projections.loops.findings.recent._RUNS", 1)
    reviewed(project, "first", OPEN, BLOCKER)
    project.git(*(("commit", "-qam", "Faulted") if commits_first else ("stash",)))
    for run in ("second", "third"):
        project.start(run)
        project.write("other.py", run)
        project.output()
    if not commits_first:
        project.git("stash", "pop")
    project.repository.commit()

    project.start("last")
    project.write("other.py", "last")
    project.output()
    assert project.fates() == {"first/F1": "standing"}
