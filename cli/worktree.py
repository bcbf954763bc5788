"""The code around the working folder, as the commands and the MCP server see it."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from ..observers import git
from ..schemas.errors import UsageError
from .options import ledger_file

EDITED = (
    "the files here are not those of the generator's last output, so `gate --worktree` will fail. "
    "Undo the changes, or have them recorded and evaluated."
)


def current_revision() -> str | None:
    """The git tree of the files as they are now, or None outside a repository."""
    return revision_beside(ledger_file())


def revision_beside(ledger: Path | None) -> str | None:
    root = git.repository_root(Path.cwd())
    return git.worktree_revision(root, ledger) if root else None


def named_revision(name: str) -> str:
    """The tree of a commit, which is what checks and gates compare. Any other name stays as it is."""
    with suppress(UsageError):
        if root := git.repository_root(Path.cwd()):
            return git.commit_revision(root, name, ledger_file())
    return name


def with_revision(output: dict[str, Any], seen: str | None) -> dict[str, Any]:
    """A generator's output with the tree that was seen, which outranks any that the generator names."""
    claimed = output.get("revision")
    if seen is None or claimed == seen:
        return output
    return {**output, "revision": seen} | ({"claimed_revision": claimed} if claimed else {})
