"""Names code by its git tree, so that a working folder and a commit with the same files get the same name.

Nothing is written to the repository: its index and objects are only read.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import UsageError
from ..home import DEFAULT_LEDGER, SIDE_FILES
from . import SUBMODULE, find_commit, git, is_checkout, large, resolve_commit

_BYTECODE = ":(exclude,glob)**/__pycache__/*.pyc"  # running Python tests would otherwise change the code
_SETTINGS = (
    # These would let an edit go unseen.
    *("core.fsmonitor=false", "core.untrackedCache=false", "core.ignoreStat=false"),
    *("core.trustctime=true", "core.checkStat=default", "core.sparseCheckout=false", "index.sparse=false"),
    # These would write to the repository, run its hooks, or refuse a file.
    *("core.splitIndex=false", f"core.hooksPath={os.devnull}", "core.safecrlf=false"),
    f"core.bigFileThreshold={large.BINARY_FROM}",
)
_UNCOMPRESSED = ("-c", "core.looseCompression=0", "-c", "pack.compression=0")
_NO_FETCHING = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}  # an older git knows only the second


@dataclass
class _Look:
    scratch: Path
    ids: large.KnownIds
    stores: dict[Path, Path] = field(default_factory=dict)
    """Ours, by the repository's that it borrows from."""
    seen: dict[tuple[Path, Path | None], tuple[str, Path]] = field(default_factory=dict)
    """By worktree and ledger: the tree of the files, and an index of it."""


_look: ContextVar[_Look | None] = ContextVar("look", default=None)


@contextmanager
def one_look(scratch: Path, large_ids: Path) -> Iterator[None]:
    """For a hook. Each worktree's files are read once, nothing is fetched, and all goes in `scratch`."""
    before = {name: os.environ.get(name) for name in _NO_FETCHING}
    os.environ.update(_NO_FETCHING)
    token = _look.set(_Look(scratch, large.KnownIds(large_ids)))
    try:
        yield
    finally:
        _look.reset(token)
        for name, value in before.items():
            del os.environ[name]
            os.environ.update({} if value is None else {name: value})


def worktree_revision(root: Path, ledger: Path | None = None) -> str:
    """The tree of the files as they are now: uncommitted and untracked ones too, but not ignored ones."""
    if (look := _look.get()) and (root, ledger) in look.seen:
        return look.seen[root, ledger][0]
    with Index.of(root) as index:
        return index.tree_of_files(ledger)


def commit_revision(root: Path, commit: str, ledger: Path | None = None) -> str:
    """The tree of a commit, named as `worktree_revision` names a checkout of it."""
    with Index.of(root) as index:
        return index.tree_of_commit(resolve_commit(root, commit), ledger)


