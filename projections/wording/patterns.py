"""Writes lists of patterns briefly, and searches them quickly."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache

_SYNTAX = re.compile(r"\\.|\[(?:\\.|[^\]])+\]|[()|]")


def any_of(*lists: str) -> str:
    """One pattern for all of these, each of which is a list of patterns with a comma and a space between."""
    return f"(?:{'|'.join(', '.join(lists).split(', '))})"


class AnyPattern:
    """Finds the first match of any of the patterns.

    `re` tries every choice at every letter. So those that begin with `^` are tried only at the start, and
    those that begin with `\\b` share one test of it.
    """

    def __init__(self, patterns: Iterable[str]) -> None:
        choices = [choice for pattern in patterns for choice in _choices(pattern)]
        opening = [choice for choice in choices if choice.startswith("^")]
        words = [choice[2:] for choice in choices if choice.startswith(r"\b")]
        later = [choice for choice in choices if not choice.startswith(("^", r"\b"))]
        later += [rf"\b(?:{'|'.join(words)})"] if words else []
        self._opening, self._later = (
            re.compile("|".join(some)) if some else None for some in (opening, later)
        )

    def __call__(self, text: str) -> re.Match[str] | None:
        return (self._opening and self._opening.match(text)) or (self._later and self._later.search(text))


class Vocabulary:
    """Named lists of patterns, each compiled on first use. A list that it lacks matches nothing.

    `letters` gives a text in the spelling that the lists expect.
    """

    def __init__(self, lists: Mapping[str, list[str]], letters: Callable[[str], str]) -> None:
        self.letters = letters
        self.search = cache(lambda name: AnyPattern(lists.get(name, ())))
        self.pattern = cache(lambda name: re.compile("|".join(lists.get(name, ["(?!)"]))))


def _choices(pattern: str) -> Iterator[str]:
    """The parts between the bars that no bracket encloses."""
    start = depth = 0
    for mark in _SYNTAX.finditer(pattern):
        depth += (mark[0] == "(") - (mark[0] == ")")
        if mark[0] == "|" and not depth:
            yield pattern[start : mark.start()]
            start = mark.end()
    yield pattern[start:]
