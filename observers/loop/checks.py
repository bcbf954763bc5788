"""Runs a loop's checks, and records how each ended with the tree that it ran on."""

import os
import shlex
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from ...errors import LedgerError, UsageError
from ...formats import globs
from ...ledger.clerk import Clerk
from ...ledger.entry import Receipt
from ...ledger.write.clock import new_id
from ...ledger.write.uploads import Attachments
from ...projections.loops import reads
from ...projections.loops.checks import comparison, questions
from ...projections.loops.checks.comparison import SuiteComparison, SuiteResults
from ...projections.loops.reads import LoopContext
from ...projections.policy.changes import Change, questionable, required_checks
from ...projections.policy.model import FILE, Policy, PolicyCheck
from ...schemas.names import check_name
from .. import attached, credentials, git, recording
from .. import command as commands
from ..checks import observe, saved_results
from ..checks.additions import added_tests
from ..checks.observe import Streams
from ..git import changes
from ..git.changes import as_text
from ..recording import given
from .prepare import prepare
from .steps import folder_of, has_base, run_for, tree_at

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
    failure: str | None = None
    """Why the check has failed, or None if it has passed. Its tests outrank its exit code."""


@dataclass(frozen=True, slots=True)
class FinishedCheck:
    """A check that has run, and is yet to be recorded."""

    run: str
    folder: Path
    data: dict[str, Any]
    event_id: str
    observed: observe.ObservedCheck | None
    """None for a retry, which runs nothing."""
    warnings: tuple[str, ...]
    check: PolicyCheck
    attachments: Attachments
    """The user's. The command may have been meant to write one."""

    @property
    def failure(self) -> str | None:
        return comparison.failure(self.data["exit_code"], _tests(self.data))


def run_checks(
    clerk: Clerk,
    folder: Path | None,
    name: str | None = None,
    command: Sequence[str] = (),
    *,
    run: str | None = None,
    event_id: str | None = None,
    attachments: Attachments | None = None,
) -> Iterator[CheckResult]:
    """Runs `command` under `name`. Without a command, it runs the policy's check of that name, or all."""
    for ended in execute(
        clerk, folder, name, command, run, event_id, (None, None), takes_input=False, attachments=attachments
    ):
        yield record(clerk, ended)


def execute(
    clerk: Clerk,
    folder: Path | None,
    name: str | None,
    command: Sequence[str],
    run: str | None,
    event_id: str | None,
    streams: Streams,
    *,
    takes_input: bool,
    rerun_base: bool = False,
    attachments: Attachments | None = None,
) -> Iterator[FinishedCheck]:
    """The first half of `run_checks`, for a face that reports a command's end even if the ledger fails."""
    attached.refuse_taken(attachments, ("output", "report"))
    if command:
        _refuse_mistakes(name, command)
    run = run_for(clerk, folder, run, None, event_id)
    context = clerk.read(reads.loop_context, run=run)  # a mistyped run is found out before the command runs
    in_git, folder = folder_of(context, folder), folder or Path()
    policy, root = context.policy, in_git and git.repository_root(in_git)
    top = root or folder
    # Before the checks are chosen, since those go by the files that are edited.
    prepared = [*prepare(clerk, root, run, context, streams)] if root and policy.prepare else []
    if command:
        asked, wanted = PolicyCheck(tuple(command), folder=_inside(root, folder)), policy.check(name or "")
        chosen = {name or "": wanted if wanted and wanted.is_run_by(asked.run, asked.folder) else asked}
    else:
        chosen = _required(policy, name, lambda: _change(clerk, root, context))
    for each, check in chosen.items():
        key = f"{event_id}/{each}" if event_id and name is None else event_id
        is_required = check == policy.check(each)
        change = _change(clerk, root, context) if is_required and observe.has_tests(check) else None
        revision = change.tree if change else tree_at(clerk, root)
        words = [*map(as_text, check.run if is_required else credentials.masked_words(check.run))]
        subject = given(name=each, command=words, folder=check.folder, revision=revision)
        observed, data = None, _first_try(clerk, key, subject)
        if data is None:
            ignored = _ignored(root, policy) if root else None
            before, ledger = None, clerk.file
            if change:
                observed, before = saved_results.run_with_base(
                    top, change, each, check, streams, ledger, afresh=rerun_base, run=run
                )
            elif is_required:
                observed = observe.run(top, check, streams, takes_input=takes_input)
            else:
                env = commands.without_token() if policy.is_set else None
                observed = observe.ObservedCheck(
                    commands.run(command, *streams, folder, takes_input=takes_input, env=env)
                )
            data = subject | given(git_ignored=ignored or None)
            if change and before and observed.results:
                data |= _compared(top, ledger, change, policy, check, before, observed.results)
            data |= _outcome(observed.ran, _tests(data))
        warnings, prepared = (*prepared, *_warnings(policy, data)), []
        yield FinishedCheck(run, top, data, key or new_id(), observed, warnings, check, attachments or {})


