"""One run of a sealed suite on a commit: a new workspace, the suite in it, the command and its report."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from ...errors import Malformed, UsageError
from ...projections.shadow.readers.cases import Case, TestReport
from ...projections.shadow.readers.detect import combined
from ...projections.shadow.readers.values import Values
from ..runners.launch import STDOUT, Launch, Runner, Stage
from ..workspace import Workspace, disposable
from . import seal as seals
from .languages.source import Sources
from .room import make_room
from .sandbox import Sandbox
from .seal import Seal
from .watch import WorkspaceWatch

_MAY_HOLD_NAMESAKES = re.compile(r"_test\.go$|\.rs$|(?:test|spec).*\.[cm]?[jt]sx?$")


@dataclass(frozen=True, slots=True)
class Validation:
    """How to run a suite. `into` and the patterns in `reports` are relative to the commit's root."""

    root: Path
    commit: str
    runner: Runner | None
    command: Sequence[str]
    reports: Sequence[str]
    into: Path | None
    seconds: float
    sandbox: Sandbox | None

    def __post_init__(self) -> None:
        if self.runner and (self.command or self.reports):
            raise UsageError("--runner brings its own command and report, so give neither")
        if not self.runner and (isinstance(self.command, str) or not (self.command and self.reports)):
            raise UsageError("give --runner, or else the words of a command and the --report that it writes")
        for path in (*map(Path, self.reports), self.into or Path()):
            if path.is_absolute() or ".." in path.parts:
                raise UsageError(f"{path} must be a relative path that stays inside the workspace")


@dataclass(frozen=True, slots=True)
class SuiteTrial:
    report: TestReport
    unreadable: str | None
    code: int | None
    """None if time ran out."""
    into: Path
    files: list[str]
    """All that the workspace held at the start."""
    namesakes: Sources
    """The commit's own tests, in the languages whose reports may not say which file a test is in."""
    set_aside: bool
    """The commit had files in the suite's folder."""
    was_committed: bool
    """The commit holds the whole suite, so the implementer has had it."""
    rewritten: str | None
    """A sealed file that the run changed."""


def run_trial(
    how: Validation,
    seal: Seal,
    sources: Sources,
    changed: Mapping[str, str] | None,
    log: IO[bytes] | None = None,
) -> SuiteTrial:
    """`changed` are texts to put in place of sealed files. With None, every sealed file is left out."""
    with disposable(how.root, how.commit) as workspace:
        tree = workspace.tree
        was_committed = seals.is_within(seal, tree)
        into, set_aside = make_room(seal, sources, tree, how.runner, how.into)
        seals.place(seal, tree, into)
        files = [path.relative_to(tree).as_posix() for path in seals.entries(tree)]
        launch = Launch(how.command, how.reports)
        namesakes: Sources = {}
        if how.runner:
            launch = how.runner.launch(Stage(how.root, tree, tree / into, list(seal.hashes), sources))
        elif changed == {}:
            namesakes = _own_tests(tree, set(files) - {(into / path).as_posix() for path in seal.hashes})
        for path in seal.hashes if changed is None else changed:
            (tree / into / path).unlink()
            if changed:
                (tree / into / path).write_text(changed[path], "utf-8")
        placed = {tree / into / path for path in seal.hashes}
        for stale in set(_matches(tree, launch.reports)) - placed:
            stale.unlink()  # a report that the commit brought is not this run's
        watch = WorkspaceWatch(seal, sources, tree / into, own_command=not how.runner)
        code = _run(how, workspace, launch, log)
        rewritten = watch.rewritten() if changed == {} else None
        found = [path for path in _matches(tree, launch.reports) if path not in placed]
        report, unreadable = _read(
            launch, found + [workspace.scratch / "stdout"] * (STDOUT in launch.reports)
        )
    places = {str(tree / into): str(seal.folder), str(tree): str(how.root)}
    cases = tuple(_relocated(case, places, f"{tree}{os.sep}") for case in report.cases)
    report = TestReport(cases, report.not_executed)
    return SuiteTrial(report, unreadable, code, into, files, namesakes, set_aside, was_committed, rewritten)


def _own_tests(tree: Path, paths: set[str]) -> Sources:
    own = (
        path for path in sorted(paths) if _MAY_HOLD_NAMESAKES.search(path) and not (tree / path).is_symlink()
    )
    return seals.texts_in(tree, own)


def _run(how: Validation, workspace: Workspace, launch: Launch, log: IO[bytes] | None) -> int | None:
    """What a runner prints quotes the tests, so it goes only to a log that was asked for."""
    command, folder = [str(word) for word in launch.command], launch.folder or workspace.tree
    env = workspace.environment(folder)
    if how.sandbox:
        command = how.sandbox.around(command, workspace.scratch, folder, launch.installed)
        env = how.sandbox.environment(env, workspace.scratch)
    with ExitStack() as stack:
        out = log = log or stack.enter_context(open(os.devnull, "wb"))
        if STDOUT in launch.reports:
            out = stack.enter_context(open(workspace.scratch / "stdout", "w+b"))
        code = workspace.run(
            command, folder, {**env, **launch.env}, how.seconds, out, out if launch.reports_errors else log
        )
        if how.runner and out is not log:
            out.seek(0)
            shutil.copyfileobj(out, log)
        return code


def _matches(tree: Path, patterns: Sequence[str]) -> Iterator[Path]:
    """Never one that a link has taken out of the workspace."""
    for pattern in patterns:
        if pattern == STDOUT:
            continue
        try:
            paths = [tree / pattern] if os.path.lexists(tree / pattern) else sorted(tree.glob(pattern))
        except ValueError as error:
            raise UsageError(f"{pattern!r} is not a pattern of files: {error}") from None
        for path in paths:
            if Path(os.path.realpath(path.parent)).is_relative_to(tree) and (
                path.is_symlink() or path.is_file()
            ):
                yield path


def _read(launch: Launch, paths: list[Path]) -> tuple[TestReport, str | None]:
    reports, unreadable = [], None if paths else "the command wrote no report"
    for path in dict.fromkeys(paths):
        try:
            if path.is_symlink() or not path.is_file():
                raise Malformed("is a link, or no file")
            reports.append(launch.read(path))
        except (Malformed, UsageError):  # the details could quote the file
            unreadable = f"{path.name} is not a whole test report"
    return combined(reports), unreadable


def _relocated(case: Case, places: Mapping[str, str], top: str) -> Case:
    """The workspace's path is new each time. A name gets the path that it had where the tests were listed."""
    name = case.name
    for temporary, lasting in places.items():
        name = name.replace(temporary, lasting)
    if case.status == "passed":
        return case if name == case.name else replace(case, name=name)
    message, assertion = (text and text.replace(top, "") for text in (case.message, case.assertion))
    values = case.values and Values(*(value.replace(top, "") for value in case.values))
    return replace(case, name=name, message=message, assertion=assertion, values=values)
