"""Which piece of work a plan or a result is about.

Run names play no part, and neither does letter case: otherwise a new name would hide a known outcome.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from hashlib import sha256
from typing import TYPE_CHECKING, NoReturn

from ...errors import Tampered
from ...formats.unicode import composed, lower, same_name
from ..records import Table, View, compound_key
from .records import (
    ALIASES,
    LATEST,
    ORDER,
    PLAN_OUTCOMES,
    SUBJECTS,
    TERMS,
    Plan,
    PlanTerms,
    Previous,
    Subject,
)

if TYPE_CHECKING:
    from .documents import VerificationResult
    from .events import PlanFrozen

_UNSEEN = Subject()
_SHORT = 7  # git abbreviates to no fewer digits by default


def named_by(frozen: PlanFrozen) -> tuple[str | None, str]:
    """A plan's WorkUnit id and revision. Where the plan and its WorkUnit disagree, the WorkUnit is right."""
    revision = frozen.plan.binding.source_revision_sha
    if frozen.inputs is None:
        return frozen.work_unit_id, revision
    unit = frozen.inputs.work_unit
    own = _fold(unit.provenance.source_revision or "")
    return unit.id, own if re.fullmatch("[0-9a-f]{40}", own) else revision


def key(work_unit_id: str | None, revision: str) -> str | None:
    return None if work_unit_id is None else compound_key(_fold(work_unit_id), _fold(revision))


def bare(name: str) -> str:
    """A subject with no revision."""
    return compound_key(_fold(name), "")


def at_any_revision(subject: str) -> str | None:
    """The subject of a plan that names no revision. What is known of any revision is known of it."""
    parts = subject.split("\x1f")
    unit = parts[2] if parts[:2] == ["", "revision"] else parts[0]
    return bare(unit) if unit and parts[-1] else None


def in_run(view: View, run: str) -> Iterator[tuple[str, Plan]]:
    """Newest first."""
    return walk(view, listed(view, LATEST, run), lambda plan: plan.before_in_run)


def in_ledger(view: View) -> Iterator[tuple[str, Plan]]:
    """Newest first."""
    return walk(view, listed(view, ORDER, ""), lambda plan: listed(view, ORDER, str(plan.seq)))


def listed(view: View, table: Table[Previous], key: str) -> str | None:
    found = view.get(table, key)
    return found.plan_id if found else None


def of_plan(plan: Plan) -> str | None:
    return key(plan.work_unit_id, plan.source_revision)


def of_result(view: View, result: VerificationResult) -> str:
    """An abbreviated revision is too loose to join by, but it does show that the outcome is known."""
    unit, revision = _fold(result.work_unit_id), _fold(result.provenance.source_revision)
    if re.fullmatch(f"[0-9a-f]{{{_SHORT},39}}", revision):
        return resolved(view, awaiting_revision(unit, revision))
    return compound_key(unit, revision)


def likeness(result: VerificationResult) -> str:
    """A digest of only that which no redaction can erase."""
    subject = map(_fold, (result.work_unit_id, result.provenance.source_revision))
    parts = (*subject, str(result.attempt), result.status, result.finished_at)
    return sha256(compound_key(*parts).encode()).hexdigest()


def awaiting_plan(plan_id: str) -> str:
    """Holds the signs of a plan that is not frozen yet. No WorkUnit has an empty id."""
    return compound_key("", "plan", plan_id)


def awaiting_inputs(input_digest: str) -> str:
    """Holds the signs of plans with no subject, until their inputs are seen and name one."""
    return compound_key("", "inputs", input_digest)


def awaiting_revision(work_unit_id: str, revision: str) -> str:
    """Holds the signs of results with an abbreviated revision, until a plan spells it out."""
    return compound_key("", "revision", _fold(work_unit_id), _fold(revision)[:_SHORT])


def aliases(frozen: PlanFrozen) -> list[str]:
    """Where signs of this plan's subject may be waiting."""
    unit, revision = named_by(frozen)
    by_inputs = [awaiting_inputs(frozen.plan.binding.input_digest)] if frozen.inputs else []
    return [] if unit is None else [*by_inputs, awaiting_revision(unit, revision)]


def resolved(view: View, alias: str) -> str:
    """The subject that an alias names. Until one is known, the alias stands in for it."""
    known = view.get(ALIASES, alias)
    return known.to if known else alias


def claim(subject: str, policy: str, version: str) -> str:
    """Hashed, since four names can be longer than a database's index allows."""
    return sha256(compound_key(subject, _fold(policy), _fold(version)).encode()).hexdigest()


def draw(name: str, policy: str) -> str:
    """Where a policy's one draw for a subject is claimed, whatever its version or their spelling."""
    return sha256(compound_key(*(composed(same_name(one)) for one in (name, policy))).encode()).hexdigest()


def get(view: View, subject: str) -> Subject:
    return view.get(SUBJECTS, subject) or _UNSEEN


def terms(view: View, plan_id: str) -> PlanTerms:
    return view.get(TERMS, plan_id) or _lost(plan_id)


def plans(view: View, subject: str) -> Iterator[tuple[str, Plan]]:
    """Newest first."""
    return walk(view, get(view, subject).latest_plan, lambda plan: plan.before_in_subject)


def walk(view: View, plan_id: str | None, before: Callable[[Plan], str | None]) -> Iterator[tuple[str, Plan]]:
    """A plan and those before it."""
    later = None
    while plan_id is not None:
        plan = view.get(PLAN_OUTCOMES, plan_id)
        if plan is None or (later is not None and plan.seq >= later):  # an edited row could make a ring
            _lost(plan_id)
        yield plan_id, plan
        plan_id, later = before(plan), plan.seq


def _lost(plan_id: str) -> NoReturn:
    raise Tampered(f"the rows of the plan {plan_id!r} were changed. `replay --rebuild` mends them.")


def _fold(name: str) -> str:
    return lower(name.strip())
