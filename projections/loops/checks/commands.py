"""The commands that the ledger saw run: which code each was of, and how else it has fared there."""

from collections.abc import Iterator

from msgspec.structs import replace

from ....errors import Reason
from ...policy.model import Policy, PolicyCheck
from ...quoting import quoted
from ...records import View, compound_key
from ..case import Case, is_git_id, runs_at
from ..records import CHECKS, OUTPUTS, TRIALS, CheckTrial, Loop, NamedCheck


def latest(view: View, run: str, loop: Loop) -> list[NamedCheck]:
    """The latest run of each name, in the order in which they ran."""
    found, name = [], loop.last_check
    while name is not None and (check := view.get(CHECKS, compound_key(run, name))):
        found.append(answered(view, run, check))
        name = check.previous
    return sorted(found, key=lambda check: check.seq)


def answered(view: View, run: str, check: NamedCheck) -> NamedCheck:
    """A failure is answered by a pass on an output's code. Here the pass came first, and the output later."""
    if check.failure or not check.unanswered_failure:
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
    wanted = policy.check(check.name)
    return wanted is not None and wanted.is_run_by(check.command, check.folder)


def trial_of(case: Case, name: str) -> CheckTrial | None:
    """The runs of a named command on the code that is judged."""
    if is_git_id(case.tree):
        return case.view.get(TRIALS, compound_key(case.run, name, case.tree or ""))
    check = case.view.get(CHECKS, compound_key(case.run, name))
    if check is None or is_stale(case.loop, check):
        return None
    return case.view.get(TRIALS, compound_key(case.run, name, check.revision or ""))


def failed_elsewhere(case: Case, name: str, check: PolicyCheck) -> Iterator[CheckTrial]:
    """Other runs' trials of this command on this tree, where it failed at least once."""
    tree = case.tree or ""
    for run in runs_at(case.view, "check", name, tree):
        trial = case.view.get(TRIALS, compound_key(run, name, tree)) if run != case.run else None
        if trial and trial.failures and check.is_run_by(trial.latest.command, trial.latest.folder):
            yield trial


def flaky(case: Case, names: list[str]) -> Iterator[Reason]:
    counts = []
    for name in names if is_git_id(case.tree) else ():
        if own := trial_of(case, name):
            is_comparable = not own.latest.folder or is_required(case.policy, own.latest)
            same = PolicyCheck(own.latest.command, folder=own.latest.folder)
            trials = [own, *(failed_elsewhere(case, name, same) if is_comparable else ())]
            passes, failures = sum(t.passes for t in trials), sum(t.failures for t in trials)
            counts += [f"{name}: {passes} passed, {failures} failed"] if passes and failures else []
    if counts:
        message = f"both failed and passed on this tree, so a pass may be luck: {quoted(counts)}."
        yield Reason("loop.check_flaky", f"{message} Find out why it failed.")
