"""Gathers a run's facts from the projections, be they a ledger's or an attestation's."""

from collections.abc import Iterator, Sequence

from ...errors import Reason
from ..loops import demands, status, warnings
from ..loops.case import Case, change_of
from ..loops.checks import required
from ..loops.checks.questions import TESTS_CHANGED
from ..loops.findings.fates import JudgedFinding, applicable_findings
from ..loops.people import signatures
from ..loops.records import LOOPS, NO_LOOP
from ..records import View
from ..shadow import status as shadow
from ..shadow.status import ShadowStatus
from .facts import Approval, RequiredChecks, RunFacts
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
    with_checks = request.checks == "recorded"
    case = Case(view, run, loop or NO_LOOP, request.policy, request.change, with_checks=with_checks)
    signed = signatures.approval(view, case.policy, case.change) if case.change else None
    found = applicable_findings(case) if request.change else []
    return RunFacts(
        run,
        case.loop.checkout.policy,
        status.of_case(case) if loop else None,
        change_of(view, run, case.loop.rounds),
        score or shadow.status(view, run),
        signed and Approval(signed[0], signed[1].reason),
        _required_checks(case, found) if request.change else RequiredChecks(),
        tuple(standing_findings(view, request)) if request.change else (),
        tuple(notes),
        settled=tuple(it for each in found if each.settlement or each.waiver for it in each.finding.concerns),
    )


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
    )
