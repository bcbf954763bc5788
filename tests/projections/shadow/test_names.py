"""Which listed test a reported name is, where a wrong match would let one test pass for another."""

import pytest

from evidence_ledger.projections import engine
from evidence_ledger.projections.shadow.names import ListedTests


@pytest.mark.parametrize(
    ("listed", "reported", "found"),
    [
        pytest.param(
            ["a.py::t", "a::t"], "a.py::t", "a.py::t", id="the exact name outranks another spelling"
        ),
        pytest.param(["a.py::t"], "x\\a.py::t", "a.py::t", id="under a Windows folder"),
        pytest.param(["a.b::t"], "a\\b.py::t", "a.b::t", id="a Windows path for a dotted module"),
        pytest.param(["x/a.py::C::t"], "x.a.C::t", "x/a.py::C::t", id="a dotted module for a path"),
        pytest.param(["./a.py::t"], "a::t", "./a.py::t", id="a listed path that starts with a dot"),
        pytest.param(["t1]"], "t[1]", None, id="parameters keep their bracket"),
        pytest.param(["t[b]"], "m::t[a::t[b]", None, id="parameters are not cut at their colons"),
        pytest.param(
            ["t[/x/a]", "t[/y/a]"], "t[/z/a]", None, id="two tests that only their folders tell apart"
        ),
        pytest.param(["t[/x/a]"], "u[/y/a]", None, id="another test with the same file"),
        pytest.param(
            ["t[/x/a[1]]"], "t[/y/a[1]]", "t[/x/a[1]]", id="brackets inside a path in another folder"
        ),
        pytest.param(["t[/x/a]"], "t[/y/b]", None, id="another file in another folder"),
        pytest.param(["a.js::adds"], "x/b.js::adds", None, id="the same title in another script"),
        pytest.param(["a.js::adds", "b.js::adds"], "adds", None, id="a bare title that two scripts have"),
    ],
)
def test_a_name_is_found_only_where_it_can_be_no_other(listed, reported, found):
    assert ListedTests(listed, engine.RULES).find(reported) == found


@pytest.mark.parametrize(
    ("listed", "reported"),
    [
        pytest.param("t[/x/a]", "t[/y/a]", id="a path in another folder"),
        pytest.param("a.js::sum::adds", "sum adds", id="titles joined by spaces"),
    ],
)
def test_rules_1_know_neither_folders_nor_titles(listed, reported):
    assert [ListedTests([listed], rules).find(reported) for rules in (1, 2)] == [None, listed]


@pytest.mark.parametrize(
    ("listed", "reported", "found"),
    [
        pytest.param(["T", "T/a"], "T/a/b", "T/a", id="the nearest parent"),
        pytest.param(
            ["a.js::adds {*} up"],
            "a.js::adds 1 up::case",
            "a.js::adds {*} up",
            id="a case of a title with a gap",
        ),
        pytest.param(["a.js::adds {*}"], "adds 1", "a.js::adds {*}", id="a title without its script"),
        pytest.param(["a.js::adds {*}"], "b.js::adds 1", None, id="not in another script"),
        pytest.param(["a.js::adds {*}"], "a.js::pads 1", None, id="not with other words before the gap"),
        pytest.param(
            ["a.js::adds {*} up"], "a.js::adds 1 up twice", None, id="not with more words after the end"
        ),
        pytest.param(
            ["a.js::adds{*}adds"], "a.js::adds", None, id="one word cannot stand on both sides of a gap"
        ),
        pytest.param(
            ["a.js::adds {*} to {*}"],
            "a.js::adds 1 to 2 adds 3",
            "a.js::adds {*} to {*}",
            id="a gap may hold the title's own words",
        ),
        pytest.param(
            ["a.js::adds {*}", "a.js::adds {*} to {*}"],
            "a.js::adds 1 to 2",
            "a.js::adds {*} to {*}",
            id="the more exact of two titles",
        ),
    ],
)
def test_a_case_belongs_to_the_nearest_and_most_exact_listed_test(listed, reported, found):
    assert ListedTests(listed, engine.RULES).covering(reported) == found
