"""What is kept of plans, outcomes and subjects.

No record lists plans. Each plan names the one before it in its ledger, its run and its subject, so that
an append costs the same however many there are.
"""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, Literal

import orjson
from msgspec.structs import replace

from ...formats import times
from ..records import Cell, Record, Table, own_run, the_ledger
from .tracing import Traced, traced

Timing = Literal["anchored", "recorded", "declared", "hindsight", "pending"]
EvidenceClass = Literal["pre_outcome", "unproven", "dry_run"]
VerificationVerdict = Literal["passed", "failed"]
Side = Literal["selection", "baseline"]
SIDES: tuple[Side, Side] = ("selection", "baseline")
COSTS = ("project_spend_usd", "compute_units", "review_units", "human_attention_units")


class Outcome(Record, frozen=True):
    """The latest values. `seq` and `observed_at` are those of the first observation."""

    seq: int = 0
    observed_at: str | None = None
    outcome: str = "unknown"
    actual_choice_id: str | None = None
    verified_utility: float | None = None
    escaped_defect: bool | None = None
    high_risk_escape: bool | None = None
    project_spend_usd: float | None = None
    compute_units: float | None = None
    review_units: float | None = None
    human_attention_units: float | None = None
    amendments: int = 0
    improving_amendments: int = 0


class Plan(Traced, frozen=True):
    run: str
    seq: int
    policy: str
    version: str
    maturity: str
    repository: str
    work_unit_id: str | None
    source_revision: str
    captured_at: str
    frozen_at: str
    selected_choice_id: str | None
    baseline_choice_id: str | None
    gates_passed: bool
    risk_class: str | None = None
    domain: str | None = None
    target_size: int | None = None
    gates_intact: bool | None = None
    """False if it selects although its own inputs fail a gate. None where that cannot be checked."""
    simple_choice_id: str | None = None
    """What the simple rule selects from the same inputs. Kept for N3 plans that select."""
    known_at: str | None = None
    """The earliest sign that its outcome existed."""
    known_seq: int = 0
    """The position of the first sign to arrive."""
    unwitnessed: bool = False
    """The ledger never saw it without its outcome: they shared a batch, or the outcome's time is unknown."""
    stamped_at: str | None = None
    """The earliest timestamp that covers it."""
    anchored_at: str | None = None
    """The same, but no earlier than a sign of its outcome which that timestamp covers too."""
    first_attempt: VerificationVerdict | None = None
    outcome: Outcome | None = None
    arms: tuple[Outcome, ...] = ()
    """The results of single choices, each named by its `actual_choice_id`."""
    probability: float | None = None
    labels: dict[str, str] | None = None
    drawn: Side | None = None
    """What the ledger drew to run, for a randomised plan."""
    before_in_run: str | None = None
    before_in_subject: str | None = None

    def arm(self, choice: str | None) -> Outcome | None:
        return next((arm for arm in self.arms if arm.actual_choice_id == choice), None)

    def choice_of(self, side: Side) -> str | None:
        return self.selected_choice_id if side == "selection" else self.baseline_choice_id

    @property
    def drawn_choice(self) -> str | None:
        return self.choice_of(self.drawn) if self.drawn else None

    def result_of(self, choice: str | None) -> Outcome | None:
        """What the choice gave when it really ran. An outcome that names none is of the one drawn."""
        own = self.outcome
        if self.drawn and choice == self.drawn_choice and own and own.actual_choice_id in (None, choice):
            arm = self.arm(choice) or own
            # Where the two disagree, a caller must not get to pick. The result is open until one is amended.
            said = arm.outcome if arm.outcome == own.outcome else "unknown"
            costs = {name: getattr(own, name) for name in COSTS if getattr(arm, name) is None}
            return replace(arm, outcome=said, amendments=max(arm.amendments, own.amendments), **costs)
        return self.stated_result_of(choice)

    def stated_result_of(self, choice: str | None) -> Outcome | None:
        """Refusals go by this. If one rested on the draw, a batch could be made to pass for one arm only."""
        ran = choice is not None and self.outcome is not None and self.outcome.actual_choice_id == choice
        return self.arm(choice) or (self.outcome if ran else None)

    @property
    def own_outcome(self) -> Outcome | None:
        """What happened to the work: the outcome of no single arm, or else of that drawn or selected."""
        if self.drawn:
            return self.outcome or self.arm(self.drawn_choice) or next(iter(self.arms), None)
        return self.outcome or self.arm(self.selected_choice_id)

    @property
    def timing(self) -> Timing:
        if self.known_at is None:
            return "pending"
        if self.known_at > self.frozen_at:
            if self.unwitnessed:
                return "declared"
            return "anchored" if self.anchored_at and self.anchored_at < self.known_at else "recorded"
        return "declared" if self.known_at >= self.captured_at else "hindsight"

    @property
    def evidence(self) -> EvidenceClass:
        if self.maturity != "N3":
            return "dry_run"
        in_time = self.timing in ("anchored", "recorded", "pending")
        return "pre_outcome" if self.work_unit_id is not None and in_time else "unproven"

    @property
    def contradicted(self) -> bool:
        """Whether the outcome says the opposite of the first attempt's VerificationResult."""
        said = self.outcome.outcome if self.outcome else None
        return (self.first_attempt, said) in _CONTRADICTIONS

    @property
    def lead_seconds(self) -> float | None:
        """From the freeze to the earliest sign of the outcome: negative if that came first."""
        if self.known_at is None:
            return None
        return (times.parse(self.known_at) - times.parse(self.frozen_at)).total_seconds()


