"""pytest and unittest. A driver starts each, so that no file of the commit can stand in for the runner."""

import configparser
import json
import os
import re
import shutil
import sys
import tomllib
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..shadow.languages import python
from .launch import REPORT, Launch, Runner, Stage

_INTERPRETERS = ("bin/python", "Scripts/python.exe")
_SETTINGS = {
    "pytest.toml": "pytest",
    "pytest.ini": "pytest",
    "pyproject.toml": "tool.pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}
# The commit's settings that tests may need in order to run at all. None of them picks tests or results.
_TAKEN = (
    *("asyncio_mode", "asyncio_default_fixture_loop_scope", "asyncio_default_test_loop_scope"),
    *("anyio_mode", "trio_mode", "DJANGO_SETTINGS_MODULE"),
)


def _pytest(stage: Stage) -> Launch:
    theirs = _projects_settings(stage.tree)
    taken = {name: value for name in _TAKEN if re.fullmatch(r"[\w.]+", value := str(theirs.get(name, "")))}
    ours = "".join(f"{name} = {value}\n" for name, value in taken.items())
    named = theirs.get("pythonpath", [])
    paths = (stage.tree / str(one) for one in (named if isinstance(named, list) else str(named).split()))
    folders = [str(path) for path in paths if Path(os.path.normpath(path)).is_relative_to(stage.tree)]
    options = (
        *("-c", stage.own(*_SETTINGS) or stage.written("pytest.ini", f"[pytest]\n{ours}")),
        *(f"--rootdir={stage.tree}", f"--confcutdir={stage.suite}", f"--junitxml={stage.tree / REPORT}"),
        *("-p", "no:cacheprovider"),
    )
    tests = stage.paths(python.pytest_files(stage.sources))
    return Launch([*_driver(stage, "pytest"), json.dumps(folders), *options, *tests])


def _projects_settings(tree: Path) -> Mapping[str, object]:
    """From the first file that has any. One that cannot be read has none."""
    for name, section in _SETTINGS.items():
        try:
            text = (tree / name).read_text("utf-8-sig") if (tree / name).is_file() else ""
            if name.endswith(".toml"):
                found: Any = tomllib.loads(text)
                for key in section.split("."):
                    found = found.get(key) if isinstance(found, dict) else None
                if isinstance(found, dict) and isinstance(found := found.get("ini_options", found), dict):
                    return found
            else:
                (parser := _Ini(interpolation=None)).read_string(text)
                if parser.has_section(section):
                    return parser[section]
        except (ValueError, configparser.Error):
            continue
    return {}


class _Ini(configparser.ConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr  # pytest's names keep their case


def _unittest(stage: Stage) -> Launch:
    tests = stage.paths(python.unittest_files(stage.sources))
    return Launch(
        [*_driver(stage, "unittest"), stage.tree / REPORT, stage.suite, *tests], read=stage.read_jest
    )


def _driver(stage: Stage, runner: str) -> list[str | Path]:
    return [_interpreter(stage.root, runner), stage.driver("run_python.py"), runner, stage.root]


def _interpreter(root: Path, runner: str) -> str | Path:
    """The repository's own environment, or else the one on the PATH. For pytest, the first that has it."""
    own = [
        path
        for folder in (".venv", "venv")
        for name in _INTERPRETERS
        if (path := root / folder / name).is_file()
    ]
    found: list[str | Path] = [*own, *filter(None, map(shutil.which, ("python3", "python"))), sys.executable]
    if runner == "pytest":
        scripts = [*(shutil.which(runner, path=path.parent) for path in own), shutil.which(runner)]
        beside = (shutil.which("python", path=Path(script).resolve().parent) for script in scripts if script)
        found[:0] = [*filter(None, beside), *([sys.executable] if find_spec(runner) else [])]
    return found[0]


PYTEST = Runner(python.pytest_files, python.pytest_names, _pytest, ("conftest.py",))
UNITTEST = Runner(python.unittest_files, python.unittest_names, _unittest)
