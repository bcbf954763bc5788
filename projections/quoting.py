"""Users' text in a reason's message."""

from collections.abc import Sequence

_QUOTED = 3


def quoted(items: Sequence[str], width: int = 200) -> str:
    more = f" and {len(items) - _QUOTED} more" if len(items) > _QUOTED else ""
    return ", ".join(f'"{item[:width]}{"…" * (len(item) > width)}"' for item in items[:_QUOTED]) + more
