"""Reads a spreadsheet's row as an outcome's event.

A row goes by its `plan_id`, or else its `run`. It goes by its `subject` where it has no run, or has an `arm`.
"""

from collections.abc import Callable
from datetime import tzinfo
from difflib import get_close_matches
from functools import partial
from typing import Any
from unicodedata import normalize

from ...errors import Malformed
from ...formats import dates, spreadsheet
from ...formats.keys import plain_key
from ...projections.plans.records import COSTS

RowEvent = dict[str, Any]
TARGETS = ("run", "plan_id", "subject")
_OF_PLANS = ("arm", "actual_choice_id", "verified_utility", *COSTS)
_FLAGS = ("escaped_defect", "high_risk_escape")
_COLUMNS = (*TARGETS, "outcome", *_FLAGS, "observed_at", "reason", "evidence_ref", *_OF_PLANS)
_SPELLINGS = {plain_key(name): name for name in _COLUMNS} | {
    "date": "observed_at",
    "actualchoice": "actual_choice_id",
    "costusd": "project_spend_usd",
}
_TOLD = {"outcome", *_FLAGS, "verified_utility", *COSTS}


class RowReader:
    """`unread` are the columns that mean nothing to the ledger."""

    def __init__(self, sheet: spreadsheet.Sheet, order: dates.Order | None, zone: tzinfo | None) -> None:
        self._places = _places(sheet.heads)
        self.unread = tuple(
            head for n, head in enumerate(sheet.heads) if head and n not in self._places.values()
        )
        number = partial(spreadsheet.number, separator=sheet.separator)
        self._readers: dict[str, Callable[[str], object]] = {
            **dict.fromkeys(_FLAGS, spreadsheet.flag),
            **dict.fromkeys(("verified_utility", *COSTS), number),
            "observed_at": lambda cell: dates.read(cell, order, zone),
        }

    def event(self, cells: list[str], reason: str | None) -> RowEvent | None:
        """None for a row that tells nothing yet. One with a `subject` needs `for_plan`. Raises Malformed."""
        data = self._values(cells)
        if _TOLD.isdisjoint(data):
            return None
        if "observed_at" in data:
            data["observed_at"], data["precision"] = data["observed_at"]
        if "evidence_ref" in data:
            data["evidence_refs"] = [data.pop("evidence_ref")]
        if reason:
            data.setdefault("reason", reason)
        run, subject = data.pop("run", None), data.pop("subject", None)
        if "plan_id" in data:
            return _of_plan(data)
        if subject and (run is None or "arm" in data):
            return _of_plan(data | {"plan_id": subject}) | {"subject": subject}
        if run is None:
            raise Malformed("names no run, plan_id or subject")
        if misplaced := [name for name in _OF_PLANS if name in data]:
            raise Malformed(
                f"{misplaced[0]}: only a plan's outcome has this. A loop's steps carry its costs."
            )
        return {"type": "outcome.recorded", "run": run, "data": data}

    def _values(self, cells: list[str]) -> dict[str, Any]:
        values = {}
        for name, place in self._places.items():
            cell = cells[place]
            if cell and (name in (*TARGETS, "arm") or not spreadsheet.is_blank(cell)):
                try:
                    values[name] = self._readers.get(name, str)(cell)
                except dates.Unclear as error:
                    raise Malformed(f"{name}: {error}, or give --{error.lacks}") from None
                except ValueError as error:
                    raise Malformed(f"{name}: {error}") from None
        return values


def for_plan(event: RowEvent, plan_id: str, choices: tuple[str, ...]) -> RowEvent | None:
    """What a subject's row says of one of its plans. None if the plan lacks the row's arm."""
    data = event["data"] | {"plan_id": plan_id}
    if (arm := data.get("arm")) not in (None, *choices):
        alike = {choice for choice in choices if _as_typed(choice) == _as_typed(arm)}
        if len(alike) != 1:
            return None
        data["arm"] = alike.pop()
    return {"type": event["type"], "run": plan_id, "data": data}


def _as_typed(name: str) -> str:
    """The name without what a keyboard or a spreadsheet changes unasked."""
    return normalize("NFKC", name).casefold().rstrip(".")


def as_observed(event: RowEvent) -> RowEvent:
    """A first outcome needs no reason, and a plan's cannot hold one."""
    return _without(event, "reason") if event["type"] == "outcome.observed" else event


def second_reading(event: RowEvent, codes: list[str]) -> RowEvent | None:
    """What else a row can mean, once it was turned away for these reasons."""
    if codes == ["outcome.no_run"] and (composed := normalize("NFC", event["run"])) != event["run"]:
        return event | {"run": composed}  # macOS may save an accent apart from its letter
    return _as_amendment(event) if codes == ["outcome.duplicate"] else None


def _as_amendment(event: RowEvent) -> RowEvent | None:
    """What a plan's row says once the plan has an outcome, if it gives a reason."""
    if event["type"] != "outcome.observed" or "reason" not in event["data"]:
        return None
    return _without(event, "observed_at", "precision") | {"type": "outcome.amended"}


def _without(event: RowEvent, *names: str) -> RowEvent:
    return event | {"data": {name: value for name, value in event["data"].items() if name not in names}}


def _of_plan(data: dict[str, Any]) -> RowEvent:
    if cost := {name: data.pop(name) for name in COSTS if name in data}:
        data["actual_cost"] = cost
    # The ledger moves an outcome to its plan's run.
    event = {"type": "outcome.observed", "run": data["plan_id"], "data": data}
    if "outcome" in data:
        return event
    if amendment := _as_amendment(event):
        return amendment
    raise Malformed("outcome: is empty. Give it, or give a reason to amend the plan's outcome.")


def _places(heads: list[str]) -> dict[str, int]:
    places: dict[str, int] = {}
    for place, head in enumerate(heads):
        if (name := _SPELLINGS.get(plain_key(head).rstrip("?"))) and places.setdefault(name, place) != place:
            raise Malformed(f"the columns {heads[places[name]]!r} and {head!r} are both {name}; remove one")
    absent = {key: name for key, name in _SPELLINGS.items() if name not in places}
    for head in (head for place, head in enumerate(heads) if place not in places.values()):
        if meant := get_close_matches(plain_key(head[:80]), absent, 1, 0.85):  # it would lose a measurement
            raise Malformed(
                f"the column {head[:80]!r} is unknown; rename it to {absent[meant[0]]}, or remove it"
            )
    if _TOLD.isdisjoint(places):
        raise Malformed("has no column named outcome or escaped_defect")
    return places
