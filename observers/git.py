"""Names code by its git tree, so that a working folder and a commit with the same files get the same name."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ..schemas.errors import UsageError

DEFAULT_LEDGER = "evidence.db"
_LEDGER_SUFFIXES = ("", "-wal", "-shm", "-journal", "-lock", "-turnstile")
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_LITERAL_PATHSPECS")


def git(folder: Path, *arguments: str, env: Mapping[str, str] | None = None) -> str:
    """Runs git in `folder`, whatever repository a surrounding git hook has pointed the environment at."""
    inherited = {name: value for name, value in os.environ.items() if name not in _LOCATING}
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments],
            env={**inherited, "LC_ALL": "C", **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except FileNotFoundError:
        raise UsageError("git is not installed") from None
    if done.returncode:
        raise UsageError(f"git failed in {folder}: {os.fsdecode(done.stderr).strip()[-500:]}")
    return os.fsdecode(done.stdout).removesuffix("\n")


def repository_root(folder: Path) -> Path | None:
    """The top of the working tree that holds `folder`, if one does."""
    folder = folder.resolve()
    if not any((parent / ".git").exists() for parent in (folder, *folder.parents)):
        return None
    return Path(git(folder, "rev-parse", "--show-toplevel"))


def worktree_revision(root: Path, ledger: Path | None = None) -> str:
    """The tree of the files as they are now: uncommitted and untracked ones too, but not ignored ones."""
    with _private_index(root) as env:
        index = Path(root, git(root, "rev-parse", "--git-path", "index"))
        if index.exists():
            shutil.copy2(index, env["GIT_INDEX_FILE"])  # its times spare git from reading unchanged files
            _distrust_flags(root, env)
        ours = _ledger_files(root, ledger)
        git(root, "add", "--all", "--", ".", *(f":(exclude,glob){_escaped(path)}" for path in ours), env=env)
        return _tree_without(root, ours, env)


def commit_revision(root: Path, commit: str, ledger: Path | None = None) -> str:
    """The tree of a commit, named as `worktree_revision` names a checkout of it."""
    with _private_index(root) as env:
        git(root, "read-tree", resolve_commit(root, commit), env=env)
        return _tree_without(root, _ledger_files(root, ledger), env)


def resolve_commit(root: Path, commit: str) -> str:
    try:
        return git(root, "rev-parse", "--verify", "--end-of-options", f"{commit}^{{commit}}")
    except UsageError:
        raise UsageError(f"{commit!r} is not a commit in {root}") from None


@contextmanager
def _private_index(root: Path) -> Iterator[dict[str, str]]:
    """An index and an object store of our own, so that nothing is written to the user's `.git`."""
    objects = Path(root, git(root, "rev-parse", "--git-path", "objects"))
    with tempfile.TemporaryDirectory(prefix="evidence-ledger-") as scratch:
        Path(scratch, "objects/info").mkdir(parents=True)
        Path(scratch, "objects/info/alternates").write_bytes(os.fsencode(objects) + b"\n")
        yield {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_OBJECT_DIRECTORY": f"{scratch}/objects"}


def _distrust_flags(root: Path, env: Mapping[str, str]) -> None:
    """Edits to a file marked assume-unchanged or skip-worktree would otherwise go unseen."""
    listed = git(root, "ls-files", "-v", "-z", env=env).split("\0")
    hidden = [line[2:] for line in listed if line and (line[0].islower() or line[0] == "S")]
    for start in range(0, len(hidden), 200):
        paths = hidden[start : start + 200]
        git(root, "update-index", "--no-assume-unchanged", "--", *paths, env=env)
        if present := [path for path in paths if os.path.lexists(root / path)]:  # the rest is sparse
            git(root, "update-index", "--no-skip-worktree", "--", *present, env=env)


def _ledger_files(root: Path, ledger: Path | None) -> list[str]:
    names = {DEFAULT_LEDGER}
    if ledger and ledger.resolve().is_relative_to(root.resolve()):
        names.add(ledger.resolve().relative_to(root.resolve()).as_posix())
    return [name + suffix for name in sorted(names) for suffix in _LEDGER_SUFFIXES]


def _escaped(path: str) -> str:
    """A glob for just this path. As a plain name, git would complain when the file is ignored too."""
    return "".join(f"\\{character}" for character in path).replace("\\/", "/")


def _tree_without(root: Path, paths: list[str], env: Mapping[str, str]) -> str:
    git(root, "update-index", "--force-remove", "--", *paths, env=env)
    return git(root, "write-tree", env=env)
