"""Reads the stream of `go test -json`.

Within one run of a package, as with `-count`, a test's worst result stands. A later run of the package
is a rerun of its failures, and a pass there replaces them. After a panic, the ledger's own stand-in for `go`
runs the tests that are left, and says so with an event of its own, `resumed`.
"""

import re
from dataclasses import dataclass, field

import msgspec

from .cases import BADNESS, ReportedTest, TestReport, qualified, report_of
from .messages import safe_go_message
from .values import values_in

_ENDS = {"pass": "passed", "bench": "passed", "fail": "failed", "skip": "skipped"}
_UNBUILT = re.compile(r"FAIL\s+(\S+) \[(?:build|setup) failed\]")  # not JSON, before Go 1.24
_COMPARED = re.compile(r"\s+(expected|actual) *: ")
_LOGGED = re.compile(r"\s+\S+\.go:\d+: (.*)")


class _Event(msgspec.Struct, rename="pascal", gc=False):
    action: str
    package: str = ""
    test: str = ""
    output: str = ""
    import_path: str = ""


@dataclass(slots=True)
class _PackageRun:
    running: dict[str, str | None] = field(default_factory=dict)
    """What each test that has not ended logged last."""
    compared: dict[str, str] = field(default_factory=dict)
    """The lines in which testify last gave a test's values."""
    said: dict[str, list[str]] = field(default_factory=dict)
    """What each test that has not ended printed, less Go's own lines about it."""
    ended: dict[str, ReportedTest] = field(default_factory=dict)
    panicked: bool = False


def read(text: str) -> TestReport | None:
    """None if no line is an event of `go test`."""
    stream, decode = _Stream(), msgspec.json.Decoder(_Event).decode
    for line in text.split("\n"):
        if not (line := line.strip(" \t\r\ufeff")).startswith("{"):
            if unbuilt := _UNBUILT.match(line):
                stream.take(_Event("fail", unbuilt[1]))
            continue
        try:
            stream.take(decode(line))
        except (msgspec.DecodeError, RecursionError):
            stream.trouble = "a line of the report cannot be read, so it may have been cut short"
    return stream.report() if stream.events else None


class _Stream:
    def __init__(self) -> None:
        self.events = 0
        self.trouble: str | None = None
        self._runs: dict[str, _PackageRun] = {}
        self._cases: dict[str, ReportedTest] = {}

    def take(self, event: _Event) -> None:
        self.events += 1
        action = event.action.lower()
        if action.startswith("build-"):
            if action == "build-fail":
                self.trouble = f"{event.import_path.partition(' ')[0]} failed to build"
            return
        run = self._runs.get(event.package) or self._runs.setdefault(event.package, _PackageRun())
        if action == "output":
            run.panicked = run.panicked or event.output.startswith(("panic: ", "fatal error: "))
            if event.test in run.running and not event.output.lstrip().startswith(("=== ", "--- ")):
                run.said.setdefault(event.test, []).append(event.output)
            if event.test in run.running and (logged := _LOGGED.match(event.output)):
                run.running[event.test] = logged[1]
            elif event.test in run.running and (side := _COMPARED.match(event.output)):
                before = run.compared.get(event.test, "")[:1000] if side[1] == "actual" else ""
                run.compared[event.test] = before + event.output
        elif action == "resumed":  # subtests that were waiting have ended with the test that panicked
            run.panicked = False
            run.running = {it: None for it in run.running if it.partition("/")[0] not in run.ended}
        elif action == "run":
            run.running[event.test] = None
        elif action in _ENDS and event.test:
            _end_test(run, event, _ENDS[action])
        elif action in _ENDS:
            self._end_package(event.package, failed=action == "fail")

    def report(self) -> TestReport:
        for package in list(self._runs):
            self.trouble = f"the report ends before the package {package} does"
            self._end_package(package, failed=False)
        return report_of(self._cases.values(), self.trouble)

    def _end_package(self, package: str, *, failed: bool) -> None:
        run = self._runs.pop(package)
        unfinished = (test for test in run.running if not test.startswith("Benchmark"))
        cases = [
            *run.ended.values(),
            *(ReportedTest(qualified(package, test), "unfinished") for test in unfinished),
        ]
        if failed and all(case.status in ("passed", "skipped") for case in cases):
            cases.append(ReportedTest(package or "(the package)", "errored", stands_in=True))
        elif failed and run.panicked:
            self.trouble = f"a panic ended the package {package} before all of its tests had run"
        for case in cases:
            known = self._cases.get(case.name)
            if known and known.status == "failed" and case.status == "passed":
                self._cases[case.name] = ReportedTest(case.name, "passed", flaky=True)
            elif known is None or BADNESS[case.status] > BADNESS[known.status]:
                self._cases[case.name] = case


def _end_test(run: _PackageRun, event: _Event, status: str) -> None:
    logged, known = run.running.pop(event.test, None), run.ended.get(event.test)
    said = run.said.pop(event.test, ())
    if known is None or BADNESS[status] > BADNESS[known.status]:
        message = None if status == "passed" else safe_go_message(logged)
        compared = run.compared.pop(event.test, None)
        values = values_in(compared or message) if status == "failed" else None
        name, text = qualified(event.package, event.test), "".join(said) if status == "failed" else ""
        run.ended[event.test] = ReportedTest(name, status, message, values=values, text=text)
