"""The log a page at a time, for a reader that follows it by position."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import orjson

from ...errors import UsageError
from ...projections import engine
from ...schemas.event_types import REDACTED
from ..entry import NO_HASH, Entry
from ..history import StoredHistory

MAX_LIMIT = 1000
MAX_WAIT = 30
_MAX_CHARACTERS = 8 * 1024 * 1024
_MAX_PASSED_OVER = 10_000


@dataclass(frozen=True, slots=True)
class StoredEntry:
    """An entry as `export` writes it: `data` is the JSON text that was hashed."""

    __annotations__ = Entry.__annotations__  # an Entry is a tuple, which JSON would make an array


@dataclass(frozen=True, slots=True)
class EventPage:
    """Ask for the next page with `after` set to `next`. The reader has caught up when that is `size`.

    `after_hash` and `next_hash` are those of the entries at the two positions, or null where there is none.
    Unless a page's `after_hash` is the `next_hash` of the page before, the log was cut or replaced.
    """

    events: tuple[StoredEntry, ...]
    next: int
    size: int
    after_hash: str | None
    next_hash: str | None

    @property
    def last_hash(self) -> str | None:
        """The hash of the log's last entry, if the page reaches it."""
        return self.next_hash if self.next == self.size else None


def events(
    history: StoredHistory,
    after: int = 0,
    limit: int = 100,
    run: str | None = None,
    types: tuple[str, ...] = (),
    wait: float | None = None,
) -> EventPage:
    """The entries past the position `after`, in order. A page may be short or empty before the log ends.

    Where there is none yet, the service holds the request for up to `wait` seconds, until there is.
    Whoever gives `wait`, even 0, is a follower. It also gets each redaction of an entry that it asks for.
    """
    if after < 0 or not 1 <= limit <= MAX_LIMIT:
        raise UsageError(f"after must be 0 or more, and limit from 1 to {MAX_LIMIT}")
    check_types(types)
    found: dict[int, Entry] = {}
    characters, end = 0, max(after, history.size)
    for seen, entry in enumerate(history.entries(run=run, after=after) if after < end else (), 1):
        if not types or entry.type in types:
            found[entry.seq] = entry
            characters += len(entry.data)
        if len(found) == limit or characters > _MAX_CHARACTERS or seen == _MAX_PASSED_OVER:
            end = entry.seq
            break
    if wait is not None and after < end:
        found |= {entry.seq: entry for entry in _redactions(history, after, end, run, types)}
    kept = sorted(found)[:limit]
    end, start = kept[-1] if len(found) > limit else end, _hash_at(history, after)
    page = tuple(StoredEntry(*found[seq]) for seq in kept)  # type: ignore[call-arg]
    return EventPage(page, end, history.size, start, start if end == after else _hash_at(history, end))


def _redactions(
    history: StoredHistory, after: int, until: int, run: str | None, types: tuple[str, ...]
) -> Iterator[Entry]:
    """They belong to no run. A follower that missed one would keep the text that it erased."""
    for entry in [
        one for one in history.log.entries(run="", after=after, until=until) if one.type == REDACTED
    ]:
        erased = history.entry(orjson.loads(entry.data)["seq"])
        is_wanted = not types or erased.type in types or REDACTED in types
        if is_wanted and run in (None, erased.run) and history.shows(erased):
            yield entry


def check_wait(seconds: float) -> None:
    if not 0 <= seconds <= MAX_WAIT:
        raise UsageError(f"wait must be from 0 to {MAX_WAIT} seconds")


def check_types(types: Iterable[str]) -> None:
    """A misspelt one would be waited for in vain."""
    for name in types:
        if engine.kind_of(name) is None:
            raise UsageError(f"{name[:80]!r} is not a type of event. These are: {', '.join(engine.TYPES)}")


def _hash_at(history: StoredHistory, seq: int) -> str | None:
    if not 0 < seq <= history.size:
        return None if seq else NO_HASH
    return next(iter([*history.log.hashes(seq - 1, seq)]), None)
