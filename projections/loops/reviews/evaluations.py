"""What an evaluation changes in its round, and in the findings."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ....errors import Reason
from ...records import Recorded, View, Write, compound_key
from ...wording import readings
from ..case import Case, is_git_id
from ..findings import raising
from ..records import EVALUATIONS, LOOPS, Evaluation, Loop, Part, Round
from ..remarks import latest_time, noted, with_new
from ..roles import played, witness

if TYPE_CHECKING:
    from ..events import EvaluatorFindings, Observation


def given(view: View, loop: Loop, event: Recorded[EvaluatorFindings]) -> Iterator[Write]:
    data, run = event.data, event.run
    seen: Observation | None = getattr(data, "observed", None) if event.type == "evaluator.observed" else None
    if (round_ := loop.round) is None:
        return
    by, review = witness(event, seen), readings.review(data, event.rules)
    failure = seen.unreadable if seen else None
    stale = bool(failure) or _saw_other_code(round_, loop.base, data.git_tree, seen)
    loop = replace(loop, unreadable=failure or (None if seen and not stale else loop.unreadable))
    if failure and not any(raising.serious(review)):  # what a failed review did find is kept
        yield LOOPS, run, loop
        return
    loop = replace(loop, reviewed=loop.reviewed + (not round_.evaluations))
    if data.resolved or any(raising.serious(review)):
        case = Case(view, run, loop)
        raised = raising.reported(case, event, by, review)
        yield from map(raising.write, raised)
        yield from () if stale else raising.settled(case, data.resolved, by, raised)
        loop = replace(loop, findings=loop.findings + sum(finding.seq == event.seq for finding in raised))
        yield from raising.bind(view, run, loop)
        yield from raising.bind_edits(case) if raised else ()
    else:
        raised = []
    if loop.evaluation:
        yield EVALUATIONS, compound_key(run, str(loop.evaluations)), loop.evaluation
    round_ = replace(
        round_,
        evaluations=round_.evaluations + 1,
        is_faulted=round_.is_faulted or bool(review.findings.blocking or review.findings.important),
        warnings=with_new(round_.warnings, *_same_family(round_, event), *filter(None, [review.warning])),
    )
    loop = replace(
        loop,
        awaiting="generator" if seen and loop.awaiting == "generator" else "route",
        round=round_,
        evaluations=loop.evaluations + 1,
        evaluation=Evaluation(by, review.claims, review.findings, tuple(each.id for each in raised), stale),
        answered_at=latest_time(loop, event),
        idle_blocks=0,
    )
    found = data.findings
    lists = (found.blocking, found.important, found.missing_evidence, found.residual_risk)
    yield LOOPS, run, noted(loop, event, data.checks, *lists)
    yield from played(view, event, Part(evaluated=True))


def _saw_other_code(round_: Round, base: str | None, tree: str | None, seen: Observation | None) -> bool:
    """A claim that names no tree is taken to be of the output. An observation has to say what it saw."""
    if seen:
        names_code = is_git_id(round_.revision) or round_.change_id is not None
        saw = (seen.base or base, tree, seen.change_id)
        return names_code and saw != (base, round_.revision, round_.change_id)
    return is_git_id(round_.revision) and tree not in (None, round_.revision)


def _same_family(round_: Round, event: Recorded[Any]) -> Iterator[Reason]:
    if shared := [family for family in event.actor_families if family in round_.generator_families]:
        message = f"the generator and the evaluator share the family {shared[0]}, and so its blind spots."
        yield Reason("loop.same_family", f"{message} Evaluate with another family.")
