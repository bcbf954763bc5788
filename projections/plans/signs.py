"""Signs in the log that an outcome existed, and what they do to the plans of its subject.

A plan's timing follows from its earliest sign, whenever that arrives. So the order of arrival never helps
a backdated plan, and a later event can lower a plan's evidence class but never raise it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ..claimed_times import at_latest
from ..records import Record, Recorded, View
from . import subjects
from .records import PLAN_OUTCOMES, SUBJECTS, Plan, Subject

if TYPE_CHECKING:
    from ..records import MemoryView
    from .documents import VerificationResult


class OutcomeSign(Record, frozen=True):
    at: str
    seq: int
    shared_after: int | None = None
    """Plans past this position were not seen without it: those of its batch, or all if it has no date."""
    clock: str | None = None
    """What the clock read. It dates the sign, unless it has stepped back to before the plan."""


def earliest(*moments: str | None) -> str | None:
    return min(filter(None, moments), default=None)


def sign_of(event: Recorded[Any], claimed: str | None, *, undated: bool = False) -> OutcomeSign:
    said = (at_latest(moment, event) for moment in (claimed, event.occurred_at) if moment)
    at = min([*said, event.recorded_at])
    return OutcomeSign(at, event.seq, 0 if undated else event.resolved.get("batch_after"), event.clock)


def signed(plan: Plan, sign: OutcomeSign) -> Plan:
    reading = sign.clock if sign.clock and sign.clock > plan.frozen_at else None
    return replace(
        plan,
        known_at=earliest(plan.known_at, sign.at, reading),
        known_seq=plan.known_seq or sign.seq,
        unwitnessed=plan.unwitnessed or (sign.shared_after is not None and plan.seq > sign.shared_after),
    )


def shown_by(view: View, plan_id: str, plan: Plan) -> str:
    """The subject that a plan's outcome tells of. With none of its own, its input digest may give it away."""
    if subject := subjects.of_plan(plan):
        return subject
    return subjects.resolved(view, subjects.awaiting_inputs(subjects.terms(view, plan_id).input_digest))


def admitted(
    changes: MemoryView, key: str, sign: OutcomeSign, result: VerificationResult | None = None
) -> None:
    """An outcome or a VerificationResult was recorded."""
    subject = subjects.get(changes, key)
    subject = replace(subject, outcome_seq=subject.outcome_seq or sign.seq)
    if result is not None and result.attempt == 1:
        subject = _with_first_attempt(subject, result.status, sign.seq)
    spread(changes, key, subject, sign)
    if wider := subjects.at_any_revision(key):
        admitted(changes, wider, sign)


def refused(changes: MemoryView, key: str, at: str) -> None:
    """A refusal may be a slip, such as a mistyped date, so it spares the plans that are frozen already."""
    subject = subjects.get(changes, key)
    changes.put(SUBJECTS, key, replace(subject, refused_at=earliest(subject.refused_at, at)))
    if wider := subjects.at_any_revision(key):
        refused(changes, wider, at)


def spread(changes: MemoryView, key: str, subject: Subject, sign: OutcomeSign) -> None:
    """Stores `subject` with the sign, and gives it to the subject's plans."""
    before = subjects.get(changes, key)
    subject = replace(
        subject,
        known_at=earliest(subject.known_at, sign.at),
        undated=subject.undated or sign.shared_after == 0,
    )
    changes.put(SUBJECTS, key, subject)
    # A plan that was frozen after a sign is `declared` at best already. So one that says nothing new,
    # though it shares a batch with some plans, need not visit any.
    if _told(subject) != _told(before):
        for plan_id, plan in subjects.plans(changes, key):
            changes.put(
                PLAN_OUTCOMES, plan_id, replace(signed(plan, sign), first_attempt=subject.first_attempt)
            )


def _told(subject: Subject) -> tuple[object, ...]:
    return subject.known_at, subject.undated, subject.first_attempt


def _with_first_attempt(subject: Subject, status: str, seq: int) -> Subject:
    """Of several results for the first attempt, a failure stands over a pass, and a pass over no verdict."""
    if status == "failed" and subject.first_attempt != "failed":
        return replace(subject, first_attempt="failed", first_attempt_seq=seq)
    if status == "passed" and subject.first_attempt is None:
        return replace(subject, first_attempt="passed", first_attempt_seq=seq)
    return replace(subject, first_attempt_seq=subject.first_attempt_seq or seq)
