"""Who has played which part in a run, and what was disclosed of that."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ...formats.unicode import same_name
from ..records import Recorded, View, Write, compound_key
from .records import PARTS, ActorPart, Author, Roles, Witness

if TYPE_CHECKING:
    from .events import Independence, Observation

DISCLOSURE = "not a complete adversarial loop"
"""What a run has to say of itself where one agent plays both roles."""
_NO_PART = ActorPart()
_same_name = lru_cache(maxsize=256)(same_name)  # the same few actors play in every run


def part_of(view: View, run: str, actor: str) -> ActorPart:
    return view.get(PARTS, part_key(run, actor)) or _NO_PART


@lru_cache(maxsize=256)
def part_key(run: str, actor: str) -> str:
    return compound_key(run, _same_name(actor))


def witness(event: Recorded[Any], seen: Observation | None = None) -> Witness:
    how = (True, tuple(seen.command), seen.agent) if seen else ()
    return Witness(event.recorder, event.actor_id, event.actor_model, *how)


def played(view: View, event: Recorded[Any], role: ActorPart) -> Iterator[Write]:
    if event.actor_id:
        part = part_of(view, event.run, event.actor_id)
        if (now := ActorPart(part.generated or role.generated, part.evaluated or role.evaluated)) != part:
            yield PARTS, part_key(event.run, event.actor_id), now


def with_output(roles: Roles, event: Recorded[Any]) -> Roles:
    author, authors = Author(event.actor_model, event.actor_families), roles.authors
    if (author.model or author.families) and authors[-1:] != (author,):
        roles = replace(roles, authors=(*(each for each in authors if each != author), author))
    return replace(roles, by_main_agent=True) if event.data.by_main_agent else roles


def declared(roles: Roles, independence: Independence | None) -> Roles:
    """A simulation or a lack of subagents is admitted for good: a later event cannot take it back."""
    if independence is None:
        return roles
    adversarial = independence.complete_adversarial_loop
    return replace(
        roles,
        simulated=roles.simulated or bool(independence.roles_simulated),
        without_subagents=roles.without_subagents or independence.subagent_tools_available is False,
        denies_adversarial=roles.denies_adversarial if adversarial is None else not adversarial,
    )


def not_adversarial(roles: Roles) -> str | None:
    if roles.simulated:
        return "the roles were simulated"
    if roles.without_subagents:
        return "subagent tools were unavailable"
    return "complete_adversarial_loop is false" if roles.denies_adversarial else None


def simulation() -> dict[str, Any]:
    """The `independence` that `--simulated` stands for."""
    return {
        "subagent_tools_available": False,
        "roles_simulated": True,
        "complete_adversarial_loop": False,
        "statement": f"One agent played both roles, so this was {DISCLOSURE}.",
    }
