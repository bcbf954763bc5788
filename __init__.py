"""An append-only, tamper-evident log of AI agent runs, and the verdicts that follow from it.

Only the names in `__all__` are public. Each is loaded on first use, so that the command line starts fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evidence_ledger.errors import (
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
    from evidence_ledger.ledger.audit.replay import replay_export
    from evidence_ledger.ledger.audit.results import Anchored, Redacted, TamperedEntry, Verification
    from evidence_ledger.ledger.audit.sign import generate_key
    from evidence_ledger.ledger.audit.verify import verify_export
    from evidence_ledger.ledger.entry import Entry, Receipt
    from evidence_ledger.ledger.imports.importer import Imported
    from evidence_ledger.ledger.imports.outcomes import ImportedOutcomes
    from evidence_ledger.ledger.ledger import Ledger
    from evidence_ledger.ledger.planning import FrozenPlan, Observed, ave_plan
    from evidence_ledger.ledger.reads.runs import RunStatus, RunSummary
    from evidence_ledger.ledger.stores.base import QueryResult
    from evidence_ledger.ledger.tlog.proof import Proven, verify_proof
    from evidence_ledger.observers.defects import TracedDefects
    from evidence_ledger.observers.loop.checks import CheckResult
    from evidence_ledger.observers.loop.review import Reviewed
    from evidence_ledger.observers.loop.steps import Step
    from evidence_ledger.observers.merge.attesting import Attested, verify_attestation
    from evidence_ledger.observers.merge.coverage import CommitCoverage
    from evidence_ledger.observers.merge.push import Pushed
    from evidence_ledger.observers.shadow.executing import Validated
    from evidence_ledger.observers.shadow.sealing import Sealed
    from evidence_ledger.projections.gate.judge import Gate
    from evidence_ledger.projections.loops.events import (
        EvaluatorFindings,
        GeneratorOutput,
        GoalCreated,
        RouteSelected,
    )
    from evidence_ledger.projections.loops.status import LoopStatus
    from evidence_ledger.projections.plans.cohorts.comparison import Comparison
    from evidence_ledger.projections.plans.cohorts.promotion import Promotion
    from evidence_ledger.projections.plans.cohorts.summary import Cohort
    from evidence_ledger.projections.plans.events import (
        CohortRegistered,
        OutcomeAmended,
        OutcomeObserved,
        PlanFrozen,
        VerificationReported,
    )
    from evidence_ledger.projections.plans.reads import PlanDetail
    from evidence_ledger.projections.plans.status import PlanStatus
    from evidence_ledger.projections.shadow.events import (
        AmbiguityAssessed,
        HardeningStarted,
        RolesDeclared,
        SuiteSealed,
        TestsExecuted,
    )
    from evidence_ledger.projections.shadow.feedback import Feedback
    from evidence_ledger.projections.shadow.status import ShadowStatus
    from evidence_ledger.projections.stats.figures import Stats
    from evidence_ledger.report.page import render_report
    from evidence_ledger.schemas.event import Actor, Event

__all__ = [
    "Actor",
    "AmbiguityAssessed",
    "Anchored",
    "Attested",
    "CheckResult",
    "Cohort",
    "CohortRegistered",
    "CommitCoverage",
    "Comparison",
    "Denied",
    "Entry",
    "EvaluatorFindings",
    "Event",
    "Feedback",
    "FrozenPlan",
    "Gate",
    "GeneratorOutput",
    "GoalCreated",
    "HardeningStarted",
    "Imported",
    "ImportedOutcomes",
    "Ledger",
    "LedgerError",
    "LoopStatus",
    "Malformed",
    "NotFound",
    "Observed",
    "OutcomeAmended",
    "OutcomeObserved",
    "PlanDetail",
    "PlanFrozen",
    "PlanStatus",
    "Promotion",
    "Proven",
    "Pushed",
    "QueryResult",
    "Reason",
    "Receipt",
    "Redacted",
    "Refused",
    "Reviewed",
    "RolesDeclared",
    "RouteSelected",
    "RunStatus",
    "RunSummary",
    "Sealed",
    "ShadowStatus",
    "Stats",
    "Step",
    "SuiteSealed",
    "Tampered",
    "TamperedEntry",
    "TestsExecuted",
    "TracedDefects",
    "Unavailable",
    "UsageError",
    "Validated",
    "Verification",
    "VerificationReported",
    "ave_plan",
    "generate_key",
    "render_report",
    "replay_export",
    "verify_attestation",
    "verify_export",
    "verify_proof",
]

_HOMES = {
    "errors": "Denied LedgerError Malformed NotFound Reason Refused Tampered Unavailable UsageError",
    "ledger.audit.replay": "replay_export",
    "ledger.audit.results": "Anchored Redacted TamperedEntry Verification",
    "ledger.audit.sign": "generate_key",
    "ledger.audit.verify": "verify_export",
    "ledger.entry": "Entry Receipt",
    "ledger.imports.importer": "Imported",
    "ledger.imports.outcomes": "ImportedOutcomes",
    "ledger.ledger": "Ledger",
    "ledger.planning": "FrozenPlan Observed ave_plan",
    "ledger.reads.runs": "RunStatus RunSummary",
    "ledger.stores.base": "QueryResult",
    "ledger.tlog.proof": "Proven verify_proof",
    "observers.merge.attesting": "Attested verify_attestation",
    "observers.loop.checks": "CheckResult",
    "observers.merge.coverage": "CommitCoverage",
    "observers.loop.steps": "Step",
    "observers.merge.push": "Pushed",
    "observers.loop.review": "Reviewed",
    "observers.shadow.executing": "Validated",
    "observers.shadow.sealing": "Sealed",
    "observers.defects": "TracedDefects",
    "projections.gate.judge": "Gate",
    "projections.loops.events": "EvaluatorFindings GeneratorOutput GoalCreated RouteSelected",
    "projections.loops.status": "LoopStatus",
    "projections.plans.cohorts.comparison": "Comparison",
    "projections.plans.cohorts.promotion": "Promotion",
    "projections.plans.cohorts.summary": "Cohort",
    "projections.plans.events": (
        "CohortRegistered OutcomeAmended OutcomeObserved PlanFrozen VerificationReported"
    ),
    "projections.plans.reads": "PlanDetail",
    "projections.plans.status": "PlanStatus",
    "projections.shadow.events": "AmbiguityAssessed HardeningStarted RolesDeclared SuiteSealed TestsExecuted",
    "projections.shadow.feedback": "Feedback",
    "projections.shadow.status": "ShadowStatus",
    "projections.stats.figures": "Stats",
    "report.page": "render_report",
    "schemas.event": "Actor Event",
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
