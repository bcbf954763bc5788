"""pytest and unittest. A driver starts each, so that no file of the commit can stand in for the runner."""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from ..shadow.languages import python
from . import settings
from .launch import REPORT, Launch, Runner, Stage, first_on_path, text_of

_INTERPRETERS = ("bin/python", "Scripts/python.exe")
# The commit's settings that tests may need in order to run at all. None of them picks tests or results.
_TAKEN = (
    *("asyncio_mode", "asyncio_default_fixture_loop_scope", "asyncio_default_test_loop_scope"),
    *("anyio_mode", "trio_mode", "DJANGO_SETTINGS_MODULE"),
)


def _pytest(stage: Stage) -> Launch:
    tests = python.pytest_files(stage.sources)
    found, theirs = _projects_settings(stage.around(tests) if stage.is_overlay else [stage.tree])
    project = found.parent if found else _project(stage, tests)
    named = theirs.get("pythonpath", [])
    paths = (project / str(one) for one in (named if isinstance(named, list) else str(named).split()))
    folders = [str(path) for path in paths if Path(os.path.normpath(path)).is_relative_to(stage.tree)]
    if stage.is_overlay:
        above = ".".join(project.relative_to(stage.tree).parts)  # a seal names its tests from the top
        options = [
            f"--rootdir={project}",
            f"--confcutdir={project}",
            *[f"--junit-prefix={above}"] * bool(above),
        ]
        options += [
            "--maxfail=0",
            "--continue-on-collection-errors",
            "-o",
            f"cache_dir={stage.tree.parent / 'cache'}",
        ]
    else:
        found = stage.own(*settings.PYTEST)
        options = [f"--rootdir={stage.tree}", f"--confcutdir={stage.suite}", "-p", "no:cacheprovider"]
    taken = {name: value for name in _TAKEN if re.fullmatch(r"[\w.]+", value := str(theirs.get(name, "")))}
    ours = "".join(f"{name} = {value}\n" for name, value in taken.items())
    options += ["-c", str(found or stage.written("pytest.ini", f"[pytest]\n{ours}"))]
    options += ["--tb=native"] * stage.is_control  # its other styles parse the test's file for each failure
    copies = stage.paths([path for path in tests if path in stage.copies])
    how = stage.written(
        "pytest.json", json.dumps({"pythonpath": folders, "is_overlay": stage.is_overlay, "copies": copies})
    )
    return _launch(stage, project, "pytest", [str(how), *options, *stage.paths(tests)])


def _projects_settings(folders: Iterable[Path]) -> tuple[Path | None, Mapping[str, object]]:
    """The first file that has any, and what it says."""
    for folder in folders:
        for name, title in settings.PYTEST.items():
            found = settings.section(name, text_of(folder / name), title)
            if found is not None or ("pytest" in name and (folder / name).is_file()):
                inner = (found or {}).get("ini_options", found)
                return folder / name, inner if isinstance(inner, dict) else {}
    return None, {}


def _project(stage: Stage, tests: Sequence[str]) -> Path:
    """Where the tests are run from. An overlay may be for one of several projects."""
    folders = stage.around(tests) if stage.is_overlay else []
    marks = (folder / name for folder in folders for name in ("pyproject.toml", "setup.py"))
    return next((mark.parent for mark in marks if mark.is_file()), stage.tree)


def _unittest(stage: Stage) -> Launch:
    tests = python.unittest_files(stage.sources)
    launch = _launch(stage, _project(stage, tests), "unittest", [str(stage.suite), *stage.paths(tests)])
    return replace(launch, read=stage.read_jest)


def _launch(stage: Stage, project: Path, runner: str, arguments: Sequence[str]) -> Launch:
    inner = project.relative_to(stage.tree)
    tops = (stage.tree, stage.root) if stage.is_set_up else (stage.root,)
    own = own_python(top / folder for top in tops for folder in (inner, *inner.parents))
    driver = (stage.driver("run_python.py"), runner, stage.root, stage.tree / REPORT)
    env = first_on_path([own.parent]) if own else {}
    return Launch([own or _python_on_path(runner), *driver, *arguments], env=env, folder=project)


def own_python(folders: Iterable[Path]) -> Path | None:
    """The Python of the first virtual environment there. Only that one has the project's dependencies."""
    paths = (
        folder / venv / name for folder in folders for venv in (".venv", "venv") for name in _INTERPRETERS
    )
    return next(filter(os.path.lexists, paths), None)


def _python_on_path(runner: str) -> str:
    """For pytest, the first that has it."""
    found = [*filter(None, map(shutil.which, ("python3", "python"))), sys.executable]
    if runner == "pytest":
        script = shutil.which(runner)
        beside = script and shutil.which("python", path=Path(script).resolve().parent)
        found[:0] = [*filter(None, [beside]), *([sys.executable] if find_spec(runner) else [])]
    return found[0]


PYTEST = Runner(python.pytest_files, python.pytest_names, _pytest, ("conftest.py",))
UNITTEST = Runner(python.unittest_files, python.unittest_names, _unittest)
