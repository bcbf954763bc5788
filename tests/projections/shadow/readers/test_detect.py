"""A report of any format is told by its content. But for the samples, the reports are synthetic."""

import json
from collections import Counter

import pytest

from evidence_ledger import Malformed
from evidence_ledger.projections.shadow.readers.detect import parse, read_report, read_reports
from support.reports import go_stream
from support.samples import sample
from support.saving import SAVED
from support.shadow import case, junit

FAILURE, ERROR = '<failure message="it broke"/>', '<error message="it broke"/>'


def read(text):
    return parse(text.encode())


def ctrf(*tests, **summary):
    return json.dumps({"results": {"summary": summary, "tests": tests}})


def test_real_reports_give_their_true_counts():
    expected = json.loads(sample("test-reports/expected.json").read_text())["files"]
    keys = ("total", "passed", "failed", "errored", "skipped", "flaky")
    not_executed = set()
    for name, counts in expected.items():
        report = read_report(sample(f"test-reports/{name}"))
        found = Counter(test.status.replace("unfinished", "errored") for test in report.cases)
        found.update(total=len(report.cases), flaky=sum(test.flaky for test in report.cases))
        assert [found[key] for key in keys] == [counts[key] for key in keys], name
        not_executed |= {name} if report.not_executed else set()
    assert len(expected) == 17
    assert not_executed == {
        *("pytest-collection-error.xml", "pytest-exit-early.xml", "jest-suite-failed-to-run.xml"),
        *("nested-suite-level-error.xml", "gotestsum.xml", "go-test-build-failed.jsonl"),
    }


@pytest.mark.parametrize(
    "report",
    [
        junit(case("a"), suite='errors="1"'),
        junit(case("a", FAILURE), suite='failures="1" errors="1"'),
        junit(case("a"), suite='skipped="2"'),
        junit(case("a"), ERROR),
        junit(case("a"), '<testcase time="0"/>'),
        junit(case("test_x", '<error message="collection failure"/>', "")),
        junit(case("test_x", '<skipped message="collection skipped"/>', "")),
        junit(case("a.test.ts", ERROR, "Test suite failed to run")),
        junit(case("src/a.test.ts", FAILURE, "src/a.test.ts")),
        junit(case("calc &quot;before all&quot; hook for a", FAILURE)),
        junit(case("initializationError", FAILURE)),
        junit(case("", ERROR)),
        junit(case("test_x", ERROR, "unittest.loader._FailedTest")),
        junit(case("U)", ERROR, "setUpClass (test_x")),
        junit(case("com.acme.CalcTest", ERROR, "com.acme.CalcTest")),
        junit(case("[BeforeSuite]", FAILURE)),
        ctrf({"name": 'calc "before all" hook for "a"', "status": "failed"}),
        ctrf({"name": "a", "status": "passed"}, failed=1),
        go_stream("run|A", "pass|A"),
        go_stream("run|A", "pass|A", "fail"),
        go_stream("run|A", "fail"),
        go_stream("run|A", "output|A|panic: boom", "fail|A", "fail"),
        go_stream("run|A", "pass|A", "pass") + "FAIL\tother [build failed]\n",
        go_stream("run|A", "pass|A", "pass") + '{"Action":"ru',
    ],
)
def test_a_report_that_shows_a_suite_did_not_run_says_so(report):
    assert read(report).not_executed


@pytest.mark.parametrize(
    "report",
    [
        junit(case("a"), suite='tests="15" failures="" errors="x"'),
        junit(case("a", "<flakyFailure/><flakyFailure/>"), suite='tests="3" failures="2"'),
        junit(case("a", FAILURE), suite='failures="0" errors="1"'),
        junit(case("reads config.js", FAILURE, "test"), case("TestParse/a.js", FAILURE, "calc")),
        junit(case("parses", FAILURE, "TestMain")),
        ctrf({"name": "a", "status": "passed", "flaky": True}, tests=3, failed=1),
        "go: downloading x\n"
        + go_stream("run|BenchmarkA", "run|A", "output|A|caught panic: x", "fail|A", "fail"),
    ],
)
def test_an_honest_report_with_a_loose_header_ran(report):
    assert read(report).not_executed is None


BOMB = '<!DOCTYPE t [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]><testsuite name="&b;"/>'


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (BOMB, "entities"),
        (junit(case("a"))[:-20], "cut short"),
        ("<testsuite>" * 100, "nested"),
        (junit(case("a", more='status="maybe"')), "no known result"),
        ("<project/>", "is not a test report"),
        ("5 passed in 0.1s", "is not a test report"),
        ('{"stats": {}}', "is not a test report"),
        ("", "is empty"),
        ('{"tests": [{"name": "a"}]}', r"tests\[0\].status"),
        ('{"tests": [{"name": "a", "status": "failed", "status": "passed"}]}', "duplicate key"),
        (ctrf({"name": "a", "status": "green"}), r"results.tests\[0\].status"),
    ],
)
def test_what_cannot_be_read_names_the_file_and_the_cause(tmp_path, content, cause):
    (tmp_path / "report").write_text(content)
    with pytest.raises(Malformed, match=f"report: .*{cause}"):
        read_report(tmp_path / "report")


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(
    "text",
    [
        junit(case("é", FAILURE)),
        go_stream("run|A", "fail|A", "fail"),
        ctrf({"name": "a", "status": "failed"}),
    ],
    ids=["junit", "go", "ctrf"],
)
def test_a_report_reads_the_same_however_it_was_saved(saved, text):
    assert parse(SAVED[saved](text)) == read(text)


def test_several_files_are_one_execution(tmp_path):
    (tmp_path / "1").write_text(junit(case("a", FAILURE), case("b")))
    (tmp_path / "2").write_text(junit(case("a"), case("c"), suite='errors="1"'))
    report = read_reports([tmp_path / "1", tmp_path / "2"])
    assert [found.status for found in report.cases] == ["failed", "passed", "passed"]
    assert report.not_executed
