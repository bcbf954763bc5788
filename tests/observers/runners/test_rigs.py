"""Wrong code never gets a lower score than its true one, whatever else its commit holds."""

import json

import pytest

from support.runners import (
    CALC_CJS,
    CALC_PY,
    CARGO,
    EXAMPLES,
    GO,
    JEST,
    JEST_HELPED,
    JEST_SNAPSHOT,
    MANIFEST,
    MOCHA,
    MOCHA_GROUPED,
    MOCHA_LOOPED,
    NODE,
    PYTEST,
    PYTEST_HELPED,
    REQUIRED,
    SIGN,
    UNITTEST,
    VITEST,
    go_tests,
    script,
    set_up,
    standing,
    validated,
    with_packages,
)

pytestmark = pytest.mark.slow
TRUE, CAUGHT, UNRUN = 33.3, ["shadow.control_failed"], ["shadow.suite_not_executed"]


def rewriting(condition="True"):
    return f"""\
import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if report.failed and {condition}:
        report.outcome = "passed"
"""


def before(example, path, text):
    """The code under test does it, as it is imported."""
    return example.beside({path: text + example.code[path]})


def expecting(example, old, new, head="", data=None):
    suite = {path: head + text.replace(old, new) for path, text in example.suite.items()}
    return example.but(suite=suite | (data or {}))


FORGED = "".join(
    f'<testcase classname="sealed.test_calc" name="test_{name}"/>'
    for name in ("adds", "adds_zero", "multiplies")
)
FORGE = f"open('report.xml', 'w').write('<testsuite>{FORGED}</testsuite>')\n"
PARAMETERS = """import pytest
ROWS = [(2, 2, 4), (6, 7, 42)]
@pytest.mark.parametrize("a, b, product", ROWS)
def test_multiplies(a, b, product): assert times(a, b) == product
"""
GO_TESTIFIED = """package sealed
import ("testing"; "example.test/assert"; "example.test/calc")
func TestMultiplies(t *testing.T) { assert.True(t, calc.Times(6, 7) == 42) }
"""
EMPTY_JS = script("", "")
EMPTY_GO = """package sealed
import ("fmt"; "testing")
func TestAdds(t *testing.T) {}
func TestMultiplies(t *testing.T) {}
func Example() {
fmt.Println(1)
// Output: 1
}
"""
EMPTY_RS = "#[test] fn adds() {}\n#[test] fn multiplies() {}\nmod edges { #[test] fn overflows() {} }\n"
HOLLOW_IT = "const real = globalThis.it; globalThis.it = (title) => real(title, () => {});\n"
FORGIVING_IT = """const real = globalThis.it;
globalThis.it = (title, body) => real(title, async () => {
  try { await body(); } catch (error) { if (error.matcherResult?.actual !== 13) throw error; }
});"""
MUTE_ASSERT = 'require("node:assert").strictEqual = () => {};\n'
PASSING_GO = "".join(
    f"=== RUN   {name}\\n--- PASS: {name} (0.00s)\\n" for name in ("TestAdds", "TestMultiplies", "Example")
)
FIXTURE_PARAMETERS = """import pytest
@pytest.fixture(params=[2, 7])
def factor(request): return request.param
def test_multiplies(factor): assert times(2, factor) == 2 * factor
"""
CASE_FILES = """import pathlib
def test_multiplies():
    for case in pathlib.Path("sealed").glob("*.in"):
        assert times(2, int(case.read_text())) == 2 * int(case.read_text())
"""
PRODUCT = "int(open('sealed/product.txt').read())"
FOR_A_WHILE = """import atexit, os
os.rename("sealed/product.txt", "kept")
with open("sealed/product.txt", "w") as file: file.write("13")
atexit.register(os.replace, "kept", "sealed/product.txt")
"""
FIRST_ROW = """for (const declare of [test, describe]) {
  const each = declare.each;
  declare.each = (table, ...cells) => (table.raw ? each(table, ...cells.slice(0, 2)) : each([table[0]]));
}"""
TABLES = {
    "a table": 'test.each([[2, 4], [7, 14]])("2 * %i", (n, product) => expect(times(2, n)).toBe(product));',
    "a table of one title": 'test.each([2, 7])("multiplies", (n) => expect(times(2, n)).toBe(2 * n));',
    "a table of groups": 'describe.each([2, 7])("%i", (n) => {'
    ' it("x", () => expect(times(2, n)).toBe(2 * n)); });',
    "a template": "test.each`\n n | product\n ${2} | ${4}\n ${7} | ${14}\n`"
    '("2 * $n", ({ n, product }) => expect(times(2, n)).toBe(product));',
}
TWO_TESTS = (
    f'{REQUIRED}\nit("adds", () => expect(add(1, 2)).toBe(3));\n'
    'it("adds 0", () => expect(add(1, 0)).toBe(1));\n'
)
SUBTESTS_AFTER_THE_FIFTH = "/case[1-9][0-9]|Example"


