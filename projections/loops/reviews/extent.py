"""What a review or an approval was of, file by file, and the marks under which it is filed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ...policy import changes, marks
from ...policy.changes import Change, Edit
from ...policy.model import Policy
from ...records import View, Write
from ..case import Case, change_of
from ..records import MARKED, Marked, Shown

if TYPE_CHECKING:
    from ..events import Listing, Observation


def listed(listing: Listing, tree: str, change_id: str) -> Change:
    edits = tuple(Edit(*edit) for edit in listing.edits)
    return Change(listing.base, tree, change_id, edits, versions=tuple(listing.versions))


def shown(seen: Observation | None) -> Shown | None:
    if seen is None or seen.listing is None:
        return None
    if (since := seen.since) is None:
        return Shown(seen.listing)
    return Shown(seen.listing, tuple(since.after), listed(since, "", ""), tuple(since.settled))


def of_run(case: Case) -> tuple[Change, Shown | None] | None:
    """The run's last output, and what its evaluator was shown instead, unless one was shown all of it.

    An agent's token can record any list of versions. So where a review was observed, the list is kept only if
    the observer saw the same.
    """
    if (change := change_of(case.view, case.run, case.loop.rounds)) is None:
        return None
    current = [each for each in case.evaluations if not each.stale]
    observed = [it for it in current if case.saw(it.by)] or [it for it in current if it.by.observed]
    if observed and not any(it.shown and it.shown.listing == changes.listing(change) for it in observed):
        change = replace(change, versions=())
    is_partial = observed and all(it.shown and it.shown.after for it in observed)
    return change, observed[-1].shown if is_partial else None


def filed(view: View, change: Change, policy: Policy, run: str | None = None) -> Iterator[Write]:
    """Lets later changes find the run that completed on this one or, without a run, its approvals."""
    for mark in (marks.short(change.id), *(marks.starts(change, policy) if change.versions else ())):
        before = view.get(MARKED, mark) or Marked()
        if run is None and change.id not in before.approved:
            yield MARKED, mark, replace(before, approved=(*before.approved, change.id))
        elif run is not None and run not in before.runs:
            yield MARKED, mark, replace(before, runs=(*before.runs, run))
