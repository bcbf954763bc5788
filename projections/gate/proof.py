"""How far one run goes to prove a change, given what the reviews leave of it.

A review is of a change, and a check is of a tree. So reviews add up, and may come from another base. A check
has to have run on the very code that is judged.
"""

from typing import Literal, NamedTuple

from ...errors import Reason
from ..loops import status as loops
from ..loops.status import CheckStatus, LoopStatus
from ..policy.changes import Change, Edit, is_exempt
from ..policy.model import FILE, NO_POLICY, Policy
from ..quoting import cut, quoted
from ..shadow import status as shadow
from ..shadow.status import ShadowStatus
from .facts import Facts, RunFacts, Sum
from .request import GateRequest, Part

Basis = Literal["run", "exempt", "approved"]

_UPDATE = "Bring the branch up to date first."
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


def proof_by(run: RunFacts, request: GateRequest, facts: Facts, total: Sum | None) -> Proof:
    """`total` is None where the request has no change."""
    policy, change, repository = request.policy or run.policy or NO_POLICY, request.change, facts.repository
    if repository.base_without_policy is not None:
        return Proof(run, policy, "run", (no_policy(repository.base_without_policy),))
    if repository.unreadable_policy:
        return Proof(run, policy, "run", repository.unreadable_policy)
    kinds = {cover.kind for cover in total.covers} if total else set()
    is_clear = change and total and total.is_clear and not _has_landed(run, change)
    if is_clear and request.only != "shadow" and "run" not in kinds:
        return _without_a_loop(run, request, policy, "approved" if "approval" in kinds else "exempt")

    has_score = _wants_score(request, run.score)
    skips_loop, skips_score = (
        request.only == "shadow" and bool(run.loop),
        request.only == "loop" and has_score,
    )
    loop, score = None if skips_loop else run.loop, None if skips_score else run.score
    judges_score = has_score and not skips_score

    reasons = loops.unproven(loop) if loop else []
    lender = _with_checks_seen(run, facts, total) if loop and total and is_clear else run
    reasons = [each for each in reasons if lender is run or each not in run.checks.lacking]
    reasons += lacking_in_score(request, score) if judges_score else ()
    if not loop and (not judges_score or (policy.is_set and request.only != "shadow")):
        only = "loop" if judges_score else request.only
        reasons.append(
            _left(run, change, policy, total, facts)
            if change and total and not run.run
            else _nothing_to_judge(only)
        )
    if loop and change and total:
        reasons += _unreviewed(run, change, policy, total, facts, {each.code for each in reasons})
    elif loop and request.revision is not None:
        reasons += _other_code(request.revision, "evaluated", loop.revision)
    if score and (tree := change.tree if change else request.revision) is not None:
        reasons += _other_code(tree, "scored", score.revision)

    is_carried = loop and change and total and run.cover in total.alike and loop.base != change.base
    others = [it for it in runs_in(facts, total) if it is not run] if loop and is_clear else []
    return Proof(
        run,
        policy,
        "run",
        tuple(reasons),
        warnings=(
            *(loop.warnings if loop else ()),
            *(score.warnings if score else ()),
            *(each for it in others for each in it.warnings),
            *(() if lender is run else lender.checks.warnings),
        ),
        notes=(*(loop.notes if loop else ()), *(score.disclosures if score else ())),
        checks=(loop.checks if lender is run else lender.checks.seen) if loop else (),
        loop=loop,
        score=score,
        skipped=("loop",) if skips_loop else ("shadow",) if skips_score else (),
        carried_from=loop.base if loop and change and is_carried and loop.revision != change.tree else None,
    )


def runs_in(facts: Facts, total: Sum | None) -> list[RunFacts]:
    """The runs whose reviews the sum needs."""
    needed = (*total.covers, *total.beneath) if total else ()
    return [run for run in (*facts.runs, *facts.earlier) if run.cover in needed and not run.faults]


def has_output(run: RunFacts, change: Change | None) -> bool:
    return bool(run.loop and change and (run.loop.revision == change.tree or run.loop.change_id == change.id))


