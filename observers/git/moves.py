"""Tells an agent's own commits from those that were there before, or came by a fetch, a pull or a checkout.

No date is looked at, since a commit may bear any. The reflog helps where there is one.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from ...errors import UsageError
from ...projections.loops.stops.turns import Start, own_moves
from . import find_commit, git
from .tree import Index, worktree_revision

STASH = "refs/stash"
_MOVES = 1000


def start(root: Path, ledger: Path | None) -> Start:
    head = find_commit(root, "HEAD")
    return Start(worktree_revision(root, ledger), head, "".join(_reflog(root, 1) if head else ()))


def branches(root: Path) -> dict[str, str]:
    """The commit of each, local or remote, and of each entry of the stash, by its full name."""
    kinds = ("refs/heads", "refs/remotes", STASH)
    listed = git(root, "for-each-ref", "--format=%(refname) %(objectname)", *kinds)
    found = dict(line.split(" ") for line in listed.split("\n") if line)
    if found.pop(STASH, None):
        entries = git(root, "rev-list", "--walk-reflogs", STASH, "--").split()
        found |= {f"{STASH}@{{{number}}}": commit for number, commit in enumerate(entries)}
    return found


def stashed_on(root: Path, stash: str) -> str:
    """The full name of the branch, from a subject such as `WIP on main: …`."""
    subject = git(root, "show", "--no-patch", "--no-show-signature", "--format=%s", stash, "--")
    return "refs/heads/" + subject.partition(":")[0].rpartition(" ")[2]


def visited(root: Path) -> set[str]:
    """The commits that a worktree has had checked out, as far as git remembers."""
    head = find_commit(root, "HEAD")
    return {head, *(line.partition(" ")[0] for line in _reflog(root, _MOVES))} if head else set()


class Moves:
    """What has been committed in a worktree since `start`. The `known` commits are no work of this turn."""

    def __init__(self, root: Path, start: Start, known: Collection[str]) -> None:
        self._root, self._start, self.head = root, start, find_commit(root, "HEAD")
        lines = _reflog(root, _MOVES)[::-1] if self.head else []
        since = lines[lines.index(start.last_move) + 1 :] if start.last_move in lines else lines
        moves = [(commit, why) for commit, _, why in (line.split(" ", 2) for line in since)]
        self.made = own_moves(moves)
        # A pull or a rebase makes commits too, of the work of others.
        self._copied = {commit for commit, why in moves if not why.startswith(("checkout:", "reset:"))}
        self._theirs = [*known, *_fetched(root, has_reflog=bool(lines))]

    def own_commits(self, tip: str | None, besides: str | None = None) -> set[str]:
        """Those that `tip` contains, and `besides` does not."""
        if tip is None or tip == self._start.head:
            return set()
        old = (self._start.head, besides)
        made = self.made and self.made & self._reached(tip, old)
        return made | (self._reached(tip, (*old, *self._theirs)) - self._copied)

    def only_head_moved(self, ledger: Path | None) -> bool:
        """Whether going back to the noted commit, with the uncommitted edits, would give the noted files."""
        head, start = self.head, self._start
        if not head or not start.head or head == start.head or self.own_commits(head):
            return False
        with Index.of(self._root) as index:
            index.tree_of_files(ledger)
            try:
                index.git("read-tree", "-m", "-i", head, start.head)
            except UsageError:  # a file that the move changed has been edited too
                return False
            return index.write_tree() == start.tree

    def before(self, tip: str, own: set[str]) -> str | None:
        """The commit on which the agent's `own` were built."""
        line = git(self._root, "rev-list", "--first-parent", f"--max-count={len(own) + 1}", tip, "--").split()
        return next((commit for commit in line if commit not in own), None)

    def _reached(self, tip: str, without: Iterable[str | None]) -> set[str]:
        asked = "".join([f"{tip}\n", *(f"^{commit}\n" for commit in set(without) if commit)])
        return set(git(self._root, "rev-list", "--ignore-missing", "--stdin", stdin=asked).split())


def _reflog(root: Path, most: int) -> list[str]:
    """Newest first, each as its commit, its time and its subject."""
    form = ("--no-show-signature", "--date=unix", "--format=%H %gd %gs")
    return [*filter(None, git(root, "reflog", "show", *form, f"-n{most}", "HEAD", "--").split("\n"))]


def _fetched(root: Path, *, has_reflog: bool) -> list[str]:
    """What came from a remote. Its branches also hold what the agent pushed, which only a reflog tells."""
    found = []
    with suppress(FileNotFoundError):
        lines = (root / git(root, "rev-parse", "--git-path", "FETCH_HEAD")).read_bytes().splitlines()
        found = [line.partition(b"\t")[0].decode() for line in lines]
    if has_reflog:
        found += git(root, "rev-parse", "--remotes", "--tags").split()
        found += git(root, "rev-list", "--walk-reflogs", "--grep-reflog=^fetch", "--branches", "--").split()
    return found
