"""What an event changes in its run's outcome, usage, evaluators and labels.

A refused event's call cost its money too, so the refusal books it. The sender may then send that call again:
as it was, corrected, or as an `x.` event. So a later event of the run books nothing more if it has the same
amounts and the same id. Where the refused one had no id, or a taken one, any id will do, but the event has to
be of its type or an `x.` event: a review is never the call that made an output, whatever it cost.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ...schemas.event_types import CUSTOM_PREFIX, REFUSED
from ..loops.records import LOOPS, Author
from ..records import SPENDER, USAGE, Recorded, View, Write
from . import reviews
from .dating import claimed_time
from .decide import given, overwritten
from .records import (
    LABELS,
    MEASURES,
    RUN_OUTCOMES,
    WORK,
    Defect,
    Label,
    LoopWork,
    RefusedCall,
    RunOutcome,
    Tally,
    label_key,
)

if TYPE_CHECKING:
    from .events import DefectTraced, OutcomeRecorded

_NO_WORK = LoopWork()
_WITH_OWN_USAGE = ("generator.output", "evaluator.findings", "evaluator.observed", "check.executed")


def evolve(view: View, event: Recorded[Any]) -> Iterator[Write]:
    return _STEPS[event.type](view, event)


def spent(view: View, event: Recorded[Any]) -> Iterator[Write]:
    """Any other event adds to its run's totals as a check does."""
    if event.run and event.type not in _WITH_OWN_USAGE:
        yield from _check(view, event)


def _recorded(view: View, event: Recorded[OutcomeRecorded]) -> Iterator[Write]:
    known = _dated(view, event)
    said = replace(known.said, seq=event.seq, **given(event.data))
    if said.high_risk_escape and not said.escaped_defect:  # the defect was withdrawn
        said = replace(said, high_risk_escape=False)
    old = replace(known.said, reason=event.data.reason)
    earlier = (*known.earlier, old) if overwritten(known.said, event.data) else known.earlier
    yield RUN_OUTCOMES, event.run, replace(known, said=said, earlier=earlier)


def _traced(view: View, event: Recorded[DefectTraced]) -> Iterator[Write]:
    known, traced = _dated(view, event), event.data
    defect = Defect(event.seq, traced.commit, traced.kind, len(traced.reverted_by))
    others = (other for other in known.defects if other.commit != traced.commit)
    yield RUN_OUTCOMES, event.run, replace(known, defects=(*others, defect))


def _dated(view: View, event: Recorded[Any]) -> RunOutcome:
    at = claimed_time(event) or event.clock
    known = view.get(RUN_OUTCOMES, event.run) or RunOutcome(event.seq, at)
    return replace(known, seq=event.seq, observed_at=min(known.observed_at, at))


def _labelled(_: View, event: Recorded[Any]) -> Iterator[Write]:
    for number, (name, value) in enumerate((event.data.labels or {}).items()):
        yield LABELS, f"{event.seq}.{number}", Label(event.run, label_key(name, value))


def _output(view: View, event: Recorded[Any]) -> Iterator[Write]:
    # With nothing to note, the record waits for the first evaluation, which catches up with the rounds.
    if view.get(WORK, event.run) or _usage(event):
        yield WORK, event.run, _used(_current(view, event.run), event, steps=1)


def _evaluation(view: View, event: Recorded[Any]) -> Iterator[Write]:
    work, loop = _current(view, event.run), view.get(LOOPS, event.run)
    if loop is None or loop.reviews.count == work.evaluations:  # the review failed, and is no evaluation
        yield from _check(view, event)
        return
    work = replace(work, evaluations=loop.reviews.count, reviews=reviews.with_review(work, loop, event))
    yield WORK, event.run, _used(reviews.tested(view, event.run, work), event, steps=1)


def _check(view: View, event: Recorded[Any]) -> Iterator[Write]:
    if not _usage(event):
        return
    work, spender = _current(view, event.run), _spender(event)
    if not work.outputs and (spender.model or spender.families) and spender not in work.early_spenders:
        work = replace(work, early_spenders=(*work.early_spenders, spender))
    yield WORK, event.run, _used(work, event, steps=0)


def _spender(event: Recorded[Any]) -> Author:
    if event.type == REFUSED:
        return Author(event.resolved[SPENDER]["model"], tuple(event.resolved[SPENDER]["families"]))
    return Author(event.actor_model, event.actor_families)


def _execution(view: View, event: Recorded[Any]) -> Iterator[Write]:
    if (work := view.get(WORK, event.run)) and (tested := reviews.tested(view, event.run, work)) is not work:
        yield WORK, event.run, tested


def _route(view: View, event: Recorded[Any]) -> Iterator[Write]:
    if event.data.route == "complete" and (loop := view.get(LOOPS, event.run)):
        work = _current(view, event.run)
        at = event.occurred_at or (None if loop.goal.from_packet else event.clock)
        yield WORK, event.run, replace(work, claim_seq=event.seq, claimed_at=work.claimed_at or at)


def _current(view: View, run: str) -> LoopWork:
    work, loop = view.get(WORK, run) or _NO_WORK, view.get(LOOPS, run)
    return work if loop is None or loop.rounds == work.outputs else replace(work, outputs=loop.rounds)


def _usage(event: Recorded[Any]) -> dict[str, float | None] | None:
    """Entries before rules 3 store no reading of it."""
    if event.rules >= 3:
        return event.resolved.get(USAGE)
    return vars(event.data.usage) if event.data.usage else None


def _used(work: LoopWork, event: Recorded[Any], steps: int) -> LoopWork:
    if (usage := _usage(event)) is None:
        return work
    used, is_booked = dict(work.used), False
    if work.refused or event.type == REFUSED:
        work, is_booked = _with_call(work, event)
    for name in MEASURES:
        if (amount := usage.get(name)) is not None:
            before = used.get(name) or Tally()
            # Rounded, so that 0.1 and 0.2 make 0.3. A float, so that it is stored as it will be read.
            used[name] = Tally(
                round(float(before.total + (0 if is_booked else amount)), 9), before.steps + steps
            )
    return replace(work, used=used)


def _with_call(work: LoopWork, event: Recorded[Any]) -> tuple[LoopWork, bool]:
    """Keeps the list of refused calls, and says whether this event's call was among them."""
    usage, is_refusal = event.resolved[USAGE], event.type == REFUSED
    sent = event.data.attempt if is_refusal else {"id": event.id, "type": event.type}
    own_id, kind = sent.get("id"), sent["type"]
    alike = (
        call
        for call in work.refused
        if call.usage == usage
        and (call.id == own_id if call.id else call.type == kind or kind.startswith(CUSTOM_PREFIX))
    )
    calls = list(work.refused)
    if known := max(alike, key=lambda call: call.id is not None, default=None):
        calls.remove(known)
    if is_refusal:
        is_taken = any(reason.code == "id.conflict" for reason in event.data.reasons)
        amounts = {name: float(usage[name]) for name in MEASURES if name in usage}  # as they will be read
        calls.append(RefusedCall(None if is_taken else own_id, kind, amounts))
    return replace(work, refused=tuple(calls)), known is not None


_STEPS: dict[str, Callable[[View, Recorded[Any]], Iterator[Write]]] = {
    "outcome.recorded": _recorded,
    "defect.traced": _traced,
    "goal.created": _labelled,
    "plan.recorded": _labelled,
    "generator.output": _output,
    "evaluator.findings": _evaluation,
    "evaluator.observed": _evaluation,
    "check.executed": _check,
    "tests.executed": _execution,
    "route.selected": _route,
}
