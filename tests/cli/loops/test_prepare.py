"""`[prepare]`: a formatter runs before the checks, so that the commit holds what was reviewed."""

import json

import pytest

from support.policy import WORKING

UNTIDY = WORKING.replace("a, b", "a,b")
# As a commit hook would, it looks only at what is staged.
FORMAT = "git diff --cached --name-only -- '*.py' | xargs sed -i 's/a,b/a, b/'"


def preparing(project_with, script=FORMAT):
    project = project_with(gate=f"[prepare]\nformat = {json.dumps(['sh', '-c', script])}")
    project.start()
    project.write("calc.py", UNTIDY)
    project.write("new.py", UNTIDY)
    project.output()
    return project


@pytest.mark.slow
def test_the_output_is_recorded_again_as_the_formatter_left_it(project_with):
    project = preparing(project_with, f"{FORMAT}; exit 1")
    assert "warning" not in project.check().err
    assert [(project.repository.root / name).read_text() for name in ("calc.py", "new.py")] == [WORKING] * 2
    assert project.git("diff", "--cached", "--name-only") == ""
    project.evaluate()
    project.complete()

    assert project.gate().json["loop"]["generator"]["actor"] == "builder"


@pytest.mark.slow
def test_a_rewrite_after_the_review_is_told_and_a_gate_never_rewrites(project_with):
    project = preparing(project_with)
    project.evaluate()
    project.gate("--run-checks", code=1)
    assert (project.repository.root / "calc.py").read_text() == UNTIDY

    assert "Record the output again" in project.check().err
    assert "loop.code_changed" in project.refusal()


@pytest.mark.parametrize("script", ["exit 3", "no-such-formatter"])
def test_one_that_fails_is_a_warning_and_the_checks_still_run(project_with, script):
    said = preparing(project_with, script).check().err
    assert ("prepare.format failed" in said, "tests passed" in said) == (True, True)