def no_policy(base: str) -> Reason:
    message = f"{cut(base, 200)} has no {FILE}, and a change cannot bring the policy that judges it."
    return Reason("gate.no_policy", f"{message} An administrator merges the first one.")


def _has_landed(run: RunFacts, change: Change) -> bool:
    """An unfinished run's work is not proven by having reached its base, so that nothing differs."""
    unfinished = run.loop if run.loop and run.loop.status != "complete" else None
    return unfinished is not None and unfinished.revision == change.tree and not change.edits


def _with_checks_seen(run: RunFacts, facts: Facts, total: Sum) -> RunFacts:
    """Checks that the run never saw on this tree may have passed in another, with nothing new left open."""
    if {each.code for each in run.checks.lacking} != {"loop.check_missing"}:
        return run
    settled = {concern for each in runs_in(facts, total) for concern in each.settled}
    return next((it for it in facts.runs if not it.checks.lacking and settled >= {*it.checks.concerns}), run)


def _without_a_loop(run: RunFacts, request: GateRequest, policy: Policy, basis: Basis) -> Proof:
    """An approved or exempt change needs only the checks."""
    reasons = [*run.checks.lacking]
    reasons += () if basis == "approved" else run.checks.unsettled
    if reasons and not run.run:
        message = "this change needs no loop, but its checks do need to be seen."
        reasons.append(
            Reason("gate.no_evidence", f"{message} Use --run-checks, or start a loop to record them in.")
        )
    skips_score = request.only == "loop" and _wants_score(request, None)
    reasons += lacking_in_score(request, None) if _wants_score(request, None) and not skips_score else ()
    return Proof(
        run,
        policy,
        basis,
        tuple(reasons),
        run.checks.warnings,
        (*run.findings, *run.checks.notes),
        run.checks.seen,
        skipped=("shadow",) if skips_score else (),
    )


def _wants_score(request: GateRequest, score: ShadowStatus | None) -> bool:
    return score is not None or request.max_shadow is not None or request.min_conformance is not None


def lacking_in_score(request: GateRequest, score: ShadowStatus | None) -> list[Reason]:
    most = DEFAULT_MAX_SHADOW if request.max_shadow is None else request.max_shadow
    return list(shadow.unproven(score, most, request.min_conformance or DEFAULT_MIN_CONFORMANCE))


def _nothing_to_judge(only: Part | None) -> Reason:
    what = {None: "no loop and no sealed tests", "loop": "no loop", "shadow": "no sealed tests"}[only]
    return Reason("gate.nothing_to_judge", f"the run has {what}, so nothing is proven.")


def _unreviewed(
    run: RunFacts, change: Change, policy: Policy, total: Sum, facts: Facts, said: set[str]
) -> list[Reason]:
    """Why this run's review does not prove the change. `said` are the codes that the run fails by already."""
    if total.is_clear and run.cover in (*total.alike, *total.beneath) and not run.faults:
        return []
    if run.output is None and run.loop and run.loop.revision != change.tree:
        return _other_code(change.tree, "evaluated", run.loop.revision)
    if run.faults and run.output and run.output.id == change.id:  # mending those will clear it
        return [each for each in run.faults if each.code not in said]
    if total.is_clear:
        message = f"other reviews cover this change, and not that of the run {run.run}. Leave out --run."
        return [] if said else [Reason("gate.code_changed", message)]
    return [_left(run, change, policy, total, facts)]