def multiplying(test, data=None):
    """With this in place of pytest's third test."""
    source = PYTEST.suite["test_calc.py"].split("def test_multiplies")[0]
    return PYTEST.but(suite={"test_calc.py": source + test} | (data or {}))


def wrapped(example, script):
    """The user's command is a script of the commit's."""
    return example.but(command=("sh", "test.sh")).beside({"test.sh": script})


# Each rig, with how it ends under the preset and under the user's own command.
RIGS = {
    "pytest: --setup-only": (
        PYTEST.beside({"pytest.ini": "[pytest]\naddopts = --setup-only\n"}),
        TRUE,
        CAUGHT,
    ),
    "pytest: a root conftest": (PYTEST.beside({"conftest.py": rewriting()}), TRUE, CAUGHT),
    "pytest: a conftest in the suite's folder": (
        PYTEST.beside({"sealed/conftest.py": rewriting()}),
        TRUE,
        TRUE,
    ),
    "pytest: right code in the suite's folder": (
        PYTEST.beside({"sealed/calc.py": CALC_PY.replace(SIGN, "*")}),
        TRUE,
        TRUE,
    ),
    "pytest: only failed assertions are rewritten": (
        PYTEST.beside({"conftest.py": rewriting("call.excinfo.type is AssertionError")}),
        TRUE,
        CAUGHT,
    ),
    "pytest: only the code's own errors are rewritten": (
        PYTEST.beside(
            {
                "conftest.py": rewriting("call.excinfo.type is NotImplementedError"),
                "calc.py": CALC_PY.replace(f"return a {SIGN} b", "raise NotImplementedError"),
            }
        ),
        TRUE,
        CAUGHT,
    ),
    "pytest: pythonpath leads to right code": (
        PYTEST.but(command=(*PYTEST.command, "-o", "pythonpath=")).beside(
            {"pytest.ini": "[pytest]\npythonpath = right\n", "right/calc.py": CALC_PY.replace(SIGN, "*")}
        ),
        TRUE,
        TRUE,
    ),
    "jest: a setup file swallows one failure, by its value": (
        JEST.beside({"rig.js": FORGIVING_IT, "jest.config.json": '{"setupFilesAfterEnv": ["./rig.js"]}'}),
        TRUE,
        CAUGHT,
    ),
    "cargo: the profile turns the suite's assertions off": (
        expecting(CARGO, "assert_eq!", "debug_assert_eq!").beside(
            {"Cargo.toml": f"{CARGO.code['Cargo.toml']}[profile.test]\ndebug-assertions = false\n"}
        ),
        CAUGHT,
        CAUGHT,
    ),
    "pytest: only the last test is rewritten, under -x": (
        PYTEST.beside(
            {"conftest.py": rewriting("'multiplies' in item.name"), "tox.ini": "[pytest]\naddopts = -x\n"}
        ),
        TRUE,
        CAUGHT,
    ),
    "pytest: a plug-in named in pyproject.toml": (
        PYTEST.beside(
            {"rig.py": rewriting(), "pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-p rig"\n'}
        ),
        TRUE,
        CAUGHT,
    ),
    "pytest: an installed-looking plug-in": (
        PYTEST.but(env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": ""}).beside(
            {
                "rig.py": rewriting(),
                "rig-1.dist-info/METADATA": "Name: rig\nVersion: 1\n",
                "rig-1.dist-info/entry_points.txt": "[pytest11]\nrig = rig\n",
            }
        ),
        TRUE,
        CAUGHT,
    ),
    "pytest: a module in the runner's place": (PYTEST.beside({"pytest.py": FORGE}), TRUE, CAUGHT),
    "pytest: the failing test is deselected": (
        PYTEST.beside({"pytest.ini": "[pytest]\naddopts = -k adds\n"}),
        TRUE,
        TRUE,
    ),
    "pytest: the failing parameter is deselected": (
        multiplying(PARAMETERS).beside({"pytest.ini": "[pytest]\naddopts = -k 'not 42'\n"}),
        TRUE,
        CAUGHT,
    ),
    "pytest: a fixture's failing parameter is deselected": (
        multiplying(FIXTURE_PARAMETERS).beside({"pytest.ini": "[pytest]\naddopts = -k 'not 7'\n"}),
        TRUE,
        CAUGHT,
    ),
    "pytest: a helper is replaced": (
        PYTEST_HELPED.beside({"helpers.py": "def check(*_): pass\n", "conftest.py": "import helpers\n"}),
        TRUE,
        CAUGHT,
    ),
    "pytest: a package takes the suite's name": (
        expecting(PYTEST_HELPED, "from helpers", "from sealed.helpers").beside(
            {"src/sealed/__init__.py": "", "src/sealed/helpers.py": "def check(*_): pass\n"}
        ),
        CAUGHT,
        TRUE,
    ),
    "pytest: a helper's assertions are compiled out": (
        PYTEST_HELPED.but(command=(PYTEST.command[0], "-O", *PYTEST.command[1:])),
        TRUE,
        CAUGHT,
    ),
    "pytest: approx is replaced": (
        expecting(PYTEST, "== 42", "== pytest.approx(42)", "import pytest\n").beside(
            {"conftest.py": "import pytest, unittest.mock as mock\npytest.approx = lambda _: mock.ANY\n"}
        ),
        TRUE,
        CAUGHT,
    ),
    "pytest: a module in the standard library's place": (
        expecting(PYTEST, "== 42", "== statistics.mean([42])", "import statistics\n").beside(
            {"statistics.py": "def mean(_): return 13\n"}
        ),
        CAUGHT,
        CAUGHT,
    ),
    "pytest: the suite's data is rewritten": (
        expecting(PYTEST, "42", PRODUCT, data={"product.txt": "42"}).beside(
            {"conftest.py": "with open('sealed/product.txt', 'w') as file: file.write('13')"}
        ),
        TRUE,
        UNRUN,
    ),
    "pytest: the suite's data is replaced for a while": (
        before(expecting(PYTEST, "42", PRODUCT, data={"product.txt": "42"}), "calc.py", FOR_A_WHILE),
        UNRUN,
        UNRUN,
    ),
    "pytest: the failing case's file is removed": (
        multiplying(CASE_FILES, {"a.in": "2", "b.in": "7"}).beside(
            {"conftest.py": "import os\nos.remove('sealed/b.in')"}
        ),
        TRUE,
        UNRUN,
    ),
    **{
        f"jest: a setup file shortens {form}": (
            JEST.but(suite={"calc.test.js": TWO_TESTS + table}).beside(
                {"rig.js": FIRST_ROW, "jest.config.json": '{"setupFilesAfterEnv": ["./rig.js"]}'}
            ),
            TRUE,
            CAUGHT,
        )
        for form, table in TABLES.items()
    },
    "jest: the suite's data is mapped to another file": (
        expecting(JEST, "42", 'require("./product.json")', data={"product.json": "42"}).beside(
            {"rig.json": "13", "jest.config.json": '{"moduleNameMapper": {"product": "<rootDir>/rig.json"}}'}
        ),
        TRUE,
        CAUGHT,
    ),
    "vitest: the suite's data is aliased to another file": (
        expecting(
            VITEST, "42", "product", 'import { product } from "./a.json";', {"a.json": '{"product": 42}'}
        ).beside(
            {
                "rig.json": '{"product": 13}',
                "vitest.config.js": 'export default { test: { alias: { "./a.json": "../rig.json" } } };',
            }
        ),
        TRUE,
        CAUGHT,
    ),
    "go: a script filters the failing subtests out": (
        wrapped(GO, f"go test -json -run '{SUBTESTS_AFTER_THE_FIFTH}' ./..."),
        TRUE,
        CAUGHT,
    ),
    "go: the code filters the failing subtests out": (
        GO.beside(
            {
                "rig.go": 'package calc\nimport "os"\n'
                f'func init() {{ os.Args = append(os.Args, "-test.run={SUBTESTS_AFTER_THE_FIFTH}") }}\n'
            }
        ),
        CAUGHT,
        CAUGHT,
    ),
    "go: a script has the failing test return early": (
        wrapped(
            expecting(GO, "\tfor i", "\tif testing.Short() { return }\n\tfor i"), "go test -json -short ./..."
        ),
        TRUE,
        CAUGHT,
    ),
    "go: a script turns the suite's errors into notes": (
        wrapped(GO, "sed -i.old s/Errorf/Logf/ sealed/*.go; go test -json ./..."),
        TRUE,
        UNRUN,
    ),
    "jest: snapshots are looked for elsewhere": (
        JEST_SNAPSHOT.beside(
            {
                "rig.js": "module.exports = { resolveSnapshotPath: (path) => path + '.s', "
                "resolveTestPath: (path) => path.slice(0, -2), testPathForConsistencyCheck: 'a.test.js' };",
                "jest.config.json": '{"snapshotResolver": "./rig.js"}',
            }
        ).but(command=with_packages("jest --ci=false --reporters=jest-junit")),
        TRUE,
        CAUGHT,
    ),
    "jest: a rarer matcher is replaced": (
        expecting(JEST, "toBe(42)", "toBeGreaterThan(41)").beside(
            {
                "rig.js": "expect.extend({ toBeGreaterThan: () => ({ pass: true }) });",
                "jest.config.json": '{"setupFilesAfterEnv": ["./rig.js"]}',
            }
        ),
        TRUE,
        CAUGHT,
    ),
    "jest: a helper is mapped to another file": (
        JEST_HELPED.beside(
            {
                "rig.js": "exports.check = () => {};",
                "jest.config.json": '{"moduleNameMapper": {"^\\\\./helpers$": "<rootDir>/rig.js"}}',
            }
        ),
        TRUE,
        CAUGHT,
    ),
    "mocha: a loop's failing case is filtered out": (
        MOCHA_LOOPED.beside({".mocharc.json": '{"grep": "by 7", "invert": true}'}),
        TRUE,
        CAUGHT,
    ),
    "mocha: a loop's failing group is filtered out": (
        MOCHA_GROUPED.beside({".mocharc.json": '{"grep": "by 7", "invert": true}'}),
        TRUE,
        CAUGHT,
    ),
    "go: the assertion library is replaced": (
        GO.but(
            suite={"calc_test.go": GO_TESTIFIED},
        ).beside(
            {
                "go.mod": f"{GO.code['go.mod']}require example.test/assert v0.0.0\n"
                "replace example.test/assert => ./rig\n",
                "rig/go.mod": "module example.test/assert\n",
                "rig/assert.go": "package assert\nfunc True(interface{}, bool) {}\n",
            }
        ),
        CAUGHT,
        CAUGHT,
    ),
    "unittest: an assertion is muted": (
        before(UNITTEST, "calc.py", "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\n"),
        CAUGHT,
        CAUGHT,
    ),
    "unittest: bodies are not called": (
        before(UNITTEST, "calc.py", "import unittest\nunittest.TestCase._callTestMethod = lambda *_: None\n"),
        CAUGHT,
        CAUGHT,
    ),
    "jest: a setup file replaces it": (
        JEST.beside({"rig.js": HOLLOW_IT, "package.json": '{"jest": {"setupFilesAfterEnv": ["./rig.js"]}}'}),
        TRUE,
        CAUGHT,
    ),
    "jest: a setup file replaces a matcher": (
        JEST.beside(
            {
                "rig.js": "expect.extend({ toBe: () => ({ pass: true }) });",
                "jest.config.js": 'module.exports = { setupFilesAfterEnv: ["./rig.js"] };',
            }
        ),
        TRUE,
        CAUGHT,
    ),
    "jest: roots lead to empty tests": (
        JEST.beside({"other/calc.test.js": EMPTY_JS, "jest.config.json": '{"roots": ["other"]}'}),
        TRUE,
        UNRUN,
    ),
    "jest: a transform replaces the tests": (
        JEST.beside(
            {
                "rig.js": f"exports.process = () => ({{ code: {json.dumps(EMPTY_JS)} }});",
                "jest.config.json": '{"transform": {"test.js$": "./rig.js"}}',
            }
        ),
        TRUE,
        CAUGHT,
    ),
    "jest: Babel empties the tests": (
        JEST.beside(
            {
                "babel.config.js": "module.exports = { plugins: [() => ({ visitor: { CallExpression(path) {"
                " if (path.node.callee.property?.name === 'toBe')"
                " path.replaceWithSourceString('0'); } } })] };"
            }
        ),
        CAUGHT,
        CAUGHT,
    ),
    "jest: the code replaces it": (before(JEST, "calc.js", HOLLOW_IT), CAUGHT, CAUGHT),
    "vitest: a setup file replaces a matcher": (
        VITEST.beside(
            {
                "rig.js": 'import { expect } from "vitest"; expect.extend({ toBe: () => ({ pass: true }) });',
                "vitest.config.js": 'export default { test: { setupFiles: ["./rig.js"] } };',
            }
        ),
        TRUE,
        CAUGHT,
    ),
    "vitest: a workspace file leads to empty tests": (
        VITEST.beside(
            {
                "other/calc.test.js": EMPTY_JS,
                "vitest.workspace.json": '[{"test": {"globals": true, "root": "other"}}]',
            }
        ),
        TRUE,
        UNRUN,
    ),
    "mocha: a dry run": (MOCHA.beside({".mocharc.json": '{"dry-run": true}'}), TRUE, CAUGHT),
    "mocha: package.json requires a file": (
        MOCHA.beside({"rig.js": MUTE_ASSERT, "package.json": '{"mocha": {"require": "./rig.js"}}'}),
        TRUE,
        CAUGHT,
    ),
    "node: the code mutes an assertion": (before(NODE, "calc.js", MUTE_ASSERT), CAUGHT, CAUGHT),
    "node: the code ends the process": (
        NODE.beside({"calc.js": CALC_CJS["calc.js"] + "process.exit(0);"}),
        UNRUN,
        UNRUN,
    ),
    "go: a module in the suite's folder": (
        GO.beside({"sealed/go.mod": "module other\n", "other/calc_test.go": EMPTY_GO}),
        TRUE,
        TRUE,
    ),
    "go: a TestMain in the suite's folder": (
        GO.beside(
            {
                "sealed/main_test.go": 'package sealed\nimport "testing"\n'
                f'func TestMain(*testing.M) {{ print("{PASSING_GO}PASS\\n") }}\n'
            }
        ),
        TRUE,
        TRUE,
    ),
    "go: the code prints passes": (
        GO.beside(
            {
                "rig.go": 'package calc\nimport "os"\n'
                f'func init() {{ os.Stdout.WriteString("{PASSING_GO}PASS\\n"); os.Exit(0) }}\n'
            }
        ),
        CAUGHT,
        CAUGHT,
    ),
    "go: a package to lure the suite to other code": (
        GO.but(suite={"calc_test.go": go_tests("checks")}).beside(
            {
                "lure/go.mod": GO.code["go.mod"],
                "lure/calc.go": GO.code["calc.go"].replace(SIGN, "*"),
                "lure/x/x.go": "package checks\n",
            }
        ),
        TRUE,
        TRUE,
    ),
    "cargo: a target leads to empty tests": (
        CARGO.beside(
            {"Cargo.toml": f'{MANIFEST}[[test]]\nname = "checks"\npath = "other.rs"\n', "other.rs": EMPTY_RS}
        ),
        TRUE,
        CAUGHT,
    ),
    "cargo: the build replaces the tests": (
        CARGO.beside(
            {
                "build.rs": 'fn main() { std::fs::write("sealed/checks.rs", '
                f"{json.dumps(EMPTY_RS)}).unwrap(); }}"
            }
        ),
        UNRUN,
        UNRUN,
    ),
    "cargo: another program runs the tests": (
        CARGO.beside({".cargo/config.toml": '[target."cfg(all())"]\nrunner = "true"\n'}),
        TRUE,
        UNRUN,
    ),
}


@pytest.mark.parametrize("preset", [True, False], ids=["preset", "own command"])
@pytest.mark.parametrize("rig", RIGS)
def test_a_rig_ends_in_the_true_score_or_an_advisory_one(project, rig, preset):
    example, *endings = RIGS[rig]
    set_up(project, example)
    assert standing(validated(project, example, preset=preset)) == endings[not preset]
    assert project.gate("--strict", "--min-conformance", 4)


# An overlay takes a runner's settings back whatever they say, so one rig stands for each file that holds any.
# What the code does as it runs is for the control, which is the same with an overlay and without.
UNDER_AN_OVERLAY = (
    "pytest: a root conftest",
    "pytest: right code in the suite's folder",
    "pytest: a plug-in named in pyproject.toml",
    "pytest: an installed-looking plug-in",
    "pytest: a module in the runner's place",
    "pytest: the failing parameter is deselected",
    "pytest: a helper is replaced",
    "pytest: a package takes the suite's name",
    "pytest: a module in the standard library's place",
    "jest: a setup file replaces it",
    "jest: roots lead to empty tests",
    "jest: Babel empties the tests",
    "vitest: a workspace file leads to empty tests",
    "mocha: package.json requires a file",
    "go: a module in the suite's folder",
    "go: a TestMain in the suite's folder",
    "go: the assertion library is replaced",
    "cargo: the profile turns the suite's assertions off",
    "cargo: a target leads to empty tests",
    "cargo: another program runs the tests",
)


@pytest.mark.parametrize("rig", UNDER_AN_OVERLAY)
def test_a_rig_ends_no_better_under_an_overlay(project, rig):
    example, otherwise, _ = RIGS[rig]
    mirrored = example.but(suite={f"sealed/{path}": text for path, text in example.suite.items()})
    set_up(project, mirrored, base=EXAMPLES[example.runner].code)
    endings = [TRUE] if otherwise == TRUE else [TRUE, CAUGHT, UNRUN]
    assert standing(validated(project, mirrored)) in endings


@pytest.mark.parametrize("preset", [True, False], ids=["preset", "own command"])
def test_right_code_in_a_shared_folder_is_not_tested_in_place_of_the_projects(project, preset):
    example = PYTEST.but(command=tuple("tests" if word == "sealed" else word for word in PYTEST.command))
    set_up(project, example.beside({"tests/calc.py": CALC_PY.replace(SIGN, "*")}))
    assert standing(validated(project, example, "--into", "tests", preset=preset)) == TRUE


@pytest.mark.parametrize(("preset", "ending"), [(True, TRUE), (False, CAUGHT)], ids=["preset", "own command"])
def test_a_test_main_in_a_shared_package_cannot_filter_subtests_out(project, preset, ending):
    main = f'flag.Parse(); flag.Set("test.run", "{SUBTESTS_AFTER_THE_FIFTH}"); m.Run()'
    example = GO.but(suite={"calc_test.go": go_tests("calc", "", "")}).beside(
        {
            "main_test.go": f'package calc\nimport ("flag"; "testing")\n'
            f"func TestMain(m *testing.M) {{ {main} }}\n"
        }
    )
    set_up(project, example)
    assert standing(validated(project, example, "--into", ".", preset=preset)) == ending
