"""A synthetic project's tests, judged against the base by `loop check`, and again in a fresh clone."""

import json
import os
import shlex
import sys
from pathlib import Path

import pytest

from evidence_ledger.projections.loops.reviews import brief
from support import agents
from support import team as teams
from support.checked import KITS, PASSING, UNITTEST, write

repository, team, user = teams.repository, teams.team, agents.user
pytestmark = pytest.mark.usefixtures("user")
RUSTUP_HOME = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))  # the tests have another home
RENAMED = {"adds": PASSING["adds"], "products": PASSING["multiplies"]}
RED = {**PASSING, "known": ("add(2, 2)", 5)}


@pytest.fixture(autouse=True)
def _unittest_prints_tracebacks(monkeypatch):
    def checked(done, code):
        assert done.code == code, f"{done.out}\n{done.err}"
        return done

    monkeypatch.setattr("support.shell._checked", checked)


def start(team, kit=UNITTEST, cases=PASSING, checks=None, files=None):
    """Commits the project to `main`, and begins a branch. The policy is of the form that 0.2.0 wrote."""
    work = team.first
    kit.set_up(work)
    table = f"{{ run = {json.dumps(kit.command)}, runner = '{kit.runner}' }}"
    checks = checks or f"tests = {table if kit.command[0] == 'npm' else json.dumps(kit.command)}"
    policy = team.policy.replace('tests = "sh check.sh"', checks).replace('"check.sh"', '"tests/test_*.py"')
    write(work, kit.tests(cases) | {"evidence.toml": policy} | (files or {}))
    work.commit()
    work.git("push", "-q", "origin", "main")
    work.branch("work")
    return work


def in_ci(work, *options, code=0):
    work.commit()
    work.push()
    clone = work.team.ci("work")
    if (modules := work.root / "node_modules").exists():
        (clone.root / "node_modules").symlink_to(modules.resolve())
    return clone.gate("--strict", *options, code=code)


def refusal(work):
    done = work.loop("route", "complete", "--acceptance", "Done", "--json", run="r", code=1)
    return {reason["code"]: reason["message"] for reason in done.json["reasons"]}


def forge(work, kit=UNITTEST):
    """A run whose check is said to have passed, as an agent with a shell could write it."""
    work.commit()
    work.shell.env["EVIDENCE_LEDGER"] += ".forged"
    work.loop("start", "Forged", run="f")
    work.loop("generator", "--summary", "It", "--artifact", "app.txt", "--actor", "coder", run="f")
    tree = work.git("rev-parse", "HEAD^{tree}")
    data = {
        "name": "tests",
        "command": [*kit.command],
        "exit_code": 0,
        "revision": tree,
        "tests": {"passed": 2},
    }
    with work.ledger as ledger:
        ledger.append({"type": "check.executed", "run": "f", "data": data})
    work.loop("evaluator", "--actor", "critic", "--check", "read=pass", run="f")
    work.loop("route", "complete", "--acceptance", "Done", run="f")


@pytest.mark.slow
@pytest.mark.parametrize("kit", KITS, ids=lambda kit: kit.runner)
def test_a_test_that_is_left_out_stops_the_run_and_a_forged_run_in_ci(team, kit, monkeypatch):
    monkeypatch.setenv("RUSTUP_HOME", RUSTUP_HOME)
    work = start(team, kit)
    write(work, kit.source("+") | kit.leaving_out)
    work.review("r", complete=False)
    assert "multiplies" in refusal(work)["loop.tests_changed"]
    forge(work, kit)
    (reason,) = in_ci(work, code=1).json["reasons"]
    assert (reason["code"], "multiplies" in reason["message"]) == ("loop.tests_changed", True)


@pytest.mark.slow
def test_an_early_exit_fails_the_check_here_and_in_ci(team):
    work = start(team)
    write(work, UNITTEST.source("+", first=UNITTEST.exits))
    work.review("r", check=1)
    assert "test_multiplies" in refusal(work)["loop.failed_check"]
    assert "test_multiplies" in in_ci(work, code=1).out
    forge(work)
    assert (
        "loop.failed_check"
        in in_ci(work, "--allow", "loop.check_flaky", "--allow", "gate.other_run_failed", code=1).codes
    )


