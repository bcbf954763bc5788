"""The code around the working folder, for the ledger that the command names."""

from pathlib import Path

from ..observers import git
from ..observers.git.tree import commit_revision
from .ledgers import ledger_file


def named_revision(name: str) -> str:
    """The tree of a commit, which is what checks and gates compare. Any other name stays as it is."""
    found = git.named_commit(Path.cwd(), name)
    return commit_revision(*found, ledger_file()) if found else name
