"""May this event be added to its run's sealed tests?

Work that is already done is recorded whoever did it, and marks the score. Only what is yet to be
dispatched is refused for its roles. An implementer may read these reasons, so none names a sealed test.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ...errors import Reason
from .. import claimed_times
from ..quoting import shortlist
from ..records import Recorded, View, compound_key
from . import independence
from .evolve import current, with_implementer
from .executions import suites_of
from .independence import ESCALATED, WEAK
from .records import SUITES
from .state import Cast, Shadow
from .verdict import ASK_A_PERSON, EXHAUSTED

if TYPE_CHECKING:
    from .events import HardeningStarted, RolesDeclared, TestsExecuted

_ADVISORY = "declare on_violation: advisory, which accepts it and marks the score"
_WAYS_OUT = {
    WEAK: f"With one provider, have a human or another family write the seal, or {_ADVISORY}.",
    ESCALATED: "Escalate within the implementer's family, or to one that wrote no sealed test.",
}


def decide(view: View, event: Recorded[Any]) -> list[Reason]:
    shadow = current(view, event.run)
    match event.type:
        case "roles.declared":
            return _roles(shadow, event)
        case "suite.sealed" if view.get(SUITES, compound_key(event.run, event.data.suite)):
            message = f"the suite {event.data.suite} is sealed already, and a seal cannot be replaced."
            return [Reason("shadow.already_sealed", f"{message} Use another name, or a new run.")]
        case "tests.executed":
            return _execution(view, shadow, event) + _in_order(shadow, event) + _in_time(shadow, event)
        case "hardening.started":
            return _cycle(shadow, event) + _escalation(shadow, event) + _in_time(shadow, event)
    return []


def _roles(shadow: Shadow, event: Recorded[RolesDeclared]) -> list[Reason]:
    if shadow.roles_declared:
        message = "the run's roles are declared already. Name a later implementer when hardening starts."
        return [Reason("shadow.already_declared", message)]
    if event.data.on_violation == "advisory":
        return []
    declared = independence.declared_cast(event.resolved)
    brought = _brought(shadow.cast, independence.with_roles(shadow.cast, declared))
    found = dict.fromkeys((*independence.violations(declared), *brought))
    return [_with_way_out(reason, f"Use a human or another family, or {_ADVISORY}.") for reason in found]


def _escalation(shadow: Shadow, event: Recorded[HardeningStarted]) -> list[Reason]:
    if not event.data.implementer or not shadow.aborts:
        return []
    new = independence.player(event.resolved["implementer"], later=True)
    known = with_implementer(shadow, new).implementer or new
    # Its pairs count even if it has worked already, since this event would dispatch it again.
    others = replace(shadow.cast, implementers=(), validator=None)
    brought = _brought(others, replace(others, implementers=(replace(known, later=True),)))
    return [_with_way_out(reason, "Choose another implementer.") for reason in brought]


def _brought(before: Cast, after: Cast) -> list[Reason]:
    standing = independence.violations(before)
    return [reason for reason in independence.violations(after) if reason not in standing]


def _with_way_out(reason: Reason, otherwise: str) -> Reason:
    return Reason(reason.code, f"{reason.message} {_WAYS_OUT.get(reason.code, otherwise)}")


def _cycle(shadow: Shadow, event: Recorded[HardeningStarted]) -> list[Reason]:
    """A cycle whose execution did not run is still open, and may be started again."""
    number, last = shadow.cycles + 1, shadow.max_cycles
    reasons = []
    if shadow.initial is None or shadow.latest is None:
        message = "no execution has run the sealed tests, so there is nothing to harden. Execute them first."
        reasons.append(Reason(EXHAUSTED, message))
    elif shadow.latest.seq < shadow.hardening_seq:
        message = f"cycle {number} is under way. Execute the sealed tests before starting another."
        reasons.append(Reason(EXHAUSTED, message))
    elif last is not None and number > last:
        advice = ASK_A_PERSON if event.rules >= 2 else "Go on in a new run."
        message = f"the run allows {last} hardening cycles, and has used them. {advice}"
        reasons.append(Reason(EXHAUSTED, message))
    if event.data.reveal == "assertions" and (last is None or number < last):
        which = f"this is cycle {number} of {last}" if last else "without max_cycles no cycle is the last"
        message = f"assertions are revealed only in the last cycle, and {which}. Reveal failure_messages."
        reasons.append(Reason("shadow.reveal_too_early", message))
    return reasons


def _execution(view: View, shadow: Shadow, event: Recorded[TestsExecuted]) -> list[Reason]:
    """A result or a hash that belongs to no suite would be compared with no seal."""
    suites, tests = suites_of(view, event, shadow), event.data.sealed
    if not (sealed := suites.listings):
        return []
    named = {*(test.suite for test in tests if test.suite), *(event.data.hashes or ())}
    if strangers := sorted(named.difference(sealed)):
        problem = f"no suite is sealed as {shortlist(strangers, 5)}"
    elif len(sealed) > 1 and any(suites.home(test.suite, test.name) is None for test in tests):
        problem = "a result does not say which suite it is of"
    else:
        return []
    return [Reason("shadow.unknown_suite", f"{problem}. Name one of: {', '.join(sealed)}.")]


def _in_order(shadow: Shadow, event: Recorded[TestsExecuted]) -> list[Reason]:
    part = event.data.part
    if part is None or (part.number in (1, shadow.parts + 1) and part.number <= part.of):
        return []
    message = f"part {part.number} of {part.of} does not follow part {shadow.parts}. Send them all, in order."
    return [Reason("shadow.part_out_of_order", message)]


def _in_time(shadow: Shadow, event: Recorded[Any]) -> list[Reason]:
    return claimed_times.not_before(event, "the seal, execution or cycle", shadow.answered_at)
