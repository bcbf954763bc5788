"""Accounts for each commit of a branch, by the policy that was in force before it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from itertools import takewhile
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from ...errors import Malformed, Reason
from ...formats import times
from ...ledger.clerk import Clerk
from ...projections.gate.facts import Facts, Repository, signer_name
from ...projections.gate.judge import Gate, judge
from ...projections.gate.request import GateRequest
from ...projections.loops.status import CheckStatus
from ...projections.policy.changes import Change, is_exempt
from ...projections.stats.selection import span
from ..git import changes, git, policies, refuse_shallow
from ..git.tree import Index
from ..github.covers import Pulls
from .gather import committed_ledger, source_of
from .left import FactSource, with_sum

CommitCover = Literal["run", "carried", "approved", "exempt", "uncovered"]

MAX_SPAN = 50
"""The most commits that one run or approval is looked for across."""
_LAST_SECOND = 253_402_300_799
"""The end of the year 9999. A commit may claim any date."""


@dataclass(frozen=True, slots=True)
class CommitCoverage:
    """`span` is how many consecutive commits were judged as one. `reasons` say why one is uncovered."""

    commit: str
    subject: str
    cover: CommitCover
    run: str | None = None
    by: str | None = None
    """The key that signed the run, the person who approved, or the bot."""
    span: int = 1
    reasons: tuple[Reason, ...] = ()
    date: str = ""
    """When it was committed, as the commit says."""
    author: str = ""
    reviewers: tuple[str, ...] = ()
    """The evaluators of the run's last round, each with its model."""
    approver: str | None = None
    checks: tuple[str, ...] = ()
    """Those that the ledger saw run, each with its result. CI's own run of them is not recorded."""


class _Commit(NamedTuple):
    id: str
    parents: list[str]
    date: str
    author: str
    subject: str


def coverage(
    clerk: Clerk,
    folder: Path,
    commits: str,
    remote: str | None,
    since: str | None,
    until: str | None,
    github: bool = False,
) -> list[CommitCoverage]:
    """The first-parent commits of a range such as `v1..main`, oldest first."""
    root, (start, end) = changes.root_for_base(folder), span(since, until)
    line, pulls = list(_first_parents(root, commits)), Pulls(root, remote) if github else None
    wanted = [at for at, it in enumerate(line) if (start or "") <= it.date and not (end and end <= it.date)]
    with Index.of(root) as index:
        branch = _Branch(root, index, line, source_of(clerk, root, remote))
        # One run may cover commits on both sides of a date, so later commits are looked at too.
        for at in sorted({at + more for at in wanted for more in range(MAX_SPAN)} & {*range(len(line))})[
            ::-1
        ]:
            branch.cover_with_neighbours(at)
        for at in wanted:
            if pulls and branch.found(at).cover == "uncovered":
                branch.cover_by_pull_request(at, pulls)
        return [branch.found(at) for at in wanted]


