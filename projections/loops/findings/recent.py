"""What observers ask of a worktree's last few runs. The rules see only what they then record."""

from collections.abc import Iterable, Iterator
from heapq import nlargest

from ...history import History
from ...policy.changes import Change
from ...policy.substance import Line
from ...records import Record
from ..case import Case, runs_on_lines
from ..records import LOOPS, Finding, Shown
from . import fates

_RUNS = 10
_UNFINISHED = ("active", "blocked")


class UnfinishedRun(Record, frozen=True):
    """An unfinished run, and the changes on which its standing findings were reported."""

    run: str
    base: str | None
    faulted: tuple[Change, ...]


class LastRun(Record, frozen=True):
    base: str | None
    continues: tuple[str, ...]
    """The runs whose faulted edits that base holds, and whose findings it left standing."""


def last_run(history: History, worktree: str) -> LastRun | None:
    """The one with the latest output. None also if every run there is complete."""
    if not _with_output(history, worktree, *_UNFINISHED):
        return None
    case = next(_last(history, worktree, *_UNFINISHED, "complete"))
    checkout = case.loop.checkout
    found = fates.applicable_findings(case) if checkout.continues else ()
    standing = {each.finding.run for each in found if each.fate == "standing"}
    return LastRun(checkout.base, tuple(run for run in checkout.continues if run in standing))


def unfinished(history: History, worktree: str, runs: list[str], lines: list[str]) -> list[UnfinishedRun]:
    """Those of the worktree that are among `runs`, or have a finding on one of these lines."""
    wanted = {*runs, *runs_on_lines(history, lines)}
    names = (run for _, run in sorted(_with_output(history, worktree, *_UNFINISHED)) if run in wanted)
    found = (
        UnfinishedRun(case.run, case.loop.checkout.base, tuple(dict.fromkeys(_faulted(case))))
        for case in _cases(history, names)
    )
    return [each for each in found if each.faulted]


def reviewed_lines(history: History, worktree: str) -> list[list[Line]]:
    """Those that each run completed with, the latest first. A further prompt has them in its change."""
    done = (case.change for case in _last(history, worktree, "complete") if case.change)
    return [sorted(change.substance.lines) for change in done if change.substance]


def lapsed_blockers(history: History, run: str) -> list[str]:
    """Faults on this branch and in these files whose code is gone, if no review has come since."""
    loop = history.get(LOOPS, run)
    if loop is None or loop.reviews.count or not loop.checkout.worktree:
        return []
    case, lapsed = Case(history, run, loop), list[str]()
    paths = {edit.path for edit in case.change.edits} if case.change else set()
    for other in _last(history, loop.checkout.worktree, "active", "blocked", "complete"):
        if other.loop.checkout.branch == loop.checkout.branch and other.loop.reviews.count:
            theirs = {edit.path for it in (other.change, *_faulted(other)) if it for edit in it.edits}
            blockers = (it for it in _standing(other) if it.kind != "missing_evidence" and paths & theirs)
            lapsed += (it.summary for it in blockers if not fates.relation_to(case, it))
            paths -= theirs
    return lapsed


def answered(history: History, run: str, shown: Shown) -> list[str]:
    """The ids of the run's findings that an evaluator who is given only this need not be asked about."""
    loop = history.get(LOOPS, run)
    return [it.id for it in fates.of_run(history, run, loop) if fates.is_answered(it, shown)] if loop else []


def _last(history: History, worktree: str, *statuses: str) -> Iterator[Case]:
    return _cases(history, (run for _, run in nlargest(_RUNS, _with_output(history, worktree, *statuses))))


def _with_output(history: History, worktree: str, *statuses: str) -> list[tuple[int, str]]:
    """Each run after the position of its last output."""
    rows = history.rows(LOOPS, ("output_seq", "run", "status"), {"worktree": worktree}, ordered=False)
    return [(int(seq), str(run)) for seq, run, status in rows if seq and status in statuses]


def _cases(history: History, runs: Iterable[str]) -> Iterator[Case]:
    return (Case(history, run, loop) for run in runs if (loop := history.get(LOOPS, run)))


def _standing(case: Case) -> Iterator[Finding]:
    own = fates.of_run(case.view, case.run, case.loop) if case.loop.status != "complete" else ()
    return (it for it in own if it.by and fates.fate_of(case, it, "own").fate in ("standing", "dropped"))


def _faulted(case: Case) -> Iterator[Change]:
    return (change for finding in _standing(case) for change in fates.faulted_changes(case.view, finding))
