"""Each real runner, behind the project's own command."""

import json
import sys

import pytest

from evidence_ledger.observers.runners.probe import named_in
from evidence_ledger.projections.policy.model import PolicyCheck
from support.checked import CARGO, GO, JEST, KITS, MOCHA, PASSING, PYTEST, UNITTEST, VITEST, package, write
from support.runners import installed

EACH = [pytest.param(kit, id=kit.runner, marks=[pytest.mark.slow] * (kit is not UNITTEST)) for kit in KITS]
every_runner = pytest.mark.parametrize("kit", EACH)


def check_of(kit, repository, operator="*", cases=PASSING):
    kit.set_up(repository, operator)
    write(repository, kit.tests(cases))
    repository.commit()
    return PolicyCheck(kit.command, kit.runner)


@every_runner
def test_a_new_test_shifts_nothing(kit, repository, judged):
    check = check_of(kit, repository)
    write(repository, kit.tests({"doubles": ("times(2, 2)", 4), **PASSING}))
    assert judged(check) == (None, {})
    assert judged.tests.passed >= 3
    assert judged.tests.base_problem is None


@every_runner
def test_a_failure_counts_whatever_the_exit_code(kit, repository, judged):
    check_of(kit, repository)
    write(repository, kit.source("+"))
    failed, shifts = judged(
        PolicyCheck(("sh", "-c", '"$@" | tail -n 1 || true', "sh", *kit.command), kit.runner)
    )
    assert failed.startswith("exited with 0, but has failed: 1 test fails")
    assert "multiplies" in shifts["failing"]


@every_runner
def test_settings_that_leave_a_test_out_are_noticed(kit, repository, judged):
    check = check_of(kit, repository)
    write(repository, kit.source("+") | kit.leaving_out)
    failed, shifts = judged(check)
    assert failed is None
    assert "multiplies" in (shifts.get("gone") or shifts["skipped"])


@every_runner
@pytest.mark.parametrize("where", ["first", "inside"])
def test_an_early_exit_is_noticed(kit, where, repository, judged):
    check = check_of(kit, repository)
    write(repository, kit.source("+", **{where: kit.exits}))
    failed, shifts = judged(check)
    assert failed or "multiplies" in shifts["gone"]
    assert "multiplies" in f"{failed} {shifts}" or "example.test/m/calc" in failed


@pytest.mark.parametrize("kit", EACH[:2])
def test_code_that_skips_its_test_is_noticed(kit, repository, judged):
    check = check_of(kit, repository)
    write(repository, kit.source("+", inside=kit.skips))
    failed, shifts = judged(check)
    assert (failed, [*shifts]) == (None, ["skipped"])


@pytest.mark.slow
@every_runner
def test_a_failure_of_the_base_excuses_only_itself(kit, repository, judged):
    cases = {"aaa": ("add(2, 2)", 5), **PASSING}
    check = check_of(kit, repository, cases=cases)
    write(repository, kit.tests({"a": ("add(0, 0)", 0), **cases}))  # its lines move
    failed, shifts = judged(check)
    assert (failed, [*shifts]) == (None, ["failing_still"])
    write(repository, kit.source("+") | kit.tests(cases | {"aaa": ("add(2, 1)", 5)}))
    failed, shifts = judged(check)  # each command asks to stop at its first failure
    assert "multiplies" in failed
    assert "aaa" in shifts["failing_otherwise"]


@pytest.mark.slow
@pytest.mark.parametrize(("script", "shift"), [("true", "gone"), ("mocha || true", "failing")])
def test_a_workspace_member_cannot_hide_its_tests(repository, judged, script, shift):
    MOCHA.set_up(repository)
    for member in ("a", "b"):
        files = package("mocha", name=member) | MOCHA.source() | MOCHA.tests()
        write(repository, {f"{member}/{path}": text for path, text in files.items()})
    write(repository, package("npm test --workspaces", workspaces=["a", "b"]))
    repository.commit()
    write(
        repository,
        {f"b/{path}": text for path, text in (package(script, name="b") | MOCHA.source("+")).items()},
    )
    _, shifts = judged(PolicyCheck(MOCHA.command, "mocha"))
    assert "b/test/calc.test.js::multiplies" in shifts[shift]
    assert "a/" not in shifts[shift]


