"""Finds the work that a turn has left on other branches, in the stash, and in worktrees that no session owns.

Another session owns the worktree where it last worked. A remote's branch counts only if the reflog shows that
this turn made its last commit.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ...errors import UsageError
from ...projections.loops.stops.turns import Note, Start
from .. import git
from ..git import moves
from ..git.moves import Moves
from ..git.tree import commit_revision, worktree_revision
from ..home import Checkout
from . import notes

_LOCAL = "refs/heads/"


class Leftover(NamedTuple):
    """The change from `base` to `commit`, or else to the files in `root`."""

    place: str
    root: Path
    base: str | None
    commit: str | None
    is_certain: bool
    """The stash, or a worktree that was there before the turn, may hold a person's edits."""
    is_stash: bool = False


def unowned(checkout: Checkout, session: str, ledger: Path | None) -> dict[str, Start]:
    """The worktrees that a turn which begins now answers for, by folder."""
    others = _other_worktrees(checkout)
    owned = _owned(others, notes.of_others(checkout, session)) if others else set()
    found = {str(checkout.root): moves.start(checkout.root, ledger)}
    for root in (root for root in others if root not in owned):
        with suppress(UsageError):  # a worktree where git fails must not turn the guard off in this one
            found[str(root)] = moves.start(root, ledger)
    return found


class Elsewhere:
    """One look at the rest of the repository, for the turn of `note`."""

    def __init__(self, checkout: Checkout, note: Note, ledger: Path | None) -> None:
        self._checkout, self._note, self._ledger = checkout, note, ledger

    @cached_property
    def moves(self) -> Moves:
        """How `HEAD` has moved in the agent's own worktree."""
        return Moves(self._checkout.root, self._note.start, self._known)

    @cached_property
    def leftovers(self) -> list[Leftover]:
        """All that `HEAD` here does not contain. It may still be proven, exempt, or copied to these files."""
        found: list[Leftover] = []
        for root in (root for root in self._worktrees if root not in self._owned):
            with suppress(UsageError):
                found += filter(None, [self._in_worktree(root)])
        tips = moves.branches(self._checkout.root)
        return [*found, *self._on_branches(tips), *self._in_the_stash(tips)]

    def _in_worktree(self, root: Path) -> Leftover | None:
        before, tree = self._note.worktrees.get(str(root)), worktree_revision(root, self._ledger)
        if before and before.tree == tree:
            return None
        there = Moves(root, before or Start("", None), self._known)
        own = there.own_commits(there.head, self.moves.head)
        is_clean = there.head and commit_revision(root, there.head, self._ledger) == tree
        if not own and (is_clean or (before and there.only_head_moved(self._ledger))):
            return None
        is_certain = before is None or before is next(iter(self._note.worktrees.values()))
        return Leftover(
            f"the worktree {root}", root, there.head and there.before(there.head, own), None, is_certain
        )

    def _in_the_stash(self, tips: dict[str, str]) -> Iterator[Leftover]:
        """All worktrees share it, so an entry is another session's if it was made on that one's branch."""
        root, old = self._checkout.root, {*self._note.refs.values()}
        for name, tip in tips.items():
            is_new = name.startswith(f"{moves.STASH}@") and tip not in old
            if is_new and moves.stashed_on(root, tip) not in map(_branch, self._owned):
                yield Leftover(name.removeprefix("refs/"), root, None, tip, False, is_stash=True)

    def _on_branches(self, tips: dict[str, str]) -> Iterator[Leftover]:
        root = self._checkout.root
        moved = {
            name.split("/", 2)[2]: tip
            for name, tip in tips.items()
            if tip != self._note.refs.get(name)
            and (name.startswith(_LOCAL) or self._is_only_pushed(name, tips))
        }
        checked_out = {_head(other) for other in self._worktrees} if moved else set()
        for name, tip in moved.items():
            if tip not in checked_out and (own := self.moves.own_commits(tip, self.moves.head)):
                yield Leftover(f"the branch {name}", root, self.moves.before(tip, own), tip, True)

    def _is_only_pushed(self, remote: str, tips: dict[str, str]) -> bool:
        """A local branch of that name with work of this turn speaks for it, as after an amended commit."""
        name = remote.split("/", 3)[-1]
        is_pushed = name != "HEAD" and tips[remote] in self.moves.made
        return is_pushed and not self.moves.own_commits(tips.get(_LOCAL + name))

    @cached_property
    def _known(self) -> set[str]:
        """The commits that were there before the turn, or are another session's."""
        note = self._note
        heads = [start.head for start in note.worktrees.values()]
        heads += (other.last_head for other, at in self._others if at >= note.at)
        known = {*note.refs.values(), *filter(None, heads)}
        for root in self._owned:
            with suppress(UsageError):
                known |= moves.visited(root)
        return known

    @cached_property
    def _worktrees(self) -> list[Path]:
        return _other_worktrees(self._checkout)

    @cached_property
    def _others(self) -> list[tuple[Note, float]]:
        return notes.of_others(self._checkout, self._note.session)

    @cached_property
    def _owned(self) -> set[Path]:
        return _owned(self._worktrees, self._others) if self._worktrees else set()


def _owned(worktrees: list[Path], others: list[tuple[Note, float]]) -> set[Path]:
    """A session owns the worktree where it last worked, but not a later one in the same folder."""
    last = {note.root: at for note, at in sorted(others, key=lambda each: each[1])}
    return {root for root in worktrees if str(root) in last and last[str(root)] >= _made_at(root)}


def _head(root: Path) -> str | None:
    with suppress(UsageError):
        return git.find_commit(root, "HEAD")
    return None


def _branch(root: Path) -> str | None:
    with suppress(UsageError):
        return git.git(root, "symbolic-ref", "--quiet", "HEAD", searches=True)
    return None


def _made_at(root: Path) -> float:
    link = root / ".git"
    return link.stat().st_mtime if link.is_file() else 0


def _other_worktrees(checkout: Checkout) -> list[Path]:
    """By the files that gitrepository-layout(5) describes. One whose folder is gone does not count."""
    shared = checkout.shared
    links = (
        path.parent / os.fsdecode(path.read_bytes()).strip() for path in shared.glob("worktrees/*/gitdir")
    )
    roots = {
        link.parent.resolve() for link in (shared, *links) if link.name == ".git" and os.path.exists(link)
    }
    return sorted(roots - {checkout.root})
