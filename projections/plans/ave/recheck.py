"""Derives a frozen AVE-core plan again from its inputs, for `replay`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from ....errors import Reason
from ....schemas.base import validate
from ...records import Recorded
from .. import digests
from ..documents import AdaptivePlan
from . import planner

if TYPE_CHECKING:
    from ..events import PlanFrozen

_TOLERANCE = 1e-6  # another adapter may round its metrics


def recheck(event: Recorded[Any]) -> list[Reason]:
    """Where the plan differs in substance. Its id and its wording may be another adapter's."""
    if not is_derivable(event.data):
        return []
    plan = event.data.plan
    again = planner.build(
        event.data.inputs, event.sent()["inputs"], plan.binding.repository, plan.policy.maturity
    )
    said, derived = _substance(plan), _substance(validate(AdaptivePlan, again))
    differing = [name for name, value in derived.items() if not _same(said.get(name), value)]
    if "selection" in differing:  # then its metrics differ too, which tells nothing more
        differing = [name for name in differing if not name.startswith("selection's")]
    return [
        Reason(
            "plan.not_reproducible",
            f"the plan {plan.plan_id} (entry {event.seq}) does not follow from its inputs: "
            f"its {name} is {said.get(name)!r:.200}, and they give {derived[name]!r:.200}.",
        )
        for name in differing
    ]


def is_derivable(frozen: PlanFrozen) -> bool:
    policy = frozen.plan.policy
    return frozen.inputs is not None and (policy.id, policy.version) == digests.AVE


def _substance(plan: AdaptivePlan) -> dict[str, Any]:
    selected = plan.recommendation.selected_choice_id
    metrics = next((choice.metrics for choice in plan.eligible_choices if choice.id == selected), {})
    return {
        "selection": selected,
        "baseline": plan.recommendation.baseline_choice_id,
        "captured_at": plan.binding.captured_at,
        "revision": plan.binding.source_revision_sha,
        **{f"gate {gate.id}": gate.status for gate in plan.hard_gates},
        **{f"selection's {name}": value for name, value in metrics.items()},
    }


def _same(said: object, derived: object) -> bool:
    if isinstance(said, int | float) and isinstance(derived, int | float):
        return math.isclose(said, derived, rel_tol=0, abs_tol=_TOLERANCE)
    return said == derived
