"""How rules 2 tied a finding to other runs: by a shared worktree and file, or by digests of whole edits.

These ties hold only between a finding and an output that are both from then.
"""

from collections.abc import Iterable, Iterator

from ..loops.case import Case, change_of, index_run, runs_at
from ..loops.records import PLACES, Finding, Loop, Runs
from ..policy.changes import Change
from ..records import View, Write, compound_key


def places(case: Case) -> Iterator[tuple[str, str | None]]:
    yield "worktree", case.loop.checkout.worktree
    yield from (("gist", gist) for gist in case.change.gists) if case.policy.is_set and case.change else ()


def inherits(case: Case, change: Change, finding: Finding, other: Loop, faulted: Iterable[Change]) -> bool:
    if other.status == "complete":
        return False
    if case.policy.is_set and any(repeats(change, each) for each in faulted):
        return True
    if other.checkout.worktree is None or other.checkout.worktree != case.loop.checkout.worktree:
        return False
    theirs = change_of(case.view, finding.run, finding.round)
    return finding.run in case.loop.checkout.continues or bool(theirs and _overlap(theirs, change))


def undoes(change: Change, faulted: Change, mended: Change) -> bool:
    before, after, now = ({*each.edits} for each in (faulted, mended, change))
    if (lost := {*faulted.gists} - {*mended.gists}) and lost <= {*change.gists}:
        return True
    if taken := before - after:
        return taken <= now
    added = {edit.path for edit in after - before}
    is_back = before <= now or repeats(change, faulted)
    return bool(before and added) and is_back and added.isdisjoint(edit.path for edit in now)


def repeats(change: Change, other: Change) -> bool:
    return bool(other.gists) and {*other.gists} <= {*change.gists}


def bind_gists(case: Case) -> Iterator[Write]:
    """One will do, since a change that repeats the faulted one has them all."""
    if case.change and case.change.gists:
        yield from index_run(case.view, case.run, "gist", min(case.change.gists))


def unbind(view: View, run: str, loop: Loop) -> Iterator[Write]:
    """A run that completes leaves its worktree's list."""
    worktree = loop.checkout.worktree
    if loop.findings and worktree and run in (runs := runs_at(view, "worktree", worktree)):
        yield PLACES, compound_key("worktree", worktree), Runs(tuple(each for each in runs if each != run))


def _overlap(theirs: Change, ours: Change) -> bool:
    """A finding on no change at all is about the code at large."""
    paths = {edit.path for edit in theirs.edits}
    return bool(not paths or theirs.unlisted or ours.unlisted) or any(it.path in paths for it in ours.edits)
