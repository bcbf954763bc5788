"""Freezing plans, joining outcomes, and reading cohorts."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..entry import Receipt
from .base import Base
from .runs import When, point

if TYPE_CHECKING:
    from ...projections.cohorts.promotion import Promotion
    from ...projections.cohorts.summary import Cohort
    from ..reads.plans import PlanDetail

Document = Mapping[str, Any] | str | os.PathLike[str]
"""Parsed JSON, or the path of a file."""


@dataclass(frozen=True, slots=True)
class FrozenPlan:
    """`plan` is the document, in IDKMesh's format."""

    plan_id: str
    run: str
    receipt: Receipt
    plan: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Observed:
    """The receipt of a VerificationResult, and by plan id those of the outcomes that it gave."""

    receipt: Receipt
    run: str
    joined: dict[str, Receipt]


def ave_plan(
    work_unit: Document,
    evaluator_plan: Document,
    verifier_pool: Document,
    *,
    repository: str | None = None,
    maturity: str = "N2",
    input_refs: Iterable[str] = (),
    evidence_refs: Iterable[str] = (),
) -> dict[str, Any]:
    """The plan that `Ledger.freeze_plan` would record. This records nothing, so it is never N3 evidence."""
    from ..planning import frozen_data

    data = frozen_data(
        work_unit, evaluator_plan, verifier_pool, repository, maturity, input_refs, evidence_refs
    )
    plan: dict[str, Any] = data["plan"]
    return plan


class Plans(Base):
    def freeze_plan(
        self,
        work_unit: Document,
        evaluator_plan: Document,
        verifier_pool: Document,
        *,
        repository: str | None = None,
        maturity: str = "N2",
        input_refs: Iterable[str] = (),
        evidence_refs: Iterable[str] = (),
        run: str | None = None,
        event_id: str | None = None,
    ) -> FrozenPlan:
        """Builds AVE-core's plan and records it with its inputs. The run defaults to the WorkUnit's id."""
        from ..planning import frozen_data
        from ..reads import plans

        data = frozen_data(
            work_unit, evaluator_plan, verifier_pool, repository, maturity, input_refs, evidence_refs
        )
        run = run or data["inputs"]["work_unit"]["id"]
        receipt = self.append({"type": "plan.frozen", "run": run, "id": event_id, "data": data})
        plan_id = data["plan"]["plan_id"]
        # A plan that was frozen before stays in its first run.
        return FrozenPlan(
            plan_id, self._backend.ask(plans.standing, plan_id=plan_id).run, receipt, data["plan"]
        )

    def observe_result(
        self,
        result: Document,
        *,
        plan_id: str | None = None,
        measurements: Mapping[str, Any] | None = None,
        run: str | None = None,
        event_id: str | None = None,
    ) -> Observed:
        """Records a VerificationResult, and joins every open plan of its subject to the first attempt.

        It has to match the subject of `plan_id`, if that is given. `measurements` are further fields of
        `outcome.observed`. If an outcome is refused, the result and the other outcomes stay recorded.
        """
        from ..planning import observe

        return Observed(*observe(self, result, plan_id, measurements or {}, run, event_id))

    def plan(self, plan_id: str) -> PlanDetail:
        """A frozen plan, its evidence class, and the reasons for its choice."""
        from ..reads import plans

        return self._backend.ask(plans.plan, plan_id=plan_id)

    def outcome_record(self, plan_id: str) -> dict[str, Any]:
        """A plan's outcome as IDKMesh's record, with the latest values."""
        from ..reads import plans

        return self._backend.ask(plans.outcome_record, plan_id=plan_id)

    def cohort(
        self,
        name: str | None = None,
        *,
        by: str | Iterable[str] = (),
        evidence: str = "all",
        where: Mapping[str, Any] | None = None,
        as_of: When = None,
    ) -> Cohort:
        """The figures of all plans, or of a registered cohort. `where` is as a registered filter."""
        from ..reads import cohorts

        return self._backend.ask(
            cohorts.cohort,
            by=(by,) if isinstance(by, str) else tuple(by),
            evidence=evidence,
            name=name,
            where=dict(where or {}),
            as_of=point(as_of),
        )

    def cohort_summary(
        self,
        name: str | None = None,
        *,
        evidence: str = "pre_outcome",
        where: Mapping[str, Any] | None = None,
        as_of: When = None,
    ) -> dict[str, Any]:
        """IDKMesh's summary of one evidence class, or of `all` pooled."""
        from ..reads import cohorts

        return self._backend.ask(
            cohorts.summary, evidence=evidence, name=name, where=dict(where or {}), as_of=point(as_of)
        )

    def promotion(
        self, name: str | None = None, *, where: Mapping[str, Any] | None = None, as_of: When = None
    ) -> Promotion:
        """The five promotion conditions, on `pre_outcome` plans."""
        from ..reads import cohorts

        return self._backend.ask(cohorts.promotion, name=name, where=dict(where or {}), as_of=point(as_of))
