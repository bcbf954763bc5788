"""What a user's own command leaves out of its report, or adds to it, never bends the score."""

import json
import shlex

import pytest

from evidence_ledger.observers.shadow import control
from support.runners import CALC_PY, GO, JEST, MOCHA, NODE, PYTEST, SIGN, VITEST, set_up, standing, validated
from support.shadow import results

pytestmark = pytest.mark.slow
UNLISTED = ("--suite", "sealed")


def trouble(project, example):
    found = validated(project, example, preset=False)
    assert (standing(found), found["initial_shadow_score"]) == (["shadow.suite_not_executed"], None)
    return found["advisory_reasons"][0]["message"]


def test_a_report_that_lacks_a_test_is_no_score_where_the_seal_lists_none(project):
    set_up(project, PYTEST, sealed_with=UNLISTED)
    said = trouble(project, PYTEST.but(command=(*PYTEST.command, "-k", "adds")))
    assert ("lacks 1 test of the sealed files" in said, "multiplies" in said) == (True, False)
    assert standing(validated(project, PYTEST, preset=False)) == 33.3


def test_equal_titles_that_a_report_merges_are_no_score(project):
    example = NODE.but(
        suite=NODE.suite
        | {"more.test.js": 'const { it } = require("node:test");\nit("multiplies", () => {});'},
        command=(*NODE.command, "sealed/more.test.js"),
    )
    set_up(project, example, right=True)
    assert "tests of different files one name" in trouble(project, example)
    assert standing(validated(project, example)) == 0


def test_the_commits_own_go_tests_do_not_thin_the_score_out(project):
    own = 'package calc\nimport "testing"\nfunc TestOwn(t *testing.T) {}\n'
    suite = {
        "calc_test.go": 'package sealed\nimport ("testing"; "example.test/calc")\n'
        "func TestMultiplies(t *testing.T) { if calc.Times(6, 7) != 42 { t.Fail() } }\n"
    }
    set_up(project, example := GO.but(suite=suite).beside({"own_test.go": own}), sealed_with=UNLISTED)
    assert standing(validated(project, example, preset=False)) == 100


def failing_first(example, option):
    """With a file of one failing test that runs before the others."""
    first = example.suite["calc.test.js"].partition("describe(")[0] + "it('fails', () => { throw Error() });"
    suite = example.suite | {"a.test.js": first + " " * 1000}  # the largest file is run first
    return example.but(suite=suite, command=(*example.command[:2], f"{example.command[2]} {option}"))


STOPPING = {
    "pytest": (PYTEST.but(command=("env", "PYTHONPATH=.", *PYTEST.command, "-x")), 33.3),
    "jest": (failing_first(JEST, "--bail -i"), 50),
    "mocha": (failing_first(MOCHA, "--bail"), 50),
    "vitest": (
        failing_first(VITEST, "--bail 1").beside(
            {"vitest.config.js": "export default { test: { fileParallelism: false } };"}
        ),
        50,
    ),
    "go": (GO.but(command=("sh", "-c", "go test -json -failfast ./sealed")), 33.3),
}


@pytest.mark.parametrize(("example", "score"), STOPPING.values(), ids=STOPPING)
def test_a_runner_is_made_to_go_on_after_a_failure(project, monkeypatch, example, score):
    monkeypatch.setattr(control, "MAX_RUNS", 1)
    set_up(project, example)
    assert standing(validated(project, example, preset=False)) == score


def test_a_command_that_stops_before_the_control_has_tried_each_test_is_no_score(project, monkeypatch):
    monkeypatch.setattr(control, "MAX_RUNS", 2)
    beyond_reach = ("sh", "-c", f"unset PYTHONPATH; {shlex.join(PYTEST.command)} -x")
    set_up(project, example := PYTEST.but(command=beyond_reach), right=True)
    assert "stops at a failure" in trouble(project, example)


@pytest.mark.parametrize(
    ("options", "ending"),
    [((), ["shadow.suite_not_executed"]), (("--revision", "a"), 0)],
    ids=["whole", "shard"],
)
def test_recorded_results_that_lack_a_test_are_no_score_unless_they_may_be_a_shard(project, options, ending):
    set_up(project, PYTEST, sealed_with=UNLISTED)
    (report := project.folder / "a.json").write_text(
        json.dumps({"tests": results(0, ["test_calc.py::test_adds"])})
    )
    done = project("shadow", "record", report, "--suite", project.suite, *options, "--json")
    assert standing(done.json["shadow"]) == ending


def test_jest_junit_is_made_to_report_a_file_that_did_not_load(project):
    broken = {"more.test.js": 'require("../absent");\nit("loads", () => {});'}
    set_up(project, example := JEST.but(suite=JEST.suite | broken))
    assert "failed to load" in trouble(project, example)


def test_an_editable_install_leads_a_users_own_command_to_the_commit(project):
    example = PYTEST.but(
        code={"lib/calc.py": CALC_PY}, env={"PYTHONPATH": str(project.repository.root / "lib")}
    )
    set_up(project, example)
    project.repository.write("lib/calc.py", CALC_PY.replace(SIGN, "*"))
    assert standing(validated(project, example, "--commit", "HEAD", preset=False)) == 33.3


def test_the_commits_code_is_told_nothing_of_the_ledger_or_the_suites_place(project):
    example = PYTEST.but(env={"EVIDENCE_LEDGER_TOKEN": "evl_synthetic"})
    set_up(project, example, sealed_with=("--setup", "env"))
    validated(project, example.but(command=("sh", "-c", "env >&2")), preset=False)
    seen = (project.folder / "log").read_text()
    assert seen.count("SEALED_WORKSPACE=") == 2
    assert [secret for secret in ("evl_synthetic", "evidence.db", str(project.suite)) if secret in seen] == []
