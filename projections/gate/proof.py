"""How far one run goes to prove a change.

A review is of a change, and a check is of a tree. So where the gate brings a change of its own, a review may
be carried to it from another base, and a check never is.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from ...errors import Reason
from ..loops import status as loops
from ..loops.status import CheckStatus, LoopStatus
from ..policy import changes
from ..policy.changes import Change
from ..policy.model import FILE, NO_POLICY, Policy
from ..quoting import quoted
from ..shadow import status as shadow
from ..shadow.status import ShadowStatus
from .facts import Repository, RunFacts
from .request import GateRequest, Part

Basis = Literal["run", "exempt", "approved"]

DEFAULT_MAX_SHADOW = 0.0
DEFAULT_MIN_CONFORMANCE = 2


class Proof(NamedTuple):
    """`reasons` are what it lacks. `loop` and `score` are the parts of the run that were judged."""

    facts: RunFacts
    policy: Policy
    basis: Basis
    reasons: tuple[Reason, ...]
    warnings: tuple[Reason, ...] = ()
    notes: tuple[Reason, ...] = ()
    checks: tuple[CheckStatus, ...] = ()
    loop: LoopStatus | None = None
    score: ShadowStatus | None = None
    skipped: tuple[Part, ...] = ()
    carried_from: str | None = None


def proof_by(run: RunFacts, request: GateRequest, repository: Repository) -> Proof:
    policy, change = request.policy or run.policy or NO_POLICY, request.change
    if repository.base_without_policy is not None:
        return Proof(run, policy, "run", (no_policy(repository.base_without_policy),))
    if repository.unreadable_policy:
        return Proof(run, policy, "run", repository.unreadable_policy)
    if change and request.only != "shadow" and (run.approval or _is_exempt(run, policy, change)):
        return _without_a_loop(run, request, policy)

    has_score = _wants_score(request, run.score)
    skips_loop, skips_score = (
        request.only == "shadow" and bool(run.loop),
        request.only == "loop" and has_score,
    )
    loop, score = None if skips_loop else run.loop, None if skips_score else run.score
    judges_score = has_score and not skips_score

    reasons = loops.unproven(loop) if loop else []
    reasons += _lacking_in_score(request, score) if judges_score else ()
    if not loop and (not judges_score or (policy.is_set and request.only != "shadow")):
        reasons.append(_nothing_to_judge(run, change, "loop" if judges_score else request.only))
    if loop and change:
        reasons += _other_change(loop, run.output, change, policy, repository.since_revert)
    elif loop and request.revision is not None:
        reasons += _other_code(request.revision, "evaluated", loop.revision)
    if score and (tree := change.tree if change else request.revision) is not None:
        reasons += _other_code(tree, "scored", score.revision)

    is_rebased = loop and change and loop.change_id == change.id and loop.revision != change.tree
    return Proof(
        run,
        policy,
        "run",
        tuple(reasons),
        warnings=(*(loop.warnings if loop else ()), *(score.warnings if score else ())),
        notes=loop.notes if loop else (),
        checks=loop.checks if loop else (),
        loop=loop,
        score=score,
        skipped=("loop",) if skips_loop else ("shadow",) if skips_score else (),
        carried_from=loop.base if loop and is_rebased and policy.is_set and policy.review.carry else None,
    )


def has_output(run: RunFacts, change: Change | None) -> bool:
    return bool(run.loop and change and (run.loop.revision == change.tree or run.loop.change_id == change.id))


def no_policy(base: str) -> Reason:
    message = f"{base[:200]} has no {FILE}, and a change cannot bring the policy that judges it."
    return Reason("gate.no_policy", f"{message} An administrator merges the first one.")


def _is_exempt(run: RunFacts, policy: Policy, change: Change) -> bool:
    """An unfinished run's work is not proven by having reached its base, so that nothing differs."""
    unfinished = run.loop if run.loop and run.loop.status != "complete" else None
    has_landed = unfinished is not None and unfinished.revision == change.tree and not change.edits
    return changes.is_exempt(policy, change) and not has_landed


