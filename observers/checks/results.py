"""One run of a check, read into results that can be compared with a run in another folder."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path

from msgspec.structs import replace

from ...errors import Malformed, UsageError
from ...projections.loops.checks.comparison import MAX_NAMES, CheckedTest, SuiteResults, merged
from ...projections.policy.model import PolicyCheck
from ...projections.quoting import cut, shortlist
from ...projections.shadow.readers.cases import ReportedTest, TestReport
from ...projections.shadow.readers.detect import MAX_REPORT, combined, read_report
from ...projections.shadow.readers.messages import COLOUR
from ..runners import probe as probes
from ..runners.probe import Probe

_ADDRESS = re.compile(r"\b0x[0-9a-fA-F]{6,}\b")
# What differs between two runs of one failure, or moves when a line is added above it.
_PASSING = re.compile(
    r"""
      ^\s+at\ .*$ | ^\s*\?\ .*$                                  # a frame of a stack; a diff's marks
    | ^goroutine\ \d+\ \[[\s\S]*                                 # Go's stacks
    | (?<![\w.])/[^\s'"]*\.\.\.[^\s'"]*                          # a path that the runner has shortened
    | (?<=\.)([a-z]{1,5}):\d+(?::\d+)?\b | ,\ line\ \d+          # a place in a file
    | (?:localhost|127\.0\.0\.1|\[::1?\]|0\.0\.0\.0)(?::|',\ )\d+ # a port
    | \b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b
    | ^\d{4}[-/]\d\d[-/]\d\d[T\ ]\d\d:\d\d:\d\d\S*               # the time of a line in a log
    """,
    re.VERBOSE | re.MULTILINE,
)


def runner_of(check: PolicyCheck) -> str | None:
    return None if check.report else check.runner or probes.named_in(check.run)


def is_script(check: PolicyCheck) -> bool:
    """Whether the command may have more steps than its runner, as it may behind any other program."""
    program, runner = Path(check.run[0]).stem, runner_of(check)
    is_module = program.startswith("python") and ("-m", runner or "") in pairwise(check.run)
    return not (check.report or is_module or program == runner == probes.named_in(check.run))


class Collector:
    """Made before the command starts, which is then `probe.command` in `probe.env`."""

    def __init__(self, top: Path, check: PolicyCheck, scratch: Path, env: Mapping[str, str]) -> None:
        self.folder = top / (check.folder or "")
        self.probe = Probe(scratch / "probe", runner_of(check), check.run, env)
        self._top, self._pattern = top.resolve(), check.report
        self._stale = set(self._written())

    def reports(self) -> list[Path]:
        """A report that was there before the run, and is unchanged, is not this run's."""
        return self.probe.reports() or [each[0] for each in self._written() if each not in self._stale]

    def contents(self) -> tuple[bytes, ...]:
        """The reports themselves, which outlive the probe's folder this way."""
        return tuple(path.read_bytes() for path in self.reports() if path.stat().st_size <= MAX_REPORT)

    def results(self, exit_code: int) -> SuiteResults:
        read: Callable[[Path], TestReport]
        read = read_report if self._pattern else partial(probes.read, top=self._top)
        paths, reports = self.reports(), []
        absent = f"it did not write {self._pattern}" if self._pattern else "no test runner wrote a report"
        problem = None if paths else absent
        for path in paths:
            try:
                reports.append(read(path))
            except (Malformed, UsageError):  # the details could quote a test's output
                cut_short = "a test runner ended before it had run all of its tests"
                problem = f"{self._pattern} is not a whole test report" if self._pattern else cut_short
        report, steady = combined(reports), _steadying(self._top)
        unrun = [steady(case.name) for case in report.cases if _is_unrun(case)]
        if unrun:
            names = shortlist([cut(name, 120) for name in unrun], MAX_NAMES)
            problem = f"{names} did not load, or did not finish"
        elif exit_code and self.probe.tests_explain_no_failure():
            problem = problem or "something besides its tests has failed"
        tests: dict[str, CheckedTest] = {}
        for case in report.cases:
            if _did_not_load(case):
                tests[f"{steady(case.name)} did not load"] = replace(_result(case, steady), stands_in=True)
            if not (case.stands_in or case.status == "unfinished"):
                name = steady(f"{case.suite}::{case.name}" if case.suite else case.name)
                tests[name] = merged(tests.get(name), _result(case, steady))
        return SuiteResults(tests, problem or report.trouble, exit_code)

    def may_have_stopped(self, results: SuiteResults) -> bool:
        """Whether a failure may have kept other tests from running. Our own drivers never let it.

        Any other report has to show a test after the failure. Where there may be several, as of a build's
        modules, some could be missing, unless the command has ended well.
        """
        ran = [test.status for test in results.tests.values() if test.status != "skipped"]
        if "failed" not in ran or not self._pattern:
            return "failed" in ran and self.probe.was_bypassed()
        may_be_several = any(mark in self._pattern for mark in "*?[")
        return "failed" not in ran[:-1] or (may_be_several and results.exit_code != 0)

    def _written(self) -> Iterator[tuple[Path, int, int]]:
        for path in sorted(self.folder.glob(self._pattern)) if self._pattern else ():
            if path.is_file():
                yield path, path.stat().st_mtime_ns, path.stat().st_ctime_ns


@contextmanager
def collecting(
    top: Path, check: PolicyCheck, env: Mapping[str, str], *, goes_on: bool
) -> Iterator[Collector]:
    with tempfile.TemporaryDirectory(prefix="evidence-ledger-", ignore_cleanup_errors=True) as scratch:
        Path(scratch, ".gitignore").write_text("*")  # the temporary folder may lie in the repository
        collector = Collector(top, check, Path(scratch).resolve(), env)
        if goes_on:
            collector.probe.go_on()
        yield collector


def _is_unrun(case: ReportedTest) -> bool:
    return not _did_not_load(case) and (
        case.status == "unfinished" or (case.stands_in and case.status != "skipped")
    )


def _did_not_load(case: ReportedTest) -> bool:
    """A whole file, with the cause, which can be compared with the base's."""
    return case.stands_in and case.status == "errored" and case.file is not None and bool(case.text.strip())


def _result(case: ReportedTest, steady: Callable[[str], str]) -> CheckedTest:
    if case.status in ("passed", "skipped"):
        return CheckedTest("passed" if case.status == "passed" else "skipped", None, case.times, case.file)
    said = " ".join(_PASSING.sub("", steady(COLOUR.sub("", case.text))).split())
    return CheckedTest("failed", said, case.times, case.file)


def _steadying(top: Path) -> Callable[[str], str]:
    """Takes the repository's own place out of a text, and then temporary paths and addresses."""
    folders = {tempfile.gettempdir(), os.path.realpath(tempfile.gettempdir()), "/tmp"}
    temporary = re.compile(rf"""(?<![\w.])(?:{"|".join(map(re.escape, folders))})[/\\][^\s'",:)\]]*""")
    own = str(top)
    return lambda text: _ADDRESS.sub("0x…", temporary.sub("…", text.replace(own, ".")))
