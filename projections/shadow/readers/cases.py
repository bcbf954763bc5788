"""What every runner's report is read into."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

import msgspec

from .values import Values

BADNESS = {"passed": 0, "skipped": 1, "failed": 2, "unfinished": 3, "errored": 4}
STAND_IN = re.compile(
    r"""
      ^(?:Test\ suite\ failed\ to\ run|Test\ execution\ failure:)                         # Jest
    | "(?:before|after)\ (?:all|each)"\ hook | Uncaught\ error\ outside\ test\ suite      # Mocha
    | ^(?:initializationError|executionError|classMethod|failed\ to\ execute\ tests)$     # JUnit, Gradle
    | ^TestMain$ | \[(?:build|setup)\ failed\]$ | ^\[(?:Synchronized)?BeforeSuite\]       # Go, Ginkgo
    | ^(?:setUp|tearDown)(?:Class|Module)\b                                               # unittest
    """,
    re.VERBOSE,
)
"""The names of failed tests that a runner invents, for what kept its real tests from running."""
# What pytest says of a test that it lacks the means to start.
_UNEQUIPPED = re.compile(
    r"^(?:E +(fixture '\w{1,80}') not found$|(?:Failed: )?async def functions are not natively supported)",
    re.MULTILINE,
)
MAX_TEXT = 100_000
_SENT = ("suite", "category", "expected", "actual", "message", "assertion", "skipped_on_base", "lacks")


class ReportedTest(msgspec.Struct, frozen=True, gc=False):
    """One test, after its runner's own reruns. Its name includes its class or package."""

    name: str
    status: str
    message: str | None = None
    flaky: bool = False
    stands_in: bool = False
    """It is no test: it stands for a module, class or package that did not run its tests."""
    suite: str | None = None
    category: str | None = None
    expected: Any = None
    actual: Any = None
    assertion: str | None = None
    values: Values | None = None
    """As read from a runner's text. They are sent only once an observer has made them its own."""
    times: int = 1
    """How many cases were reported under this name."""
    file: str | None = None
    """Where the test is written, if the report says."""
    text: str = ""
    """All that the runner said of its failure. It may hold anything, so it is never sent."""
    skipped_on_base: bool | None = None
    lacks: str | None = None

    def lacking(self, what: str) -> "ReportedTest":
        """The set-up is at fault. It is then no failure, which would be held against the code."""
        return msgspec.structs.replace(self, status="errored", lacks=what)

    def as_sent(self) -> dict[str, Any]:
        """As a test of `tests.executed`, where only a test that really ran may be `failed`."""
        sent = {"name": self.name, "status": "errored" if self.stands_in else self.status}
        return sent | {field: value for field in _SENT if (value := getattr(self, field)) is not None}


@dataclass(frozen=True, slots=True)
class TestReport:
    """`not_executed` says why these are not the results of a whole suite."""

    cases: tuple[ReportedTest, ...]
    not_executed: str | None = None
    trouble: str | None = None
    """The part of that which no case shows. It quotes no test's output."""


def report_of(cases: Iterable[ReportedTest], trouble: str | None = None) -> TestReport:
    """Each test once, by its worst result."""
    worst: dict[tuple[str | None, str], ReportedTest] = {}
    for case in cases:
        if known := worst.get(key := (case.suite, case.name)):
            worse = case if BADNESS[case.status] > BADNESS[known.status] else known
            text = known.text + case.text if len(known.text) < MAX_TEXT else known.text
            worst[key] = msgspec.structs.replace(worse, times=known.times + case.times, text=text)
        else:
            worst[key] = case
    broken = next((case for case in worst.values() if case.stands_in or case.status == "unfinished"), None)
    why = trouble
    if broken:
        what = "failed to load or to run" if broken.stands_in else "never finished"
        why = f"{broken.name[:120]} {what}{f' ({broken.message})' if broken.message else ''}"
    for key, case in worst.items():
        if case.text and (lack := _UNEQUIPPED.search(case.text)):
            worst[key] = case.lacking(f"the {lack[1]}" if lack[1] else "a plug-in for async tests")
    return TestReport(tuple(worst.values()), why, trouble)


def unshown(failures: int, failures_shown: int, skips: int, skips_shown: int) -> str | None:
    """Headers are often wrong, and are never counted. But the trouble that one admits has to show."""
    if failures > failures_shown:
        return (
            f"the report's header admits {failures} failures or errors, and its tests show {failures_shown}"
        )
    if skips and not skips_shown:
        return f"the report's header admits {skips} skipped tests, and its tests show none"
    return None


def qualified(*parts: str) -> str:
    """The last part, under each of the others that says something new."""
    name = parts[-1]
    said = ("", name, name.partition("::")[0])
    qualifiers = dict.fromkeys(part for part in parts[:-1] if part not in said)
    return "::".join(filter(None, (*qualifiers, name)))


def portable(path: str) -> str:
    """An absolute path changes with the workspace, so only its last part can be in a test's name."""
    if path[:1] == "/" or path[1:3] in (":\\", ":/"):
        return (PurePosixPath if path[0] == "/" else PureWindowsPath)(path).name
    return path
