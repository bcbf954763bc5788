"""The stream of `go test -json`. The reports are synthetic."""

import pytest

from evidence_ledger.projections.shadow.readers import gotest
from support.reports import go_stream, statuses_in, suite_ran


def go(*events):
    return gotest.read(go_stream(*events))


@pytest.mark.parametrize(
    ("events", "statuses", "ran"),
    [
        pytest.param("run|A bench|A PASS", {"p::A": "passed"}, True, id="a benchmark ends as a pass"),
        pytest.param("run|A pause|A cont|A pass|A pass", {"p::A": "passed"}, True, id="a pause ends nothing"),
        pytest.param(
            "run|A run|B pass|B pass",
            {"p::A": "unfinished", "p::B": "passed"},
            False,
            id="a test that never ends",
        ),
        pytest.param("run|A pass|A", {"p::A": "passed"}, False, id="a package that never ends"),
        pytest.param(
            "run|A skip|A fail",
            {"p::A": "skipped", "p": "errored"},
            False,
            id="a package that fails with no failed test",
        ),
        pytest.param("run|A pass|A run|A fail|A fail", {"p::A": "failed"}, True, id="a repeat that fails"),
        pytest.param(
            "run|A pass|A pass run|A fail|A fail", {"p::A": "failed"}, True, id="a later run that fails"
        ),
        pytest.param(
            "run|A skip|A pass run|A pass|A pass",
            {"p::A": "skipped"},
            True,
            id="a later run does not mend a skip",
        ),
        pytest.param("build-output run|A pass|A pass", {"p::A": "passed"}, True, id="output of the build"),
        pytest.param("build-fail run|A pass|A pass", {"p::A": "passed"}, False, id="a build that fails"),
    ],
)
def test_go_counts_a_test_once_it_and_its_package_have_ended(events, statuses, ran):
    report = go(*events.split())

    assert (statuses_in(report), suite_ran(report)) == (statuses, ran)


def test_a_panic_ends_a_go_package_only_if_it_fails():
    panic = ("run|A", "output|A|panic: boom", "output|A|more")

    assert not suite_ran(go(*panic, "fail|A", "fail"))
    assert suite_ran(go(*panic, "pass|A", "pass"))


def test_go_reads_padded_lines_and_takes_no_quoted_line_for_its_own():
    padded = [f"\ufeff {line}\r" for line in go_stream("run|A", "pass|A", "pass").splitlines()]

    report = gotest.read("\n".join([*padded, "saw FAIL q [build failed]"]))

    assert (statuses_in(report), suite_ran(report)) == ({"p::A": "passed"}, True)


def test_a_failed_build_that_older_go_prints_as_text_did_not_run():
    report = gotest.read("FAIL q [build failed]")

    assert (statuses_in(report), suite_ran(report)) == ({"q": "errored"}, False)


def test_text_without_an_event_is_no_go_report():
    assert gotest.read("ok") is None


@pytest.mark.parametrize(
    ("said", "end", "message", "values"),
    [
        pytest.param(
            ["  a_test.go:9: F(1) = 2, want 3"],
            "fail",
            "F(1) = 2, want 3",
            ("3", "2"),
            id="a failure keeps its message and values",
        ),
        pytest.param(
            ["  a_test.go:9: F(1) = 2, want 3"],
            "skip",
            "F(1) = 2, want 3",
            None,
            id="a skip keeps its message",
        ),
        pytest.param(["  a_test.go:9: F(1) = 2, want 3"], "pass", None, None, id="a pass keeps nothing"),
        pytest.param(
            ["printed a_test.go:9: F(1) = 2, want 3"],
            "fail",
            None,
            None,
            id="a line that was only printed is not kept",
        ),
        pytest.param(
            ["\texpected: 1\n", "\texpected: 3\n", "\tactual  : 2\n", "not expected: 4\n"],
            "fail",
            None,
            ("3", "2"),
            id="testify's last pair of values",
        ),
    ],
)
def test_a_go_test_keeps_what_it_logged_last(said, end, message, values):
    late = "output|A|  a_test.go:9: after its end"

    (found,) = go("run|A", *(f"output|A|{line}" for line in said), f"{end}|A", late, "pass").cases

    assert (found.message, found.values) == (message, values)


@pytest.mark.parametrize(
    ("then", "status"),
    [
        pytest.param("fail run|A pass|A pass", "passed", id="a pass in a later run of the package"),
        pytest.param("fail run|A skip|A pass", "failed", id="a skip in a later run"),
        pytest.param("run|A pass|A fail", "failed", id="a pass in the same run"),
    ],
)
def test_only_a_rerun_that_passes_settles_a_failure(then, status):
    assert statuses_in(go("run|A", "fail|A", *then.split())) == {"p::A": status}
