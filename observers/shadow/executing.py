"""Records an execution of sealed tests: one that is observed on a commit, or one that ran elsewhere."""

import glob
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from ...errors import UsageError, cannot
from ...formats.files import StrPath
from ...ledger.clerk import Clerk
from ...ledger.entry import Receipt
from ...ledger.write.uploads import Attachments
from ...projections.shadow import reads
from ...projections.shadow.seals import SealMatch
from ...projections.shadow.splitting import as_events, in_parts
from ...projections.shadow.status import ShadowStatus
from ...projections.shadow.verdict import UNSOUND
from .. import git, recording
from ..git.tree import commit_revision, worktree_revision
from .runs import implementers_root, shadow_run, verdict_on
from .seal import Seal, read_seal

_DAY = 86_400


@dataclass(frozen=True, slots=True)
class Validated:
    """An execution that was recorded. `shadow` is None for a token that may only append."""

    run: str
    receipt: Receipt
    commit: str | None
    sound: bool
    """The tests ran under an unbroken seal, whatever their score."""
    broken: tuple[str, ...]
    """How this execution found a seal broken."""
    shadow: ShadowStatus | None


def validate_commit(
    clerk: Clerk,
    folders: Sequence[StrPath],
    command: Sequence[str] = (),
    *,
    runner: str | None = None,
    sandbox: bool = False,
    reports: Sequence[str] = (),
    commit: str | None = None,
    into: StrPath | None = None,
    timeout: float = 600,
    log: StrPath | None = None,
    opened: Sequence[StrPath] = (),
    repo: StrPath = ".",
    run: str | None = None,
    event_id: str | None = None,
    attachments: Attachments | None = None,
) -> Validated:
    """Runs each sealed folder on a commit, in a workspace of its own. `opened` are reports of open tests."""
    from ..runners.presets import runner_named
    from .control import weakest
    from .sandbox import NAME, Sandbox
    from .trial import Validation
    from .validation import observe

    if not 0 < timeout <= 30 * _DAY:
        raise UsageError(f"--timeout takes seconds, above 0 and up to 30 days, not {timeout:g}")
    if not folders:
        raise UsageError("give the folder of at least one sealed suite")
    root, ledger = implementers_root(Path(repo)), clerk.file
    commit, open_tests = git.resolve_commit(root, commit or _clean_head(root, ledger)), _results(opened)
    secrets = [*map(Path, folders), *(ledger.parent.glob(f"{glob.escape(ledger.name)}*") if ledger else ())]
    preset, confined = runner_named(runner) if runner else None, Sandbox(root, secrets) if sandbox else None
    how = Validation(root, commit, preset, command, reports, Path(into) if into else None, timeout, confined)
    found = {}
    with _log(log, root) as stream:
        run = shadow_run(clerk, "tests.executed", run, event_id)
        seals, matches, broken = _checked(clerk, run, folders)
        for suite, seal in seals.items():
            found[suite] = observe(how, seal, matches[suite], stream)
            if found[suite].was_committed:
                broken += [_flag(clerk, run, f"the commit {commit[:12]} holds a copy of the suite {suite}")]
    if own := [case.as_sent() for one in found.values() for case in one.own]:
        open_tests = [*(open_tests or ()), *own]
    control = weakest(one.control for one in found.values())
    exposed = any(seal.folder.is_relative_to(root) for seal in seals.values())
    data = recording.given(
        sealed=[
            case.as_sent() | {"suite": suite} for suite, one in found.items() for case in one.report.cases
        ],
        open=open_tests,
        hashes={suite: seal.digest for suite, seal in seals.items()},
        workspace_isolation="legacy" if exposed else "strict",
        revision=commit_revision(root, commit, ledger),
        not_executed=next(filter(None, (one.report.not_executed for one in found.values())), None),
        observed=recording.given(
            commit=commit,
            command=list(command),
            runner=runner and runner.lower(),
            control=control and recording.given(**control._asdict()),
            sandbox=NAME if sandbox else None,
            interpreter=", ".join(dict.fromkeys(filter(None, (one.interpreter for one in found.values()))))
            or None,
        ),
    )
    ran = "not_executed" not in data and (control is None or control.result != "failed")
    return _recorded(clerk, run, data, event_id, attachments, commit, broken, ran)


