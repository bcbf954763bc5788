"""Finds the reviews that may cover a change, and adds them up with what git knows of its files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from ...projections.gate.facts import Cover, Facts
from ...projections.gate.left import add_up
from ...projections.gate.request import GateRequest
from ...projections.policy import marks
from ...projections.policy.changes import ABSENT, Change, steps
from ...projections.policy.model import NO_POLICY
from ..git import git, resolve_commit, versions
from ..git.versions import GitFiles

FactSource = Callable[[GateRequest, tuple[str, ...]], Facts]
"""A ledger or a remote. It gives the facts on a change, and the reviews filed under some marks."""

MAX_EARLIER = 20
"""A review is looked for among the last so many commits of the base that edit the change's files."""
MAX_OWN = 100


def with_sum(
    root: Path,
    request: GateRequest,
    source: FactSource,
    *,
    covers: Sequence[Cover] = (),
    head: str | None = "HEAD",
    into: str | None = None,
    ledger: Path | None = None,
) -> Facts:
    """The source's facts, with what its reviews and these `covers` leave.

    `head` is the change's last commit. Without it, only reviews of this very change are looked for. `into` is
    the branch that it is to be merged into, which may have moved on from its base.
    """
    change = request.change
    assert change is not None
    with ExitStack() as stack:
        files = GitFiles(root, change, ledger, stack, into and resolve_commit(root, into))

        def summed(facts: Facts) -> Facts:
            facts = replace(facts, covers=(*facts.covers, *covers))
            return replace(facts, sum=add_up(change, facts.all_covers(), request.policy or NO_POLICY, files))

        facts = summed(source(request, ()))
        assert facts.sum is not None
        is_exact = all(it.change.id == change.id and not it.after for it in facts.sum.covers)
        # Before a merge, earlier code is looked for all the same, since someone else may have faulted it.
        if facts.sum.is_clear and is_exact and not (into and facts.is_remote):
            return facts
        asked, wanted = set[str](), {*(_marks(root, change, head) if head else ())}
        while (
            wanted := (wanted | {marks.short(it) for each in facts.all_covers() for it in each.after}) - asked
        ):
            asked |= wanted
            facts = source(request, tuple(sorted(asked)))
        return summed(facts) if asked else facts


def _marks(root: Path, change: Change, head: str) -> Iterator[str]:
    """A review of this work started from a version that its files have had, on the branch or just before."""
    yield from (marks.of_start(step.path, step.old) for step in steps(change))
    if change.base is None:
        return
    paths, own = {edit.path for edit in change.edits}, (f"--max-count={MAX_OWN}", head, f"^{change.base}")
    yield from map(
        marks.short, git(root, "rev-list", "--no-commit-header", "--format=%T", *own, "--").split()
    )
    earlier = [*versions.history(root, paths, f"--max-count={MAX_EARLIER}", "--first-parent", change.base)]
    for move in (*versions.history(root, paths, *own), *earlier):
        yield from (marks.of_start(move.path, version) for version in (move.old, move.new))
    for commits in {(move.parent, move.commit) for move in earlier if move.old == ABSENT}:
        yield from (
            marks.of_start(path, version)
            for path, version, now in versions.renames(root, *commits)
            if now in paths
        )
