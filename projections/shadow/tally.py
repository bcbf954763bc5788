"""Which tests count, and with which result. Only a pass passes, and the worst result stands."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import orjson
from msgspec.structs import replace

from .names import ListedTests, spellings
from .readers.cases import BADNESS, ReportedTest
from .state import CaseResult, Counts, Unscored

if TYPE_CHECKING:
    from .events import TestResult

ResultsByTest = dict[tuple[str, str], CaseResult]
"""By suite and name."""

MISSING = "missing"
EXCUSED = "excused"
"""Skipped, as it is on an overlay's base. Any other result of the test takes its place."""
_ALL_SCORED = Unscored()


class Suites:
    """A run's sealed suites by name, each with its listing if it has one.

    A list that was made `by_hand` is exact. One that was read from the source may lack a test that is made
    as the suite runs, so there a failure outside it counts.
    """

    def __init__(self, listings: Mapping[str, ListedTests | None], by_hand: Collection[str] = ()) -> None:
        self.listings, self._by_hand = listings, by_hand
        self._first = next(iter(listings), "")

    def result(self, test: TestResult) -> CaseResult:
        suite = self.home(test.suite, test.name) or ""
        if test.skipped_on_base and test.status == "skipped" and suite not in self._by_hand:
            return CaseResult(suite, test.name, EXCUSED, test.category)
        return result_of(test, suite)

    def home(self, suite: str | None, name: str) -> str | None:
        """The suite of a reported test, or None if that cannot be told."""
        if not self.listings:
            return suite or ""
        if suite:
            return suite if suite in self.listings else None
        if len(self.listings) == 1:
            return self._first
        homes = {home for spelling in spellings(name) for home in self._homes.get(spelling, ())}
        lists = [(home, listing) for home, listing in self.listings.items() if listing] if not homes else []
        homes = homes or {home for home, listing in lists if listing.find(name) or listing.covering(name)}
        return homes.pop() if len(homes) == 1 else None

    @cached_property
    def _homes(self) -> dict[str, list[str]]:
        """The suites that list each name, so that a name need not be tried on every suite."""
        homes: defaultdict[str, list[str]] = defaultdict(list)
        for home, listing in self.listings.items():
            for name in listing.names if listing else ():
                homes[next(spellings(name))].append(home)
        return homes

    def worst(self, results: Iterable[CaseResult]) -> ResultsByTest:
        """Each test once, under the name that its seal lists it by."""
        tally: ResultsByTest = {}
        for result in results:
            # What was executed before anything was sealed belongs to the first suite.
            suite = result.suite if result.suite in self.listings else self._first or result.suite
            listing = self.listings.get(suite)
            key = (suite, (listing and listing.find(result.name)) or result.name)
            known = tally.get(key)
            if known is None or BADNESS.get(result.status, -1) > BADNESS.get(known.status, -1):
                as_reported = key == (result.suite, result.name)
                tally[key] = result if as_reported else replace(result, suite=suite, name=key[1])
        return tally

    def counted(self, reported: ResultsByTest, earlier: Iterable[CaseResult]) -> tuple[CaseResult, ...]:
        """What the score is of: the reported tests that count, and the missing ones."""
        expected = self.worst(each for result in earlier for each in (result, *result.cases))
        gone = (
            CaseResult(*key, MISSING, test.category) for key, test in expected.items() if key not in reported
        )
        counted = self.folded(reported, gone)
        excused = {(r.suite, self.counts_as(r)) for r in reported.values() if r.status == EXCUSED}
        for suite, listing in self.listings.items():
            for name in listing.names if listing else ():
                if (suite, name) not in counted and (suite, name) not in excused:
                    counted[suite, name] = CaseResult(suite, name, MISSING)
        return tuple(counted.values())

    def folded(self, reported: ResultsByTest, gone: Iterable[CaseResult] = ()) -> ResultsByTest:
        """The tests that count, with each case inside the listed test that covers it."""
        counted: ResultsByTest = {}
        cases: defaultdict[tuple[str, str], list[CaseResult]] = defaultdict(list)
        for result in (*reported.values(), *gone):
            if result.status == EXCUSED:
                continue
            name = self.counts_as(result)
            if name and name != result.name:
                cases[result.suite, name].append(result)
            elif name or (result.status != "passed" and result.suite not in self._by_hand):
                counted[result.suite, result.name] = result
        for key, its_cases in cases.items():
            own = reported.get(key)
            test = own if own and own.status != EXCUSED else CaseResult(*key, "passed")
            counted[key] = _with_cases(test, its_cases)
        return counted

    def unscored(self, reported: ResultsByTest, before: Unscored = _ALL_SCORED) -> Unscored:
        failures = (r for r in reported.values() if r.status not in ("passed", "skipped", EXCUSED))
        return Unscored(
            before.unlisted_failures
            + sum(r.suite in self._by_hand and not self.counts_as(r) for r in failures),
            before.skipped_on_base + sum(r.status == EXCUSED for r in reported.values()),
        )

    def unequipped(self, results: Iterable[CaseResult]) -> str | None:
        """What the set-up was missing for a test that is scored."""
        lacking = self.worst(result for result in results if result.lacks).values()
        scored = (r for r in lacking if r.suite not in self._by_hand or self.counts_as(r))
        return next((f"the set-up lacks {result.lacks}" for result in scored), None)

    def absent(self, reported: Iterable[CaseResult]) -> dict[str, None]:
        """The suites of which not one test was reported, in order."""
        absent = dict.fromkeys(self.listings)
        for result in reported:
            if result.suite in absent and result.status != EXCUSED and self.counts_as(result):
                del absent[result.suite]
        return absent

    def counts_as(self, result: CaseResult) -> str | None:
        """Its own name, or that of the listed test that covers it. None if it is outside its seal's list."""
        listing = self.listings.get(result.suite)
        return (
            result.name if listing is None or result.name in listing.names else listing.covering(result.name)
        )


def _with_cases(test: CaseResult, cases: list[CaseResult]) -> CaseResult:
    """A test passes only if all of its cases do. Where it says nothing itself, the first of them speaks."""
    failing = tuple(case for case in cases if case.status != "passed")
    if failing and not (test.message or test.expected or test.actual):
        status = failing[0].status if test.status == "passed" else test.status
        test = replace(failing[0], name=test.name, status=status)
    return replace(test, cases=failing)


def result_of(test: TestResult | ReportedTest, suite: str) -> CaseResult:
    if test.status == "passed":
        return CaseResult(suite, test.name, "passed", test.category)
    details = (text(test.expected), text(test.actual), test.message or "", test.assertion or "")
    return CaseResult(suite, test.name, test.status, test.category, *details, lacks=test.lacks)


def unsealed(tests: Iterable[TestResult | ReportedTest]) -> tuple[CaseResult, ...]:
    """Each test once, where there is no seal to say which are expected."""
    return tuple(Suites({}).worst(result_of(test, test.suite or "") for test in tests).values())


def count(results: Sequence[CaseResult]) -> Counts:
    return Counts(len(results), sum(result.status != "passed" for result in results))


def text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else orjson.dumps(value).decode()
