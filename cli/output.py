"""Output for programs: JSON and CSV, and listings that offer both beside a table."""

import csv
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any, BinaryIO

import orjson

from ..formats import files
from . import terminal

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
# What JSON may leave raw and a terminal acts on, in UTF-8: DEL, C1 controls, and marks that reorder text.
_RAW_CONTROL = re.compile(rb"\x7f|\xc2[\x80-\x9f]|\xe2\x80[\xa8-\xae]|\xe2\x81[\xa6-\xa9]")


def write(content: bytes) -> None:
    """UTF-8 on standard output, whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()


@contextmanager
def exact_bytes(target: str | None) -> Iterator[BinaryIO]:
    """Where `--output` leads: a new file, which is made whole or not at all, or else standard output."""
    if target is None or target == "-":
        sys.stdout.flush()
        yield sys.stdout.buffer
    else:
        with files.new_file(target) as draft, open(draft, "wb") as file:
            yield file


def json_line(value: object) -> bytes:
    return _json(value, orjson.OPT_APPEND_NEWLINE)


def print_json(value: object) -> None:
    """One indented document. Dataclasses become objects."""
    write(_json(value, orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


def print_json_array(items: Iterable[object]) -> None:
    """An array with an item on each line, in constant memory."""
    sys.stdout.flush()
    separator = b"[\n"
    for item in items:
        sys.stdout.buffer.write(separator + _json(item))
        separator = b",\n"
    write(b"[]\n" if separator == b"[\n" else b"\n]\n")


def print_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """RFC 4180, in UTF-8. Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
    writer = csv.writer(sys.stdout)
    writer.writerow(map(_csv_cell, columns))
    writer.writerows(map(_csv_cell, row) for row in rows)


def flat(whole: dict[str, Any], prefix: str = "") -> dict[str, object]:
    """Each value under the names that lead to it, such as `success_rate`."""
    cells: dict[str, object] = {}
    for name, part in whole.items():
        cells |= flat(part, f"{prefix}{name}_") if isinstance(part, dict) else {prefix + name: part}
    return cells


def print_listing(columns: Sequence[str], rows: Iterable[Sequence[object]], form: str) -> None:
    """Rows as `json` (an array of objects), as `csv`, or as a table."""
    if form == "json":
        keys = _distinct(columns)
        print_json_array(dict(zip(keys, row, strict=True)) for row in rows)
    elif form == "csv":
        print_csv(columns, rows)
    else:
        terminal.table(columns, rows)


def _json(value: object, options: int = 0) -> bytes:
    encoded = orjson.dumps(value, _other, options)
    if encoded.isascii() and b"\x7f" not in encoded:
        return encoded
    return _RAW_CONTROL.sub(lambda found: b"\\u%04x" % ord(found[0].decode()), encoded)


def _distinct(columns: Sequence[str]) -> list[str]:
    """A join may give two columns one name, and an object would keep only the last."""
    keys: list[str] = []
    for column in columns:
        numbered = (f"{column}_{number}" for number in count(2))
        keys.append(next(k for k in numbered if k not in (*keys, *columns)) if column in keys else column)
    return keys


def _csv_cell(value: object) -> object:
    if isinstance(value, dict | list | tuple):
        value = _json(value).decode()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        text = terminal.plain(value) if sys.stdout.isatty() else value
        return f"'{text}" if _FORMULA.match(text) else text
    return value.hex() if isinstance(value, bytes) else value


def _other(value: Any) -> Any:
    """What a database may return and JSON has no type for."""
    from decimal import Decimal

    if isinstance(value, Decimal):  # digit for digit: a float would round a large sum
        return orjson.Fragment(str(value)) if value.is_finite() else None
    return value.hex() if isinstance(value, bytes) else str(value)
