"""Runs a loop's checks, and records how each ended with the tree that it ran on."""

import os
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from ...errors import LedgerError, UsageError
from ...formats import globs
from ...ledger.clerk import Clerk
from ...ledger.entry import Receipt
from ...ledger.write.clock import new_id
from ...projections.loops import reads
from ...projections.policy.model import FILE, Policy
from ...schemas.names import check_name
from .. import command as commands
from .. import git, recording
from ..git.changes import as_text
from ..recording import given
from .steps import run_for, tree_at

Streams = tuple[IO[bytes] | None, IO[bytes] | None]
_MAX_IGNORED = 20
_CHANGED = (
    "files changed while the check ran, so it does not support the code as it is now. "
    "Run it again. If it writes files of its own, add them to .gitignore (see `git status`)."
)


@dataclass(frozen=True, slots=True)
class CheckResult:
    """A check that was run and recorded. `data` is its event's, and `output` the end of what it printed."""

    run: str
    name: str
    exit_code: int
    receipt: Receipt
    data: dict[str, Any]
    output: str = ""
    problem: str | None = None
    """Why the command could not be started."""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Ended:
    """A check that has run, and is yet to be recorded."""

    run: str
    folder: Path
    data: dict[str, Any]
    event_id: str
    ran: commands.Ran | None
    warnings: tuple[str, ...]


def run_checks(
    clerk: Clerk,
    folder: Path,
    name: str | None = None,
    command: Sequence[str] = (),
    *,
    run: str | None = None,
    event_id: str | None = None,
    out: IO[bytes] | None = None,
    err: IO[bytes] | None = None,
) -> Iterator[CheckResult]:
    """Runs `command` under `name`. Without a command, it runs the policy's check of that name, or all."""
    for ended in execute(clerk, folder, name, command, run, event_id, (out, err), takes_input=False):
        yield record(clerk, ended)


def execute(
    clerk: Clerk,
    folder: Path,
    name: str | None,
    command: Sequence[str],
    run: str | None,
    event_id: str | None,
    streams: Streams,
    *,
    takes_input: bool,
) -> Iterator[Ended]:
    """The first half of `run_checks`, for a face that reports a command's end even if the ledger fails."""
    if command:
        _refuse_mistakes(name, command)
    run = run_for(clerk, folder, run, None, event_id)
    policy = clerk.read(
        reads.loop_context, run=run
    ).policy  # a mistyped run is found out before the command runs
    chosen = {name or "": tuple(command)} if command else _required(policy, name)
    root = git.repository_root(folder)
    place = folder if command or root is None else root
    for each, words in chosen.items():
        key = f"{event_id}/{each}" if event_id and name is None else event_id
        subject = given(
            name=each,
            command=[*map(as_text, words)],
            folder=_inside(root, place),
            revision=tree_at(clerk, place),
        )
        ran, data = None, _first_try(clerk, key, subject)
        if data is None:
            ignored = _ignored(root, policy) if root else None
            env = commands.without_token() if policy.is_set else None
            ran = commands.run(words, *streams, place, takes_input=takes_input, env=env)
            data = subject | _outcome(ran) | given(git_ignored=ignored or None)
        yield Ended(run, place, data, key or new_id(), ran, tuple(_warnings(policy, data)))


def record(clerk: Clerk, ended: Ended) -> CheckResult:
    data, ran, warnings = ended.data, ended.ran, ended.warnings
    receipt = recording.record(clerk, "check.executed", ended.run, data, ended.event_id)
    with suppress(LedgerError, OSError):  # the check is recorded, and its result has to stand
        if "revision" in data and tree_at(clerk, ended.folder) != data["revision"]:
            warnings += (_CHANGED,)
    output, problem = (ran.tail, ran.problem) if ran else ("", None)
    return CheckResult(ended.run, data["name"], data["exit_code"], receipt, data, output, problem, warnings)


def _required(policy: Policy, name: str | None) -> dict[str, tuple[str, ...]]:
    required = policy.checks
    if required and (name is None or name in required):
        return required if name is None else {name: required[name]}
    known = (
        f"The policy's checks are {', '.join(required)}"
        if required
        else f"This run has no checks from {FILE}"
    )
    raise UsageError(f"give a command, as in: loop check {name or 'tests'} -- pytest -q. {known}.")


def _refuse_mistakes(name: str | None, command: Sequence[str]) -> None:
    if name is None or isinstance(command, str):
        raise UsageError("a command needs a name for its check, and is a list of words")
    check_name(name, "the check's name")
    if not command[0].strip():
        raise UsageError("the command is empty; give it after --")
    if len(command) == 1 and len(command[0].split()) > 1 and not shutil.which(command[0]):
        raise UsageError("the command is one quoted word. Leave out the quotes, or use -- sh -c '...'")


def _first_try(clerk: Clerk, event_id: str | None, subject: dict[str, Any]) -> dict[str, Any] | None:
    """What was recorded under this id, if it is this very command on this very code."""
    earlier = clerk.read(reads.recorded_check, event_id=event_id) if event_id else None
    keys = ("name", "command", "folder", "revision")
    return earlier if earlier and all(earlier.get(key) == subject.get(key) for key in keys) else None


def _outcome(ran: commands.Ran) -> dict[str, Any]:
    from ...projections.wording.command_output import doubt

    return given(
        exit_code=ran.exit_code,
        duration_seconds=ran.duration_seconds,
        output_digest=ran.output_digest,
        output_doubt=None if ran.exit_code else doubt(ran.tail),
    )


def _ignored(root: Path, policy: Policy) -> list[str]:
    """Files that the policy protects by name and git ignores. Whole ignored folders hold libraries' own."""
    patterns = [pattern for pattern in policy.review.protected if not pattern.endswith("*")]
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    paths = git.git(root, "ls-files", *options).split("\0")[:-1] if patterns else []
    files = (as_text(path) for path in paths if not path.endswith("/"))
    return [path for path in files if any(globs.names_file(pattern, path) for pattern in patterns)][
        :_MAX_IGNORED
    ]


def _warnings(policy: Policy, data: dict[str, Any]) -> Iterator[str]:
    wanted = policy.checks.get(data["name"])
    if wanted and (tuple(data["command"]) != wanted or "folder" in data):
        yield (
            f"this proves nothing: the policy's check {data['name']} is `{shlex.join(wanted)}`, at the "
            f"top of the repository. Run `evidence-ledger loop check {shlex.quote(data['name'])}`."
        )
    if wanted and "git_ignored" in data:
        yield f"this proves nothing: git ignores the protected {', '.join(data['git_ignored'])}."
    if policy.is_set and "output_doubt" in data:
        yield f"it exited with 0, but its output says: {data['output_doubt']}"


def _inside(root: Path | None, folder: Path) -> str | None:
    """The same command may test less in another folder."""
    here = folder.resolve()
    return as_text(Path(os.path.relpath(here, root)).as_posix()) if root and root != here else None
