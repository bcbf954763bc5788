"""What only Claude Code's transcripts tell: the model before an agent stops, and what a subagent was told.

A transcript's form is no promise of the tool's, so one that does not tell is no error.
"""

import json
import os
from contextlib import suppress

from ...projections.loops.stops.turns import Note

_TAIL = 1024 * 1024


def model(note: Note) -> str | None:
    """The model of the main agent's latest message."""
    if not (note.transcript and os.path.isfile(note.transcript)):
        return None
    with open(note.transcript, "rb") as file:
        file.seek(max(0, os.path.getsize(note.transcript) - _TAIL))
        lines = file.read().splitlines()
    for line in reversed(lines):
        with suppress(ValueError):  # the first line may be cut, and the last half written
            match json.loads(line):
                case {"type": "assistant", "message": {"model": str(name)}} if name != "<synthetic>":
                    return name
    return None


def first_prompt(transcript: str | None) -> str:
    if not (transcript and os.path.isfile(transcript)):
        return ""
    with open(transcript, "rb") as file:
        lines = file.read(_TAIL).splitlines()
    for line in lines:
        with suppress(ValueError):
            match json.loads(line):
                case {"type": "user", "message": {"content": str(text) | [{"text": str(text)}, *_]}}:
                    return text
    return ""
