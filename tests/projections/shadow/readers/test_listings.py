"""The listings here are synthetic, in the shapes that the runners write."""

import pytest

from evidence_ledger import Malformed, UsageError
from evidence_ledger.projections.shadow.readers.listings import read_names, refuse_files
from support.shadow import case, junit


@pytest.fixture
def names_in(tmp_path):
    def read(text, *sealed_files):
        (tmp_path / "list").write_bytes(text.encode())
        return read_names(tmp_path / "list", sealed_files)

    return read


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (
            "t.py::a\r\nt.py::b[1]\r\n\r\n== warnings ==\r\n2 tests collected in 0.01s",
            ["t.py::a", "t.py::b[1]"],
        ),
        (
            "TestA\nBenchmarkA\nExampleB\nok  \tcalc\t0.002s\n?   \tcmd\t[no test files]\n",
            ["TestA", "ExampleB"],
        ),
        ("calc::a: test\nspeed: benchmark\n\n1 test, 1 benchmark\n", ["calc::a"]),
        ("Running main() from x.cc\nA.\n  ok\nI/P.\n  v/0  # GetParam() = 1\n", ["A::ok", "I/P::v/0"]),
        (
            "It adds.\n\nBenchmarks are kept\n  is a: test\n",
            ["It adds.", "Benchmarks are kept", "is a: test"],
        ),
        ("t.py::a\n\n\x1b[32m\x1b[32m1 test collected\x1b[0m in 0.01s\x1b[0m\n", ["t.py::a"]),
        (junit(case("a", "<failure/>")), ["tests.test_calc::a"]),
    ],
)
def test_a_seals_list_comes_from_a_runners_listing_or_report(names_in, text, names):
    assert names_in(text) == names


@pytest.mark.parametrize(
    ("listed", "kept"),
    [
        ("../sealed/test_x.py::TestA::b[c/d]", "test_x.py::TestA::b[c/d]"),
        ("sealed\\unit\\test_x.py::b", "unit/test_x.py::b"),
        ("tests.sealed.unit.test_x.TestA::b", "unit.test_x.TestA::b"),
        ("sealed/test_other.py::b", "sealed/test_other.py::b"),
        ("example.com/calc::TestA", "example.com/calc::TestA"),
    ],
)
def test_a_listed_test_is_named_from_its_suites_own_folder(names_in, listed, kept):
    assert names_in(listed, "test_x.py", "unit/test_x.py") == [kept]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "t.py::a\n\n1 test collected, 1 error in 0.1s",
        "=== test session starts ===\n<Module t.py>\n=== 1 test collected in 0.1s ===",
        "sealed/t.py: 4\n",
        "TestA\nok  \tcalc\t0.002s\nFAIL\tother\t0.1s\n",
        junit("<error/>"),
        '["a"]',
    ],
)
def test_a_listing_that_may_be_incomplete_is_refused(names_in, text):
    with pytest.raises(Malformed):
        names_in(text)


def test_vitests_list_is_cut_to_start_inside_the_suite(names_in):
    listed = "../sealed/deep/a.test.ts > sum > adds\n[unit] sealed/b.test.js > halves\n"
    assert names_in(listed, "deep/a.test.ts", "b.test.js") == [
        "deep/a.test.ts::sum::adds",
        "b.test.js::halves",
    ]


@pytest.mark.parametrize("listed", ["/work/sealed/a.test.js", "C:\\work\\sealed\\a.test.js", "a.test.js"])
def test_a_list_of_files_is_refused_before_it_is_sealed(shell, tmp_path, listed):
    (tmp_path / "sealed").mkdir()
    (tmp_path / "sealed/a.test.js").write_text("it('adds', () => {});")
    assert "--runner" in shell("shadow", "seal", "sealed", "--tests", "-", stdin=listed, code=2).err
    assert shell("shadow", "seal", "sealed", "--runner", "jest", "--json").json["tests"] == 1


@pytest.mark.parametrize(
    ("text", "names"),
    [
        pytest.param(
            "\n\nt.py::a\nt.py::b\nt.py::c\n3 tests collected\n\n",
            ["t.py::a", "t.py::b", "t.py::c"],
            id="pytest's, with no blank line before its count",
        ),
        pytest.param(
            "TestA\nFuzzB\nBenchmarkC\nok \tcalc",
            ["TestA", "FuzzB"],
            id="Go's has fuzz tests and no benchmarks",
        ),
        pytest.param(
            "Suite. \n  a\n  \n\n  b\nlog.txt\n  c",
            ["Suite::a", "Suite::b"],
            id="GoogleTest's ends at a line that is no suite",
        ),
        pytest.param("t.py: 2 is even\nsays 2 tests collected", None, id="lines that only resemble pytest's"),
        pytest.param("look\tahead\nadds", None, id="a tab that is not Go's"),
        pytest.param("parser: tests a list", None, id="a line that only resembles Cargo's test"),
        pytest.param("parser: benches", None, id="a line that only resembles Cargo's benchmark"),
        pytest.param("x > a.js > b", None, id="a line that only resembles Vitest's"),
        pytest.param("x.test_a", None, id="a name that only resembles a GoogleTest suite"),
    ],
)
def test_a_listing_is_read_as_a_runners_only_if_it_has_that_form(names_in, text, names):
    assert names_in(text, "test_a.py") == (names or text.split("\n"))


@pytest.mark.parametrize(
    ("name", "files", "sealed_as"),
    [
        pytest.param(
            "x/a/b.py::t", ["a.py", "b"], "x/a/b.py::t", id="a folder that is named like the module"
        ),
        pytest.param("x/data::t", ["data"], "x/data::t", id="a sealed file that is no module"),
        pytest.param("x.a.C::t", ["a.py"], "a.C::t", id="a dotted name is cut to its module"),
    ],
)
def test_a_name_is_cut_only_down_to_its_own_sealed_module(names_in, name, files, sealed_as):
    assert names_in(name, *files) == [sealed_as]


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("<project/>", id="other XML"),
        pytest.param('{"stats": {}}', id="other JSON"),
    ],
)
def test_another_document_is_no_list_of_names(names_in, text):
    with pytest.raises(Malformed, match="neither a list"):
        names_in(text)


def test_only_the_bare_path_of_a_sealed_script_is_refused_as_a_file():
    files = ["sub/a.test.js", "adds"]
    refuse_files(["adds", "loads::/a.test.js", "b.test.js"], files)

    with pytest.raises(UsageError, match="is a file"):
        refuse_files(["/x/a.test.js"], files)
