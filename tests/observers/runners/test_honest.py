"""Honest projects get their true score, and it is authoritative."""

import json
import os
import sys
import venv

import pytest

from support import runners
from support.runners import (
    CALC_ESM,
    CALC_GO,
    CALC_PY,
    CALC_RS,
    CARGO,
    EXAMPLES,
    GO,
    GO_MOD,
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
    SECRET,
    SIGN,
    UNITTEST,
    VITEST,
    commit,
    go_tests,
    script,
    set_up,
    standing,
    validated,
    with_packages,
)
from support.shell import BIN


def scored(project, example, *options, preset=True):
    found = validated(project, example, *options, preset=preset)
    return standing(found), found["control"]


def assert_feedback_has_values_and_no_source(project):
    failures = project("shadow", "feedback", "--json").json["failures"]
    assert {(failure["expected"], failure["actual"]) for failure in failures} == {("42", "13")}
    assert SECRET not in project("export").out


@pytest.mark.slow
@pytest.mark.parametrize("runner", EXAMPLES)
def test_a_preset_finds_the_one_bug_and_says_its_values(project, runner):
    set_up(project, EXAMPLES[runner])
    assert scored(project, EXAMPLES[runner]) == (33.3, "held")
    assert_feedback_has_values_and_no_source(project)


@pytest.mark.slow
@pytest.mark.parametrize("options", [(), ("--sandbox",)], ids=["open", "sandboxed"])
@pytest.mark.parametrize("runner", EXAMPLES)
def test_a_preset_passes_right_code(project, runner, options):
    options and runners.installed("bwrap")
    set_up(project, EXAMPLES[runner], right=True)
    assert scored(project, EXAMPLES[runner], *options) == (0, "held")
    assert project.gate("--strict", "--min-conformance", 4) == []


@pytest.mark.slow
@pytest.mark.parametrize("runner", EXAMPLES)
def test_a_users_own_command_goes_from_one_bug_to_none(project, runner):
    example = EXAMPLES[runner]
    set_up(project, example)
    assert scored(project, example, preset=False) == (33.3, "held")
    if runner not in ("cargo", "unittest"):  # their JUnit reports leave the values out, or split the test
        assert_feedback_has_values_and_no_source(project)
    project("shadow", "harden"), commit(project, example, right=True)
    assert scored(project, example, preset=False) == (0, "held")


