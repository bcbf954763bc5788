"""What an evaluation changes in its round, and in the findings."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ....errors import Reason
from ...records import Recorded, View, Write, compound_key
from ...wording.reading import reading_of
from ..case import Case, is_git_id
from ..findings import appeal, raising, resolutions
from ..records import EVALUATIONS, LOOPS, OUTPUTS, ActorPart, Evaluation, Loop, Round
from ..roles import played, witness
from ..steps import latest_time, with_form_warnings, with_new
from . import extent
from .review import review_of

if TYPE_CHECKING:
    from ..events import EvaluatorFindings, Observation

_MAX_UNFINISHED = 20
_FAMILY_NOTED_SINCE = 3


def started(_: View, loop: Loop, event: Recorded[Any]) -> Iterator[Write]:
    unfinished = (*loop.reviews.unfinished, event.seq)[-_MAX_UNFINISHED:]
    yield LOOPS, event.run, replace(loop, reviews=replace(loop.reviews, unfinished=unfinished))


def given(view: View, loop: Loop, event: Recorded[EvaluatorFindings]) -> Iterator[Write]:
    data, run, reviews = event.data, event.run, loop.reviews
    seen: Observation | None = getattr(data, "observed", None) if event.type == "evaluator.observed" else None
    if (round_ := loop.round) is None:
        return
    if seen and seen.started in reviews.unfinished:
        reviews = replace(reviews, unfinished=tuple(at for at in reviews.unfinished if at != seen.started))
    by, reading = witness(event, seen), reading_of(event)
    review = review_of(data, event.sent_json, reading)
    failure = seen.unreadable if seen else None
    outdated = event.rules >= 3 and _is_of_another_output(view, run, round_, data, seen)
    stale = bool(failure) or outdated or _saw_other_code(round_, loop.checkout.base, data.git_tree, seen)
    unreadable = failure or (None if seen and not stale else reviews.unreadable)
    has_serious = any(review.serious())
    if failure and not has_serious:  # what a failed review did find is kept
        yield LOOPS, run, replace(loop, reviews=replace(reviews, unreadable=unreadable))
        return

    reviewed = reviews.rounds + (not round_.evaluations)
    latest = Evaluation(
        by, review.claims, review.findings, (), stale, reading.approves, outdated, extent.shown(seen)
    )
    if data.resolved or has_serious or loop.policy.is_set:
        case = Case(view, run, replace(loop, reviews=replace(reviews, rounds=reviewed)))
        raised = raising.reported(case, event, by, review)
        resolved = resolutions.named(data.resolved, () if stale else reading.resolves)
        answered, upheld = [*raising.settled(case, event, by, resolved), *raised], []
        if loop.policy.is_set and event.rules >= raising.SUBSTANCE_SINCE and not stale:
            briefed_at = seen.briefed_at if seen and seen.briefed_at is not None else event.seq
            upheld = [*appeal.upheld(case, latest, briefed_at, answered)]
        yield from map(raising.write, (*answered, *upheld))  # of two writes of one finding, the last holds
        loop = replace(loop, findings=loop.findings + sum(finding.seq == event.seq for finding in raised))
        latest = replace(latest, raised=tuple(each.id for each in raised))
        yield from raising.bind(view, event, loop)
        yield from raising.bind_lines(case) if raised or any(each.run == run for each in upheld) else ()
    if reviews.latest:
        yield EVALUATIONS, compound_key(run, str(reviews.count)), reviews.latest

    # A tool's subagent is of the tool's own family. `init` says so, and no run can help it.
    kin, is_inevitable = [*_same_family(round_, event)], by.agent and event.rules >= _FAMILY_NOTED_SINCE
    round_ = replace(
        round_,
        evaluations=round_.evaluations + 1,
        is_faulted=round_.is_faulted or bool(review.findings.blocking or review.findings.important),
        is_disputed=round_.is_disputed or reading.is_disputed,
        warnings=with_new(round_.warnings, *([] if is_inevitable else kin), *filter(None, [review.warning])),
        notes=with_new(round_.notes, *(kin if is_inevitable else [])),
    )
    loop = replace(
        loop,
        awaiting="generator" if seen and loop.awaiting == "generator" else "route",
        round=round_,
        reviews=replace(
            reviews, rounds=reviewed, count=reviews.count + 1, latest=latest, unreadable=unreadable
        ),
        answered_at=latest_time(loop, event),
        stops=loop.stops.after_progress(),
    )
    yield LOOPS, run, with_form_warnings(loop, event, data.checks, *vars(data.findings).values())
    yield from played(view, event, ActorPart(evaluated=True))


def _is_of_another_output(
    view: View, run: str, round_: Round, data: EvaluatorFindings, seen: Observation | None
) -> bool:
    """By what it names, or by its tree. What the ledger saw outranks the reviewer's own word."""
    if not seen and (
        data.revision not in (None, round_.revision) or data.output_seq not in (None, round_.output_seq)
    ):
        return True
    if data.git_tree is None or data.git_tree == round_.revision:
        return False
    return view.get(OUTPUTS, compound_key(run, "tree", data.git_tree)) is not None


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
