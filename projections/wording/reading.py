"""A reading: all that the rules know of an event's English.

The ledger stores it under `_resolved.reading`, which no redaction reaches. So it holds none of the event's
text, and only points to it.
"""

from collections.abc import Mapping
from typing import Any, Literal

import msgspec

from ...formats import strict_json, unicode
from ..quoting import cut
from ..records import Record, Recorded

KEY = "reading"
STORED_SINCE = 3
"""The first rules whose entries hold their reading."""
_MAX_QUOTED = 200

Verdict = Literal["passed", "failed", "unclear"]
Path = tuple[str | int, ...]


class ResultReading(Record, frozen=True, forbid_unknown_fields=True):
    """How one check or acceptance criterion reads."""

    verdict: Verdict
    key: str | None = None
    """The check's other key that decided it, such as `skipped`."""


class Objection(Record, frozen=True, forbid_unknown_fields=True):
    """Something that a reviewer holds against the work, outside its serious findings."""

    kind: Literal["member", "prose", "placeholder", "unread"]
    at: Path = ()
    """Where it stands in the event's data."""
    span: tuple[int, int] | None = None
    """For prose, where in that text."""

    def quoted(self, value: Any) -> str:
        """In words, given the value that it points to."""
        if self.kind == "member":
            return member(str(self.at[-1]), value)
        if self.kind == "unread":
            return "more than 100,000 characters stand beside the findings, and were not read"
        said = unicode.spelled(cut(str(value)[slice(*self.span or (0, None))], _MAX_QUOTED))
        if self.kind == "prose":
            return f"it says {said}"
        return f"the check {said} is the form's own example, not filled in"


class Reading(Record, frozen=True, forbid_unknown_fields=True):
    results: tuple[ResultReading, ...] = ()
    """One for each check, or for each acceptance criterion of a route."""
    too_many: bool = False
    """Some results were past the limit on what is read, and count as failed."""
    declares_done: bool = False
    """A generator's `status` says that the goal is complete."""
    approves: bool = False
    """The whole value of a reviewer's verdict approves."""
    empty: tuple[str, ...] = ()
    """The lists of findings that hold only a word such as "None"."""
    rejection: Objection | None = None
    """The reviewer plainly rejects the work, and lists no serious finding."""
    objections: tuple[Objection, ...] = ()
    resolves: tuple[int, ...] = ()
    """The positions in `resolved` that say that a finding no longer holds."""
    only_warns: bool = False
    """Its objections get no ids. Only an entry under rules 1 is read so."""
    is_disputed: bool = False
    """Some versions of Python read it as worse. Only an entry that stores no reading can be."""


def reading_of(event: Recorded[Any]) -> Reading:
    if event.rules >= STORED_SINCE:
        return stored_reading(event.resolved)
    from ..released.readings import read  # it brings in the word lists, which today's entries do without

    return read(event)


class _Members(dict[str, Any]):
    """A reading as it is stored. It keeps the reading too, since the rules ask for that straight away."""

    __slots__ = ("reading",)
    reading: Reading


def as_stored(reading: Reading) -> dict[str, Any]:
    members = _Members(msgspec.to_builtins(reading))
    members.reading = reading
    return members


def stored_reading(resolved: Mapping[str, Any]) -> Reading:
    members = resolved[KEY]
    return members.reading if type(members) is _Members else msgspec.convert(members, Reading)


def member(key: str, value: Any) -> str:
    return f"{cut(key, 40)} is {cut(strict_json.encode(value).decode(), _MAX_QUOTED)}"


def value_at(data: Any, path: Path) -> Any:
    """None where a key is missing."""
    for step in path:
        data = data.get(step) if isinstance(data, dict) else data and data[step]
    return data
