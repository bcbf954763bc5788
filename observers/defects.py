"""`outcome from-git`: traces each revert and fix to the run whose work it names.

That is the run whose last output has the named commit's tree, or the same change after a rebase or a squash.
Failing that, it is the run whose branch held the commit.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import Reason, UsageError
from ..formats import times
from ..formats.inert import clipped
from ..ledger.clerk import Clerk
from ..ledger.reads.rehearsal import MOST_EVENTS, rehearse
from ..projections.outcomes.reads import Maker, makers
from . import git
from .git import blame, changes
from .git.blame import Blame
from .git.tree import commit_revision

_MOST_FOLLOWERS = 300
"""How far past a commit the end of its branch is looked for."""


@dataclass(frozen=True, slots=True)
class DefectRecorded:
    run: str
    commit: str
    kind: str
    culprit: str
    withdrawn: bool


@dataclass(frozen=True, slots=True)
class TracedDefects:
    """What was `recorded` now, how many were `known` already, and why each of the others was `skipped`."""

    recorded: tuple[DefectRecorded, ...]
    known: int
    skipped: tuple[Reason, ...]


def from_git(clerk: Clerk, folder: Path, commits: str) -> TracedDefects:
    if (root := git.repository_root(folder)) is None:
        raise UsageError(f"{folder} is not in a git repository")
    events: dict[tuple[str, str], dict[str, Any]] = {}
    skipped = []
    for one in blame.in_range(root, commits):
        runs = _runs_of(clerk, root, one.culprit, one.commit) if one.culprit else []
        events |= {(run, one.commit): _event(run, one) for run in runs}
        if not runs:
            skipped.append(_untraced(one))
    new, known, found = [], 0, list(events.values())
    for start in range(0, len(found), MOST_EVENTS):
        some = found[start : start + MOST_EVENTS]
        for event, answer in zip(some, clerk.read(rehearse, events=some), strict=True):
            place = f"{event['data']['commit'][:12]} in run {event['run']}"
            skipped += (Reason(reason.code, f"{place}: {reason.message}") for reason in answer.reasons)
            known += answer.known
            new += [] if answer.known or answer.reasons else [event]
    clerk.append_all(enumerate(new, 1), "defect {}")
    return TracedDefects(tuple(map(_traced, new)), known, tuple(skipped))


def _untraced(one: Blame) -> Reason:
    named, why = one.named[:12], "this clone lacks that commit"
    if one.named.startswith('"'):
        named, why = clipped(one.named, 100), "no commit or request"
    elif one.culprit:
        why = "no run recorded its tree or its change"
    elif one.named.startswith(("#", "!")):
        why = "no one commit before it says that it merged that request of this repository"
    return Reason("outcome.untraced", f"{one.commit[:12]} names {named}, but {why}.")


def _runs_of(clerk: Clerk, root: Path, culprit: str, until: str) -> list[str]:
    """The runs that made the commit, or failing that the branch that holds it. Complete ones go first."""
    found = next(filter(None, _candidates(clerk, root, culprit, until)), [])
    complete = [one for one in found if one.is_complete]
    return sorted({one.run for one in complete or found})


def _candidates(clerk: Clerk, root: Path, culprit: str, until: str) -> Iterator[list[Maker]]:
    parents = git.git(root, "rev-parse", f"{culprit}^@").split()
    change = changes.change(root, parents[0] if parents else None, clerk.file, culprit)
    if not change.edits:
        return
    merged = [commit_revision(root, parent, clerk.file) for parent in parents[1:]]
    exact = clerk.read(makers, revisions=[culprit, change.tree, *merged], change_id=change.id)
    # A run that began from the commit has its tree until it changes something, and did not make it.
    yield [one for one in exact if not _has(root, one.base, culprit)]

    path = git.git(
        root, "log", "--reverse", "--topo-order", "--ancestry-path", "--format=%T", f"{culprit}..{until}^"
    )
    trees = path.split()[:_MOST_FOLLOWERS]
    later = [one for one in clerk.read(makers, revisions=trees) if _has(root, one.base, culprit) is False]
    yield from ([one for one in later if one.revision == tree] for tree in trees)


def _has(root: Path, base: str | None, commit: str) -> bool | None:
    """Whether a run's base holds the commit. None if this clone does not know the base."""
    if base is None or git.find_commit(root, base) is None:
        return None
    return not git.git(root, "rev-list", "-1", commit, f"^{base}")


def _event(run: str, one: Blame) -> dict[str, Any]:
    data = {
        "commit": one.commit,
        "kind": one.kind,
        "culprit": one.culprit,
        "observed_at": times.from_micros(one.seconds * 10**6),
        "reverted_by": list(one.reverted_by),
    }
    return {"type": "defect.traced", "run": run, "data": data}


def _traced(event: dict[str, Any]) -> DefectRecorded:
    data = event["data"]
    return DefectRecorded(
        event["run"], data["commit"], data["kind"], data["culprit"], len(data["reverted_by"]) % 2 == 1
    )
