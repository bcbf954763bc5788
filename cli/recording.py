"""What every recording command does: find the run, build the envelope, append, and say so."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from ..ledger.entry import Receipt
from ..ledger.ledger import Ledger
from ..ledger.reads import runs
from ..schemas.errors import NotFound
from . import output, terminal


def given(**members: Any) -> dict[str, Any]:
    """The members that the user gave: not None, and not an empty repeated option."""
    return {name: value for name, value in members.items() if value is not None and value != ()}


def actor(actor_id: str | None, model: str | None, family: str | None) -> dict[str, str] | None:
    return given(id=actor_id, model=model, family=family) or None


def choose_run(ledger: Ledger, run: str | None, event_id: str | None, guess: Callable[[], str]) -> str:
    """The run that was named, or the one where a first try with this id went, or else `guess()`."""
    if run is None and event_id is not None:
        with suppress(NotFound):
            run = ledger._backend.ask(runs.run_of_id, event_id=event_id)
    return guess() if run is None else run


def record(
    ledger: Ledger,
    event_type: str,
    run: str | None,
    data: dict[str, Any],
    event_id: str | None = None,
    by: dict[str, str] | None = None,
) -> Receipt:
    return ledger.append(given(type=event_type, run=run, id=event_id, actor=by, data=data))


def acknowledge(receipt: Receipt, run: str | None, what: str, as_json: bool, **more: object) -> None:
    """Prints the receipt with its run, or a line that says `what` was recorded."""
    if as_json:
        output.print_json({**asdict(receipt), "run": run, **more})
    else:
        terminal.say(f"Recorded {what}{f' in run {run}' if run else ''} (entry {receipt.seq}).")
