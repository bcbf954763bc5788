"""Decides refusals again, or an operator could file a sound objection as refused, with an invented reason."""

from collections.abc import Callable
from typing import Any

from ....projections.records import Recorded, View
from ....schemas.event_types import REFUSED
from ...entry import Entry, has_its_data
from ...erasure import MARKER
from ...write import refusals
from ..results import TamperedEntry

_LISTED = 20


class Refusals:
    """Sees each entry with the state before it."""

    def __init__(self) -> None:
        self.count = 0
        self._open_count = 0
        self._open: list[str] = []
        self._redacted_runs: set[str] = set()

    def check(self, view: View, is_taken: Callable[[str], bool], entry: Entry, event: Recorded[Any]) -> None:
        if MARKER in entry.data and not has_its_data(entry):
            self._redacted_runs.add(event.run)
        if event.type != REFUSED:
            return
        self.count += 1
        if why := self._why_open(view, event, is_taken):
            self._open_count += 1
            self._open += [f"entry {event.seq} ({why})"][: _LISTED - len(self._open)]

    def left_open(self) -> str | None:
        """The refusals that could be neither confirmed nor shown to be false."""
        more = f" and {self._open_count - _LISTED} more" if self._open_count > _LISTED else ""
        return ", ".join(self._open) + more or None

    def _why_open(self, view: View, event: Recorded[Any], is_taken: Callable[[str], bool]) -> str | None:
        if event.resolved.get(refusals.OUT_OF_CONTEXT):
            return "marked as resting on more than its attempt, as in a batch"
        attempt = refusals.attempt_of(event)
        if (how := refusals.disagreement(view, event, attempt, is_taken)) is None:
            return None
        if event.rules == 1:
            return f"{how}, but rules 1 did not mark a batch's refusal"
        if event.run in self._redacted_runs:
            return f"{how}, but text of its run has been redacted"
        settled = event.resolved.get(refusals.SETTLED)
        if attempt and settled and settled != refusals.settled_mark(attempt).get(refusals.SETTLED):
            return f"{how}, but this release gives its models other families"
        raise TamperedEntry(event.seq, f"is well hashed, but is a refusal that the ledger never makes: {how}")