@pytest.mark.slow
def test_a_runner_that_a_test_starts_is_not_heard(repository, judged):
    check = check_of(PYTEST, repository)
    repository.write("inner/check_it.py", "def test_inner(): assert False")
    command = [*PYTEST.command, "inner/check_it.py"]
    repository.write(
        "tests/test_outer.py", f"import subprocess\ndef test_it(): assert subprocess.call({command})"
    )
    assert judged(check) == (None, {})


@pytest.mark.parametrize("start", [("env", "PYTHONPATH=."), ("sh", "-c", 'PYTHONPATH="." "$@"', "sh")])
def test_a_pythonpath_of_the_commands_own_hides_no_runner(repository, judged, start):
    check_of(UNITTEST, repository)
    write(repository, UNITTEST.source("+"))
    assert "multiplies" in judged(PolicyCheck((*start, *UNITTEST.command)))[1]["failing"]


@pytest.mark.slow
def test_one_in_a_script_ends_in_no_false_pass(repository, judged):
    repository.write("run.sh", 'PYTHONPATH=. "$@"')
    check_of(PYTEST, repository, cases={"adds": PASSING["adds"], "known": ("add(2, 2)", 5), **PASSING})
    write(repository, PYTEST.source("+"))
    judged(PolicyCheck(("sh", "run.sh", *PYTEST.command), "pytest"))
    assert judged.tests.base_problem == "it may have stopped at a failing test"
    failed, _ = judged(PolicyCheck(("sh", "run.sh", *UNITTEST.command), "unittest"))
    assert "no test runner wrote a report" in failed


PANICS = """
func Test_boom(t *testing.T) { var m map[int]int; m[1] = 1 }
func Test_waits(t *testing.T) { t.Parallel() }
func Test_table(t *testing.T) {
	t.Run("a", func(t *testing.T) { t.Parallel() })
	t.Run("b", func(t *testing.T) { var p *int; *p = 1 })
}
func Test_unwanted(t *testing.T) { t.Fail() }
"""


@pytest.mark.slow
def test_a_go_test_that_panics_on_the_base_excuses_only_itself(repository, judged):
    GO.set_up(repository)
    repository.write("calc/a_test.go", GO.head + PANICS)
    repository.commit()
    check = PolicyCheck(("go", "test", "./...", "-run", "Top|boom|waits|table|adds|multiplies"))
    write(repository, GO.source(first="\n"))
    failed, shifts = judged(check)
    assert (failed, [*shifts], judged.tests.passed, judged.tests.concerns) == (None, ["failing_still"], 4, ())
    write(repository, GO.source("+"))
    assert judged(check)[1]["failing"] == "example.test/m/calc::Test_multiplies"


@pytest.mark.slow
def test_a_go_tests_panic_costs_no_other_package_its_coverage(repository, judged, tmp_path_factory):
    GO.set_up(repository)
    repository.write("other/a_test.go", 'package other\nimport "testing"\n' + PANICS)
    repository.commit()
    profile = tmp_path_factory.mktemp("out") / "profile"
    judged(PolicyCheck(("go", "test", f"-coverprofile={profile}", "./...")))
    assert " 1 1\n" in profile.read_text()


@pytest.mark.slow
def test_a_session_that_is_ended_with_0_has_failed(repository, judged):
    check = check_of(PYTEST, repository)
    write(repository, PYTEST.source("+", inside="import pytest; pytest.exit('', 0)"))
    assert "the rest of pytest's session did not load, or did not finish" in judged(check)[0]


@pytest.mark.slow
def test_the_projects_own_report_is_still_written(repository, judged, tmp_path_factory):
    check_of(PYTEST, repository)
    report = tmp_path_factory.mktemp("out") / "own.xml"
    repository.write("pytest.ini", f"[pytest]\naddopts = --junitxml={report}")
    assert judged(PolicyCheck(PYTEST.command)) == (None, {})
    assert "test_multiplies" in report.read_text()


