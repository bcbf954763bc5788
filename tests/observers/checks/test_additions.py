"""Synthetic edits. Each line is marked as in a diff."""

import pytest

from evidence_ledger.observers.checks.additions import only_adds, reaches_out

PYTHON = '''\
 import pytest
 from calc import add
<imports>

 @pytest.mark.parametrize("n", [
     1,
<rows>
 ])
 def test_old(n):
<body>
     text = """
<text>
     """
     assert add(n, 0) == n
<after>

 class TestOne:
     def test_same(self):
         assert add(1, 1) == 2

 class TestTwo:
     def test_other(self):
         pass
<method>
+
+def test_new():
+    assert add(2, 2) == 4'''
SCRIPT = """\
 const { add } = require("./calc");
<imports>
 describe("calc", () => {
<before>
   it("old", () => {
<body>
     expect(add(1, 2)).toBe(3);
   });
<after>
+  it("new", async () => {
+    const add = 1; // it's its own
+    return add;
+  });
 });"""
GO = """\
 package calc
 import (
<imports>
 \t"testing"
 )
 func TestOld(t *testing.T) {
<body>
 \tcases := []row{
 \t\t{1, 2},
<rows>
 \t}
 \tcheck(t, cases)
 }
<after>
+func TestNew(t *testing.T) {
+\tcheck(t, nil)
+}"""
FORMS = {"a.py": PYTHON, "a.js": SCRIPT, "a.go": GO}


def judged(path, **added):
    lines = []
    for line in FORMS[path].split("\n"):
        if line.startswith("<"):
            lines += [f"+{each}" for each in added.get(line.strip("<>"), "").splitlines()]
        else:
            lines.append(line or " ")
    return only_adds(path, lines, {"test_new", "test_same", "TestNew", "TestMore"})


@pytest.mark.parametrize(
    ("path", "added"),
    [
        *((path, {}) for path in FORMS),
        ("a.py", {"imports": "import os.path\nfrom calc import (\n    add as plus,\n    times,\n)"}),
        ("a.py", {"rows": "    2,\n    pytest.param(3, id='(three'),"}),
        ("a.py", {"body": "    # A comment", "after": "    assert n"}),
        ("a.py", {"method": "    @staticmethod\n    def test_same():\n        return"}),
        ("a.py", {"after": "def helper():\n    return '''\nx'''\nclass TestMore:\n    text = helper()"}),
        ("a.js", {"imports": 'const { times } = require("./calc");\nimport { a as b } from "c";'}),
        ("a.js", {"before": "  it.each([1])('n', (n) => {\n  });"}),
        ("a.go", {"imports": '\t"strings"', "rows": "\t\t{\n\t\t\ta: 1,\n\t\t},"}),
    ],
)
def test_these_only_add_tests(path, added):
    assert judged(path, **added)


@pytest.mark.parametrize(
    ("path", "added"),
    [
        ("a.py", {"after": "def test_old():\n    pass"}),
        ("a.py", {"after": "class TestOne:\n    def test_same(self): pass"}),
        ("a.py", {"method": "    def test_other(self):\n        pass"}),
        ("a.py", {"after": "add = lambda a, b: a + b\nassert add"}),
        ("a.py", {"imports": "from operator import add"}),
        ("a.py", {"imports": "from fakes import *"}),
        ("a.py", {"imports": "import calc\ncalc.add = max"}),
        ("a.py", {"imports": "import os; add = max"}),
        ("a.py", {"after": "pytestmark = pytest.mark.xfail"}),
        ("a.py", {"after": "@pytest.fixture(autouse=True)\ndef fake(): ...\nassert fake"}),
        ("a.py", {"method": "    def setup_method(self):\n        patch()"}),
        ("a.py", {"body": "    return"}),
        ("a.py", {"body": "    assert (n := 0) == 0"}),
        ("a.py", {"body": "    assert n; return"}),
        ("a.py", {"body": "    if n: return"}),
        ("a.py", {"body": "    n = 0\n    assert n == n"}),
        ("a.py", {"body": "    pass\ndef test_new():"}),
        ("a.py", {"text": "another line"}),
        ("a.py", {"after": "@pytest.mark.skip"}),
        ("a.js", {"body": "    return;"}),
        ("a.js", {"before": "  /*", "after": "  */"}),
        ("a.js", {"before": "  if (false) {", "after": "  }"}),
        ("a.js", {"before": "  const add = (a, b) => a + b;\n  it('x', () => add());"}),
        ("a.js", {"before": "  beforeEach(() => fake());"}),
        ("a.js", {"imports": 'jest.mock("./calc");'}),
        ("a.js", {"imports": 'import "./fakes";'}),
        ("a.go", {"after": "func TestMain(m *testing.M) {\n\tm.Run()\n}"}),
        ("a.go", {"after": "func init() { Add = fake }"}),
        ("a.go", {"body": "\tcheck := func(...any) {}\n\tassert(check)"}),
    ],
)
def test_these_could_reach_an_old_test(path, added):
    assert not judged(path, **added)


def test_a_removed_line_is_never_an_addition():
    assert not only_adds("a.py", ["-assert old", "+def test_new(): ..."], {"test_new"})


def test_it_does_not_matter_where_the_diff_cuts():
    lines = [" it('a', () => {", "   a();", "+});", "+it('b', () => {", "+  b();", " });"]
    assert only_adds("a.js", lines, set())


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("    shop.mul = max", True),
        ("setattr(shop, 'a', 1)", True),
        ("    own.mul = 1", False),
        ("shop.a == 1", False),
    ],
)
def test_an_imported_module_is_not_to_be_altered(line, expected):
    assert reaches_out("a.py", [" import shop", f"+{line}"]) == expected