class Index:
    """An index and an object store of our own, which borrows the repository's objects."""

    def __init__(self, root: Path, scratch: Path, objects: Path) -> None:
        self._root, self.folder, self._objects = root, scratch, objects
        self.env = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_OBJECT_DIRECTORY": str(objects)}

    @classmethod
    @contextmanager
    def of(cls, root: Path) -> Iterator["Index"]:
        theirs, look = (root / git(root, "rev-parse", "--git-path", "objects")).resolve(), _look.get()
        within = look.scratch if look else None
        # A git that was killed may still be writing here, and that is no reason to lose an answer.
        with tempfile.TemporaryDirectory(
            prefix="evidence-ledger-", dir=within, ignore_cleanup_errors=True
        ) as scratch:
            objects = Path(scratch, "objects")
            if look:
                objects = look.stores.setdefault(theirs, look.scratch / f"objects-{len(look.stores)}")
            # The temporary folder may lie in the repository.
            (objects.parent / ".gitignore").write_text("*")
            (objects / "info").mkdir(parents=True, exist_ok=True)
            (objects / "info/alternates").write_bytes(os.fsencode(theirs) + b"\n")
            yield cls(root, Path(scratch), objects)

    def git(self, *arguments: str, stdin: str = "") -> str:
        own = f"lfs.storage={self.folder}/lfs"  # its filter keeps a copy of each file that it is shown
        settings = (word for setting in (*_SETTINGS, own) for word in ("-c", setting))
        return git(self._root, *settings, *arguments, env=self.env, stdin=stdin)

    def tree_of_files(self, ledger: Path | None) -> str:
        """It has to be the first use of this index."""
        look, key, index = _look.get(), (self._root, ledger), self.env["GIT_INDEX_FILE"]
        if look and key in look.seen:
            shutil.copy2(look.seen[key][1], index)
            return look.seen[key][0]
        self._add_files(ledger, look.ids if look else large.KnownIds())
        tree = self.write_tree()
        if look:
            look.seen[key] = tree, Path(shutil.copy2(index, look.scratch / f"index-{len(look.seen)}"))
        return tree

    def tree_of_commit(self, commit: str | None, ledger: Path | None) -> str:
        """None stands for the time before the first commit."""
        self.git("read-tree", commit or "--empty")
        self.remove(ledger_files(self._root, ledger))
        return self.write_tree()

    def write_tree(self) -> str:
        return self.git("write-tree", "--missing-ok")  # a partial clone would fetch every file that it lacks

    def copy_users(self) -> None:
        """Starts from the user's index: it says what is tracked, and its times spare reading every file."""
        theirs = self._root / git(self._root, "rev-parse", "--git-path", "index")
        if not theirs.exists():
            return
        shutil.copy2(theirs, self.env["GIT_INDEX_FILE"])  # git compares the files' times with its own
        # Edits to a file marked assume-unchanged or skip-worktree would go unseen.
        flagged = [(line[0], line[2:]) for line in self._files("-v") if line[0] != "H"]
        self._update("--no-assume-unchanged", [path for flag, path in flagged if flag in "hs"])
        skipped = [path for flag, path in flagged if flag in "Ss"]
        if (
            skipped
            and git(self._root, "config", "--type=bool", "--default=no", "core.sparseCheckout") == "true"
        ):
            skipped = [path for path in skipped if os.path.lexists(self._root / path)]
        self._update("--no-skip-worktree", skipped)

    def remove(self, paths: list[str]) -> None:
        self._update("--force-remove", paths)

    def not_ignored(self, paths: list[str]) -> list[str]:
        asked = "".join(f"./{path}\0" for path in paths)
        ignored = git(self._root, "check-ignore", "--no-index", "-z", "--stdin", stdin=asked, searches=True)
        return [path for path in paths if f"./{path}" not in ignored.split("\0")]

    def _add_files(self, ledger: Path | None, ids: large.KnownIds) -> None:
        root = self._root
        self.copy_users()
        ours = ledger_files(root, ledger)
        links = (line.partition("\t")[2] for line in self._files("--stage") if line.startswith(SUBMODULE))
        submodules = list(dict.fromkeys(links))
        # A large ledger takes seconds to read. Git refuses to exclude what it would not add anyway.
        self.remove(ours)
        inside = tuple(f"{path}/" for path in submodules)
        left_out = [path for path in self.not_ignored(ours) if not path.startswith(inside)]
        others = self._files("--others", "--exclude-standard", *_all_but(left_out))
        nested = [path[:-1] for path in others if path.endswith("/")]
        entries = large.stand_in(root, others, self._objects, ids)
        entries |= self._add(_all_but([*left_out, *nested, *entries]))
        tracked = [path for path in submodules if is_checkout(root / path)]
        for path in (*tracked, *(path for path in nested if not _is_worktree_of(root, root / path))):
            entries[path] = SUBMODULE, _link(root / path, ledger)
        self._update("--index-info", [f"{mode} {name}\t{path}" for path, (mode, name) in entries.items()])

    def _add(self, paths: list[str]) -> dict[str, tuple[str, str]]:
        """It returns an entry for each file that cannot be read, which changes when the file does."""
        try:
            self.git(*_UNCOMPRESSED, "add", "--all", "--ignore-errors", *paths)
            return {}
        except UsageError:
            left = self._files("--modified", "--others", "--exclude-standard", *paths)
            files = [path for path in left if not os.path.isdir(self._root / path)]
            if not files or any(large.can_read(self._root / path) for path in files):
                raise
        return {path: ("100644", self._unreadable(self._root / path)) for path in files}

    def _unreadable(self, path: Path) -> str:
        said = "This file cannot be read."
        with suppress(OSError):  # its folder may be closed too
            said += f" It has {(status := path.lstat()).st_size} bytes, from the time {status.st_mtime_ns}."
        return self.git("hash-object", "-w", "--stdin", stdin=f"{said}\n")

    def _files(self, *options: str) -> list[str]:
        return self.git("ls-files", "-z", *options).split("\0")[:-1]

    def _update(self, option: str, paths: list[str]) -> None:
        if paths:
            source = () if option == "--index-info" else ("--stdin",)
            self.git("update-index", "-z", option, *source, stdin="\0".join(paths) + "\0")


def _all_but(paths: list[str]) -> list[str]:
    return ["--", ".", _BYTECODE, *(f":(exclude,literal){path}" for path in paths)]


def _link(nested: Path, ledger: Path | None) -> str:
    """A clean submodule counts as its commit. Git alone would miss the edits in one that is not clean."""
    files = worktree_revision(nested, ledger)
    head = find_commit(nested, "HEAD")
    return head if head and commit_revision(nested, head, ledger) == files else files


def _is_worktree_of(root: Path, nested: Path) -> bool:
    """Agent tools put linked worktrees inside the main one. They hold another agent's work."""
    first, second = (top / git(top, "rev-parse", "--git-common-dir") for top in (root, nested))
    return first.resolve() == second.resolve()


def ledger_files(root: Path, ledger: Path | None) -> list[str]:
    names = {DEFAULT_LEDGER}
    if ledger and ledger.resolve().is_relative_to(root.resolve()):
        names.add(ledger.resolve().relative_to(root.resolve()).as_posix())
    return [name + suffix for name in sorted(names) for suffix in ("", *SIDE_FILES)]
