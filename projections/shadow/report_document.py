"""A Shadow Report made elsewhere. Only its form is checked here: what it claims is recomputed."""

from typing import Annotated, Any

from pydantic import Field

from ...schemas.base import AnyCase, Open
from ...schemas.families import families_of

ReportedCount = Annotated[int, Field(ge=0, le=10**12)]
Word = Annotated[str, AnyCase]


class ReportedCounts(Open):
    total: ReportedCount
    passed: ReportedCount
    failed: ReportedCount


class ReportedFailure(Open):
    test_name: str
    category: Word | None = None
    expected: Any = None
    actual: Any = None
    message: str | None = None


class Hardening(Open):
    cycles_completed: ReportedCount | None = None
    max_cycles: ReportedCount | None = None
    initial_shadow_score: Annotated[float, Field(ge=0, le=100)] | None = None
    final_shadow_score: float | None = None
    hardening_velocity: float | None = None
    max_reveal: Word | None = None


class Claims(Open):
    """The score, and where it came from."""

    shadow_score: float
    level: Word
    id: str | None = None
    sealed_hash: str | None = None
    seal_broken: bool | None = None
    spec_truncated: bool | None = None
    conformance_level: Annotated[int, Field(ge=1, le=4)] | None = None
    independence: Word | None = None
    implementer_model: str | None = None
    implementer_family: str | None = None
    seal_author_models: list[str] | None = None
    seal_author_families: list[str] | None = None
    workspace_isolation: Word | None = None
    spec_ambiguity: Annotated[float, Field(ge=0, le=1)] | None = None
    advisory: bool | None = None
    advisory_reason: str | None = None


class ShadowReport(Open):
    shadow_score_spec_version: str
    report: Claims
    sealed_tests: ReportedCounts
    failures: list[ReportedFailure]
    open_tests: ReportedCounts | None = None
    hardening: Hardening | None = None

    def families(self) -> dict[str, Any]:
        """Of each side, by the families and the models that it names. A model may belie its family."""
        claims = self.report
        models, named = claims.seal_author_models or [], claims.seal_author_families or []
        authors = [*(families_of(model) for model in models), *(families_of(None, name) for name in named)]
        return {
            "implementer": list(families_of(claims.implementer_model, claims.implementer_family)),
            "seal_authors": sorted({family for found in authors for family in found}),
            "seal_author_unknown": not all(authors[len(models) :] or authors),
        }


def is_report(document: object) -> bool:
    return isinstance(document, dict) and not {"shadow_score_spec_version", "sealed_tests"}.isdisjoint(
        document
    )
