"""Notices a run that changes the sealed files, since a control fails just as well on the changed ones."""

import filecmp
import re
from decimal import Decimal
from pathlib import Path

from .languages.source import Sources
from .seal import Seal

# Package managers own some files of these kinds, and a trial by the suite's author may have left others.
_DATA = re.compile(
    r"(?<!package)(?<!lock)\.(?:(?:nd)?json|jsonl|[ct]sv|ya?ml|txt|snap|ambr|golden)$"
    r"|(?:^|/)(?!c\.|cover|junit|report|pom)[^/]+\.(?:in|out|ans|expected|dat|xml)$"
)
_WRITES = re.compile(r"""(?i)write|rename|\bcopy|\bdump\(|create\(|unlink|open\(.*['"][wa]b?\+?['"]""")
_IMPORT = re.compile(r"^[ \t]*(?:(?:import|from|use) (?:\([^)]*\)|\{[^}]*\}|.)*|mod \w+;)", re.MULTILINE)
_TOKEN = re.compile(r"([0-9]*\.?[0-9]+)|(\w+|[=!<>])")


class WorkspaceWatch:
    """Made just before the run. `copy` is where the suite is in the workspace."""

    def __init__(self, seal: Seal, code: Sources, copy: Path, *, own_command: bool) -> None:
        self._seal, self._code, self._copy, self._own_command = seal, code, copy, own_command
        self._stamps = {path: _stamp(copy / path) for path in sorted(seal.hashes)}

    def rewritten(self) -> str | None:
        """A file that is changed or gone, or that was put back as it had been."""
        touched = [path for path, stamp in self._stamps.items() if _stamp(self._copy / path) != stamp]
        # As by `chmod -R`, or by a move of the whole suite to where the project keeps its tests.
        wholesale = self._own_command and len(touched) == len(self._stamps)
        return next((path for path in touched if self._matters(path, wholesale)), None)

    def _matters(self, path: str, wholesale: bool) -> bool:
        copy, original = self._copy / path, self._seal.folder / path
        if not original.is_file() or not (path in self._code or _DATA.search(path)):
            return False
        differs = copy.is_file() and not filecmp.cmp(copy, original, shallow=False)
        if path in self._code and self._own_command:  # it may format the source that it tests
            return differs and not is_reformatted(self._code[path], copy.read_text("utf-8-sig", "replace"))
        return differs or not (wholesale or self._may_be_written(path))

    def _may_be_written(self, path: str) -> bool:
        """Jest saves its snapshots again, and a test may change its own data and restore it."""
        name = path.rpartition("/")[2]
        is_named = (name in text and _WRITES.search(text) for text in self._code.values())
        return name.endswith(".snap") or (path not in self._code and any(is_named))


def is_reformatted(before: str, after: str) -> bool:
    """Whether they have the same words, numbers and comparisons, but for imports that were tidied."""
    old, new = (_tokens(_IMPORT.sub("", text)) for text in (before, after))
    return old == new and set(_tokens(after)) <= set(_tokens(before))


def _tokens(text: str) -> list[Decimal | str]:
    return [Decimal(number) if number else word for number, word in _TOKEN.findall(text.casefold())]


def _stamp(path: Path) -> tuple[int, ...] | None:
    """A program can set the time of a file's last write, but not that of its last change."""
    try:
        found = path.lstat()
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
