"""The `resolved` of an evaluation: the findings that it says no longer hold."""

from collections.abc import Iterable, Iterator
from typing import Any

NOTES = ("note", "reason", "evidence", "comment", "summary", "explanation", "details")
"""The keys under which an evaluator may say why."""


def entries_of(resolved: Any) -> list[Any]:
    return resolved if isinstance(resolved, list) else [resolved]


def named(resolved: Any, positions: Iterable[int]) -> Iterator[tuple[str, str | None]]:
    """The id of the finding at each of these positions, with its note."""
    for entry in map(entries_of(resolved).__getitem__, positions):
        if isinstance(entry, str):
            yield entry, None
        else:
            yield entry["id"], next((entry[key] for key in NOTES if isinstance(entry.get(key), str)), None)
