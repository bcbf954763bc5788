"""Has the project's own pytest or unittest also write a report, as Jest's JSON, and never stop early.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import json
import linecache
import os
import sys
from typing import Any

HERE = os.path.dirname(os.path.abspath(__file__))


class Report:
    """Its file stays empty if the runner never ends. A runner that these tests start in turn writes none."""

    def __init__(self) -> None:
        os.environ["EVIDENCE_PROBE_TAKEN"] = HERE
        _drop_spare_option()
        self.path = os.path.join(HERE, "reports", f"{os.urandom(8).hex()}.jest")
        self.files: list[dict[str, Any]] = []
        open(self.path, "w").close()

    @classmethod
    def take(cls) -> Report | None:
        return None if os.environ.get("EVIDENCE_PROBE_TAKEN") == HERE else cls()

    def test(self, file: str, title: str, status: str, said: str = "") -> None:
        test = {"title": _text(title), "status": status, "failureMessages": [_text(said)]}
        self.files.append({"name": _text(file), "assertionResults": [test]})

    def unrun(self, name: str, why: str = "") -> None:
        self.files.append(
            {"name": _text(name), "status": "failed", "message": _text(why), "assertionResults": []}
        )

    def mark_unexplained(self) -> None:
        """If the command fails, these tests are not the cause."""
        open(os.path.join(HERE, "explains-nothing"), "w").close()

    def goes_on(self) -> bool:
        """Whether to exit 0 though tests have failed."""
        if is_asked := os.path.exists(os.path.join(HERE, "go-on")):
            self.mark_unexplained()
        return is_asked

    def write(self) -> None:
        with open(self.path, "w", encoding="utf-8") as file:
            json.dump({"testResults": self.files}, file)


def _text(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def join_pytest(config: Any) -> None:
    config.default_plugins += (__name__,)
    _drop_spare_option()


def _drop_spare_option() -> None:
    """It is for a pytest that never loads this file, as when a script sets PYTHONPATH."""
    spare = os.environ.get("EVIDENCE_PROBE_OPTION")
    if spare and "PYTEST_ADDOPTS" in os.environ:
        os.environ["PYTEST_ADDOPTS"] = os.environ["PYTEST_ADDOPTS"].replace(spare, "").strip()


def pytest_configure(config: Any) -> None:
    if getattr(config, "workerinput", {}).get(HERE):
        config.option.maxfail = 0
    elif not (config.option.collectonly or config.option.help) and (report := Report.take()):
        config.option.maxfail, config.option.continue_on_collection_errors = 0, True
        config.pluginmanager.register(PytestPlugin(report, str(config.rootdir)))


pytest_configure.pytest_impl = {"tryfirst": True}  # type: ignore[attr-defined]  # xdist reads the options next


class PytestPlugin:
    def __init__(self, report: Report, top: str) -> None:
        self.report, self.top, self.failures = report, top, 0

    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[HERE] = True  # a worker of xdist's reads the options anew

    def pytest_collectreport(self, report: Any) -> None:
        place = os.path.normpath(os.path.join(self.top, report.nodeid))
        if report.failed:
            self.failures += 1
            causes = [line for line in str(report.longrepr).splitlines() if line.startswith("E ")]
            self.report.unrun(place, "\n".join(causes))
        elif report.skipped:
            self.report.test(place, "", "skipped")

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.failures += report.failed
        is_whole_test = report.when == "call" and not hasattr(report, "context")  # a subtest has one
        if report.failed or report.skipped or (report.passed and is_whole_test):
            file, _, title = report.nodeid.partition("::")
            said = _failure(report.longrepr) if report.failed else ""
            self.report.test(os.path.normpath(os.path.join(self.top, file)), title, report.outcome, said)

    def pytest_keyboard_interrupt(self) -> None:
        self.report.unrun("the rest of pytest's session")

    pytest_internalerror = pytest_keyboard_interrupt

    def pytest_sessionfinish(self, session: Any) -> None:
        if session.shouldstop or session.shouldfail:
            self.pytest_keyboard_interrupt()
        if 0 < self.failures < session.testsfailed:  # a plug-in has added one, as for low coverage
            self.report.mark_unexplained()
        elif self.failures and session.exitstatus == 1 and self.report.goes_on():
            session.exitstatus = 0
        self.report.write()


PytestPlugin.pytest_configure_node.pytest_impl = {"optionalhook": True}  # type: ignore[attr-defined]


def _failure(shown: Any) -> str:
    """Its message, and the first and last line that led to it, which tell one assertion from another."""
    if (crash := getattr(shown, "reprcrash", None)) is None:
        return str(shown)
    entries = getattr(getattr(shown, "reprtraceback", None), "reprentries", ())
    first = next(filter(None, (getattr(entry, "reprfileloc", None) for entry in entries)), crash)
    lines = (linecache.getline(os.path.abspath(place.path), place.lineno).strip() for place in (first, crash))
    return "\n".join((crash.message, *lines))


def join_unittest(runner: Any) -> None:
    run = runner.TextTestRunner.run

    def run_and_report(self: Any, test: Any) -> Any:
        if (report := Report.take()) is None:
            return run(self, test)
        make = self._makeResult
        self._makeResult, self.failfast = lambda: _heard(make(), report), False
        result = run(self, test)
        if result.shouldStop:
            report.unrun("the rest of unittest's run")
        report.write()
        if not result.wasSuccessful() and report.goes_on():  # they have been printed by now
            result.failures, result.errors, result.unexpectedSuccesses = [], [], []
        return result

    runner.TextTestRunner.run = run_and_report


def _heard(result: Any, report: Report) -> Any:
    def listen(method: str, status: str) -> None:
        own = getattr(result, method)

        def add(test: Any, *more: Any) -> Any:
            if more[-1:] != (None,):  # as for a subtest that passed
                _note(report, getattr(test, "test_case", test), status, more[-1] if more else None)
            return own(test, *more)

        setattr(result, method, add)

    listen("addSuccess", "passed")
    for method in ("addSkip", "addExpectedFailure"):
        listen(method, "skipped")
    for method in ("addFailure", "addError", "addSubTest", "addUnexpectedSuccess"):
        listen(method, "failed")
    return result


def _note(report: Report, test: Any, status: str, error: Any) -> None:
    import traceback

    module = type(test).__module__
    if module == "unittest.loader" and status == "failed":
        report.unrun(test._testMethodName, str(error[1]).strip().rpartition("\n")[2])
        return
    file, title, said = "", test.id(), ""
    if title.startswith(f"{module}.") and not module.startswith("unittest."):
        file = os.path.abspath(getattr(sys.modules.get(module), "__file__", None) or module)
        title = title[len(module) + 1 :].replace(".", "::", 1)
    if status == "failed" and isinstance(error, tuple):
        lines = [frame.line or "" for frame in traceback.extract_tb(error[2]) if frame.filename == file]
        said = "\n".join([*traceback.format_exception_only(error[0], error[1]), *lines])
    report.test(file, title, status, said)
