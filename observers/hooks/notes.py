"""What the hooks remember between their calls, in a repository's folder: a note for each session."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from ...ledger.stores.waiting import exclusively
from ...projections.loops.stops.turns import Note, Start, WorkingSubagent
from ..home import Checkout

_WAIT_SECONDS = 30
"""No hook holds a note for so long."""
_KEPT_SECONDS = 30 * 24 * 3600


class OpenNote:
    """One session's note. Whatever is in `note` when the page is closed is kept."""

    def __init__(self, note: Note | None) -> None:
        self.note = note


@contextmanager
def page(checkout: Checkout, session: str) -> Iterator[OpenNote]:
    """Subagents start and stop side by side, so their hooks take turns here."""
    path = file_for(checkout, "sessions", session)
    if not path.exists():
        forget_old(path.parent)
        path.touch()
    with exclusively(path, _WAIT_SECONDS):
        opened = OpenNote(_read(path))
        before = opened.note and asdict(opened.note)
        try:
            yield opened
        finally:  # a run that was opened before a failure is still this session's
            if opened.note and asdict(opened.note) != before:  # a sandbox may let a command only read
                with path.open("r+b") as file:  # other sessions read it, and must never find it empty
                    file.write(json.dumps(asdict(opened.note)).encode().ljust(path.stat().st_size))


def session_here(checkout: Checkout, sessions: list[str]) -> str | None:
    """The last of these sessions to be noted. With none given, the last to work in this worktree."""
    if (home := checkout.home) is None:
        return None
    paths = [home / "sessions" / _file_name(name) for name in sessions] or home.glob("sessions/*")
    newest_first = sorted(filter(Path.exists, paths), key=os.path.getmtime, reverse=True)
    found = filter(None, map(_read, newest_first))
    return next((note.session for note in found if sessions or note.root == str(checkout.root)), None)


def of_others(checkout: Checkout, session: str) -> list[tuple[Note, float]]:
    """The other sessions' notes, each with the time when it was written."""
    found = []
    for path in checkout.make_home().glob("sessions/*"):
        with suppress(FileNotFoundError):  # an old one may be forgotten meanwhile
            if (note := _read(path)) and note.session != session:
                found.append((note, path.stat().st_mtime))
    return found


def file_for(checkout: Checkout, kind: str, name: str) -> Path:
    folder = checkout.make_home() / kind
    folder.mkdir(exist_ok=True)
    return folder / _file_name(name)


def forget_old(folder: Path) -> None:
    for path in folder.iterdir():
        with suppress(FileNotFoundError):  # another session may be at it too
            if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink()


def _file_name(session: str) -> str:
    return re.sub(r"[^A-Za-z0-9-]", "_", session)[:200] + ".json"


def _read(path: Path) -> Note | None:
    """A note that a killed hook left half written is as good as none: the turn is then judged from `HEAD`."""
    try:
        fields = json.loads(path.read_bytes())
        fields["start"] = Start(**fields["start"])
        fields["worktrees"] = {name: Start(**each) for name, each in fields["worktrees"].items()}
        fields["writers"] = {name: WorkingSubagent(**each) for name, each in fields["writers"].items()}
        return Note(**fields)
    except (ValueError, TypeError, KeyError):
        return None
