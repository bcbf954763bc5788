"""What the languages share: a test's place in its file, and enough reading to match brackets."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

COMMENT = r"//.*|/\*[\s\S]*?\*/"
"""In Go, Rust and JavaScript alike."""

Sources = Mapping[str, str]
"""The text of sealed files, by path inside the suite."""

_BRACKET = re.compile(r"[(\[{}\])]")


class Splice(NamedTuple):
    start: int
    end: int
    text: str


class ControlSite(NamedTuple):
    """A test, by a name that a listing matches, with the edits that make it fail."""

    name: str
    edits: tuple[Splice, ...]


class ReportedCases(NamedTuple):
    """How many cases of a test were reported, and under how many names."""

    cases: int
    names: int


class AlteredFile(NamedTuple):
    """A file that a control changes: one with chosen tests, or a helper of such a file."""

    path: str
    text: str
    """With its edits made."""
    helpers: Sources
    """The sealed files that loading it must load."""
    reported: Mapping[str, ReportedCases]
    """For each of its tests that passed on all its reported cases."""
    suite: Sources
    """All of the suite's code, and the data that code can import."""


class Language(NamedTuple):
    suffixes: tuple[str, ...]
    sites: Callable[[str, str], Iterable[ControlSite]]
    """Given a file's path and text."""
    completed: Callable[[AlteredFile], str] = lambda file: file.text
    """An edited file, with whatever its edits call."""
    helpers: Callable[[str, Sources], Iterable[str]] = lambda path, sources: ()
    """The sealed files that this one is sure to import."""


class Outline:
    """A file's `code`, in which comments are spaces and literals are underscores between their quotes."""

    def __init__(self, text: str, comment: str, literal: str) -> None:
        self.code = re.sub(f"(?P<comment>{comment})|{literal}", _blanked, text)
        self._closers: dict[int, int] = {}
        opened = []
        for bracket in _BRACKET.finditer(self.code):
            if bracket[0] in "([{":
                opened.append(bracket.start())
            elif opened:
                self._closers[opened.pop()] = bracket.start()

    def closer(self, opener: int) -> int:
        """Where the bracket at `opener` is closed."""
        return self._closers.get(opener, len(self.code))

    def split(self, start: int, end: int, separator: str) -> list[tuple[int, int]]:
        """The spans between the separators that are in no further bracket."""
        spans, position = [], start
        while position < end:
            if self.code[position] == separator:
                spans.append((start, position))
                start = position + 1
            position = self._closers.get(position, position) + 1
        return [*spans, (start, end)]


def _blanked(found: re.Match[str]) -> str:
    text = found[0]
    return " " * len(text) if found["comment"] else f'"{"_" * (len(text) - 2)}"'


def distinct(tests: Iterable[tuple[str, str]]) -> list[str]:
    """Each name, after its place only if another place has it too. Some reports leave places out."""
    places: dict[str, list[str]] = {}
    for place, name in tests:
        places.setdefault(name, []).append(place)
    return [
        f"{place}::{name}" if place and len(found) > 1 else name
        for name, found in places.items()
        for place in found
    ]
