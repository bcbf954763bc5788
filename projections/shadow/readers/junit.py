"""Reads JUnit XML, which has no standard: each rule here is some runner's dialect."""

import re
from dataclasses import dataclass, field
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import XMLParser

from ....errors import Malformed
from ....formats.strict_json import MAX_DEPTH
from .cases import BADNESS, STAND_IN, ReportedTest, TestReport, portable, qualified, report_of, unshown
from .messages import safe_message
from .values import Values, values_in

_SUITES = ("testsuites", "testsuite")
_OUTCOMES = {
    "failure": "failed",
    "rerunfailure": "failed",
    "error": "errored",
    "rerunerror": "errored",
    "skipped": "skipped",
    "skip": "skipped",
    "disabled": "skipped",
    "ignored": "skipped",
    "flakyfailure": "passed",
    "flakyerror": "passed",
    "rerun": "passed",  # attempts before a pass
}
_STATED = {
    **dict.fromkeys(("run", "completed", "pass", "passed", "success", "successful", "ok", "flaky"), "passed"),
    **dict.fromkeys(("fail", "failed", "failure"), "failed"),
    **dict.fromkeys(("error", "errored", "timeout", "timedout", "panicked"), "errored"),
    **dict.fromkeys(("interrupted", "aborted", "cancelled"), "errored"),
    **dict.fromkeys(("notrun", "disabled", "suppressed", "skip", "skipped", "ignored"), "skipped"),
    **dict.fromkeys(("pending", "untested", "undefined", "todo", "inconclusive", "filtered"), "skipped"),
}
_IS_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_STAND_IN_CLASS = re.compile(
    r"Test suite failed to run|Test execution failure:|unittest\.loader\."
    r"|(?:setUp|tearDown)(?:Class|Module) \("
)
_JAVA_CLASS = re.compile(r"(?:[a-z]\w*\.)+[A-Z][\w$]*")
# unittest names a subtest only when it fails. As a test of its own, it would go missing once it is mended.
_SUBTEST = re.compile(r"(test\w+) (?:\[[^\]]*\] )?\((?:\w+=.*|<subtest>)\)|(test_\w+) \[.*\]", re.DOTALL)
_PYTEST_STAND_INS = ("collection failure", "collection skipped", "internal error")
# Colour codes in failure text are not allowed in XML, and some runners write them all the same.
_ESCAPES = re.compile(r"\x1b|&#(?:27|[xX]0*1[bB]);")


class _OtherXml(Exception):
    pass


@dataclass(slots=True)
class _Outcome:
    status: str
    attributes: dict[str, str]
    text: list[str] = field(default_factory=list)

    def message(self) -> str | None:
        return safe_message(self.attributes.get("message"), "".join(self.text), self.attributes.get("type"))

    def said(self) -> str:
        """The failure's text, without pytest's listing of the test, which changes with any edit to it."""
        message, text = self.attributes.get("message") or "", "".join(self.text)
        return message if message and "\nE  " in text else f"{message}\n{text}"

    def values(self) -> Values | None:
        first, _, rest = (self.attributes.get("message") or "").partition("\n")
        whole = values_in(rest) if rest.lstrip().startswith("Expected value: ") else None  # from `--runner`
        return whole or values_in(first) or values_in("".join(self.text))


@dataclass(slots=True)
class _Element:
    """A suite or a case that is open, with how much trouble had been shown when it began."""

    attributes: dict[str, str]
    is_case: bool
    failures_before: int
    skips_before: int
    outcomes: list[_Outcome] = field(default_factory=list)


def read(text: str) -> TestReport | None:
    """None if the XML is something else."""
    reader = _Reader()
    parser = XMLParser(target=reader)
    try:
        parser.feed(_ESCAPES.sub("", text.lstrip()))
        parser.close()
    except _OtherXml:
        return None
    except DefusedXmlException:
        raise Malformed("declares XML entities, which no test report needs; remove its DOCTYPE") from None
    except ParseError as error:
        raise Malformed(f"is not well-formed XML, and may have been cut short: {error}") from None
    return report_of(reader.cases, reader.trouble)


