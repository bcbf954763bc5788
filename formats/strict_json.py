"""JSON that means one thing.

What a parser or a serialiser would silently repair is refused by name, since the repair would change
the evidence: a duplicate key, NaN or infinity, an integer beyond 64 bits, half a surrogate pair.
"""

import json
import marshal
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields, is_dataclass
from decimal import Decimal
from enum import Enum
from typing import Any, cast

import orjson

from ..errors import Malformed

MIB = 1024 * 1024
MAX_BYTES = 64 * MIB
MAX_DEPTH = 64
_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep; flatten it, or store that part as a string"
_NO_MEMORY = ("not enough memory", "memory allocation failed")
_SURROGATE = re.compile("[\ud800-\udfff]")
_BLANK = re.compile(r"[ \t\r\n\ufeff]*")


def decode(content: bytes | str) -> Any:
    """Reads one JSON document, in UTF-8, -16 or -32, with or without a BOM."""
    with _syntax_errors(1):
        value = json.loads(content, object_pairs_hook=_without_duplicates)
    _serialise(value, "")
    return value


def parse(stored: bytes | str) -> Any:
    """Reads what the ledger stored, quickly and with none of the checks. Bad JSON raises ValueError."""
    try:
        return orjson.loads(stored)
    except orjson.JSONDecodeError as error:
        # It has two ways to say that memory ran out, and an audit would take either for a forgery.
        not_encoded = "surrogates" in error.msg and isinstance(stored, str) and not _SURROGATE.search(stored)
        if not_encoded or error.msg.lower().startswith(_NO_MEMORY):
            raise MemoryError from None
        raise


def decode_each(text: str, first_line: int = 1) -> Iterator[tuple[int, Any]]:
    """The values that follow each other in `text`, with the line of each. `encode` finishes the checks."""
    line, end = first_line, 0
    while (start := _BLANK.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", end, start)
        with _syntax_errors(first_line, line):
            value, end = _DECODER.raw_decode(text, start)
        yield line, value
        line += text.count("\n", start, end)


def encode(value: object, at: str = "") -> bytes:
    """The bytes to store: UTF-8, sorted keys, no spaces. Models give the fields that were set."""
    content = _within_limits(value, at)
    try:
        marshal.dumps(cast(Any, value), 2)  # the quickest way to tell that it holds only built-in types
        return content
    except ValueError:
        pass
    # orjson sorts the keys of dictionaries alone: a dataclass keeps its order, and a Fragment its text.
    with suppress(orjson.JSONDecodeError, orjson.JSONEncodeError):
        if sorted_bytes(parse(content), limited=False) == content:
            return content
    return _within_limits(decode(content), at)


def sorted_bytes(parsed: object, *, limited: bool) -> bytes:
    """As `encode`, for a value that a JSON parser gave."""
    return _within_limits(parsed, "") if limited else orjson.dumps(parsed, option=orjson.OPT_SORT_KEYS)


def _within_limits(value: object, at: str) -> bytes:
    content = _serialise(value, at)
    if len(content) > MAX_BYTES:
        raise _fault((at,), f"is larger than the limit of {MAX_BYTES // MIB} MiB; store a digest or a link")
    return content


def spell_path(path: Sequence[str | int]) -> str:
    """Such as `data.checks[0].name`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step[:80]}" for step in path).lstrip(".")


def _serialise(value: object, at: str) -> bytes:
    try:
        content = orjson.dumps(value, _dump_model, orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError as error:
        _inspect(value, (at,))
        raise Malformed(f"cannot be written as JSON: {error}") from None
    # orjson writes NaN as null and nests deeper than we do. Most values cannot hold either fault.
    if b"null" in content or content.count(b"{") + content.count(b"[") > MAX_DEPTH:
        _inspect(value, (at,))
    return content


def _dump_model(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(exclude_unset=True, by_alias=True)
    if isinstance(value, Decimal) and not value.is_snan():
        return float(value)  # as its digits would be read from a JSON text
    raise TypeError(type(value).__name__)


def _inspect(value: object, path: tuple[str | int, ...]) -> None:
    if isinstance(value, str):
        if not value.isascii() and _SURROGATE.search(value):
            raise _fault(path, "holds half a surrogate pair, or bytes that are not UTF-8; save it as UTF-8")
    elif isinstance(value, float):
        if not math.isfinite(value):
            raise _fault(path, "is NaN or infinity, which JSON cannot hold; use null or a string")
    elif isinstance(value, int):
        if not -(2**63) <= value < 2**64:
            raise _fault(path, "is an integer beyond 64 bits; write it as a string")
    elif isinstance(value, dict | list | tuple):
        if len(path) > MAX_DEPTH:
            raise _fault(path[:3], f"is {_TOO_DEEP}")
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(key, str):
                _inspect(key, path)
            _inspect(item, (*path, key if isinstance(key, int) else str(key)))
    elif isinstance(value, Enum):
        _inspect(value.value, path)
    elif isinstance(value, orjson.Fragment):
        _inspect(decode(orjson.dumps(value)), path)
    elif is_dataclass(value):
        names = (field.name for field in fields(value) if not field.name.startswith("_"))  # as orjson has it
        _inspect({name: getattr(value, name, None) for name in names}, path)
    elif hasattr(value, "model_dump") or (isinstance(value, Decimal) and not value.is_snan()):
        _inspect(_dump_model(value), path)


def _fault(path: Sequence[str | int], problem: str) -> Malformed:
    return Malformed(f"{spell_path(path) or 'the value'} {problem}")


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise Malformed(f"duplicate key {key[:80]!r}: one value would hide the other, so keep only one")
    return members


_DECODER = json.JSONDecoder(object_pairs_hook=_without_duplicates)


@contextmanager
def _syntax_errors(first_line: int, value_line: int | None = None) -> Iterator[None]:
    place = f"line {value_line}: " if value_line else ""
    try:
        yield
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            raise Malformed("is empty, where JSON was expected") from None
        line = first_line + error.lineno - 1
        raise Malformed(f"line {line}, column {error.colno}: not valid JSON: {error.msg}") from None
    except UnicodeError:
        raise Malformed(f"{place}is not UTF-8 or UTF-16 text; save it as UTF-8") from None
    except RecursionError:
        raise Malformed(f"{place}{_TOO_DEEP}") from None
    except ValueError:  # Python's own limit on the digits of an integer
        raise Malformed(f"{place}holds an integer beyond 64 bits; write it as a string") from None
    except Malformed as error:
        raise Malformed(f"{place}{error}") from None
