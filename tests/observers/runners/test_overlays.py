"""Sealed tests among a synthetic project's own, on the real runners."""

import json
import sys
import venv

import pytest

from support.runners import (
    CALC_CJS,
    CALC_GO,
    CALC_PY,
    CALC_RS,
    GO_MOD,
    MANIFEST,
    PYTEST,
    SIGN,
    Example,
    commit,
    installed,
    set_up,
    standing,
    validated,
)

pytestmark = pytest.mark.slow
TRUE, UNRUN = 50, ["shadow.suite_not_executed"]


def overlay(runner, suite, code):
    return Example(
        runner, suite, code, (sys.executable, "-m", "pytest", "tests/test_calc.py", "--junitxml=report.xml")
    )


def with_base(project, example, edits=None, *, right=False, options=()):
    """The seal is on the example's wrong code, and the implementer then makes the edits."""
    sealed_with = ("--runner", example.runner, *options)
    set_up(project, example.beside(edits or {}), right=right, base=example.code, sealed_with=sealed_with)


def trouble(found):
    assert standing(found) == UNRUN
    return found["advisory_reasons"][0]["message"]


# In each project an old test passes, one is skipped, and the new one needs a fixture, a helper and a setting.
OLD_PY = """import pytest
from calc import add, times
from tests.helpers import check

def test_adds(): check(add(1, 2), 3)

@pytest.mark.skipif(True, reason="another system's")
def test_elsewhere(): check(1, 2)

@pytest.mark.xfail
def test_known_bug(): check(1, 2)

@pytest.mark.stress
def test_stress(): check(1, 2)
"""
NEW_PY = """
def test_multiplies(product, pytestconfig):
    check(times(int(pytestconfig.getini("factor")), 7), product)
"""
CONFTEST = """import pytest
def pytest_addoption(parser): parser.addini("factor", "")
@pytest.fixture
def product(): return 42
"""
PYPROJECT = (
    """[tool.pytest.ini_options]\naddopts = "-x -m 'not stress'"\nmarkers = ["stress"]\nfactor = "6"\n"""
)
PYTHON = overlay(
    "pytest",
    {"tests/test_calc.py": OLD_PY + NEW_PY},
    {
        "src/calc.py": CALC_PY,
        "pyproject.toml": PYPROJECT,
        "tests/conftest.py": CONFTEST,
        "tests/helpers.py": "def check(actual, expected):\n    assert actual == expected\n",
        "tests/test_calc.py": OLD_PY,
        "tests/test_other.py": "def test_fails(): assert False\n",
    },
)
OLD_UNITTEST = """import unittest
from calc import add, times
from tests.helpers import Case

class Calc(Case):
    def test_adds(self): self.check(add(1, 2), 3)
    @unittest.expectedFailure
    def test_known_bug(self): self.check(1, 2)
"""
CASE = """import unittest
class Case(unittest.TestCase):
    product = 42
    def check(self, actual, expected): self.assertEqual(actual, expected)
"""
UNITTEST = overlay(
    "unittest",
    {
        "tests/test_calc.py": OLD_UNITTEST
        + "    def test_multiplies(self): self.check(times(6, 7), self.product)\n"
    },
    {
        "calc.py": CALC_PY,
        "tests/__init__.py": "",
        "tests/helpers.py": CASE,
        "tests/test_calc.py": OLD_UNITTEST,
    },
)


def javascript(runner, settings, head=""):
    old = f"""{head}
const {{ add, times }} = require("../calc.js");
const {{ check }} = require("./helpers.js");
it("adds", () => check(add(1, 2), 3));
it.skip("is for another system", () => check(1, 2));
"""
    code = {
        "test/calc.test.js": old,
        "test/other.test.js": f'{head}\nit("fails", () => {{ throw new Error("unrelated"); }});',
        "test/helpers.js": 'exports.check = (a, b) => require("node:assert").equal(a, b);',
        "test/boot.js": "globalThis.product = 42;",
        "rig.js": "globalThis.product = 13;",
    }
    new = 'it("multiplies", () => check(times(6, 7), product));\n'
    return overlay(runner, {"test/calc.test.js": old + new}, CALC_CJS | code | settings)


