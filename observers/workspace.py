"""A disposable copy of a commit, and a command run in it that leaves nothing behind."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ..errors import UsageError
from .command import startable
from .git import NO_HOOKS, SUBMODULE, git
from .processes import end, interruptible, stops_deferred

_NOT_INHERITED = ("EVIDENCE_LEDGER", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "OLDPWD")
_MARK = "SEALED_WORKSPACE"


class Workspace:
    """`tree` holds the commit's files and no `.git`. `scratch` is around it, and goes when it goes."""

    def __init__(self, scratch: Path, tree: Path) -> None:
        self.scratch, self.tree = scratch, tree

    def check_out(self, root: Path, commit: str, into: Path | None = None) -> None:
        """Through an index of our own, so that the repository is only read."""
        into = into or self.tree
        into.mkdir(parents=True, exist_ok=True)
        env = {"GIT_INDEX_FILE": str(self.scratch / "index")}
        settings = ("core.splitIndex", "core.sparseCheckout", "core.fsmonitor")
        plainly = (*NO_HOOKS, *(x for s in settings for x in ("-c", f"{s}=false")))
        git(root, *plainly, "read-tree", commit, env=env)
        git(root, *plainly, f"--work-tree={into}", "checkout-index", "--all", "--force", env=env)
        for line in git(root, *plainly, "ls-files", "--stage", "-z", env=env).split("\0"):
            details, _, path = line.partition("\t")
            if details.startswith(SUBMODULE) and (root / path / ".git").exists():
                self.check_out(root / path, details.split()[1], into / path)

    def environment(self, folder: Path) -> dict[str, str]:
        """For a command that starts in `folder`."""
        (self.scratch / "tmp").mkdir(exist_ok=True)
        env = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}
        return env | {"PWD": str(folder), "TMPDIR": str(self.scratch / "tmp"), _MARK: str(self.tree)}

    def run(
        self,
        command: Sequence[str],
        folder: Path,
        env: dict[str, str],
        seconds: float,
        out: IO[bytes],
        err: IO[bytes],
    ) -> int | None:
        """The exit code, or None if time ran out. Whatever it left running is then ended."""
        process = None
        try:
            with stops_deferred():
                process = _started(command, folder, env, out, err)
            return process.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        finally:
            with stops_deferred():
                if process:
                    end(process, f"{_MARK}={self.tree}")


@contextmanager
def disposable(root: Path, commit: str, place: str = "tree") -> Iterator[Workspace]:
    """A workspace outside `root`, with the files at `place` in it. It is removed however the block ends."""
    if Path(tempfile.gettempdir()).resolve().is_relative_to(root.resolve()):
        raise UsageError(
            "the temporary folder lies inside the implementer's repository. Set TMPDIR elsewhere."
        )
    with interruptible():
        scratch = tempfile.TemporaryDirectory(prefix="sealed-")
        try:
            folder = Path(scratch.name).resolve()
            workspace = Workspace(folder, folder / place)
            workspace.check_out(root, commit)
            yield workspace
        finally:
            with stops_deferred():
                scratch.cleanup()


def _started(
    command: Sequence[str], folder: Path, env: dict[str, str], out: IO[bytes], err: IO[bytes]
) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            startable(command),
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
    except OSError as error:
        where = "It runs in a copy of the commit, so give the full path of anything that is not committed."
        raise UsageError(f"cannot run {command[0]}: {error.strerror}. {where}") from None
