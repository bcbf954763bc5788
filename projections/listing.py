"""What the protocols' `words` share."""

from collections.abc import Callable, Iterator
from typing import Any

from .protocol import Data


def text_at(key: str) -> Callable[[Data], str]:
    """A summary that is one of the event's own texts."""
    return lambda data: data.get(key) or ""


def each(name: str, items: Any) -> Iterator[tuple[str, Any]]:
    """Particulars from a list, from one value, or from none."""
    return ((name, item) for item in (items if isinstance(items, list) else [items] if items else []))


def spaced(name: str) -> str:
    return name.replace("_", " ")
