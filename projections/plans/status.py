from dataclasses import dataclass

from ..records import View


@dataclass(frozen=True, slots=True)
class PlanStatus:
    plan_id: str


def statuses(view: View, run: str) -> tuple[PlanStatus, ...]:
    return ()
