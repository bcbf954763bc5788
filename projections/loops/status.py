"""The verdict on a run's loop."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ...errors import Reason
from ..records import View
from ..wording.reading import Verdict
from . import completion, warnings
from .case import Case
from .checks import commands, required
from .findings import fates
from .findings.fates import Fate, JudgedFinding
from .records import LOOPS, Awaiting, Kind, Loop, NamedCheck, Status, Witness


@dataclass(frozen=True, slots=True)
class StandingFindings:
    blocking: tuple[str, ...]
    important: tuple[str, ...]
    missing_evidence: tuple[str, ...]
    residual_risk: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class CheckStatus:
    """A check of the last round. The ledger ran an `observed` one itself; the others are claims."""

    name: str
    result: Verdict
    source: Literal["observed", "generator", "evaluator"]
    stale: bool
    command: tuple[str, ...] = ()
    recorder: str | None = None
    required: bool = False
    """It is the policy's check, with the policy's command."""


@dataclass(frozen=True, slots=True)
class Participant:
    """A generator or an evaluator. The ledger saw an `observed` one's words itself."""

    actor: str | None
    model: str | None
    recorder: str
    observed: bool = False
    stale: bool = False
    """It saw other code than the output."""


@dataclass(frozen=True, slots=True)
class FindingStatus:
    """A finding and its fate. Another run's has an `id` of the form `RUN/F1`."""

    id: str
    run: str
    kind: Kind
    summary: str
    round: int
    fate: Fate
    raised_by: Participant | None
    """None where the ledger raised it."""
    settled_by: str | None = None
    """The evaluator, or the person who signed."""
    note: str | None = None
    """The evaluator's note, or the person's reason."""


@dataclass(frozen=True, slots=True)
class LoopStatus:
    """`reasons` is what `complete` would be refused for now, given its acceptance."""

    objective: str
    status: Status
    rounds: int
    awaiting: Awaiting | None
    reasons: tuple[Reason, ...]
    warnings: tuple[Reason, ...]
    refused_completions: int
    unproven_stops: int
    findings: StandingFindings
    checks: tuple[CheckStatus, ...]
    revision: str | None
    labels: dict[str, str]
    notes: tuple[Reason, ...] = ()
    has_policy: bool = False
    base: str | None = None
    change_id: str | None = None
    all_findings: tuple[FindingStatus, ...] = ()
    generator: Participant | None = None
    evaluators: tuple[Participant, ...] = ()
    reopenings: int = 0
    abandoned: bool = False
    acceptance: tuple[str, ...] = ()


def status(view: View, run: str) -> LoopStatus | None:
    """The verdict on the run's last output, under the policy that it recorded."""
    loop = view.get(LOOPS, run)
    return of_case(Case(view, run, loop)) if loop else None


def of_case(case: Case) -> LoopStatus:
    view, run, loop, round_ = case.view, case.run, case.loop, case.loop.round
    observed, found = commands.latest(view, run, loop), fates.applicable_findings(case)
    is_settled = loop.status == "complete" and not case.policy.is_set
    return LoopStatus(
        objective=loop.goal.objective,
        status=loop.status,
        rounds=loop.rounds,
        awaiting=loop.awaiting,
        reasons=() if is_settled else (*completion.obstacles(case), *completion.disputed(loop)),
        warnings=warnings.warnings(case, observed, found),
        refused_completions=loop.refused_completions,
        unproven_stops=loop.stops.unproven,
        findings=_standing(case, found),
        checks=(*observed_checks(case, observed), *_claimed_checks(case)),
        revision=round_.revision if round_ else None,
        labels=dict(loop.goal.labels or {}),
        notes=warnings.notes(case, observed, found),
        has_policy=case.policy.is_set,
        base=loop.checkout.base,
        change_id=round_.change_id if round_ else None,
        all_findings=tuple(map(_finding, found)),
        generator=_participant(round_.by) if round_ and round_.by else None,
        evaluators=tuple(_participant(each.by, each.stale) for each in case.evaluations),
        reopenings=loop.reopenings,
        abandoned=loop.route.abandoned,
        acceptance=loop.route.acceptance,
    )


def warnings_of(view: View, run: str, loop: Loop) -> tuple[Reason, ...]:
    """The status's warnings alone, for a survey of many runs."""
    case = Case(view, run, loop)
    return warnings.warnings(
        case, commands.latest(view, run, loop), fates.applicable_findings(case) if loop.policy.is_set else []
    )


def unproven(loop: LoopStatus) -> list[Reason]:
    """Why the loop does not pass a gate."""
    if loop.status == "complete":
        return list(loop.reasons)
    awaited = {"generator": "the generator's output", "evaluator": "an evaluation"}.get(loop.awaiting or "")
    message = f"the loop is {loop.status}, not complete. It awaits {awaited or 'a route'}."
    rest = (reason for reason in loop.reasons if reason.code != "loop.out_of_order")
    return [Reason("loop.not_complete", message), *rest]


def observed_checks(case: Case, observed: list[NamedCheck]) -> Iterator[CheckStatus]:
    """The latest run of each name. For a required check, it is the run that counts."""
    trials = required.trials(case)
    for latest in (check for check in observed if case.with_checks or check.name not in case.policy.checks):
        trial = trials.get(latest.name)
        check = trial.latest if trial else latest
        is_stale = trial is None and (
            commands.is_stale(case.loop, check) or commands.is_required(case.policy, check)
        )
        result: Verdict = (
            "failed" if check.failure else "unclear" if check.doubt and case.policy.is_set else "passed"
        )
        is_required = commands.is_required(case.policy, check)
        yield CheckStatus(
            check.name, result, "observed", is_stale, check.command, check.recorder, is_required
        )


def _claimed_checks(case: Case) -> Iterator[CheckStatus]:
    round_ = case.loop.round
    said = [(round_.by, round_.claims)] if round_ else []
    for by, claims in (*said, *((each.by, each.claims) for each in case.evaluations)):
        for claim in claims:
            yield CheckStatus(
                claim.name, claim.verdict, claim.by, False, recorder=by.recorder if by else None
            )


def _standing(case: Case, found: list[JudgedFinding]) -> StandingFindings:
    listed = completion.listed(case.evaluations)
    if not case.policy.is_set:
        return StandingFindings(
            listed.blocking, listed.important, listed.missing_evidence, listed.residual_risk
        )
    standing = [each.finding for each in found if each.fate == "standing"]
    kinds = (("blocking", "objection", "protected"), ("important",), ("missing_evidence",))
    blocking, important, missing = (tuple(f.summary for f in standing if f.kind in kind) for kind in kinds)
    return StandingFindings(blocking, important, missing, listed.residual_risk)


def _finding(judged: JudgedFinding) -> FindingStatus:
    finding, settled_by, note = judged.finding, None, None
    if judged.waiver:
        settled_by, note = judged.waiver[0], judged.waiver[1].reason
    elif judged.settlement:
        settled_by, note = judged.settlement.by.actor, judged.settlement.note
    elif judged.fate == "dismissed":
        note = "an earlier review of the branch settled it"
    by = _participant(finding.by) if finding.by else None
    return FindingStatus(
        judged.id,
        finding.run,
        finding.kind,
        finding.summary,
        finding.round,
        judged.fate,
        by,
        settled_by,
        note,
    )


def _participant(by: Witness, stale: bool = False) -> Participant:
    return Participant(by.actor, by.model, by.recorder, by.observed, stale)
