"""Questions about runs' own outcomes."""

from dataclasses import dataclass

from ...errors import NotFound
from ..history import History, in_batches
from ..loops.records import LOOPS
from .status import OutcomeStatus, status


@dataclass(frozen=True, slots=True)
class Maker:
    """A run, with the code that it made and the commit from which it began."""

    run: str
    revision: str | None
    base: str | None
    is_complete: bool


def run_outcome(history: History, run: str) -> OutcomeStatus:
    """What became of a run, with the values that were amended."""
    if found := status(history, run):
        return found
    raise NotFound(f"the run {run[:256]!r} has no outcome of its own. `outcome record` gives it one.")


def makers(history: History, revisions: list[str], change_id: str | None = None) -> list[Maker]:
    """The runs whose last output has one of these revisions, or made this change."""
    wanted = [*in_batches("revision", revisions), *([{"change_id": change_id}] if change_id else [])]
    loops = {run: loop for where in wanted for run, loop in history.records(LOOPS, where)}
    return [
        Maker(run, loop.round.revision if loop.round else None, loop.checkout.base, loop.status == "complete")
        for run, loop in loops.items()
        if not (loop.round and loop.round.is_unrelated)
    ]
