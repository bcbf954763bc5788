"""May this event be added to its run's loop?"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ...errors import Reason
from ...formats.unicode import same_name
from .. import claimed_times
from ..quoting import shortlist
from ..records import Key, Recorded, View
from ..wording.reading import STORED_SINCE, reading_of
from . import completion, demands
from .blanks import is_blank
from .case import Case
from .checks import required
from .people import signing
from .records import LOOPS, PARTS, Loop
from .roles import DISCLOSURE, declared, part_key, part_of

if TYPE_CHECKING:
    from .events import EvaluatorFindings, GeneratorOutput, Independence, RouteSelected

CLOSED = Reason("loop.closed", "the loop is complete. Start a new run, or withdraw that with `loop reopen`.")
_DISCLOSE = "If one agent has to play both, disclose that the roles are simulated."


def decide(view: View, event: Recorded[Any]) -> list[Reason]:
    if event.type == "change.approved":
        return signing.may_approve(event)
    loop = view.get(LOOPS, event.run)
    if loop is None:
        if event.type == "goal.created":
            return _disclosure(event.data.independence)
        return [Reason("loop.out_of_order", f"the run {event.run!r} has no goal. Start its loop first.")]
    if event.type == "loop.reopened":
        message = f"the loop is {loop.status}, so there is no completion to withdraw."
        return [] if loop.status == "complete" else [Reason("loop.out_of_order", message)]
    if loop.status == "complete":
        return [] if _is_required_check(loop, event) else [CLOSED]
    match event.type:
        case "generator.output":
            return _output(view, loop, event)
        case "evaluator.findings" | "evaluator.observed":
            return _findings(view, loop, event)
        case "route.selected":
            return _route(view, loop, event)
        case "finding.waived":
            return signing.may_waive(view, loop, event)
        case "goal.created":
            return [Reason("loop.out_of_order", "the run has a goal already. Start a new run for a new one.")]
    return []  # what the ledger observed is recorded whenever it happens


def _is_required_check(loop: Loop, event: Recorded[Any]) -> bool:
    """A review may be carried to another tree, where the checks have to be seen again."""
    if event.type != "check.executed":
        return False
    wanted = loop.policy.check(event.data.name)
    return wanted is not None and wanted.is_run_by(event.data.command, event.data.folder)


def likely_reads(run: str, names: Iterable[str]) -> list[Key]:
    return [(PARTS, part_key(run, name)) for name in names]


def _output(view: View, loop: Loop, event: Recorded[GeneratorOutput]) -> list[Reason]:
    is_turn = loop.awaiting == "generator" or _may_replace(Case(view, event.run, loop), event.data.revision)
    reasons = [] if is_turn else [completion.out_of_order(loop, "another output")]
    budget = loop.policy.review.max_rounds if loop.awaiting != "evaluator" else None
    if budget and loop.rounds - loop.replaced >= budget:
        reasons.append(demands.exhausted(loop.policy))
    reasons += _recorder(view, loop, event)
    if (event.data.__pydantic_extra__ or {}).get("route") or reading_of(event).declares_done:
        message = "the generator's output declares a route or completion. Only the orchestrator may."
        reasons.append(Reason("loop.role_overstepped", message))
    return reasons + claimed_times.not_before(event, "the goal or route", loop.answered_at)


def _may_replace(case: Case, revision: str | None) -> bool:
    """Under a policy a new output erases no finding, so it need not wait for a review of replaced code."""
    if case.loop.round and case.loop.round.reopened:
        return True
    return case.policy.is_set and (revision != case.tree or _failed_required_check(case))


def _failed_required_check(case: Case) -> bool:
    return any(trial and trial.latest.failure for trial in required.trials(case).values())


def _findings(view: View, loop: Loop, event: Recorded[EvaluatorFindings]) -> list[Reason]:
    # What the ledger saw an evaluator say is kept even after the route, or a late finding would be lost.
    is_turn = loop.round is not None if event.type == "evaluator.observed" else loop.awaiting != "generator"
    reasons = [] if is_turn else [completion.out_of_order(loop, "an evaluation")]
    if not loop.roles.simulated and event.actor_id and part_of(view, event.run, event.actor_id).generated:
        message = f"{event.actor_id!r} generated output in this run, and cannot evaluate it."
        reasons.append(Reason("loop.self_evaluation", f"{message} Use a separate evaluator. {_DISCLOSE}"))
    reasons += _recorder(view, loop, event)
    if event.type == "evaluator.findings" and (event.data.__pydantic_extra__ or {}).get("artifacts"):
        message = "the evaluator lists artifacts. It reports findings, and the generator changes files."
        reasons.append(Reason("loop.role_overstepped", message))
    return reasons + claimed_times.not_before(
        event, "the output", loop.round.output_at if loop.round else None
    )


def _route(view: View, loop: Loop, event: Recorded[RouteSelected]) -> list[Reason]:
    choice = event.data
    reasons = _disclosure(choice.independence)
    if choice.independence:
        loop = replace(loop, roles=declared(loop.roles, choice.independence))
    case = Case(view, event.run, loop)
    reasons += _recorder(view, loop, event)
    if choice.route == "complete":
        reasons += completion.obstacles(case) + _edited(case, choice.git_tree) + _acceptance(event)
        reasons += completion.disputed(loop) if event.rules >= STORED_SINCE else ()
        if event.actor_id and part_of(view, event.run, event.actor_id).generated:
            message = f"{event.actor_id!r} generated the output, and cannot declare it complete."
            reasons.append(Reason("loop.role_overstepped", message))
    elif choice.route == "continue" and not _may_continue(case):
        reasons.append(completion.out_of_order(loop, "continue"))
    return reasons + claimed_times.not_before(event, "the output or evaluation", loop.answered_at)


def _may_continue(case: Case) -> bool:
    return case.loop.awaiting == "route" or (
        case.loop.awaiting == "evaluator" and _failed_required_check(case)
    )


def _edited(case: Case, tree: str | None) -> list[Reason]:
    if not case.policy.is_set or case.tree is None or tree in (None, case.tree):
        return []
    message = "the files are no longer those of the last output."
    return [Reason("loop.code_changed", f"{message} Undo the edits, or record them and have them evaluated.")]


def _acceptance(event: Recorded[RouteSelected]) -> list[Reason]:
    reasons, criteria = [], event.data.acceptance
    if all(is_blank(each if isinstance(each, str) else each.__pydantic_extra__) for each in criteria):
        message = "acceptance is empty. Say which criteria of the goal are met."
        reasons.append(Reason("loop.incomplete_evidence", message))
    read = zip(range(1, len(criteria) + 1), reading_of(event).results, strict=True)
    if unmet := [str(number) for number, result in read if result.verdict == "failed"]:
        message = f"acceptance entry {shortlist(unmet, 10)} is not met. Continue, or end as blocked."
        reasons.append(Reason("loop.acceptance_unmet", message))
    return reasons


def _recorder(view: View, loop: Loop, event: Recorded[Any]) -> list[Reason]:
    if loop.roles.simulated:
        return []
    part = part_of(view, event.run, event.recorder)
    is_actor = event.actor_id and part_key(event.run, event.actor_id) == part_key(event.run, event.recorder)
    if not (part.generated or part.evaluated or (is_actor and event.type != "route.selected")):
        return []
    message = f"the recorder {event.recorder!r} is this run's generator or evaluator."
    return [Reason("loop.recorder_is_author", f"{message} Let the orchestrator record. {_DISCLOSE}")]


def _disclosure(independence: Independence | None) -> list[Reason]:
    if independence is None:
        return []
    if independence.roles_simulated:
        if DISCLOSURE in same_name(independence.statement) and not independence.complete_adversarial_loop:
            return []
        message = f'the roles were simulated, so the statement must say "{DISCLOSURE}"'
        return [Reason("loop.simulation_undisclosed", f"{message}, and complete_adversarial_loop be false.")]
    if independence.complete_adversarial_loop and independence.subagent_tools_available is False:
        message = "complete_adversarial_loop cannot be true without subagent tools. Set it to false."
        return [Reason("loop.not_adversarial", message)]
    return []