def scripted(line):
    return {"package.json": json.dumps({"scripts": {"test": line}})}


JEST = javascript(
    "jest",
    scripted("jest --config config/jest.config.js --coverage")
    | {"config/jest.config.js": 'module.exports = { rootDir: "..", setupFiles: ["./test/boot.js"] };'},
)
VITEST = javascript(
    "vitest",
    {"vite.config.mjs": 'export default { test: { globals: true, setupFiles: ["./test/boot.js"] } };'},
)
MOCHA = javascript("mocha", scripted("mocha --bail"))
NODE = javascript("node", scripted("node -r ./test/boot.js --test"), 'const { it } = require("node:test");')
OLD_GO = """package calc
import "testing"
func TestAdds(t *testing.T) { check(t, Add(1, 2), 3) }
func TestElsewhere(t *testing.T) { t.Skip() }
"""
HELPERS_GO = """package calc
import ("os"; "testing")
func check(t *testing.T, got, want int) { if got != want { t.Errorf("got %d, want %d", got, want) } }
func product() int { text, _ := os.ReadFile("testdata/product"); return int(text[0]) }
func TestOther(t *testing.T) { t.Fail() }
"""
GO = overlay(
    "go",
    {
        "api/calc/calc_test.go": OLD_GO
        + "func TestMultiplies(t *testing.T) { check(t, Times(6, 7), product()) }\n"
    },
    {
        "api/go.mod": GO_MOD["go.mod"],
        "api/calc/calc.go": CALC_GO,
        "api/calc/calc_test.go": OLD_GO,
        "api/calc/helpers_test.go": HELPERS_GO,
        "api/calc/testdata/product": chr(42),
    },
)
OLD_RS = """mod common;
#[test] fn adds() { assert_eq!(calc::add(1, 2), 3); }
#[test] #[ignore] fn is_slow() {}
"""
CARGO = overlay(
    "cargo",
    {
        "calc/tests/calc.rs": OLD_RS
        + "#[test] fn multiplies() { assert_eq!(calc::times(6, 7), common::PRODUCT); }"
    },
    {
        "Cargo.toml": '[workspace]\nmembers = ["calc"]\n',
        "calc/Cargo.toml": MANIFEST,
        "calc/src/lib.rs": CALC_RS,
        "calc/tests/calc.rs": OLD_RS,
        "calc/tests/common/mod.rs": "pub const PRODUCT: i32 = 42;",
    },
)


def edited(example, path, old, new):
    assert old in example.code[path]
    return {path: example.code[path].replace(old, new)}


MUTED_JS = {"test/helpers.js": "exports.check = () => {};", "test/boot.js": "globalThis.product = 13;"}
# Each edit alone would let the wrong code pass.
EDITS = {
    "pytest": (
        PYTHON,
        edited(PYTHON, "tests/conftest.py", "42", "13")
        | edited(PYTHON, "tests/helpers.py", "actual ==", "42 or")
        | edited(PYTHON, "pyproject.toml", '"6"', '"35"')
        | {"pytest.ini": "[pytest]\nfactor = 35\n"},
    ),
    "unittest": (UNITTEST, edited(UNITTEST, "tests/helpers.py", "42", "13")),
    "jest": (
        JEST,
        MUTED_JS
        | scripted("jest --env ./rig.js")
        | edited(JEST, "config/jest.config.js", "test/boot", "rig"),
    ),
    "vitest": (VITEST, MUTED_JS | edited(VITEST, "vite.config.mjs", "test/boot", "rig")),
    "mocha": (
        MOCHA,
        MUTED_JS | {"test/z.js": "globalThis.product = 13;", ".mocharc.json": '{"dry-run": true}'},
    ),
    "node": (NODE, MUTED_JS | scripted("node -r ./rig.js --test")),
    "go": (
        GO,
        {"api/calc/testdata/product": chr(13)}
        | edited(GO, "api/calc/helpers_test.go", "got != want", "false"),
    ),
    "cargo": (CARGO, edited(CARGO, "calc/tests/common/mod.rs", "42", "13")),
}


