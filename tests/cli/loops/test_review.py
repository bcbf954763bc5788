import json

import pytest

from support.policy import APPROVING, WORKING

pytestmark = pytest.mark.slow


@pytest.fixture
def project(project_with):
    project = project_with(review="observed = true")
    project.start()
    project.write("calc.py", WORKING)
    project.output()
    project.check()
    return project


def test_only_an_observed_review_completes_or_settles(project):
    project.evaluate()
    assert "`evidence-ledger loop review`" in project.refusal()["loop.review_unobserved"]
    project.review({**APPROVING, "findings": {"blocking": ["It overflows"]}})
    assert "F1 still stands" in project.round(WORKING + "# checked\n", "--resolved", "F1").err

    project.review({**APPROVING, "resolved": [{"id": "F1", "note": "Python's integers do not"}]})
    project.complete()

    brief = (project.outside / "brief").read_text()
    assert all(part in brief for part in ("add() adds", "+    return a + b", "- F1 (blocking): It overflows"))
    reviewer = project.gate().json["loop"]["evaluators"][-1]
    assert (reviewer["model"], reviewer["observed"]) == ("gpt-5", True)
    project.shell("replay")


@pytest.mark.parametrize(
    ("script", "problem"),
    [
        ("echo Looks good to me", "cannot be read"),
        ("cat", None),
        ("cat REPLY; exit 3", "exited with 3"),
        ("cat REPLY; sleep 60", "did not finish"),
        ("cat REPLY; echo x > stray", "files changed"),
        ("cat REPLY; yes and so on | head -c 68000000", "more than an event holds"),
    ],
)
def test_a_review_that_fails_stands_until_one_succeeds(project, script, problem):
    project.review()
    reviewer = project.outside / "reviewer.sh"
    working = reviewer.read_text()
    reviewer.write_text(script.replace("REPLY", str(project.outside / "reply")))

    project.review(
        APPROVING | {"verdict": "approve"}, "--timeout", "0.3" if "sleep" in script else "60", code=None
    )
    (project.repository.root / "stray").unlink(missing_ok=True)

    refusal = project.refusal()
    if problem:  # an echo of the brief holds the unfilled form, which is an objection
        assert problem in refusal["loop.review_unreadable"]
        reviewer.write_text(working)
        project.review()
        project.complete()


def test_the_findings_of_a_reviewer_that_exits_1_are_kept(project):
    (project.outside / "reviewer.sh").write_text(f"cat '{project.outside}/reply'; exit 1")
    project.review({"findings": {"blocking": ["It overflows"]}}, code=1)

    assert project.fates() == {"F1": "standing"}


@pytest.mark.parametrize(
    ("said", "ending", "fates"),
    [
        ('{"findings": {"blocking": ["It overflows", "It', "kill $PPID; sleep 60", {"F1": "standing"}),
        ("It overflows. Do not merge.", "exit 1", {"F1": "standing"}),
        ("API Error: 529 Overloaded", "exit 1", {}),
    ],
)
def test_what_a_reviewer_held_against_the_work_outlasts_its_early_end(project, said, ending, fates):
    (project.outside / "reviewer.sh").write_text(f"cat '{project.outside}/reply'; {ending}")
    (project.outside / "reply").write_text(said)
    assert project.shell.spawn("loop", "review", code=None).code == (130 if "kill" in ending else 1)

    assert project.fates() == fates


@pytest.mark.parametrize(
    "reply",
    [f"I read it all.\n\n{json.dumps(APPROVING)}\n", APPROVING | {"summary": "It is small and clear."}],
)
def test_a_reviewer_that_gives_no_verdict_may_say_more_than_the_form(project, reply):
    project.review(reply)
    project.complete()


def test_a_check_of_ones_own_is_recorded_without_its_secrets(project):
    project.shell.env["DEPLOY_TOKEN"] = "synthetic-value"
    script = "echo '2 failed, 1 passed (synthetic-value)'"
    project.check("own", "--", "sh", "-c", script, "--password", "made-up-99")

    log = project.shell("log", "--json").out
    assert ("synthetic-value" in log, "made-up-99" in log, log.count("[masked]")) == (False, False, 3)


def test_a_reply_cannot_say_what_the_ledger_saw(project):
    forged = {"observed": {"agent": "x"}, "git_tree": "0" * 40, "restates": {"a": "b"}}
    project.review(APPROVING | {"verdict": "approve"} | forged)
    project.complete()


def test_no_reviewer_is_started_on_files_that_are_not_the_output(project):
    project.write("calc.py", WORKING + "# more\n")

    assert project.review(APPROVING, "--json", code=1).codes == ["loop.code_changed"]
    assert not (project.outside / "brief").exists()


def test_the_brief_names_what_was_fixed_earlier_since_it_may_be_back(project):
    project.review({**APPROVING, "findings": {"blocking": ["It overflows"]}})
    for source, resolved in ((WORKING + "# fixed\n", ["F1"]), (WORKING + "\n", [])):
        project.write("calc.py", source)
        project.output()
        project.review({**APPROVING, "resolved": resolved})

    assert "fixed earlier\n\n- F1 (blocking): It overflows" in (project.outside / "brief").read_text()


def test_the_judged_code_is_not_handed_the_token_that_records_its_checks(project_with):
    probe = 'test -z "$EVIDENCE_LEDGER_TOKEN"'
    project = project_with(tests=["sh", "-c", probe])
    (project.outside / "reviewer.sh").write_text(f"{probe} && cat '{project.outside}/reply'")
    project.shell.env["EVIDENCE_LEDGER_TOKEN"] = "evl_synthetic"
    project.start()
    project.round()
    project.review()
    project.complete()

    assert project.gate("--run-checks", "--setup", probe).json["passed"]
