"""Finds the test that a seal lists, by the name that a runner reports it under.

A runner qualifies a test by where it was put, which the seal cannot know. So the listed `test_a.py::test_b`
and `test_b` both match the reported `tests.sealed.test_a::test_b`. Rules 2 add three things:

- An id that holds an absolute path matches whatever the folder: `test_b[/x/a.json]`, `test_b[/y/a.json]`.
- JavaScript's reporters each join titles in their own way, so `a.test.js::sum::adds` matches any name that
  ends in the words `sum adds`. In such a name, `{*}` stands for text that the test makes as it runs.
- A listed test covers its cases: `TestA/case`, `test_b[1]` and `sum::adds::case`.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from ...formats.unicode import without_newer

ANY_TEXT = "{*}"
_MAX_QUALIFIERS = 32
_MAX_WORDS = 200
_IN_SCRIPT = re.compile(r"(?:^|[/\\])([^/\\:]+)\.[cm]?[jt]sx?(?:::| > )")
_FOLDERS = re.compile(r"(?<![\w.])(?:[A-Za-z]:)?[/\\](?:[^/\\\]]{0,255}[/\\]){1,64}(?=[^/\\\]])")
_CASE = re.compile(r"\[|/|::")


class ListedTests:
    def __init__(self, names: Sequence[str], rules: int) -> None:
        self.names = dict.fromkeys(names)
        self._is_lenient = rules >= 2

    def find(self, reported: str) -> str | None:
        """The listed test that this one is."""
        if reported in self.names:
            return reported
        found = next(filter(None, map(self._dotted.get, spellings(reported))), None)
        if found or not self._is_lenient:
            return found
        return self._wherever(reported) or self._titles.exactly(reported)

    def covering(self, reported: str) -> str | None:
        """The listed test that this one is a case of, for a name that `find` does not know."""
        if not self._is_lenient:
            return None
        if found := self._titles.by_pattern(reported):
            return found
        ends = [cut.start() for cut in _CASE.finditer(reported)][:_MAX_QUALIFIERS]
        outer = (reported[:end] for end in reversed(ends))
        return next(filter(None, (self.find(name) or self._titles.by_pattern(name) for name in outer)), None)

    def _wherever(self, reported: str) -> str | None:
        bare = _without_folders(reported)
        return bare and next(filter(None, map(self._folderless.get, spellings(bare))), None)

    @cached_property
    def _dotted(self) -> dict[str, str]:
        return {next(spellings(name)): name for name in self.names}

    @cached_property
    def _folderless(self) -> dict[str, str | None]:
        """None where only their folders tell two tests apart."""
        found: dict[str, str | None] = {}
        for name in self.names:
            if bare := _without_folders(name):
                key = next(spellings(bare))
                found[key] = None if key in found else name
        return found

    @cached_property
    def _titles(self) -> "_Titles":
        return _Titles(self.names)


class _Titles:
    """The listed tests of JavaScript and TypeScript files, by their titles' words."""

    def __init__(self, names: Collection[str]) -> None:
        self._plain: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self._patterns: list[tuple[list[str], str, str]] = []
        for name in names:
            if script := _IN_SCRIPT.search(name):
                title = " ".join(_words(name[script.end() :]))
                if ANY_TEXT in title:
                    self._patterns.append((f" {title} ".split(ANY_TEXT), script[1], name))
                else:
                    self._plain[title][script[1]] = name
        self._patterns.sort(key=lambda pattern: -sum(map(len, pattern[0])))  # the most exact first

    def exactly(self, reported: str) -> str | None:
        if not self._plain:
            return None
        words, script = _words(reported)[-_MAX_WORDS:], _script(reported)
        for start in range(len(words)):
            by_script = self._plain.get(" ".join(words[start:]), {})
            if script in by_script:
                return by_script[script]
            if script is None and len(by_script) == 1:
                return next(iter(by_script.values()))
        return None

    def by_pattern(self, reported: str) -> str | None:
        if not self._patterns:
            return None
        title, script = f" {' '.join(_words(reported))} ", _script(reported)
        fitting = (
            name for parts, file, name in self._patterns if script in (None, file) and _fits(parts, title)
        )
        return next(fitting, None)


def as_listed(case: str, listed: str, rules: int) -> str:
    """A case's name, written as the seal writes that of its test."""
    listing = ListedTests([listed], rules)
    ends = [cut.start() for cut in _CASE.finditer(case)][:_MAX_QUALIFIERS]
    return next((listed + case[end:] for end in reversed(ends) if listing.find(case[:end])), case)


def spellings(name: str) -> Iterator[str]:
    """The name with dots between its qualifiers, and then without each leading one in turn."""
    head, bracket, parameters = name.partition("[")
    qualifiers, _, test = head.replace(".py::", "::").rpartition("::")
    qualifiers = qualifiers.replace("::", ".").replace("/", ".").replace("\\", ".").strip(".")
    test += bracket + parameters
    for _ in range(_MAX_QUALIFIERS):
        if not qualifiers:
            break
        yield f"{qualifiers}.{test}"
        qualifiers = qualifiers.partition(".")[2]
    yield test


def _without_folders(name: str) -> str | None:
    """None unless its parameters hold an absolute path."""
    head, bracket, parameters = name.partition("[")
    bare, paths = _FOLDERS.subn("/", without_newer(parameters))
    return head + bracket + bare if paths else None


def _script(name: str) -> str | None:
    return found[1] if (found := _IN_SCRIPT.search(name)) else None


def _words(name: str) -> list[str]:
    return name.replace("::", " ").replace(" > ", " ").split()


def _fits(parts: list[str], title: str) -> bool:
    """Whether the parts stand in the title in order, and the last one ends it. It never backtracks."""
    position = 0
    for part in parts[:-1]:
        if (position := title.find(part, position)) < 0:
            return False
        position += len(part) - part.endswith(" ")  # around an empty gap, two spaces have become one
    return title.endswith(parts[-1], position)
