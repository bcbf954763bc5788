"""One run of a sealed suite on a commit: a new workspace, the suite in it, the command and its report."""

import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from ...errors import Malformed, UsageError
from ...projections.shadow.readers.cases import ReportedTest, TestReport, report_of
from ...projections.shadow.readers.detect import combined
from ...projections.shadow.readers.values import Values
from ..checks.base import shell
from ..runners import packages
from ..runners.launch import STDOUT, Launch, Runner, Stage, first_on_path
from ..runners.probe import Probe
from ..runners.python import own_python
from ..workspace import Workspace, disposable
from . import seal as seals
from .control import SUFFIXES
from .languages.source import Sources
from .overlay import Overlay
from .room import make_room, remove_stand_ins
from .sandbox import Sandbox
from .seal import Seal
from .watch import WorkspaceWatch

_MAY_HOLD_NAMESAKES = re.compile(r"_test\.go$|\.rs$|(?:test|spec).*\.[cm]?[jt]sx?$")
# Without these, jest-junit omits a file that failed to load, and names no test's file.
_FOR_REPORTERS = {"JEST_JUNIT_REPORT_TEST_SUITE_ERRORS": "true", "JEST_JUNIT_ADD_FILE_ATTRIBUTE": "true"}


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
class StagedSuite:
    """A suite, with what its seal has fixed of how it runs."""

    seal: Seal
    setup: str | None = None
    overlay: Overlay | None = None
    reverted: Sequence[str] = ()
    """Files that an overlay takes from its base, though they may be code."""
    copies: Collection[str] = ()
    """Sealed files that an overlay's base has too, which run only if the project's settings collect them."""


@dataclass(frozen=True, slots=True)
class SuiteTrial:
    report: TestReport
    unreadable: str | None
    code: int | None
    """None if time ran out."""
    into: Path = Path()
    files: Sequence[str] = ()
    """All that the workspace held at the start."""
    namesakes: Sources = field(default_factory=dict)
    """The commit's own tests, in the languages whose reports may not say which file a test is in."""
    set_aside: bool = False
    """The commit had files in the suite's folder."""
    was_committed: bool = False
    """The commit holds the whole suite, so the implementer has had it."""
    rewritten: str | None = None
    """A file of the tests' that the run changed."""
    interpreter: str | None = None


def run_trial(
    how: Validation, suite: StagedSuite, changed: Mapping[str, str] | None, log: IO[bytes] | None = None
) -> SuiteTrial:
    """`changed` are texts to put in place of the tests' files. With None, every sealed file is left out."""
    seal, overlay, sources = suite.seal, suite.overlay, suite.seal.texts(SUFFIXES)
    with disposable(how.root, how.commit) as workspace:
        tree = workspace.tree
        was_committed = overlay.is_within(tree) if overlay else seals.is_within(seal, tree)
        if overlay:
            overlay.restore(tree, suite.reverted)
        if suite.setup and (code := _set_up(how, workspace, suite.setup, log)) != 0:
            return SuiteTrial(TestReport(()), "the set-up command failed", code, was_committed=was_committed)
        into, set_aside = _lay_out(how, suite, sources, tree)
        files = [path.relative_to(tree).as_posix() for path in seals.entries(tree)]
        launch = Launch(how.command, how.reports, env=_FOR_REPORTERS)
        namesakes: Sources = {}
        if how.runner:
            stage = Stage(
                how.root,
                tree,
                tree / into,
                list(seal.hashes),
                sources,
                is_overlay=bool(overlay),
                is_set_up=bool(suite.setup),
                copies=suite.copies,
                is_control=bool(changed),
            )
            launch = how.runner.launch(stage)
        elif changed == {}:
            namesakes = _own_tests(tree, set(files) - {(into / path).as_posix() for path in seal.hashes})
        for path in seal.hashes if changed is None else changed:
            target = seals.cleared(tree, into / path)
            if changed:
                target.write_text(changed[path], "utf-8")
        placed = {tree / into / path for path in (*seal.hashes, *(overlay.kept.hashes if overlay else ()))}
        for stale in set(_matches(tree, launch.reports)) - placed:
            stale.unlink()  # a report that the commit brought is not this run's
        watched = [(seal, sources), *([(overlay.kept, {**overlay.helpers, **sources})] if overlay else [])]
        watches = [WorkspaceWatch(*each, tree / into, own_command=not how.runner) for each in watched]
        code, report, unreadable = _tested(how, workspace, launch, placed, log)
        rewritten = next(filter(None, (watch.rewritten() for watch in watches if changed == {})), None)
    places = {str(tree / into): str(seal.folder), str(tree): str(how.root)}
    cases = tuple(_relocated(case, places, f"{tree}{os.sep}") for case in report.cases)
    report = TestReport(cases, report.not_executed)
    program = str(launch.command[0]).removeprefix(f"{tree}{os.sep}").removeprefix(f"{how.root}{os.sep}")
    return SuiteTrial(
        report,
        unreadable,
        code,
        into,
        files,
        namesakes,
        set_aside,
        was_committed,
        rewritten,
        program if how.runner else None,
    )