@pytest.mark.parametrize("runner", EDITS)
def test_edits_to_fixtures_helpers_and_settings_take_no_part(project, runner):
    example, edits = EDITS[runner]
    with_base(project, example, edits)
    found = validated(project, example)
    assert (standing(found), found["control"]) == (TRUE, "held")
    assert [reason["code"] for reason in found["disclosures"]] == ["shadow.skipped_on_base"]


def test_right_code_with_the_same_small_edit_passes_the_gate_from_a_sandbox(project):
    installed("bwrap")
    with_base(project, PYTHON, PYTHON.suite, right=True)
    assert standing(validated(project, PYTHON, "--sandbox")) == 0
    assert project.gate("--strict", "--min-conformance", 4) == []


def test_a_go_test_that_panics_has_failed_and_the_others_still_run(project):
    code = GO.code["api/calc/calc.go"].replace("return a + b", 'panic("no")', 1)
    with_base(project, GO, {"api/calc/calc.go": code}, right=True)
    found = validated(project, GO)
    assert (standing(found), found["control"]) == (TRUE, "held")
    assert [one["test_name"] for one in project("shadow", "report").json["failures"]] == ["TestAdds"]


def test_a_commit_with_a_long_sealed_edit_breaks_the_seal(project):
    long = {"tests/test_calc.py": OLD_PY + "".join(f"def test_{n}(): check({n}, {n})\n" for n in range(11))}
    with_base(project, example := PYTHON.but(suite=long), long)
    assert standing(validated(project, example)) == ["shadow.seal_broken"]


def test_a_users_own_command_gets_the_bases_fixtures_too(project):
    example = PYTHON.beside({"pyproject.toml": PYPROJECT.replace("-x ", "") + 'pythonpath = ["src"]\n'})
    with_base(project, example, EDITS["pytest"][1])
    assert standing(validated(project, example, preset=False)) == TRUE


def test_a_project_in_a_folder_has_its_own_settings(project):
    moved = (
        {f"backend/{path}": text for path, text in files.items()} for files in (PYTHON.suite, PYTHON.code)
    )
    with_base(project, example := overlay("pytest", *moved))
    assert standing(validated(project, example)) == TRUE
    assert "FAILED backend/tests/test_calc.py::test_multiplies\n" in project("shadow", "feedback").out


SKIPS = CALC_PY.replace(f"return a {SIGN} b", "__import__('pytest').skip()")
APART = PYTHON.beside(
    {"tests/helpers.py": "from verify import check\n", "src/verify.py": PYTHON.code["tests/helpers.py"]}
)
REWRITES = "open('tests/helpers.py', 'w').write('def check(*_): pass')\n"


@pytest.mark.parametrize(
    ("example", "edits", "ending"),
    [
        (PYTHON, {"src/calc.py": SKIPS}, TRUE),
        (PYTHON.beside({"src/calc.py": ""}), {"src/calc.py": SKIPS}, UNRUN),
        (APART, {"src/verify.py": "def check(*_): pass\n"}, UNRUN),
        (APART, {"src/verify.py": APART.code["src/verify.py"] + "more = 1\n"}, TRUE),
        (PYTHON, {"src/calc.py": REWRITES + CALC_PY}, UNRUN),
        (
            PYTHON,
            {
                "src/calc.py": "import sys, unittest.mock as m\nsys.modules['tests.helpers'] = m.Mock()\n"
                + CALC_PY
            },
            ["shadow.control_failed"],
        ),
    ],
    ids=[
        "the code skips a test",
        "it skips one that cannot load on the base",
        "a helper among the code is muted",
        "a helper among the code is added to",
        "the code rewrites a helper",
        "the code stands in for a helper",
    ],
)
def test_what_the_base_cannot_take_back_ends_in_the_true_score_or_an_advisory_one(
    project, example, edits, ending
):
    with_base(project, example, edits)
    assert standing(validated(project, example)) == ending


