"""Would the write path have made this entry? A forger can get every hash right, but not these."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

import orjson

from ....errors import Malformed, Reason, Tampered
from ....formats import strict_json
from ....projections import engine
from ....projections.records import SPENDER, USAGE, Recorded, View, WritableView
from ....projections.wording import reading
from ....schemas.base import Closed, Name, validate
from ....schemas.event_types import REFUSED
from ....schemas.families import families_of
from ....schemas.usage import Usage
from ... import attachments
from ...entry import METADATA, RESOLVED, Entry, join_data
from ...fold import recorded
from ...write.refusals import OUT_OF_CONTEXT, SETTLED
from ..results import TamperedEntry

OTHER_READING = "this release reads its results or its review in another way than is stored with it"
_FAMILY_FLAG = "seal_author_unknown"
_FAMILIES = re.compile("[^\x00-\x1f]+")
_NUMBER = re.compile(r"-?[0-9][0-9.eE+-]*")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT([01]\d|2[0-3]):\d\d:\d\d\.\d{6}Z", re.ASCII)

RULES_CHOKED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError)
"""What the rules may raise on a forged `_resolved` or refusal, whose shape no model checks."""


class _Names(Closed):
    id: Name
    type: str
    run: Name | None
    actor_id: Name | None
    actor_model: Name | None
    recorder: Name


class _Spender(Closed):
    model: Name | None
    families: list[str]


def admit(
    state: WritableView, entry: Entry, after: str, inspect: Callable[[Recorded[Any]], None] | None = None
) -> Recorded[Any]:
    """Applies the entry to `state`, or raises TamperedEntry. `after` is the time of the entry before.

    `inspect` sees the event just before it is applied.
    """
    try:
        _check_envelope(entry)
        _check_times(entry, after)
        event = _read(entry)
        _check_resolved(event)
        check_rules(state, event)  # first, since a broken rule tells an auditor more than a spelling does
        _check_stored_form(entry, event)
        if inspect:
            inspect(event)
        engine.evolve(state, event)
    except Malformed as error:
        raise TamperedEntry(
            entry.seq, f"is well hashed, but the ledger never writes such an entry: {error}"
        ) from None
    except RULES_CHOKED as error:
        raise TamperedEntry(entry.seq, f"is well hashed, but the rules cannot read it: {error!r}") from None
    return event


def check_rules(view: View, event: Recorded[Any]) -> None:
    """A refusal was never admitted, and has a check of its own."""
    if event.type == REFUSED:
        return
    if (home := engine.home(view, event)) != event.run:
        problem = f"it belongs to the run {home!r}"
    elif (earlier := engine.repeats(view, event)) is not None:
        problem = f"it only repeats entry {earlier}"
    elif reasons := engine.decide(view, event):
        problem = "; ".join(f"{reason.code}: {reason.message}" for reason in reasons)
    else:
        return
    raise TamperedEntry(event.seq, f"is well hashed, but the rules would not have admitted it: {problem}")


def settled_differently(event: Recorded[Any]) -> Reason | None:
    """Families and word lists grow between releases, so a difference is a forgery only to one who knows."""
    now = settled(event)
    if event.actor_model is None and not event.resolved and not now:
        return None  # many entries have nothing to settle
    expected = families_of(event.actor_model, event.resolved.get("actor_family"))
    if event.actor_families != expected:
        found, given = (", ".join(families) or "none" for families in (event.actor_families, expected))
        difference = f"its actor has the families {found}, where this release gives {given}"
    elif event.resolved.get(reading.KEY) != now.get(reading.KEY):
        difference = OTHER_READING
    elif any(event.resolved.get(key) != value for key, value in now.items()):
        difference = "its models have other families than this release gives them"
    else:
        return None
    return Reason("replay.settled_differently", f"{difference}. Another release wrote it, or it was forged.")


def is_read_differently(event: Recorded[Any]) -> bool:
    return event.resolved.get(reading.KEY) != settled(event).get(reading.KEY)


def _check_envelope(entry: Entry) -> None:
    if type(entry.v) is not int or type(entry.seq) is not int or type(entry.rules) is not int:
        raise Malformed("v, rules and seq are integers")
    names = {
        "id": entry.id,
        "type": entry.type,
        "run": entry.run,
        "actor_id": entry.actor_id,
        "actor_model": entry.actor_model,
        "recorder": entry.recorder,
    }
    validate(_Names, names)
    if (kind := engine.kind_of(entry.type)) is None:
        raise Malformed(f"{entry.type[:80]!r} is not a type of event")
    if entry.type != REFUSED and (entry.run is None) != kind.about_ledger:
        raise Malformed(f"{entry.type} {'needs a' if entry.run is None else 'has no'} run")
    families = entry.actor_families
    if families is not None and not (isinstance(families, str) and _FAMILIES.fullmatch(families)):
        raise Malformed("actor_families is not a list of names")


def _check_times(entry: Entry, after: str) -> None:
    if not _is_time(entry.recorded_at) or not (entry.occurred_at is None or _is_time(entry.occurred_at)):
        raise Malformed("a time is not spelled as YYYY-MM-DDTHH:MM:SS.ffffffZ")
    if entry.recorded_at <= after:
        raise Malformed(f"recorded_at is {entry.recorded_at}, not later than the entry before ({after})")


def _is_time(text: object) -> bool:
    try:
        return isinstance(text, str) and bool(_TIME.fullmatch(text) and datetime.fromisoformat(text))
    except ValueError:
        return False


def _read(entry: Entry) -> Recorded[Any]:
    try:
        event = recorded(entry)
    except Tampered as error:
        raise Malformed(str(error).partition(": ")[2]) from None
    if not isinstance(event.resolved, dict) or RESOLVED in (event.data.__pydantic_extra__ or ()):
        raise Malformed(f"{RESOLVED} is not in the stored form")
    if not isinstance(entry.metadata, dict):
        raise Malformed(f"{METADATA} is not an object")
    return event


def _check_stored_form(entry: Entry, event: Recorded[Any]) -> None:
    """A duplicate key would show one value to the rules and another to SQL."""
    try:
        sent = event.sent()
        # A refusal wraps an event, and so may pass the limits that the event kept to. Under rules 1, so
        # could a dataclass.
        spelled = strict_json.sorted_bytes(sent, limited=event.type != REFUSED and entry.rules > 1)
        expected = join_data(spelled, event.resolved, entry.metadata).decode()
    except (ValueError, TypeError) as error:
        raise Malformed(f"data is not JSON: {error}") from None
    # Releases of orjson differ in how they spell a float, and in nothing else.
    if expected == entry.data or _NUMBER.sub("0", expected) == _NUMBER.sub("0", entry.data):
        return
    if entry.rules > 1:
        raise Malformed("data is not in the stored form, with each key once and in order")
    # Under rules 1, a dataclass was stored with its fields in their own order. This refuses a duplicate.
    list(strict_json.decode_each(entry.data))


def _check_resolved(event: Recorded[Any]) -> None:
    """What holds of `_resolved` in every release."""
    stored, kind = dict(event.resolved), engine.TYPES[engine.declared_as(event.type)]
    expected = _as_stored(kind.settle(event.data)) if kind.settle else {}
    if kind.read and event.rules >= reading.STORED_SINCE and stored.pop(reading.KEY, None) is None:
        raise Malformed(f"{RESOLVED} lacks the reading of its words")
    stored.pop("actor_family", None)
    if event.rules > 1 and "clock" in stored:
        clock = stored.pop("clock")
        if not (_is_time(clock) and clock < event.recorded_at):
            raise Malformed(f"{RESOLVED}.clock is not a time before recorded_at")
    if event.rules > 1 and event.type == REFUSED:
        stored = {key: value for key, value in stored.items() if key not in (OUT_OF_CONTEXT, SETTLED)}
    if event.rules >= attachments.SINCE and not kind.written_by_ledger:
        stored.pop(attachments.KEY, None)  # their form is checked with their bytes
    if event.rules >= attachments.SINCE and (event.type == REFUSED or not kind.written_by_ledger):
        if event.type == REFUSED and USAGE in stored:
            validate(_Spender, stored.pop(SPENDER, None), SPENDER)
        if USAGE in stored and (used := stored.pop(USAGE)) != validate(Usage, used, USAGE).measures():
            raise Malformed(f"{RESOLVED}.{USAGE} is not in the stored form")
    if kind.shares_batch:
        stored.pop("batch_after", None)
    if stored != expected and _but_for_families(stored) != _but_for_families(expected):
        raise Malformed(f"{RESOLVED} is not what the ledger settles from this data")
    batch = event.resolved.get("batch_after", 0)
    if "batch_after" in event.resolved and not (type(batch) is int and 0 <= batch < event.seq - 1):
        raise Malformed(f"{RESOLVED}.batch_after is not the position before a batch")
    family = event.resolved.get("actor_family")
    if "actor_family" in event.resolved:
        given = ",".join(families_of(None, family)) if isinstance(family, str) else None
        if given is None or not set(given.split(",")) - {""} <= set(event.actor_families):
            raise Malformed("actor_families lacks the family that was given")
    elif event.actor_families and event.actor_model is None:
        raise Malformed("actor_families comes from neither a model nor a family")


def _but_for_families(value: Any) -> Any:
    """Leaves out what a release may settle anew: families, the only lists of names in `_resolved`."""
    if isinstance(value, dict):
        return {key: _but_for_families(member) for key, member in value.items() if key != _FAMILY_FLAG}
    if isinstance(value, list):
        return [_but_for_families(item) for item in value if not isinstance(item, str)]
    return value


def settled(event: Recorded[Any]) -> dict[str, Any]:
    """What this release would store with the event's data, under the event's rules."""
    return _as_stored(engine.settled(event.type, event.data, event.rules))


def _as_stored(members: dict[str, Any]) -> dict[str, Any]:
    return members and strict_json.parse(orjson.dumps(members))
