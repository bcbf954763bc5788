"""What a runner is given, and what it answers."""

import os
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ...errors import UsageError
from ...formats import files
from ...projections.shadow.readers import jest
from ...projections.shadow.readers.cases import TestReport
from ...projections.shadow.readers.detect import MAX_REPORT, read_report
from ..shadow.languages.source import Sources

DRIVERS = Path(__file__).with_name("drivers")
REPORT = ".sealed-report"
STDOUT = "-"


@dataclass(frozen=True, slots=True)
class Stage:
    """`root` is the implementer's repository, and `tree` is the commit's copy, with `suite` in it."""

    root: Path
    tree: Path
    suite: Path
    sealed: Sequence[str]
    """The paths of the suite's files, under `suite`."""
    sources: Sources
    is_overlay: bool = False
    """`suite` is `tree`, in which the tests' settings and helpers are those of the seal's commit."""
    is_set_up: bool = False
    """The seal's set-up command has run in `tree`."""
    copies: Collection[str] = ()
    """Those of `sealed` that the project's settings may leave out."""
    is_control: bool = False
    """Every test is meant to fail, and nobody reads why."""

    def own(self, *patterns: str) -> Path | None:
        """Settings at the top of the suite. They are sealed, so they may take part."""
        tops = (self.suite / path for path in self.sealed if "/" not in path)
        return next((path for path in tops if any(map(path.match, patterns))), None)

    def around(self, tests: Sequence[str]) -> list[Path]:
        """The folders that hold all of these sealed files, from the innermost to the top of `suite`."""
        inner = Path(os.path.commonpath([(self.suite / path).parent for path in tests]))
        return [folder for folder in (inner, *inner.parents) if folder.is_relative_to(self.suite)]

    def written(self, name: str, text: str) -> Path:
        """A file of ours, beside the commit's copy."""
        (path := self.tree.parent / name).write_text(text, "utf-8")
        return path

    def driver(self, name: str) -> Path:
        return Path(shutil.copy(DRIVERS / name, self.tree.parent))

    def paths(self, relative: Sequence[str]) -> list[str]:
        return [str(self.suite / path) for path in relative]

    def read_jest(self, path: Path) -> TestReport:
        return jest.read(files.read_bytes(path, MAX_REPORT), self.tree)


@dataclass(frozen=True, slots=True)
class Launch:
    """`reports` are patterns under the commit's copy, or STDOUT."""

    command: Sequence[str | Path]
    reports: Sequence[str] = (REPORT,)
    read: Callable[[Path], TestReport] = read_report
    env: Mapping[str, str] = field(default_factory=dict)
    folder: Path | None = None
    installed: Sequence[Path] = ()
    """The folders of dependencies that it reads."""
    reports_errors: bool = False
    """Standard error is part of the report on STDOUT."""


class Runner(NamedTuple):
    files: Callable[[Sources], list[str]]
    """The sealed files that it runs."""
    names: Callable[[Sources, Sources], list[str]]
    """Their tests, given also the helpers that they may inherit from."""
    launch: Callable[[Stage], Launch]
    intruders: tuple[str, ...] = ()
    """The commit's files that the runner would take for the suite's, were they in a folder with it."""


def first_on_path(folders: Iterable[Path]) -> dict[str, str]:
    return {"PATH": os.pathsep.join((*map(str, folders), os.environ.get("PATH", os.defpath)))}


def text_of(path: Path) -> str:
    """Empty if there is no such file."""
    return path.read_text("utf-8-sig", "replace") if path.is_file() else ""


def program(*names: str) -> str:
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    raise UsageError(f"{names[0]} is not installed, or not on the PATH")
