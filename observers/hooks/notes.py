"""The hooks' files in a repository's folder: a note for each session, and when each hook last fired."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from ...ledger.stores.waiting import exclusively
from ...projections.loops.stops.turns import Note, Subagent
from ..home import Checkout

_WAIT_SECONDS = 3
_KEPT_SECONDS = 30 * 24 * 3600


class Page:
    """One session's note. Whatever is in `note` when the page is closed is kept."""

    def __init__(self, note: Note | None) -> None:
        self.note = note


class Firing(NamedTuple):
    at: float
    failure: str


@contextmanager
def page(checkout: Checkout, session: str) -> Iterator[Page]:
    """Subagents start and stop side by side, so their hooks take turns here."""
    path = _folder(checkout, "sessions") / _file_name(session)
    if not path.exists():
        _forget_old(path.parent)
        path.touch()
    with exclusively(path, _WAIT_SECONDS):
        opened = Page(_read(path))
        before = opened.note and asdict(opened.note)
        try:
            yield opened
        finally:  # a run that was opened before a failure is still this session's
            if opened.note and asdict(opened.note) != before:  # a sandbox may let a command only read
                path.write_bytes(json.dumps(asdict(opened.note)).encode())


def session_here(checkout: Checkout, sessions: list[str]) -> str | None:
    """The last of these sessions to be noted. With none given, the last to work in this worktree."""
    if (home := checkout.home) is None:
        return None
    paths = [home / "sessions" / _file_name(name) for name in sessions] or home.glob("sessions/*")
    newest_first = sorted(filter(Path.exists, paths), key=os.path.getmtime, reverse=True)
    found = filter(None, map(_read, newest_first))
    return next((note.session for note in found if sessions or note.root == str(checkout.root)), None)


def mark_firing(checkout: Checkout, tool: str, event: str, failure: str = "") -> None:
    (_folder(checkout, "fired") / f"{tool}.{event}").write_bytes(failure.encode(errors="replace"))


def firings(checkout: Checkout) -> dict[str, dict[str, Firing]]:
    """By tool, and then by event."""
    found: dict[str, dict[str, Firing]] = {}
    for path in checkout.home.glob("fired/*.*") if checkout.home else ():
        firing = Firing(path.stat().st_mtime, path.read_text(encoding="utf-8"))
        found.setdefault(path.stem, {})[path.suffix[1:]] = firing
    return found


def _folder(checkout: Checkout, name: str) -> Path:
    folder = checkout.make_home() / name
    folder.mkdir(exist_ok=True)
    return folder


def _file_name(session: str) -> str:
    return re.sub(r"[^A-Za-z0-9-]", "_", session)[:200] + ".json"


def _read(path: Path) -> Note | None:
    """A note that a killed hook left half written is as good as none: the turn is then judged from `HEAD`."""
    try:
        note = Note(**json.loads(path.read_bytes()))
        note.subagents = {name: Subagent(**fields) for name, fields in vars(note)["subagents"].items()}
    except (ValueError, TypeError):
        return None
    return note


def _forget_old(folder: Path) -> None:
    for path in folder.iterdir():
        with suppress(FileNotFoundError):  # another session may be at it too
            if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink()