def _lay_out(how: Validation, suite: StagedSuite, sources: Sources, tree: Path) -> tuple[Path, bool]:
    """Puts the suite in. Gives its folder, and whether the commit's files had to leave that."""
    into, set_aside = Path(), False
    if suite.overlay:
        remove_stand_ins(suite.seal, sources, tree, suite.overlay.has)
        if suite.setup:  # it ran the commit's code
            seals.place(suite.overlay.kept, tree, into)
    else:
        into, set_aside = make_room(suite.seal, sources, tree, how.runner, how.into)
    seals.place(suite.seal, tree, into)
    return into, set_aside


def _tested(
    how: Validation, workspace: Workspace, launch: Launch, placed: set[Path], log: IO[bytes] | None
) -> tuple[int | None, TestReport, str | None]:
    """The exit code, the report, and why that cannot be read."""
    code = _run(how, workspace, launch, log)
    found = [path for path in _matches(workspace.tree, launch.reports) if path not in placed]
    report, unreadable = _read(launch, found + [workspace.scratch / "stdout"] * (STDOUT in launch.reports))
    return code, report_of(report.cases, report.trouble), unreadable


def _set_up(how: Validation, workspace: Workspace, script: str, log: IO[bytes] | None) -> int | None:
    """It runs before the suite is there, with the packages that are installed for the repository."""
    lent = packages.lend(how.root, workspace.tree, None, with_scripts=True)
    python = own_python([how.root])
    programs = [*([python.parent] if python else []), workspace.tree / packages.MODULES / ".bin"]
    installed = [*lent, *([python.parent.parent] if python else [])]
    launch = Launch(shell(script), (), env=first_on_path(programs), installed=installed)
    return _run(how, workspace, launch, log)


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
        env = how.sandbox.environment(env, workspace.scratch)
    env |= launch.env
    probe = Probe(Path(tempfile.mkdtemp(dir=workspace.scratch), "probe"), None, command, env)
    probe.lead_imports(how.root.resolve(), workspace.tree)
    if launch.reports and not how.runner:
        probe.run_every_test()
    command, env = probe.command, probe.env
    if how.sandbox:
        command = how.sandbox.around(command, workspace.scratch, folder, launch.installed)
    with ExitStack() as stack:
        out = log = log or stack.enter_context(open(os.devnull, "wb"))
        if STDOUT in launch.reports:
            out = stack.enter_context(open(workspace.scratch / "stdout", "w+b"))
        code = workspace.run(command, folder, env, how.seconds, out, out if launch.reports_errors else log)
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


def _relocated(case: ReportedTest, places: Mapping[str, str], top: str) -> ReportedTest:
    """The workspace's path is new each time. A name gets the path that it had where the tests were listed."""
    name = case.name
    for temporary, lasting in places.items():
        name = name.replace(temporary, lasting)
    if case.status == "passed":
        return case if name == case.name else replace(case, name=name)
    message, assertion = (text and text.replace(top, "") for text in (case.message, case.assertion))
    values = case.values and Values(*(value.replace(top, "") for value in case.values))
    return replace(case, name=name, message=message, assertion=assertion, values=values)
