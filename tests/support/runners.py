"""One synthetic project for each real runner: three sealed tests, and code in which one may be wrong."""

import os
import shutil
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest

SIGN = "OPERATOR"
"""Stands in the code where the right code multiplies, and the wrong code adds: 6 * 7 is then 13."""
SECRET = "unusual_factor"
"""A name in the sealed source, which must never reach the ledger."""


@dataclass(frozen=True)
class Example:
    runner: str
    suite: dict
    code: dict
    command: tuple
    """A user's own, with the `report` that it writes."""
    report: str = "report.xml"
    env: dict = field(default_factory=dict)

    def but(self, **changes):
        return replace(self, **changes)

    def beside(self, files):
        return self.but(code=self.code | files)


def installed(program):
    """Under CI, a missing program is a failure."""
    if found := shutil.which(program):
        return Path(found)
    assert not os.environ.get("CI"), f"{program} is not installed"
    return pytest.skip(f"{program} is not installed")


def set_up(project, example, *, right=False, sealed_with=None, base=None):
    """Seals the suite and then commits the code. With `base`, it is an overlay on a commit of those files."""
    if example.runner not in ("pytest", "unittest"):
        installed(example.runner)
    if example.runner in ("jest", "vitest", "mocha", "node"):
        modules = next(path for path in installed("mocha").resolve().parents if path.name == "node_modules")
        (project.repository.root / "node_modules").symlink_to(modules)
        project.repository.write(".gitignore", "node_modules\n")
    project.shell.env |= example.env
    shutil.rmtree(project.suite)
    for path, text in example.suite.items():
        (project.suite / path).parent.mkdir(parents=True, exist_ok=True)
        (project.suite / path).write_text(text)
    project.roles()
    if base:
        commit(project, example.but(code=base), right=False)
    options = (*(sealed_with or ("--runner", example.runner)), *["--overlay"] * bool(base))
    project("shadow", "seal", project.suite, *options)
    commit(project, example, right=right)


def commit(project, example, *, right):
    for path, text in example.code.items():
        project.repository.write(path, text.replace(SIGN, "*" if right else "+"))
    project.repository.commit()


def validated(project, example, *options, preset=True):
    how = ("--runner", example.runner) if preset else ("--report", example.report, "--", *example.command)
    log = project.folder / "log"
    done = project(
        "shadow", "validate", "--suite", project.suite, "--json", "--log", log, *options, *how, code=None
    )
    print(done.out, log.read_text() if log.exists() else "")
    found = done.json["shadow"]
    assert done.code == found["advisory"]
    return found


def standing(found):
    """The score, or the codes for which it is advisory."""
    return [reason["code"] for reason in found["advisory_reasons"]] or found["shadow_score"]


CALC_PY = f"def add(a, b):\n    return a + b\n\n\ndef times(a, b):\n    return a {SIGN} b\n"
PYTEST = Example(
    "pytest",
    {
        "test_calc.py": f"""\
from calc import add, times

def test_adds():
    assert add(1, 2) == 3

def test_adds_zero(): assert add(1, 0) == 1

def test_multiplies():
    {SECRET} = 6
    assert times({SECRET}, 7) == 42
"""
    },
    {"calc.py": CALC_PY},
    (sys.executable, "-m", "pytest", "sealed", "--junitxml=report.xml"),
)
UNITTEST = PYTEST.but(
    runner="unittest",
    suite={
        "test_calc.py": f"""\
import unittest
from calc import add, times

class Calc(unittest.TestCase):
    def test_adds(self):
        '''A description.'''
        self.assertEqual(add(1, 2), 3)

    def test_adds_zero(self): self.assertTrue(add(1, 0) == 1)

    def test_multiplies(self):
        for {SECRET} in (6, 3):
            with self.subTest(case={SECRET}):
                self.assertEqual(times({SECRET}, 42 // {SECRET}), 42)
"""
    },
)


def script(head, equal):
    """`equal` is how the runner compares, with a place for each of the two values."""
    return f"""\
{head}

describe("calc", () => {{
  it("adds", () => {{ {equal.format("add(1, 2)", 3)} }});
  it('adds (it is) zero', function () {{ {equal.format("add(1, 0)", 1)} }});
}});
it(`multiplies`, async () => {{
  const {SECRET} = 6;
  {equal.format(f"times({SECRET}, 7)", 42)};
}});
"""


REQUIRED, IMPORTED = 'const { add, times } = require("../calc");', 'import { add, times } from "../calc.js";'
EXPECT, ASSERT = "expect({}).toBe({})", "assert.strictEqual({}, {})"
CALC_CJS = {
    "calc.js": f"exports.add = (a, b) => a + b;\nexports.times = (a, b) => a {SIGN} b;\n",
    "package.json": "{}",
}
CALC_ESM = {
    "calc.js": f"export const add = (a, b) => a + b;\nexport const times = (a, b) => a {SIGN} b;\n",
    "package.json": '{"type": "module"}',
}


def with_packages(line):
    """The workspace has no `node_modules`, so a user's own command links the repository's."""
    return (
        "sh",
        "-c",
        f'ln -s "$TMPDIR/../../../repo/node_modules" . && PATH="node_modules/.bin:$PATH" {line}',
    )


