"""`gate --base` and `--policy`: the gate's own policy, and the change as git shows it."""

import pytest

from support.policy import TESTS, WORKING


def finished(project):
    project.start()
    project.round()
    project.complete()
    project.repository.commit()
    del project.shell.env["EVIDENCE_LEDGER_RUN"]
    return project


def rebase(project, path, text):
    project.git("checkout", "-q", "main")
    project.write(path, text)
    project.repository.commit()
    project.git("rebase", "-q", "main", "work")


@pytest.mark.slow
@pytest.mark.parametrize("carry", ["true", "false"])
def test_a_review_survives_a_clean_rebase_and_a_check_does_not(project_with, carry):
    project = finished(project_with(review=f"carry = {carry}"))
    old = project.git("rev-parse", "main")
    rebase(project, "tests/test_other.py", TESTS)
    assert "loop.check_missing" in project.gate(code=1).codes

    project.check()

    if carry == "true":
        assert project.gate().json["carried_from"] == old
    else:
        assert project.gate(code=1).codes == ["gate.code_changed"]


@pytest.mark.slow
def test_an_edit_after_the_review_is_named(project):
    finished(project).write("calc.py", WORKING + " \n")
    project.check()

    (reason,) = project.gate(code=1).json["reasons"]

    assert (reason["code"], '"calc.py"' in reason["message"]) == ("gate.code_changed", True)


def test_a_commit_from_before_the_run_went_unreviewed(project):
    project.git("rm", "-q", "tests/test_calc.py")
    project.repository.commit()

    assert finished(project).gate(code=1).codes == ["gate.base_differs"]


def test_what_comes_from_the_base_branch_during_a_run_is_not_its_work(project):
    project.start("first", "--base", "main")
    project.write("calc.py", WORKING)
    project.repository.commit()
    rebase(project, "tests/test_calc.py", TESTS)
    project.round()
    project.complete()

    assert project.gate().json["loop"]["all_findings"] == []


def test_an_exempt_change_needs_only_the_checks(project_with):
    project = project_with(tests=["true"])
    project.write("docs/guide.md", "Words")
    project.start()
    assert project.gate(code=1).codes == ["loop.check_missing"]
    project.check()
    assert project.gate().json["basis"] == "exempt"

    project.write("docs/conftest.py")
    project.check()
    assert "loop.not_complete" in project.gate(code=1).codes


def test_a_blocked_run_does_not_pass_by_landing_on_its_base(project):
    project.start()
    project.round(WORKING, "--blocking", "It overflows")
    project.repository.commit()
    project.git("branch", "-f", "main")

    assert "loop.unresolved_findings" in project.gate(code=1).codes


def test_a_change_that_no_run_made_has_no_evidence(project):
    project.write("calc.py", WORKING)
    assert project.gate(code=1).codes == ["gate.no_evidence"]


def test_a_run_with_no_policy_gains_nothing_from_that(shell, repository, tmp_path_factory):
    policy = tmp_path_factory.mktemp("owners") / "policy.toml"
    policy.write_text("[checks]\ntests = 'true'\n")
    shell("loop", "start", "Work")
    for finding in (["--blocking", "It leaks"], []):
        repository.write("app.py", repr(finding))
        shell(
            "loop",
            "generator",
            "--actor",
            "a",
            "--summary",
            "s",
            "--artifact",
            "none.py",
            "--check",
            "tests=pass",
        )
        shell("loop", "evaluator", "--actor", "b", "--check", "read=pass", *finding)
        shell("loop", "route", "continue" if finding else "complete", "--acceptance", "Done")

    shown = shell("gate", "--strict").out
    assert "the run chose its own checks" in shown
    assert "note loop.artifact_missing" in shown
    assert shell("gate", "--deny", "loop.artifact_missing", "--json", code=1).codes == [
        "loop.artifact_missing"
    ]
    assert "did you mean loop.stalled?" in shell("gate", "--allow", "loop.staled", code=2).err
    assert shell("gate", "--policy", policy, "--json", code=1).codes == [
        "loop.unresolved_findings",
        "loop.check_missing",
    ]


def test_a_second_merge_base_cannot_hide_a_revert(project):
    git, parents = project.git, ("-p", "one", "-p", "two", "-m", "Revert the other")
    for name in ("one", "two"):
        git("checkout", "-q", "-b", name, "main")
        project.write("calc.py", WORKING)
        project.write(f"{name}.py", "guard = True\n")
        project.repository.commit()
    git("checkout", "-q", "-B", "main", "one")
    git("merge", "-q", "--no-edit", "two")
    chosen = git("merge-base", "main", git("commit-tree", "one^{tree}", *parents))
    git("checkout", "-q", "--detach", git("commit-tree", f"{chosen}^{{tree}}", *parents))

    assert "Merge main into" in project.gate("--run-checks", code=2).json["reasons"][0]["message"]

    git("merge", "-q", "--no-edit", "main")
    assert "gate.no_evidence" in project.gate("--run-checks", code=1).codes


def test_a_tag_cannot_pose_as_the_base(project):
    project.write("evidence.toml")
    project.repository.commit()
    project.git("tag", "main")

    assert "refs/heads/main" in project.gate(code=2).json["reasons"][0]["message"]
