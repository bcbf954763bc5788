"""Accounts for each commit of a branch, by the policy that was in force before it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from ...errors import Malformed, Reason, UsageError
from ...ledger.clerk import Clerk
from ...ledger.reads import gates
from ...projections.gate.facts import Facts, Repository, signer_name
from ...projections.gate.judge import Gate, judge
from ...projections.gate.request import GateRequest
from ...projections.policy.changes import Change
from ..git import changes, git, policies
from . import repository
from .published import Published

Cover = Literal["run", "carried", "approved", "exempt", "uncovered"]
Source = Callable[[GateRequest], Facts]

MAX_SPAN = 50
"""The most commits that one run or approval is looked for across."""


@dataclass(frozen=True, slots=True)
class CommitCoverage:
    """`span` is how many consecutive commits were judged as one. `reasons` say why one is uncovered."""

    commit: str
    subject: str
    cover: Cover
    run: str | None = None
    by: str | None = None
    """The key that signed the run, or the person who approved."""
    span: int = 1
    reasons: tuple[Reason, ...] = ()


class _Commit(NamedTuple):
    id: str
    parents: list[str]
    subject: str


def coverage(clerk: Clerk, folder: Path, commits: str, remote: str | None) -> list[CommitCoverage]:
    """The first-parent commits of a range such as `v1..main`, oldest first."""
    root = changes.root_for_base(folder)
    line = list(_first_parents(root, commits))
    branch = _Branch(root, line, _source(clerk, root, remote))
    found = [_covered(commit, branch.judge(index, index)) for index, commit in enumerate(line)]
    for index in reversed(range(len(line))):
        if span := next((each for each in _spans(line, found, index) if branch.is_proven(*each)), None):
            first, last = branch.narrowest(*span)
            for each in range(first, last + 1):
                if found[each].cover in ("uncovered", "exempt"):
                    found[each] = _covered(line[each], branch.judge(first, last), last - first + 1)
    return found


class _Branch:
    """Judges the commits from one index to another as a single change."""

    def __init__(self, root: Path, line: list[_Commit], source: Source) -> None:
        self._root, self._line, self._source = root, line, source
        self._policy = cache(partial(policies.in_commit, root))
        self._change = lru_cache(MAX_SPAN**2)(self._diff)
        self.judge = lru_cache(MAX_SPAN)(self._verdict)

    def is_proven(self, first: int, last: int) -> bool:
        """Being exempt will not do, since a commit and its revert add up to nothing."""
        verdict = self.judge(first, last)
        return verdict.passed and verdict.basis != "exempt"

    def narrowest(self, first: int, last: int) -> tuple[int, int]:
        """The fewest of these commits that make the same change. The others cancel out, unreviewed."""
        whole = self._change(first, last).id
        parts = ((at, at + more) for more in range(last - first + 1) for at in range(first, last - more + 1))
        return next(part for part in parts if self._change(*part).id == whole and self.is_proven(*part))

    def _diff(self, first: int, last: int) -> Change:
        return changes.change(self._root, self._line[first].parents[0], commit=self._line[last].id)

    def _verdict(self, first: int, last: int) -> Gate:
        parents = self._line[first].parents
        try:
            policy = self._policy(parents[0]) if parents else None
        except Malformed as error:
            return judge(GateRequest(), Facts(repository=Repository(unreadable_policy=error.reasons)))
        if policy is None:
            return judge(
                GateRequest(), Facts(repository=Repository(base_without_policy="the commit before it"))
            )
        # The checks were the gate's to run at the merge, and no record of that is kept.
        change = self._change(first, last)
        facts = self._source(request := GateRequest(policy, change, checks="ignored"))
        seen = repository.look(self._root, parents[0], change, facts.runs, self._line[last].id)
        return judge(request, replace(facts, repository=seen))


def _source(clerk: Clerk, root: Path, remote: str | None) -> Source:
    if remote is None:
        return lambda request: clerk.read(gates.facts, request=request)
    return Published(root, remote).facts


def _first_parents(root: Path, commits: str) -> Iterator[_Commit]:
    if git(root, "rev-parse", "--is-shallow-repository") == "true":
        raise UsageError("this clone is shallow. Fetch all history: `fetch-depth: 0` in GitHub Actions")
    options = (
        "--first-parent",
        "--reverse",
        "--no-commit-header",
        "--format=%H %P%x00%s",
        "--end-of-options",
    )
    for text in filter(None, git(root, "rev-list", *options, commits, "--").split("\n")):
        ids, _, subject = text.partition("\0")
        yield _Commit(ids.split()[0], ids.split()[1:], changes.as_text(subject))


def _spans(line: list[_Commit], found: list[CommitCoverage], index: int) -> Iterator[tuple[int, int]]:
    """Where a rebased pull request may lie, if this is its last commit but for exempt ones."""
    if found[index].cover != "uncovered":
        return
    for last in range(index, min(index + MAX_SPAN, len(line))):
        if last > index and found[last].cover != "exempt":
            return
        for first in range(min(index, last - 1), max(last - MAX_SPAN, -1), -1):
            if line[first + 1].parents[:1] != [line[first].id]:
                break
            yield first, last


def _covered(commit: _Commit, verdict: Gate, span: int = 1) -> CommitCoverage:
    if not verdict.passed:
        return CommitCoverage(commit.id, commit.subject, "uncovered", reasons=verdict.reasons)
    if verdict.basis != "run":
        person = verdict.approval.person if verdict.approval else None
        return CommitCoverage(commit.id, commit.subject, verdict.basis, by=person, span=span)
    signer = signer_name(verdict.attestation.signer) if verdict.attestation else None
    cover: Cover = "carried" if verdict.carried_from else "run"
    return CommitCoverage(commit.id, commit.subject, cover, verdict.run, signer, span)
