"""A real pytest suite under a user's own command, with one thing changed in each story."""

import pytest

from support.sealed_project import FIRST_TRY, LISTED, PYTEST, RIGHT, SEALED
from support.shadow import CLAUDE

pytestmark = pytest.mark.slow


def trouble(done):
    (reason,) = done["shadow"]["advisory_reasons"]
    assert reason["code"] == "shadow.suite_not_executed"
    return reason["message"]


def reasons(done):
    return [reason["code"] for reason in done["shadow"]["advisory_reasons"]]


def generate(project):
    project("loop", "generator", "--summary", "Divides", "--model", CLAUDE)


def test_the_same_family_is_refused_or_advisory(project):
    assert project.roles("--json", author="claude-haiku-5", code=1).codes == ["shadow.weak_independence"]
    assert "violation" in project.roles("--on-violation", "advisory", author="claude-haiku-5").out
    project.seal(), project.commit(RIGHT)
    assert project.validate()["shadow"]["shadow_score"] == 0
    assert project.gate() == ["shadow.weak_independence"]


def test_escalation_into_the_seal_authors_family_is_refused(project):
    project.roles(), project.seal(), project.commit(FIRST_TRY), project.validate()
    refused = project("shadow", "harden", "--implementer", "o3", "--json", code=1)
    assert refused.codes == ["shadow.escalated_into_seal_family"]


def test_a_seal_made_after_the_code_earns_level_1(project):
    project.roles("--run", "r"), project("loop", "start", "Divide", "--run", "r"), project.commit(RIGHT)
    generate(project)
    project.seal()
    assert project.validate()["shadow"]["conformance_level"] == 1
    assert project.gate("--only", "shadow") == ["shadow.conformance_too_low"]


def test_an_edited_sealed_file_is_named_and_breaks_the_seal_for_good(project):
    project.roles(), project.seal(), project.commit(RIGHT)
    (project.suite / "test_calc.py").write_text(SEALED.replace("== 42", "> 0"))
    (broken,) = project.validate(code=1)["shadow"]["advisory_reasons"]
    assert "test_calc.py was changed" in broken["message"]
    (project.suite / "test_calc.py").write_text(SEALED)
    assert reasons(project.validate(code=1)) == ["shadow.seal_broken"]


def test_code_changed_after_the_score_is_not_proven(project):
    project.roles("--run", "r"), project.seal(), project.commit(RIGHT), project.validate()
    project.repository.write("calc.py", FIRST_TRY)
    assert project.gate("--worktree") == ["gate.code_changed"]
    project("loop", "start", "Divide", "--run", "r")
    generate(project)
    assert project.gate("--only", "shadow") == ["shadow.stale"]


def test_a_sealed_test_that_never_ran_has_failed(project):
    project.roles(), project.seal(), project.commit(RIGHT)
    assert project.validate(command=(*PYTEST, "-k", "not zero"))["shadow"]["shadow_score"] == 25
    assert "missing from the results" in project("shadow", "feedback").out


def test_a_collection_error_is_advisory_until_the_suite_runs(project):
    project.roles(), project.seal(), project.commit("")
    assert reasons(project.validate(code=1)) == ["shadow.suite_not_executed"]
    assert "cannot import name 'divide'" in project("shadow", "feedback").out
    assert "from calc import divide" not in project.printed
    project.commit(RIGHT)
    found = project.validate()["shadow"]
    assert (found["initial_shadow_score"], found["conformance_level"], found["advisory"]) == (0, 4, False)


NAMESAKES = "".join(f"def {name.partition('::')[2]}(): pass\n" for name in LISTED)


def pytest_on(*paths):
    return (*PYTEST[:4], "--import-mode=importlib", *paths, PYTEST[-1])


def test_the_implementers_tests_never_pass_for_sealed_ones_of_the_same_name(project):
    project.roles(), project.seal(), project.commit(RIGHT)
    project.repository.write("tests/test_calc.py", NAMESAKES), project.commit(FIRST_TRY)
    done = project.validate(command=pytest_on("tests"), code=1)
    assert "only the commit's own tests, such as tests.test_calc::" in trouble(done)

    one_sealed = project.validate(command=pytest_on("tests", "sealed/test_calc.py::test_halves"))["shadow"]
    assert (one_sealed["tests"], one_sealed["failed"]) == (4, 3)


def test_open_tests_that_run_beside_the_suite_are_recorded_as_open(project):
    project.roles(), project.seal(), project.commit(RIGHT)
    project.repository.write(
        "tests/test_open.py", "import pytest\n@pytest.mark.skip\ndef test_later(): pass\n"
    )
    project.repository.commit()
    found = project.validate("--into", "tests", command=pytest_on("tests"))["shadow"]
    assert (found["tests"], found["failed"], found["advisory"]) == (4, 0, False)
    assert project("shadow", "report").json["open_tests"]["total"] == 1


def test_an_open_failure_may_have_cut_the_suite_short(project):
    project.roles(), project.seal(), project.commit(RIGHT)
    project.repository.write("tests/test_open.py", "def test_fails(): assert False\n")
    project.repository.commit()
    done = project.validate(command=pytest_on("sealed", "tests"), code=1)
    assert "though no sealed test failed" in trouble(done)
