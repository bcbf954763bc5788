"""May an agent stop? It is sent back while its loop is active, but never without end.

The hook fails open: where there is no telling whose loop it is, the agent goes, and the gate is what
keeps its unproven work out.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal

from ....errors import Reason
from ...records import View
from ...runs import RUNS
from .. import status
from ..records import LOOPS, Loop

MAX_IDLE_BLOCKS = 3
MAX_BLOCKS = 20
"""Progress can be endless too, and not every tool has a cap of its own."""

Step = Literal["generator", "evaluator", "complete", "continue", "blocked"]


@dataclass(frozen=True, slots=True)
class Answer:
    """To `release` is to let the agent stop unproven, which is recorded. `why` explains letting it go."""

    decision: Literal["allow", "block", "release"]
    why: str = ""
    run: str | None = None
    reasons: tuple[Reason, ...] = ()
    step: Step | None = None


def whose_run(
    view: View, active: Iterable[tuple[str, Loop]], sessions: Collection[str], latest: str | None
) -> str | Answer:
    """The active run of an agent that named none, or why it may go. `latest` is the run that changed last."""
    loops = list(active)
    own = [run for run, loop in loops if loop.session in sessions]
    candidates = own or [run for run, loop in loops if loop.session is None or not sessions]
    if not candidates:
        return Answer("allow", "the active loops were started by other sessions" if loops else "")
    if len(candidates) > 1:
        return Answer("allow", f"{len(candidates)} loops are active. Set EVIDENCE_LEDGER_RUN to name one")
    if not own and latest and _has_just_ended(view, latest, sessions):
        return Answer("allow", f"this may be the agent of the run {latest!r}, which has just ended")
    return candidates[0]


def answer(view: View, run: str, *, waiting: bool, continued: bool) -> Answer:
    """The agent may be `waiting` for an evaluator, and a hook may have `continued` this turn already."""
    loop, record = view.get(LOOPS, run), view.get(RUNS, run)
    if loop is None or record is None:
        return Answer("allow", f"the run {run[:256]!r} has no loop")
    if loop.status != "active":
        return Answer("allow")
    if waiting:
        return Answer("allow", "the agent waits for work in the background")
    if continued and record.last_type == "hook.released":
        # A release holds for its turn, or a hook that is installed twice would never let go both times.
        return Answer("allow", "the agent was released in this turn already")
    verdict = status.status(view, run)
    assert verdict is not None
    reasons = tuple(status.unproven(verdict))
    if loop.idle_blocks >= MAX_IDLE_BLOCKS or loop.blocks >= MAX_BLOCKS:
        why = f"the agent was sent back {loop.blocks} times, and stops with the run {run!r} unproven"
        return Answer("release", why, run, reasons)
    stale = (warning for warning in verdict.warnings if warning.code == "loop.check_stale")
    return Answer("block", "", run, (*reasons, *stale), next_step(verdict))


def next_step(loop: status.LoopStatus) -> Step:
    if loop.awaiting != "route":
        return loop.awaiting or "generator"
    obstacles = {reason.code for reason in loop.reasons}
    if obstacles == {"loop.not_adversarial"}:
        return "blocked"
    return "continue" if obstacles else "complete"


def _has_just_ended(view: View, run: str, sessions: Collection[str]) -> bool:
    """Of two agents, the first to finish stops next, and must not be handed the other's loop."""
    loop, record = view.get(LOOPS, run), view.get(RUNS, run)
    if loop is None or record is None or (sessions and loop.session not in (None, *sessions)):
        return False
    return loop.status != "active" and record.last_type == "route.selected"
