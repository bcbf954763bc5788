"""The checks that a policy requires, and what a run still lacks of them."""

import shlex
from collections.abc import Iterator

from ....errors import Reason
from ...policy import changes
from ...policy.model import PolicyCheck
from ...quoting import cut, quoted
from ...records import compound_key
from ..case import Case
from ..records import CHECKS, CheckTrial
from . import questions
from .commands import failed_elsewhere, is_required, trial_of


def trials(case: Case) -> dict[str, CheckTrial | None]:
    """Each check that this change requires, with its runs on this code. One that has run there counts too."""
    wanted = changes.required_checks(case.policy, case.change)
    found = {name: trial_of(case, name) for name in case.policy.checks}
    found = {name: it if it and is_required(case.policy, it.latest) else None for name, it in found.items()}
    return {name: trial for name, trial in found.items() if trial or name in wanted}


def unproven(case: Case) -> Iterator[Reason]:
    """What the policy's checks still lack."""
    checks = case.policy.all_checks()
    for name, trial in trials(case).items() if case.with_checks else ():
        wanted, again = checks[name], _how_to_run(case, name, checks[name])
        if trial is None:
            yield Reason("loop.check_missing", f"{_why_missing(case, name, wanted)}. To prove it, {again}.")
        elif trial.latest.failure:
            message = f"the required check {name} {trial.latest.failure}."
            yield Reason("loop.failed_check", f"{message} Fix the cause, record the output, and {again}.")
        elif trial.latest.ignored:
            message = f"{name} ran beside protected files that git ignores: {quoted(trial.latest.ignored)}."
            yield Reason("loop.check_missing", f"{message} Remove them, or have git see them, and {again}.")
        elif trial.latest.tests is None and (wanted.runner or wanted.report):
            message = f"the policy judges {name} by its tests, and only its exit code was recorded."
            yield Reason("loop.check_missing", f"{message} Run it in a run that starts from this policy.")
        elif trial.latest.change_id and case.change_id not in (None, changes.EMPTY, trial.latest.change_id):
            message = f"the tests of {name} were compared with another base than this change has."
            yield Reason("loop.check_missing", f"{message} In a run that starts from its base, {again}.")


def notes(case: Case) -> Iterator[Reason]:
    for name, trial in trials(case).items() if case.with_checks else ():
        yield from questions.notes(name, trial.latest.tests) if trial else ()


def _how_to_run(case: Case, name: str, wanted: PolicyCheck) -> str:
    words, own = ["evidence-ledger", "loop", "check", name], case.loop.policy.check(name)
    if not case.loop.goal.objective or (own and wanted.is_run_by(own.run, own.folder)):
        return f"run `{shlex.join(words)}`"
    first = "reopen the run and " if case.loop.status == "complete" else ""
    return f"{first}run `{shlex.join([*words, '--', *wanted.run])}`{_in(wanted.folder)}"


def _why_missing(case: Case, name: str, wanted: PolicyCheck) -> str:
    check = case.view.get(CHECKS, compound_key(case.run, name))
    if check is None:
        return (
            f"the policy requires the check {name}, and the ledger has not seen it run. A claim is no proof"
        )
    if not is_required(case.policy, check):
        ran = (
            f"`{cut(shlex.join(check.command), 200)}`" if check.command else "a command that could not start"
        )
        required = f"`{shlex.join(wanted.run)}`{_in(wanted.folder) or ' at the top'}"
        return f"the check {name} ran as {ran}{_in(check.folder)}, but the policy requires {required}"
    return f"the required check {name} last ran on other code than this"


def _in(folder: str | None) -> str:
    return f" in {folder}" if folder else ""


def contested(case: Case) -> Iterator[Reason]:
    """A required check that failed on this tree in another run stands until it passes in this one."""
    own = trials(case)
    for name, check in case.policy.all_checks().items() if case.with_checks else ():
        others = () if own.get(name) else failed_elsewhere(case, name, check)
        if runs := [trial.run for trial in others if trial.latest.failure]:
            message = f"the required check {name} failed on this very tree in the run {quoted(runs)}."
            yield Reason("loop.tree_contested", f"{message} Fix the cause, and check again.")
