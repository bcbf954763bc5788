"""Which entries were redacted, so that a verdict can say when it rests on one."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...errors import Reason
from ...schemas.event_types import REDACTED
from ..quoting import shortlist
from ..records import Record, Recorded, Table, View, Write, the_ledger

_LISTED = 10


class Redactions(Record, frozen=True):
    """One record for the whole ledger, since a redaction names a position and no run."""

    entries: tuple[int, ...] = ()


REDACTIONS = Table("_redactions", "ledger", Redactions, writers=the_ledger)


def evolve(view: View, event: Recorded[Any]) -> Iterator[Write]:
    if event.type == REDACTED:
        yield REDACTIONS, "", Redactions(tuple(sorted({*redacted(view), event.data.seq})))


def redacted(view: View) -> tuple[int, ...]:
    return (view.get(REDACTIONS, "") or Redactions()).entries


def note(entries: Sequence[int]) -> tuple[Reason, ...]:
    """For the verdict on a run in which these entries were redacted."""
    if not entries:
        return ()
    which = f"{'entry' if len(entries) == 1 else 'entries'} {shortlist(entries, _LISTED)}"
    advice = "`verify --earlier EXPORT` checks that only text was erased."
    return (Reason("redaction.in_run", f"{which} of this run changed in a redaction. {advice}"),)
