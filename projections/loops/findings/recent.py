"""What observers ask of a worktree's last few runs. The rules see only what they then record."""

from collections.abc import Iterator
from heapq import nlargest

from ...history import History
from ...policy.changes import Change
from ...policy.substance import Line
from ...records import Record
from ..case import Case
from ..records import LOOPS, Finding, Shown
from . import fates

_RUNS = 10


class UnfinishedRun(Record, frozen=True):
    """An unfinished run, and the changes on which its standing findings were reported."""

    run: str
    base: str | None
    faulted: tuple[Change, ...]


def unfinished(history: History, worktree: str) -> list[UnfinishedRun]:
    """The runs whose faulted edits a new run's base may hold."""
    found = (
        UnfinishedRun(case.run, case.loop.checkout.base, tuple(dict.fromkeys(_faulted(case))))
        for case in _last(history, worktree, "active", "blocked")
    )
    return [each for each in found if each.faulted]


def reviewed_lines(history: History, worktree: str) -> list[list[Line]]:
    """Those that each run completed with, the latest first. A further prompt has them in its change."""
    done = (case.change for case in _last(history, worktree, "complete") if case.change)
    return [sorted(change.substance.lines) for change in done if change.substance]


def lapsed_blockers(history: History, run: str) -> list[str]:
    """Blockers on this branch and these files whose code is gone, if no review has come since."""
    loop = history.get(LOOPS, run)
    if loop is None or loop.reviews.count or not loop.checkout.worktree:
        return []
    case, lapsed = Case(history, run, loop), list[str]()
    paths = {edit.path for edit in case.change.edits} if case.change else set()
    for other in _last(history, loop.checkout.worktree, "active", "blocked", "complete"):
        if other.loop.checkout.branch == loop.checkout.branch and other.loop.reviews.count:
            theirs = {edit.path for it in (other.change, *_faulted(other)) if it for edit in it.edits}
            blockers = (it for it in _standing(other) if it.kind == "blocking" and paths & theirs)
            lapsed += (it.summary for it in blockers if not fates.relation_to(case, it))
            paths -= theirs
    return lapsed


def answered(history: History, run: str, shown: Shown) -> list[str]:
    """The ids of the run's findings that an evaluator who is given only this need not be asked about."""
    loop = history.get(LOOPS, run)
    return [it.id for it in fates.of_run(history, run, loop) if fates.is_answered(it, shown)] if loop else []


def _last(history: History, worktree: str, *statuses: str) -> Iterator[Case]:
    rows = history.rows(LOOPS, ("output_seq", "run", "status"), {"worktree": worktree}, ordered=False)
    for _, run in nlargest(_RUNS, ((seq, str(run)) for seq, run, it in rows if seq and it in statuses)):
        if loop := history.get(LOOPS, run):
            yield Case(history, run, loop)


def _standing(case: Case) -> Iterator[Finding]:
    own = fates.of_run(case.view, case.run, case.loop) if case.loop.status != "complete" else ()
    return (it for it in own if it.by and fates.fate_of(case, it, "own").fate in ("standing", "dropped"))


def _faulted(case: Case) -> Iterator[Change]:
    return (change for finding in _standing(case) for change in fates.faulted_changes(case.view, finding))