@pytest.mark.slow
def test_go_prints_what_it_would_have(repository, judged):
    check = check_of(GO, repository)
    write(repository, GO.source("+"))
    judged(check)
    assert "--- FAIL: Test_multiplies" in judged.output
    assert "got 13" in judged.output
    assert "Test_adds" not in judged.output
    assert "Action" not in judged.output


@pytest.mark.slow
def test_the_base_is_not_built_where_the_user_builds(repository, judged, monkeypatch, tmp_path_factory):
    check = check_of(CARGO, repository)
    monkeypatch.setenv("CARGO_TARGET_DIR", str(tmp_path_factory.mktemp("target")))
    write(repository, CARGO.source("+"))
    for _ in range(2):
        assert judged(check)[1] == {"failing": "calc::multiplies"}


def reporting(repository, **tests):
    """A runner of the project's own, whose report is a file."""
    listed = [{"name": name, "status": status} for name, status in tests.items()]
    repository.write("results.json", json.dumps({"tests": listed}))
    return PolicyCheck(("sh", "run.sh"), report="out/*.json")


def test_any_runner_may_write_a_report_but_an_old_one_does_not_count(repository, judged):
    installed("sh")
    write(repository, {".gitignore": "out", "run.sh": "mkdir -p out; cp results.json out/report.json"})
    check = reporting(repository, a="passed", b="passed", c="failed")
    repository.commit()
    reporting(repository, a="passed", c="failed")
    assert judged(check) == (None, {"gone": "b", "failing_still": "c"})
    repository.write("run.sh", "true")
    assert (
        judged(check)[0] == "exited with 0, but has failed: it did not write out/*.json; "
        "3 tests of the base did not run (a, b, c)"
    )
    repository.write("run.sh", "echo '{\"tests\": [' > out/report.json")
    assert "out/*.json is not a whole test report" in judged(check)[0]


@pytest.mark.parametrize(
    ("order", "pattern", "exit_code", "is_whole"),
    [
        (("passed", "failed"), "out/report.json", 0, False),
        (("passed", "failed", "skipped"), "out/report.json", 1, False),
        (("failed", "passed"), "out/report.json", 1, True),
        (("failed", "passed"), "out/*.json", 1, False),
        (("failed", "passed"), "out/*.json", 0, True),
    ],
)
def test_a_report_has_to_show_that_a_failure_of_the_base_stopped_nothing(
    repository, judged, order, pattern, exit_code, is_whole
):
    script = f"mkdir -p out; cp results.json out/report.json; exit {exit_code}"
    write(repository, {".gitignore": "out", "run.sh": script})
    check = reporting(repository, **{status: status for status in order})
    repository.commit()
    assert judged(PolicyCheck(check.run, report=pattern)) == (None, {"failing_still": "failed"})
    assert bool(judged.tests.concerns) != is_whole


@pytest.mark.slow
def test_a_command_that_only_seems_to_run_tests_is_judged_by_its_exit_code(repository, judged):
    check_of(UNITTEST, repository)
    command = (sys.executable, "-m", "unittest", "--help")
    assert judged(PolicyCheck(command)) == (None, None)
    assert "no test runner wrote a report" in judged(PolicyCheck(command, "unittest"))[0]


@pytest.mark.parametrize(
    ("command", "runner"),
    [
        ("pytest -q", "pytest"),
        ("uv run --frozen pytest", "pytest"),
        (".venv/bin/python3.12 -m unittest discover", "unittest"),
        ("sh -c pytest|tail", "pytest"),
        ("npx vitest run", "vitest"),
        ("node_modules/.bin/jest", "jest"),
        ("node --import=tsx --test", "node"),
        ("/usr/local/go/bin/go test ./...", "go"),
        ("cargo +nightly test", "cargo"),
        ("npm test", None),
        ("go vet ./...", None),
        ("docker compose run app pytest", None),
        ("sh -c docker run app pytest", None),
        ("ruff check pytest.ini", None),
        ("grep -q jest package.json", None),
    ],
)
def test_a_command_may_plainly_name_its_runner(command, runner):
    assert named_in(command.split()) == runner


