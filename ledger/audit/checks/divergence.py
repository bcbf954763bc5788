"""Follows two histories at once, which differ in some entries' text, to show that they mean the same.

The redacted history is kept as the few records in which it differs. An event that touches none of them
does the same in both, so the whole costs about one replay.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import fields, is_dataclass
from typing import Any, cast

import msgspec

from ....errors import Malformed, NotFound, Reason, Refused, Tampered
from ....projections import engine
from ....projections.records import Key, MemoryView, R, Record, Recorded, Table, View
from ....projections.wording import reading
from ....schemas.event_types import REFUSED
from ...entry import Entry
from ...erasure import MARKER
from ...fold import flushing, recorded
from ...history import StoredHistory
from ...reads import gates, runs
from ...state import State
from ...stores.base import Snapshot
from ...stores.sqlite.session import scratch
from ..results import TamperedEntry
from . import admission
from .verdicts import chain_speaks_first

_DIGEST = re.compile("(sha256:)?[0-9a-f]{16,}")
DifferingRecords = Mapping[Key, Record | None]
Verdicts = dict[str, dict[str, object]]


class Divergence:
    def __init__(self, original: State) -> None:
        self._original = original
        self.records: dict[Key, Record | None] = {}
        """The records that the redacted history has in another form, or None where it lacks one."""
        self.runs: set[str] = set()
        """The runs of the events that wrote or read any of those."""

    def follow(self, event: Recorded[Any], redacted: Recorded[Any] | None = None) -> None:
        """Applies the next event to both histories. Raises Refused if their meanings part."""
        if redacted is None and not self.records:
            engine.evolve(self._original, event)
            return
        beneath = _Redacted(self._original, self.records)
        after = MemoryView(beneath)
        objection = _objection(after, redacted or event)
        engine.evolve(after, redacted or event)
        before = after
        if redacted or beneath.touched or any(key in self.records for key in after.written):
            before = MemoryView(self._original)
            if objection and not _objection(before, event):
                raise would_change(f"entry {event.seq} would no longer be admitted")
            engine.evolve(before, event)
            self._compare(event, before.written, after.written)
        for (table, key), record in before.written.items():
            self._original.put(table, key, record)

    def _compare(self, event: Recorded[Any], before: dict[Key, Record], after: dict[Key, Record]) -> None:
        self.runs.add(event.run)
        if list(map(_place, before)) != list(map(_place, after)):
            raise would_change(f"the text is a name by which entry {event.seq} is filed")
        for (old_key, old), (key, record) in zip(before.items(), after.items(), strict=True):
            if difference(old, record) is not None:
                raise would_change(f"entry {event.seq} would be judged differently")
            if key != old_key:
                self.records.setdefault(old_key, self._original.get(*old_key))
                self.records[key] = record
            elif record == old:
                self.records.pop(key, None)
            elif key[0].binding:
                raise would_change(f"from entry {event.seq} on, it binds plans or their outcomes")
            else:
                self.records[key] = record


def follow_redaction(entries: Iterator[Entry], redacted: Mapping[int, Entry]) -> Divergence:
    """`entries` are as they were, and a Chain is checking them. Raises Refused if a verdict would change."""
    with scratch() as tables, chain_speaks_first(entries):
        state = State(tables)
        divergence = Divergence(state)
        for entry in flushing(entries, state, tables):
            try:
                event = recorded(entry)
                divergence.follow(
                    event, _same_event(event, redacted[entry.seq]) if entry.seq in redacted else None
                )
            except admission.RULES_CHOKED:
                raise Tampered(f"the rules cannot read entry {entry.seq}. Run `replay`.") from None
    return divergence


def verdicts_on(log: Snapshot, names: Iterable[str], records: DifferingRecords | None = None) -> Verdicts:
    """Some are worked out only when they are read. `records` stand in for the ledger's own."""
    verdicts: Verdicts = {}
    with ExitStack() as resources:
        history = _Diverged(log, resources, records or {})
        for run in names:
            with suppress(NotFound):  # a run that only has refusals has no verdicts
                gate = gates.gate(history, run, strict=True)
                verdicts[run] = {"status": runs.status(history, run), "gate": gate}
    return verdicts


