"""`outcome import`: all of a spreadsheet's outcomes, or none.

Every row is rehearsed first, so that each bad one is named by its line and nothing is written.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import tzinfo
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, BinaryIO, cast
from unicodedata import normalize
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import orjson

from ...errors import Malformed, Reason, Refused, UsageError, within
from ...formats import dates, files, spreadsheet
from ...projections.plans import reads as plans
from ..clerk import Clerk
from ..reads.rehearsal import MOST_EVENTS, rehearse
from .outcome_rows import TARGETS, RowEvent, RowReader, as_observed, for_plan, second_reading

_MOST_PROBLEMS = 20


@dataclass(frozen=True, slots=True)
class ImportedOutcomes:
    """Counts of outcomes `recorded` now and `known` already, and of `blank` rows that tell nothing yet.

    `unplanned_arms` counts, for each arm, the rows whose subject has no plan with that choice.
    """

    recorded: int
    known: int
    blank: int
    unread_columns: tuple[str, ...]
    unplanned_arms: dict[str, int]


def import_outcomes(
    clerk: Clerk, path: files.StrPath, order: dates.Order | None, zone: str | None, reason: str | None
) -> ImportedOutcomes:
    if order not in (None, "dmy", "mdy"):
        raise UsageError(f"the order of a date is dmy or mdy, not {order!r:.40}")
    with files.opened(path) as stream, TemporaryFile() as spool, within(files.label(path)):
        sheet = spreadsheet.read(cast(BinaryIO, stream), TARGETS)
        reader, rehearsal = RowReader(sheet, order, _zone(zone)), _Rehearsal(clerk, spool)
        rows = rehearsal.once_each(rehearsal.for_each_plan(rehearsal.rows(sheet, reader, reason)))
        while len(rehearsal.problems) < _MOST_PROBLEMS and (some := list(islice(rows, MOST_EVENTS))):
            rehearsal.try_out(some)
        rehearsal.raise_problems()
        spool.seek(0)
        clerk.append_all(map(orjson.loads, spool), "line {}")
    counts = rehearsal.counts
    unplanned = dict(rehearsal.unplanned)
    return ImportedOutcomes(counts["recorded"], counts["known"], counts["blank"], reader.unread, unplanned)


class _Rehearsal:
    """Keeps the events that are new in a file, so that memory does not grow with their text."""

    def __init__(self, clerk: Clerk, spool: IO[bytes]) -> None:
        self._clerk, self._spool = clerk, spool
        self.counts: Counter[str] = Counter()
        self.unplanned: Counter[str] = Counter()
        self.problems: list[tuple[int, Reason]] = []

    def rows(
        self, sheet: spreadsheet.Sheet, reader: RowReader, reason: str | None
    ) -> Iterator[tuple[int, RowEvent]]:
        for line, cells in sheet.rows:
            if len(self.problems) >= _MOST_PROBLEMS:
                return
            try:
                event = reader.event(cells, reason)
            except Malformed as error:
                self.problems += ((line, problem) for problem in error.reasons)
                continue
            if event is None:
                self.counts["blank"] += 1
            else:
                yield line, event

    def for_each_plan(self, rows: Iterator[tuple[int, RowEvent]]) -> Iterator[tuple[int, RowEvent]]:
        """A subject's row serves each of its plans that has the row's arm."""
        while some := list(islice(rows, MOST_EVENTS)):
            written = {event["subject"] for _, event in some if "subject" in event}
            # macOS may save an accent apart from its letter.
            names = sorted(written | {normalize("NFC", subject) for subject in written})
            known = self._clerk.read(plans.choices_for, names=names) if names else {}
            for line, event in some:
                if (subject := event.get("subject")) is None:
                    yield line, event
                elif not (found := known[subject] or known[normalize("NFC", subject)]):
                    message = f"no plan is recorded for the subject {subject[:256]!r}. It has to come first."
                    self.problems.append((line, Reason("hindsight.no_plan", message)))
                elif served := [one for plan in found.items() if (one := for_plan(event, *plan))]:
                    yield from ((line, one) for one in served)
                else:
                    self.unplanned[event["data"]["arm"]] += 1

    def once_each(self, rows: Iterator[tuple[int, RowEvent]]) -> Iterator[tuple[int, RowEvent]]:
        seen: dict[tuple[object, ...], tuple[int, int]] = {}
        for line, event in rows:
            target = (event["run"], "plan_id" in event["data"], event["data"].get("arm"))
            said = hash(orjson.dumps(event, option=orjson.OPT_SORT_KEYS))
            first, first_said = seen.setdefault(target, (line, said))
            if first_said != said:
                clash = Malformed(f"{event['run']!r} has another outcome in line {first}; keep one of them")
                self.problems += ((line, problem) for problem in clash.reasons)
            elif first == line:
                yield line, event
            else:
                self.counts["known"] += 1

    def try_out(self, rows: list[tuple[int, RowEvent]]) -> None:
        again, events = [], [as_observed(event) for _, event in rows]
        for (line, row), event, answer in zip(
            rows, events, self._clerk.read(rehearse, events=events), strict=True
        ):
            if other := second_reading(row, [reason.code for reason in answer.reasons]):
                again.append((line, other))
            elif answer.reasons:
                self.problems += ((line, reason) for reason in answer.reasons)
            elif answer.known:
                self.counts["known"] += 1
            else:
                self.counts["recorded"] += 1
                self._spool.write(orjson.dumps((line, event), option=orjson.OPT_APPEND_NEWLINE))
        if again:
            self.try_out(again)

    def raise_problems(self) -> None:
        first = sorted(self.problems, key=lambda problem: problem[0])[:_MOST_PROBLEMS]
        reasons = [
            Reason(one.code, f"line {line}: {one.message.removeprefix('data.')}") for line, one in first
        ]
        if any(reason.code == "input.malformed" for reason in reasons):
            raise Malformed(*(reason.message for reason in reasons))
        if reasons:
            raise Refused(reasons)


def _zone(name: str | None) -> tzinfo | None:
    try:
        return None if name is None else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise UsageError(f"{name!r:.60} is not a time zone; name one such as UTC or Europe/Paris") from None
