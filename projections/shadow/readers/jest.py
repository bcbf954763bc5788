"""Reads what `jest --json` writes. Vitest writes it too, as do the reporters that `--runner` brings."""

import re
from collections.abc import Iterator
from pathlib import PurePath

import msgspec

from ....errors import Malformed
from .cases import STAND_IN, ReportedTest, TestReport, report_of
from .messages import safe_message
from .values import values_in

# A script's string may hold half a surrogate pair, which no text can. Only the group is such a half.
_ESCAPE = re.compile(rb"(?i)\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)")


class _Test(msgspec.Struct, rename="camel", gc=False):
    title: str
    status: str
    ancestor_titles: list[str] = []
    failure_messages: list[str] | None = None


class _File(msgspec.Struct, rename="camel"):
    name: str
    assertion_results: list[_Test]
    status: str = ""
    message: str = ""


class _Report(msgspec.Struct, rename="camel"):
    test_results: list[_File]


def read(content: bytes, top: PurePath) -> TestReport:
    """Each test is named for its file's path under `top`."""
    content = _ESCAPE.sub(lambda found: rb"\ufffd" if found[1] else found[0], content)
    try:
        report = msgspec.json.decode(content, type=_Report)
    except msgspec.DecodeError as error:
        raise Malformed(f"is not Jest's JSON: {error}") from None
    return report_of(case for file in report.test_results for case in _cases(file, top))


def _cases(file: _File, top: PurePath) -> Iterator[ReportedTest]:
    path = PurePath(file.name)
    place = (path.relative_to(top) if path.is_relative_to(top) else path).as_posix()
    for test in file.assertion_results:
        name = "::".join(filter(None, (place, *test.ancestor_titles, test.title)))
        if test.status == "failed":
            text = "".join((test.failure_messages or [])[:1])
            stands_in = STAND_IN.search(test.title) is not None
            message, values = safe_message(text), values_in(text)
            message = None if values and message == "Error" else message  # all that is left of a matcher's
            said = "\n".join(test.failure_messages or ())
            yield ReportedTest(
                name, "failed", message, stands_in=stands_in, values=values, file=place, text=said
            )
        else:
            yield ReportedTest(name, "passed" if test.status == "passed" else "skipped", file=place)
    if file.status == "failed" and all(test.status != "failed" for test in file.assertion_results):
        why = file.message.rpartition("Test suite failed to run")[2]
        yield ReportedTest(place, "errored", safe_message(why), stands_in=True, file=place, text=why)
