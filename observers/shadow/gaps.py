"""Finds what a report that no preset wrote has lost, by comparing it with the sealed source.

Many reporters leave out a test that did not load or run, and some give no test its file. An implementer may
read what is said here, so it names no test. A test that is defined under a condition may be absent.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ...errors import Malformed
from ...formats.figures import counted
from ...projections.engine import RULES
from ...projections.shadow.names import ListedTests
from ...projections.shadow.readers.cases import ReportedTest
from .languages import go, javascript, python, rust
from .languages.source import Sources


def gap(cases: Sequence[ReportedTest], sources: Sources, helpers: Sources, *, is_listed: bool) -> str | None:
    """Why these results cannot be scored. A listed test that is absent just counts against the code."""
    for names in _names(sources, helpers):
        lacking = absent(names, cases)
        listing, repeated = ListedTests(names, RULES), (case.name for case in cases if case.times > 1)
        strangers = [name for name in repeated if not listing.find(name)]
        if any(ListedTests([name], RULES).find(stranger) for name in lacking for stranger in strangers):
            return "the report gives tests of different files one name. Use --runner, or have it name files"
        # If it has none of them, the runner names its tests in a way of its own.
        if is_listed or not 0 < len(lacking) < len(listing.names):
            continue
        if lost := {*lacking} - {*javascript.conditional(sources), *go.conditional(sources)}:
            return (
                f"the report lacks {counted(len(lost), 'test')} of the sealed files. "
                "Run them all, or list the tests to score in a new run's seal"
            )
    return None


def absent(names: Sequence[str], cases: Sequence[ReportedTest]) -> list[str]:
    listing = ListedTests(names, RULES)
    found = {listing.find(case.name) or listing.covering(case.name) for case in cases}
    return [name for name in listing.names if name not in found]


def _names(sources: Sources, helpers: Sources) -> Iterator[list[str]]:
    """Each language's."""
    for names in (python.pytest_names, javascript.names, go.names, rust.names):
        with suppress(Malformed):  # it is for another version of Python
            yield names(sources, helpers)
