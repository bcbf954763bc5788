"""What a pull request's approvals and its bot's commits cover, as changes that the gate can add up."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from ...errors import Reason, Unavailable
from ...projections.gate import github
from ...projections.gate.facts import Cover, Facts
from ...projections.gate.github import PullRequest, PullReview
from ...projections.gate.left import add_up
from ...projections.gate.request import GateRequest
from ...projections.policy.model import Policy
from ..git import changes, find_commit, git, resolve_commit
from ..git.remotes import Remote
from ..git.versions import GitFiles
from ..merge.left import FactSource
from .api import Api, Pull


class Pulls:
    """Each pull request is asked for once, and only if the policy could count something in it."""

    def __init__(self, root: Path, remote: str | None) -> None:
        self.api, self._root, self._remote = Api(), root, remote or "origin"
        self.that_brought = cache(self.api.merged_pulls)
        self._read: dict[int, PullRequest] = {}

    def added_to(self, source: FactSource, pulls: Iterable[Pull], policy: Policy, base: str) -> FactSource:
        """The same source, which also knows what these pull requests cover since `base`."""
        found = [each for pull in pulls for each in self._covers(pull, policy, base)]
        covers = tuple(each for each in found if isinstance(each, Cover))
        reasons = tuple(each for each in found if isinstance(each, Reason))

        def both(request: GateRequest, marks: tuple[str, ...]) -> Facts:
            facts = source(request, marks)
            return replace(
                facts, covers=(*facts.covers, *covers), ignored=replace(facts.ignored, on_github=reasons)
            )

        return both

    def _covers(self, pull: Pull, policy: Policy, base: str) -> Iterator[Cover | Reason]:
        """A reason says why something does not count."""
        if not (policy.trust.github or policy.trust.bots):
            return
        if pull.number not in self._read:
            self._read[pull.number] = self.api.whole(pull)
        whole, base = self._read[pull.number], resolve_commit(self._root, base)
        for review in github.approvals(whole):
            yield github.against_approval(policy, whole, review) or self._approval(pull, review, base)
        if github.bot_paths(policy, whole) is not None:
            yield from self._by_bot(whole, policy)

    def _approval(self, pull: Pull, review: PullReview, base: str) -> Cover | Reason:
        assert review.commit is not None
        whole = self._read[pull.number]
        # Whoever approved before a merge may have left since, so today's access says nothing.
        is_past = pull.merged_at and review.at <= pull.merged_at
        if not is_past and (reason := github.against_access(whole, review, self.api.permission(review.by))):
            return reason
        listed, pushed = {commit.id for commit in whole.commits}, set[str]()
        for before, after in self.api.pushes(pull, review.by):
            pushed |= self._commits(whole, after, base, before) if after in listed else set()
        covered = self._commits(whole, review.commit, base)
        if reason := github.against_covered(whole, review, covered, pushed, self._is_clean_merge):
            return reason
        start = changes.merge_base(self._root, base, review.commit)
        change = changes.change(self._root, start, commit=review.commit)
        return Cover("approval", review.by, change, f"on GitHub, in pull request {pull.number}")

    def _by_bot(self, pull: PullRequest, policy: Policy) -> Iterator[Cover | Reason]:
        for commit in pull.commits:
            if commit.author and commit.author == pull.opener:
                self._fetch(pull, commit.id)
                if len(parents := self._parents(commit.id)) == 1:
                    change = changes.change(self._root, parents[0], commit=commit.id)
                    cover = Cover("bot", commit.author, change, f"in pull request {pull.number}")
                    yield github.against_bot_commit(policy, pull, commit, change) or cover

    def _commits(self, pull: PullRequest, last: str, *without: str) -> set[str]:
        """Those up to `last`. What a force push replaced may be gone, and then takes none away."""
        self._fetch(pull, last)
        others = (f"^{commit}" for commit in without)
        return {*git(self._root, "rev-list", "--ignore-missing", last, *others, "--").split()}

    def _is_clean_merge(self, commit: str) -> bool:
        """Whether it is just what its first parent's edits make of its second."""
        if len(parents := self._parents(commit)) != 2:
            return False
        start = git(self._root, "merge-base", *parents, searches=True) or None
        own = Cover("approval", "", changes.change(self._root, start, commit=parents[0]))
        merged = changes.change(self._root, parents[1], commit=commit)
        with ExitStack() as stack:
            total = add_up(merged, [own], Policy(), GitFiles(self._root, merged, None, stack))
        return bool(total.covers) and not total.left

    def _parents(self, commit: str) -> list[str]:
        return git(self._root, "rev-parse", f"{commit}^@").split()

    def _fetch(self, pull: PullRequest, commit: str) -> None:
        """The commits of a fork, or of a squashed branch, are under the pull request's ref alone."""
        if not find_commit(self._root, commit):
            Remote(self._root, self._remote).fetch(f"refs/pull/{pull.number}/head")
            if not find_commit(self._root, commit):
                raise Unavailable(
                    f"pull request {pull.number} no longer has the commit {commit[:12]}. Try again."
                )