def record_results(
    clerk: Clerk,
    paths: Sequence[StrPath],
    *,
    folders: Sequence[StrPath] = (),
    commit: str | None = None,
    revision: str | None = None,
    isolation: str | None = None,
    opened: Sequence[StrPath] = (),
    repo: StrPath = ".",
    run: str | None = None,
    event_id: str | None = None,
    attachments: Attachments | None = None,
) -> Validated:
    """The reports are one execution, of the code that `commit` or else `revision` names."""
    from ...projections.shadow.readers.detect import read_reports
    from .control import SUFFIXES
    from .gaps import gap
    from .secrecy import Secrets

    if commit:
        revision = commit_revision(implementers_root(Path(repo)), commit, clerk.file)
    report, open_tests = read_reports(paths), _results(opened)
    run = shadow_run(clerk, "tests.executed", run, event_id, may_start=not folders)
    seals, matches, broken = _checked(clerk, run, folders)
    # Results of a named revision may be one shard of several.
    unlisted = (seal for suite, seal in seals.items() if not (revision or matches[suite].listed))
    gaps = (gap(report.cases, seal.texts(SUFFIXES), {}, is_listed=False) for seal in unlisted)
    trouble = report.not_executed or next(filter(None, gaps), None)
    cases = map(Secrets(seals.values()).kept_from, report.cases)
    home = {"suite": next(iter(seals))} if len(seals) == 1 else {}
    data = recording.given(
        sealed=[home | case.as_sent() for case in cases],
        open=open_tests,
        hashes={suite: seal.digest for suite, seal in seals.items()} or None,
        workspace_isolation=isolation,
        revision=revision,
        not_executed=trouble,
    )
    return _recorded(clerk, run, data, event_id, attachments, commit, broken, not trouble)


def _recorded(
    clerk: Clerk,
    run: str,
    data: dict[str, Any],
    event_id: str | None,
    attachments: Attachments | None,
    commit: str | None,
    broken: list[str],
    ran: bool,
) -> Validated:
    events = list(as_events(in_parts(data), run, event_id))
    if len(events) == 1:
        receipt = clerk.append(events[0], attachments)
    elif attachments:
        raise UsageError("these results are too large for one event, so nothing can be attached to them")
    else:
        *_, receipt = clerk.append_all(enumerate(events, 1), "part {}")
    verdict = verdict_on(clerk, run)
    codes = {reason.code for reason in verdict.advisory_reasons} if verdict else set()
    sound = ran and not broken and codes.isdisjoint(UNSOUND)
    return Validated(run, receipt, commit, sound, tuple(broken), verdict)


def _clean_head(root: Path, ledger: Path | None) -> str:
    """A first score is for good, so it must not go to old code by mistake."""
    if commit_revision(root, "HEAD", ledger) != worktree_revision(root, ledger):
        raise UsageError(
            "only a commit is tested, and the files differ from HEAD (see `git status`). "
            "Commit them, have git ignore them, or pass --commit HEAD."
        )
    return "HEAD"


def _checked(
    clerk: Clerk, run: str, folders: Iterable[StrPath]
) -> tuple[dict[str, Seal], dict[str, SealMatch], list[str]]:
    """Each folder and its seal by the suite's name, and any break, which is recorded at once."""
    seals: dict[str, Seal] = {}
    matches, notes = {}, []
    for seal in (read_seal(Path(folder)) for folder in folders):
        try:
            found = clerk.read(reads.match_seal, run=run, digest=seal.digest, files=seal.files)
        except UsageError as error:
            raise type(error)(f"{seal.folder}: {error}") from None
        if found.suite in seals:
            raise UsageError(
                f"{seals[found.suite].folder} and {seal.folder} are both the suite {found.suite}"
            )
        seals[found.suite], matches[found.suite] = seal, found
        notes += [f"in the suite {found.suite}, {', '.join(found.changes)}"] if found.changes else []
    return seals, matches, [_flag(clerk, run, "; ".join(notes))] if notes else []


def _flag(clerk: Clerk, run: str, note: str) -> str:
    recording.record(clerk, "seal.broken", run, {"note": note})
    return note


def _results(paths: Sequence[StrPath]) -> list[dict[str, Any]] | None:
    from ...projections.shadow.readers.detect import read_reports

    return [case.as_sent() for case in read_reports(paths).cases] if paths else None


def _log(path: StrPath | None, root: Path) -> AbstractContextManager[IO[bytes] | None]:
    if path is None:
        return nullcontext()
    if Path(path).resolve().is_relative_to(root):
        raise UsageError(
            "the log quotes the sealed tests, so it cannot go inside the implementer's repository"
        )
    with cannot(f"write {path}"):
        return Path(path).open("ab")
