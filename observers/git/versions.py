"""Versions of files, for the replay of reviews: their merges, and those that the base has had.

Code that was reviewed and then rebased, or never committed, is in no clone. A review has only its hash.
"""

import subprocess
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from ...projections.gate.left import FileVersions
from ...projections.policy.changes import ABSENT, Change, ReplayedEdit, steps
from ...projections.policy.model import FILE
from . import changes, environment, find_commit, git
from .tree import Index

_MAX_PATHSPECS = 200
_MAX_COMPARED = 20


class Moved(NamedTuple):
    """One commit took a file from one version to another."""

    commit: str
    parent: str
    path: str
    old: str
    new: str


def history(root: Path, paths: Collection[str], *commits: str) -> Iterator[Moved]:
    """What the commits that `rev-list` selects did to these files, each against its first parent."""
    # A name that was not UTF-8 is spelled with backslashes, and would match nothing.
    is_plain = len(paths) <= _MAX_PATHSPECS and not any("\\" in path for path in paths)
    named = [f":(literal){path}" for path in paths if is_plain]
    listed = git(root, "rev-list", *commits, "--", *named).split() if paths else []
    if not listed:
        return
    lines = git(root, "rev-list", "--no-walk=unsorted", "--parents", "--stdin", stdin="\n".join(listed))
    parents = {ids[0]: ids[1] for ids in map(str.split, lines.splitlines()) if len(ids) > 1}
    asked = "".join(f"{commit} {parent}\n" for commit, parent in parents.items())
    options = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none", "--stdin")
    fields, commit = iter(git(root, "diff-tree", *options, "--", *named, stdin=asked).split("\0")), ""
    for field in fields:
        if not field.startswith(":"):
            commit = field
        elif (path := changes.as_text(next(fields))) in paths:
            yield Moved(commit, parents[commit], path, *changes.versions_of(field))


def renames(root: Path, old: str, new: str) -> Iterator[tuple[str, str, str]]:
    """Each file that git finds renamed between two commits: its old name and version, and its new name."""
    options = ("-r", "-z", "--raw", "--no-abbrev", "--find-renames", "--diff-filter=R")
    fields = [*map(changes.as_text, git(root, "diff-tree", *options, old, new).split("\0")[:-1])]
    for what, before, after in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        yield before, changes.versions_of(what)[0], after