class PlanTerms(Traced, frozen=True):
    """What an outcome is checked against. It is kept apart so that a cohort scans short rows."""

    digest: str
    input_digest: str
    choices: tuple[str, ...]
    baseline_verifier: str | None = None
    outcome_digests: dict[str, str] = {}  # noqa: RUF012 (msgspec copies it)
    """By arm, with "" for the outcome of none."""


class Subject(Traced, frozen=True):
    """A WorkUnit at a revision, and what the log shows of its outcome."""

    latest_plan: str | None = None
    outcome_seq: int = 0
    """The position of its first outcome or VerificationResult."""
    known_at: str | None = None
    """The earliest sign that counts against all of its plans."""
    refused_at: str | None = None
    """The earliest sign in a refusal, which counts against the plans frozen after it."""
    undated: bool = False
    first_attempt: VerificationVerdict | None = None
    first_attempt_seq: int = 0


class Link(Traced, frozen=True):
    to: str


class Previous(Record, frozen=True):
    plan_id: str


class Position(Traced, frozen=True):
    seq: int


class Registration(Record, frozen=True):
    seq: int
    filter: dict[str, Any]
    thresholds: dict[str, Any]
    margin: float | None = None


_CONTRADICTIONS = {("failed", "succeeded"), ("passed", "failed"), ("passed", "rejected")}
_OF_PLAN: dict[str, type[str | int | float | bool]] = {
    "run": str,
    "seq": int,
    "policy": str,
    "version": str,
    "maturity": str,
    "evidence": str,
    "timing": str,
    "repository": str,
    "work_unit_id": str,
    "source_revision": str,
    "risk_class": str,
    "domain": str,
    "target_size": int,
    "captured_at": str,
    "frozen_at": str,
    "known_at": str,
    "lead_seconds": float,
    "gates_passed": bool,
    "gates_intact": bool,
    "selected_choice_id": str,
    "baseline_choice_id": str,
    "simple_choice_id": str,
    "contradicted": bool,
}
_OF_OUTCOME: dict[str, type[str | int | float | bool]] = {
    "outcome": str,
    "observed_at": str,
    "actual_choice_id": str,
    "verified_utility": float,
    "escaped_defect": bool,
    "high_risk_escape": bool,
    **dict.fromkeys(COSTS, float),
    "amendments": int,
    "improving_amendments": int,
}
_OF_ARMS: dict[str, type[str | int | float | bool]] = {
    "selection_outcome": str,
    "baseline_outcome": str,
    "probability": float,
    "labels": str,
    "drawn": str,
}
_plan_cells: Callable[[Plan], tuple[Cell, ...]] = attrgetter(*_OF_PLAN)
_outcome_cells: Callable[[Outcome], tuple[Cell, ...]] = attrgetter(*_OF_OUTCOME)
_NO_OUTCOME = (*[None] * (len(_OF_OUTCOME) - 2), 0, 0)


def _cells(plan: Plan) -> tuple[Cell, ...]:
    own, results = plan.own_outcome, map(plan.result_of, (plan.selected_choice_id, plan.baseline_choice_id))
    return (
        *_plan_cells(plan),
        *(_outcome_cells(own) if own else _NO_OUTCOME),
        *(result.outcome if result else None for result in results),
        plan.probability,
        orjson.dumps(plan.labels or {}).decode(),
        plan.drawn,
    )


_COLUMNS = _OF_PLAN | _OF_OUTCOME | _OF_ARMS
PLAN_OUTCOMES = traced(Table("plan_outcomes", "plan_id", Plan, _COLUMNS, _cells, ("run",), binding=True))
TERMS = traced(Table("_plan_terms", "plan_id", PlanTerms))
SUBJECTS = traced(Table("_plan_subjects", "subject", Subject, binding=True))
LATEST = Table("_plan_latest", "run", Previous, writers=own_run)
"""The last plan of each run."""
ORDER = Table("_plan_order", "seq", Previous, writers=lambda *_: ())
"""The plan before the one at each position. Under the key "" is the ledger's last.

It names no writers, so a replay of some runs lists only their plans. That is enough for its one reader, a
timestamp, which does the same to a plan whichever others there are.
"""
CLAIMS = traced(Table("_plan_claims", "subject_policy", Link))
"""The N3 plan that a policy's version has staked on a subject. Under no version is the policy's one draw."""
ALIASES = traced(Table("_plan_aliases", "alias", Link))
"""The subject that an input digest, or the start of a revision, has turned out to name."""
RESULTS = traced(Table("_plan_results", "digest", Position))
COHORTS = Table("_cohorts", "name", Registration, binding=True, writers=the_ledger)
TABLES = (PLAN_OUTCOMES, TERMS, SUBJECTS, LATEST, ORDER, CLAIMS, ALIASES, RESULTS, COHORTS)
