"""What an entry is about, in words, for listings and timelines. It judges nothing."""

from typing import Any

import orjson

from ..errors import Malformed
from ..formats import strict_json
from ..formats.inert import clipped
from ..projections import engine
from ..projections.protocol import Data
from ..schemas.event_types import REFUSED
from .entry import Entry, has_its_data, split_data

EntrySummary = tuple[str, list[tuple[str, str]]]
_NOT_AS_WRITTEN = (ValueError, LookupError, TypeError, AttributeError)


def summary_of(entry: Entry) -> EntrySummary:
    """Its summary, and what stands behind that: each finding, check, reason or command. Neither is inert."""
    try:
        return _told(entry.type, strict_json.parse(entry.data))
    except _NOT_AS_WRITTEN:
        data = _as_its_rules_read_it(entry)
    # If the words fail on data that is sound, the fault is theirs, and blaming the ledger would hide it.
    return ("(its data cannot be read; run `verify`)", []) if data is None else _told(entry.type, data)


def actor(entry: Entry) -> str:
    """Who produced it and on which model, as far as it says. For a refusal, it is who tried."""
    named = {"id": entry.actor_id, "model": entry.actor_model}
    if entry.type == REFUSED:
        try:
            named = dict(strict_json.parse(entry.data)["attempt"].get("actor", {}))
        except _NOT_AS_WRITTEN:
            return ""
    return clipped(" on ".join(str(named[key]) for key in ("id", "model") if named.get(key)), 120)


def _told(event_type: str, data: Data) -> EntrySummary:
    words = engine.words(event_type)
    found = [*words.particulars(data)]
    if event_type == REFUSED:
        tried = engine.words(data["attempt"]["type"]).particulars(data["attempt"]["data"])
        found += (one for one in tried if one[0] == "command")
    return str(words.summary(data)), [(name, _text(item)) for name, item in found]


def _as_its_rules_read_it(entry: Entry) -> Data | None:
    """None unless it has the data that was hashed, and that is an event which could have been sent."""
    if not has_its_data(entry):
        return None
    try:
        data = _meant(entry.type, orjson.loads(split_data(entry)[0]), entry.rules)
        if entry.type == REFUSED:
            data["attempt"]["data"] = _meant(data["attempt"]["type"], data["attempt"]["data"], entry.rules)
    except (Malformed, *_NOT_AS_WRITTEN):
        return None
    return data


def _meant(event_type: str, data: Data, rules: int) -> Data:
    """An earlier program may have used, for something else, a key that has a meaning now."""
    return {
        key: data[key]
        for key, value in engine.read(event_type, orjson.dumps(data), rules)
        if key in data and value is not None
    }


def _text(item: Any) -> str:
    match item:
        case str():
            return item
        case {"summary": str(said)}:
            return said
        case {"name": str(name), "result": result}:
            return f"{name}: {_text(result)}"
    return orjson.dumps(item).decode()
