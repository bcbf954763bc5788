"""Users' text in a message. Whatever is left out leaves a sign."""

from collections.abc import Sequence

_QUOTED = 3


def cut(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[:width]}…"


def shortlist(items: Sequence[object], most: int, separator: str = ", ") -> str:
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return separator.join(map(str, items[:most])) + more


def quoted(items: Sequence[str], width: int = 200) -> str:
    return shortlist([f'"{cut(item, width)}"' for item in items], _QUOTED)
