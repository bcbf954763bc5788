"""The checks that a policy requires, and what a run still lacks of them."""

import shlex
from collections.abc import Iterator

from ....errors import Reason
from ...quoting import quoted
from ...records import compound_key
from ..case import Case
from ..records import CHECKS, Trial
from .commands import failed_elsewhere, is_required, trial_of


def trials(case: Case) -> dict[str, Trial | None]:
    """Each check of the policy, with its runs on this code."""
    found = {name: trial_of(case, name) for name in case.policy.checks}
    return {
        name: each if each and is_required(case.policy, each.latest) else None for name, each in found.items()
    }


def unproven(case: Case) -> Iterator[Reason]:
    """What the policy's checks still lack."""
    for name, trial in trials(case).items() if case.with_checks else ():
        exit_code = trial.latest.exit_code if trial else None
        again = _how_to_run(case, name)
        if exit_code:
            message = f"the required check {name} failed with exit code {exit_code}."
            yield Reason("loop.failed_check", f"{message} Fix the cause, record the output, and {again}.")
        elif exit_code is None:
            yield Reason("loop.check_missing", f"{_why_missing(case, name)}. To prove it, {again}.")
        elif trial and trial.latest.ignored:
            message = f"{name} ran beside protected files that git ignores: {quoted(trial.latest.ignored)}."
            yield Reason("loop.check_missing", f"{message} Remove them, or have git see them, and {again}.")


def _how_to_run(case: Case, name: str) -> str:
    words, own = ["evidence-ledger", "loop", "check", name], case.loop.policy
    if not case.loop.goal.objective or own.checks.get(name) == case.policy.checks[name]:
        return f"run `{shlex.join(words)}`"
    first = "reopen the run and " if case.loop.status == "complete" else ""
    return f"{first}run `{shlex.join([*words, '--', *case.policy.checks[name]])}`"


def _why_missing(case: Case, name: str) -> str:
    wanted = case.policy.checks[name]
    check = case.view.get(CHECKS, compound_key(case.run, name))
    if check is None:
        return (
            f"the policy requires the check {name}, and the ledger has not seen it run. A claim is no proof"
        )
    if not is_required(case.policy, check):
        ran = f"`{shlex.join(check.command)[:200]}`" if check.command else "a command that could not start"
        where = f" in {check.folder}" if check.folder else ""
        return (
            f"the check {name} ran as {ran}{where}, but the policy requires `{shlex.join(wanted)}` at the top"
        )
    return f"the required check {name} last ran on other code than this"


def contested(case: Case) -> Iterator[Reason]:
    """A required check that failed on this tree in another run stands until it passes in this one."""
    for name, own in trials(case).items():
        if own is None and case.with_checks:
            others = failed_elsewhere(case, name, case.policy.checks[name])
            if runs := [trial.run for trial in others if trial.latest.exit_code]:
                message = f"the required check {name} failed on this very tree in the run {quoted(runs)}."
                yield Reason("loop.tree_contested", f"{message} Fix the cause, and check again.")
