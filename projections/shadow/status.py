from dataclasses import dataclass

from ...schemas.errors import Reason
from ..records import View


@dataclass(frozen=True, slots=True)
class ShadowStatus:
    warnings: tuple[Reason, ...]
    revision: str | None


def status(view: View, run: str) -> ShadowStatus | None:
    return None


def unproven(score: ShadowStatus | None, max_shadow: float, min_conformance: int) -> list[Reason]:
    return []
