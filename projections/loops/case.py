"""One run as it is to be judged: by which policy, and on which code. Each part is read when first wanted."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property

from ..policy.changes import Change
from ..policy.model import Policy
from ..policy.substance import Line
from ..records import View, Write, compound_key
from .findings import reach
from .records import CHANGES, EVALUATIONS, PLACES, Evaluation, Loop, Runs, Witness

_GIT_ID = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")


class Case:
    """By default it is the run's last output, under the policy that the run recorded.

    A gate may bring its own `policy` and `change`. One that answers for the required checks itself sets
    `with_checks` to false, and the run is then not asked for them. One that judges the run's own change apart
    sets `with_files` to false, and the run does not answer for guarded files that other reviews may cover.
    """

    def __init__(
        self,
        view: View,
        run: str,
        loop: Loop,
        policy: Policy | None = None,
        change: Change | None = None,
        *,
        with_checks: bool = True,
        with_files: bool = True,
    ) -> None:
        self.view, self.run, self.loop, self.with_checks = view, run, loop, with_checks
        self.policy, self._given, self.with_files = policy or loop.policy, change, with_files
        self.tree = change.tree if change else loop.round.revision if loop.round else None
        self.change_id = change.id if change else loop.round.change_id if loop.round else None

    @property
    def is_as_recorded(self) -> bool:
        return self._given is None and self.policy == self.loop.policy

    @cached_property
    def change(self) -> Change | None:
        return self._given or change_of(self.view, self.run, self.loop.rounds)

    @property
    def code(self) -> str | None:
        """It is the same wherever only blank lines differ."""
        substance = self.change and self.change.substance
        return substance.code if substance else self.change_id or self.tree

    @cached_property
    def lines(self) -> set[Line]:
        return reach.lines(self.change) if self.change and self.policy.is_set else set()

    @cached_property
    def runs_sharing_a_line(self) -> list[str]:
        """Those with a finding on any of its lines."""
        return runs_on_lines(self.view, {line for _, line in self.lines})

    @property
    def is_released(self) -> bool:
        """Whether it is an output under rules 1 or 2."""
        return self._given is None and self.loop.round is not None and self.loop.round.is_released

    @cached_property
    def evaluations(self) -> list[Evaluation]:
        """Those of the last round."""
        count = self.loop.round.evaluations if self.loop.round else 0
        return self.evaluations_from(self.loop.reviews.count - count + 1, self.loop.reviews.count)

    def evaluations_from(self, first: int, last: int) -> list[Evaluation]:
        reviews, found = self.loop.reviews, []
        for number in range(first, last + 1):
            if number == reviews.count:
                found.append(reviews.latest)
            else:
                found.append(self.view.get(EVALUATIONS, compound_key(self.run, str(number))))
        return [*filter(None, found)]

    @property
    def wants_observed(self) -> bool:
        return self.policy.review.observed or (self.policy.is_set and self.loop.roles.by_main_agent)

    def saw(self, witness: Witness) -> bool:
        """Whether the ledger observed an evaluator that this policy names."""
        if not (self.policy.is_set and witness.observed):
            return witness.observed
        review = self.policy.review
        return witness.agent in review.agents or (bool(review.command) and witness.command == review.command)


def change_of(view: View, run: str, round_: int) -> Change | None:
    return view.get(CHANGES, compound_key(run, str(round_)))


def is_git_id(revision: str | None) -> bool:
    return revision is not None and _GIT_ID.fullmatch(revision) is not None


def runs_at(view: View, *place: str) -> tuple[str, ...]:
    return (view.get(PLACES, compound_key(*place)) or Runs()).runs


def runs_on_lines(view: View, digests: Collection[str]) -> list[str]:
    view.preload(PLACES, [compound_key("line", line) for line in digests])
    return sorted({run for line in digests for run in runs_at(view, "line", line)})


def index_run(view: View, run: str, *place: str) -> Iterator[Write]:
    """Adds the run to those at a place, unless it is there."""
    if run not in (runs := runs_at(view, *place)):
        yield PLACES, compound_key(*place), Runs((*runs, run))
