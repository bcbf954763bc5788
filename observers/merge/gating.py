"""`gate`: makes the request, and hands it to the one who has the facts."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...errors import NotFound, UsageError
from ...formats.arguments import as_tuple
from ...formats.files import StrPath
from ...ledger.clerk import Clerk
from ...ledger.reads import gates
from ...ledger.reads.gates import PostedTerms
from ...ledger.reads.runs import latest_run
from ...projections.gate.judge import Gate, judge
from ...projections.gate.request import GateRequest


def gate(
    clerk: Clerk,
    folder: Path,
    run: str | None,
    *,
    policy: StrPath | None = None,
    base: str | None = None,
    allow: Iterable[str] = (),
    deny: Iterable[str] = (),
    remote: str | None = None,
    run_checks: bool = False,
    setup: str | None = None,
    github: bool = False,
    **options: Any,
) -> Gate:
    """`options` are further fields of a GateRequest. With `remote`, the ledger is not looked at."""
    if base is None and (remote is not None or run_checks or github):
        raise UsageError("--remote, --github and --run-checks judge a change, so they need --base REF")
    if setup and not run_checks:
        raise UsageError("--setup prepares for the checks, so it needs --run-checks")
    if remote is not None and run is not None:
        raise UsageError("--remote finds the runs by the code. Leave out --run and EVIDENCE_LEDGER_RUN.")
    allow, deny = as_tuple(allow), as_tuple(deny)
    named = None
    if policy is not None:
        from ..git import policies

        named = policies.from_file(policy)
    if base is None:  # the ledger has all the facts
        terms = PostedTerms(named, allow=allow, deny=deny)
        return clerk.read(gates.gate, run=run, terms=None if terms == PostedTerms() else terms, **options)
    from .gather import gather  # a plain gate does without git

    asked = GateRequest(named, checks="run" if run_checks else "recorded", allow=allow, deny=deny, **options)
    return judge(*gather(clerk, folder, asked, base, run, remote, setup, github))


def revision_here(clerk: Clerk, folder: Path, run: str | None, base: str | None) -> str:
    """The git tree as it is now. Outside git, it is a hash of the files of the run's last output."""
    from ..loop import attached_files, steps

    context = None
    if base is None:  # a change is in git, whatever the ledger's runs are
        with suppress(NotFound):  # the gate says so itself
            context = steps.context_of(clerk, run or clerk.read(latest_run))
    if tree := steps.tree_at(clerk, steps.folder_of(context, folder)):
        return tree
    if context and context.files:
        return attached_files.revision_now(folder, context.files)
    raise UsageError(
        "--worktree has nothing to compare: the work is not in a git repository, and the run's last "
        "output has no files. Record them with `loop generator --attach PATH`."
    )
