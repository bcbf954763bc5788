"""The runs that a verdict rests on. With them alone, its entries can be decided again.

These are what leaves the machine, so a run that merely came before it in the worktree is not among them.
"""

from collections.abc import Iterable, Iterator

from ..history import History
from ..policy.changes import EMPTY, Change
from ..records import View
from .case import Case, change_of, runs_at
from .checks import commands
from .findings import fates
from .findings.fates import JudgedFinding
from .records import APPROVALS, LOOPS, NO_LOOP, TRIALS, Approvals


def runs(history: History, run: str) -> list[str]:
    """The run, and then each that it rests on, however indirectly."""
    found = [run]
    for each in found:
        found += [
            other for other in dict.fromkeys(_rests_on(history, each, each == run)) if other not in found
        ]
    return found


def of_code(history: History, tree: str, change_id: str) -> set[str]:
    """The runs that may prove this code, and those that have a finding or a failed check against it."""
    places = [{"revision": tree}, *([{"change_id": change_id}] if change_id != EMPTY else ())]
    made = {
        run
        for place in places
        for run, loop in history.records(LOOPS, place)
        # A run that was reopened may have been published as complete.
        if loop.reopenings or not loop.route.abandoned
    }
    trials = [trial for _, trial in history.records(TRIALS, {"revision": tree})]
    # A change that needs no loop still needs its checks. Work on other code may begin by running them too.
    checked = {it.run for it in trials if all(each.tree == tree for each in outputs(history, it.run))}
    return {
        *(made or checked),
        *(it.run for it in trials if it.failures),
        *_faulting(history, tree, change_id),
    }


def once_against(view: View, run: str) -> Iterator[str]:
    """The other runs that faulted an edit which this run's change holds, be that settled or not."""
    case = Case(view, run, view.get(LOOPS, run) or NO_LOOP)
    for other in (each for each in case.runs_sharing_a_line if each != run):
        findings = fates.of_run(view, other, view.get(LOOPS, other) or NO_LOOP)
        yield from [other] if any(fates.is_held(case, each) for each in findings) else ()


def outputs(view: View, run: str) -> list[Change]:
    loop = view.get(LOOPS, run)
    made = (change_of(view, run, number + 1) for number in range(loop.rounds if loop else 0))
    return [change for change in made if change]


def approvals(view: View, change_ids: Iterable[str]) -> list[int]:
    """The positions of people's approvals of these changes."""
    found = (view.get(APPROVALS, change_id) or Approvals() for change_id in change_ids)
    return sorted({signed.seq for each in found for signed in each.signed})


def _faulting(view: View, tree: str, change_id: str) -> tuple[str, ...]:
    """The runs that have had a finding on this code, settled or not."""
    return runs_at(view, "tree", tree) + runs_at(view, "change", change_id)


def _rests_on(history: History, run: str, is_subject: bool) -> Iterator[str]:
    if (loop := history.get(LOOPS, run)) is None:
        return
    case = Case(history, run, loop)
    found = fates.applicable_findings(case)
    for each in found:
        yield from each.finding.settlers if each.relation == "own" else ()
    for waiver in history.events(run, {"finding.waived"}):
        yield waiver.data.finding.strip().rpartition("/")[0] or run
    if not (is_subject or loop.status == "complete"):
        return  # it proves nothing, whatever else stands against it
    yield from (each.finding.run for each in found if _is_relevant(case, each))
    # Another policy may not take a settlement that this run's took.
    yield from _faulting(history, case.tree or "", case.change_id or "")
    for check in commands.latest(history, run, loop):
        yield from runs_at(history, "check", check.name, case.tree or "")


def _is_relevant(case: Case, judged: JudgedFinding) -> bool:
    """Whether it is about code that this change has, or fails a run that is complete."""
    return (
        judged.relation == "contested"
        or fates.is_held(case, judged.finding)
        or (judged.fate == "standing" and case.loop.status == "complete")
    )
