import pytest

from evidence_ledger import UsageError
from support.git import repository
from support.loops import complete_loop, findings, goal, output, route
from support.shadow import scored_run

repo = repository
TESTS = ("--", "grep", "-q", "42", "app.py")


def one_round(shell, run, *, tests_exit=0, cwd=None):
    """What a scripted agent does, up to its claim of completion."""

    def loop(*words, **more):
        return shell("loop", words[0], "--run", run, *words[1:], cwd=cwd, **more)

    loop("check", "tests", *TESTS, code=tests_exit)
    loop("generator", "--actor", "gen", "--summary", "Fixed", "--artifact", "app.py", "--check", "tests=pass")
    loop("evaluator", "--actor", "eval", "--check", "review=pass")
    return loop("route", "complete", "--acceptance", "The answer is 42", "--json", code=None)


def gate(shell, *options, **more):
    done = shell("gate", "--worktree", "--json", *options, code=None, **more)
    assert done.code == (1 if done.codes else 0)
    return done.codes


@pytest.mark.slow
def test_only_the_code_that_was_checked_and_evaluated_passes(shell, repo):
    shell("loop", "start", "Make it 42", "--run", "first")
    assert one_round(shell, "first", tests_exit=1).codes == ["loop.failed_check"]
    assert "loop.failed_check" in shell("hook", "stop", "--run", "first").json["reason"]

    shell("loop", "route", "continue")
    repo.write("app.py", "answer = 42\n")
    assert one_round(shell, "first").code == 0
    assert shell("hook", "stop", "--run", "first").json == {}
    assert gate(shell, "--strict") == []
    repo.commit()  # the ledger too
    (repo.root / "subfolder").mkdir()
    assert gate(shell, cwd=repo.root / "subfolder") == []

    repo.write("app.py", "answer = 42  # and one more thing\n")
    assert gate(shell) == ["gate.code_changed"]
    shell("gate")

    shell("loop", "start", "Keep it 42", "--run", "second")
    assert one_round(shell, "second").code == 0
    assert gate(shell, "--run", "second") == []
    assert gate(shell, "--run", "first") == ["gate.code_changed"]
    shell("replay")


@pytest.mark.slow
def test_two_agents_in_their_own_worktrees_share_a_ledger_undisturbed(shell, repo):
    repo.git("worktree", "add", "-q", ".worktrees/b")
    theirs = repo.root / ".worktrees/b"
    shell("loop", "start", "Make it 42", "--run", "a")
    shell("loop", "start", "Make it 42", "--run", "b", cwd=theirs)
    repo.write("app.py", "answer = 42\n")
    assert one_round(shell, "b", tests_exit=1, cwd=theirs).codes == ["loop.failed_check"]
    assert one_round(shell, "a").code == 0
    (theirs / "app.py").write_text("answer = 42.0\n")
    assert gate(shell, "--run", "a") == []
    assert shell("hook", "stop", "--run", "a").json == {}
    assert shell("hook", "stop", "--run", "b", cwd=theirs).json["decision"] == "block"


def test_the_score_must_be_of_this_code_too(shell, ledger, repo):
    ledger.append_many(scored_run(revision=repo.git("rev-parse", "HEAD^{tree}")))
    assert gate(shell) == []
    repo.write("untracked.py")
    assert gate(shell) == ["gate.code_changed"]


def test_a_run_that_never_named_its_code_fails(shell, ledger, repo):
    ledger.append_many(complete_loop())
    assert gate(shell) == ["gate.revision_unknown"]


def test_outside_a_repository_it_is_an_error_and_never_a_pass(shell, ledger):
    ledger.append_many([goal(), output(revision="v1"), findings(), route("complete")])
    assert "not in a git repository" in shell("gate", "--worktree", code=2).err


def reviewed_report(shell, path="report.md"):
    shell("loop", "start", "Write the report")
    output = ("--actor", "gen", "--summary", "Wrote it", "--artifact", path, "--check", "links=pass")
    shell("loop", "generator", *output, "--attach", path)
    shell("loop", "evaluator", "--actor", "eval", "--check", "review=pass")
    shell("loop", "route", "complete", "--acceptance", "It is written")


@pytest.mark.parametrize("where", ["report.md", "drafts/é 1.md", "../elsewhere.md"])
def test_outside_git_an_attached_file_is_what_was_reviewed(shell, tmp_path, where):
    shell.folder = tmp_path / "work"
    (shell.folder / "drafts").mkdir(parents=True)
    (report := shell.folder / where).write_text("Sales rose 4%\n")
    reviewed_report(shell, where)
    assert gate(shell, "--strict") == []

    report.write_text("Sales rose 40%\n")
    assert gate(shell) == ["gate.code_changed"]
    report.unlink()
    assert gate(shell) == ["gate.code_changed"]
    report.write_text("Sales rose 4%\n")
    assert gate(shell) == []


def test_the_library_notices_an_edit_outside_git_too(ledger, tmp_path):
    (report := tmp_path / "report.md").write_text("Sales rose 4%\n")
    ledger.start_loop("Write the report", repo=tmp_path)
    ledger.record_output(output()["data"], actor="gen", repo=tmp_path, attachments={"the report": report})
    report.write_text("Sales rose 40%\n")

    assert (
        "not those of the generator's"
        in ledger.record_evaluation(findings()["data"], actor="eval", repo=tmp_path).warnings[0]
    )
    ledger.route("complete", acceptance="It is written", repo=tmp_path)
    assert [reason.code for reason in ledger.gate(worktree=True, repo=tmp_path).reasons] == [
        "gate.code_changed"
    ]


def test_a_revision_is_not_ignored_for_the_worktree(ledger, tmp_path):
    with pytest.raises(UsageError, match="not both"):
        ledger.gate(revision="another", worktree=True, repo=tmp_path)
