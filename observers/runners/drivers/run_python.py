"""Runs pytest or unittest on the commit in the working folder, under the project's own Python.

    run_python.py pytest REPOSITORY REPORT OPTIONS_FILE ARGUMENT...
    run_python.py unittest REPOSITORY REPORT SUITE FILE...

The commit joins `sys.path` only once the runner is loaded. Its plug-ins come before the commit too, except
under an overlay, whose settings may name one that lies in the repository.
"""

# ruff: noqa: N802, N815 (the names are unittest's)
from __future__ import annotations

import importlib
import json
import os
import site
import sys
import traceback
import unittest
from collections.abc import Generator, Iterable
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr


def import_from_commit(repository: Path, more: Iterable[str] = ()) -> None:
    """An editable install leads to the implementer's working files, so it is led to their copy."""
    own = [Path(prefix) for prefix in (sys.prefix, sys.base_prefix) if is_in(prefix, repository)]
    # In a sandbox the working files are not there, so Python has left their folder off its path.
    lists = (path for folder in site.getsitepackages() for path in Path(folder).glob("*.pth"))
    named = [line for path in lists for line in path.read_text("utf-8", "replace").splitlines()]
    inside = [entry for entry in (*sys.path, *named) if is_in(entry, repository)]
    editable = [entry for entry in inside if not any(is_in(entry, path) for path in own)]
    top = Path(os.environ["SEALED_WORKSPACE"])
    copies = [top / Path(entry).relative_to(repository) for entry in editable]
    others = [entry for entry in sys.path if entry not in editable]
    sys.path[:] = [*(str(Path.cwd() / path) for path in (*map(str, copies), "", "src", *more)), *others]


def is_in(entry: str, folder: Path) -> bool:
    return folder in (Path(entry), *Path(entry).parents)


def run_pytest(repository: Path, report: str, options: str, *arguments: str) -> int:
    def did_not_start(error: BaseException) -> None:
        cause = quoteattr(said(error.__cause__ or error))
        Path(report).write_text(f'<testsuite name="pytest"><error message={cause}/></testsuite>', "utf-8")

    try:
        pytest: Any = importlib.import_module("pytest")
    except ImportError as error:
        did_not_start(error)
        raise
    how = json.loads(Path(options).read_text("utf-8"))
    deselected: list[Any] = []

    class Plugin:
        def pytest_load_initial_conftests(
            self, early_config: Any, args: list[str]
        ) -> Generator[None, Any, None]:
            if not how["is_overlay"]:
                import_from_commit(repository, how["pythonpath"])
            if early_config.pluginmanager.hasplugin("xdist"):
                args.append("-n0")  # its workers would lack this plug-in
            if failure := (yield).excinfo:
                did_not_start(failure[1])

        def pytest_collection(self, session: Any) -> Generator[None, Any, None]:
            """pytest runs a file that it is given, even one that the project's settings ignore."""
            ignored = {path for path in how["copies"] if is_ignored(session, Path(path))}
            session.config.args[:] = [path for path in session.config.args if path not in ignored]
            yield

        def pytest_deselected(self, items: list[Any]) -> None:
            deselected.extend(items if how["is_overlay"] else ())

        def pytest_collection_modifyitems(self, items: list[Any]) -> Generator[None, Any, None]:
            """What the project's settings leave out is reported, so that it can be compared with the base."""
            yield
            for item in dict.fromkeys(deselected):
                item.add_marker(pytest.mark.skip("deselected"))
                items.append(item)

        def pytest_assertrepr_compare(self, op: str, left: Any, right: Any) -> Generator[None, Any, None]:
            """pytest's own summary shortens all but the smallest values."""
            outcome = yield
            actual, expected = shown(left), shown(right)
            if op == "==" and actual != expected:
                first, *rest = next(filter(None, outcome.get_result()), [f"{actual} == {expected}"])
                outcome.force_result([[first, f"Expected value: {expected}", f"Received: {actual}", *rest]])

    for hook in ("load_initial_conftests", "collection", "collection_modifyitems", "assertrepr_compare"):
        pytest.hookimpl(hookwrapper=True)(getattr(Plugin, f"pytest_{hook}"))
    if how["is_overlay"]:
        import_from_commit(repository, how["pythonpath"])
    return int(pytest.main([f"--junitxml={report}", *arguments], plugins=[Plugin()]))


def is_ignored(session: Any, file: Path) -> bool:
    config = session.config
    return hasattr(session, "path") and any(  # before pytest 7, the hook took another kind of path
        session.gethookproxy(path.parent).pytest_ignore_collect(collection_path=path, config=config)
        for path in (file, *file.parents)
        if config.rootpath in path.parents
    )


def shown(value: Any) -> str:
    try:
        text = repr(value).replace("\n", " ")
    except Exception:  # the code under test wrote it
        return f"<{type(value).__name__}>"
    return text if len(text) <= 240 else f"{text[:240]}..."


def run_unittest(repository: Path, report: str, suite: str, *files: str) -> int:
    import_from_commit(repository)
    sys.path.insert(0, suite)
    results = [run_file(Path(file)) for file in files]
    Path(report).write_text(json.dumps({"testResults": results}), "utf-8")  # as Jest's JSON
    return int(any(result["status"] == "failed" for result in results))


def run_file(file: Path) -> dict[str, Any]:
    top = next(folder for folder in file.parents if not (folder / "__init__.py").exists())
    sys.path.insert(0, str(top))
    name, result = ".".join(file.relative_to(top).with_suffix("").parts), Result()
    sys.modules.pop(name, None)  # another folder may have had a file of this name
    try:
        unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module(name)).run(result)
    except Exception as error:
        traceback.print_exc()
        return {"name": str(file), "status": "failed", "message": said(error), "assertionResults": []}
    status = "passed" if result.wasSuccessful() else "failed"
    return {"name": str(file), "status": status, "assertionResults": result.tests}


def said(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


class Result(unittest.TestResult):
    """A subtest counts as its test. Of a test that is noted twice, the reader keeps the worst result."""

    def __init__(self) -> None:
        super().__init__()
        self.tests: list[dict[str, Any]] = []

    def note(self, test: Any, status: str, error: Any = None) -> None:
        test = getattr(test, "test_case", test)
        is_test = isinstance(test, unittest.TestCase)  # or else it stands for a failed `setUpClass`
        self.tests.append(
            {
                "ancestorTitles": [type(test).__name__] if is_test else [],
                "title": test.id().rpartition(".")[2] if is_test else test.id(),
                "status": status,
                "failureMessages": [said(error[1])] if error else [],
            }
        )
        if error:
            traceback.print_exception(*error)
            self.failures.append((test, ""))

    def addSuccess(self, test: Any) -> None:
        self.note(test, "passed")

    def addFailure(self, test: Any, err: Any) -> None:
        self.note(test, "failed", err)

    addError = addFailure

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err:
            self.note(test, "failed", err)

    def addSkip(self, test: Any, reason: str) -> None:
        self.note(test, "skipped")

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        self.note(test, "skipped")

    def addUnexpectedSuccess(self, test: Any) -> None:
        self.note(test, "failed")


if __name__ == "__main__":
    runner, repository, *rest = sys.argv[1:]
    sys.exit((run_pytest if runner == "pytest" else run_unittest)(Path(repository), *rest))
