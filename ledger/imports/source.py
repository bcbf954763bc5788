"""What the importer hands to each format, and what a format hands back."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

from ...errors import Malformed
from ...formats import strict_json
from ..backend import Backend
from ..entry import Receipt


class SourceFile:
    """One file. `path` is `-` for standard input."""

    def __init__(self, path: str, content: bytes) -> None:
        self.path = path
        self.content = content
        self.json_problem: Malformed | None = None

    @cached_property
    def json(self) -> Any:
        """The file as one JSON document, or None if it is not one."""
        try:
            return strict_json.decode(self.content)
        except Malformed as error:
            self.json_problem = error
            return None


@dataclass(frozen=True, slots=True)
class Target:
    """Where a file goes. `run` is the one that the user named, if any."""

    backend: Backend
    append: Callable[[dict[str, Any]], Receipt]
    run: str | None


@dataclass(frozen=True, slots=True)
class RecognisedFile:
    """A file that a format knows as its own.

    `load` appends its events, with ids that make a second import add nothing. Files load in rising
    `order`. A file with no `load` is a companion of others, such as a WorkUnit, and `note` says so.
    """

    kind: str
    load: Callable[[Target], None] | None
    order: tuple[int, str] = (0, "")
    note: str = ""


def fingerprint(value: object) -> str:
    """Of a JSON value's content, however its file was saved."""
    return sha256(strict_json.encode(value)).hexdigest()[:16]


def run_name(words: str, suffix: str) -> str:
    """A name that is easy to type, such as `fix-the-login-3f2a9c`."""
    slug = "-".join(re.findall(r"\w+", words[:200].lower())[:5])[:40].strip("-")
    return f"{slug or 'run'}-{suffix}"
