"""The log a page at a time, for a reader that follows it by position."""

from dataclasses import dataclass
from itertools import islice

from ...errors import UsageError
from ..entry import Entry
from ..history import StoredHistory

MAX_LIMIT = 1000
_MAX_CHARACTERS = 8 * 1024 * 1024


@dataclass(frozen=True, slots=True)
class StoredEntry:
    """An entry as `export` writes it: `data` is the JSON text that was hashed."""

    __annotations__ = Entry.__annotations__  # an Entry is a tuple, which JSON would make an array


@dataclass(frozen=True, slots=True)
class EventPage:
    """Ask for the next page with `after` set to `next`. The reader has caught up when that is `size`."""

    events: tuple[StoredEntry, ...]
    next: int
    size: int


def events(history: StoredHistory, after: int = 0, limit: int = 100, run: str | None = None) -> EventPage:
    """The entries past the position `after`, in order. A page of large ones is shorter than `limit`."""
    if after < 0 or not 1 <= limit <= MAX_LIMIT:
        raise UsageError(f"after must be 0 or more, and limit from 1 to {MAX_LIMIT}")
    found: list[StoredEntry] = []
    characters = 0
    for entry in islice(history.entries(run=run, after=after), limit):
        found.append(StoredEntry(*entry))  # type: ignore[call-arg]
        characters += len(entry.data)
        if len(found) == limit or characters > _MAX_CHARACTERS:
            return EventPage(tuple(found), entry.seq, history.size)
    return EventPage(tuple(found), max(after, history.size), history.size)
