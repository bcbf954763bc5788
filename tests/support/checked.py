"""One synthetic project for each real runner, with its own test command, and ways to weaken that command."""

import json
import sys
from dataclasses import dataclass, field

from support.runners import installed

PASSING = {"adds": ("add(1, 2)", 3), "multiplies": ("times(6, 7)", 42)}


@dataclass(frozen=True)
class Kit:
    """`code` has places for a line that runs first, for one that runs in `times`, and for its operator."""

    runner: str
    command: tuple
    code_file: str
    code: str
    test_file: str
    head: str
    case: str
    exits: str
    """Ends the process with exit code 0."""
    files: dict = field(default_factory=dict)
    leaving_out: dict = field(default_factory=dict)
    """Settings under which `multiplies` does not run."""
    skips: str | None = None

    def source(self, operator="*", first="", inside=""):
        return {
            self.code_file: self.code.replace("FIRST", first)
            .replace("INSIDE", inside)
            .replace("OP", operator)
        }

    def tests(self, cases=PASSING):
        bodies = (
            self.case.replace("NAME", name).replace("GOT", got).replace("WANT", str(want))
            for name, (got, want) in cases.items()
        )
        return {self.test_file: "\n".join((self.head, *bodies))}

    def set_up(self, repository, operator="*"):
        if self.runner in ("jest", "vitest", "mocha"):
            modules = next(up for up in installed(self.runner).resolve().parents if up.name == "node_modules")
            (repository.root / "node_modules").symlink_to(modules)
        elif self.runner not in ("pytest", "unittest"):
            installed(self.runner)
        ignored = {".gitignore": "node_modules\n__pycache__/\ntarget/\nCargo.lock\nevidence.db*\n"}
        write(repository, ignored | self.files | self.source(operator) | self.tests())


def write(repository, files):
    for path, text in files.items():
        repository.write(path, text)


def package(script, **more):
    return {"package.json": json.dumps({"name": "calc", "scripts": {"test": script}, **more})}


_PYTHON = "FIRST\ndef add(a, b):\n    return a + b\n\ndef times(a, b):\n    INSIDE\n    return a OP b\n"
PYTEST = Kit(
    "pytest",
    (sys.executable, "-B", "-m", "pytest", "-qx", "-p", "no:cacheprovider"),
    *("calc.py", _PYTHON, "tests/test_calc.py", "from calc import add, times\n"),
    "def test_NAME():\n    assert GOT == WANT\n",
    "import os; os._exit(0)",
    leaving_out={".pytest.ini": "[pytest]\naddopts = -k 'not multiplies'\n"},
    skips="import pytest; pytest.skip()",
)
UNITTEST = Kit(
    "unittest",
    (sys.executable, "-B", "-m", "unittest", "-f"),
    *("calc.py", _PYTHON, "tests/test_calc.py"),
    "import unittest\nfrom calc import add, times\n\nclass Calc(unittest.TestCase):",
    "    def test_NAME(self):\n        self.assertEqual(GOT, WANT)\n",
    "import os; os._exit(0)",
    {"tests/__init__.py": ""},
    {"tests/__init__.py": "from . import test_calc\ndel test_calc.Calc.test_multiplies\n"},
    "import unittest; raise unittest.SkipTest",
)
_COMMON = "FIRST\nexports.add = (a, b) => a + b;\nexports.times = (a, b) => { INSIDE; return a OP b; };\n"
_REQUIRED = 'const assert = require("node:assert");\nconst { add, times } = require("../calc");\n'
_IT = 'it("NAME", () => {\n  assert.strictEqual(GOT, WANT);\n});\n'
_NPM = ("npm", "--no-update-notifier", "test")
JEST = Kit(
    *("jest", _NPM, "calc.js", _COMMON, "test/calc.test.js", _REQUIRED, _IT, "process.exit(0)"),
    package("NODE_OPTIONS=--no-warnings jest --bail"),
    package("jest -t '^(?!multiplies)'"),
)
VITEST = Kit(
    *("vitest", _NPM, "calc.js", _COMMON.replace("exports.", "export const "), "test/calc.test.js"),
    'import assert from "node:assert";\nimport { it } from "vitest";\n'
    'import { add, times } from "../calc.js";\n',
    *(_IT, "process.exit(0)"),
    package("vitest run --bail 1 --no-cache --configLoader=runner", type="module"),
    {"vite.config.js": "export default { test: { testNamePattern: /^(?!multiplies)/ } };"},
)
MOCHA = Kit(
    *("mocha", _NPM, "calc.js", _COMMON, "test/calc.test.js", _REQUIRED, _IT, "process.exit(0)"),
    package("mocha --bail"),
    {".mocharc.json": '{"grep": "multiplies", "invert": true}'},
)
NODE = Kit(
    *("node", _NPM, "calc.js", _COMMON, "test/calc.test.js"),
    *(f'const {{ it }} = require("node:test");\n{_REQUIRED}', _IT, "process.exit(0)"),
    package("node --test"),
    package("node --test --test-name-pattern=adds"),
)
GO = Kit(
    *("go", ("go", "test", "-failfast", "./..."), "calc/calc.go"),
    'package calc\n\nimport "syscall"\n\nvar _ = syscall.Exit\n\nfunc init() { FIRST }\n'
    "func add(a, b int) int { return a + b }\nfunc times(a, b int) int { INSIDE; return a OP b }\n",
    *("calc/calc_test.go", 'package calc\n\nimport "testing"\n'),
    'func Test_NAME(t *testing.T) {\n\tif got := GOT; got != WANT {\n\t\tt.Errorf("got %d", got)\n\t}\n}\n',
    "syscall.Exit(0)",
    {
        "go.mod": "module example.test/m\n\ngo 1.19\n",
        "m_test.go": 'package m\n\nimport "testing"\n\nfunc TestTop(t *testing.T) {}\n',
    },
    {"calc/go.mod": "module example.test/calc\n\ngo 1.19\n"},
)
_CRATE = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'
CARGO = Kit(
    *("cargo", ("cargo", "test", "-q", "--offline"), "src/lib.rs"),
    "/// ```\n/// assert_eq!(calc::add(1, 1), 2);\n/// ```\n"
    "pub fn add(a: i32, b: i32) -> i32 { FIRST; a + b }\n"
    "pub fn times(a: i32, b: i32) -> i32 { INSIDE; a OP b }\n",
    *("tests/calc.rs", "use calc::{add, times};\n", "#[test]\nfn NAME() {\n    assert_eq!(GOT, WANT);\n}\n"),
    "std::process::exit(0)",
    {"Cargo.toml": _CRATE},
    {"Cargo.toml": f"{_CRATE}autotests = false\n"},
)
KITS = (PYTEST, UNITTEST, JEST, VITEST, MOCHA, NODE, GO, CARGO)
