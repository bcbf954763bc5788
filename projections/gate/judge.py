"""The merge gate: are all of a run's claims proven?

A review is of a change, and a check is of a tree. So where the gate brings a change of its own, a review may
be carried to it from another base, and a check never is.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, TypedDict

from ...errors import Reason, UsageError
from ..loops import demands
from ..loops import status as loops
from ..loops import warnings as doubts
from ..loops.case import Case, change_of
from ..loops.checks import commands
from ..loops.findings import fates
from ..loops.people import signatures
from ..loops.records import LOOPS, Loop
from ..loops.status import CheckStatus, LoopStatus
from ..policy import changes
from ..policy.changes import Change
from ..policy.model import FILE, Policy
from ..quoting import quoted
from ..records import View
from ..shadow import status as shadow
from ..shadow.status import ShadowStatus
from .request import NO_TERMS, Terms

Claimed = Literal["loop", "shadow"]
Basis = Literal["run", "exempt", "approved"]
DEFAULT_MAX_SHADOW = 0.0
DEFAULT_MIN_CONFORMANCE = 2


@dataclass(frozen=True, slots=True)
class Approval:
    """The person who stood in for the loop, or accepted an edit to the policy."""

    person: str
    reason: str


@dataclass(frozen=True, slots=True)
class Attestation:
    """Where a run's entries came from, if not from the ledger: who signed them, and in which log."""

    signer: str
    size: int
    head: str
    shown: tuple[Reason, ...]
    not_shown: tuple[Reason, ...]


class Options(TypedDict, total=False):
    """The caller's own demands, as `judge` takes them."""

    max_shadow: float | None
    min_conformance: int | None
    strict: bool
    only: Claimed | None
    revision: str | None


@dataclass(frozen=True, slots=True)
class Gate:
    """`passed` is true exactly when `reasons` is empty. `loop` and `shadow` are what was judged."""

    run: str
    """Empty where a change was judged, and no run bears on it."""
    passed: bool
    reasons: tuple[Reason, ...]
    warnings: tuple[Reason, ...]
    skipped: tuple[Claimed, ...]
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

    def __bool__(self) -> bool:
        """Or `if ledger.gate():` would pass every run."""
        return self.passed


def check_options(
    max_shadow: float | None, min_conformance: int | None, only: str | None, terms: Terms = NO_TERMS
) -> None:
    if terms.allow or terms.deny:
        from ..policy.file import unknown_code

        if problems := [*filter(None, map(unknown_code, (*terms.allow, *terms.deny)))]:
            raise UsageError(*problems)
    if max_shadow is not None and not 0 <= max_shadow <= 100:
        raise UsageError(f"the highest shadow score allowed must be from 0 to 100, not {max_shadow}")
    if min_conformance is not None and not 1 <= min_conformance <= 4:
        raise UsageError(f"the conformance level asked for must be from 1 to 4, not {min_conformance}")
    if only not in (None, "loop", "shadow"):
        raise UsageError(f"only takes loop or shadow, not {only!r}")


def no_policy(base: str) -> Reason:
    message = f"{base[:200]} has no {FILE}, and a change cannot bring the policy that judges it."
    return Reason("gate.no_policy", f"{message} An administrator merges the first one.")


def judge(
    view: View,
    run: str,
    *,
    max_shadow: float | None = None,
    min_conformance: int | None = None,
    strict: bool = False,
    only: Claimed | None = None,
    revision: str | None = None,
    terms: Terms = NO_TERMS,
    score: ShadowStatus | None = None,
) -> Gate:
    """`run` may be empty where `terms` has a change. `score` stands in for withheld sealed tests."""
    case = Case(view, run, view.get(LOOPS, run) or Loop(""), terms)
    policy, change = case.policy, terms.change
    signed = signatures.approval(view, policy, case.change) if policy and case.change else None
    basis: Basis = "run"
    if policy and change and only != "shadow":
        basis = "approved" if signed else "exempt" if _is_exempt(case, policy, change) else "run"
    loop = loops.status(view, run, terms) if basis == "run" else None
    score = (score or shadow.status(view, run)) if basis == "run" else None
    wants_score = score is not None or max_shadow is not None or min_conformance is not None
    skipped: list[Claimed] = []
    if only == "shadow" and loop:
        loop, skipped = None, ["loop"]
    if only == "loop" and wants_score:
        score, wants_score, skipped = None, False, ["shadow"]

    reasons, warnings, seen = _loop_part(case, loop, basis)
    if wants_score:
        reasons += shadow.unproven(
            score,
            DEFAULT_MAX_SHADOW if max_shadow is None else max_shadow,
            DEFAULT_MIN_CONFORMANCE if min_conformance is None else min_conformance,
        )
    if basis == "run" and not loop and (not wants_score or (policy and only != "shadow")):
        reasons.append(_nothing_to_judge(case, "loop" if wants_score else only))
    if loop and change:
        reasons += _other_change(case, loop, change)
    if revision is not None and loop and not change:
        reasons += _other_code(revision, "evaluated", loop.revision)
    if score and (tree := change.tree if change else revision) is not None:
        reasons += _other_code(tree, "scored", score.revision)
    warnings += score.warnings if score else ()
    noted = loop.notes if loop else () if basis == "run" else tuple(standing(view, terms))
    errors, warnings, notes = _weighed(warnings, noted, policy, terms, strict)
    is_carried = loop and change and loop.change_id == change.id and loop.revision != change.tree
    return Gate(
        run,
        not (reasons or errors),
        (*reasons, *errors),
        tuple(warnings),
        tuple(skipped),
        loop,
        score,
        tuple(notes),
        "none" if policy is None else "run" if terms.policy is None else "gate",
        basis,
        Approval(signed[0], signed[1].reason) if signed else None,
        loop.base if loop and is_carried and policy and policy.review.carry else None,
        seen,
        _protected(policy, case.change) if policy and case.change else (),
    )


