"""A file's hunks, in a form that stays the same when lines come or go around them."""

import re
from collections import defaultdict

_HEAD = re.compile(r"^@@ -(\d+).*\n", re.MULTILINE)
_MAX_COMPARED = 100


def without_line_numbers(section: str, old: str) -> str:
    """`section` is git's diff of the text `old`. Empty if it has no hunks.

    Where a hunk's lines stand more than once in the file, it also says which of those places it edits.
    Otherwise the review of an edit to one function would pass the same edit to another.
    """
    _, *parts = _HEAD.split(section.removesuffix("\n") + "\n")
    lines, places = old.split("\n"), defaultdict[str, list[int]](list)
    for number, line in enumerate(lines):
        places[line].append(number)
    hunks = zip(parts[::2], parts[1::2], strict=True)
    return "".join(f"@@ {_place(int(first) - 1, body, lines, places)}\n{body}" for first, body in hunks)


def _place(start: int, body: str, lines: list[str], places: dict[str, list[int]]) -> str:
    """How often the lines that it replaces stand earlier. Among too many alike, its line number."""
    replaced = [line[1:] for line in body.split("\n") if line.startswith((" ", "-"))]
    if not replaced:
        return "0"
    rarest = min(range(len(replaced)), key=lambda offset: len(places[replaced[offset]]))
    if len(candidates := places[replaced[rarest]]) > _MAX_COMPARED:
        return f"line {start}"
    starts = (number - rarest for number in candidates)
    return str(sum(lines[at : at + len(replaced)] == replaced for at in starts if 0 <= at < start))
