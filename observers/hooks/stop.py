"""Answers an agent that stops with an active run, and records the answer."""

from ...errors import NotFound, Reason
from ...ledger.clerk import Clerk
from ...ledger.write.clock import new_id
from ...projections.loops import reads
from ...projections.loops.stops import advice, owner
from ...projections.loops.stops.advice import Advice
from ...projections.loops.stops.owner import OwnRun
from ...projections.loops.stops.turns import Sight, awaited
from .. import recording
from .environment import surrounding_sessions
from .input import Call


def by_hand(clerk: Clerk, call: Call, named: str | None, besides: str | None) -> Advice:
    """For an agent that keeps a loop itself: the one that was named, or else its own."""
    sessions = [call.session, *surrounding_sessions()] if call.session else []
    try:
        owned = OwnRun(named) if named else clerk.read(owner.own_run, sessions=sessions)
        if owned.run is None or owned.run == besides:
            return Advice("allow", owned.why_none)
        return answer(clerk, call, owned.run, "nothing")
    except NotFound as error:
        return Advice("allow", str(error))


def answer(clerk: Clerk, call: Call, run: str, sight: Sight, refusal: tuple[Reason, ...] = ()) -> Advice:
    """`refusal` is why the run did not take the agent's files as an output."""
    given = clerk.read(advice.advice, run=run, sight=sight, continued=call.continued)
    if refusal:
        given = advice.without_round(given, refusal, clerk.read(reads.loop_context, run=run))
    if given.decision in ("allow", "tell"):
        return given
    if tasks := awaited(call.tasks, sight):
        _record(clerk, "hook.waited", run, call, tasks)
        return Advice("allow", "the agent waits for work in the background", run=given.run)
    record_answer(clerk, call, run, given)
    return given


def record_answer(clerk: Clerk, call: Call, run: str, given: Advice) -> None:
    """Before the answer is given, since a block that is not counted has no bound."""
    kind = "hook.blocked" if given.decision == "block" else "hook.released"
    _record(clerk, kind, run, call, [reason.code for reason in given.reasons])


def _record(clerk: Clerk, event_type: str, run: str, call: Call, reasons: list[str]) -> None:
    recording.record(clerk, event_type, run, {"session": call.session, "reasons": reasons}, new_id())
