"""What only Claude Code's transcripts tell: an agent's model, and what a subagent was told and handed back.

A transcript's form is no promise of the tool's, so one that does not tell is no error.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress

from ...projections.loops.stops.turns import Note

_MOST = 1024 * 1024


def model(note: Note) -> str | None:
    """The model of the main agent's latest message."""
    for entry in _entries(note.transcript, newest_first=True):
        match entry:
            case {"type": "assistant", "message": {"model": str(name)}} if name != "<synthetic>":
                return name
    return None


def first_prompt(transcript: str | None) -> str:
    return next(filter(None, map(_prompt, _entries(transcript, newest_first=False))), "")


def handed_back(transcript: str | None) -> str | None:
    """In auto mode, a subagent delivers its report through a tool. Its last message is then only a remark."""
    for entry in _entries(transcript, newest_first=True):
        if _prompt(entry):
            break
        match entry:
            case {"type": "assistant", "message": {"content": list(blocks)}}:
                for block in blocks:
                    match block:
                        case {"name": "SubagentHandback", "input": {"message": str(report)}}:
                            return report.encode(errors="replace").decode()
    return None


def _prompt(entry: object) -> str:
    match entry:
        case {"type": "user", "message": {"content": str(text) | [{"text": str(text)}, *_]}}:
            return text.encode(errors="replace").decode()
    return ""


def _entries(transcript: str | None, *, newest_first: bool) -> Iterator[object]:
    lines = []
    if transcript and os.path.isfile(transcript):
        with suppress(OSError), open(transcript, "rb") as file:
            file.seek(max(0, os.path.getsize(transcript) - _MOST) if newest_first else 0)
            lines = file.read(_MOST).splitlines()
    for line in reversed(lines) if newest_first else lines:
        with suppress(ValueError):  # the first line may be cut, and the last half written
            yield json.loads(line)
