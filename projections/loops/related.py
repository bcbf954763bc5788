"""The other runs that a run's verdict rests on. With them alone, its entries can be decided again."""

from collections.abc import Iterable, Iterator

from ..history import History
from ..policy.changes import Change
from ..records import View
from .case import Case, change_of, runs_at
from .checks import commands
from .findings import fates
from .records import APPROVALS, LOOPS, Approvals


def runs(history: History, run: str) -> list[str]:
    """The run, and then each that it rests on, however indirectly."""
    found = [run]
    for each in found:
        found += [other for other in dict.fromkeys(_rests_on(history, each)) if other not in found]
    return found


def outputs(view: View, run: str) -> list[Change]:
    loop = view.get(LOOPS, run)
    made = (change_of(view, run, number + 1) for number in range(loop.rounds if loop else 0))
    return [change for change in made if change]


def approvals(view: View, change_ids: Iterable[str]) -> list[int]:
    """The positions of people's approvals of these changes."""
    found = (view.get(APPROVALS, change_id) or Approvals() for change_id in change_ids)
    return sorted({signed.seq for each in found for signed in each.signed})


def faulting(view: View, tree: str, change_id: str) -> tuple[str, ...]:
    """The runs that have had a finding on this code, settled or not."""
    return runs_at(view, "tree", tree) + runs_at(view, "change", change_id)


def _rests_on(history: History, run: str) -> Iterator[str]:
    if (loop := history.get(LOOPS, run)) is None:
        return
    case = Case(history, run, loop)
    for each in fates.applicable_findings(case):
        yield from (each.finding.run, *each.finding.settlers)
    for waiver in history.events(run, {"finding.waived"}):
        yield waiver.data.finding.strip().rpartition("/")[0] or run
    for change in outputs(history, run):  # another policy may not take a settlement that this run's took
        yield from faulting(history, change.tree, change.id)
    for check in commands.latest(history, run, loop):
        yield from runs_at(history, "check", check.name, case.tree or "")
