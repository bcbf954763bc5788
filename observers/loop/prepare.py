"""Runs the policy's `[prepare]` commands, so that what is checked and reviewed is what will be committed.

They prove nothing, and are not recorded. Only the files that they leave behind count.
"""

import shlex
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ...errors import Refused
from ...ledger.clerk import Clerk
from ...projections.loops import reads
from ...projections.loops.reads import LoopContext
from .. import command as commands
from .. import git, recording
from ..checks.observe import Streams
from ..git.tree import ledger_files, worktree_revision
from . import steps

_MAX_STAGED_BYTES = 8 << 20
"""A larger untracked file is data, and staging it would copy it into the repository."""
_AGAIN = "[prepare] rewrote files after they were recorded. Record the output again, and have it evaluated."


def prepare(clerk: Clerk, root: Path, run: str, context: LoopContext, streams: Streams) -> Iterator[str]:
    """Yields warnings. An output that nobody has evaluated yet is recorded again, as it now is."""
    first = now = worktree_revision(root, clerk.file)
    for name, command in context.policy.prepare.items():
        with tempfile.TemporaryDirectory(prefix="evidence-ledger-") as scratch:
            staged = _all_staged(root, Path(scratch, "index"), clerk.file)
            ran = commands.run(
                command, *streams, root, takes_input=False, env=commands.without_token() | staged
            )
        if ran.interrupted:
            raise KeyboardInterrupt
        before, now = now, worktree_revision(root, clerk.file)
        if ran.exit_code and before == now:  # pre-commit exits with 1 when it has mended something
            why = ran.problem or f"`{shlex.join(command)[:200]}` exited with {ran.exit_code}"
            yield f"prepare.{name} failed: {why}. If a commit rewrites files, they will need another review."
    if first == context.revision != now and not _recorded_again(clerk, root, run, context):
        yield _AGAIN


def _all_staged(root: Path, index: Path, ledger: Path | None) -> dict[str, str]:
    """The environment for a copy of the index with every edit in it. A commit hook looks only at those."""
    env, theirs = {"GIT_INDEX_FILE": str(index)}, root / git.git(root, "rev-parse", "--git-path", "index")
    if theirs.exists():
        shutil.copy2(theirs, index)
    new = git.untracked(root)
    ours = ledger_files(root, ledger)
    files = (path for path in new if not path.endswith("/") and path not in ours)
    small = "".join(f"{path}\0" for path in files if (root / path).lstat().st_size <= _MAX_STAGED_BYTES)
    quietly = ("-c", "core.splitIndex=false", "-c", "core.safecrlf=false")
    git.git(root, *quietly, "add", "--update", env=env)
    git.git(root, *quietly, "update-index", "--add", "--replace", "-z", "--stdin", env=env, stdin=small)
    return env


def _recorded_again(clerk: Clerk, root: Path, run: str, context: LoopContext) -> bool:
    """In the name of whoever wrote it, and with all that they claimed."""
    if context.awaiting != "evaluator":
        return False
    last = clerk.read(reads.last_output, run=run)
    by = recording.actor(last.actor, last.model, last.family)
    try:
        steps.record_output(clerk, root, last.data, run=run, by=by)
    except Refused:
        return False
    return True
