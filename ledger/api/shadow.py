"""Reading sealed tests' reports and feedback."""

from typing import TYPE_CHECKING, Any

from .base import Base

if TYPE_CHECKING:
    from ...projections.shadow.feedback import Feedback


class Shadow(Base):
    def shadow_report(self, run: str | None = None) -> dict[str, Any]:
        """The Shadow Report of a run, or of the only one with sealed tests, as the spec's JSON."""
        from ..reads import shadow

        return self._backend.ask(shadow.shadow_report, run=run)

    def feedback(self, run: str | None = None) -> "Feedback":
        """What the implementer may see of the sealed tests, at the run's reveal level."""
        from ..reads import shadow

        return self._backend.ask(shadow.feedback, run=run)
