"""Figures across the protocols."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .base import Base
from .runs import When, point

if TYPE_CHECKING:
    from ...projections.stats.figures import Stats


class Analysis(Base):
    def stats(self, by: str = "family", *, as_of: When = None) -> Stats:
        """Loops, shadow scores and outcomes for each group of runs.

        `by` is `family`, `model`, `month`, `label`, `label:NAME`, `loop` or `score`.
        """
        from ..reads import stats

        return self._backend.ask(stats.stats, by=by, as_of=point(as_of))
