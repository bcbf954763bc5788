"""What `init` makes of synthetic repositories, and what it and `doctor` say of a check that cannot work."""

import json
import sys
import venv

import pytest

from evidence_ledger.projections.policy import file
from support import agents
from support.checked import UNITTEST, package, write

repository, user = agents.repository, agents.user
pytestmark = pytest.mark.usefixtures("user")
PYTHON = {"pyproject.toml": "[project]\nname = 'api'\n# pytest", "tests/test_a.py": ""}


def under(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


def init(shell, repository, files, *options):
    shell.env = {"PATH": shell.environment()["PATH"]}
    write(repository, files)
    said = " ".join(shell("init", "--agent", "claude", *options).out.split())
    return file.parse((repository.root / "evidence.toml").read_bytes()), said


def test_each_project_gets_its_own_check_and_the_rest_are_named(shell, repository):
    files = under("backend", PYTHON) | under("my web", package("vitest run")) | {"java/pom.xml": ""}
    files |= under("examples/demo", PYTHON) | {
        "site/package.json": "{}",
        "tools/go.mod": "",
        "tools/a_test.go": "",
    }
    policy, said = init(shell, repository, files, "--no-try")
    assert {name: (it.runner, it.folder, it.paths) for name, it in policy.all_checks().items()} == {
        "backend": ("pytest", "backend", ("backend/**",)),
        "my web": ("vitest", "my web", ("my web/**",)),
        "tools": ("go", "tools", ("tools/**",)),
    }
    assert {"backend/tests/**", "backend/**/conftest.py", "my web/package.json"} <= {*policy.review.protected}
    assert (
        "Not guarded: site/package.json (no tests were found), java/pom.xml (its test command is not" in said
    )


def test_a_check_covers_the_projects_that_its_own_depends_on(shell, repository):
    files = package("", workspaces=["*"]) | under("other", package("mocha", name="other"))
    files |= under("app", package("jest", name="app", dependencies={"@it/ui": "*"}))
    files |= under("ui", package("", name="@it/ui", dependencies={"x": "file:../core"}))
    policy, _ = init(shell, repository, files | under("core", package("node --test", name="c")), "--no-try")
    assert {name: it.paths for name, it in policy.all_checks().items()} == {
        "app": ("app/**", "ui/**", "core/**"),
        "core": ("core/**",),
        "other": ("other/**",),
    }


def test_a_workspace_whose_script_runs_its_members_is_one_check(shell, repository):
    files = package("npm test --workspaces", workspaces=["a"]) | under("a", package("mocha"))
    policy, said = init(shell, repository, files, "--no-try")
    assert [(it.run, it.runner) for it in policy.all_checks().values()] == [(("npm", "test"), "mocha")]
    assert "**/package.json" in policy.review.protected
    assert "Not guarded" not in said


def test_a_plain_environment_is_used_and_what_it_lacks_is_said(shell, repository):
    venv.create(repository.root / ".venv", symlinks=True)
    policy, said = init(shell, repository, under("api", PYTHON))
    assert policy.check("tests").run[0] == "../.venv/bin/python"
    assert "No module named pytest" in said
    assert "The check tests would stop every change" in said
    repository.commit()
    assert ".venv" not in repository.git("ls-files")
    assert "cannot start. It needs pytest, which ../.venv/bin/python does not have" in doctor(shell)


def doctor(shell):
    return " ".join(sign["message"] for sign in shell("doctor", "--json", code=None).json["checks"])


@pytest.mark.parametrize(
    ("check", "lack"),
    [
        ("run = 'no-such-program'", "no-such-program, which is not on this PATH"),
        ("run = 'true'\nfolder = 'gone'", "the folder gone"),
        (f"run = {json.dumps([sys.executable, '-m', 'unittest'])}", None),
    ],
)
def test_the_doctor_knows_a_check_that_cannot_start(shell, repository, check, lack):
    repository.write("evidence.toml", f"[checks.it]\n{check}")
    repository.commit()
    assert (f"It needs {lack}" in doctor(shell)) if lack else ("cannot start" not in doctor(shell))


def test_the_trial_tells_what_passes_what_fails_already_and_what_is_left_lying(shell, repository):
    files = UNITTEST.files | UNITTEST.tests() | UNITTEST.source("+", first="open('out.log', 'w')")
    _, said = init(shell, repository, files)
    assert "1 test passed" in said
    assert "1 test fails already (tests/test_calc.py::Calc::test_multiplies)" in said
    assert "out.log" in (repository.root / ".gitignore").read_text()


def test_a_runner_that_reports_nothing_is_not_written_into_the_policy(shell, repository):
    policy, said = init(shell, repository, {"manage.py": "", "shop/tests.py": ""})
    assert policy.check("tests").runner is None
    assert "reported no test" in said
