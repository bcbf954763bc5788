"""Gathers the facts on a change: from the ledger or a remote, from git, and last from the required checks."""

import sys
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from ...errors import NotFound
from ...ledger.clerk import Clerk
from ...ledger.reads import gates
from ...projections.gate.facts import CheckRun, Facts, Repository, RunFacts
from ...projections.gate.gather import run_facts
from ...projections.gate.judge import judge
from ...projections.gate.request import GateRequest
from ...projections.loops.checks import varying
from ...projections.policy.changes import Change, required_checks
from ...projections.policy.model import PolicyCheck
from ...projections.records import MemoryView
from ..checks import observe
from ..checks.base import BaseRunner, shell
from ..git import changes, git, policies, refuse_old
from ..git.tree import ledger_files
from . import left

_BASE_SECONDS = 3600


def gather(
    clerk: Clerk,
    folder: Path,
    asked: GateRequest,
    base: str,
    run: str | None,
    remote: str | None,
    setup: str | None,
    github: bool = False,
) -> tuple[GateRequest, Facts]:
    """The request with its change and its policy, which never comes from the checkout, and the facts."""
    root, commit = changes.root_for_base(folder), None if remote is None else "HEAD"
    refuse_old()
    # A ledger's files are left out of a change. A pull request could link `evidence.db` to any of its own.
    ledger = None if commit else clerk.file
    change = changes.change(root, changes.merge_base(root, base), ledger, commit, with_substance=True)
    request = replace(asked, policy=asked.policy or policies.in_commit(root, base), change=change)
    if request.policy is None:
        return request, Facts((RunFacts(run or ""),), repository=Repository(base_without_policy=base))

    source = source_of(clerk, root, remote, run)
    if github:
        from ..github import event
        from ..github.covers import Pulls

        pulls = Pulls(root, remote)
        source = pulls.added_to(source, event.pulls(pulls.api, root, base), request.policy, base)
    facts = left.with_sum(root, request, source, into=base, ledger=ledger)
    if commit:
        seen = Repository(
            uncommitted=tuple(changes.uncommitted(root)),
            committed_ledger=committed_ledger(root, change.base, commit),
        )
        facts = replace(facts, repository=seen)
    # Code that the evidence does not clear is never run.
    checks = required_checks(request.policy, change) if request.checks == "run" else {}
    if checks and judge(replace(request, checks="ignored"), facts):
        facts = _with_checks(facts, root, checks, change, ledger, setup)
    return request, facts


def committed_ledger(root: Path, base: str | None, commit: str) -> tuple[str, ...]:
    """The files of a ledger that the change commits, which no review sees."""
    compared = ("diff-tree", "-r", "--name-only", "--diff-filter=d", base or "", commit, "--")
    return tuple(git(root, *compared, *ledger_files(root, None)).split())


def source_of(clerk: Clerk, root: Path, remote: str | None, run: str | None = None) -> left.FactSource:
    if remote is None:
        return partial(_in_ledger, clerk, run)
    from .published import Published

    return Published(root, remote).facts


def _in_ledger(clerk: Clerk, run: str | None, request: GateRequest, marks: tuple[str, ...]) -> Facts:
    try:
        return clerk.read(gates.facts, request=request, run=run, marks=marks)
    except NotFound:
        if run is not None or clerk.file is None or clerk.file.exists():
            raise
        return Facts((run_facts(MemoryView(), "", request),), has_ledger=False)  # a change may need no run


def _with_checks(
    facts: Facts,
    root: Path,
    checks: dict[str, PolicyCheck],
    change: Change,
    ledger: Path | None,
    setup: str | None,
) -> Facts:
    """The commands are the policy's, and no run's.

    The base comes first, and its results stay in this process, so the change's code has no say in which tests
    fail there. A second run, after the change's, tells only which words of a name or a failure vary.
    """
    stream = sys.stderr.buffer  # standard output is the verdict's
    script = shell(setup) if setup and setup.strip() else ()
    tested = {name: check for name, check in checks.items() if observe.has_tests(check)}
    base = BaseRunner(root, change, _BASE_SECONDS, stream, ledger, script)
    before = base.results(tested) if tested else {}
    if script and (exit_code := observe.run_for_exit_code(script, root, (stream, stream)).exit_code):
        return replace(facts, setup_exit_code=exit_code)
    found = {}
    for name, check in checks.items():
        run = observe.run(root, check, (stream, stream), base=before.get(name))
        now, is_set_up = run.results, bool(script)
        if now and varying.may_vary(before[name], now):
            before[name], now = varying.steadied(before[name], base.again(name, check), now)
        tests = observe.compared(check, now, before[name], change, is_set_up=is_set_up) if now else None
        found[name] = CheckRun(run.ran.exit_code, run.ran.problem, observe.doubt_of(run.ran, tests), tests)
    return replace(facts, checks=found)
