"""What git shows of a change, for the gate: whether the base has seen it before, and what it commits."""

from collections.abc import Iterable
from pathlib import Path

from ...projections.gate.facts import Repository, RunFacts
from ...projections.policy.changes import Change, policy_edit
from ...projections.policy.model import FILE
from ..git import changes, find_commit, git, resolve_commit
from ..git.tree import ledger_files


def look(
    root: Path, base: str, change: Change, runs: Iterable[RunFacts], commit: str | None = None
) -> Repository:
    """`commit` is where the change ends, unless that is the files as they are."""
    return Repository(
        committed_ledger=_committed_ledger(root, change, commit) if commit else (),
        policy_edit_merged_in=_merged_before(root, base, change),
        since_revert=since_revert(root, change, runs),
    )


def since_revert(root: Path, change: Change, runs: Iterable[RunFacts]) -> tuple[str, ...] | None:
    """Whether the change has landed since one of these runs reviewed it. If so, the commits from there on."""
    bases = {run.output.base for run in runs if run.output and run.output.id == change.id} - {change.base}
    for old in bases if change.base and change.edits else ():
        if old and find_commit(root, old) and (commit := _landing(root, f"{old}..{change.base}", change)):
            return (
                commit,
                *git(root, "rev-list", "--ancestry-path", f"{commit}..{change.base}", "--").split(),
            )
    return None


def _landing(root: Path, commits: str, change: Change) -> str | None:
    """The latest commit that made all of the change, or undid it all."""
    edits, path = {*change.edits}, f":(literal){change.edits[0].path}"
    for commit in git(root, "rev-list", "--first-parent", commits, "--", path).split():
        if not (parent := find_commit(root, f"{commit}^")):
            continue
        made = changes.change(root, parent, commit=commit).edits
        if {edit.path for edit in edits} <= {edit.path for edit in made} and (
            edits <= {*made} or edits <= {*changes.change(root, commit, commit=parent).edits}
        ):
            return commit
    return None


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
