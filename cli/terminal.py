"""Output for people. Stored text goes through `plain`, so it never acts as markup or escape codes.

At a terminal, text is wrapped, and rich colours it and fits tables. When piped it is plain and unwrapped,
and rich is not loaded.
"""

import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Literal, TextIO

from ..errors import Reason
from ..formats.inert import inert

if TYPE_CHECKING:
    from rich.console import Console

Tone = Literal["", "good", "bad", "warn", "dim", "title"]
_STYLES = {"": "", "good": "bold green", "bad": "bold red", "warn": "yellow", "dim": "dim", "title": "bold"}
_FIGURE = re.compile(r"-|[-<>]?\d[\d,.]*%?( \(\d+(/\d+)?\))?")
_GAP = 2
_WIDEST = 60
_NARROWEST = 14
"""A column of text that must be folded to less than this cannot be read."""
_BATCH = 5000
"""A table is laid out this many rows at a time, so that a long one streams."""


def plain(value: object) -> str:
    """A value as one line of inert text."""
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return inert(value.hex() if isinstance(value, bytes) else str(value))


def say(text: object = "", tone: Tone = "", *, indent: int = 0, hang: int = 0, err: bool = False) -> None:
    """One paragraph. Its later lines stand `hang` further in, as do those of a `- ` item."""
    stream, line = sys.stderr if err else sys.stdout, plain(text)
    if not stream.isatty():
        print(" " * indent + line, file=stream)
        return
    console = _console(stream)
    hang = hang or 2 * line.startswith("- ")
    console.out(_wrapped(line, console.width, indent, indent + hang), style=_STYLES[tone] or None)


def labelled(label: str, text: object, tone: Tone = "", *, indent: int = 0, width: int = 0) -> None:
    """A paragraph beside its label, which has the tone and takes `width` columns."""
    label, line = " " * indent + f"{plain(label)} ".ljust(width), plain(text)
    if not sys.stdout.isatty():
        print((label + line).rstrip())
        return
    console = _console(sys.stdout)
    console.out(label, style=_STYLES[tone] or None, end="")
    console.out(_wrapped(line, console.width, len(label), min(len(label), console.width // 2))[len(label) :])


def command(text: str, *, indent: int = 2) -> None:
    """A line to paste, which is never wrapped."""
    print(" " * indent + plain(text))


def reasons(found: Iterable[Reason], label: str = "", tone: Tone = "bad", *, err: bool = False) -> None:
    for reason in found:
        say(f"{label}{' ' if label else ''}{reason.code}: {reason.message}", tone, indent=2, hang=2, err=err)


def fields(pairs: Iterable[tuple[str, object]], *, indent: int = 2) -> None:
    """Names beside their values."""
    named = [(plain(name), plain(value)) for name, value in pairs]
    width = max((len(name) for name, _ in named), default=0) + _GAP
    for name, value in named:
        labelled(name, value, "dim", indent=indent, width=width)


def table(heads: Sequence[str] | None, rows: Iterable[Sequence[object]], *, indent: int = 0) -> None:
    """Columns, with figures to the right. What a terminal is too narrow for is shown a row at a time."""
    titles = [plain(head) for head in heads or ()]
    lines = ([plain(value) for value in row] for row in rows)
    show = _fitted if sys.stdout.isatty() else _padded
    batch = list(islice(lines, _BATCH))
    figures = [_are_figures(column) for column in zip(*batch, strict=True)] or [False] * len(titles)
    show(titles, batch, figures, indent, headed=bool(titles))
    while batch := list(islice(lines, _BATCH)):
        show(titles, batch, figures, indent, headed=False)


def _wrapped(text: str, width: int, first: int, later: int) -> str:
    """A word is never broken, since it may be a hash, a key or a path that someone will copy."""
    import textwrap

    wrapper = textwrap.TextWrapper(
        width, " " * first, " " * later, break_long_words=False, break_on_hyphens=False
    )
    return wrapper.fill(text)


def _are_figures(cells: Sequence[str]) -> bool:
    return all(map(_FIGURE.fullmatch, cells)) and any(cell != "-" for cell in cells)


def _widths(titles: list[str], lines: list[list[str]], measure: Callable[[str], int]) -> list[int]:
    columns = zip(*([titles] if titles else []), *lines, strict=True)
    return [max(1, *map(measure, column)) for column in columns]


def _padded(
    titles: list[str], lines: list[list[str]], figures: list[bool], indent: int, *, headed: bool
) -> None:
    widths = [min(_WIDEST, width) for width in _widths(titles, lines, len)]
    for line in [titles, *lines] if headed else lines:
        cells = zip(line, widths, figures, strict=True)
        padded = (cell.rjust(width) if right else cell.ljust(width) for cell, width, right in cells)
        print(" " * indent + (" " * _GAP).join(padded).rstrip())


def _fitted(
    titles: list[str], lines: list[list[str]], figures: list[bool], indent: int, *, headed: bool
) -> None:
    from rich.cells import cell_len
    from rich.padding import Padding
    from rich.table import Table
    from rich.text import Text

    console, names = _console(sys.stdout), titles or [""] * len(figures)
    words = _widths(titles, lines, lambda cell: max(map(cell_len, cell.split()), default=0))
    widths = _narrowed(
        _widths(titles, lines, cell_len), words, console.width - indent - _GAP * (len(names) - 1)
    )
    if widths is None and not lines:
        say("  ".join(titles), "title", indent=indent)
    elif widths is None:
        for line in lines:
            fields(zip(names, line, strict=True), indent=indent)
            say()
    elif widths:
        grid = Table(box=None, show_header=headed, pad_edge=False, header_style="bold")
        for name, width, right in zip(names, widths, figures, strict=True):
            grid.add_column(Text(name), width=width, overflow="fold", justify="right" if right else "left")
        for line in lines:
            grid.add_row(*map(Text, line))
        console.print(Padding(grid, (0, 0, 0, indent), expand=False))


def _narrowed(widths: list[int], words: list[int], room: int) -> list[int] | None:
    """The widest columns give way first, and between `words` if that is enough. None if nothing fits."""
    for floors in (words, [0] * len(words)):
        for limit in range(max(room, _NARROWEST), _NARROWEST - 1, -1):
            narrowed = [max(floor, min(width, limit)) for floor, width in zip(floors, widths, strict=True)]
            if sum(narrowed) <= room:
                return narrowed
    return None


def _console(stream: TextIO) -> "Console":
    from rich.console import Console

    colours: Literal["auto"] | None = None if os.environ.get("NO_COLOR") else "auto"
    return Console(file=stream, color_system=colours, markup=False, emoji=False, highlight=False)


def warn(*warnings: str) -> None:
    for warning in warnings:
        say(f"warning: {warning}", "warn", err=True)


def claims(shown: Sequence[Reason], not_shown: Sequence[Reason]) -> None:
    """What an audit has shown, and what it has not."""
    for title, listed in (("Shown:", shown), ("Not shown:", not_shown)):
        if listed:
            say(title, "title")
        for claim in listed:
            say(f"- {claim.message}", indent=2)
