"""An event on its way in: checked for form, with everything impure about it settled."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, repeat
from typing import Any

import msgspec
import orjson
from msgspec.structs import replace

from ...errors import Malformed, located, within
from ...formats import strict_json
from ...projections import engine
from ...projections.protocol import EventType
from ...projections.records import USAGE
from ...schemas.base import validate
from ...schemas.event import Event
from ...schemas.event_types import CUSTOM_PREFIX
from ...schemas.families import families_of
from ...schemas.usage import Usage
from ..entry import METADATA, METADATA_SINCE, RESOLVED, Entry, split_data
from .uploads import Upload

_MAX_METADATA = 8 * 1024
_IN_A_ROW, _BYTES_IN_A_ROW = 40, 64 * 1024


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
    metadata: dict[str, Any] | None = None
    trace: str | None = None
    """The `traceparent` that it was sent in, which is stored with the metadata."""
    usage: dict[str, float] | None = None
    """The usage that was sent beside `data`. `resolved` holds this, or else the usage inside `data`."""
    expected_seq: int | None = None
    id_is_automatic: bool = False
    """A client library added the id for its own retries. The event still repeats as one without an id."""
    may_enter: Callable[[str], bool] | None = None
    """Which runs its recorder is confined to. The rules may move an event, so the write path checks this."""
    attachments: tuple[Upload, ...] = ()
    """They are no part of `resolved`, so no rule sees them, and no refusal keeps a trace of them."""


def prepare(event: object, recorder: str, rules: int | None = None, trace: str | None = None) -> Draft:
    """Reads what a client sent, by the present rules unless others are named, or raises Malformed."""
    draft, rules = _opened(event, recorder, trace), rules or engine.RULES
    return _settled(draft, engine.read(draft.type, draft.sent, rules), rules)


def prepare_many(
    placed: Iterable[tuple[object, object]], place: str, recorder: str, trace: str | None
) -> Iterator[Draft]:
    """As `prepare`. Each event comes after its place, such as a line's number, which an error then names.

    Each step is taken for several events in a row, which saves a quarter: its code stays in the CPU's cache.
    """
    placed, rules = iter(placed), engine.RULES
    while True:
        places, opened, size = [], [], 0
        try:
            for where, event in islice(placed, _IN_A_ROW):
                places.append(where)
                try:
                    opened.append(draft := _opened(event, recorder, trace))
                except Malformed as error:
                    raise located(error, place.format(where)) from None
                if (size := size + len(draft.sent)) > _BYTES_IN_A_ROW:
                    break
            models = [engine.read(draft.type, draft.sent, rules) for draft in opened]
            drafts = [*map(_settled, opened, models, repeat(rules))]
        except Malformed:
            for where, draft in zip(places, opened, strict=False):  # the first at fault is the one to name
                with within(place.format(where)):
                    _settled(draft, engine.read(draft.type, draft.sent, rules), rules)
            raise
        if not drafts:
            return
        yield from drafts


def _opened(event: object, recorder: str, trace: str | None) -> Draft:
    """All but its data's model. Nothing that the caller changes afterwards reaches it."""
    envelope = event if isinstance(event, Event) else validate(Event, event)
    kind, actor = _type_of(envelope), envelope.actor
    if actor is None or isinstance(actor, str):
        actor_id, model, family = actor, None, None
    else:
        actor_id, model, family = actor.id, actor.model, actor.family
    return Draft(
        envelope.type,
        "" if kind.about_ledger else envelope.run or "",
        recorder,
        None,
        strict_json.encode(envelope.data, "data"),
        {},
        envelope.id,
        envelope.occurred_at,
        actor_id,
        model,
        family,
        families_of(model, family) if model or family else (),
        _metadata(envelope.metadata) if envelope.metadata else None,
        trace,
        envelope.usage.measures() or None if envelope.usage else None,
        envelope.expected_seq,
    )