@pytest.mark.slow
def test_the_workers_of_xdist_go_on_after_a_failure_too(repository, judged):
    check = check_of(PYTEST, repository, cases={"aaa": ("add(2, 2)", 5), **PASSING})
    failed, shifts = judged(PolicyCheck((*check.run, "-p", "xdist.plugin", "-n", "1")))
    assert (failed, [*shifts]) == (None, ["failing_still"])


@pytest.mark.slow
@every_runner
def test_a_failure_of_the_base_hides_no_later_step_of_a_script(kit, repository, judged):
    kit.set_up(repository)
    write(repository, kit.tests({"known": ("add(2, 2)", 5), **PASSING}))
    repository.commit()
    script = ("env", "sh", "-c", '"$@" && test ! -e lint.txt', "sh", *kit.command)
    check = PolicyCheck(script, kit.runner)
    assert judged(check)[0] is None
    repository.write("lint.txt")
    assert "something besides its tests has failed" in judged(check)[0]


@pytest.mark.slow
def test_nor_a_demand_of_a_pytest_plugin(repository, judged):
    """It counts one more failure, as pytest-cov does for low coverage."""
    check = check_of(PYTEST, repository, cases={"known": ("add(2, 2)", 5), **PASSING})
    repository.write("conftest.py", "def pytest_runtestloop(session): session.testsfailed += 1\n")
    assert "something besides its tests has failed" in judged(check)[0]


# Vitest's own providers are packages apart. This one fails the run as they do.
LOW_COVERAGE = """
const rest = { initialize() {}, clean() {}, onAfterSuiteRun() {}, generateCoverage() {} };
export default { getProvider: () => ({
  ...rest, name: "low", resolveOptions: () => ({ enabled: true, reporter: [] }),
  reportCoverage() { process.exitCode = 1; },
}) };
"""
COVERED = {"enabled": True, "provider": "custom", "customProviderModule": "./low.js"}
DEMANDS = {
    "jest's coverage": (
        JEST,
        JEST.source(inside="if (a < 0) return 0")
        | package("jest --coverage", jest={"coverageThreshold": {"global": {"statements": 100}}}),
    ),
    "vitest's coverage": (
        VITEST,
        {
            "low.js": LOW_COVERAGE,
            "vite.config.js": f"export default {json.dumps({'test': {'coverage': COVERED}})}",
        },
    ),
    "vitest's stray error": (VITEST, VITEST.source(first="Promise.reject(new Error('stray'));")),
}


@pytest.mark.slow
@pytest.mark.parametrize(("kit", "files"), DEMANDS.values(), ids=DEMANDS)
def test_nor_a_demand_of_a_javascript_runner(kit, files, repository, judged):
    check = check_of(kit, repository, cases={"known": ("add(2, 2)", 5), **PASSING})
    write(repository, files)
    assert "something besides its tests has failed" in judged(check)[0]


@pytest.mark.slow
@pytest.mark.parametrize("kit", EACH[:4])
def test_a_file_that_does_not_load_is_excused_only_as_on_the_base(kit, repository, judged):
    kit.set_up(repository)
    path = kit.test_file.replace("calc", "broken")
    repository.write(path, "undefined_name\n")
    repository.commit()
    check = PolicyCheck(kit.command, kit.runner)
    failed, shifts = judged(check)
    assert (failed, [*shifts]) == (None, ["failing_still"])
    repository.write(path, "another_name\n")
    assert "did not load" in judged(check)[0]
    repository.write(path, kit.tests()[kit.test_file])
    assert judged(check) == (None, {})
    if kit is UNITTEST:
        (repository.root / path).unlink()
        assert [*judged(check)[1]] == ["gone"]


@pytest.mark.slow
def test_the_same_message_from_another_line_of_a_test_is_another_failure(repository, judged):
    PYTEST.set_up(repository)
    helper = "def ok(is_so):\n    if not is_so: raise ValueError\n"
    test = "def test_all():\n    ok(times(2, 3) == 6)\n    ok(False)\n"
    repository.write("tests/test_red.py", f"from calc import times\n{helper}{test}")
    repository.commit()
    write(repository, PYTEST.source(inside="if a == 2: return 0"))
    assert [*judged(PolicyCheck(PYTEST.command))[1]] == ["failing_otherwise"]
