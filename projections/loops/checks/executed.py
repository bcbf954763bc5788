"""What a command that the ledger saw run changes in its run."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from ...policy.model import Policy
from ...records import Recorded, View, Write, compound_key
from ..case import index_run, is_git_id
from ..findings import raising
from ..records import CHECKS, LOOPS, PROTECTED, TRIALS, CheckTrial, Loop, NamedCheck, ProtectedEdit
from .commands import answered, is_required, is_stale
from .comparison import SuiteComparison, failure

if TYPE_CHECKING:
    from ..events import CheckExecuted

QUESTIONS_SINCE = 3
_NEVER_STARTED = (126, 127)
_INTERRUPTED = (130, 143)


def executed(view: View, loop: Loop, event: Recorded[CheckExecuted]) -> Iterator[Write]:
    data, run = event.data, event.run
    before = view.get(CHECKS, compound_key(run, data.name))
    before = before and answered(view, run, before)
    earlier = (before.command, before.folder) if before else ((), None)
    started = data.exit_code not in _NEVER_STARTED
    # A mistyped command fails the check, but says nothing of what the check is.
    command, folder = (tuple(data.command), data.folder) if started else earlier
    had_failed = before is not None and before.unanswered_failure
    tests = msgspec.convert(data.tests.model_dump(), SuiteComparison) if data.tests else None
    has_failed = failure(data.exit_code, tests) is not None
    check = NamedCheck(
        data.name,
        command,
        data.exit_code,
        data.revision,
        round=loop.rounds + (loop.awaiting == "generator"),
        seq=event.seq,
        recorder=event.recorder,
        previous=before.previous if before else loop.last_check,
        folder=folder,
        doubt=None if data.exit_code else data.output_doubt,
        ignored=tuple(data.git_ignored or ()),
        command_changed=(bool(earlier[0]) and earlier != (command, folder))
        or (before is not None and before.command_changed),
        unanswered_failure=has_failed or had_failed,
        slip=not (started and has_failed) and (before.slip if before and had_failed else not started),
        tests=tests,
        change_id=data.change_id if tests else None,
    )
    if not has_failed and loop.round and not is_stale(loop, check):
        check = replace(check, unanswered_failure=False)
    this = replace(check, command=tuple(data.command), folder=data.folder)
    moved = before is None or (before.exit_code, before.revision) != (check.exit_code, check.revision)
    last = loop.last_check if before else check.name
    counts = is_required(loop.policy, this) or (loop.policy.is_set and check.name not in loop.policy.checks)
    raised = (
        list(raising.questioned(view, event, loop, this)) if counts and event.rules >= QUESTIONS_SINCE else []
    )
    stops = loop.stops.after_progress() if moved else loop.stops
    yield LOOPS, run, replace(loop, last_check=last, stops=stops, findings=loop.findings + len(raised))
    yield from raised
    yield CHECKS, compound_key(run, check.name), check
    yield from _tried(view, run, loop.policy, this)
    for digest in data.added_tests or () if is_required(loop.policy, this) else ():
        key = compound_key(run, digest)
        yield PROTECTED, key, replace(view.get(PROTECTED, key) or ProtectedEdit(), adds_tests=True)


def _tried(view: View, run: str, policy: Policy, check: NamedCheck) -> Iterator[Write]:
    if check.name in policy.checks and not is_required(policy, check):
        return  # it neither passes the required check, nor spoils it
    key = compound_key(run, check.name, check.revision or "")
    trial = view.get(TRIALS, key)
    if trial is None or (trial.latest.command, trial.latest.folder) != (check.command, check.folder):
        trial = CheckTrial(run, check)
    failed = check.failure is not None and check.exit_code not in (*_NEVER_STARTED, *_INTERRUPTED)
    yield TRIALS, key, CheckTrial(run, check, trial.passes + (not check.failure), trial.failures + failed)
    if failed and is_git_id(check.revision):
        yield from index_run(view, run, "check", check.name, check.revision or "")
