"""A run's verdicts with its timeline, in a size that is bounded whatever the run holds."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from ...errors import Tampered
from ...formats.figures import counted
from ...formats.inert import clipped, paragraph
from ...projections.gate.judge import Gate
from ...projections.runs import RUNS
from ...schemas.event_types import REFUSED
from .. import attachments
from ..attachments import Attachment
from ..entry import Entry
from ..history import StoredHistory
from ..summaries import actor, summary_of
from . import gates, runs
from .attachments import ends
from .runs import RunStatus

_ENDS = 200
"""A longer timeline keeps this many entries from each end, and this many of the refusals between."""
_TEXT = 500
_LINES = 20
_STORY_CHARACTERS = 100_000
"""Past this, entries keep their summary and lose their particulars."""


@dataclass(frozen=True, slots=True)
class TimelineItem:
    """An entry in words. One with no `seq` stands for entries that were left out."""

    seq: int | None
    at: str
    type: str
    recorder: str
    actor: str
    summary: str
    lines: tuple[tuple[str, str], ...]

    @property
    def size(self) -> int:
        return 50 + len(self.summary) + sum(len(text) for _, text in self.lines)


@dataclass(frozen=True, slots=True)
class Story:
    """`status` is None for a run that has only refusals, and for the ledger's own entries.

    `gate` lacks the loop and the score, which the status has. It is None where there is nothing to prove.
    """

    status: RunStatus | None
    gate: Gate | None
    moments: tuple[TimelineItem, ...]


def story(history: StoredHistory, run: str) -> Story:
    record = history.get(RUNS, run)
    status = runs.status(history, run) if run and record and record.events else None
    gate = _gate(history, status) if status else None
    return Story(status, gate, tuple(_moments(history, _kept(history.entries(run=run)))))


def _gate(history: StoredHistory, status: RunStatus) -> Gate | None:
    gate = gates.gate(history, status.run)
    return replace(gate, loop=None, shadow=None) if status.loop or status.shadow or gate.passed else None


def _kept(entries: Iterator[Entry]) -> Iterator[Entry | int]:
    """Entries in order, with the number that was left out in place of each stretch."""
    yield from islice(entries, _ENDS)
    last: deque[Entry] = deque()
    skipped = refusals = 0
    for entry in entries:
        last.append(entry)
        if len(last) <= _ENDS:
            continue
        if (middle := last.popleft()).type == REFUSED and (refusals := refusals + 1) <= _ENDS:
            yield skipped
            yield middle
            skipped = 0
        else:
            skipped += 1
    yield skipped
    yield from last


def _moments(history: StoredHistory, kept: Iterable[Entry | int]) -> Iterator[TimelineItem]:
    room = _STORY_CHARACTERS
    for entry in kept:
        if isinstance(entry, Entry):
            moment = _moment(history, entry, in_full=room > 0)
            room -= moment.size
            yield moment
        elif entry:
            yield TimelineItem(
                None, "", f"{counted(entry, 'entry', 'entries')} left out", "", "", "`log` has all.", ()
            )


def _moment(history: StoredHistory, entry: Entry, *, in_full: bool) -> TimelineItem:
    (said, found), most = summary_of(entry), _LINES if in_full else 0
    lines = [(clipped(name, 60), paragraph(text, _TEXT)) for name, text in found[:most]]
    if len(found) > most:
        lines.append(("left out", f"{counted(len(found) - most, 'more line')}; `log --json` has all."))
    lines += _attached(history, entry, most)
    if entry.occurred_at:
        lines.append(("claimed time", f"{entry.occurred_at[:19].replace('T', ' ')} UTC"))
    said, recorder = paragraph(said, _TEXT if in_full else 80), clipped(entry.recorder, 120)
    return TimelineItem(entry.seq, entry.recorded_at, entry.type, recorder, actor(entry), said, tuple(lines))


def _attached(history: StoredHistory, entry: Entry, most: int) -> Iterator[tuple[str, str]]:
    """The two ends of each of the entry's first attachments."""
    try:
        named = attachments.named_by(entry)
        for attachment in named[:most]:
            size = counted(attachment.size, "byte")
            yield "attached", f"{clipped(attachment.name, 120)} ({size}){_ends(history, attachment)}"
    except Tampered as fault:  # the page opens with the audit's verdict, and shows the rest all the same
        yield "attached", clipped(f"{fault}. Run `verify`.", _TEXT)
    else:
        if named[most:]:
            yield "left out", f"{counted(len(named) - most, 'attachment')}; `show {entry.seq}` lists all."


def _ends(history: StoredHistory, attachment: Attachment) -> str:
    if (found := ends(history, attachment, _TEXT, _TEXT)) is None:
        return ": erased or withheld"
    parts = found if attachment.size > 2 * _TEXT else [b"".join(found)]
    if any(b"\0" in part for part in parts):
        return ": not text"
    return "\n" + "\n[…]\n".join(paragraph(part.decode(errors="replace"), 2 * _TEXT) for part in parts)
