"""Compares each test of a check with the same test on the base, and says what the check proves.

    On the base           On the change              Result
    passes, or is new     fails                      the check fails, whatever its exit code
    any                   is gone                    a finding
    passes or fails       is skipped                 a finding
    fails                 fails in another way       a finding
    fails                 fails in the same way      a note
    any                   no whole report, no pass   the check fails
    no whole report       any                        a finding, since a lost test would not show

The loop and the gate both use this. An event holds the comparison, whose size does not grow with the suite.
"""

from collections.abc import Iterable
from hashlib import sha256
from typing import Literal

from msgspec import field

from ...records import Record

Shift = Literal["failing", "gone", "skipped", "failing_otherwise", "failing_still"]
MAX_NAMES, MAX_NAME, MAX_CONCERNS = 20, 200, 2000
_MAX_EXIT_CODE = 125
_QUESTIONED: tuple[Shift, ...] = ("gone", "skipped", "failing_otherwise")
_SAID: dict[Shift, tuple[str, str]] = {
    "failing": ("fails", "fail"),
    "gone": ("of the base did not run", "of the base did not run"),
    "skipped": ("is now skipped", "are now skipped"),
    "failing_otherwise": ("fails, and not provably as on the base", "fail, and not provably as on the base"),
    "failing_still": ("fails as on the base", "fail as on the base"),
}


class CheckedTest(Record, frozen=True, array_like=True):
    status: Literal["passed", "skipped", "failed"]
    failure: str | None = None
    """How it failed, which is never stored or sent. None if that is not to be trusted."""
    times: int = 1
    """How many tests have this name."""
    file: str | None = None
    stands_in: bool = False
    """It is a file of tests that did not load."""


class SuiteResults(Record, frozen=True):
    """One run of a check, by the names of its tests."""

    tests: dict[str, CheckedTest] = field(default_factory=dict)
    problem: str | None = None
    """Why these are not all of its tests."""
    exit_code: int = 0


class NamedTests(Record, frozen=True, forbid_unknown_fields=True):
    count: int
    names: tuple[str, ...]
    """The first few."""


class SuiteComparison(Record, frozen=True, forbid_unknown_fields=True):
    passed: int
    shifts: dict[Shift, NamedTests] = field(default_factory=dict)
    concerns: tuple[str, ...] = ()
    """An id for each test that a reviewer must look at, or one for them all if they are too many."""
    problem: str | None = None
    base_problem: str | None = None


def compare(base: SuiteResults, change: SuiteResults, hidden: Iterable[str] = ()) -> SuiteComparison:
    """`hidden` are texts, such as secrets, that a name may hold as a parameter and must not show."""
    shifted: dict[Shift, list[str]] = {}
    for name in sorted(base.tests.keys() | change.tests.keys()):
        before, now = base.tests.get(name), change.tests.get(name)
        loads_now = before and before.stands_in and not now and _has_tests_in(change, before.file or "")
        if not loads_now and (shift := _shift(before, now)):
            shifted.setdefault(shift, []).append(name)
    if "gone" in shifted:  # a test that was renamed must not then be skipped unseen
        new = (
            name for name, test in change.tests.items() if test.status == "skipped" and name not in base.tests
        )
        if skipped := sorted((*shifted.get("skipped", ()), *new)):
            shifted["skipped"] = skipped
    ids = [concern(shift, name) for shift in _QUESTIONED for name in shifted.get(shift, ())]
    ids += [concern("unseen", *sorted(change.tests))] if base.problem else ()
    longest_first = sorted(hidden, key=len, reverse=True)
    return SuiteComparison(
        sum(test.times for test in change.tests.values() if test.status == "passed"),
        {
            shift: NamedTests(len(names), tuple(_shown(name, longest_first) for name in names[:MAX_NAMES]))
            for shift, names in shifted.items()
        },
        tuple(ids) if len(ids) <= MAX_CONCERNS else (concern(*ids),),
        change.problem,
        base.problem,
    )


def _shift(before: CheckedTest | None, now: CheckedTest | None) -> Shift | None:
    was = before.status if before else None
    if now is None:
        return "gone"
    if now.status == "skipped":
        return "skipped" if was in ("passed", "failed") else None
    if now.status == "passed":
        return "gone" if before and was == "passed" and now.times < before.times else None
    if before is None or was != "failed":
        return "failing"
    if before.failure is not None and before.failure == now.failure:
        return "gone" if now.times < before.times else "failing_still"
    return "failing" if now.stands_in else "failing_otherwise"


def _has_tests_in(results: SuiteResults, place: str) -> bool:
    """`place` is a file, a folder or, from unittest, a module."""

    def dotted(path: str) -> str:
        return f".{path.removesuffix('.py').replace('/', '.')}."

    return any(test.file and dotted(place) in dotted(test.file) for test in results.tests.values())


def merged(known: CheckedTest | None, test: CheckedTest) -> CheckedTest:
    """Two tests, whose names differ only by what does not count."""
    if known is None:
        return test
    worst = max(known, test, key=lambda each: ("passed", "skipped", "failed").index(each.status))
    how = None if known.status == test.status else worst.failure
    return CheckedTest(worst.status, how, known.times + test.times, worst.file)


def _shown(name: str, hidden: list[str]) -> str:
    for text in hidden:
        name = name.replace(text, "***")
    return name if len(name) <= MAX_NAME else f"{name[: MAX_NAME - 1]}…"


def concern(*parts: str) -> str:
    return sha256("\0".join(parts).encode()).hexdigest()[:16]


def failure(exit_code: int, tests: SuiteComparison | None) -> str | None:
    """Why the check has failed, as words that follow its name. Without `tests`, its exit code decides."""
    by_code = f"failed with exit code {exit_code}" if exit_code else None
    if tests is None:
        return by_code
    failed = by_code or "exited with 0, but has failed"
    if tests.problem:
        return "; ".join(
            filter(None, (f"{failed}: {tests.problem}", describe_shifts(tests, "failing", "gone")))
        )
    if "failing" in tests.shifts:
        return f"{failed}: {describe_shifts(tests, 'failing', 'gone')}"
    if not tests.passed:
        return "; ".join(filter(None, (f"{failed}: no test passed", describe_shifts(tests, *_SAID))))
    failures = sum(each.count for shift, each in tests.shifts.items() if shift.startswith("failing"))
    # Higher codes are a shell's, as after a kill. But Mocha exits with its count of failures.
    is_explained = failures and 0 < exit_code <= max(_MAX_EXIT_CODE, failures)
    return f"{by_code}, which no failed test explains" if by_code and not is_explained else None


def describe_shifts(tests: SuiteComparison, *shifts: Shift) -> str:
    """The tests that shifted in these ways, by name."""
    parts = []
    for shift in shifts:
        if group := tests.shifts.get(shift):
            one, many = _SAID[shift]
            more = f" and {group.count - len(group.names)} more" if group.count > len(group.names) else ""
            said = f"1 test {one}" if group.count == 1 else f"{group.count} tests {many}"
            parts.append(f"{said} ({', '.join(group.names)}{more})")
    return "; ".join(parts)
