"""The name that a test gets from JUnit XML. The reports are synthetic."""

import pytest

from evidence_ledger.projections.shadow.readers.junit import read
from support.shadow import case, junit

FAILURE, ERROR, SKIPPED = "<failure/>", "<error/>", "<skipped/>"


def statuses(text):
    return [found.status for found in read(text).cases]


@pytest.mark.parametrize(
    ("suite", "test", "name"),
    [
        pytest.param("s", '<testcase name=" a " classname=" C "/>', "C::a", id="padding is dropped"),
        pytest.param(
            "s",
            '<testcase name="a" classname="a"/>',
            "s::a",
            id="a class that repeats the name gives way to the suite",
        ),
        pytest.param("pytest", '<testcase name="a"/>', "a", id="pytest's suite tells nothing"),
        pytest.param(
            "Linux-c++",
            '<testcase name="a" classname="a" status="run"/>',
            "a",
            id="CTest's suite names the machine",
        ),
        pytest.param(
            "/x/a.test.js",
            '<testcase name="a" classname="C"/>',
            "a.test.js::C::a",
            id="a script is named without its folder",
        ),
        pytest.param(
            "s",
            '<testcase name="/x/a.test.js"/>',
            "s::a.test.js",
            id="a test that is named for a script loses the folder",
        ),
        pytest.param(
            "s", '<testcase name="/api/users"/>', "s::/api/users", id="a title that looks like a path is kept"
        ),
        pytest.param(
            "s", '<group><testcase name="a"/></group>', "s::a", id="an unknown element is passed over"
        ),
        pytest.param(
            "s",
            '<testcase name="test_a (i=1) twice" classname="C"/>',
            "C::test_a (i=1) twice",
            id="a name that only starts like a subtest is kept",
        ),
        pytest.param("s", r'<testcase name="a" file="C:\x\a.js"/>', "a.js::s::a", id="a Windows path"),
        pytest.param(
            "s",
            '<testcase name="a" file="C:/x/a.js"/>',
            "a.js::s::a",
            id="a Windows path with forward slashes",
        ),
        pytest.param(
            "s",
            r'<testcase name="a" file="/x/a\b.js"/>',
            r"a\b.js::s::a",
            id="a backslash in a POSIX path is a letter",
        ),
        pytest.param(" /x/broken ", ERROR, "broken", id="a suite's own error is named for the suite"),
    ],
)
def test_a_name_holds_what_tells_the_test_apart_and_nothing_of_the_machine(suite, test, name):
    report = read(f'<testsuites name="all"><testsuite name="{suite}">{test}</testsuite></testsuites>')

    assert [found.name for found in report.cases] == [name]


def test_a_lone_suite_is_part_of_its_tests_names():
    assert read('<testsuite name="s"><testcase name="a"/></testsuite>').cases[0].name == "s::a"


def test_a_tests_identity_includes_its_class_or_its_suites():
    assert statuses(junit(case("a"), case("a", FAILURE, "other"), case("a", ERROR))) == ["errored", "failed"]
    node = "".join(f'<testsuite name="{name}">{case("works", owner="test")}</testsuite>' for name in "xy")
    assert [found.name for found in read(f"<testsuites>{node}</testsuites>").cases] == [
        "x::works",
        "y::works",
    ]


def test_one_title_in_two_scripts_is_two_tests():
    cases = (case("adds", owner="calc", more=f'file="/x/{name}.test.js"') for name in "ab")
    assert statuses(junit(*cases, suite='name="Mocha Tests"')) == ["passed", "passed"]


def test_a_suite_may_name_the_script_of_its_tests():
    report = junit(case("calc adds", owner="adds"), suite='name="calc" file="/x/a.js"')
    assert read(report).cases[0].name == "a.js::adds::calc adds"


def test_a_test_keeps_its_name_when_its_subtests_fail():
    failing = (case(f"test_a {subtest}", FAILURE) for subtest in ("(i=1)", "[odd] (i=3)", "[even]"))
    assert [found.name for found in read(junit(*failing)).cases] == ["tests.test_calc::test_a"]
    assert len(statuses(junit(case("test_a[1]"), case("test_a[2]"), case("testA (1,2)"), case("testA")))) == 4


def test_a_tests_name_does_not_depend_on_the_workspace():
    reports = (
        junit(case("a", owner="", more=f'file="/tmp/{place}/a.js"'), suite='name="s"') for place in "xy"
    )
    assert {read(report).cases[0].name for report in reports} == {"a.js::s::a"}
