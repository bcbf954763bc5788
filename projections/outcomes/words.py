"""What a run's outcomes say, for listings and timelines."""

from collections.abc import Iterator
from typing import Any, Protocol

from ..listing import each, spaced
from ..protocol import Data, Words

_MEASURED = ("outcome", "escaped_defect", "high_risk_escape", "verified_utility")


class OutcomeFields(Protocol):
    @property
    def outcome(self) -> str | None: ...

    @property
    def escaped_defect(self) -> bool | None: ...


def happened(told: OutcomeFields) -> str:
    escape = {True: "a defect escaped", False: "no defect escaped", None: None}[told.escaped_defect]
    return ", and ".join(filter(None, (told.outcome, escape))) or "not yet known"


def measured(data: Data) -> str:
    return ", ".join(_measure(name, data[name]) for name in _MEASURED if data.get(name) is not None)


def notes(data: Data) -> Iterator[tuple[str, Any]]:
    yield from each("reason", data.get("reason"))
    yield from each("limitation", data.get("limitations"))
    yield from each("evidence", data.get("evidence_refs"))


def _measure(name: str, value: object) -> str:
    if isinstance(value, bool):
        return spaced(name) if value else f"no {spaced(name)}"
    return str(value).lower() if name == "outcome" else f"{spaced(name)} {value}"


def _defect(data: Data) -> str:
    did = "reverts" if data["kind"] == "revert" else "fixes"
    undone = data.get("reverted_by", ())
    withdrawn = f", and was reverted by {undone[-1][:12]}" if len(undone) % 2 else ""
    return f"{data['commit'][:12]} {did} {data['culprit'][:12]}{withdrawn}"


WORDS = {"outcome.recorded": Words(measured, notes), "defect.traced": Words(_defect)}
