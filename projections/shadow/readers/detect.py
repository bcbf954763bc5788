"""Tells test reports apart by their content, and reads one or several as one."""

import re
from collections.abc import Iterable, Sequence

from ....errors import Malformed, within
from ....formats import files, strict_json
from ....formats.strict_json import MIB
from . import documents, gotest, junit
from .cases import TestReport, report_of

MAX_REPORT = 256 * MIB
_GO_EVENT = re.compile(r'^\{[^\n{]{0,1000}"Action": ?"|^FAIL\s+\S+ \[(?:build|setup) failed\]', re.MULTILINE)
FORMATS = 'JUnit XML, CTRF, `go test -json` or {"tests": [...]}'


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


def read_report(path: files.StrPath) -> TestReport:
    content = files.read_bytes(path, MAX_REPORT)
    with within(files.label(path)):
        if report := parse(content):
            return report
        problem = "is not a test report" if content.strip() else "is empty, and should be a test report"
        raise Malformed(f"{problem}: {FORMATS}")


def combined(reports: Iterable[TestReport]) -> TestReport:
    reports = list(reports)
    trouble = next(filter(None, (report.trouble for report in reports)), None)
    return report_of((case for report in reports for case in report.cases), trouble)