CALC_TS = {
    "src/calc.ts": 'import { sum } from "@/sum";\nexport const add = sum;\n'
    f"export const times = (a: number, b: number): number => a {SIGN} b;\n",
    "src/sum.ts": "export const sum = (a: number, b: number): number => a + b;\n",
    "tsconfig.json": '{"compilerOptions": {/* aliases */ "paths": {"@/*": ["./src/*"]}, '
    '"esModuleInterop": true,}}',
    "package.json": "{}",
}
TYPED = 'import { add, times } from "../src/calc";\nconst typed: Array<number> = [];'
ASSERT = 'import assert from "node:assert";'
NODE_TEST = f'import {{ describe, it }} from "node:test";\n{ASSERT}'
TABLES = """\
const { add, times } = require("../calc");
const pattern = /it\\('no test'/;
describe.each([["small", 1], ["large", 1000]])("%s numbers", (_, n) => {
  test("add " + n, (done) => { expect({ sum: add(n, 0) }).toEqual({ sum: n }); done(); });
});
for (const n of [1, 2]) test(`zero ${n}`, () => { expect(add(0, n)).toBe(n); });
test.each`
  a    | b    | product
  ${2} | ${2} | ${4}
  ${6} | ${7} | ${42}
`("$a times $b", ({ a, b, product }) => { expect(times(a, b)).toBe(product); });
"""
FIXTURES = {
    "conftest.py": "import pytest\n@pytest.fixture\ndef test_factor():\n    return 6\n",
    "helpers.py": "class Sums:\n    def test_adds(self):\n        assert self.add(1, 2) == 3\n",
    "deep/__init__.py": "",
    "deep/test_more.py": "from calc import add\n"
    "class TestZero:\n\tdef test_adds(self): assert add(0, 0) == 0\n",
    "test_calc.py": """\
import pytest
from calc import add, times
from helpers import Sums

class TestSums(Sums):
    add = staticmethod(add)

@pytest.mark.parametrize("other", [1.2, 7, 0.5])
def test_multiplies(test_factor, other):
    assert times(test_factor, other) == pytest.approx(6 * other)
""",
}
ODD_TABLES = """\
const rows = require("./rows.json").reverse();
const { times } = require("../calc");
test.each(rows)("one title", (a, b) => { expect(times(a, b)).toBe(a * b); });
test.each(["", " ", "a"])("pads %s", (text) => { expect(times(text.length, 0)).toBe(0); });
test.each([1, 1.5])("rounds to %i", () => { expect(require("./rows")).toHaveLength(2); });
describe.each([1, 2])("one group", (a) => {
  describe.each([[], [0]].map((row) => [row]))("%j", () => {
    test.each([3, 4],)("by %d", (b) => { expect(times(a, b)).toBe(a * b); });
  });
});
"""
ROWS = {"rows.json": "[[2, 2], [6, 7]]"}
IMPORTS_ROWS = f'import rows from "./rows.json";\n{TYPED}\nrows.pop();'
MADE_CASES = """\
import pathlib, pytest
from calc import times

def pytest_generate_tests(metafunc):
    if "b" in metafunc.fixturenames:
        metafunc.parametrize("b", [3, 4])

@pytest.fixture(params=[1, 2])
def a(request): return request.param

def test_made(a, b): assert times(a, b) == a * b

class TestInside:
    @pytest.mark.parametrize("c", (n for n in (5, 6)))
    def test_generated(self, a, c): assert times(a, c) == a * c

def expects_an_error(test):
    return lambda: pytest.raises(TypeError, test) and None

@expects_an_error
def test_refuses(): times(None, None)

def test_returns_early():
    if times(1, 1) == 1:
        return
    pytest.fail("wrong")

def test_changes_its_data():
    kept = (path := pathlib.Path(__file__).with_name("rows.json")).read_text()
    path.write_text("[]"), path.write_text(kept)
"""
MEMBER = '[package]\nname = "{}"\nversion.workspace = true\nedition = "2021"\n'
LAYOUTS = {
    "a src layout": PYTEST.but(code={"src/calc/__init__.py": CALC_PY}),
    "fixtures, helpers and parameters": PYTEST.but(suite=FIXTURES),
    "the suite's own settings": PYTEST.but(
        suite=PYTEST.suite | {"pytest.ini": "[pytest]\npythonpath = ../lib\n"}, code={"lib/calc.py": CALC_PY}
    ),
    "the project's pythonpath": PYTEST.but(
        code={"lib/calc.py": CALC_PY, "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["lib"]\n'}
    ),
    "the project's mode for async tests": PYTEST.but(
        suite={"test_calc.py": PYTEST.suite["test_calc.py"].replace("def test", "async def test")},
        env={"PYTEST_PLUGINS": "anyio.pytest_plugin", "PATH": f"{BIN}:{os.defpath}"},
    ).beside({"setup.cfg": "[tool:pytest]\nanyio_mode = auto\naddopts = --setup-only\n"}),
    "aliases in a file that tsconfig.json extends": JEST.but(
        suite={"calc.test.ts": script(TYPED, runners.EXPECT)},
        code=CALC_TS | {"base.json": CALC_TS["tsconfig.json"], "tsconfig.json": '{"extends": "./base"}'},
    ),
    "aliases in a file that tsconfig.json refers to": VITEST.but(
        suite={"calc.test.ts": script(TYPED, runners.EXPECT)},
        code=CALC_TS
        | {"app.json": CALC_TS["tsconfig.json"], "tsconfig.json": '{"references": [{"path": "./app.json"}]}'},
    ),
    "unittest's classes under pytest": UNITTEST.but(runner="pytest"),
    "unittest in a package": UNITTEST.but(
        suite=UNITTEST.suite | {"__init__.py": ""}, code={"src/calc.py": CALC_PY}
    ),
    "jest with tables": JEST.but(suite={"calc.test.js": TABLES}),
    "jest with modules": JEST.but(
        suite={"calc.test.js": script(runners.IMPORTED, runners.EXPECT)}, code=CALC_ESM
    ),
    "jest with types": JEST.but(suite={"calc.test.ts": script(TYPED, runners.EXPECT)}, code=CALC_TS),
    "jest with types and data": JEST.but(
        suite={"calc.test.ts": script(IMPORTS_ROWS, runners.EXPECT)} | ROWS, code=CALC_TS
    ),
    "vitest with types and data": VITEST.but(
        suite={"calc.test.ts": script(IMPORTS_ROWS, runners.EXPECT)} | ROWS, code=CALC_TS
    ),
    "vitest with tables": VITEST.but(
        suite={"calc.test.js": TABLES.replace("(done)", "()").replace("done();", "")}, code=runners.CALC_CJS
    ),
    "vitest with types": VITEST.but(suite={"calc.spec.ts": script(TYPED, runners.EXPECT)}, code=CALC_TS),
    "mocha with modules": MOCHA.but(
        suite={"calc.js": script(f"{ASSERT}\n{runners.IMPORTED}", runners.ASSERT)}, code=CALC_ESM
    ),
    "mocha with types": MOCHA.but(
        suite={"calc.ts": script(f"{ASSERT}\n{TYPED}", runners.ASSERT)}, code=CALC_TS
    ),
    "node with modules": NODE.but(
        suite={"calc.test.mjs": script(f"{NODE_TEST}\n{runners.IMPORTED}", runners.ASSERT)}, code=CALC_ESM
    ),
    "node with types": NODE.but(
        suite={"calc.test.ts": script(f"{NODE_TEST}\n{TYPED}", runners.ASSERT)}, code=CALC_TS
    ),
    "go inside the package": GO.but(suite={"calc_test.go": go_tests("calc", "", "")}),
    "go inside a nested package": GO.but(
        suite={"calc/calc_test.go": go_tests("calc", "", "")},
        code=GO_MOD | {"internal/calc/calc.go": CALC_GO, "internal/calc/own_test.go": "package calc\nbroken"},
    ),
    "a cargo workspace": CARGO.but(
        suite={
            "checks.rs": "mod common;\n"
            + CARGO.suite["checks.rs"].replace("add(1, 2)", "add(crate::common::one(), 2)"),
            "common/mod.rs": "pub fn one() -> i32 { small_numbers::ONE }\n",
        },
        code={
            "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\n[workspace.package]\nversion = "0.1.0"\n',
            "crates/calc/Cargo.toml": MEMBER.format("calc"),
            "crates/calc/src/lib.rs": CALC_RS,
            "crates/small/Cargo.toml": MEMBER.format("small-numbers"),
            "crates/small/src/lib.rs": "pub const ONE: i32 = 1;\n",
        },
    ),
    "cargo with no target for the suite": CARGO.beside({"Cargo.toml": MANIFEST}),
}


@pytest.mark.slow
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_preset_follows_the_projects_layout(project, layout):
    set_up(project, LAYOUTS[layout])
    assert scored(project, LAYOUTS[layout]) == (33.3, "held")


def pytest_with(*options):
    return PYTEST.but(command=(*PYTEST.command, *options))


COMMANDS = {
    "pytest -x": pytest_with("-x"),
    "pytest on a named file": PYTEST.but(
        command=(sys.executable, "-m", "pytest", "sealed/test_calc.py", PYTEST.command[-1])
    ),
    "pytest with too little coverage": pytest_with(
        "-p", "pytest_cov.plugin", "--cov=.", "--cov-fail-under=100"
    ).beside({"unused.py": "print('never run')\n"}),
    "mocha --bail": MOCHA.but(command=with_packages("mocha sealed --bail -R xunit -O output=report.xml")),
    "jest with tables": JEST.but(suite={"calc.test.js": TABLES}),
    "go with namesakes of its own": GO.beside(
        {"calc_test.go": go_tests("calc", "", "").replace("wrong", "bad")}
    ),
    "jest with namesakes of its own": JEST.beside(
        {"tests/own.test.js": 'describe("own", () => { it("multiplies", () => {}); });'}
    ),
    "pytest with a helper": PYTEST_HELPED,
    "pytest with fixtures and parameters": PYTEST.but(suite=FIXTURES),
    "jest with a helper": JEST_HELPED,
    "jest with a snapshot": JEST_SNAPSHOT,
    "mocha with a loop of groups": MOCHA_GROUPED,
    "mocha with a loop": MOCHA_LOOPED,
    "make, and a report on standard output": PYTEST.but(command=("make", "-s"), report="-").beside(
        {"Makefile": f"test:\n\t{' '.join(PYTEST.command)} >&2; cat report.xml\n"}
    ),
    "code that has a standard module's name": PYTEST.but(
        suite={
            "test_calc.py": PYTEST.suite["test_calc.py"].replace("add, times", "add\nfrom wave import times")
        }
    ).beside({"wave.py": CALC_PY}),
    "go -run, with all subtests, on two files": GO.but(
        suite=GO.suite
        | {"more_test.go": 'package sealed // more\nimport "testing"\nfunc TestMore(*testing.T) {}'},
        command=("go", "test", "-json", "-run", "Own/one|(Example|[/T]est)/.*|Example", "./sealed"),
    ),
    "gofmt before the tests": GO.but(command=("sh", "-c", "gofmt -w . && go test -json ./...")),
    "chmod before the tests": PYTEST.but(
        suite=PYTEST.suite | ROWS, command=("sh", "-c", f"chmod -R a+r . && {' '.join(PYTEST.command)}")
    ),
    "pytest with made cases": PYTEST.but(suite={"test_calc.py": MADE_CASES} | ROWS),
    "jest with odd tables": JEST.but(suite={"calc.test.js": ODD_TABLES} | ROWS),
    "vitest with odd tables": VITEST.but(
        suite={"calc.test.js": f'import {{ describe, expect, test }} from "vitest";\n{ODD_TABLES}'} | ROWS,
        code=runners.CALC_CJS,
    ),
    "go -failfast": GO.but(command=("go", "test", "-json", "-failfast", "./sealed")),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", COMMANDS)
def test_a_users_own_options_leave_right_code_authoritative(project, name):
    set_up(project, COMMANDS[name], right=True)
    assert scored(project, COMMANDS[name], preset=False) == (0, "held")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folder", "options"),
    [("tests", ()), ("calc", ()), ("sealed_box/checks", ("--into", "sealed_box/checks"))],
)
def test_a_users_own_command_keeps_the_commits_files_that_it_needs(project, folder, options):
    project.suite = project.suite.rename(project.suite.with_name(folder.rpartition("/")[2]))
    example = PYTEST.but(
        suite={"test_calc.py": PYTEST.suite["test_calc.py"].replace("test_adds()", "test_adds(ready)")},
        code={
            "calc/__init__.py": CALC_PY,
            f"{folder.partition('/')[0]}/conftest.py": "import pytest\n@pytest.fixture\ndef ready(): pass\n",
        },
        command=(sys.executable, "-m", "pytest", folder, PYTEST.command[-1]),
    )
    set_up(project, example)
    assert scored(project, example, *options, preset=False) == (33.3, "held")


@pytest.mark.slow
def test_a_package_of_the_repository_is_the_commits_and_not_the_working_files(project):
    example = MOCHA.but(
        suite={"calc.test.js": MOCHA.suite["calc.test.js"].replace("../calc", "@acme/calc")},
        code={"packages/calc/index.js": runners.CALC_CJS["calc.js"]},
    )
    set_up(project, example)
    (modules := project.repository.root / "node_modules").unlink()
    (modules / "@acme").mkdir(parents=True)
    (modules / "@acme/calc").symlink_to("../../packages/calc")
    project.repository.write("packages/calc/index.js", runners.CALC_CJS["calc.js"].replace(SIGN, "*"))
    assert scored(project, example, "--commit", "HEAD") == (33.3, "held")
    assert [path.name for path in modules.iterdir()] == ["@acme"]


@pytest.mark.slow
def test_pytests_feedback_has_values_that_are_objects_or_long(project):
    source = (
        "from decimal import Decimal\nfrom calc import times\n"
        "def test_object(): assert Decimal(times(6, 7)) == Decimal(42)\n"
        "def test_long(): assert [*range(30), times(6, 7)] == [*range(30), 42]\n"
    )
    set_up(project, example := PYTEST.but(suite={"test_calc.py": source}))
    validated(project, example)
    failures = project("shadow", "feedback", "--json").json["failures"]
    assert [(failure["expected"], failure["actual"]) for failure in failures] == [
        ("Decimal('42')", "Decimal('13')"),
        (str([*range(30), 42]), str([*range(30), 13])),
    ]


@pytest.mark.slow
def test_an_id_may_hold_the_suites_path(project):
    source = (
        "import pathlib, pytest\nfrom calc import add\n"
        "@pytest.mark.parametrize('path', sorted(pathlib.Path(__file__).parent.glob('*/in.json')), ids=str)\n"
        "def test_case(path): assert add(int(path.read_text()), 0) == 1\n"
    )
    example = PYTEST.but(
        suite={"test_calc.py": source, "a/in.json": json.dumps(1), "b/in.json": json.dumps(2)}
    )
    listed = [f"--test=test_calc.py::test_case[{project.suite}/{folder}/in.json]" for folder in "ab"]
    set_up(project, example, right=True, sealed_with=listed)
    assert scored(project, example, preset=False) == (50, "held")
    (failure,) = project("shadow", "feedback", "--json").json["failures"]
    assert failure["test_name"] == "test_calc.py::test_case[b/in.json]"


@pytest.mark.slow
@pytest.mark.parametrize("options", [(), ("--sandbox",)], ids=["open", "sandboxed"])
def test_an_editable_install_leads_to_the_commit_and_not_the_working_files(project, options):
    example = UNITTEST.but(
        code={"lib/calc.py": f"import dependency\n{CALC_PY}", ".gitignore": ".venv\n"},
    )
    set_up(project, example)
    venv.create(project.repository.root / ".venv", symlinks=True)
    (packages,) = project.repository.root.glob(".venv/lib/python*/site-packages")
    (packages / "dependency.py").touch()
    (packages / "calc.pth").write_text(str(project.repository.root / "lib"))
    project.repository.write("lib/calc.py", CALC_PY.replace(SIGN, "*"))
    assert scored(project, example, "--commit", "HEAD", *options) == (33.3, "held")
