"""What a Python caller may give as one value or as several."""

from collections.abc import Iterable


def as_tuple(texts: str | Iterable[str] | None) -> tuple[str, ...]:
    """A string is one text, and not its letters."""
    return (texts,) if isinstance(texts, str) else tuple(texts or ())