class _Reader:
    """Takes the parser's events, and keeps no tree."""

    def __init__(self) -> None:
        self.cases: list[ReportedTest] = []
        self.trouble: str | None = None
        self._stack: list[_Element | _Outcome | None] = []
        self._failures = self._skips = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag, stack = tag.rpartition("}")[2].lower(), self._stack
        if not stack and tag not in _SUITES:
            raise _OtherXml
        if len(stack) >= MAX_DEPTH:
            raise Malformed(f"is nested more than {MAX_DEPTH} levels deep")
        if tag == "testcase" or tag in _SUITES:
            stack.append(_Element(attributes, tag == "testcase", self._failures, self._skips))
        elif tag in _OUTCOMES and isinstance(parent := stack[-1], _Element):
            parent.outcomes.append(outcome := _Outcome(_OUTCOMES[tag], attributes))
            stack.append(outcome)
            self._shown("failed" if outcome.status == "passed" else outcome.status)
        else:
            if tag == "property" and attributes.get("name") == "fail":
                self._expected_to_fail()
            stack.append(None)

    def data(self, text: str) -> None:
        if self._stack and isinstance(outcome := self._stack[-1], _Outcome):
            outcome.text.append(text)

    def end(self, _: str) -> None:
        if isinstance(element := self._stack.pop(), _Element):
            self._case(element) if element.is_case else self._suite(element)

    def close(self) -> None:
        pass

    def _expected_to_fail(self) -> None:
        """Playwright reports such a test as a pass, and says so only in its properties."""
        case = self._stack[-2] if len(self._stack) > 1 else None
        if isinstance(case, _Element) and case.is_case:
            case.outcomes.append(_Outcome("skipped", {"message": "expected to fail"}))

    def _shown(self, status: str) -> None:
        self._skips += status == "skipped"
        self._failures += status not in ("passed", "skipped")

    def _suite(self, suite: _Element) -> None:
        header = suite.attributes
        if worst := _worst(suite.outcomes):
            name = portable(header.get("name", "").strip()) or "(a suite without a name)"
            self.cases.append(ReportedTest(name, "errored", worst.message(), stands_in=True))
        self.trouble = self.trouble or unshown(
            _number(header, "failures") + _number(header, "errors"),
            self._failures - suite.failures_before,
            _number(header, "skipped") + _number(header, "disabled"),
            self._skips - suite.skips_before,
        )

    def _case(self, case: _Element) -> None:
        attributes, worst = case.attributes, _worst(case.outcomes)
        name, owner = attributes.get("name", "").strip(), attributes.get("classname", "").strip()
        status = worst.status if worst else _stated(attributes)
        if not worst and not name:  # pytest, when the process ends in the middle of a test
            self.cases.append(ReportedTest("(a test without a name)", "unfinished"))
            return
        if not worst:
            self._shown(status)
        if subtest := _SUBTEST.fullmatch(name):
            name = subtest[1] or subtest[2]
        full_name = self._identity(name, owner, attributes) or "(a test without a name)"
        if status == "passed":
            self.cases.append(ReportedTest(full_name, status, flaky=bool(case.outcomes)))
            return
        is_pytests = worst is not None and worst.attributes.get("message") in _PYTEST_STAND_INS
        stands_in = is_pytests or (status != "skipped" and _stands_in(name, owner, status))
        message = worst.message() if worst else None
        if worst and is_pytests:
            message = safe_message(None, "".join(worst.text).rpartition("\nE  ")[2]) or message
        values, text = worst.values() if worst else None, "\n".join(each.said() for each in case.outcomes)
        self.cases.append(
            ReportedTest(full_name, status, message, stands_in=stands_in, values=values, text=text)
        )

    def _identity(self, name: str, owner: str, attributes: dict[str, str]) -> str:
        """The class and the name and, where the class tells nothing, the file and the suites around it."""
        parent = self._stack[-1]
        header = parent.attributes if isinstance(parent, _Element) else {}
        suite, file = header.get("name", ""), attributes.get("file") or header.get("file", "")
        if owner not in ("", "test", name):  # Node's class is always `test`, and Jest's is the name again
            # A JavaScript class is only a title, which another file may use too.
            script = next(filter(_IS_SCRIPT.search, (file, suite)), "")
            return qualified(portable(script), portable(owner), name)
        if suite == "pytest" or "status" in attributes:  # CTest names its one suite for the machine
            return qualified(owner, name)
        around = self._stack[1:] or self._stack
        suites = (e.attributes.get("name", "") for e in around if isinstance(e, _Element))
        name = portable(name) if _IS_SCRIPT.search(name) else name
        return qualified(portable(attributes.get("file", "")), *map(portable, suites), name)


def _worst(outcomes: list[_Outcome]) -> _Outcome | None:
    """The first of the worst, unless they are all attempts that a pass followed."""
    worst = max(outcomes, key=lambda outcome: BADNESS[outcome.status], default=None)
    return None if worst is None or worst.status == "passed" else worst


def _stated(attributes: dict[str, str]) -> str:
    """GoogleTest, CTest and others say in an attribute alone that a test did not run."""
    status = "passed"
    for key in ("status", "result"):
        if word := attributes.get(key, "").strip().lower():
            if word not in _STATED:
                raise Malformed(f"a testcase has the {key} {word[:40]!r}, which is no known result")
            status = max(status, _STATED[word], key=BADNESS.__getitem__)
    return status


def _stands_in(name: str, owner: str, status: str) -> bool:
    """Vitest and Node name a stand-in for its file, and Surefire for its class."""
    is_file = owner in ("test", name) and " " not in name and _IS_SCRIPT.search(name)
    is_class = owner == name and status == "errored" and _JAVA_CLASS.fullmatch(name)
    return bool(not name or is_file or is_class or STAND_IN.search(name) or _STAND_IN_CLASS.match(owner))


def _number(header: dict[str, str], name: str) -> int:
    text = header.get(name, "").strip()
    return int(text) if text.isascii() and text.isdigit() and len(text) < 19 else 0
