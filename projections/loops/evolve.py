"""What an admitted event changes in its run's loop."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from ...errors import Reason
from ...schemas.event_types import REFUSED
from ..policy.model import Policy
from ..records import Recorded, View, Write
from ..wording import readings
from . import rounds, warnings
from .case import Case
from .checks import commands
from .findings import raising
from .people import signing
from .records import LOOPS, Loop
from .remarks import latest_time, warned
from .reviews import evaluations

if TYPE_CHECKING:
    from ..log.events import AppendRefused
    from .events import Acceptance, GoalCreated, Independence, RouteSelected


def evolve(view: View, event: Recorded[Any]) -> Iterator[Write]:
    if event.type == "goal.created":
        yield LOOPS, event.run, _goal(event)
    elif event.type == "change.approved":
        yield signing.approved(view, event)
    elif loop := view.get(LOOPS, event.run):
        yield from _STEPS[event.type](view, loop, event)


def declared(loop: Loop, independence: Independence | None) -> Loop:
    """A simulation or a lack of subagents is admitted for good: a later event cannot take it back."""
    if independence is None:
        return loop
    adversarial = independence.complete_adversarial_loop
    return replace(
        loop,
        simulated=loop.simulated or bool(independence.roles_simulated),
        without_subagents=loop.without_subagents or independence.subagent_tools_available is False,
        denies_adversarial=loop.denies_adversarial if adversarial is None else not adversarial,
    )


def _goal(event: Recorded[GoalCreated]) -> Loop:
    goal = event.data
    loop = Loop(
        goal.objective,
        goal.labels,
        answered_at=event.occurred_at,
        from_packet=bool(goal.packet),
        session=goal.session,
    )
    if start := goal.git_checkout:
        policy = None if start.policy is None else msgspec.convert(start.policy, Policy)
        loop = replace(loop, worktree=start.worktree, base=start.base, follows=start.follows)
        loop = replace(loop, policy=policy, policy_edit=start.policy_edit, continues=tuple(start.continues))
    if goal.packet:
        lacks = {
            "an independence block": goal.independence is None,
            "a recorder block": goal.packet.recorder is None,
            "codex_goal_used: true": goal.codex_goal_used is not True,
        }
        if missing := [what for what, lacking in lacks.items() if lacking]:
            loop = warned(loop, Reason("packet.loose_form", f"the packet lacks {' and '.join(missing)}."))
    return declared(loop, goal.independence)


def _route(view: View, loop: Loop, event: Recorded[RouteSelected]) -> Iterator[Write]:
    choice = event.data
    if loop.round and loop.round.inherited and loop.awaiting == "route":
        loop = warned(loop, *warnings.dropped_findings(Case(view, event.run, loop)))
    loop = replace(
        declared(loop, choice.independence),
        status="active" if choice.route == "continue" else choice.route,
        awaiting=None if choice.route == "complete" else "generator",
        acceptance=tuple(_texts(choice.acceptance)),
        acceptance_unclear="unclear" in readings.acceptance_verdicts(choice.acceptance, event.rules),
        answered_at=latest_time(loop, event),
        idle_blocks=0,
        routed_tree=choice.git_tree,
        abandoned=choice.route == "blocked" and bool(choice.abandon),
    )
    yield LOOPS, event.run, loop
    yield from raising.unbind(view, event.run, loop) if choice.route == "complete" else ()


def _texts(criteria: list[str | Acceptance]) -> Iterator[str]:
    for each in criteria:
        said = [each] if isinstance(each, str) else (each.__pydantic_extra__ or {}).values()
        yield "; ".join(text for text in said if isinstance(text, str))


def _reopened(view: View, loop: Loop, event: Recorded[Any]) -> Iterator[Write]:
    round_ = loop.round and replace(loop.round, reopened=True)
    loop = replace(loop, status="active", awaiting="route", round=round_, reopenings=loop.reopenings + 1)
    yield LOOPS, event.run, loop
    yield from raising.bind(view, event.run, loop)


def _sent_back(_: View, loop: Loop, event: Recorded[Any]) -> Iterator[Write]:
    yield LOOPS, event.run, replace(loop, blocks=loop.blocks + 1, idle_blocks=loop.idle_blocks + 1)


def _released(_: View, loop: Loop, event: Recorded[Any]) -> Iterator[Write]:
    yield LOOPS, event.run, replace(loop, blocks=0, idle_blocks=0, unproven_stops=loop.unproven_stops + 1)


def _refusal(_: View, loop: Loop, event: Recorded[AppendRefused]) -> Iterator[Write]:
    attempt = event.data.attempt
    route = attempt["data"].get("route") if attempt.get("type") == "route.selected" else None
    if loop.status != "complete" and str(route).strip().lower() == "complete":
        yield LOOPS, event.run, replace(loop, refused_completions=loop.refused_completions + 1)


_STEPS: dict[str, Callable[[View, Loop, Recorded[Any]], Iterator[Write]]] = {
    "generator.output": rounds.made,
    "evaluator.findings": evaluations.given,
    "evaluator.observed": evaluations.given,
    "route.selected": _route,
    "loop.reopened": _reopened,
    "finding.waived": signing.waived,
    "check.executed": commands.executed,
    "hook.blocked": _sent_back,
    "hook.released": _released,
    "hook.waited": lambda *_: iter(()),
    REFUSED: _refusal,
}
