"""Evidence that a run could have failed, and that the sealed files were what ran.

The suite runs again, in a new workspace, with each test that passed altered to fail, by the assertions
that it and its helpers use. One that passes all the same was skipped, replaced or overruled, or has found
that a helper or its data was, or that some of its cases were left out. In Python and JavaScript a test
fails at its end where it can, so that one whose own failure is swallowed never gets there. Where no test can
be altered, the suite runs again without its files. None of these results is ever recorded.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from ...projections.engine import RULES
from ...projections.shadow.names import ANY_TEXT, ListedTests
from ...projections.shadow.readers.cases import ReportedTest
from ...projections.shadow.state import Control
from .languages.go import GO
from .languages.javascript import JAVASCRIPT
from .languages.python import PYTHON
from .languages.rust import RUST
from .languages.source import AlteredFile, Language, ReportedCases, Sources

_LANGUAGES = (PYTHON, JAVASCRIPT, GO, RUST)
SUFFIXES = tuple(suffix for language in _LANGUAGES for suffix in language.suffixes)
DATA = (".json",)
MAX_RUNS = 20
Rerun = Callable[[Mapping[str, str] | None], tuple[Sequence[ReportedTest], bool]]
"""Runs the suite with these files in place of its own or, for None, without any.

It gives the results, and whether the run as a whole ended as one that passes does.
"""


class ControlResult(NamedTuple):
    result: Control
    note: str | None = None


_FAILED = ControlResult("failed")
STOPS_EARLY = ControlResult("partial", "the command stops at a failure, so only some tests were made to fail")
"""The others may have been overruled, and a commit's settings can make a command stop. So it is no score."""


class Tests:
    """The tests that can be found in a suite's files. `more` are other files that those may load."""

    def __init__(self, sources: Sources, more: Sources | None = None) -> None:
        self._sources = {**sources, **(more or {})}
        self._sites = {
            (path, language): [site for site in language.sites(path, text) if site.edits]
            for path, text in sources.items()
            for language in _LANGUAGES
            if path.endswith(language.suffixes)
        }
        self._listing = ListedTests([site.name for sites in self._sites.values() for site in sites], RULES)

    def __bool__(self) -> bool:
        return bool(self._listing.names)

    def source_of(self, reported: str) -> str | None:
        return self._listing.find(reported) or self._listing.covering(reported)

    def are_all_among(self, cases: Iterable[ReportedTest]) -> bool:
        return bool(self) and self._listing.names.keys() <= {self.source_of(case.name) for case in cases}

    def counted(self, cases: Sequence[ReportedTest]) -> dict[str, ReportedCases]:
        """How many cases each test has here, if all passed. A command may stop at one that did not.

        A title with a gap gets every case that fits it, since another may fit the same case better.
        """
        found: defaultdict[str, list[ReportedTest]] = defaultdict(list)
        for case in cases:
            if name := self.source_of(case.name):
                found[name].append(case)
        for name in found:
            if ANY_TEXT in name:
                alone = ListedTests([name], RULES)
                found[name] = [case for case in cases if alone.covering(case.name)]
        failing = self.failing(cases)
        return {
            name: ReportedCases(sum(case.times for case in its), len(its))
            for name, its in found.items()
            if name not in failing
        }

    def failing(self, cases: Iterable[ReportedTest]) -> set[str]:
        failures = (case for case in cases if case.status != "passed" and not case.stands_in)
        return set(filter(None, (self.source_of(case.name) for case in failures)))

    def altered(self, names: Collection[str], counts: Mapping[str, ReportedCases]) -> dict[str, str]:
        """The files in which these tests are, with each of them made to fail, and those files' helpers."""
        edits = {
            file: sorted({edit for site in sites if site.name in names for edit in site.edits})
            for file, sites in self._sites.items()
        }
        helpers = {file: self._helpers(*file) for file in edits if edits[file]}
        files = {}
        needed = {*helpers, *((path, language) for (_, language), paths in helpers.items() for path in paths)}
        for file in needed:
            path, language = file
            text, pieces, position = self._sources[path], [], 0
            for start, end, new in edits.get(file, ()):
                pieces += [text[position:start], new]
                position = end
            reported = {s.name: counts[s.name] for s in self._sites.get(file, ()) if s.name in counts}
            edited = "".join((*pieces, text[position:]))
            files[path] = language.completed(
                AlteredFile(path, edited, helpers.get(file, {}), reported, self._sources)
            )
        return files

    def _helpers(self, path: str, language: Language) -> Sources:
        found = [path]
        for one in found:
            found += sorted(set(language.helpers(one, self._sources)).difference(found))
        return {helper: self._sources[helper] for helper in found[1:]}


def control(
    tests: Tests, own: Callable[[], Tests], cases: Sequence[ReportedTest], rerun: Rerun
) -> ControlResult | None:
    """None if no test passed, which needs no proof. `own` gives the commit's own tests."""
    passed = {case.name: tests.source_of(case.name) for case in cases if case.status == "passed"}
    if not passed:
        return None
    unshown = set(filter(None, passed.values()))
    if not unshown:
        if any(case.status == "passed" and case.name in passed for case in rerun(None)[0]):
            return _FAILED
        return ControlResult("partial", "the sealed files were used, but no test in them can be made to fail")
    counts = tests.counted(cases)
    for _ in range(MAX_RUNS):
        reported, succeeded = rerun(tests.altered(unshown, counts))
        again = [case for case in reported if tests.source_of(case.name) in unshown]
        unmoved = [case.name for case in again if case.status == "passed" and case.name in passed]
        shown = tests.failing(again)
        # A test of the commit's own may have a sealed one's name, and passes. But the sealed one has to fail.
        if succeeded or (unmoved and not (shown and all(map(own().source_of, unmoved)))):
            return _FAILED
        if not shown:
            return ControlResult(
                "partial", "the altered tests did not pass, but no failure of theirs was reported"
            )
        if not (unshown := unshown - shown):
            break
    if unshown:
        return STOPS_EARLY
    if None in passed.values():
        return ControlResult("partial", "some tests are in a form that cannot be made to fail")
    return ControlResult("held")


def weakest(controls: Iterable[ControlResult | None]) -> ControlResult | None:
    return min(
        filter(None, controls), key=lambda one: ("failed", "partial", "held").index(one.result), default=None
    )
