"""What git shows of a change, for the gate: whether the base has seen it before, and what it commits."""

from pathlib import Path

from ...projections.gate.facts import Repository
from ...projections.policy.changes import Change, policy_edit
from ...projections.policy.model import FILE
from ..git import changes, find_commit, git, resolve_commit
from ..git.tree import ledger_files


def look(root: Path, base: str, change: Change, commit: str | None = None) -> Repository:
    """`commit` is where the change ends, unless that is the files as they are."""
    return Repository(
        committed_ledger=_committed_ledger(root, change, commit) if commit else (),
        policy_edit_merged_in=_merged_before(root, base, change),
    )


def _merged_before(root: Path, base: str, change: Change) -> str | None:
    if (edit := policy_edit(change)) is None:
        return None
    for commit in git(root, "rev-list", "--first-parent", resolve_commit(root, base), "--", FILE).split():
        parent = find_commit(root, f"{commit}^")
        if parent and policy_edit(changes.change(root, parent, commit=commit)) == edit:
            return commit
    return None


def _committed_ledger(root: Path, change: Change, commit: str) -> tuple[str, ...]:
    compared = ("diff-tree", "-r", "--name-only", "--diff-filter=d", change.base or "", commit, "--")
    return tuple(git(root, *compared, *ledger_files(root, None)).split())
