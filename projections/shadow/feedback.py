"""Exactly what the implementer may see. It holds no passing test, no score and no source."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from ..engine import RULES
from ..records import View, compound_key
from .names import as_listed
from .records import FILES, NAMES, behaviours_key
from .shards import latest_results
from .state import CaseResult, Names, Reveal, Shadow

_NAMED = 10
_PATH = re.compile(r"(?<![\w./])/[^\[\]]+")
NOT_REPORTED = "the test is missing from the results"
_UNEXPLAINED = {
    "skipped": "the test was skipped",
    "errored": "the test ended in an error",
    "unfinished": "the test never finished",
    "missing": NOT_REPORTED,
}


@dataclass(frozen=True, slots=True)
class Failure:
    """`assertion` is given only at the reveal level `assertions`."""

    test_name: str
    category: str | None
    expected: str | None
    actual: str | None
    message: str | None
    assertion: str | None


@dataclass(frozen=True, slots=True)
class FailureGroup:
    """`also` are other tests that fail as the first does, and `unnamed` counts those beyond them."""

    first: Failure
    also: tuple[str, ...]
    unnamed: int


@dataclass(frozen=True, slots=True)
class Feedback:
    """What the implementer may see of the sealed tests."""

    run: str
    reveal: Reveal
    executed: bool
    """There has been an execution. `not_executed` says if the latest did not run the tests."""
    not_executed: str | None
    failures: tuple[Failure, ...]
    ambiguous_behaviours: tuple[str, ...]

    def grouped(self) -> list[FailureGroup]:
        """The failures that say the same, together. Those that say nothing have nothing in common."""
        groups: dict[tuple[str | None, ...], list[Failure]] = {}
        for one in self.failures:
            said = (one.expected, one.actual, one.message, one.assertion)
            groups.setdefault(said if any(said) else (one.test_name,), []).append(one)
        return [
            FailureGroup(first, tuple(one.test_name for one in rest[: _NAMED - 1]), len(rest[_NAMED - 1 :]))
            for first, *rest in groups.values()
        ]


def feedback(view: View, run: str, shadow: Shadow) -> Feedback:
    reveal, latest = shadow.reveal or "failure_messages", shadow.latest
    results = latest_results(view, run, shadow).sealed if latest else ()
    # Where the suite did not run every test is missing, and naming them would give the whole list away.
    withheld = ("passed",) if latest and latest.ran else ("passed", "missing")
    shown = [one for one in _each(results) if one.status not in withheld]
    seals = {suite: view.get(FILES, compound_key(run, suite)) for suite in {one.suite for one in shown}}
    files = {path for seal in seals.values() if seal for path in seal.hashes}
    return Feedback(
        run,
        reveal,
        executed=latest is not None,
        not_executed=latest.not_executed if latest else None,
        failures=tuple(_failure(replace(one, name=_unplaced(one.name, files)), reveal) for one in shown),
        ambiguous_behaviours=(view.get(NAMES, behaviours_key(run)) or Names()).names,
    )


def explanation(result: CaseResult) -> str:
    return result.message or _UNEXPLAINED.get(result.status, "")


def _each(results: Iterable[CaseResult]) -> Iterator[CaseResult]:
    """A test's failing cases, and the test itself unless it only says what the first of them does."""
    for test in results:
        if not test.cases or _details(test) != _details(test.cases[0]):
            yield test
        yield from (replace(case, name=as_listed(case.name, test.name, RULES)) for case in test.cases)


def _unplaced(name: str, files: Collection[str]) -> str:
    """A parameter may be a sealed file's full path, which would say where the suite is kept."""
    for path in _PATH.findall(name):
        if starts := [at for file in files if (at := path.find(f"/{file}")) > 0]:
            name = name.replace(path[: min(starts) + 1], "")
    return name


def _details(result: CaseResult) -> tuple[str, str, str]:
    return result.expected, result.actual, result.message


def _failure(result: CaseResult, reveal: Reveal) -> Failure:
    details = (result.expected, result.actual, explanation(result))
    assertion = result.assertion if reveal == "assertions" else None
    expected, actual, message = (detail or None for detail in details)
    return Failure(result.name, result.category, expected, actual, message, assertion or None)
