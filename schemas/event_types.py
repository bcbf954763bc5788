"""Every type of event, and where its model is. Models load on first use, to keep start-up short."""

REFUSED = "append.refused"
ANCHORED = "checkpoint.anchored"
REDACTED = "data.redacted"

EVENT_TYPES = {
    "goal.created": "loop_events:GoalCreated",
    "generator.output": "loop_events:GeneratorOutput",
    "evaluator.findings": "loop_events:EvaluatorFindings",
    "route.selected": "loop_events:RouteSelected",
    "check.executed": "loop_events:CheckExecuted",
    "hook.blocked": "loop_events:HookAnswered",
    "hook.released": "loop_events:HookAnswered",
    "roles.declared": "shadow_events:RolesDeclared",
    "suite.sealed": "shadow_events:SuiteSealed",
    "ambiguity.assessed": "shadow_events:AmbiguityAssessed",
    "tests.executed": "shadow_events:TestsExecuted",
    "hardening.started": "shadow_events:HardeningStarted",
    "seal.broken": "shadow_events:Flag",
    "spec.truncated": "shadow_events:Flag",
    "report.imported": "shadow_events:ReportImported",
    "plan.frozen": "plan_events:PlanFrozen",
    "outcome.observed": "plan_events:OutcomeObserved",
    "outcome.amended": "plan_events:OutcomeAmended",
    "verification.reported": "plan_events:VerificationReported",
    "cohort.registered": "plan_events:CohortRegistered",
    REFUSED: "refusal:AppendRefused",
    ANCHORED: "audit_events:CheckpointAnchored",
    REDACTED: "audit_events:DataRedacted",
}

WRITTEN_BY_LEDGER = frozenset({REFUSED, ANCHORED, REDACTED})
"""Clients cannot send these."""

ABOUT_LEDGER = frozenset({"cohort.registered", ANCHORED, REDACTED})
"""These belong to no run."""

INDELIBLE = frozenset({"plan.frozen", ANCHORED, REDACTED})
"""No redaction may change these."""

SHARES_BATCH = frozenset({"outcome.observed", "verification.reported"})
"""These record where their batch began: whoever sends one with its plan knew both at once."""
