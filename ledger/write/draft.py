"""An event on its way in: checked for form, with everything impure about it settled."""

from collections.abc import Callable
from typing import Any

import msgspec
import orjson

from ...errors import Malformed
from ...formats import strict_json
from ...projections import engine
from ...projections.protocol import EventType
from ...schemas.base import validate
from ...schemas.event import Event
from ...schemas.families import families_of
from ..entry import RESOLVED, Entry, split_data
from .uploads import Upload


class Draft(msgspec.Struct, frozen=True, gc=False):
    type: str
    run: str
    """Empty for an event about the whole ledger."""
    recorder: str
    data: Any
    """The model of `sent`."""
    sent: bytes
    resolved: dict[str, Any] = {}
    id: str | None = None
    occurred_at: str | None = None
    actor_id: str | None = None
    actor_model: str | None = None
    actor_family: str | None = None
    actor_families: tuple[str, ...] = ()
    id_is_automatic: bool = False
    """A client library added the id for its own retries. The event still repeats as one without an id."""
    may_enter: Callable[[str], bool] | None = None
    """Which runs its recorder is confined to. The rules may move an event, so the write path checks this."""
    attachments: tuple[Upload, ...] = ()
    """They are no part of `resolved`, so no rule sees them, and no refusal keeps a trace of them."""


def prepare(event: object, recorder: str, rules: int | None = None) -> Draft:
    """Reads what a client sent, by the present rules unless others are named, or raises Malformed."""
    envelope = event if isinstance(event, Event) else validate(Event, event)
    kind, rules = _type_of(envelope), rules or engine.RULES
    # The rules judge the model of the very bytes that will be stored, as a replay will.
    sent = strict_json.encode(envelope.data, at="data")
    data = engine.read(envelope.type, sent, rules)
    if RESOLVED in (data.__pydantic_extra__ or ()):
        raise Malformed(f"data.{RESOLVED}: only the ledger writes this key; remove it")
    resolved = engine.settled(envelope.type, data, rules)
    actor = envelope.actor
    if actor is None or isinstance(actor, str):
        actor_id, model, family = actor, None, None
    else:
        actor_id, model, family = actor.id, actor.model, actor.family
    if family is not None:
        resolved = {**resolved, "actor_family": family}  # the header mixes it with the table's families
    return Draft(
        type=envelope.type,
        run="" if kind.about_ledger else envelope.run or "",
        recorder=recorder,
        data=data,
        sent=sent,
        resolved=resolved,
        id=envelope.id,
        occurred_at=envelope.occurred_at,
        actor_id=actor_id,
        actor_model=model,
        actor_family=family,
        actor_families=families_of(model, family) if model or family else (),
    )


def own_draft(event_type: str, run: str, data: object, recorder: str) -> Draft:
    """An event that the ledger writes itself. It may wrap a client's, so the clients' limits do not apply."""
    sent = orjson.dumps(data, option=orjson.OPT_SORT_KEYS)
    return Draft(event_type, run, recorder, engine.read(event_type, sent, engine.RULES), sent)


def as_sent(draft: Draft) -> dict[str, Any]:
    """The draft as an event that a client could send again."""
    actor = {"id": draft.actor_id, "model": draft.actor_model, "family": draft.actor_family}
    event = {
        "type": draft.type,
        "run": draft.run,
        "id": None if draft.id_is_automatic else draft.id,
        "occurred_at": draft.occurred_at,
        "actor": {key: value for key, value in actor.items() if value},
    }
    return {key: value for key, value in event.items() if value} | {"data": strict_json.parse(draft.sent)}


def same_content(draft: Draft, entry: Entry) -> bool:
    """Whether `entry` is this event as it was sent. Who recorded it, and its id, are not content."""
    sent, resolved = split_data(entry.data)
    return same_envelope(draft, entry, resolved.get("actor_family")) and same_json(draft.sent, sent)


def same_envelope(draft: Draft, entry: Entry, actor_family: str | None) -> bool:
    ours = (draft.type, draft.run or None, draft.occurred_at, draft.actor_id, draft.actor_model)
    theirs = (entry.type, entry.run, entry.occurred_at, entry.actor_id, entry.actor_model)
    return ours == theirs and draft.actor_family == actor_family


def same_json(sent: bytes, stored: str) -> bool:
    # An earlier release may have spelled a float differently, so unequal text is written again first.
    return sent == stored.encode() or sent == orjson.dumps(
        strict_json.parse(stored), option=orjson.OPT_SORT_KEYS
    )


def _type_of(envelope: Event) -> EventType[Any]:
    if (kind := engine.TYPES.get(envelope.type)) is None:
        known = ", ".join(engine.sendable())
        raise Malformed(f"type: {envelope.type[:80]!r} is not a type of event; use one of {known}")
    if kind.written_by_ledger:
        raise Malformed(f"type: only the ledger writes {envelope.type} events")
    if envelope.run is None and not kind.about_ledger:
        raise Malformed("run: is required; name the piece of work that this event belongs to")
    return kind
