"""Gathers what a gate brings from outside the log: a policy, and the change that git shows."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from ...errors import NotFound, Reason, UsageError
from ...formats.files import StrPath
from ...ledger.clerk import Clerk
from ...ledger.reads import gates, runs
from ...projections.gate.judge import Gate, Options, judge, no_policy
from ...projections.gate.request import NO_TERMS, Terms
from ...projections.records import MemoryView

_NO_LEDGER = Reason("gate.no_evidence", "there is no ledger here. For pushed evidence, add --remote origin.")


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
    **options: Unpack[Options],
) -> Gate:
    """With `remote`, the evidence is what was pushed there, and the ledger is not looked at."""
    if base is None and (remote is not None or run_checks):
        raise UsageError("--remote and --run-checks judge a change, so they need --base REF")
    if setup and not run_checks:
        raise UsageError("--setup prepares for the checks, so it needs --run-checks")
    if remote is not None and run is not None:
        raise UsageError("--remote finds the runs by the code. Leave out --run and EVIDENCE_LEDGER_RUN.")
    # A ledger's files are left out of a change. A pull request could link `evidence.db` to any of its own.
    ledger = None if "://" in clerk.location or remote is not None else Path(clerk.location)
    commit = None if remote is None else "HEAD"
    terms = terms_of(folder, ledger, policy=policy, base=base, allow=allow, deny=deny, commit=commit)
    if base is not None and terms.policy is None:
        return Gate(run or "", False, (no_policy(base),), (), (), None, None)
    if terms == NO_TERMS:
        return clerk.read(runs.gate, run=run, **options)

    def in_ledger(terms: Terms) -> Gate:
        try:
            return clerk.read(gates.gate_under, run=run, terms=terms, **options)
        except NotFound:
            if run is not None or terms.change is None or ledger is None or ledger.exists():
                raise
            verdict = judge(MemoryView(), "", terms=terms, **options)  # a change may need no run
            return verdict if verdict.passed else replace(verdict, notes=(*verdict.notes, _NO_LEDGER))

    if base is None:
        return in_ledger(terms)
    from . import pull_requests

    return pull_requests.gate(
        folder, base, remote, in_ledger, terms, options, run_checks=run_checks, setup=setup
    )


def terms_of(
    folder: Path,
    ledger: Path | None,
    *,
    policy: StrPath | None = None,
    base: str | None = None,
    allow: Iterable[str] = (),
    deny: Iterable[str] = (),
    commit: str | None = None,
) -> Terms:
    """The policy is the file's, or else that of the commit `base`. It never comes from the checkout."""
    allow, deny = (((codes,) if isinstance(codes, str) else tuple(codes)) for codes in (allow, deny))
    if policy is None and base is None:
        return Terms(allow=allow, deny=deny)
    from ..git import changes, policies

    named = None if policy is None else policies.from_file(policy)
    if base is None:
        return Terms(named, allow=allow, deny=deny)
    root = changes.root_for_base(folder)
    change = changes.change(root, changes.merge_base(root, base), ledger, commit, content_digests=True)
    return Terms(named or policies.in_commit(root, base), change, allow=allow, deny=deny)
