"""May an agent stop, and if not, what is its one next step? It is sent back, but never without end.

Progress is an output, an evaluation, a route, or a check with a new name, exit code or tree.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from ....errors import Reason
from ...gate.facts import Facts
from ...gate.gather import run_facts
from ...gate.judge import Gate, judge
from ...gate.request import GateRequest
from ...history import History
from ...policy.changes import Change, is_exempt
from ...policy.model import Policy
from ...runs import RUNS
from ..case import Case
from ..checks.questions import TESTS_CHANGED, UNCLEAR
from ..reads import LoopContext
from ..records import LOOPS, Loop
from .turns import Note, Sight

MAX_IDLE_BLOCKS = 3
MAX_BLOCKS = 20
"""Progress can be endless too, and not every tool has a cap of its own."""

NextStep = Literal[
    "work", "check", "any check", "fix", "subagent", "review", "complete", "blocked",
    "bring", "bring or block", "fetch", "retry",
    "record output", "record review", "continue",
]  # fmt: skip
"""The last three are for an agent whose work no hook records."""
_BY_HAND: dict[str | None, NextStep] = {
    "generator": "record output",
    "evaluator": "record review",
    "route": "continue",
}


@dataclass(frozen=True, slots=True)
class Advice:
    """`why` explains letting the agent go. If its work is unproven, its user is told.

    That is to `tell`, where the agent has said so itself or cannot act. To `release` it is also recorded.
    """

    decision: Literal["allow", "block", "release", "tell"]
    why: str = ""
    reasons: tuple[Reason, ...] = ()
    step: NextStep = "work"
    evaluator: str = ""
    """The type of subagent to start."""
    run: str | None = None
    """The active run that the agent keeps by hand, which its commands have to name."""


BLOCKED = Advice("tell", "the agent has ended its run as blocked")
PLANNING = Advice("tell", "the agent only plans, and has not proven what it changed before")


class Work(NamedTuple):
    """What the hook sees at a stop."""

    change: Change
    is_new: bool
    """The agent has changed the files since its prompt, and not merely pulled or checked out."""
    is_proven: bool
    """Some run has passed with this very tree."""
    is_covered: bool = False
    """Earlier reviews leave nothing of the change but exempt files. The merge gate runs the checks."""


def is_proven(history: History, tree: str) -> bool:
    """Whether a run has passed with this tree, under a policy."""
    runs = (run for run, loop in history.records(LOOPS, {"revision": tree}) if _may_pass(loop))
    return any(_gate(history, run).passed for run in runs)


def stop_action(
    run: LoopContext | None, policy: Policy, work: Work, *, asked: bool
) -> Literal["allow", "abandon", "tell", "block"]:
    """A run with nothing left to prove is abandoned, unless the agent or its user `asked` for it."""
    change = work.change
    needs_no_loop = work.is_covered or is_exempt(policy, change)
    if run and run.status == "active":
        is_void = needs_no_loop or (run.revision is None and not work.is_new)
        return "abandon" if is_void and not asked else "block"
    if run and run.status == "blocked" and run.route.tree == change.tree:
        return "allow" if (run.route.abandoned and not work.is_new) or needs_no_loop else "tell"
    return "block" if work.is_new and not work.is_proven and not needs_no_loop else "allow"


def advice(history: History, run: str, sight: Sight, continued: bool = False) -> Advice:
    """For the agent of a run. A hook may have `continued` its turn already."""
    loop, record = history.get(LOOPS, run), history.get(RUNS, run)
    if loop is None or record is None:
        return Advice("allow", f"the run {run[:256]!r} has no loop")
    if loop.status != "active":
        return BLOCKED if loop.status == "blocked" and not loop.route.abandoned else Advice("allow")
    by_hand = run if sight == "nothing" else None
    if continued and record.last_type == "hook.released":
        # A release holds for its turn, or a hook that is installed twice would never let go both times.
        return Advice("allow", "the agent was released in this turn already", run=by_hand)
    verdict = _gate(history, run)
    # That the loop is not complete goes without saying, where there is more to say.
    lacks = [reason for reason in verdict.reasons if reason.code != "loop.not_complete"]
    worries = [each for each in verdict.warnings if each.code in ("loop.stalled", "loop.check_stale")]
    reasons = (*(lacks or verdict.reasons), *worries)
    if loop.stops.idle_blocks >= MAX_IDLE_BLOCKS or loop.stops.blocks >= MAX_BLOCKS:
        why = f"the agent was sent back {loop.stops.blocks} times, and stops with the run {run!r} unproven"
        return Advice("release", why, reasons, run=by_hand)
    codes = {reason.code for reason in (*lacks, *worries)} - {"loop.check_stale"}
    step, evaluator = _step(Case(history, run, loop), verdict, codes, sight), loop.policy.review.agents[:1]
    return Advice("block", "", reasons, step, "".join(evaluator), by_hand)


def without_round(advice: Advice, refusal: tuple[Reason, ...], run: LoopContext | None) -> Advice:
    """For an edit that its run refused, as past `max_rounds`. Only an active run can bound its blocks."""
    why = "its run takes no further round"
    return Advice(advice.decision if run and run.status == "active" else "release", why, refusal, "blocked")


def left_in(place: str, *, is_certain: bool) -> Reason:
    whose = "holds work of this turn" if is_certain else "has changed during this turn, and holds work"
    return Reason("hook.left_elsewhere", f"{place} {whose} that is not proven.")


def for_leftovers(reasons: tuple[Reason, ...], note: Note, *, is_certain: bool, can_give_up: bool) -> Advice:
    """For work outside these files. If it may be a person's, the agent is asked once."""
    if note.gave_up:
        return Advice("tell", BLOCKED.why, reasons)
    if note.sent_back >= (MAX_IDLE_BLOCKS if is_certain else 1):
        return Advice("release", "the agent stops with unproven work outside these files", reasons)
    return Advice("block", "", reasons, "bring or block" if can_give_up else "bring")