def amended(
    verdict: Gate,
    terms: Terms,
    options: Options,
    reasons: Iterable[Reason] = (),
    warnings: Iterable[Reason] = (),
    notes: Iterable[Reason] = (),
) -> Gate:
    """The verdict with what was learnt outside its view, weighed as its own warnings were."""
    errors, warned, noted = _weighed([*warnings], [*notes], terms.policy, terms, options.get("strict", False))
    against = tuple(dict.fromkeys((*verdict.reasons, *reasons, *errors)))
    return replace(
        verdict,
        passed=not against,
        reasons=against,
        warnings=tuple(dict.fromkeys((*verdict.warnings, *warned))),
        notes=tuple(dict.fromkeys((*verdict.notes, *noted))),
    )


def standing(view: View, terms: Terms, run: str | None = None) -> Iterator[Reason]:
    """The findings that stand against the change, in one run or in any."""
    outsider = Case(view, "", Loop(""), terms)
    return demands.standing(
        outsider, [it for it in fates.applicable_findings(outsider) if run in (None, it.finding.run)]
    )


def _protected(policy: Policy, change: Change) -> tuple[str, ...]:
    return tuple(edit.path for edit in change.edits if changes.is_guarded(policy, edit))


def _is_exempt(case: Case, policy: Policy, change: Change) -> bool:
    """An unfinished run's work is not proven by having reached its base, so that nothing differs."""
    last = None if case.loop.status == "complete" else case.loop.round
    has_landed = last is not None and last.revision == change.tree and not change.edits
    return changes.is_exempt(policy, change) and not has_landed


def _loop_part(
    case: Case, loop: LoopStatus | None, basis: Basis
) -> tuple[list[Reason], list[Reason], tuple[CheckStatus, ...]]:
    """Reasons, warnings and checks."""
    if loop:
        return loops.unproven(loop), list(loop.warnings), loop.checks
    if basis == "run":
        return [], [], ()
    observed = [trial.latest for trial in commands.required(case).values() if trial]
    reasons = [*commands.unproven(case), *commands.contested(case)]
    if reasons and not case.run and case.terms.checks is None:
        message = "this change needs no loop, but its checks do need to be seen."
        reasons.append(
            Reason("gate.no_evidence", f"{message} Use --run-checks, or start a loop to record them in.")
        )
    return reasons, list(doubts.of_checks(case, observed)), tuple(loops.observed_checks(case, observed))


def _nothing_to_judge(case: Case, only: Claimed | None) -> Reason:
    if not case.run:
        if case.change and changes.policy_edit(case.change):
            message = f"the change edits {FILE}, which takes an approval, and it has none. Ask a person."
            return Reason("gate.no_evidence", message)
        message = "no run has this change as its output, and nobody has approved it."
        return Reason("gate.no_evidence", f"{message} Take it through a loop and `push`, or ask a person.")
    what = {None: "no loop and no sealed tests", "loop": "no loop", "shadow": "no sealed tests"}[only]
    return Reason("gate.nothing_to_judge", f"the run has {what}, so nothing is proven.")


def _weighed(
    warnings: Iterable[Reason], notes: Iterable[Reason], policy: Policy | None, terms: Terms, strict: bool
) -> tuple[list[Reason], list[Reason], list[Reason]]:
    """Errors, warnings and notes. Whatever anyone denies is an error, so a flag cannot loosen a policy."""
    denied = {*terms.deny, *(policy.gate.deny if policy else ())}
    allowed = {*terms.allow, *(policy.gate.allow if policy else ())}
    errors = [each for each in warnings if each.code in denied or (strict and each.code not in allowed)]
    errors += [each for each in notes if each.code in denied]
    return (
        errors,
        [each for each in warnings if each not in errors],
        [each for each in notes if each not in errors],
    )


def _other_change(case: Case, loop: LoopStatus, change: Change) -> Iterator[Reason]:
    """The review has to be of this very change, so that no commit and no revert went unreviewed."""
    reviewed = change_of(case.view, case.run, loop.rounds)
    since = case.terms.since_revert
    if since and reviewed and reviewed.id == change.id and reviewed.base not in since:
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
    elif not (case.policy and case.policy.review.carry):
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
