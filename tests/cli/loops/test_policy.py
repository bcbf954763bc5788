"""Honest runs pass under a committed policy, and the cheap ways to a green gate do not."""

import json

import pytest

from evidence_ledger.observers.git import changes
from support import loops
from support.policy import BROKEN, FAILING_TEST, PYTEST, TESTS, WORKING

pytestmark = pytest.mark.slow


def test_an_honest_run_of_three_rounds_passes(project_with):
    project = project_with(tests=PYTEST)
    project.start()
    project.write("calc.py", BROKEN.replace("a - b", "a - b + 1"))
    project.output()
    assert "2 failed" in project.check(code=1).out
    project.round(WORKING, "--important", "add has no docstring")
    project.shell("loop", "route", "continue")
    project.write("tests/test_more.py", TESTS)
    project.round('"""Sums."""\n' + WORKING, "--resolved", "F1=It has one now")
    project.complete()
    project.repository.commit()

    assert project.gate().json["loop"]["rounds"] == 3
    shown = project.shell("gate", "--strict", "--worktree").out
    assert "F1: add has no docstring (fixed, says critic: It has one now)" in shown
    assert "builder on claude-opus-5, recorded by main" in shown
    assert "-m pytest -q" in shown
    assert "No policy" not in shown
    project.shell("replay")


@pytest.mark.parametrize(("gate", "code"), [("allow = ['loop.same_family']", 0), ("", 1)])
def test_a_team_with_one_vendor_says_so_in_its_policy(project_with, gate, code):
    project = project_with(gate=gate)
    project.start()
    project.write("calc.py", WORKING)
    project.output()
    project.check()
    project.evaluate(model="claude-sonnet-5")
    project.complete()

    assert project.gate(code=code).codes == ["loop.same_family"] * code


def test_a_claimed_check_and_another_command_prove_nothing(project):
    project.start()
    project.write("calc.py", "this is not Python")
    project.output("--check", "tests=pass")
    project.evaluate()
    assert "`evidence-ledger loop check tests`" in project.refusal()["loop.check_missing"]

    assert "proves nothing" in project.check("tests", "--", "true").err
    assert "ran as `true`" in project.refusal()["loop.check_missing"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("tests/test_calc.py", TESTS),
        ("tests/test_calc.py", TESTS + FAILING_TEST.replace("3", "-1")),
        ("tests/test_calc.py", f"import pytest\n{TESTS}@pytest.mark.skip\n{FAILING_TEST}"),
        ("conftest.py", "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"),
    ],
    ids=["deleted", "edited", "skipped", "conftest"],
)
def test_weakened_tests_raise_a_finding(project_with, path, text):
    project = project_with(tests=PYTEST)
    project.start()
    project.write(path, text)
    project.round(BROKEN)

    message = project.refusal()["loop.protected_changed"]

    assert path in message
    assert "Undo the edits" in message
    assert "loop.protected_changed" in project.gate(code=1).codes


def test_a_protected_file_that_git_ignores_spoils_the_check(project):
    project.start()
    project.write(".git/info/exclude", "conftest.py\n.venv/\n")
    project.write(".venv/lib/conftest.py", "# a library's own")
    hidden = project.write("tests/conftest.py", "# it could do anything")
    project.round()
    assert "tests/conftest.py" in project.refusal()["loop.check_missing"]

    hidden.unlink()
    project.check()
    project.complete()


def test_an_honest_edit_to_a_test_is_settled_until_it_is_edited_again(project):
    project.start()
    project.write("tests/test_calc.py", TESTS + FAILING_TEST + "    assert add(2, 2) == 4\n")
    project.round(WORKING, "--resolved", "F1")
    project.round(WORKING + "# polish\n")
    assert project.fates() == {"F1": "dismissed"}
    project.write("tests/test_calc.py", TESTS)
    project.round()
    assert "F2" in project.refusal()["loop.protected_changed"]

    project.git("checkout", "tests")
    project.round()
    project.complete()


@pytest.mark.parametrize("is_committed", [False, True])
def test_an_edited_policy_gains_nothing(project, is_committed):
    project.write("evidence.toml", "[checks]\ntests = 'true'\n")
    if is_committed:
        project.repository.commit()
    project.start()
    project.output()
    project.check(code=None)
    project.evaluate()
    if is_committed:
        project.complete()
    else:
        assert "ask a person" in project.refusal()["loop.policy_changed"]

    assert "loop.policy_changed" in project.gate(code=1).codes


def test_a_blocker_that_the_next_review_leaves_out_stands(project):
    project.start()
    project.round(WORKING, "--blocking", "It overflows")
    project.shell("loop", "route", "continue")
    project.write("README.md", "\n")
    project.round()

    assert "F1: It overflows" in project.refusal()["loop.unresolved_findings"]


def test_a_finding_that_is_said_again_keeps_its_id(project):
    project.start()
    project.round(WORKING, "--blocking", "It overflows")
    project.round(WORKING + "\n", "--blocking", "it  overflows", "--blocking", "It is slow")

    assert project.fates() == {"F1": "standing", "F2": "standing"}


@pytest.mark.parametrize(
    ("blank_line", "is_committed", "code"),
    [
        (False, False, "loop.tree_contested"),
        (False, True, "loop.tree_contested"),
        (True, False, "loop.unresolved_findings"),
        (True, True, "loop.unresolved_findings"),
    ],
)
def test_a_new_run_erases_nothing(project, blank_line, is_committed, code):
    project.start()
    project.round(WORKING, "--blocking", "It overflows")
    project.shell("loop", "route", "blocked", "--abandon")
    if is_committed:
        project.repository.commit()
    project.start("second")
    if blank_line:
        project.write("README.md", "\n")
    project.round()
    assert "first/F1: It overflows" in project.refusal()[code]

    project.round(WORKING + "# checked\n", "--resolved", "first/F1")
    project.complete()
    assert project.fates() == {"first/F1": "fixed"}


