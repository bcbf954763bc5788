"""Who has played which part in a run."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from ..records import Recorded, View, Write, compound_key
from ..wording import readings
from .records import PARTS, Part, Witness

if TYPE_CHECKING:
    from .events import Observation

_NO_PART = Part()


def part_of(view: View, run: str, actor: str) -> Part:
    return view.get(PARTS, part_key(run, actor)) or _NO_PART


@lru_cache(maxsize=256)
def part_key(run: str, actor: str) -> str:
    return compound_key(run, readings.same_name(actor))


def witness(event: Recorded[Any], seen: Observation | None = None) -> Witness:
    how = (True, tuple(seen.command), seen.agent) if seen else ()
    return Witness(event.recorder, event.actor_id, event.actor_model, *how)


def played(view: View, event: Recorded[Any], role: Part) -> Iterator[Write]:
    if event.actor_id:
        part = part_of(view, event.run, event.actor_id)
        if (now := Part(part.generated or role.generated, part.evaluated or role.evaluated)) != part:
            yield PARTS, part_key(event.run, event.actor_id), now
