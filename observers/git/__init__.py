"""Runs git, and finds repositories and commits."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from ...errors import UsageError

_LOCATING = {
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"),
    *("GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"),
    "GIT_DIFF_OPTS",
}
Environment = Mapping[str, str]
NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
SUBMODULE = "160000"
"""The mode of its entry in a tree."""
OLDEST = (2, 33)
"""The first release with `rev-list --no-commit-header`."""


def git(
    folder: Path,
    *arguments: str,
    env: Environment | None = None,
    stdin: str = "",
    searches: bool = False,
    whole: bool = False,
) -> str:
    """Runs git in `folder`, whatever repository a surrounding git hook has pointed the environment at.

    A command that `searches` exits 1 when it finds nothing, which is no failure. Only `whole` output
    keeps its last line break.
    """
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments],
            env=environment(env),
            input=os.fsencode(stdin),
            capture_output=True,
        )
    except FileNotFoundError:
        raise UsageError("git is not installed") from None
    if done.returncode and not (searches and done.returncode == 1):
        if arguments != ("version",):
            refuse_old()  # an old one answers an option that it lacks with its usage text
        raise UsageError(f"git failed in {folder}: {os.fsdecode(done.stderr).strip()[-500:]}")
    return os.fsdecode(done.stdout).removesuffix("" if whole else "\n")


def refuse_old() -> None:
    found = re.search(r"(\d+)\.(\d+)", git(Path(os.sep), "version"))
    if found and (int(found[1]), int(found[2])) < OLDEST:
        raise UsageError(f"this is git {found[0]}. Install git {OLDEST[0]}.{OLDEST[1]} or later.")


def refuse_shallow(root: Path, problem: str) -> None:
    """Blames a problem on the clone, if that lacks part of the history."""
    if git(root, "rev-parse", "--is-shallow-repository") == "true":
        step = "Fetch all of every branch: `fetch-depth: 0` in GitHub Actions, or clone with no --depth"
        raise UsageError(f"{problem}, as this clone is shallow. {step}")


def environment(env: Environment | None = None) -> Environment:
    inherited = {name: value for name, value in os.environ.items() if name not in _LOCATING}
    return {**inherited, "LC_ALL": "C", "GIT_NO_REPLACE_OBJECTS": "1", **(env or {})}


def repository_root(folder: Path) -> Path | None:
    """The top of the working tree that holds `folder`, if one does."""
    return Path(git(folder, "rev-parse", "--show-toplevel")) if checkout_around(folder) else None


def checkout_around(folder: Path) -> Path | None:
    """The nearest folder with a `.git`, found without running git."""
    folder = folder.resolve()
    return next((parent for parent in (folder, *folder.parents) if is_checkout(parent)), None)


def named_commit(folder: Path, name: str) -> tuple[Path, str] | None:
    """The repository and the commit that a revision names. None if it is a name of the user's own."""
    root = repository_root(folder) if shutil.which("git") else None
    if root and (commit := find_commit(root, name)):
        return root, commit
    if re.fullmatch(r"(HEAD|@)([~^].*)?", name):  # it would name any code at all
        raise UsageError(f"git finds no commit {name} here. Commit first, or name the revision another way.")
    return None


def resolve_commit(root: Path, commit: str) -> str:
    if found := find_commit(root, commit):
        return found
    problem = f"{commit!r} is not a commit in {root}"
    refuse_shallow(root, problem)
    raise UsageError(problem)


def find_commit(root: Path, name: str) -> str | None:
    """None if the name is not a commit's. A failure of git itself is raised."""
    arguments = ("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")
    return git(root, *arguments, searches=True) or None


def untracked(root: Path, *options: str) -> list[str]:
    """The files that git neither tracks nor ignores. `options` are further ones of `ls-files`."""
    return git(root, "ls-files", "-z", "--others", "--exclude-standard", *options).split("\0")[:-1]


def ignored(root: Path) -> list[str]:
    """The files that git ignores. A folder that it ignores whole is given once, and ends with a slash."""
    return untracked(root, "--ignored", "--directory")


def is_checkout(folder: Path) -> bool:
    return (folder / ".git").is_file() or (folder / ".git/HEAD").exists()
