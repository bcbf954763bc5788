"""The gate: is the change, or the run, proven? `judge` is the only place where a Gate is made.

It looks at nothing but the request and the facts, and nobody changes its answer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ...errors import Reason
from ..loops.status import CheckStatus, FindingStatus, LoopStatus
from ..policy import changes
from ..policy.model import NO_POLICY
from ..shadow.status import ShadowStatus
from . import surroundings
from .facts import Approval, Attestation, Cover, CoverKind, Facts, RunFacts, Sum
from .left import add_up
from .proof import Basis, Proof, has_output, proof_by, runs_in
from .request import GateRequest, Part


@dataclass(frozen=True, slots=True)
class Covered:
    """One of the reviews that were added up. `by` is its run, person or bot."""

    kind: CoverKind
    by: str
    reason: str
    files: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Gate:
    """`passed` is true exactly when `reasons` is empty. `loop` and `shadow` are what was judged."""

    run: str
    """Empty where a change was judged, and no run bears on it."""
    passed: bool
    reasons: tuple[Reason, ...]
    warnings: tuple[Reason, ...]
    skipped: tuple[Part, ...]
    loop: LoopStatus | None
    shadow: ShadowStatus | None
    notes: tuple[Reason, ...] = ()
    policy: Literal["none", "run", "gate"] = "none"
    """Whose policy it was judged by."""
    basis: Basis = "run"
    """An exempt or approved change needs the checks, and no loop."""
    approval: Approval | None = None
    carried_from: str | None = None
    """The base on which this change was reviewed, if that is another."""
    checks: tuple[CheckStatus, ...] = ()
    protected: tuple[str, ...] = ()
    """The protected files that the change edits, the policy's own included."""
    attestation: Attestation | None = None
    left: tuple[str, ...] = ()
    """The files that no review covers. Those of a change that passes are exempt."""
    covers: tuple[Covered, ...] = ()
    dismissed: tuple[FindingStatus, ...] = ()
    """The blockers on which one evaluator overruled another, in any of the reviews."""

    def __bool__(self) -> bool:
        """Or `if ledger.gate():` would pass every run."""
        return self.passed


def judge(request: GateRequest, facts: Facts) -> Gate:
    # 1. Add up the reviews. Take a run that proves the change with them, or else the likeliest.
    total = facts.sum
    if total is None and request.change:
        total = add_up(
            request.change, facts.all_covers(), request.policy or facts.runs[0].policy or NO_POLICY
        )
    proofs = (
        proof_by(run, request, facts, total)
        for run in (facts.runs if request.only == "shadow" else _candidates(facts, total))
    )
    proof = min(proofs, key=lambda each: _rank(request, each))
    run, policy = proof.facts, proof.policy

    # 2. Add what stands against the change whichever run proves it.
    reasons = [*proof.reasons, *surroundings.of_repository(request, facts)]
    warnings = [*proof.warnings, *surroundings.failures_elsewhere(request, facts, run)]
    notes = [*proof.notes, *run.notes]
    # Where a person or the policy has said that no review is needed, a finding is only a note.
    (reasons if proof.basis == "run" else notes).extend(surroundings.findings_elsewhere(facts, run))

    # 3. Add the required checks, where the gate runs them itself.
    own = surroundings.own_checks(request, proof, facts, runs_in(facts, total))
    reasons += own.lacking
    warnings += own.warnings
    notes += own.notes

    # 4. A warning or a note fails the gate where the caller or the policy says so.
    denied = request.denied(policy, warnings, notes)
    reasons += denied
    if request.checks == "run" and changes.required_checks(policy, request.change) and facts.checks is None:
        reasons = reasons or [Reason("loop.check_missing", "the gate has not run the required checks.")]
        why = "their setup failed" if facts.setup_exit_code else "the evidence fails"
        notes.append(Reason("gate.checks_not_run", f"the required checks were not run, since {why}."))

    # 5. It passes if no reason is left. Evidence that was ignored may explain why it does not.
    passed = not reasons
    (notes if passed else reasons).extend(surroundings.ignored_evidence(facts))
    if not (passed or facts.has_ledger):
        notes.append(
            Reason("gate.no_evidence", "there is no ledger here. For pushed evidence, add --remote origin.")
        )

    change, covers = request.change or run.output, _covers(run, total)
    signed = next((it for it in (*covers, *run.approvals) if it.kind == "approval"), None)
    return Gate(
        run.run,
        passed,
        _once(reasons),
        _once(warnings, denied),
        proof.skipped,
        proof.loop,
        proof.score,
        _once(notes, denied),
        "gate" if request.policy else "run" if run.policy else "none",
        proof.basis,
        Approval(signed.by, signed.reason) if signed else None,
        proof.carried_from,
        (*own.seen, *proof.checks),
        tuple(changes.guarded_paths(policy, change)) if change else (),
        run.origin.attestation if run.origin else None,
        tuple(total.left) if total else (),
        tuple(
            Covered(it.kind, it.by, it.reason, tuple(edit.path for edit in it.change.edits)) for it in covers
        ),
        _dismissed([proof.loop, *(it.loop for it in runs_in(facts, total))]),
    )


def _candidates(facts: Facts, total: Sum | None) -> Sequence[RunFacts]:
    """Where runs clear the change, it is one of those. Sealed tests are not shed by choosing another."""
    if total is None or not (runs := runs_in(facts, total)):
        return facts.runs
    alike = [it for it in facts.runs if it.cover in total.alike and not it.faults]
    if facts.named or not total.is_clear:
        return facts.runs if facts.runs[0].run else runs
    runs = [*alike, *(it for it in runs if it.cover in total.covers)]
    scored = {it.output.id for it in runs if it.score and it.output}
    return [it for it in runs if not scored or (it.output and it.output.id in scored)]


def _covers(run: RunFacts, total: Sum | None) -> list[Cover]:
    """The covers in the sum, with the chosen run in place of another of the same change."""
    found = [*total.covers, *total.beneath] if total else []
    own = run.cover if total and run.cover in total.alike else None
    return [own if own and it.kind == "run" and it.change.id == own.change.id else it for it in found]


def _dismissed(loops: Sequence[LoopStatus | None]) -> tuple[FindingStatus, ...]:
    found: dict[tuple[str, str], FindingStatus] = {}
    for each in (finding for loop in loops if loop for finding in loop.all_findings):
        if each.fate == "dismissed" and each.raised_by and each.kind != "missing_evidence":
            found.setdefault((each.run, each.id.rpartition("/")[2]), each)
    return tuple(found.values())


def _rank(request: GateRequest, proof: Proof) -> tuple[int, ...]:
    """Lowest is best, and one that passes beats any that fails.

    A ledger gives its likeliest run first, so nothing else counts. Attestations have no order. There the run
    of this very code comes next, then one that was attested for its own sake, and then the least faulted.
    """
    against = len(proof.reasons) + len(request.denied(proof.policy, proof.warnings, proof.notes))
    if (origin := proof.facts.origin) is None:
        return (against > 0,)
    is_other_code = not has_output(proof.facts, request.change)
    is_aside = is_other_code and not origin.is_subject
    return (
        against > 0,
        is_other_code,
        against > 0 and is_aside,
        against,
        len(proof.warnings),
        -origin.attestation.size,
    )


def _once(reasons: Sequence[Reason], except_for: Sequence[Reason] = ()) -> tuple[Reason, ...]:
    return tuple(each for each in dict.fromkeys(reasons) if each not in except_for)
