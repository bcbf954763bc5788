"""Tells an agent's own work from what was there before, or came by a pull or a checkout."""

from pathlib import Path

from ...errors import UsageError
from ...projections.loops.stops.turns import Note, own_moves
from ...projections.policy.model import FILE
from . import find_commit, git
from .tree import Index

_MOVES = "1000"


def own_commits(root: Path, note: Note, besides: str | None = None) -> set[str]:
    """The commits made in this worktree since the note, without those that `besides` contains."""
    if find_commit(root, "HEAD") is None:
        return set()
    form = ("--no-show-signature", "--date=unix", "--format=%H %gd %gs")
    lines = git(root, "reflog", "show", *form, "-n", _MOVES, "HEAD").split("\n")
    moves = (line.split(" ", 2) for line in reversed(lines) if line)
    made = own_moves((commit, why) for commit, at, why in moves if int(at.rpartition("{")[2][:-1]) >= note.at)
    # Times are in seconds, so the commit that was noted may seem to be among them.
    made -= {note.head}
    if not made:
        return made
    asked = "".join(f"{line}\n" for line in (*made, *(f"^{old}" for old in (note.head, besides) if old)))
    return made & set(git(root, "rev-list", "--ignore-missing", "--stdin", stdin=asked).split())


def first_with_policy(root: Path, base: str | None, head: str | None) -> str | None:
    """The commit after `base` that brought the policy, if `base` has none."""
    if not base or not head or base == head or git(root, "ls-tree", base, "--", FILE):
        return None
    return next(iter(git(root, "rev-list", "--reverse", f"{base}..{head}", "--", FILE).split()), None)


def only_head_moved(root: Path, ledger: Path | None, note: Note) -> bool:
    """Whether going back to the noted commit, with the uncommitted edits, would give the noted files."""
    head = find_commit(root, "HEAD")
    if not head or not note.head or head == note.head or own_commits(root, note):
        return False
    with Index.of(root) as index:
        index.tree_of_files(ledger)
        try:
            index.git("read-tree", "-m", "-i", head, note.head)
        except UsageError:  # a file that the move changed has been edited too
            return False
        return index.git("write-tree") == note.tree