def _left(run: RunFacts, change: Change, policy: Policy, total: Sum, facts: Facts) -> Reason:
    """Names what is left, why, and the commands that clear it. The codes tell the commonest causes apart."""
    paths = {edit.path for edit in change.edits}
    reviewed = [{edit.path for edit in cover.change.edits} for cover in facts.all_covers()]
    wanted = [
        it for it in total.left if not is_exempt(policy, Change(None, "", "", (Edit(it, "modified", ""),)))
    ]
    files = quoted([path if path in paths else f"{path} (reviewed, and left out)" for path in wanted])
    left = f"What is left to review is {files or 'all of it'}."
    step = _how_to_clear(policy, (change.base or "REF")[:12], FILE in total.left)
    if FILE in total.left and any(
        it.kind == "approval" and it.change.id == change.id for it in facts.all_covers()
    ):
        message = f"this edit to {FILE} was approved for an earlier base, which has had it or changed since."
        return Reason("gate.approval_spent", f"{message} {_UPDATE} {step}")
    if run.loop and has_output(run, change):
        if run.loop.revision == change.tree or (policy.is_set and policy.review.carry):
            return Reason("gate.base_differs", f"{_why_not_carried(run, change, facts)} {left} {step}")
        message = "the change was reviewed on another base, and the policy carries no review."
        return Reason("gate.code_changed", f"{message} {left} {step}")
    if any(cover.change.id == change.id for cover in facts.all_covers() if not cover.after):
        message = "the base has had this change and reverted it, or has changed those lines."
        return Reason("gate.base_differs", f"{message} {_UPDATE} {left} {step}")
    if facts.is_remote and FILE not in total.left:
        step += " If it was reviewed already, run `evidence-ledger push`, and start this gate again."
    if not (run.loop or total.covers or (paths and paths in reviewed)):
        return Reason("gate.no_evidence", f"no review or approval covers {files or 'this change'}. {step}")
    if not {*wanted} <= paths:
        step = f"Commit what was left out. If it is not wanted, delete it from the worktree first. {step}"
    if not policy.prepare and any({*wanted} <= each & paths for each in reviewed):
        step += f" If a formatter did this at the commit, list it under [prepare] in {FILE}."
    return Reason("gate.code_changed", f"the code has changed since it was reviewed. {left} {step}")


def _how_to_clear(policy: Policy, base: str, edits_policy: bool) -> str:
    """Only the ways that this policy has."""
    trust, ways = policy.trust, []
    if not edits_policy:
        start = f"`evidence-ledger loop start OBJECTIVE --base {base}`"
        ways.append(f"the agent to have that reviewed, beginning with {start}")
    if trust.people:
        ways.append(
            f"a person in trust.people to run `evidence-ledger approve --base {base} --reason WHY --sign KEY`"
        )
    steps = [f"An edit to {FILE} takes an approval."] if edits_policy else []
    steps += [f"Ask {', or '.join(ways)}. Then run `evidence-ledger push`."] if ways else []
    if trust.github:
        who = f"{'one of ' * (len(trust.github) > 1)}{quoted(trust.github)}"
        steps.append(f"{'Or ask' if ways else 'Ask'} {who} to approve it on GitHub, unless they wrote it.")
    elif not ways:
        steps.append("The policy names no approver, so an administrator has to merge it.")
    return " ".join(steps)


def _why_not_carried(run: RunFacts, change: Change, facts: Facts) -> str:
    reviewed, ids = run.output, {cover.change.id for cover in facts.all_covers()}
    if run.cover and not ids.issuperset(run.cover.after):
        message = (
            f"the run {run.run} was reviewed only for what changed since a review that does not count here."
        )
        return f"{message} Withdraw that one with `loop reopen`, and the next evaluator is given everything."
    start = f"from {reviewed.base[:12]}" if reviewed and reviewed.base else "from no known base"
    if reviewed and reviewed.id == change.id:
        message = (
            f"this change was reviewed {start}, and the base has since reverted it, or changed those lines."
        )
        return f"{message} {_UPDATE}"
    return f"the run reviewed the change {start}, and this one is from {(change.base or '')[:12]}."


def _other_code(revision: str, verb: str, judged: str | None) -> list[Reason]:
    if judged == revision:
        return []
    if judged is None:
        message = f"no revision was recorded for the code that was {verb}, so it may not be this code."
        return [Reason("gate.revision_unknown", f"{message} Record it from inside the git repository.")]
    message = f"the code has changed since it was {verb}: it was {judged[:12]} and is now {revision[:12]}."
    return [Reason("gate.code_changed", f"{message} Have the present code {verb}, in a new run if need be.")]