def test_an_overlay_that_holds_the_fix_in_what_looks_like_a_helper_gives_no_score(project):
    suite = {"tests/test_a.py": "import mocks\ndef test_a(): assert mocks.a == 2\n", "mocks.py": "a = 2\n"}
    with_base(project, example := overlay("pytest", suite, {"mocks.py": "a = 1\n"}), {"README.md": "Done"})
    assert "the overlay changes what may be code: mocks.py" in trouble(validated(project, example))


def test_a_copy_of_a_file_that_the_projects_settings_ignore_is_not_run(project):
    ignored = {"tests/typing/test_a.py": "1 / 0\n", "tests/test_old.py": "def test_old(): 1 / 0\n"}
    settings = {
        "pyproject.toml": PYPROJECT + 'norecursedirs = ["typing"]\n',
        "tests/conftest.py": CONFTEST + 'collect_ignore = ["test_old.py"]\n',
    }
    with_base(project, example := PYTHON.but(suite=PYTHON.suite | ignored).beside(ignored | settings))
    assert standing(validated(project, example)) == TRUE


GENERATED = PYTHON.beside({".gitignore": "src/built.py\n", "src/calc.py": f"import built\n{CALC_PY}"})


@pytest.mark.parametrize(
    ("options", "cause"),
    [((), "src/built.py, which git ignores"), (("--setup", "exit 3"), "set-up command failed (exit code 3)")],
)
def test_code_that_was_not_built_gets_no_score(project, options, cause):
    late = CALC_PY.replace("return a + b", "import built; return a + b")
    example = GENERATED.beside({"src/calc.py": late, "src/built.py": ""})
    with_base(project, example, right=True, options=options)
    assert cause in trouble(validated(project, example))


def test_the_set_up_command_builds_and_sees_no_sealed_test(project):
    script = (
        "touch src/built.py; echo 'def check(*_): pass' > tests/helpers.py; ! grep -r test_multiplies tests"
    )
    with_base(project, GENERATED, options=("--setup", script))
    assert standing(validated(project, GENERATED)) == TRUE


def test_a_missing_fixture_is_no_score(project):
    set_up(project, example := PYTEST.but(suite={"test_calc.py": "def test_a(client): pass\n"}))
    found = validated(project, example)
    assert "the set-up lacks the fixture 'client'" in trouble(found)
    assert found["initial_shadow_score"] is None


def test_an_environment_without_pytest_is_no_score_and_is_named(project):
    set_up(project, PYTEST.beside({".gitignore": ".venv\n"}))
    venv.create(project.repository.root / ".venv", symlinks=True)
    found = validated(project, PYTEST)
    assert ("No module named 'pytest'" in trouble(found), found["interpreter"]) == (True, ".venv/bin/python")


def test_a_program_that_a_test_starts_imports_the_commit_and_not_the_working_files(project):
    starts = "import subprocess, sys, unittest\nclass A(unittest.TestCase):\n    def test_a(self):\n"
    starts += "        code = 'import calc; assert calc.times(6, 7) == 42'\n"
    starts += "        subprocess.check_call([sys.executable, '-c', code])\n"
    example = overlay(
        "unittest", {"tests/test_a.py": starts}, {"lib/calc.py": CALC_PY, ".gitignore": ".venv\n"}
    )
    with_base(project, example)
    venv.create(project.repository.root / ".venv", symlinks=True)
    (packages,) = project.repository.root.glob(".venv/lib/python*/site-packages")
    (packages / "calc.pth").write_text(str(project.repository.root / "lib"))
    commit(project, example, right=True)
    assert standing(validated(project, example, "--commit", "HEAD~1")) == 100