class _Branch:
    """Judges the commits from one position in the line to another as a single change."""

    def __init__(self, root: Path, index: Index, line: list[_Commit], source: FactSource) -> None:
        self._root, self._index, self._line, self._source = root, index, line, source
        self._policy = cache(partial(policies.in_commit, root))
        self._tree = cache(partial(index.tree_of_commit, ledger=None))
        self._ending_at = lru_cache(MAX_SPAN)(self._diffs)
        self._likeliest = cache(self._likeliest_first)
        self._facts = lru_cache(2 * MAX_SPAN)(self._gathered)
        self._judge = lru_cache(MAX_SPAN)(self._verdict)
        self._found: dict[int, CommitCoverage] = {}
        self._asked: set[int] = set()

    def found(self, at: int) -> CommitCoverage:
        if at not in self._found:
            self._found[at] = self._row(at, at, at)
        return self._found[at]

    def cover_with_neighbours(self, at: int) -> None:
        """The last few of a review's commits pass too, once the first are in. So the widest span is taken."""
        widest = None
        for span_ in (each for each in self._spans(at) if self._is_proven(*each)):
            if self._is_exact(*span_):
                widest = span_
                break
            widest = span_ if self.found(span_[0]).cover == "uncovered" else widest
        if widest:
            first, last = self._narrowest(*widest)
            for each in range(first, last + 1):
                if self.found(each).cover in ("uncovered", "exempt") or each == at:
                    self._found[each] = self._row(each, first, last)

    def cover_by_pull_request(self, at: int, pulls: Pulls) -> None:
        """Judges the commits that came with this one as the gate did: together, and with GitHub's word."""
        if at in self._asked or self._judge(at, at).policy != "gate":
            return
        if not (merged := pulls.that_brought(self._line[at].id)):
            return

        def came_with_it(other: int) -> bool:
            return (
                self._judge(other, other).policy == "gate"
                and pulls.that_brought(self._line[other].id) == merged
            )

        last = max(takewhile(came_with_it, range(at, len(self._line))))
        first = min(takewhile(came_with_it, range(at, -1, -1)))
        self._asked.update(range(first, last + 1))
        base, head = self._line[first].parents[0], self._line[last].id
        policy, change = self._policy(base), changes.change(self._root, base, commit=head)
        assert policy is not None
        request = GateRequest(policy, change, checks="ignored")
        facts = with_sum(self._root, request, pulls.added_to(self._source, merged, policy, base), head=head)
        verdict = judge(
            request,
            replace(facts, repository=Repository(committed_ledger=committed_ledger(self._root, base, head))),
        )
        if verdict.covers or not verdict.passed:  # commits that add up to nothing are not covered by that
            for each in (each for each in range(first, last + 1) if self.found(each).cover == "uncovered"):
                self._found[each] = _covered(self._line[each], verdict, last - first + 1, [])

    def _is_exact(self, first: int, last: int) -> bool:
        """Whether one review was of just these commits."""
        total = self._facts(first, last).sum
        return total is not None and any(it.change.id == self._change(first, last).id for it in total.covers)

    def _row(self, at: int, first: int, last: int) -> CommitCoverage:
        verdict, checks = self._judge(first, last), list[CheckStatus]()
        if verdict.passed and verdict.run:  # it was judged without its checks, which an auditor still wants
            request = GateRequest(self._policy(self._line[first].parents[0]), self._change(first, last))
            facts = with_sum(self._root, request, self._source, head=self._line[last].id)
            runs = tuple(each for each in (*facts.runs, *facts.earlier) if each.run == verdict.run)
            checks += judge(request, replace(facts, runs=runs, named=True)).checks
        return _covered(self._line[at], verdict, last - first + 1, checks)

    def _spans(self, at: int) -> Iterator[tuple[int, int]]:
        """Where a rebased pull request may lie, if this is its last commit but for exempt ones."""
        for last in range(at, min(at + MAX_SPAN, len(self._line))):
            found = self.found(last)
            is_rest = (
                found.cover != "exempt"
                and found.span == 1
                and at > 0
                and self.found(at - 1).cover in ("uncovered", "exempt")
            )
            if last > at and found.cover != "exempt":
                return
            if last == at and found.cover != "uncovered" and not (is_rest and not self._is_exact(at, at)):
                return
            yield from ((first, last) for first in self._firsts(last) if first <= at)

    def _firsts(self, last: int) -> Iterator[int]:
        """Where a change of several commits that ends here may begin, nearest first."""
        for first in range(last - 1, max(last - MAX_SPAN, -1), -1):
            if self._line[first + 1].parents[:1] != [self._line[first].id] or not self._line[first].parents:
                return
            yield first

    def _is_proven(self, first: int, last: int) -> bool:
        """Being exempt will not do, since a commit and its revert add up to nothing."""
        verdict = self._judge(first, last)
        return verdict.passed and verdict.basis != "exempt"

    def _narrowest(self, first: int, last: int) -> tuple[int, int]:
        """The fewest of these commits that make the same change. The others cancel out, unreviewed."""
        whole = self._change(first, last).id
        parts = ((at, at + more) for more in range(last - first + 1) for at in range(first, last - more + 1))
        return next(part for part in parts if self._change(*part).id == whole and self._is_proven(*part))

    def _change(self, first: int, last: int) -> Change:
        return self._ending_at(last, first == last)[self._line[first].parents[0]]

    def _diffs(self, last: int, is_alone: bool) -> dict[str | None, Change]:
        bases = (self._line[first].parents[0] for first in ([last] if is_alone else self._firsts(last)))
        trees: dict[str | None, str] = {base: self._tree(base) for base in bases}
        return changes.between(self._index, trees, self._tree(self._line[last].id))

    def _gathered(self, first: int, last: int) -> Facts:
        request = GateRequest(
            self._policy(self._line[first].parents[0]), self._change(first, last), checks="ignored"
        )
        is_searched = first == last or first == self._likeliest(last)
        return with_sum(self._root, request, self._source, head=self._line[last].id if is_searched else None)

    def _likeliest_first(self, last: int) -> int | None:
        """A search costs git's time, so one span gets it: the widest unproven one with a review's files."""
        if self._judge(last, last).policy != "gate" or not (
            policy := self._policy(self._line[last].parents[0])
        ):
            return None

        def files(change: Change) -> frozenset[str]:
            return frozenset(
                it.path for it in change.edits if not is_exempt(policy, replace(change, edits=(it,)))
            )

        reviewed = {files(cover.change) for cover in self._facts(last, last).all_covers()}
        firsts = takewhile(
            lambda at: self.found(at).cover in ("uncovered", "exempt"), self._firsts(last) if reviewed else ()
        )
        return min((first for first in firsts if files(self._change(first, last)) in reviewed), default=None)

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
        change, facts = self._change(first, last), self._facts(first, last)
        request = GateRequest(policy, change, checks="ignored")
        if first < last and ((verdict := judge(request, facts)).basis == "exempt" or not verdict.passed):
            return verdict  # most spans end here, since git could only add reasons
        seen = Repository(committed_ledger=committed_ledger(self._root, parents[0], self._line[last].id))
        return judge(request, replace(facts, repository=seen))


