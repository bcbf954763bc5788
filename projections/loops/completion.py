"""What a run lacks. `complete`, `status`, the hooks and the gate all ask `obstacles`.

Without a policy, the last round alone is judged. Under one, a finding stands until it is settled.
"""

from collections.abc import Iterator
from itertools import chain

from msgspec.structs import astuple

from ...errors import Reason
from ..quoting import quoted
from . import demands
from .case import Case
from .checks import claims, commands
from .findings import fates
from .findings.fates import JudgedFinding
from .records import Evaluation, Loop, NamedCheck, OpenFindings
from .roles import not_adversarial

_NEXT = {
    "generator": "Record the generator's output next.",
    "evaluator": "Record an evaluator's findings next.",
    "route": "Record another evaluation, or choose a route.",
}


def out_of_order(loop: Loop, attempt: str) -> Reason:
    return Reason("loop.out_of_order", f"{attempt} cannot come now. {_NEXT[loop.awaiting or 'generator']}")


def obstacles(case: Case) -> list[Reason]:
    """Every reason to refuse `complete` that does not depend on the route event itself.

    A complete loop may have some too: under a gate's own policy, or after a finding in another run.
    """
    loop = case.loop
    reasons = [] if loop.awaiting in ("route", None) else [out_of_order(loop, "complete")]
    observed = commands.latest(case.view, case.run, loop)
    found = fates.applicable_findings(case) if case.policy.is_set else []
    if case.policy.is_set:
        reasons += demands.unmet(case, found)
    else:
        reasons += (*_open_findings(listed(case.evaluations)), *demands.outdated(case))
    if blanks := _blanks(case, observed, found):
        message = f"the last round lacks {' and '.join(blanks)}. Supply that in a new round."
        reasons.append(Reason("loop.incomplete_evidence", message))
    if failures := [*_failed_claims(case, found), *_failed_commands(case, observed)]:
        message = f"failed or did not run: {quoted(failures)}. Fix the cause, and check again."
        reasons.append(Reason("loop.failed_check", message))
    if why := not_adversarial(loop.roles):
        reasons.append(Reason("loop.not_adversarial", f"{why}, so this run can only end as blocked."))
    return reasons


def disputed(loop: Loop) -> list[Reason]:
    """An old round that may have failed. Only a completion that the log has shows that it had not."""
    if not (loop.round and loop.round.is_disputed) or loop.status == "complete":
        return []
    message = "a result or a review of this round reads as a failure on some versions of Python."
    return [Reason("loop.failed_check", f"{message} Record it again, in a new round.")]


def listed(evaluations: list[Evaluation]) -> OpenFindings:
    """A further evaluation adds findings, and never removes one."""
    kinds = zip(*[astuple(each.findings) for each in evaluations], strict=True)
    return OpenFindings(*map(tuple, map(dict.fromkeys, map(chain.from_iterable, kinds))))


def is_excused(case: Case, check: NamedCheck) -> bool:
    """A policy judges its own checks by the tree, and takes another that could not start for a slip."""
    return check.name in case.policy.checks or (
        case.policy.is_set and check.unanswered_failure and check.slip
    )


def _open_findings(found: OpenFindings) -> Iterator[Reason]:
    if serious := (*found.blocking, *found.important):
        message = f"blocking or important findings stand: {quoted(serious)}. Resolve them in a new round."
        yield Reason("loop.unresolved_findings", message)
    if found.missing_evidence:
        message = f"the evaluator misses evidence: {quoted(found.missing_evidence)}."
        yield Reason("loop.missing_evidence", f"{message} Supply it in a new round.")


def _blanks(case: Case, observed: list[NamedCheck], found: list[JudgedFinding]) -> list[str]:
    if (round_ := case.loop.round) is None:
        return []
    is_strict = case.policy.is_set and not round_.is_released
    reviews = [each for each in case.evaluations if not (each.stale if is_strict else each.outdated)]
    made = chain(round_.claims, *(each.claims for each in reviews))
    checked = {claim.by for claim in made if claim.name.strip()}
    counted = (check for check in observed if not is_excused(case, check))
    if case.policy.checks or any(not commands.is_stale(case.loop, each) for each in counted):
        checked.add("generator")  # a check that is observed is better than one that is claimed
    faults = {each.id for each in found if is_strict and each.fate in ("standing", "waived")}
    decided = (each.approves or not faults.isdisjoint(each.raised) for each in reviews)
    if not case.loop.goal.from_packet and any(decided):
        checked.add("evaluator")  # only a packet's format asks for checks beside a verdict or a finding
    blanks = [f"the generator's {part}" for part in round_.blanks]
    blanks += [] if "generator" in checked else ["the generator's checks"]
    blanks += [] if "evaluator" in checked or not reviews else ["the evaluator's checks"]
    return blanks


def _failed_claims(case: Case, found: list[JudgedFinding]) -> Iterator[str]:
    """An evaluator's failed check is how it came by its findings, so it goes when they are all waived."""
    waived = {each.id for each in found if each.fate == "waived"}
    counted = [each for each in case.evaluations if not (each.raised and waived.issuperset(each.raised))]
    own = case.loop.round.claims if case.loop.round else ()
    for claim in (*own, *(claim for evaluation in counted for claim in evaluation.claims)):
        if claim.verdict == "failed":
            yield claims.described(claim)


def _failed_commands(case: Case, observed: list[NamedCheck]) -> Iterator[str]:
    for check in observed:
        if is_excused(case, check):
            continue
        if check.failure:
            yield f"{check.name}: observed exit code {check.exit_code}"
        elif check.unanswered_failure:  # a pass on other code does not undo a failure
            yield f"{check.name}: failed, and has passed only on other code since"