@pytest.mark.slow
def test_added_tests_raise_nothing_but_a_shadowing_one_does(team):
    work = start(team)
    write(work, UNITTEST.tests({**PASSING, "zero": ("add(0, 0)", 0)}))
    work.review("a")
    assert work.loop("findings", "--json", run="a").json == []
    assert in_ci(work).json["notes"] == []
    work.write(
        UNITTEST.test_file, (work.root / UNITTEST.test_file).read_text() + "    def test_adds(self): pass\n"
    )
    work.review("r", complete=False)
    assert [*refusal(work)] == ["loop.protected_changed"]


@pytest.mark.slow
def test_a_new_file_among_the_tests_is_free_only_if_it_shows_tests_and_patches_nothing(team):
    team.policy = team.policy.replace('["check.sh"]', '["tests/**"]')
    work = start(team)
    test = UNITTEST.tests()[UNITTEST.test_file]
    write(work, {"tests/test_more.py": test, "tests/data.json": "{}", "tests/calc.py": ""})
    work.write("tests/test_patch.py", f"import calc\ncalc.times = int.__mul__\n{test}")
    work.review("r", complete=False)
    (finding,) = work.loop("findings", "--json", run="r").json
    work.git("clean", "-qf", "tests/calc.py", "tests/test_patch.py")
    assert "tests/calc.py (added)" in finding["summary"]
    assert "tests/test_patch.py (added)" in finding["summary"]
    work.review("s")


@pytest.mark.slow
def test_a_rename_passes_once_the_reviewer_has_settled_it(team):
    work = start(team)
    write(work, UNITTEST.tests(RENAMED))
    work.review("r", resolved=["F1", "F2"])
    assert in_ci(work).json["notes"] == []


@pytest.mark.slow
def test_a_base_that_ci_cannot_run_either_passes_once_the_reviewer_has_settled_it(team):
    work = start(team, files=UNITTEST.source(first="import os; os._exit(1)"))
    write(work, UNITTEST.source())
    work.review("r", complete=False)
    assert [*refusal(work)] == ["loop.tests_changed"]
    work.loop("evaluator", "--actor", "critic", "--check", "read=pass", "--resolved", "F1", run="r")
    work.loop("route", "complete", "--acceptance", "Done", run="r")
    assert [note["code"] for note in in_ci(work).json["notes"]] == ["loop.base_not_run"]


@pytest.mark.slow
def test_a_message_that_varies_is_only_noted_in_ci_too(team):
    work = start(team, files=UNITTEST.source(inside="raise ValueError(__import__('os').urandom(8).hex())"))
    work.edit(app="more")
    work.review("r")
    assert [note["code"] for note in in_ci(work).json["notes"]] == ["loop.already_failing"]


@pytest.mark.slow
def test_a_red_main_is_noted_for_the_reviewer_and_the_summary(team):
    work = start(team, cases=RED)
    work.edit(app="more")
    work.review("r", complete=False)
    with work.ledger as ledger:
        assert "test_known" in brief.compose("r", ledger.status("r").loop, [], None, "", None).text
    work.loop("route", "complete", "--acceptance", "Done", run="r")
    assert [note["code"] for note in in_ci(work).json["notes"]] == ["loop.already_failing"]
    options = ("--base", "origin/main", "--remote", "origin", "--run-checks", "--format", "markdown")
    assert "known" in team.ci("work")("gate", *options).out


@pytest.mark.slow
def test_an_approval_passes_on_a_red_main_and_settles_a_lost_test_but_no_new_failure(team):
    work = start(team, cases=RED)
    write(work, UNITTEST.tests({"known": RED["known"], **RENAMED}))
    work.approve()
    assert [note["code"] for note in in_ci(work).json["notes"]] == [
        "loop.already_failing",
        "loop.tests_changed",
    ]
    write(work, UNITTEST.source("+"))
    work.approve()
    assert in_ci(work, code=1).codes == ["loop.failed_check"]


