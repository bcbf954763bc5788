"""The commands that the ledger saw run: what each changes in its run, and which code it was of."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ....errors import Reason
from ...policy.model import Policy
from ...quoting import quoted
from ...records import Recorded, View, Write, compound_key
from ..case import Case, is_git_id, listing, runs_at
from ..records import CHECKS, LOOPS, OUTPUTS, TRIALS, Loop, NamedCheck, Trial

if TYPE_CHECKING:
    from ..events import CheckExecuted

_NEVER_STARTED = (126, 127)
_INTERRUPTED = (130, 143)


def executed(view: View, loop: Loop, event: Recorded[CheckExecuted]) -> Iterator[Write]:
    data, run = event.data, event.run
    before = view.get(CHECKS, compound_key(run, data.name))
    before = before and _answered(view, run, before)
    earlier = (before.command, before.folder) if before else ((), None)
    started = data.exit_code not in _NEVER_STARTED
    # A mistyped command fails the check, but says nothing of what the check is.
    command, folder = (tuple(data.command), data.folder) if started else earlier
    had_failed = before is not None and before.unanswered_failure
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
        unanswered_failure=data.exit_code != 0 or had_failed,
        slip=not (started and data.exit_code) and (before.slip if before and had_failed else not started),
    )
    if not check.exit_code and loop.round and not is_stale(loop, check):
        check = replace(check, unanswered_failure=False)
    moved = before is None or (before.exit_code, before.revision) != (check.exit_code, check.revision)
    last = loop.last_check if before else check.name
    yield (
        LOOPS,
        run,
        replace(loop, last_check=last, stops=loop.stops.after_progress() if moved else loop.stops),
    )
    yield CHECKS, compound_key(run, check.name), check
    yield from _tried(view, run, loop.policy, replace(check, command=tuple(data.command), folder=data.folder))


def _tried(view: View, run: str, policy: Policy, check: NamedCheck) -> Iterator[Write]:
    if check.name in policy.checks and not is_required(policy, check):
        return  # it neither passes the required check, nor spoils it
    key = compound_key(run, check.name, check.revision or "")
    trial = view.get(TRIALS, key)
    if trial is None or (trial.latest.command, trial.latest.folder) != (check.command, check.folder):
        trial = Trial(run, check)
    failed = check.exit_code not in (0, *_NEVER_STARTED, *_INTERRUPTED)
    yield TRIALS, key, Trial(run, check, trial.passes + (not check.exit_code), trial.failures + failed)
    if failed and is_git_id(check.revision):
        yield from listing(view, run, "check", check.name, check.revision or "")


def latest(view: View, run: str, loop: Loop) -> list[NamedCheck]:
    """The latest run of each name, in the order in which they ran."""
    found, name = [], loop.last_check
    while name is not None and (check := view.get(CHECKS, compound_key(run, name))):
        found.append(_answered(view, run, check))
        name = check.previous
    return sorted(found, key=lambda check: check.seq)


def _answered(view: View, run: str, check: NamedCheck) -> NamedCheck:
    """A failure is answered by a pass on an output's code. Here the pass came first, and the output later."""
    if check.exit_code or not check.unanswered_failure:
        return check
    for key in (
        compound_key(run, "tree", check.revision or ""),
        compound_key(run, "round", str(check.round)),
    ):
        output = view.get(OUTPUTS, key)
        if output and output.seq > check.seq and not _other_code(check, output.revision, output.round):
            return replace(check, unanswered_failure=False)
    return check


def is_stale(loop: Loop, check: NamedCheck) -> bool:
    """Whether a command ran on other code than the last output. Without revisions, in an earlier round."""
    return loop.round is not None and _other_code(check, loop.round.revision, loop.rounds)


def _other_code(check: NamedCheck, revision: str | None, round_: int) -> bool:
    if check.revision and revision:
        return check.revision != revision
    return is_git_id(revision) or check.round < round_  # a git tree, but the command ran outside git


def is_required(policy: Policy, check: NamedCheck) -> bool:
    return check.folder is None and policy.checks.get(check.name) == check.command


def trial_of(case: Case, name: str) -> Trial | None:
    """The runs of a named command on the code that is judged."""
    if is_git_id(case.tree):
        return case.view.get(TRIALS, compound_key(case.run, name, case.tree or ""))
    check = case.view.get(CHECKS, compound_key(case.run, name))
    if check is None or is_stale(case.loop, check):
        return None
    return case.view.get(TRIALS, compound_key(case.run, name, check.revision or ""))


def failed_elsewhere(case: Case, name: str, command: tuple[str, ...]) -> Iterator[Trial]:
    """Other runs' trials of this command on this tree, where it failed at least once."""
    tree = case.tree or ""
    for run in runs_at(case.view, "check", name, tree):
        trial = case.view.get(TRIALS, compound_key(run, name, tree)) if run != case.run else None
        if trial and trial.failures and (trial.latest.command, trial.latest.folder) == (command, None):
            yield trial


def flaky(case: Case, names: list[str]) -> Iterator[Reason]:
    counts = []
    for name in names if is_git_id(case.tree) else ():
        if own := trial_of(case, name):
            others = () if own.latest.folder else failed_elsewhere(case, name, own.latest.command)
            trials = [own, *others]
            passes, failures = sum(t.passes for t in trials), sum(t.failures for t in trials)
            counts += [f"{name}: {passes} passed, {failures} failed"] if passes and failures else []
    if counts:
        message = f"both failed and passed on this tree, so a pass may be luck: {quoted(counts)}."
        yield Reason("loop.check_flaky", f"{message} Find out why it failed.")