class GitFiles(FileVersions):
    """For one change, which is to be merged into the commit `into`, if that is not its base.

    What it merges goes to a scratch store, which lasts as long as `stack`.
    """

    def __init__(
        self, root: Path, change: Change, ledger: Path | None, stack: ExitStack, into: str | None = None
    ) -> None:
        self._root, self._change, self._ledger, self._stack = root, change, ledger, stack
        self._into, self._new_names = into, cache(self._renames)
        self._own = {step.path: step for step in steps(change)}
        self._contents: dict[str, Path] = {}
        self._lines, self._made_by = cache(self._merged_lines), cache(self._digests)

    @cached_property
    def index(self) -> Index:
        index = self._stack.enter_context(Index.of(self._root))
        if index.git("cat-file", "--batch-check", stdin=f"{self._change.tree}\n").endswith(" missing"):
            index.tree_of_files(self._ledger)
        return index

    def on_base(self, step: ReplayedEdit) -> str:
        return self._base.get(step.path, ABSENT)

    def has(self, version: str) -> bool:
        return version == ABSENT or self._content(version) is not None

    def merged(self, step: ReplayedEdit, onto: str, guess: str) -> str | None:
        if not self.has(step.new):  # taking the base's later edits out of the result brings it back
            self._merge(onto, step.old, guess)
        return self._merge(step.old, onto, step.new)

    def renamed(self, since: str | None, path: str) -> str:
        return self._new_names(since).get(path, path)

    def landed(self, since: str | None, steps: Sequence[ReplayedEdit]) -> set[str]:
        base, by_path = self._change.base, {step.path: step for step in steps}
        if not (base and steps):
            return set()
        if since == base:
            found = set[str]()
        elif since and find_commit(self._root, since):
            found = self._had(by_path, self._moves(by_path, base, f"^{since}"))
        else:  # the review may be of any age, so it takes a commit that made the very edit
            found = self._made(by_path, self._moves(by_path, base))
        # A branch that was squashed and reverted still leaves its base where it always did.
        later = self._moves(by_path, self._into, f"^{base}") if self._into and self._into != base else []
        now = {move.path: move.new for move in later}
        again = (
            path
            for path in self._had(by_path, later)
            if self._applied(by_path[path], now[path]) not in (None, now[path])
        )
        return found.union(again)

    def distance(self, version: str, other: str) -> int | None:
        if not (self.has(version) and self.has(other)):
            return None
        contents = (self._content(each) for each in (version, other))
        one, two = (Counter(path.read_bytes().splitlines() if path else ()) for path in contents)
        return (one - two).total() + (two - one).total()

    def _renames(self, since: str | None) -> dict[str, str]:
        if not (since and self._change.base and find_commit(self._root, since)):
            return {}
        return {before: after for before, _, after in renames(self._root, since, self._change.base)}

    def _moves(self, paths: Collection[str], *commits: str) -> list[Moved]:
        return list(history(self._root, paths, "--first-parent", "--reverse", *commits))

    def _had(self, steps: Mapping[str, ReplayedEdit], moves: Sequence[Moved]) -> set[str]:
        """The files that held their step's edit after one of these commits, be it among other edits."""
        found = {move.path for move in moves if move.new == steps[move.path].new}
        for move in moves:
            if move.path not in found and self._holds(steps[move.path], move):
                found.add(move.path)
        return found

    def _made(self, steps: Mapping[str, ReplayedEdit], moves: Sequence[Moved]) -> set[str]:
        """Hunks cost a diff of each commit. So only the latest are compared, and all that edit the policy."""
        found = set()
        for age, move in enumerate(reversed(moves)):
            step = steps[move.path]
            alike = {(it.old, it.new) for it in (step, self._own.get(move.path, step))}
            is_compared = age < _MAX_COMPARED or move.path == FILE
            if (move.old, move.new) in alike or (
                is_compared and step.digest in self._made_by(move.parent, move.commit)
            ):
                found.add(move.path)
        return found

    def _holds(self, step: ReplayedEdit, move: Moved) -> bool:
        applied = self._applied(step, move.new)
        if self.has(step.old) and self.has(step.new):
            return applied == move.new
        return step.digest in self._made_by(move.parent, move.commit)

    def _applied(self, step: ReplayedEdit, onto: str) -> str | None:
        if own := self._own.get(step.path):
            self.merged(step, own.old, own.new)  # which may bring back the reviewed version
        return self._merge(step.old, onto, step.new)

    def _digests(self, parent: str, commit: str) -> set[str]:
        old, new = self.index.git("rev-parse", f"{parent}^{{tree}}", f"{commit}^{{tree}}").split()
        return {edit.digest for edit in changes.between(self.index, {parent: old}, new)[parent].edits}

    def _merge(self, old: str, ours: str, theirs: str) -> str | None:
        if whole := _one_side(old, ours, theirs):
            return whole[0]
        if not all(each.startswith("100") for each in (old, ours, theirs)):
            return None  # a link, a submodule or a deleted file has no lines to merge
        modes, blobs = zip(*(each.split() for each in (old, ours, theirs)), strict=True)
        mode = _one_side(*modes)
        paths = () if _one_side(*blobs) else (*filter(None, map(self._content, (ours, old, theirs))),)
        blob = self._lines(*paths) if len(paths) == 3 else _one_side(*blobs)
        return f"{mode[0]} {blob[0]}" if mode and blob else None

    def _merged_lines(self, *paths: Path) -> tuple[str, ...]:
        result = self.index.folder / "merged"
        # Git counts the conflicts in its exit code, and refuses binary files with another.
        if not self._git_into(result, "merge-file", "--quiet", "--stdout", *map(str, paths)):
            return ()
        return (self.index.git("hash-object", "-w", "--no-filters", str(result)),)

    def _content(self, version: str) -> Path | None:
        if (blob := version.partition(" ")[2]) and blob not in self._contents:
            path = self.index.folder / blob
            if self._git_into(path, "cat-file", "blob", blob):
                self._contents[blob] = path
        return self._contents.get(blob)

    def _git_into(self, path: Path, *arguments: str) -> bool:
        """Whether it succeeded. What it prints may be large, so that goes to a file."""
        command, env = ["git", "-C", str(self._root), *arguments], environment(self.index.env)
        with path.open("wb") as output:
            return not subprocess.run(command, env=env, stdout=output, stderr=subprocess.DEVNULL).returncode

    @cached_property
    def _base(self) -> dict[str, str]:
        base = self._change.base
        entries = git(self._root, "ls-tree", "-r", "-z", "--full-tree", base).split("\0")[:-1] if base else []
        parts = (entry.split("\t", 1) for entry in entries)
        return {changes.as_text(path): " ".join(what.split()[::2]) for what, path in parts}


def _one_side(old: str, ours: str, theirs: str) -> tuple[str, ...]:
    """The result where at most one side changed it, or both alike. Otherwise nothing."""
    return (ours,) if theirs in (old, ours) else (theirs,) if ours == old else ()
