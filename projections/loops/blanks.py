"""What says nothing."""

from typing import Any


def is_blank(value: Any) -> bool:
    """Whether a JSON value has no words in it at all."""
    if isinstance(value, str):
        return not value.strip()
    if isinstance(value, dict):
        return all(map(is_blank, value.values()))
    return all(map(is_blank, value)) if isinstance(value, list) else True
