"""Judges a Shadow Report made elsewhere by its own fields. The spec's schema alone accepts false ones."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ...errors import Reason
from ..quoting import cut
from . import score
from .conformance import SEAL_BROKEN
from .executions import EXPOSED
from .independence import UNKNOWN, WEAK
from .state import Counts, ImportedReport, Player
from .verdict import NOT_EXECUTED, independence_of, not_executed

if TYPE_CHECKING:
    from .report_document import ShadowReport

FALSE = "shadow.false_report"
_PROVENANCE = (
    *("conformance_level", "independence", "implementer_family", "implementer_model", "shadow_score"),
    *("seal_author_families", "seal_author_models", "advisory", "seal_broken", "spec_truncated"),
    *("workspace_isolation", "sealed_hash"),
)
_REVEALS = ("count", "name", "category", "message", "assertion", "failure_messages", "assertions")
_ROUNDING = 0.051


def recompute(seq: int, document: ShadowReport, families: Mapping[str, Any]) -> ImportedReport:
    """Where a report's counts disagree with each other, the worst reading stands."""
    claims, stated, hardening = document.report, document.sealed_tests, document.hardening
    failed = max(stated.failed, stated.total - stated.passed, len(document.failures))
    counts = Counts(max(failed, min(stated.total, stated.passed + failed)), failed)
    cycles = (hardening and hardening.cycles_completed) or 0
    initial = hardening.initial_shadow_score if hardening else None
    report = ImportedReport(
        seq,
        counts,
        Player(claims.implementer_model, tuple(families["implementer"])),
        tuple(families["seal_authors"]),
        tuple(_advisory(document, families, counts, cycles)),
        falsehoods=(),
        claimed_level=claims.conformance_level,
        initial_score=score.shown(counts) if initial is None and not cycles else initial,
        cycles=cycles,
        spec_ambiguity=claims.spec_ambiguity,
    )
    checks = (_misplaced, _miscounted, _misjudged, _hardening, _unearned)
    falsehoods = (Reason(FALSE, problem) for check in checks for problem in check(document, report))
    return replace(report, falsehoods=tuple(falsehoods))


def _advisory(
    document: ShadowReport, families: Mapping[str, Any], counts: Counts, cycles: int
) -> Iterator[Reason]:
    claims, root = document.report, document.__pydantic_extra__ or {}
    shared = [family for family in families["implementer"] if family in families["seal_authors"]]
    if claims.implementer_model in (claims.seal_author_models or ()):
        shared = shared or [claims.implementer_model]
    if shared:
        yield Reason(WEAK, f"a seal author and the implementer share the family {', '.join(shared)}.")
    elif "weak" in (claims.independence, root.get("independence")):
        yield Reason(WEAK, "the report says that its independence is weak.")
    elif not families["implementer"] or not families["seal_authors"] or families["seal_author_unknown"]:
        yield Reason(
            UNKNOWN, "the report does not give the families of the implementer and the seal authors."
        )
    if claims.seal_broken or root.get("seal_broken"):
        yield Reason(SEAL_BROKEN, "the report says that its seal was broken.")
    if claims.spec_truncated or root.get("spec_truncated"):
        yield Reason("shadow.spec_truncated", "the report says that its specification was truncated.")
    if claims.workspace_isolation == "legacy" and cycles:
        yield EXPOSED
    if not counts.tests:
        yield not_executed("the report counts no test")
    if claims.advisory or root.get("advisory"):
        why = cut(claims.advisory_reason or "it gives no reason", 300)
        yield Reason("shadow.reported_advisory", f"the report calls itself advisory: {why}")


def _misplaced(document: ShadowReport, _: ImportedReport) -> Iterator[str]:
    root = document.__pydantic_extra__ or {}
    for name in _PROVENANCE:
        if name in root:
            yield f"{name} stands at the root, where nothing checks it; it belongs under report."
    if "seal_families" in root or "seal_families" in (document.report.__pydantic_extra__ or {}):
        yield "seal_families is no field of a report; it is report.seal_author_families."


def _miscounted(document: ShadowReport, report: ImportedReport) -> Iterator[str]:
    claims, stated = document.report, document.sealed_tests
    for name, part in (("sealed_tests", stated), ("open_tests", document.open_tests)):
        if part and part.passed + part.failed != part.total:
            yield f"{name} has {part.passed} passed and {part.failed} failed, but a total of {part.total}."
    if len(document.failures) != stated.failed:
        yield f"sealed_tests.failed is {stated.failed}, but failures lists {len(document.failures)}."
    counts, shown = report.counts, score.shown(report.counts)
    exact = 100 * counts.failed / counts.tests if counts.tests else 0
    if abs(claims.shadow_score - exact) > _ROUNDING:
        truth = f"{counts.failed} of {counts.tests} is {shown}"
        yield f"report.shadow_score is {claims.shadow_score:g}, but {truth}."
    if claims.level != score.level(counts):
        yield f"report.level is {claims.level[:40]}, but the counts make it {score.level(counts)}."


def _misjudged(document: ShadowReport, report: ImportedReport) -> Iterator[str]:
    claims, found = document.report, independence_of(report.reasons)
    if claims.independence not in (None, found):
        why = next((r.message for r in report.reasons if r.code in (WEAK, UNKNOWN)), "no family is shared.")
        yield f"report.independence is {claims.independence!s:.40}, but it is {found}: {why}"
    if claims.advisory and not (claims.advisory_reason or "").strip():
        yield "report.advisory is true, but there is no advisory_reason."
    # A report that names no families claims nothing about them, as those below Level 4 may.
    for reason in () if claims.advisory else report.reasons:
        if reason.code != UNKNOWN:
            yield f"report.advisory is not true, but must be: {reason.message}"


def _hardening(document: ShadowReport, report: ImportedReport) -> Iterator[str]:
    if (stated := document.hardening) is None:
        return
    final = score.shown(report.counts)
    if stated.final_shadow_score is not None and abs(stated.final_shadow_score - final) > 2 * _ROUNDING:
        yield f"hardening.final_shadow_score is {stated.final_shadow_score:g}, but the score is {final}."
    if stated.hardening_velocity is not None and report.initial_score is not None:
        velocity = score.velocity(report.initial_score, final, report.cycles)
        if abs(stated.hardening_velocity - velocity) > 3 * _ROUNDING:
            yield f"hardening.hardening_velocity is {stated.hardening_velocity:g}, but it is {velocity:g}."
    if stated.max_cycles is not None and report.cycles > stated.max_cycles:
        yield f"hardening.cycles_completed is {report.cycles}, beyond max_cycles of {stated.max_cycles}."
    if stated.max_reveal not in (None, *_REVEALS):
        yield f"hardening.max_reveal is {stated.max_reveal!s:.40}, which is no reveal level."


def _unearned(document: ShadowReport, report: ImportedReport) -> Iterator[str]:
    claims, stated, codes = document.report, document.hardening, {reason.code for reason in report.reasons}
    tracked = stated is not None and None not in (stated.hardening_velocity, stated.initial_shadow_score)
    needs = [
        (1, "has no tests", NOT_EXECUTED not in codes),
        (2, "has a broken seal", SEAL_BROKEN not in codes),
        (3, "lacks hardening_velocity or initial_shadow_score", tracked or not report.cycles),
        (4, "lacks strong independence", claims.independence == independence_of(report.reasons) == "strong"),
        (4, "has legacy workspace isolation", claims.workspace_isolation != "legacy"),
    ]
    for level, lack, met in needs:
        if not met and level <= (report.claimed_level or 0):
            yield f"report.conformance_level is {report.claimed_level}, but the report {lack}."
