"""Whose loop is it? An agent that started one by hand is held to it, without naming it.

Where there is no telling, the agent goes, and the gate is what keeps its unproven work out.
"""

from collections.abc import Collection
from dataclasses import dataclass

from ...history import History
from ...records import View
from ...runs import RUNS
from ..records import LOOPS


@dataclass(frozen=True, slots=True)
class OwnRun:
    run: str | None = None
    why_none: str = ""


def own_run(history: History, sessions: list[str] | None = None) -> OwnRun:
    """The active run of the agent that is known by these session ids, or one that it has just given up."""
    sessions, loops = sessions or [], list(history.records(LOOPS, {"status": "active"}))
    own = [run for run, loop in loops if loop.goal.session in sessions]
    candidates = own or [run for run, loop in loops if loop.goal.session is None or not sessions]
    if not own and (last := history.latest_run()) and _has_just_given_up(history, last, sessions):
        return OwnRun(last)
    if not candidates:
        return OwnRun(None, "the active loops were started by other sessions" if loops else "")
    if len(candidates) > 1:
        return OwnRun(None, f"{len(candidates)} loops are active. Set EVIDENCE_LEDGER_RUN to name one")
    if not own and (latest := history.latest_run()) and _has_just_ended(history, latest, sessions):
        return OwnRun(None, f"this may be the agent of the run {latest!r}, which has just ended")
    return OwnRun(candidates[0])


def _has_just_given_up(view: View, run: str, sessions: Collection[str]) -> bool:
    loop = view.get(LOOPS, run)
    return loop is not None and loop.status == "blocked" and loop.goal.session in sessions


def _has_just_ended(view: View, run: str, sessions: Collection[str]) -> bool:
    """Of two agents, the first to finish stops next, and must not be handed the other's loop."""
    loop, record = view.get(LOOPS, run), view.get(RUNS, run)
    if loop is None or record is None or (sessions and loop.goal.session not in (None, *sessions)):
        return False
    return loop.status != "active" and record.last_type == "route.selected"
