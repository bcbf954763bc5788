"""What is noted of a repository when a run starts there: its base, its policy, and unfinished work."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from ...errors import NotFound, UsageError
from ...ledger.clerk import Clerk
from ...projections.loops.findings import reach, recent
from ...projections.policy.changes import Change, policy_edit
from ...projections.policy.model import FILE
from ...projections.policy.substance import Line
from .. import git
from ..git import changes, policies
from ..recording import given


def describe(
    clerk: Clerk, folder: Path, worktree: str | None, named: str | None, began: str | None
) -> dict[str, Any] | None:
    """The `git_checkout` of a goal, or None outside a repository."""
    try:
        root = git.repository_root(folder) if named is None else changes.root_for_base(folder)
    except UsageError:
        if named is None and not has_policy_file(folder):
            return None  # a loop with no policy can do without git
        raise
    if root is None or worktree is None:
        return None
    base = changes.find_base(root, named, began)
    policy, added, continues = policies.adopted(root, base.commit), None, []
    if policy and base.commit:
        if policies.in_commit(root, base.commit) is None:
            added = policy_edit(changes.change(root, base.commit, commit="HEAD"))
        if named is not None or base.follows is None:  # what a remote's branch holds has passed its gate
            continues = list(_committed(clerk, root, worktree, base.commit))
    return given(
        worktree=worktree,
        base=base.commit,
        follows=base.follows and changes.as_text(base.follows),
        policy=msgspec.to_builtins(policy),
        policy_edit=added and added.digest,
        continues=continues or None,
        branch=policy and sha256(os.fsencode(changes.checked_out(root))).hexdigest()[:32],
    )


def substance(clerk: Clerk, worktree: str, change: Change) -> Any:
    """The change's substance, in the form in which an output records it."""
    if change.substance is None:
        return None
    reviewed = [set(lines) for lines in clerk.read(recent.reviewed_lines, worktree=worktree)]
    return msgspec.to_builtins(change.substance.after(reviewed))


def has_policy_file(folder: Path) -> bool:
    top = git.checkout_around(folder)
    return top is not None and (top / FILE).exists()


def _committed(clerk: Clerk, root: Path, worktree: str, base: str) -> Iterator[str]:
    """The unfinished runs whose faulted edits are in the base by now, where a change would miss them.

    The last run's base held such an edit already, or it has come since. So old runs cost nothing.
    """

    @cache
    def gained(start: str | None) -> set[Line]:
        if start == base or (start and not git.find_commit(root, start)):
            return set()
        return reach.lines(changes.change(root, start, commit=base, with_substance=True))

    last = None
    with suppress(NotFound):  # the first run makes the ledger
        last = clerk.read(recent.last_run, worktree=worktree)
    if last and (last.continues or gained(last.base)):
        lines = sorted({line for _, line in gained(last.base)})
        for each in clerk.read(recent.unfinished, worktree=worktree, runs=[*last.continues], lines=lines):
            yield from [each.run] if any(reach.holds(gained(each.base), it) for it in each.faulted) else ()
