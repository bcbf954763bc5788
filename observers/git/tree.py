"""Names code by its git tree, so that a working folder and a commit with the same files get the same name.

Nothing is written to the repository: its index and objects are only read.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import find_commit, git, is_checkout, resolve_commit

DEFAULT_LEDGER = "evidence.db"
_LEDGER_SUFFIXES = ("", "-wal", "-shm", "-journal", "-lock", "-turnstile")
_GITLINK = "160000"
_BYTECODE = ":(exclude,glob)**/__pycache__/*.pyc"  # running Python tests would otherwise change the code
_SETTINGS = (
    # These would let an edit go unseen.
    *("core.fsmonitor=false", "core.untrackedCache=false", "core.ignoreStat=false"),
    *("core.trustctime=true", "core.checkStat=default", "core.sparseCheckout=false", "index.sparse=false"),
    # These would write to the repository, run its hooks, or refuse a file.
    *("core.splitIndex=false", f"core.hooksPath={os.devnull}", "core.safecrlf=false"),
)


def worktree_revision(root: Path, ledger: Path | None = None) -> str:
    """The tree of the files as they are now: uncommitted and untracked ones too, but not ignored ones."""
    with Index.of(root) as index:
        return index.tree_of_files(ledger)


def commit_revision(root: Path, commit: str, ledger: Path | None = None) -> str:
    """The tree of a commit, named as `worktree_revision` names a checkout of it."""
    with Index.of(root) as index:
        return index.tree_of_commit(resolve_commit(root, commit), ledger)


class Index:
    """An index and an object store of our own, which borrows the repository's objects."""

    def __init__(self, root: Path, scratch: Path) -> None:
        self._root, self.folder = root, scratch
        self.env = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_OBJECT_DIRECTORY": f"{scratch}/objects"}

    @classmethod
    @contextmanager
    def of(cls, root: Path) -> Iterator["Index"]:
        objects = root.absolute() / git(root, "rev-parse", "--git-path", "objects")
        with tempfile.TemporaryDirectory(prefix="evidence-ledger-") as scratch:
            Path(scratch, ".gitignore").write_text("*")  # the temporary folder may lie in the repository
            Path(scratch, "objects/info").mkdir(parents=True)
            Path(scratch, "objects/info/alternates").write_bytes(os.fsencode(objects) + b"\n")
            yield cls(root, Path(scratch))

    def git(self, *arguments: str, stdin: str = "") -> str:
        settings = (word for setting in _SETTINGS for word in ("-c", setting))
        return git(self._root, *settings, *arguments, env=self.env, stdin=stdin)

    def tree_of_files(self, ledger: Path | None) -> str:
        """It has to be the first use of this index."""
        root = self._root
        self.copy_users()
        ours = ledger_files(root, ledger)
        submodules, untracked = self.repositories()
        tracked = [path for path in submodules if is_checkout(root / path)]
        # A large ledger takes seconds to read. Git refuses to exclude what it would not add anyway.
        self.remove(ours)
        inside = tuple(f"{path}/" for path in submodules)
        seen = [path for path in self.not_ignored(ours) if not path.startswith(inside)]
        apart = [f":(exclude,literal){path}" for path in (*seen, *untracked)]
        self.git("add", "--all", "--", ".", _BYTECODE, *apart)
        for path in (*tracked, *(path for path in untracked if not _is_worktree_of(root, root / path))):
            link = _link(root / path, ledger)
            self.git("update-index", "--add", "--replace", "--cacheinfo", _GITLINK, link, path)
        return self.git("write-tree")

    def tree_of_commit(self, commit: str | None, ledger: Path | None) -> str:
        """None stands for the time before the first commit."""
        self.git("read-tree", commit or "--empty")
        self.remove(ledger_files(self._root, ledger))
        return self.git("write-tree")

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

    def repositories(self) -> tuple[list[str], list[str]]:
        """The submodules, and the untracked checkouts inside this one."""
        links = (line.partition("\t")[2] for line in self._files("--stage") if line.startswith(_GITLINK))
        others = (path[:-1] for path in self._files("--others", "--exclude-standard") if path.endswith("/"))
        return list(dict.fromkeys(links)), list(others)

    def remove(self, paths: list[str]) -> None:
        self._update("--force-remove", paths)

    def not_ignored(self, paths: list[str]) -> list[str]:
        asked = "".join(f"./{path}\0" for path in paths)
        ignored = git(self._root, "check-ignore", "--no-index", "-z", "--stdin", stdin=asked, searches=True)
        return [path for path in paths if f"./{path}" not in ignored.split("\0")]

    def _files(self, *options: str) -> list[str]:
        return self.git("ls-files", "-z", *options).split("\0")[:-1]

    def _update(self, option: str, paths: list[str]) -> None:
        if paths:
            self.git("update-index", option, "-z", "--stdin", stdin="\0".join(paths) + "\0")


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
    return [name + suffix for name in sorted(names) for suffix in _LEDGER_SUFFIXES]
