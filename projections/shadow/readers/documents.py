"""Reads the reports that are one JSON document: CTRF, and the Shadow Score Spec's own."""

from typing import Annotated, Any, Literal

from pydantic import Field

from ....schemas.base import AnyCase, Open, Text, validate
from ..events import CATEGORIES, TestResult, spelled
from .cases import STAND_IN, ReportedTest, TestReport, portable, qualified, report_of, unshown
from .messages import safe_message
from .values import values_in

_Admitted = Annotated[int, Field(strict=False)]


class _CtrfTest(Open):
    name: Text
    status: Annotated[Literal["passed", "failed", "skipped", "pending", "other"], AnyCase]
    suite: str | list[str] | None = None
    path: str | None = Field(None, alias="filePath")
    browser: str | None = None
    message: str | None = None
    trace: str | None = None
    flaky: bool | None = None
    raw_status: Any = Field(None, alias="rawStatus")


class _CtrfSummary(Open):
    failed: _Admitted = 0
    skipped: _Admitted = 0
    pending: _Admitted = 0
    other: _Admitted = 0


class _CtrfResults(Open):
    tests: list[_CtrfTest]
    summary: _CtrfSummary | None = None


class _SpecTest(TestResult):
    category: Any = None


class _SpecResults(Open):
    tests: list[_SpecTest]


def read(document: Any) -> TestReport | None:
    """None if the document is something else."""
    if not isinstance(document, dict):
        return None
    if isinstance(document.get("results"), dict) and "tests" in document["results"]:
        return _ctrf(validate(_CtrfResults, document["results"], "results"))
    if isinstance(document.get("tests"), list):
        return report_of(map(_spec_case, validate(_SpecResults, document).tests))
    return None


def _spec_case(test: _SpecTest) -> ReportedTest:
    """Whoever wrote this format chose its messages for the implementer, so they are kept as they are."""
    category = spelled(test.category)
    return ReportedTest(
        test.name,
        test.status,
        test.message,
        suite=test.suite,
        category=category if category is None or category in CATEGORIES else "unknown",
        expected=test.expected,
        actual=test.actual,
        assertion=test.assertion,
        text=f"{test.message} {test.expected} {test.actual}",
    )


def _ctrf(results: _CtrfResults) -> TestReport:
    cases, header = [_ctrf_case(test) for test in results.tests], results.summary or _CtrfSummary()
    failed = sum(case.status == "failed" or case.flaky for case in cases)
    skipped = sum(case.status == "skipped" for case in cases)
    return report_of(
        cases, unshown(header.failed, failed, header.skipped + header.pending + header.other, skipped)
    )


def _ctrf_case(test: _CtrfTest) -> ReportedTest:
    suites = [test.suite] if isinstance(test.suite, str) else test.suite or []
    name = qualified(test.browser or "", portable(test.path or ""), *map(portable, suites), test.name)
    if test.status == "passed" and test.raw_status == "failed" and not test.flaky:
        return ReportedTest(name, "skipped", "expected to fail")  # Playwright's `test.fail()`
    if test.status == "passed":
        return ReportedTest(name, "passed", flaky=bool(test.flaky))
    status = "failed" if test.status == "failed" else "skipped"
    stands_in = status == "failed" and STAND_IN.search(test.name) is not None
    text = test.message or test.trace or ""
    message, values = safe_message(test.message, test.trace or ""), values_in(text)
    return ReportedTest(name, status, message, stands_in=stands_in, values=values, text=text)