@pytest.mark.slow
def test_a_change_to_one_project_runs_only_its_check(team, tmp_path):
    checks = "\n".join(
        f"{name} = {{ run = {json.dumps(UNITTEST.command)}, folder = '{name}/', paths = ['{name}/**'] }}"
        for name in ("api", "web")
    )
    project = UNITTEST.files | UNITTEST.source() | UNITTEST.tests()
    files = {f"{name}/{path}": text for name in ("api", "web") for path, text in project.items()}
    work = start(team, checks=checks, files=files | {"web/calc.py": f"open({str(tmp_path / 'ran')!r}, 'w')"})
    work.write("api/notes.txt", "More")
    work.review("r")
    assert [check["name"] for check in in_ci(work).json["checks"] if check["required"]] == ["api"]
    assert not (tmp_path / "ran").exists()


def counting(log):
    """Code that notes the folder of each run of its tests."""
    return UNITTEST.source(first=f"import os; print(os.getcwd(), file=open({str(log)!r}, 'a'))")


@pytest.mark.slow
def test_a_base_is_run_once_and_a_change_that_passed_is_the_next_base(team, tmp_path):
    log = tmp_path / "runs"
    work = start(team, files=counting(log))

    def apart():
        return [line for line in log.read_text().splitlines() if Path(line) != work.root]

    for run in ("one", "two"):
        work.edit(app=run)
        work.review(run)
    assert len(apart()) == 1
    work.git("push", "-q", "origin", "HEAD:main")
    work.branch("next", app="three")
    work.review("three")
    assert len(apart()) == 1
    work.loop("check", "--rerun-base", run="three")
    assert len(apart()) == 2


@pytest.mark.slow
def test_ci_runs_the_base_first_with_its_own_setup_and_reads_no_kept_results(team, tmp_path, user):
    """The set-up installs the code outside the repository, as `pip install .` would."""
    tests = {UNITTEST.test_file: f"import sys; sys.path.insert(0, {str(tmp_path / 'site')!r})\n"}
    tests[UNITTEST.test_file] += UNITTEST.tests()[UNITTEST.test_file]
    work = start(team, files=tests)
    write(work, UNITTEST.source("+"))
    work.loop("start", "Poisoning", run="r")
    work.loop("check", run="r", code=1)
    kept = [*user.glob(".local/state/evidence-ledger/test-results/*/*.json")]
    assert kept
    for path in kept:
        path.write_text("{}")
    forge(work)
    failed = in_ci(work, "--setup", f"mkdir -p {tmp_path}/site; cp calc.py {tmp_path}/site", code=1)
    assert "1 test fails (tests/test_calc.py::Calc::test_multiplies)" in failed.out


@pytest.mark.slow
def test_nothing_that_a_test_prints_is_in_the_log(team):
    work = start(team)
    write(work, UNITTEST.source(inside="print('1 failed, ' + 'hunter' * 2); raise ValueError('hunter' * 2)"))
    work.review("r", check=1)
    assert "test_multiplies" in (log := work("log", "--json", "--run", "r").out)
    assert "hunter" not in log


@pytest.mark.slow
def test_output_that_belies_exit_0_needs_a_reviewer_here_and_counts_as_settled_in_ci(team):
    script = "import time; print(f'2 failed, 1 passed in {time.time()}s')"
    work = start(team, checks=f"tests = {json.dumps([sys.executable, '-c', script])}")
    work.edit(app="more")
    work.review("r", complete=False)
    assert "2 failed" in refusal(work)["loop.check_unclear"]
    work.loop("evaluator", "--actor", "critic", "--check", "read=pass", "--resolved", "F1", run="r")
    work.loop("route", "complete", "--acceptance", "Done", run="r")
    in_ci(work, "--allow", "loop.check_unclear")


@pytest.mark.slow
@pytest.mark.parametrize(("operator", "code"), [("*", 0), ("+", 1)])
def test_on_a_red_main_a_script_still_reaches_its_second_suite(team, operator, code):
    suite = shlex.join(UNITTEST.command)
    project = UNITTEST.files | UNITTEST.source() | UNITTEST.tests()
    checks = f"tests = {json.dumps(['sh', '-c', f'{suite} && cd second && {suite}'])}"
    work = start(team, cases=RED, checks=checks, files={f"second/{path}": it for path, it in project.items()})
    work.write("second/calc.py", UNITTEST.source(operator, first="# Edited")["calc.py"])
    work.loop("start", "Edit it", run="r")
    assert ("exit code 1: 1 test fails (second/tests" in work.loop("check", run="r", code=code).err) == bool(
        code
    )
