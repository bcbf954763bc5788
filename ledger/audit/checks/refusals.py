"""Decides refusals again, or an operator could file a sound objection as refused, with an invented reason."""

from collections.abc import Callable
from typing import Any

from ....errors import Malformed
from ....projections.records import Recorded, View
from ....projections.released.unicode_versions import spellings
from ....projections.wording.reading import STORED_SINCE
from ....schemas.event_types import REFUSED
from ...entry import Entry, has_its_data
from ...erasure import MARKER
from ...stores.base import Snapshot
from ...write import refusals
from ...write.draft import Draft, prepare
from ..results import TamperedEntry

_LISTED = 20


class Refusals:
    """Sees each entry with the state before it."""

    def __init__(self, passed: Snapshot | None = None) -> None:
        self._passed = passed
        self.count = 0
        self._open_count = 0
        self._open: list[str] = []
        self._unsure: dict[str, str] = {}
        """By run, why its refusals may not follow from its entries as they read now."""

    def check(self, view: View, is_taken: Callable[[str], bool], entry: Entry, event: Recorded[Any]) -> None:
        self._note(entry)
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

    def _note(self, entry: Entry) -> None:
        if MARKER in entry.data and not has_its_data(entry):
            self._unsure[entry.run or ""] = "text of its run has been redacted"
        elif entry.rules < STORED_SINCE and len(spellings(entry.data)) > 1:
            self._unsure[entry.run or ""] = "versions of Python differ on a character in its run"

    def _why_open(self, view: View, event: Recorded[Any], is_taken: Callable[[str], bool]) -> str | None:
        if event.resolved.get(refusals.OUT_OF_CONTEXT):
            return "marked as resting on more than its attempt, as in a batch"
        attempt = _attempt_of(event)
        if (how := refusals.disagreement(view, event, attempt, is_taken)) is None:
            return None
        if event.rules == 1:
            return f"{how}, but rules 1 did not mark a batch's refusal"
        for earlier in self._passed.entries(run=event.run) if self._passed else ():
            self._note(earlier)
        if event.run in self._unsure:
            return f"{how}, but {self._unsure[event.run]}"
        settled = event.resolved.get(refusals.SETTLED)
        if attempt and settled and settled != refusals.settled_mark(attempt).get(refusals.SETTLED):
            return f"{how}, but this release reads its words or its models in another way"
        raise TamperedEntry(event.seq, f"is well hashed, but is a refusal that the ledger never makes: {how}")


def _attempt_of(refusal: Recorded[Any]) -> Draft | None:
    """None where the attempt is no event."""
    try:
        return prepare(refusal.data.attempt, refusal.recorder, refusal.rules)
    except Malformed:
        return None