def record(clerk: Clerk, ended: FinishedCheck) -> CheckResult:
    data, observed, warnings = ended.data, ended.observed, ended.warnings
    there = {
        name: it for name, it in ended.attachments.items() if isinstance(it, bytes) or os.path.exists(it)
    }
    warnings += tuple(
        f"{name} is not attached: there is no such file." for name in ended.attachments if name not in there
    )
    all_kept = attached.beside(there, **_evidence(observed)) if observed else there
    receipt = recording.record(clerk, "check.executed", ended.run, data, ended.event_id, None, all_kept)
    with suppress(LedgerError, OSError):  # the check is recorded, and its result has to stand
        if "revision" in data and tree_at(clerk, ended.folder) != data["revision"]:
            warnings += (_CHANGED,)
        elif observed and observed.results and "tests" in data and "git_ignored" not in data:
            saved_results.offer(ended.folder, data["revision"], ended.check, observed.results)
    output, problem = (observed.ran.tail, observed.ran.problem) if observed else ("", None)
    name, exit_code = data["name"], data["exit_code"]
    return CheckResult(ended.run, name, exit_code, receipt, data, output, problem, warnings, ended.failure)


def _evidence(observed: observe.ObservedCheck) -> dict[str, bytes]:
    """A runner may write hundreds of reports, so they are kept as one."""
    output = b"".join(stream.kept() for stream in observed.ran.streams)
    return {
        "output": output,
        "report": attached.kept(b"\n".join(observed.reports), attached.MAX_LARGE),
    }


def _required(
    policy: Policy, name: str | None, change: Callable[[], Change | None]
) -> dict[str, PolicyCheck]:
    checks = policy.all_checks()
    if name in checks:
        return {name: checks[name]}
    if checks and name is None:
        return required_checks(policy, change()) if any(it.paths for it in checks.values()) else checks
    known = (
        f"The policy's checks are {', '.join(checks)}" if checks else f"This run has no checks from {FILE}"
    )
    raise UsageError(f"give a command, as in: loop check {name or 'tests'} -- pytest -q. {known}.")


def _change(clerk: Clerk, root: Path | None, context: LoopContext) -> Change | None:
    """The change that an output would record now."""
    if not (root and has_base(root, context)):
        return None
    base = changes.moved(root, changes.Base(context.checkout.base, context.checkout.follows))
    return changes.change(root, base, clerk.file)


def _compared(
    root: Path,
    ledger: Path | None,
    change: Change,
    policy: Policy,
    check: PolicyCheck,
    before: SuiteResults,
    now: SuiteResults,
) -> dict[str, Any]:
    if (tests := observe.compared(check, now, before, change, is_set_up=False)) is None:
        return {}
    added = added_tests(root, change, questionable(policy, change), before, now, ledger)
    digests = [edit.digest for edit in added]
    # Through JSON, as the data of a retry comes.
    sent = msgspec.json.decode(msgspec.json.encode(tests))
    return given(tests=sent, change_id=change.id, added_tests=digests or None)


def _tests(data: dict[str, Any]) -> SuiteComparison | None:
    return msgspec.convert(data["tests"], SuiteComparison) if "tests" in data else None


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


def _outcome(ran: commands.CommandResult, tests: SuiteComparison | None) -> dict[str, Any]:
    doubt = observe.doubt_of(ran, tests)
    return given(
        exit_code=ran.exit_code,
        duration_seconds=ran.duration_seconds,
        output_digest=ran.output_digest,
        output_doubt=doubt and credentials.masked(doubt),
    )


def _ignored(root: Path, policy: Policy) -> list[str]:
    """Files that the policy protects by name and git ignores. Whole ignored folders hold libraries' own."""
    patterns = [pattern for pattern in policy.review.protected if not pattern.endswith("*")]
    paths = git.ignored(root) if patterns else []
    files = (as_text(path) for path in paths if not path.endswith("/"))
    return [path for path in files if any(globs.names_file(pattern, path) for pattern in patterns)][
        :_MAX_IGNORED
    ]


def _warnings(policy: Policy, data: dict[str, Any]) -> Iterator[str]:
    name, wanted, tests = data["name"], policy.check(data["name"]), _tests(data)
    if wanted and not wanted.is_run_by(data["command"], data.get("folder")):
        where = f"in {wanted.folder}" if wanted.folder else "at the top of the repository"
        yield (
            f"this proves nothing: the policy's check {name} is `{shlex.join(wanted.run)}`, {where}. "
            f"Run `evidence-ledger loop check {shlex.quote(name)}`."
        )
    if wanted and "git_ignored" in data:
        yield f"this proves nothing: git ignores the protected {', '.join(data['git_ignored'])}."
    asked = questions.question(name, data["exit_code"], tests, data.get("output_doubt"))
    if asked and policy.is_set:
        yield f"{asked.summary} That is a finding, until a reviewer settles it."
    yield from (note.message for note in questions.notes(name, tests))


def _inside(root: Path | None, folder: Path) -> str | None:
    """The same command may test less in another folder."""
    here = folder.resolve()
    return as_text(Path(os.path.relpath(here, root)).as_posix()) if root and root != here else None
