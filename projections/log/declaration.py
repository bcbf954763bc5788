"""The events that no rule refuses: the ledger's own, which the audit checks, and the orchestrator's own."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ...schemas.event_types import ANCHORED, CUSTOM, ERASED, REDACTED, REFUSED, TOKEN_CREATED, TOKEN_REVOKED
from ..protocol import EventType, Protocol, Rules, on_first_use

if TYPE_CHECKING:
    from . import events, redactions, words

else:
    events, redactions, words = on_first_use(__package__, "events redactions words")


def _for_auditors(model: Callable[[], Any], since: int = 1) -> EventType[Any]:
    return EventType(model, since, about_ledger=True, written_by_ledger=True, indelible="audits rest on it")


LOG = Protocol(
    events={
        CUSTOM: EventType(lambda: events.CustomEvent, since=3),
        REFUSED: EventType(lambda: events.AppendRefused, written_by_ledger=True),
        ANCHORED: _for_auditors(lambda: events.CheckpointAnchored),
        REDACTED: _for_auditors(lambda: events.DataRedacted),
        ERASED: _for_auditors(lambda: events.AttachmentsErased, since=3),
        TOKEN_CREATED: _for_auditors(lambda: events.TokenChanged, since=3),
        TOKEN_REVOKED: _for_auditors(lambda: events.TokenChanged, since=3),
    },
    rules=lambda: Rules(evolve=redactions.evolve),
    tables=lambda: (redactions.REDACTIONS,),
    words=lambda: words.WORDS,
)