def _first_parents(root: Path, commits: str) -> Iterator[_Commit]:
    refuse_shallow(root, "not every commit is here")
    form = "--format=%H %P%x00%ct%x00%aN <%aE>%x00%s"
    options = ("--first-parent", "--reverse", "--no-commit-header", form, "--end-of-options")
    for text in filter(None, git(root, "rev-list", *options, commits, "--").split("\n")):
        ids, seconds, author, subject = changes.as_text(text).split("\0", 3)
        date = times.from_micros(min(int(seconds or 0), _LAST_SECOND) * 10**6)
        yield _Commit(ids.split()[0], ids.split()[1:], date, author, subject)


def _covered(commit: _Commit, verdict: Gate, commits: int, checks: list[CheckStatus]) -> CommitCoverage:
    row = partial(CommitCoverage, commit.id, commit.subject, date=commit.date, author=commit.author)
    if not verdict.passed:
        return row("uncovered", reasons=verdict.reasons)
    person = verdict.approval.person if verdict.approval else None
    seen = tuple(
        f"{each.name}: {each.result}{' on other code' if each.stale else ''}"
        for each in checks
        if each.source == "observed"
    )
    if verdict.basis != "run":
        bot = next((each.by for each in verdict.covers if each.kind == "bot"), None)
        return row(verdict.basis, by=person or bot, span=commits, approver=person, checks=seen)
    evaluators = (each for each in verdict.loop.evaluators if not each.stale) if verdict.loop else ()
    return row(
        "carried" if verdict.carried_from else "run",
        verdict.run,
        signer_name(verdict.attestation.signer) if verdict.attestation else None,
        commits,
        reviewers=tuple(f"{it.actor or it.recorder} ({it.model or 'no model named'})" for it in evaluators),
        approver=person,
        checks=seen,
    )