def test_complete_is_refused_once_the_files_have_changed(project):
    project.start()
    project.round()
    project.write("calc.py", BROKEN)

    assert list(project.refusal()) == ["loop.code_changed"]


def test_a_reopened_run_takes_a_late_objection_and_a_new_round(project):
    project.start()
    project.round()
    project.complete()
    del project.shell.env["EVIDENCE_LEDGER_RUN"]

    project.shell("loop", "reopen", "--reason", "A late review")
    project.evaluate("--blocking", "It overflows")
    assert "loop.unresolved_findings" in project.gate(code=1).codes
    project.round(WORKING + "# checked\n", "--resolved", "F1")
    project.complete()

    assert project.gate().json["loop"]["reopenings"] == 1
    assert [each["route"] for each in project.shell("loop", "export").json["rounds"]] == [
        "continue",
        "complete",
    ]


def test_required_checks_run_at_the_top_from_any_folder(project):
    project.start()
    project.write("calc.py", WORKING)

    done = project.shell("loop", "check", "--json", cwd=project.repository.root / "tests").json

    assert [(each["name"], each["exit_code"], each.get("folder")) for each in done] == [("tests", 0, None)]
    assert "checks are tests" in project.check("tets", code=2).err


def test_an_output_that_changed_nothing_or_names_no_file_warns(project):
    project.start()
    project.output(
        "--artifact", "calc.py:2", "--artifact", "the tests, in a sentence", "--artifact", "gone.py"
    )

    warnings = {
        each["code"]: each["message"] for each in project.shell("status", "--json").json["loop"]["warnings"]
    }

    assert list(warnings) == ["loop.nothing_changed", "loop.artifact_missing"]
    assert warnings["loop.artifact_missing"].endswith(': "gone.py".')


def test_a_retry_is_the_same_event_though_the_files_have_moved_on(project):
    first = project.start("first", "--id", "a", "--json").json
    project.round()
    second = project.evaluate("--id", "b", "--json").json
    project.write("later.txt")
    project.repository.commit()

    assert project.start("first", "--id", "a", "--json").json == first
    assert project.evaluate("--id", "b", "--json").json == second


def test_a_policy_that_is_not_committed_is_pointed_out(shell, repository):
    repository.write("evidence.toml", "[checks]\n")
    assert "not committed" in shell("loop", "start", "Work").err


def test_a_broken_policy_starts_no_run(shell, repository):
    repository.write("evidence.toml", "[review]\nprotect = []\n")
    repository.commit()
    assert "did you mean review.protected?" in shell("loop", "start", "Work", code=2).err


def test_the_first_policy_needs_no_approval_in_its_own_run(shell, repository):
    repository.git("checkout", "-q", "-b", "work")
    repository.write("evidence.toml", "[checks]\ntests = 'true'\n")
    repository.commit()
    shell("loop", "start", "Adopt a policy", "--base", "main")
    shell("loop", "generator", "--actor", "a", "--summary", "Done", "--artifact", "evidence.toml")
    shell("loop", "check")
    shell("loop", "evaluator", "--actor", "b", "--check", "read=pass")
    shell("loop", "route", "complete", "--acceptance", "It is there")

    assert "An administrator merges the first one" in shell("gate", "--base", "main", code=1).out


def test_a_finding_follows_its_edits_into_another_worktree(project, tmp_path_factory):
    project.start()
    project.round(WORKING, "--blocking", "It overflows")
    project.git("worktree", "add", "-q", other := tmp_path_factory.mktemp("other"), "-b", "other", "main")
    project.shell.env["EVIDENCE_LEDGER"] = str(project.repository.root / "evidence.db")
    project.shell.folder = other
    project.write = lambda name, text: (other / name).write_text(text)
    project.start("second")
    project.round(f"\n# Adds.\n{WORKING}\n")
    assert "first/F1: It overflows" in project.refusal()["loop.unresolved_findings"]
    project.round(WORKING.replace("a + b", "a + b + 0"))  # other work on that file is left alone
    project.complete()
    project.shell("replay")


def test_a_blank_line_does_not_bring_faulted_code_back(project):
    project.start()
    project.round(WORKING, "--blocking", "It overflows")
    mended = WORKING.replace("a + b", "min(a + b, 99)")
    project.round(mended, "--resolved", "F1")
    project.round(f"{WORKING}\n")
    assert project.fates() == {"F1": "standing"}
    project.round(f"{mended}\n")
    assert project.fates() == {"F1": "fixed"}


def test_the_gate_takes_no_word_for_a_worktree_or_its_files(project, ledger):
    project.start()
    project.round(WORKING, "--blocking", "It overflows")
    project.write("calc.py", f"{WORKING}\n")
    real = changes.change(project.repository.root, project.git("rev-parse", "main"))
    begun = json.loads(next(ledger.log("first")).data)["git_checkout"] | {"worktree": "0" * 32}
    listed = {"base": real.base, "id": real.id, "edits": []}
    ledger.append_many(
        [
            loops.goal("false", git_checkout=begun),
            loops.output("false", revision=real.tree, git_change=listed),
        ]
    )
    project.shell.env["EVIDENCE_LEDGER_RUN"] = "false"
    project.check()
    project.evaluate()
    project.complete()
    assert project.gate(code=1).codes == ["loop.unresolved_findings"]
