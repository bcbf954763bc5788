"""What every face does to record: find the run, build the envelope, and append."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..errors import NotFound
from ..ledger.clerk import Clerk
from ..ledger.entry import Receipt
from ..ledger.reads import runs
from ..ledger.write.uploads import Attachments

Envelope = dict[str, Any] | None
"""The `metadata`, `usage` and `expected_seq` that the caller gave for an event."""


def given(**members: Any) -> dict[str, Any]:
    """The members that the user gave: not None, and not an empty repeated option."""
    return {name: value for name, value in members.items() if value is not None and value != ()}


def actor(actor_id: str | None, model: str | None, family: str | None) -> dict[str, str] | None:
    return given(id=actor_id, model=model, family=family) or None


def choose_run(clerk: Clerk, run: str | None, event_id: str | None, guess: Callable[[], str]) -> str:
    """The run that was named, or the one where a first try with this id went, or else `guess()`."""
    if run is None and event_id is not None:
        with suppress(NotFound):
            run = clerk.read(runs.run_of_id, event_id=event_id)
    return guess() if run is None else run


def record(
    clerk: Clerk,
    event_type: str,
    run: str | None,
    data: dict[str, Any],
    event_id: str | None = None,
    by: dict[str, str] | None = None,
    attachments: Attachments | None = None,
    envelope: Envelope = None,
) -> Receipt:
    event = given(**(envelope or {}), type=event_type, run=run, id=event_id, actor=by, data=data)
    return clerk.append(event, attachments)
