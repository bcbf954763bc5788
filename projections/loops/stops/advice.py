"""What `hook event` makes of a stop: is there anything to prove, and what is the one next step?"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from ....errors import Reason
from ...gate import judge
from ...history import History
from ...policy.changes import Change, is_exempt
from ...policy.model import Policy
from ..case import Case
from ..reads import LoopContext
from ..records import LOOPS
from ..status import LoopStatus
from . import owner

Step = Literal["work", "check", "any check", "fix", "subagent", "review", "complete", "blocked"]


@dataclass(frozen=True, slots=True)
class Advice:
    decision: Literal["allow", "block", "release"]
    reasons: tuple[Reason, ...] = ()
    step: Step = "work"
    evaluator: str = ""
    """The type of subagent to start."""


class Work(NamedTuple):
    """What the hook sees at a stop."""

    change: Change
    is_new: bool
    """The agent has changed the files since its prompt, and not merely pulled or checked out."""
    is_proven: bool
    """Some run has passed with this very tree."""


def is_proven(history: History, tree: str) -> bool:
    """Whether a run has passed with this tree, under a policy."""
    runs = (run for run, loop in history.records(LOOPS, {"revision": tree}) if loop.policy)
    return any(judge.judge(history, run, only="loop").passed for run in runs)


def duty(
    run: LoopContext | None, policy: Policy, work: Work, *, asked: bool
) -> Literal["go", "drop", "prove"]:
    """To `drop` a run is to end one with nothing left to prove. One that was `asked` for is kept."""
    change = work.change
    if run and run.status == "active":
        is_void = is_exempt(policy, change) or (run.revision is None and not work.is_new)
        return "drop" if is_void and not asked else "prove"
    if run and run.status == "blocked" and run.routed_tree == change.tree:
        return "go"
    # After a clean rebase the review still holds, and the merge gate runs the checks.
    is_rebased = run is not None and run.change_id == change.id and run.revision != change.tree
    if run and run.status == "complete" and is_rebased and policy.review.carry:
        return "go"
    return "prove" if work.is_new and not work.is_proven and not is_exempt(policy, change) else "go"


def advice(history: History, run: str, continued: bool = False, subagents: bool = True) -> Advice:
    """Whether to send back the agent of a run. `subagents` is false if its tool's hooks cannot see any."""
    answer = owner.answer(history, run, waiting=False, continued=continued)
    judged = judge.judge(history, run, only="loop")
    if answer.decision == "allow" or judged.loop is None or (loop := history.get(LOOPS, run)) is None:
        return Advice("allow")
    # That the loop is not complete goes without saying, where there is more to say.
    lacks = [reason for reason in judged.reasons if reason.code != "loop.not_complete"]
    stalled = [warning for warning in judged.warnings if warning.code == "loop.stalled"]
    step = _step(Case(history, run, loop), judged.loop, {reason.code for reason in (*lacks, *stalled)})
    review = (loop.policy or Policy()).review
    if step == "subagent" and (review.command or not subagents or not review.agents):
        step = "review"
    return Advice(
        answer.decision, (*(lacks or judged.reasons), *stalled), step, next(iter(review.agents), "")
    )


def without_round(advice: Advice, refusal: tuple[Reason, ...], run: LoopContext | None) -> Advice:
    """For an edit that its run refused, as past `max_rounds`. Only an active run can bound its blocks."""
    return Advice(advice.decision if run and run.status == "active" else "release", refusal, "blocked")


def _step(case: Case, verdict: LoopStatus, codes: set[str]) -> Step:
    """`codes` are those of what the run lacks."""
    loop = case.loop
    if loop.awaiting == "route" and codes <= {"loop.stalled"}:
        return "complete"
    if codes & {"loop.not_adversarial", "loop.stalled"}:
        return "blocked"
    if loop.round is None:
        return "work"
    seen = [check for check in verdict.checks if check.source == "observed" and not check.stale]
    if any(check.result == "failed" for check in seen):
        return "fix"
    if "loop.check_missing" in codes:
        return "check"
    if not seen and not (loop.policy and loop.policy.checks):
        return "any check"
    current = (evaluation for evaluation in case.evaluations if not evaluation.stale)
    is_reviewed = any(case.saw(evaluation.by) or not case.wants_observed for evaluation in current)
    # Going on from a clean round, or having a protected file looked at, takes no edit.
    needs_no_edit = codes <= {"loop.protected_changed"}
    return "subagent" if not is_reviewed or loop.unreadable or needs_no_edit else "fix"
