"""One run as it is to be judged: by which policy, and on which code. Each part is read when first wanted."""

import re
from collections.abc import Iterator
from functools import cached_property

from ..gate.request import NO_TERMS, Terms
from ..policy.changes import Change
from ..records import View, Write, compound_key
from .records import CHANGES, EVALUATIONS, PLACES, Evaluation, Loop, Runs, Witness

_GIT_ID = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")


class Case:
    def __init__(self, view: View, run: str, loop: Loop, terms: Terms = NO_TERMS) -> None:
        self.view, self.run, self.loop, self.terms = view, run, loop, terms
        self.policy = loop.policy if terms.policy is None else terms.policy
        self.tree = terms.change.tree if terms.change else loop.round.revision if loop.round else None
        self.change_id = terms.change.id if terms.change else loop.round.change_id if loop.round else None

    @cached_property
    def change(self) -> Change | None:
        return self.terms.change or change_of(self.view, self.run, self.loop.rounds)

    @cached_property
    def evaluations(self) -> list[Evaluation]:
        """Those of the last round."""
        count = self.loop.round.evaluations if self.loop.round else 0
        return list(self.evaluations_from(self.loop.evaluations - count + 1, self.loop.evaluations))

    def evaluations_from(self, first: int, last: int) -> Iterator[Evaluation]:
        for number in range(first, last + 1):
            is_latest = number == self.loop.evaluations
            key = compound_key(self.run, str(number))
            if found := self.loop.evaluation if is_latest else self.view.get(EVALUATIONS, key):
                yield found

    @property
    def wants_observed(self) -> bool:
        return self.policy is not None and (self.policy.review.observed or self.loop.by_main_agent)

    def saw(self, witness: Witness) -> bool:
        """Whether the ledger observed an evaluator that this policy names."""
        if self.policy is None or not witness.observed:
            return witness.observed
        review = self.policy.review
        return witness.agent in review.agents or (bool(review.command) and witness.command == review.command)


def change_of(view: View, run: str, round_: int) -> Change | None:
    return view.get(CHANGES, compound_key(run, str(round_)))


def is_git_id(revision: str | None) -> bool:
    return revision is not None and _GIT_ID.fullmatch(revision) is not None


def runs_at(view: View, *place: str) -> tuple[str, ...]:
    return (view.get(PLACES, compound_key(*place)) or Runs()).runs


def listing(view: View, run: str, *place: str) -> Iterator[Write]:
    """Adds the run to those at a place, unless it is there."""
    if run not in (runs := runs_at(view, *place)):
        yield PLACES, compound_key(*place), Runs((*runs, run))
