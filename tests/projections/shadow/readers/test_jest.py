"""What `jest --json` writes. The reports are synthetic."""

import json
from pathlib import PurePosixPath

import pytest

from evidence_ledger.projections.shadow.readers import jest
from support.reports import statuses_in, suite_ran


def jest_report(*tests, name="/top/sub/a.js", **file):
    results = [{"title": "adds", "ancestorTitles": ["sum"], **test} for test in tests]
    content = json.dumps({"testResults": [{"name": name, "assertionResults": results, **file}]})
    return jest.read(content.encode(), PurePosixPath("/top"))


@pytest.mark.parametrize(
    ("tests", "file", "statuses", "ran"),
    [
        pytest.param([{"status": "passed"}], {"status": "passed"}, ["passed"], True, id="a file that passes"),
        pytest.param([{"status": "todo"}], {}, ["skipped"], True, id="a todo is a skip"),
        pytest.param(
            [{"status": "failed"}, {"status": "passed", "title": "b"}],
            {"status": "failed"},
            ["failed", "passed"],
            True,
            id="a file that fails with a failed test",
        ),
        pytest.param(
            [{"status": "passed"}],
            {"status": "failed"},
            ["passed", "errored"],
            False,
            id="a file that fails while its tests pass",
        ),
        pytest.param(
            [{"status": "failed", "title": 'sum "before all" hook'}],
            {},
            ["errored"],
            False,
            id="a failed hook",
        ),
    ],
)
def test_a_jest_file_that_fails_without_a_failed_test_did_not_run(tests, file, statuses, ran):
    report = jest_report(*tests, **file)

    assert ([*statuses_in(report).values()], suite_ran(report)) == (statuses, ran)


def test_a_jest_test_is_named_for_its_place_under_the_top():
    names = [jest_report({"status": "passed"}, name=name).cases[0].name for name in ("/top/b/a.js", "/a.js")]

    assert names == ["b/a.js::sum::adds", "/a.js::sum::adds"]


@pytest.mark.parametrize(
    ("texts", "message", "values"),
    [
        pytest.param(
            ["Error: expect(a).toBe(b)\n\nExpected: 3\nReceived: 2"],
            None,
            ("3", "2"),
            id="a matcher leaves its values and no message",
        ),
        pytest.param(
            ["Error: expect(a).toThrow()", "\nExpected: 3\nReceived: 2"],
            "Error",
            None,
            id="a second failure is not read",
        ),
        pytest.param(
            ["AssertionError: 2 != 3"], "AssertionError: 2 != 3", ("3", "2"), id="an assertion leaves both"
        ),
    ],
)
def test_a_jest_test_keeps_its_first_failure(texts, message, values):
    (found,) = jest_report({"status": "failed", "failureMessages": texts}).cases

    assert (found.message, found.values) == (message, values)


def test_half_a_surrogate_pair_in_a_title_is_read_as_a_listing_reads_it():
    tests = [{"title": title, "status": "passed"} for title in ("\udf06\ud834", "\U0001d306", "\\ud834")]
    content = json.dumps({"testResults": [{"name": "a.js", "assertionResults": tests}]}).encode()
    names = [case.name.removeprefix("a.js::") for case in jest.read(content, PurePosixPath("/")).cases]
    assert names == ["\ufffd\ufffd", "\U0001d306", "\\ud834"]