def _without_a_loop(run: RunFacts, request: GateRequest, policy: Policy) -> Proof:
    """An approved or exempt change needs only the checks."""
    reasons = [*run.checks.lacking]
    reasons += () if run.approval else run.checks.unsettled
    if reasons and not run.run:
        message = "this change needs no loop, but its checks do need to be seen."
        reasons.append(
            Reason("gate.no_evidence", f"{message} Use --run-checks, or start a loop to record them in.")
        )
    skips_score = request.only == "loop" and _wants_score(request, None)
    reasons += _lacking_in_score(request, None) if _wants_score(request, None) and not skips_score else ()
    return Proof(
        run,
        policy,
        "approved" if run.approval else "exempt",
        tuple(reasons),
        run.checks.warnings,
        (*run.findings, *run.checks.notes),
        run.checks.seen,
        skipped=("shadow",) if skips_score else (),
    )


def _wants_score(request: GateRequest, score: ShadowStatus | None) -> bool:
    return score is not None or request.max_shadow is not None or request.min_conformance is not None


def _lacking_in_score(request: GateRequest, score: ShadowStatus | None) -> list[Reason]:
    most = DEFAULT_MAX_SHADOW if request.max_shadow is None else request.max_shadow
    return list(shadow.unproven(score, most, request.min_conformance or DEFAULT_MIN_CONFORMANCE))


def _nothing_to_judge(run: RunFacts, change: Change | None, only: Part | None) -> Reason:
    if not run.run:
        if change and changes.policy_edit(change):
            message = f"the change edits {FILE}, which takes an approval, and it has none. Ask a person."
            return Reason("gate.no_evidence", message)
        message = "no run has this change as its output, and nobody has approved it."
        return Reason("gate.no_evidence", f"{message} Take it through a loop and `push`, or ask a person.")
    what = {None: "no loop and no sealed tests", "loop": "no loop", "shadow": "no sealed tests"}[only]
    return Reason("gate.nothing_to_judge", f"the run has {what}, so nothing is proven.")


def _other_change(
    loop: LoopStatus,
    reviewed: Change | None,
    change: Change,
    policy: Policy,
    since_revert: tuple[str, ...] | None,
) -> Iterator[Reason]:
    """The review has to be of this very change, so that no commit and no revert went unreviewed."""
    if since_revert and reviewed and reviewed.id == change.id and reviewed.base not in since_revert:
        message = "since its review, the base has had this change, and it was reverted."
        yield Reason(
            "gate.base_differs", f"{message} Reopen the run with `loop reopen`, and have it evaluated."
        )
    elif loop.revision == change.tree:
        if reviewed is None or not (reviewed.id == change.id or reviewed.base == change.base):
            start = f"from {reviewed.base[:12]}" if reviewed and reviewed.base else "from no known base"
            message = f"the run reviewed the change {start}, and this one is from {(change.base or '')[:12]}."
            yield Reason("gate.base_differs", f"{message} Have all of it reviewed: `loop start --base REF`.")
    elif reviewed is None:
        yield from _other_code(change.tree, "evaluated", loop.revision)
    elif reviewed.id != change.id:
        paths = sorted({edit.path for edit in {*reviewed.edits} ^ {*change.edits}})
        message = f"the code has changed since it was evaluated: {quoted(paths)}."
        step = "Reopen the run with `loop reopen`, and" if loop.status == "complete" else "Go on, and"
        yield Reason("gate.code_changed", f"{message} {step} have the present code recorded and evaluated.")
    elif not (policy.is_set and policy.review.carry):
        message = "the change was reviewed on another base, and the policy carries no review."
        yield Reason(
            "gate.code_changed", f"{message} Reopen the run with `loop reopen`, and have it evaluated here."
        )


def _other_code(revision: str, verb: str, judged: str | None) -> list[Reason]:
    if judged == revision:
        return []
    if judged is None:
        message = f"no revision was recorded for the code that was {verb}, so it may not be this code."
        return [Reason("gate.revision_unknown", f"{message} Record it from inside the git repository.")]
    message = f"the code has changed since it was {verb}: it was {judged[:12]} and is now {revision[:12]}."
    return [Reason("gate.code_changed", f"{message} Have the present code {verb}, in a new run if need be.")]
