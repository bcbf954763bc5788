"""What a change commits that no review sees."""

from pathlib import Path

from ..git import git
from ..git.tree import ledger_files


def committed_ledger(root: Path, base: str | None, commit: str) -> tuple[str, ...]:
    compared = ("diff-tree", "-r", "--name-only", "--diff-filter=d", base or "", commit, "--")
    return tuple(git(root, *compared, *ledger_files(root, None)).split())
