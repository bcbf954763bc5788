"""Runs one required check on the files as they are, and sets its tests beside the base's."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from ...formats import globs
from ...projections.loops.checks.comparison import SuiteComparison, SuiteResults, compare
from ...projections.policy.changes import Change
from ...projections.policy.model import PolicyCheck
from ...projections.wording.command_output import doubt
from .. import command as commands
from .base import doubted
from .results import collecting, is_script, runner_of

Streams = tuple[IO[bytes] | None, IO[bytes] | None]
_MIN_SECRET = 12
_LOCKS = (
    *("**/*.lock", "**/*-lock.*", "**/package.json"),
    *("**/pyproject.toml", "**/requirements*.txt", "**/requirements/*.txt"),
)


@dataclass(frozen=True, slots=True)
class ObservedCheck:
    ran: commands.CommandResult
    results: SuiteResults | None = None
    """None for a check that is judged by its exit code."""
    reports: tuple[bytes, ...] = ()
    """What its runner wrote."""


def has_tests(check: PolicyCheck) -> bool:
    return bool(check.report or runner_of(check))


def must_go_on(check: PolicyCheck, base: SuiteResults | None) -> bool:
    """A script stops at a runner that fails. If that failure were excused, the rest would go unjudged."""
    return base is not None and is_script(check) and any(it.status == "failed" for it in base.tests.values())


def run_for_exit_code(
    words: Sequence[str], folder: Path, streams: Streams, *, takes_input: bool = False
) -> commands.CommandResult:
    return commands.run(words, *streams, folder, takes_input=takes_input, env=commands.without_token())


def run(
    root: Path,
    check: PolicyCheck,
    streams: Streams,
    *,
    takes_input: bool = False,
    base: SuiteResults | None = None,
) -> ObservedCheck:
    folder = root / (check.folder or "")
    if not folder.is_dir():
        return ObservedCheck(
            replace(
                run_for_exit_code(check.run, folder, streams), problem=f"there is no folder {check.folder}"
            )
        )
    if not has_tests(check):
        return ObservedCheck(run_for_exit_code(check.run, folder, streams, takes_input=takes_input))
    with collecting(root, check, commands.without_token(), goes_on=must_go_on(check, base)) as this:
        ran = commands.run(this.probe.command, *streams, folder, takes_input=False, env=this.probe.env)
        if ran.problem or ran.interrupted:
            return ObservedCheck(ran)
        results = this.results(ran.exit_code)
        if not ran.exit_code and this.probe.tests_explain_no_failure():  # the 0 is of our making
            ran = replace(ran, exit_code=1)
        return ObservedCheck(ran, results, this.contents())


def doubt_of(ran: commands.CommandResult, tests: SuiteComparison | None) -> str | None:
    """Where there is a report, what the command printed does not count."""
    return None if ran.exit_code or tests else doubt(ran.tail)


def compared(
    check: PolicyCheck, now: SuiteResults, base: SuiteResults, change: Change, *, is_set_up: bool
) -> SuiteComparison | None:
    """None if only the command's words promised tests, and the base passes without any too.

    Unless the base `is_set_up` by itself, it ran on the packages that are installed for the change.
    """
    if not (check.runner or check.report or now.tests or base.tests or base.exit_code or not change.base):
        return None
    if not is_set_up and any(globs.matches(lock, edit.path) for edit in change.edits for lock in _LOCKS):
        base = doubted(base)
    return compare(base, now, (value for value in os.environ.values() if len(value) >= _MIN_SECRET))
