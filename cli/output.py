"""Output for programs: JSON and CSV, and listings that offer both beside a table."""

import csv
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import orjson

from . import terminal

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")


def write(content: bytes) -> None:
    """UTF-8 on standard output, whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()


def json_line(value: object) -> bytes:
    return orjson.dumps(value, _other, orjson.OPT_APPEND_NEWLINE)


def print_json(value: object) -> None:
    """One indented document. Dataclasses become objects."""
    write(orjson.dumps(value, _other, orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


def print_json_array(items: Iterable[object]) -> None:
    """An array with an item on each line, in constant memory."""
    sys.stdout.flush()
    separator = b"[\n"
    for item in items:
        sys.stdout.buffer.write(separator + orjson.dumps(item, _other))
        separator = b",\n"
    write(b"[]\n" if separator == b"[\n" else b"\n]\n")


def print_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """RFC 4180, in UTF-8. Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
    writer = csv.writer(sys.stdout)
    writer.writerow(map(_csv_cell, columns))
    writer.writerows(map(_csv_cell, row) for row in rows)


def print_listing(columns: Sequence[str], rows: Iterable[Sequence[object]], form: str) -> None:
    """Rows as `json` (an array of objects), as `csv`, or as a table."""
    if form == "json":
        print_json_array(dict(zip(columns, row, strict=True)) for row in rows)
    elif form == "csv":
        print_csv(columns, rows)
    else:
        terminal.table(columns, rows)


def _csv_cell(value: object) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        text = terminal.plain(value) if sys.stdout.isatty() else value
        return f"'{text}" if _FORMULA.match(text) else text
    return value.hex() if isinstance(value, bytes) else value


def _other(value: Any) -> Any:
    """What a database may return and JSON has no type for."""
    if isinstance(value, bytes):
        return value.hex()
    return float(value) if hasattr(value, "as_integer_ratio") else str(value)
