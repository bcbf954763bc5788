"""An append-only, tamper-evident log of AI agent runs, and the verdicts that follow from it.

Only the names in `__all__` are public. Each is loaded on first use, so that the command line starts fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evidence_ledger.ledger.api.plans import ave_plan
    from evidence_ledger.ledger.audit.offline import replay_export, verify_export
    from evidence_ledger.ledger.audit.proofs import verify_proof
    from evidence_ledger.ledger.audit.results import TamperedEntry, Verification
    from evidence_ledger.ledger.audit.signing import generate_key
    from evidence_ledger.ledger.entry import Entry, Receipt
    from evidence_ledger.ledger.ledger import Ledger
    from evidence_ledger.ledger.reads.runs import RunStatus, RunSummary
    from evidence_ledger.projections.cohorts.summary import Cohort
    from evidence_ledger.projections.gate import Gate
    from evidence_ledger.projections.loops.status import LoopStatus
    from evidence_ledger.projections.plans.status import PlanStatus
    from evidence_ledger.projections.shadow.status import ShadowStatus
    from evidence_ledger.report.page import render_report
    from evidence_ledger.schemas.errors import (
        Denied,
        LedgerError,
        Malformed,
        NotFound,
        Reason,
        Refused,
        Tampered,
        Unavailable,
        UsageError,
    )
    from evidence_ledger.schemas.event import Actor, Event
    from evidence_ledger.schemas.loop_events import (
        EvaluatorFindings,
        GeneratorOutput,
        GoalCreated,
        RouteSelected,
    )
    from evidence_ledger.schemas.plan_events import (
        CohortRegistered,
        OutcomeAmended,
        OutcomeObserved,
        PlanFrozen,
        VerificationReported,
    )
    from evidence_ledger.schemas.shadow_events import (
        AmbiguityAssessed,
        HardeningStarted,
        RolesDeclared,
        SuiteSealed,
        TestsExecuted,
    )

__all__ = [
    "Actor",
    "AmbiguityAssessed",
    "Cohort",
    "CohortRegistered",
    "Denied",
    "Entry",
    "EvaluatorFindings",
    "Event",
    "Gate",
    "GeneratorOutput",
    "GoalCreated",
    "HardeningStarted",
    "Ledger",
    "LedgerError",
    "LoopStatus",
    "Malformed",
    "NotFound",
    "OutcomeAmended",
    "OutcomeObserved",
    "PlanFrozen",
    "PlanStatus",
    "Reason",
    "Receipt",
    "Refused",
    "RolesDeclared",
    "RouteSelected",
    "RunStatus",
    "RunSummary",
    "ShadowStatus",
    "SuiteSealed",
    "Tampered",
    "TamperedEntry",
    "TestsExecuted",
    "Unavailable",
    "UsageError",
    "Verification",
    "VerificationReported",
    "ave_plan",
    "generate_key",
    "render_report",
    "replay_export",
    "verify_export",
    "verify_proof",
]

_HOMES = {
    "ledger.api.plans": "ave_plan",
    "ledger.audit.offline": "replay_export verify_export",
    "ledger.audit.proofs": "verify_proof",
    "ledger.audit.results": "TamperedEntry Verification",
    "ledger.audit.signing": "generate_key",
    "ledger.entry": "Entry Receipt",
    "ledger.ledger": "Ledger",
    "ledger.reads.runs": "RunStatus RunSummary",
    "projections.cohorts.summary": "Cohort",
    "projections.gate": "Gate",
    "projections.loops.status": "LoopStatus",
    "projections.plans.status": "PlanStatus",
    "projections.shadow.status": "ShadowStatus",
    "report.page": "render_report",
    "schemas.errors": "Denied LedgerError Malformed NotFound Reason Refused Tampered Unavailable UsageError",
    "schemas.event": "Actor Event",
    "schemas.loop_events": "EvaluatorFindings GeneratorOutput GoalCreated RouteSelected",
    "schemas.plan_events": "CohortRegistered OutcomeAmended OutcomeObserved PlanFrozen VerificationReported",
    "schemas.shadow_events": "AmbiguityAssessed HardeningStarted RolesDeclared SuiteSealed TestsExecuted",
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names.split():
                globals()[name] = getattr(import_module(f"evidence_ledger.{home}"), name)
                return globals()[name]
        raise AttributeError(f"module 'evidence_ledger' has no attribute {name!r}")
