"""Gathers a run's facts from the projections, be they a ledger's or an attestation's."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from ...errors import Reason
from ..loops import demands, status, warnings
from ..loops.case import Case
from ..loops.checks import required
from ..loops.checks.questions import TESTS_CHANGED
from ..loops.findings.fates import JudgedFinding, applicable_findings
from ..loops.people import signatures
from ..loops.records import APPROVALS, LOOPS, MARKED, NO_LOOP, Approvals, Marked, Shown
from ..loops.reviews import extent
from ..policy.changes import Change
from ..policy.model import Policy
from ..records import View
from ..shadow import status as shadow
from ..shadow.status import ShadowStatus
from .facts import Cover, RequiredChecks, RunFacts
from .proof import lacking_in_score
from .request import GateRequest


def run_facts(
    view: View,
    run: str,
    request: GateRequest,
    score: ShadowStatus | None = None,
    notes: Sequence[Reason] = (),
) -> RunFacts:
    """`run` may be empty where the request has a change. `score` stands in for withheld sealed tests."""
    loop = view.get(LOOPS, run)
    if request.revision and loop and loop.round and loop.round.is_unrelated:  # it is to vouch for that code
        loop = replace(loop, round=replace(loop.round, is_unrelated=False))
    own = Case(view, run, loop or NO_LOOP, request.policy)
    extent_ = extent.of_run(own) if loop and request.change else None
    case = Case(
        view,
        run,
        own.loop,
        request.policy,
        request.change,
        with_checks=request.checks == "recorded",
        with_files=not (extent_ and extent_[0].versions),
    )
    found = applicable_findings(case) if request.change else []
    facts = RunFacts(
        run,
        case.loop.checkout.policy,
        status.of_case(case) if loop else None,
        own.change,
        score or shadow.status(view, run),
        approvals=approvals(view, case.policy, [case.change.id] if case.change else []),
        checks=_required_checks(case, found) if request.change else RequiredChecks(),
        findings=tuple(standing_findings(view, request)) if request.change else (),
        notes=tuple(notes),
        settled=tuple(it for each in found if each.settlement or each.waiver for it in each.finding.concerns),
    )
    return _with_review(facts, own, request, *extent_) if extent_ else facts


def approvals(view: View, policy: Policy, change_ids: Iterable[str]) -> tuple[Cover, ...]:
    """The approvals of these changes, by the people whom the policy lists."""
    signed = (each for it in change_ids for each in (view.get(APPROVALS, it) or Approvals()).signed)
    named = ((signatures.name_of(policy, each.key), each) for each in signed)
    return tuple(Cover("approval", name, it.change, it.reason) for name, it in named if name and it.change)


def marked(view: View, marks: Iterable[str]) -> Marked:
    found = [view.get(MARKED, mark) or Marked() for mark in marks]
    runs, ids = (run for each in found for run in each.runs), (it for each in found for it in each.approved)
    return Marked(tuple(dict.fromkeys(runs)), tuple(dict.fromkeys(ids)))


def _with_review(
    facts: RunFacts, own: Case, request: GateRequest, change: Change, shown: Shown | None
) -> RunFacts:
    """A review is judged on the code that it saw. With no versions, it can only cover the request's."""
    is_listed = change.versions or (
        request.change and request.change.id != change.id and request.change.tree != change.tree
    )
    judged = change if is_listed else request.change
    loop = status.of_case(Case(own.view, own.run, own.loop, own.policy, judged, with_checks=False))
    faults = [*status.unproven(loop), *request.denied(own.policy, loop.warnings, (*loop.notes, *facts.notes))]
    faults += lacking_in_score(request, facts.score) if facts.score and request.only != "loop" else ()
    since = replace(shown.since, base=change.base) if shown and shown.since and change.versions else None
    cover = Cover("run", own.run, change, after=shown.after if shown else (), shown=since)
    return replace(facts, cover=cover, faults=tuple(faults), warnings=loop.warnings)


def as_outsider(view: View, request: GateRequest) -> Case:
    """The change as no run's, so that every run's findings and checks are another's."""
    return Case(view, "", NO_LOOP, request.policy, request.change)


def standing_findings(view: View, request: GateRequest, run: str | None = None) -> Iterator[Reason]:
    """Those that stand against the change, in one run or in any."""
    case = as_outsider(view, request)
    return demands.standing(case, [it for it in applicable_findings(case) if run in (None, it.finding.run)])


def _required_checks(case: Case, found: list[JudgedFinding]) -> RequiredChecks:
    observed = [trial.latest for trial in required.trials(case).values() if trial]
    failed = (f"in the run, {it.name} {it.failure}." for it in observed if it.tests and it.failure)
    unanswered = (it for it in found if it.fate in ("standing", "dismissed") and not it.settlement)
    return RequiredChecks(
        tuple(status.observed_checks(case, observed)),
        (*required.unproven(case), *required.contested(case)),
        tuple(warnings.of_checks(case, observed)),
        tuple(required.notes(case)),
        tuple(
            demands.standing(
                case, [it for it in found if it.finding.code == TESTS_CHANGED and case.with_checks]
            )
        ),
        tuple(Reason("loop.failed_check", message) for message in failed),
        tuple(it for each in unanswered for it in each.finding.concerns),
    )
