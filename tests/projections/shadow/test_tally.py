"""Which suite a synthetic result is of, and what it counts as."""

import pytest

from evidence_ledger.projections.shadow import tally
from evidence_ledger.projections.shadow.names import ListedTests
from evidence_ledger.projections.shadow.state import CaseResult


def suites(**listed):
    return tally.Suites({name: names and ListedTests(tuple(names), 2) for name, names in listed.items()})


SEVERAL = {"one": ["test_a", "test_both"], "two": ["test_b", "test_both", "test_a[1]"], "open": None}


@pytest.mark.parametrize(
    ("listed", "suite", "name", "home"),
    [
        ({}, "any", "test_z", "any"),
        ({}, None, "test_z", ""),
        ({"one": ["test_a"]}, None, "test_z", "one"),
        (SEVERAL, "open", "test_a", "open"),
        (SEVERAL, "other", "test_a", None),
        (SEVERAL, None, "test_a", "one"),
        (SEVERAL, None, "test_a[1]", "two"),
        (SEVERAL, None, "test_b[1]", "two"),
        (SEVERAL, None, "test_both", None),
        (SEVERAL, None, "test_z", None),
    ],
)
def test_a_result_is_of_the_one_suite_that_knows_it_best(listed, suite, name, home):
    assert suites(**listed).home(suite, name) == home


@pytest.mark.parametrize(
    ("listed", "sent", "home"), [({}, "x", "x"), (SEVERAL, "x", "one"), (SEVERAL, "two", "two")]
)
def test_a_result_from_before_any_seal_goes_to_the_first_suite(listed, sent, home):
    (result,) = suites(**listed).worst([CaseResult(sent, "test_z", "failed")]).values()
    assert result.suite == home


def test_a_pass_outside_the_list_does_not_show_that_a_suite_ran():
    reported = [CaseResult("one", "test_z", "passed"), CaseResult("two", "test_b", "passed")]
    assert list(suites(**SEVERAL).absent(reported)) == ["one", "open"]


@pytest.mark.parametrize(
    ("own", "case", "status", "message"),
    [
        (None, "passed", "passed", ""),
        (None, "failed", "failed", "The case"),
        (CaseResult("one", "test_a", "failed"), "passed", "failed", ""),
        (CaseResult("one", "test_a", "errored"), "failed", "errored", "The case"),
        (CaseResult("one", "test_a", "failed", message="Its own"), "failed", "failed", "Its own"),
        (CaseResult("one", "test_a", "failed", expected="1"), "failed", "failed", ""),
        (CaseResult("one", "test_a", "failed", actual="1"), "failed", "failed", ""),
    ],
)
def test_a_test_passes_only_if_it_and_all_its_cases_do(own, case, status, message):
    sealed = suites(one=["test_a"])
    reported = [*filter(None, [own]), CaseResult("one", "test_a[1]", case, message="The case")]
    (counted,) = sealed.counted(sealed.worst(reported), ())
    assert (counted.name, counted.status, counted.message) == ("test_a", status, message)
