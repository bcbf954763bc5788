"""An append-only, tamper-evident log of AI agent runs, and the verdicts that follow from it.

Only the names in `__all__` are public. Each is loaded on first use, so that the command line starts fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evidence_ledger.ledger.entry import Entry, Receipt
    from evidence_ledger.ledger.ledger import Ledger
    from evidence_ledger.ledger.reads.runs import RunStatus, RunSummary
    from evidence_ledger.projections.gate import Gate
    from evidence_ledger.schemas.errors import (
        LedgerError,
        Malformed,
        NotFound,
        Reason,
        Refused,
        Tampered,
        Unavailable,
        UsageError,
    )
    from evidence_ledger.schemas.event import Actor, Event

__all__ = [
    "Actor",
    "Entry",
    "Event",
    "Gate",
    "Ledger",
    "LedgerError",
    "Malformed",
    "NotFound",
    "Reason",
    "Receipt",
    "Refused",
    "RunStatus",
    "RunSummary",
    "Tampered",
    "Unavailable",
    "UsageError",
]

_HOMES = (
    "schemas.errors",
    "ledger.entry",
    "ledger.ledger",
    "ledger.reads.runs",
    "schemas.event",
)


def __getattr__(name: str) -> object:
    if name in __all__:
        for home in _HOMES:
            if found := getattr(import_module(f"evidence_ledger.{home}"), name, None):
                globals()[name] = found
                return found
    raise AttributeError(f"module 'evidence_ledger' has no attribute {name!r}")
