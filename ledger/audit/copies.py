"""Finds the copies of a text in entries, and sorts those that can be erased from those that have to stay."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import orjson

from ...errors import Reason, Refused
from ...formats import strict_json
from ...formats.search import Search
from ...projections import engine
from ...projections.quoting import shortlist
from ..entry import RESOLVED, Entry
from ..erasure import MARKER, pointer_step
from .results import TamperedEntry

Pointers = dict[int, list[str]]
"""By the position of the entry that they lead into."""
_NAMES = {
    "run": "the run's name",
    "id": "the event's id",
    "recorder": "the recorder's name",
    "actor_id": "the actor's id",
    "actor_model": "the actor's model",
    "actor_families": "the actor's family",
}
_LISTED = 20


class Copy(NamedTuple):
    """A string of an entry's data that holds the text."""

    seq: int
    pointer: str


def why_indelible(entry: Entry) -> str | None:
    return kind.indelible if (kind := engine.TYPES.get(entry.type)) else None


class Copies:
    """A string is a copy if `search` finds something in it, or if it is one of the `whole` texts."""

    def __init__(self, entries: Iterable[Entry], search: Search, whole: frozenset[str] = frozenset()) -> None:
        self._search, self._whole = search, whole
        self._quoted = [orjson.dumps(text).decode() for text in whole]
        # Entries may have to share a string, as a check does with its goal's policy. So those go together.
        self._alike: defaultdict[str, list[Copy]] = defaultdict(list)
        self._left: defaultdict[Reason, dict[int, None]] = defaultdict(dict)
        for entry in entries:
            self._look_at(entry)

    def erase(self, attempt: Callable[[Pointers], object]) -> None:
        """`attempt` erases all that it is given, or raises Refused and erases nothing."""
        if self._alike:
            self._try([*self._alike.values()], attempt)

    def pointers(self) -> Pointers:
        """To all that a redaction can reach."""
        return _pointers(self._alike.values())

    def left_in(self) -> set[int]:
        return {seq for seqs in self._left.values() for seq in seqs}

    def left(self) -> tuple[Reason, ...]:
        """Where the text cannot be erased, and why."""
        return tuple(
            Reason(why.code, f"{_entries([*seqs])}: {why.message}") for why, seqs in self._left.items()
        )

    def _look_at(self, entry: Entry) -> None:
        for column, what in _NAMES.items():
            if (name := getattr(entry, column)) and self._is_copy(name):
                self._leave(
                    entry.seq, "redaction.name", f"it is in {what}, which the chain of hashes covers."
                )
        if not (self._search.in_text(entry.data) or any(text in entry.data for text in self._quoted)):
            return
        indelible = why_indelible(entry)
        for pointer, value in self._places(_data_of(entry)):
            if pointer.split("/")[1:2] == [RESOLVED]:
                why = "it is in what the ledger settled, such as an attachment's name."
                self._leave(entry.seq, "redaction.name", why)
            elif value is None:
                self._leave(
                    entry.seq, "redaction.name", "it is in a key or a number, and only strings can go."
                )
            elif indelible:
                self._leave(entry.seq, "redaction.indelible", f"it is in a {entry.type}, and {indelible}.")
            else:
                self._alike[value].append(Copy(entry.seq, pointer))

    def _try(self, groups: Sequence[Sequence[Copy]], attempt: Callable[[Pointers], object]) -> None:
        """Each try costs a replay, so what is refused is halved until the copies at fault stand alone."""
        try:
            attempt(_pointers(groups))
        except Refused as refusal:
            parts = groups if groups[1:] else [[copy] for copy in groups[0]]
            if half := len(parts) // 2:
                self._try(parts[:half], attempt)
                self._try(parts[half:], attempt)
            else:
                why, copy = refusal.reasons[0], parts[0][0]
                self._leave(copy.seq, why.code, f"at {copy.pointer}, {why.message}")

    def _places(self, value: Any, at: str = "") -> Iterator[tuple[str, str | None]]:
        """The pointer to each string that holds the text. A key or a number comes without its value.

        Nothing below such a key is given, since the record of its redaction would repeat the key.
        """
        if isinstance(value, dict | list):
            for key, member in value.items() if isinstance(value, dict) else enumerate(value):
                if isinstance(key, str) and self._search.in_text(key):
                    yield at, None
                else:
                    yield from self._places(member, f"{at}/{pointer_step(key)}")
        elif isinstance(value, str):
            if value != MARKER and self._is_copy(value):
                yield at, value
        elif self._search.in_text(orjson.dumps(value).decode()):
            yield at, None

    def _is_copy(self, text: str) -> bool:
        return text in self._whole or self._search.in_text(text)

    def _leave(self, seq: int, code: str, why: str) -> None:
        self._left[Reason(code, why)][seq] = None


def _pointers(groups: Iterable[Sequence[Copy]]) -> Pointers:
    pointers: Pointers = {}
    for seq, pointer in sorted(copy for group in groups for copy in group):
        pointers.setdefault(seq, []).append(pointer)
    return pointers


def _data_of(entry: Entry) -> Any:
    try:
        return strict_json.parse(entry.data)
    except ValueError:
        raise TamperedEntry(entry.seq, "has data that cannot be read. Run `verify`.") from None


def _entries(seqs: Sequence[int]) -> str:
    return f"{'entries' if seqs[1:] else 'entry'} {shortlist(seqs, _LISTED)}"
