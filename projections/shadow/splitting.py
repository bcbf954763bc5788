"""Divides an execution that is too large for one event."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any

import orjson

from ...formats.strict_json import MAX_BYTES, MIB

PART_BYTES = MAX_BYTES - MIB


def in_parts(data: dict[str, Any]) -> list[dict[str, Any]]:
    """The `data` of each event. The last one has all that is not a test."""
    *earlier, last = _pieces(data)
    if not earlier:
        return [data]
    pieces = [*earlier, {name: value for name, value in data.items() if name != "open"} | last]
    return [piece | {"part": {"number": n, "of": len(pieces)}} for n, piece in enumerate(pieces, 1)]


def as_events(parts: list[dict[str, Any]], run: str, event_id: str | None) -> Iterator[dict[str, Any]]:
    """The last part takes the id, and the others take ids that follow from it."""
    for left, part in zip(reversed(range(len(parts))), parts, strict=True):
        event = {"type": "tests.executed", "run": run, "data": part}
        if event_id is not None:
            event["id"] = f"{sha256(ascii(event_id).encode()).hexdigest()[:32]}-{left}" if left else event_id
        yield event


def _pieces(data: dict[str, Any]) -> Iterator[dict[str, Any]]:
    piece: dict[str, Any] = {"sealed": []}
    size = 0
    for kind in ("sealed", "open"):
        for test in data.get(kind, ()):
            length = len(orjson.dumps(test)) + 1
            if size and size + length > PART_BYTES:
                yield piece
                piece, size = {"sealed": []}, 0
            piece.setdefault(kind, []).append(test)
            size += length
    yield piece
