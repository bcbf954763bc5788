"""What a redaction does to JSON: each named text becomes the marker, and the shape stays as it was."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..errors import UsageError
from ..formats import strict_json
from ..formats.search import Search
from .entry import RESOLVED, Entry, has_its_data, split_data
from .write.draft import Draft, same_envelope

MARKER = "[redacted]"
_INDEX = re.compile("0|[1-9][0-9]{0,8}")
_SECRET_LIKE = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|[\w+/-]{16,}")
_DISTINCTIVE = 8
_STRETCH = 40
_STRETCHES = 25

Traces = tuple[Search, frozenset[str]]
"""What to look for inside strings, and the texts that count only as the whole of one."""


def erase(data: dict[str, Any], pointers: Sequence[str]) -> list[str]:
    """Changes `data` in place, and returns the texts that it erased. Keys are never changed."""
    return [text for pointer in pointers for text in _erase(*_locate(data, pointer))]


def same_but_erased(draft: Draft, entry: Entry) -> bool:
    """Whether the draft is a retry of an entry that has been redacted since.

    Nothing is left to compare the erased text with, so any text is taken for it. A refusal would write
    the secret back.
    """
    if MARKER not in entry.data or has_its_data(entry):  # a client may send the marker as ordinary text
        return False
    sent, resolved = split_data(entry)
    envelope = same_envelope(draft, entry, resolved)
    return envelope and _matches(strict_json.parse(sent), strict_json.parse(draft.sent))


def _matches(stored: Any, sent: Any) -> bool:
    if type(stored) is not type(sent):
        return False
    if isinstance(stored, dict):
        return stored.keys() == sent.keys() and all(_matches(stored[key], sent[key]) for key in stored)
    if isinstance(stored, list):
        return len(stored) == len(sent) and all(map(_matches, stored, sent))
    return bool(stored == sent or (stored == MARKER and sent.strip()))


def traces(erased: Sequence[str]) -> Traces:
    """What gives a copy away: each text, its words that look like a key or an address, and stretches of it.

    Messages quote the start of a text, so the stretches lie side by side there, and further apart later on.
    A short text may well be part of an innocent one, so it is not searched for. Such texts come second, and
    count only as the whole of a string. So do very long ones, whose stretches stand for them.
    """
    found = set(erased)
    for text in erased:
        found.update(word for word in _SECRET_LIKE.findall(text) if re.search("[0-9@]", word))
        last, wide = len(text) - _STRETCH, max(_STRETCH, len(text) // _STRETCHES)
        starts = {*range(0, last, _STRETCH)[:_STRETCHES], *range(0, last, wide), max(last, 0)}
        stretches = (text[start : start + _STRETCH] for start in starts)
        found.update(stretch for stretch in stretches if len(set(stretch)) >= _DISTINCTIVE)
    searched = {trace for trace in found if _DISTINCTIVE <= len(trace) <= _STRETCH * _STRETCHES}
    return Search(searched), frozenset(erased) - searched


def wholes(erased: Sequence[str]) -> Traces:
    """What only a copy has: a whole text, or the long start of a very long one.

    Of several texts the short ones are left out, since a list that holds a secret holds file names too.
    """
    texts = {text for text in erased if len(erased) == 1 or len(text) >= _STRETCH}
    searched = {text for text in texts if len(text) >= _DISTINCTIVE}
    return Search(text[: _STRETCH * _STRETCHES] for text in searched), frozenset(texts - searched)


def pointer_step(key: object) -> str:
    return str(key).replace("~", "~0").replace("/", "~1")


def _locate(data: dict[str, Any], pointer: str) -> tuple[Any, str | int]:
    """The container and the key that an RFC 6901 pointer leads to."""
    if not pointer.startswith("/"):
        raise UsageError(f"{pointer[:80]!r} is not a JSON Pointer into the entry's data, such as /summary")
    steps = [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]
    if steps[0] == RESOLVED:
        raise UsageError(
            f"{RESOLVED} is what the ledger settled, and verdicts rest on it; it cannot be redacted"
        )
    container: Any = None
    key: str | int = ""
    value: Any = data
    for step in steps:
        if isinstance(value, list) and _INDEX.fullmatch(step) and int(step) < len(value):
            container, key = value, int(step)
        elif isinstance(value, dict) and step in value:
            container, key = value, step
        else:
            known = f" Its data has /{', /'.join(data):.300}." if value is data else ""
            raise UsageError(f"the entry has nothing at {pointer[:200]}.{known}")
        value = container[key]
    if not any(True for _ in _texts(container, key)):
        raise UsageError(f"{pointer[:200]} holds no text. Numbers and flags cannot be redacted.")
    return container, key


def _erase(container: Any, key: str | int) -> Iterator[str]:
    for holder, name in _texts(container, key):
        if holder[name] != MARKER:
            yield holder[name]
            holder[name] = MARKER


def _texts(container: Any, key: str | int) -> Iterator[tuple[Any, str | int]]:
    """Blank text is left, since the marker would turn it into evidence."""
    value = container[key]
    if isinstance(value, str) and value.strip():
        yield container, key
    elif isinstance(value, dict | list):
        for inner in value if isinstance(value, dict) else range(len(value)):
            yield from _texts(value, inner)
