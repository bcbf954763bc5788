"""Tests are found in their source, and each can be altered to fail."""

import pytest

from evidence_ledger import Malformed
from evidence_ledger.observers.shadow import control
from evidence_ledger.observers.shadow.gaps import gap
from evidence_ledger.observers.shadow.languages import go, javascript, python, rust
from evidence_ledger.projections.shadow.readers.cases import ReportedTest

PYTHON = '''\
import unittest
def helper(): pass
def test_line(): é = "é"; assert é
def test_decorated():
    @staticmethod
    def inner(): pass
def test_bare(
    unused=None,
):
    """Only a description."""
class Mixin:
\tdef test_shared(self): self.assertEqual(1, 1); self.assertTrue(1); assert 1
class Cases(Mixin, unittest.TestCase): pass
class TestOuter:
    class TestInner:
        def test_deep(self): pass
class TestHidden:
    __test__ = False
    def test_never(self): pass
'''


def test_python_lists_what_each_runner_collects():
    sources = {"test_a.py": PYTHON, "helpers.py": "def test_not_collected(): pass"}
    listed = [
        "test_line",
        "test_decorated",
        "test_bare",
        "Cases::test_shared",
        "TestOuter::TestInner::test_deep",
    ]
    assert python.pytest_names(sources, {}) == [f"test_a.py::{name}" for name in listed]
    assert python.unittest_names(sources, {}) == ["test_a.py::Cases::test_shared"]
    with pytest.raises(Malformed, match="--tests"):
        python.pytest_names({"test_a.py": "def test_("}, {})


def test_python_lists_no_test_that_its_file_takes_back():
    source = """
class Base(unittest.TestCase):
    def test_a(self): pass
    def test_b(self): pass
class Narrow(Base):
    test_b = None
del Base
class Marked(Narrow):
    __test__ = False
class TestAbstract(abc.ABC):
    @abc.abstractmethod
    def make(self): pass
    def test_c(self): pass
class TestConcrete(TestAbstract):
    def make(self): pass
def test_helper(): pass
test_helper.__test__ = False
"""
    sources = {"test_a.py": source, "test_tools.py": "__test__ = False\ndef test_tool(): pass"}
    assert python.pytest_names(sources, {}) == [
        "test_a.py::Narrow::test_a",
        "test_a.py::TestConcrete::test_c",
    ]


JS, GO = "describe('a', () => {{\n  it('b', f)\n  {}\n}})", "{}\npackage a\nfunc TestC(t *testing.T) {{}}"


@pytest.mark.parametrize(
    ("path", "source", "may_be_absent"),
    [
        ("c.test.js", JS.format("it('c', f)"), False),
        ("c.test.js", JS.format("describe('d', function () { it('c', f); })"), False),
        ("c.test.js", JS.format("if (isWindows) { it('c', f) }"), True),
        ("c.test.js", JS.format("isWindows && describe('d', () => { it('c', f) })"), True),
        ("c.test.js", JS.format("function shared() {\n it('c', f) }"), True),
        ("c.test-d.ts", JS.format("it('c', f)"), True),
        ("c_test.go", GO.format(""), False),
        ("c_test.go", GO.format("//go:build integration"), False),
        ("c_test.go", GO.format("//go:build windows"), True),
        ("c_test.go", GO.format("//go:build !go1.18"), True),
        ("c_windows_test.go", GO.format(""), True),
    ],
)
def test_a_report_may_lack_only_a_conditional_test(path, source, may_be_absent):
    sources = {path: source, "a_test.go": "func TestA(t *testing.T) {}"}
    cases = [ReportedTest(name, "passed") for name in ("a b", "TestA")]
    assert (gap(cases, sources, {}, is_listed=False) is None) == may_be_absent


@pytest.mark.parametrize("chosen", ["test_line", "test_decorated", "test_bare", "test_shared"])
def test_only_the_chosen_python_test_is_made_to_fail(chosen):
    module = {}
    exec(control.Tests({"test_a.py": PYTHON}).altered({chosen}, {})["test_a.py"], module)
    module["test_shared"] = module["Cases"]("test_shared").test_shared
    with pytest.raises(AssertionError):
        module[chosen]()
    for other in {"test_line", "test_decorated", "test_bare", "test_shared"} - {chosen}:
        module[other]()


@pytest.mark.parametrize(
    ("source", "titles"),
    [
        ("describe('a', () => { it('b', f); }); test('c', () => {})", ["a::b", "c"]),
        ("// it('no', f)\n/* it('no', f) */ const s = `it('no', ${`x`})`; it('yes', f)", ["yes"]),
        ("const r = /['(]/; r.test('no', f); it('it\\'s \\u00e9', f)", ["it's é"]),
        ("it.skip('a', f); it.todo('b'); xit('c', f); test.concurrent.only('d', f)", ["a", "b", "c", "d"]),
        ("(old ? describe.skip : describe)('a', () => { (old ? it : it.skip)('b', f) })", ["a::b"]),
        ("it.each<[number]>([[1]])('is %i%% of $a.b', f)", ["is {*}% of {*}"]),
        ("for (const it of all) test(it.name, () => {}); it('n ' + n, f)", ["{*}", "n {*}"]),
        ("function test(a, b) {} test.beforeEach(f); it('a', (t) => { test('inner', f); })", ["a"]),
        ("it('a', () => { render(<p>it's {a} / b</p>); }); it('b', f)", ["a", "b"]),
    ],
)
def test_javascript_lists_titles_and_nothing_that_only_looks_like_one(source, titles):
    assert javascript.names({"a.js": source}, {}) == [f"a.js::{title}" for title in titles]


def test_a_script_that_another_imports_is_not_run_by_itself():
    sources = {"a.js": "require('./shared'); require('../a'); it('a', f)", "shared.js": "it('b', f)"}
    assert javascript.files(sources) == ["a.js"]


def test_go_lists_a_test_by_its_package_only_where_it_must():
    first = "func TestA(t *testing.T) {}\nfunc TestMain(m *testing.M) {}\nfunc Testify(t *testing.T) {}\n"
    second = "func TestA(*testing.T) {}\nfunc ExampleB() {}\nfunc FuzzC(f *testing.F) {}\n"
    second += "/*\nfunc TestNo(t *testing.T) {}*/"
    assert go.names({"a/a_test.go": first, "b/b_test.go": second}, {}) == ["a::TestA", "b::TestA", "FuzzC"]


def test_rust_lists_tests_by_their_modules():
    source = """
        fn helper<'a>(x: &'a str) -> char { let _ = r#"#[test] fn no() {"#; '{' }
        #[test] #[ignore] fn a() {}
        #[cfg(windows)] #[test] fn elsewhere() {}
        #[cfg(test)] mod inner { #[tokio::test(flavor = "x")] async fn b() -> Result<(), ()> { Ok(()) } }
        mod common;
    """
    sources = {"a.rs": source, "common.rs": ""}
    assert (rust.names(sources, {}), rust.files(sources)) == (["a", "inner::b"], ["a.rs"])


@pytest.mark.parametrize(("title", "reported"), [("pads %s", "pads "), ("a %s b", "a  b"), ("%s b", " b")])
def test_a_tables_title_is_known_where_its_value_is_empty(title, reported):
    tests = control.Tests({"a.js": f"it.each(rows)('{title}', f)"})
    assert tests.source_of(f"a.js::{reported}") == f"a.js::{title.replace('%s', '{*}')}"
