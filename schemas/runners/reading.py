"""Tells test reports apart by their content, and reads one or several as one."""

import re
from collections.abc import Iterable, Sequence

from .. import files, strict_json
from ..errors import Malformed, within
from ..strict_json import MIB
from . import documents, gotest, junit
from .cases import TestReport, report_of

MAX_REPORT = 256 * MIB
_GO_EVENT = re.compile(r'^\{[^\n{]{0,1000}"Action": ?"|^FAIL\s+\S+ \[(?:build|setup) failed\]', re.MULTILINE)
_UNKNOWN = 'is not a test report: JUnit XML, CTRF, `go test -json` or {"tests": [...]}'


def parse(content: bytes) -> TestReport | None:
    """None if it is in no known format. Raises Malformed if it is in one, and cannot be read."""
    text = files.as_text(content).lstrip()
    return parse_stream(text) or (documents.read(strict_json.decode(text)) if text[:1] == "{" else None)


def parse_stream(text: str) -> TestReport | None:
    """As `parse`, for the formats that are not one JSON document."""
    if text.startswith("<"):
        return junit.read(text)
    return gotest.read(text) if _GO_EVENT.search(text) else None


def read_reports(paths: Sequence[files.StrPath]) -> TestReport:
    return combined([read_report(path) for path in paths])


def read_report(path: files.StrPath, label: str | None = None) -> TestReport:
    content = files.read_bytes(path, MAX_REPORT)
    with within(label or files.label(path)):
        if report := parse(content):
            return report
        raise Malformed(_UNKNOWN if content.strip() else "is empty, where a test report was expected")


def combined(reports: Iterable[TestReport]) -> TestReport:
    reports = list(reports)
    trouble = next(filter(None, (report.not_executed for report in reports)), None)
    return report_of((case for report in reports for case in report.cases), trouble)


def read_names(path: files.StrPath) -> list[str]:
    """The tests of a suite, from a report of it or from a list with a name on each line."""
    content = files.read_bytes(path, MAX_REPORT)
    with within(files.label(path)):
        if report := parse(content):
            if report.not_executed:
                raise Malformed(f"cannot list the tests, since {report.not_executed}")
            names = [case.name for case in report.cases]
        else:
            names = _listed(files.as_text(content).strip())
        if not names:
            raise Malformed("lists no tests")
        return names


def _listed(text: str) -> list[str]:
    """`pytest --collect-only -q` and `go test -list` end with a summary, which is no test."""
    if text.startswith(("<", "{", "[")):
        raise Malformed(f"{_UNKNOWN}, nor a list with a name on each line")
    lines = [line.strip() for line in text.splitlines()]
    if lines and re.match(r"(?:no tests|[\d/]+ tests?) collected\b|\d+ errors? in ", lines[-1]):
        if "error" in lines[-1]:
            raise Malformed("cannot list the tests, since pytest could not collect them all")
        lines = lines[: lines.index("")] if "" in lines else lines[:-1]
    return [line for line in lines if line and not re.match(r"(?:ok|\?) +\t", line)]