def not_fetched(base: str | None, *, continued: bool) -> Advice:
    """A hook fetches nothing, so in a partial clone it may lack the files that the change starts from."""
    message = f"this partial clone lacks files of the change's base. `git diff --stat {base}` fetches them."
    reasons = (Reason("hook.not_fetched", message),)
    return Advice("tell" if continued else "block", "its change cannot be read", reasons, "fetch")


def unjudged(cause: str) -> Advice:
    """Not every tool shows its user a hook's message, so the agent has to know."""
    return Advice("block", "", (Reason("hook.failed", f"this stop could not be judged: {cause}"),), "retry")


def _may_pass(loop: Loop) -> bool:
    return loop.policy.is_set and loop.status == "complete"


def _gate(history: History, run: str) -> Gate:
    request = GateRequest(only="loop")
    return judge(request, Facts((run_facts(history, run, request),)))


def _step(case: Case, verdict: Gate, codes: set[str], sight: Sight) -> NextStep:
    """`codes` are those of what the run lacks."""
    loop, review = case.loop, case.policy.review
    if loop.awaiting == "route" and codes <= {"loop.stalled"}:
        return "complete"
    if codes & {"loop.not_adversarial", "loop.stalled"}:
        return "blocked"
    if sight == "nothing":
        return _BY_HAND[loop.awaiting]
    if loop.round is None:
        return "work"
    seen = [check for check in verdict.checks if check.source == "observed" and not check.stale]
    if any(check.result == "failed" for check in seen):
        return "fix"
    if "loop.check_missing" in codes:
        return "check"
    if not seen and not case.policy.checks:
        return "any check"
    current = (evaluation for evaluation in case.evaluations if not evaluation.stale)
    is_reviewed = any(case.saw(evaluation.by) or not case.wants_observed for evaluation in current)
    # It takes no edit to go on from a clean round, to make up for a lost review, or to have one of the
    # ledger's own findings looked at.
    if is_reviewed and not codes <= {
        "loop.review_unreadable",
        "loop.protected_changed",
        TESTS_CHANGED,
        UNCLEAR,
    }:
        return "fix"
    return "subagent" if sight == "subagents" and review.agents and not review.command else "review"
