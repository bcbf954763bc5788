"""Claude Code names its model only when an agent stops. Before that, only its transcript does.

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
