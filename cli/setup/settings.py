"""Changes to a repository's files. All are worked out before any is written, so a bad file stops them all."""

import json
import re
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from copy import deepcopy
from importlib.resources import files as resources
from pathlib import Path
from typing import Any

import tomlkit

from ...errors import Malformed, UsageError, within
from ...formats import files, strict_json
from . import commented

Settings = MutableMapping[str, Any]
_BEGIN, _END = "<!-- evidence-ledger: begin -->", "<!-- evidence-ledger: end -->"
_COMMENTED = (".gemini/settings.json",)


def shipped(name: str) -> str:
    return (resources(__package__) / "files" / name).read_text(encoding="utf-8")


def read_text(root: Path, name: str) -> str | None:
    if not (root / name).exists():
        return None
    content = files.read_bytes(root / name)
    with within(name):
        return files.as_text(content)


def read_settings(root: Path, name: str) -> Settings:
    return _parsed(name, read_text(root, name) or "")


class Changes:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._texts: dict[Path, str] = {}

    def create(self, name: str, text: str) -> None:
        """A file that people may go on to edit, so one that exists is kept."""
        if self._text(name) is None:
            self._put(name, text)

    def add_line(self, name: str, line: str) -> None:
        lines = (self._text(name) or "").splitlines()
        if line not in lines:
            self._put(name, "\n".join([*lines, line, ""]))

    def section(self, name: str, text: str) -> None:
        """Our part of a page of instructions, between two marks."""
        ours, page = f"{_BEGIN}\n{text}{_END}", self._text(name) or ""
        before, begun, rest = page.partition(_BEGIN)
        if begun and _END not in rest:
            raise Malformed(f"{name}: {_BEGIN} has no {_END} after it. Add that, or remove both.")
        after = rest.partition(_END)[2]
        self._put(name, before + ours + after if begun else f"{page.rstrip()}\n\n{ours}\n".lstrip("\n"))

    def drop_section(self, name: str) -> None:
        if _BEGIN in (self._text(name) or ""):
            self.section(name, "")
            before, _, after = (self._text(name) or "").partition(f"{_BEGIN}\n{_END}")
            self._put(name, "\n\n".join(filter(None, (before.rstrip("\n"), after.strip("\n")))) + "\n")

    @contextmanager
    def settings(self, name: str) -> Iterator[Settings]:
        """A JSON or TOML file to change in place. It keeps its order, indentation and comments."""
        text = self._text(name) or ""
        settings = _parsed(name, text)
        before = deepcopy(settings)
        with within(name):
            yield settings
        if settings == before:
            return
        if isinstance(settings, tomlkit.TOMLDocument):
            written = tomlkit.dumps(settings)
            # A table after a dotted key takes in the keys below it.
            if tomlkit.parse(written).unwrap() != settings.unwrap():
                raise Malformed(f"{name}: cannot be added to as it is. Write its dotted keys as [tables].")
            self._put(name, written)
        else:
            found = re.search(r'^[ \t]+(?=["\[{])', text, re.MULTILINE)
            indent = found[0] if found else "  "
            if name in _COMMENTED and commented.blanked(text) != text:
                self._put(name, commented.rewritten(text, settings, indent))
            else:
                self._put(name, json.dumps(settings, indent=indent, ensure_ascii=False) + "\n")

    def write(self) -> list[str]:
        """The names of the files that changed."""
        for path, text in self._texts.items():
            crlf = path.exists() and b"\r" in path.read_bytes()
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f"{path.name}.evidence-ledger")  # a full disk must not empty their file
            try:
                draft.write_text(text, encoding="utf-8", newline="\r\n" if crlf else "\n")
                if path.exists():
                    draft.chmod(path.stat().st_mode)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
        return [path.relative_to(self.root).as_posix() for path in self._texts]

    def _text(self, name: str) -> str | None:
        text = self._texts.get((self.root / name).resolve(), read_text(self.root, name))
        return text and text.replace("\r\n", "\n")

    def _put(self, name: str, text: str) -> None:
        if text == self._text(name):
            return
        path = (self.root / name).resolve()  # CLAUDE.md is often a link to AGENTS.md
        if not path.is_relative_to(self.root):
            raise UsageError(f"{name} leads out of the repository, to {path}. Nothing was changed.")
        if blocker := next((parent for parent in path.parents if parent.is_file()), None):
            raise UsageError(f"{blocker} is a file, and {name} needs a folder there. Nothing was changed.")
        self._texts[path] = text


def table(settings: Settings, *keys: str) -> Settings:
    """The object under these keys, which is added if it is missing."""
    for depth, key in enumerate(keys, 1):
        if key not in settings:
            settings[key] = {}
        settings = settings[key]
        if not isinstance(settings, MutableMapping):
            raise Malformed(f"{'.'.join(keys[:depth])} should be an object")
    return settings


def include(settings: Settings, keys: tuple[str, ...], *items: object) -> None:
    """Adds to the list under these keys whatever it lacks."""
    parent, key = table(settings, *keys[:-1]), keys[-1]
    if key not in parent:
        parent[key] = list(items)
    elif isinstance(parent[key], list):
        for item in items:
            if item not in parent[key]:
                parent[key].append(item)
    else:
        raise Malformed(f"{'.'.join(keys)} should be a list")


def _parsed(name: str, text: str) -> Settings:
    with within(name):
        if name.endswith(".toml"):
            try:
                return tomlkit.parse(text)
            except tomlkit.exceptions.TOMLKitError as error:
                raise Malformed(f"is not TOML: {error}") from None
        text = commented.blanked(text) if name in _COMMENTED else text
        settings = strict_json.decode(text) if text.strip() else {}
        if not isinstance(settings, dict):
            raise Malformed("should hold a JSON object")
        return settings
