"""Output for people. Stored text goes through `plain`, so it never acts as markup or escape codes.

At a terminal, rich wraps and colours it. When piped it is plain and unwrapped, and rich is not loaded.
"""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal, TextIO

from ..schemas.errors import Reason

if TYPE_CHECKING:
    from rich.console import Console

Tone = Literal["", "good", "bad", "warn", "dim", "title"]
_STYLES = {"": "", "good": "bold green", "bad": "bold red", "warn": "yellow", "dim": "dim", "title": "bold"}
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(value: object) -> str:
    """A value as one line of inert text."""
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), str(value))


def say(text: object = "", tone: Tone = "", *, indent: int = 0, err: bool = False) -> None:
    """One paragraph."""
    stream = sys.stderr if err else sys.stdout
    if not stream.isatty():
        print(" " * indent + plain(text), file=stream)
        return
    from rich.padding import Padding
    from rich.text import Text

    _console(stream).print(Padding(Text(plain(text), _STYLES[tone]), (0, 0, 0, indent), expand=False))


def reasons(found: Iterable[Reason], label: str = "", tone: Tone = "bad", *, err: bool = False) -> None:
    for reason in found:
        say(f"{label}{' ' if label else ''}{reason.code}: {reason.message}", tone, indent=2, err=err)


def fields(pairs: Iterable[tuple[str, object]], *, indent: int = 2) -> None:
    """Names beside their values."""
    table(None, list(pairs), indent=indent)


def table(heads: Sequence[str] | None, rows: Iterable[Sequence[object]], *, indent: int = 0) -> None:
    cells = [[plain(value) for value in row] for row in rows]
    if sys.stdout.isatty():
        _rich_table(heads, cells, indent)
        return
    lines = [[plain(head) for head in heads], *cells] if heads else cells
    widths = [min(60, max(map(len, column))) for column in zip(*lines, strict=True)]
    for line in lines:
        print(" " * indent + "  ".join(map(str.ljust, line, widths)).rstrip())


def _rich_table(heads: Sequence[str] | None, cells: list[list[str]], indent: int) -> None:
    from rich.padding import Padding
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=None, show_header=heads is not None, pad_edge=False, header_style="bold")
    for head in heads or [""] * len(cells[0] if cells else ()):
        grid.add_column(Text(plain(head)), overflow="fold")
    for row in cells:
        grid.add_row(*map(Text, row))
    _console(sys.stdout).print(Padding(grid, (0, 0, 0, indent), expand=False))


def _console(stream: TextIO) -> "Console":
    from rich.console import Console

    colours: Literal["auto"] | None = None if os.environ.get("NO_COLOR") else "auto"
    return Console(file=stream, color_system=colours, markup=False, emoji=False, highlight=False)