JEST = Example(
    "jest",
    {"calc.test.js": script(REQUIRED, EXPECT)},
    CALC_CJS,
    with_packages("jest --reporters=jest-junit"),
    "junit.xml",
)
VITEST = Example(
    "vitest",
    {"calc.test.js": script(f'import {{ describe, expect, it }} from "vitest";\n{IMPORTED}', EXPECT)},
    CALC_ESM,
    with_packages("vitest run --no-cache --configLoader=runner --reporter=junit --outputFile=report.xml"),
)
_ASSERT = 'const assert = require("node:assert");'
MOCHA = Example(
    "mocha",
    {"calc.test.js": script(f"{_ASSERT}\n{REQUIRED}", ASSERT)},
    CALC_CJS,
    with_packages("mocha sealed --reporter xunit --reporter-option output=report.xml"),
)
NODE = Example(
    "node",
    {
        "calc.test.js": script(
            f'const {{ describe, it }} = require("node:test");\n{_ASSERT}\n{REQUIRED}', ASSERT
        )
    },
    CALC_CJS,
    (
        "node",
        "--test",
        "--test-reporter=junit",
        "--test-reporter-destination=report.xml",
        "sealed/calc.test.js",
    ),
)
PYTEST_HELPED = PYTEST.but(
    suite={
        "helpers.py": "def check(actual, expected):\n    assert actual == expected\n",
        "test_calc.py": "from calc import add, times\nfrom helpers import check\n"
        "def test_adds(): check(add(1, 2), 3)\n"
        "def test_adds_zero(): check(add(1, 0), 1)\n"
        "def test_multiplies(): check(times(6, 7), 42)\n",
    }
)
JEST_HELPED = JEST.but(
    suite={
        "helpers.js": "exports.check = (actual, expected) => expect(actual).toBe(expected);",
        "calc.test.js": script(f'{REQUIRED}\nconst {{ check }} = require("./helpers");', "check({}, {})"),
    }
)
JEST_SNAPSHOT = JEST.but(
    suite={
        "calc.test.js": JEST.suite["calc.test.js"].replace("toBe(42)", "toMatchSnapshot()"),
        "__snapshots__/calc.test.js.snap": "// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\n"
        "exports[`multiplies 1`] = `42`;\n",
    }
)
MOCHA_LOOPED = MOCHA.but(
    suite={
        "calc.test.js": f"{_ASSERT}\n{REQUIRED}\n"
        "for (const n of [1, 2]) it('adds', () => assert.equal(add(0, n), n));\n"
        "it('adds zero', () => assert.equal(add(1, 0), 1));\n"
        "[2, 7].forEach((n) => it(`multiplies by ${n}`, () => assert.equal(times(2, n), 2 * n)));\n"
    }
)
MOCHA_GROUPED = MOCHA_LOOPED.but(
    suite={
        "calc.test.js": MOCHA_LOOPED.suite["calc.test.js"]
        .replace("it(`multiplies by ${n}`,", "describe(`by ${n}`, () => it('multiplies',")
        .replace("2 * n)));", "2 * n))));")
    }
)


def go_tests(package="sealed", imported='"example.test/calc"', prefix="calc."):
    return f"""\
package {package}

import (
	"fmt"
	"testing"
	{imported}
)

func TestAdds(t *testing.T) {{
	if {prefix}Add(1, 2) != 3 {{
		t.Error("wrong sum")
	}}
}}

func Example() {{
	fmt.Println({prefix}Add(1, 0))
	// Output: 1
}}

func TestMultiplies(t *testing.T) {{
	for i := 0; i < 100; i++ {{
		t.Run(fmt.Sprint("case", i), func(t *testing.T) {{
			{SECRET} := 6
			if got := {prefix}Times({SECRET}, 7); got != 42 && i < 5 {{
				t.Errorf("Times(6, 7) = %d, want 42", got)
			}}
		}})
	}}
}}
"""


CALC_GO = f"""package calc

func Add(a, b int) int {{ return a + b }}
func Times(a, b int) int {{ return a {SIGN} b }}
"""
GO_MOD = {"go.mod": "module example.test/calc\n\ngo 1.19\n"}
GO = Example(
    "go", {"calc_test.go": go_tests()}, GO_MOD | {"calc.go": CALC_GO}, ("go", "test", "-json", "./..."), "-"
)

CALC_RS = (
    f"pub fn add(a: i32, b: i32) -> i32 {{ a + b }}\npub fn times(a: i32, b: i32) -> i32 {{ a {SIGN} b }}\n"
)
MANIFEST = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'
CARGO = Example(
    "cargo",
    {
        "checks.rs": f"""\
use calc::{{add, times}};

#[test]
fn adds() {{ assert!(add(1, 2) == 3); }}

mod edges {{
    #[test]
    #[should_panic]
    fn overflows() {{ calc::add(i32::MAX, 1); }}
}}

#[test]
fn multiplies() {{
    let {SECRET} = 6;
    assert_eq!(times({SECRET}, 7), 42);
}}
"""
    },
    {
        "Cargo.toml": f'{MANIFEST}\n[[test]]\nname = "checks"\npath = "sealed/checks.rs"\n',
        "src/lib.rs": CALC_RS,
    },
    ("sh", "-c", "RUSTC_BOOTSTRAP=1 cargo test --test checks -- -Z unstable-options --format junit"),
    "-",
)
EXAMPLES = {one.runner: one for one in (PYTEST, UNITTEST, JEST, VITEST, MOCHA, NODE, GO, CARGO)}