def _settled(draft: Draft, data: Any, rules: int) -> Draft:
    """`data` is the model of the very bytes that will be stored, which the rules judge as a replay will."""
    if others := data.__pydantic_extra__:
        if RESOLVED in others:
            raise Malformed(f"data.{RESOLVED}: only the ledger writes this key; remove it")
        if METADATA in others and rules >= METADATA_SINCE:
            raise Malformed(
                f"data.{METADATA}: only the ledger writes this key; give `metadata` beside `data`"
            )
    resolved = engine.settled(draft.type, data, rules)
    if used := draft.usage or (b'"usage"' in draft.sent and rules >= METADATA_SINCE and _usage_in(data)):
        resolved = {**resolved, USAGE: used}
    if draft.actor_family is not None:  # the header mixes it with the table's families
        resolved = {**resolved, "actor_family": draft.actor_family}
    return replace(draft, data=data, resolved=resolved)


def own_draft(event_type: str, run: str, data: object, recorder: str) -> Draft:
    """An event that the ledger writes itself. It may wrap a client's, so the clients' limits do not apply."""
    sent = orjson.dumps(data, option=orjson.OPT_SORT_KEYS)
    return Draft(event_type, run, recorder, engine.read(event_type, sent, engine.RULES), sent)


def as_sent(draft: Draft) -> dict[str, Any]:
    """The draft as an event that a client could send again, but for its metadata."""
    actor = {"id": draft.actor_id, "model": draft.actor_model, "family": draft.actor_family}
    event: dict[str, Any] = {
        "type": draft.type,
        "run": draft.run,
        "id": None if draft.id_is_automatic else draft.id,
        "occurred_at": draft.occurred_at,
        "actor": {key: value for key, value in actor.items() if value},
        "usage": draft.usage,
    }
    event = {key: value for key, value in event.items() if value}
    if draft.expected_seq is not None:
        event["expected_seq"] = draft.expected_seq
    return event | {"data": strict_json.parse(draft.sent)}


def same_content(draft: Draft, entry: Entry) -> bool:
    """Whether `entry` is this event as it was sent. Its id, recorder and metadata are not content."""
    sent, resolved = split_data(entry)
    return same_envelope(draft, entry, resolved) and same_json(draft.sent, sent)


def same_envelope(draft: Draft, entry: Entry, resolved: dict[str, Any]) -> bool:
    """Other usage is that of another call, whose cost a retry's receipt would drop in silence."""
    ours = (draft.type, draft.run or None, draft.occurred_at, draft.actor_id, draft.actor_model)
    theirs = (entry.type, entry.run, entry.occurred_at, entry.actor_id, entry.actor_model)
    is_counted = draft.usage in (None, resolved.get(USAGE))
    return ours == theirs and draft.actor_family == resolved.get("actor_family") and is_counted


def same_json(sent: bytes, stored: str) -> bool:
    # An earlier release may have spelled a float differently, so unequal text is written again first.
    return sent == stored.encode() or sent == orjson.dumps(
        strict_json.parse(stored), option=orjson.OPT_SORT_KEYS
    )


def _usage_in(data: Any) -> dict[str, float] | None:
    given = getattr(data, USAGE, None)
    return None if given is None else validate(Usage, given, f"data.{USAGE}").measures()


def _metadata(given: dict[str, Any]) -> dict[str, Any]:
    """A copy, as it will be stored."""
    if len(spelled := strict_json.encode(given, at="metadata")) > _MAX_METADATA:
        raise Malformed(
            f"metadata: is larger than the limit of {_MAX_METADATA // 1024} KiB; "
            "attach the rest, or record it as an `x.` event"
        )
    copy: dict[str, Any] = strict_json.parse(spelled)
    return copy


def _type_of(envelope: Event) -> EventType[Any]:
    if (kind := engine.kind_of(envelope.type)) is None:
        if envelope.type.startswith(CUSTOM_PREFIX):
            raise Malformed("type: after `x.` comes a name of up to 200 ASCII letters, digits and _ . : / -")
        known = ", ".join(engine.sendable())
        raise Malformed(f"type: {envelope.type[:80]!r} is not a type of event; use one of {known}")
    if kind.written_by_ledger:
        raise Malformed(f"type: only the ledger writes {envelope.type} events")
    if envelope.run is None and not kind.about_ledger:
        raise Malformed("run: is required; name the piece of work that this event belongs to")
    if kind.about_ledger and envelope.expected_seq is not None:
        raise Malformed(f"expected_seq: is a position in a run, and {envelope.type} belongs to none")
    return kind
