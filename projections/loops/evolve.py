"""What an admitted event changes in its run's loop."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ...errors import Reason
from ...schemas.event_types import REFUSED
from ..policy import file as policy_file
from ..records import Recorded, View, Write
from ..released import ties
from ..wording.reading import reading_of
from . import rounds, warnings
from .case import Case, change_of
from .checks.executed import executed
from .findings import raising
from .people import signing
from .records import LOOPS, Goal, LastRoute, Loop, StartingPoint, Stops
from .reviews import evaluations, extent
from .roles import declared
from .steps import latest_time, warned

if TYPE_CHECKING:
    from ..log.events import AppendRefused
    from .events import Acceptance, GoalCreated, RouteSelected


def evolve(view: View, event: Recorded[Any]) -> Iterable[Write]:
    if event.type == "goal.created":
        return [(LOOPS, event.run, _goal(event))]
    if event.type == "change.approved":
        return signing.approved(view, event)
    loop = view.get(LOOPS, event.run)
    return _STEPS[event.type](view, loop, event) if loop else ()


def _goal(event: Recorded[GoalCreated]) -> Loop:
    goal = event.data
    loop = Loop(
        Goal(goal.objective, goal.labels, goal.session, from_packet=bool(goal.packet)),
        answered_at=event.occurred_at,
    )
    loop = replace(loop, roles=declared(loop.roles, goal.independence))
    if start := goal.git_checkout:
        policy = None if start.policy is None else policy_file.converted(start.policy)
        place = (start.worktree, start.base, start.follows, tuple(start.continues))
        loop = replace(
            loop, checkout=StartingPoint(*place, policy, start.policy_edit, start.branch, start.tree)
        )
    elif goal.no_repo:
        loop = replace(loop, checkout=StartingPoint(no_repo=True))
    if goal.packet:
        lacks = {
            "an independence block": goal.independence is None,
            "a recorder block": goal.packet.recorder is None,
            "codex_goal_used: true": goal.codex_goal_used is not True,
        }
        if missing := [what for what, lacking in lacks.items() if lacking]:
            loop = warned(loop, Reason("packet.loose_form", f"the packet lacks {' and '.join(missing)}."))
    return loop


def _route(view: View, loop: Loop, event: Recorded[RouteSelected]) -> Iterator[Write]:
    choice = event.data
    if loop.round and loop.round.inherited and loop.awaiting == "route":
        loop = warned(loop, *warnings.dropped_findings(Case(view, event.run, loop)))
    is_unclear = any(result.verdict == "unclear" for result in reading_of(event).results)
    is_abandoned = choice.route == "blocked" and bool(choice.abandon)
    loop = replace(
        loop,
        status="active" if choice.route == "continue" else choice.route,
        awaiting=None if choice.route == "complete" else "generator",
        answered_at=latest_time(loop, event),
        roles=declared(loop.roles, choice.independence),
        route=LastRoute(tuple(_texts(choice.acceptance)), is_unclear, choice.git_tree, is_abandoned),
        stops=loop.stops.after_progress(),
    )
    yield LOOPS, event.run, loop
    if choice.route == "complete" and event.rules < raising.SUBSTANCE_SINCE:
        yield from ties.unbind(view, event.run, loop)
    has_change = loop.round is not None and loop.round.change_id is not None
    if choice.route == "complete" and has_change and (change := change_of(view, event.run, loop.rounds)):
        yield from extent.filed(view, change, loop.policy, event.run)


def _texts(criteria: list[str | Acceptance]) -> Iterator[str]:
    for each in criteria:
        said = [each] if isinstance(each, str) else (each.__pydantic_extra__ or {}).values()
        yield "; ".join(text for text in said if isinstance(text, str))


def _reopened(view: View, loop: Loop, event: Recorded[Any]) -> Iterator[Write]:
    round_ = loop.round and replace(loop.round, reopened=True)
    loop = replace(loop, status="active", awaiting="route", round=round_, reopenings=loop.reopenings + 1)
    yield LOOPS, event.run, loop
    yield from raising.bind(view, event, loop)


def _sent_back(_: View, loop: Loop, event: Recorded[Any]) -> Iterator[Write]:
    stops = Stops(loop.stops.blocks + 1, loop.stops.idle_blocks + 1, loop.stops.unproven)
    yield LOOPS, event.run, replace(loop, stops=stops)


def _released(_: View, loop: Loop, event: Recorded[Any]) -> Iterator[Write]:
    yield LOOPS, event.run, replace(loop, stops=Stops(unproven=loop.stops.unproven + 1))


def _refusal(_: View, loop: Loop, event: Recorded[AppendRefused]) -> Iterator[Write]:
    attempt = event.data.attempt
    route = attempt["data"].get("route") if attempt.get("type") == "route.selected" else None
    if loop.status != "complete" and str(route).strip().lower() == "complete":
        yield LOOPS, event.run, replace(loop, refused_completions=loop.refused_completions + 1)


_STEPS: dict[str, Callable[[View, Loop, Recorded[Any]], Iterator[Write]]] = {
    "generator.output": rounds.made,
    "evaluator.findings": evaluations.given,
    "evaluator.started": evaluations.started,
    "evaluator.observed": evaluations.given,
    "route.selected": _route,
    "loop.reopened": _reopened,
    "finding.waived": signing.waived,
    "check.executed": executed,
    "hook.blocked": _sent_back,
    "hook.released": _released,
    "hook.waited": lambda *_: iter(()),
    REFUSED: _refusal,
}