def check_same_verdicts(before: Verdicts, after: Verdicts) -> None:
    for run, verdicts in after.items():
        if (field := difference(before[run], verdicts)) is not None:
            raise would_change(f"in the run {run!r}, {field.lstrip('.')} would differ")


def difference(before: Any, after: Any) -> str | None:
    """The path of the first difference in meaning. Erased text is none, nor is a digest or a message."""
    if before == after:
        return None
    if type(before) is not type(after):
        return ""
    if isinstance(before, str):
        return None if MARKER in after or (_DIGEST.fullmatch(before) and _DIGEST.fullmatch(after)) else ""
    if isinstance(before, Reason):
        return None if before.code == after.code else ""
    ours, theirs = dict(_parts(before)), dict(_parts(after))
    if not ours or ours.keys() != theirs.keys():
        return ""
    if ours.get("revision") != theirs.get("revision"):  # checks that are yet to come are held against it
        return ".revision"
    if ours.get("policy") != theirs.get("policy"):  # and so are rounds that are yet to come
        return ".policy"
    inner = ((name, difference(value, theirs[name])) for name, value in ours.items())
    return next((f".{name}{path}" for name, path in inner if path is not None), None)


def would_change(how: str) -> Refused:
    message = f"a verdict rests on this text: {how}."
    return Refused([Reason("redaction.changes_verdict", message)])


def _same_event(original: Recorded[Any], new: Entry) -> Recorded[Any]:
    """The redacted entry as the rules see it, if it is still the same event."""
    try:
        event = recorded(new)
    except Tampered as error:
        raise would_change(f"the event would be malformed ({str(error).partition(': ')[2]})") from None
    with suppress(Malformed):
        was, now = admission.settled(original), admission.settled(event)
        if was.get(reading.KEY) != now.get(reading.KEY):
            raise would_change(f"entry {event.seq} would be judged differently")
        if was == now and _outline(event) == _outline(original):
            return event
    raise would_change("it says what the event is, or which models or files it is about")


def _outline(event: Recorded[Any]) -> object:
    """What an auditor must still see of a refusal: what was tried, and which rules it broke."""
    if event.type != REFUSED:
        return None
    return event.data.attempt.get("type"), [reason.code for reason in event.data.reasons]


def _place(key: Key) -> tuple[Table[Any], str | None]:
    """A record that is filed under the digest of an event moves when the event's text is erased."""
    table, name = key
    return table, None if table.key == "digest" else name


def _parts(value: Any) -> Iterable[tuple[object, Any]]:
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.asdict(value).items()
    if is_dataclass(value):
        return ((field.name, getattr(value, field.name)) for field in fields(value))
    if isinstance(value, dict):
        return value.items()
    return enumerate(value) if isinstance(value, tuple | list) else ()


def _objection(view: View, event: Recorded[Any]) -> bool:
    try:
        admission.check_rules(view, event)
    except TamperedEntry:
        return True
    return False


class _Diverged(StoredHistory):
    def __init__(self, log: Snapshot, resources: ExitStack, records: DifferingRecords) -> None:
        super().__init__(log, resources)
        self._records = records

    def get(self, table: Table[R], key: str) -> R | None:
        if (table, key) in self._records:
            return cast("R | None", self._records[table, key])
        return super().get(table, key)


class _Redacted:
    """The redacted history's records: those that differ, over the original's."""

    def __init__(self, original: State, differing: dict[Key, Record | None]) -> None:
        self._original, self._differing = original, differing
        self.touched = False

    def preload(self, table: Table[Any], keys: Collection[str]) -> None:
        self._original.preload(table, keys)

    def get(self, table: Table[R], key: str) -> R | None:
        if (table, key) not in self._differing:
            return self._original.get(table, key)
        self.touched = True
        return cast("R | None", self._differing[table, key])
