"""Shadow Reports, as the spec's schema has them."""

from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from ...errors import Reason
from ..records import View
from . import score, tally
from .conformance import SEAL_BROKEN
from .events import CATEGORIES
from .feedback import explanation
from .records import all_suites, plain_hash
from .shards import latest_results
from .state import CaseResult, Counts, ExecutionResults, ImportedReport, Player, Shadow, Suite
from .verdict import ShadowStatus, not_executed

Report = dict[str, Any]
SPEC_VERSION = "2.0.0"
_REVEALS = {"failure_messages": "message", "assertions": "assertion"}


def of_results(results: ExecutionResults, why_not_executed: str | None) -> Report:
    """Of test results alone, which say nothing of provenance."""
    why = why_not_executed or (None if results.sealed else "the suite is empty")
    return _report(results, _advisory([not_executed(why)]) if why else {})


def of_run(view: View, run: str, shadow: Shadow, verdict: ShadowStatus) -> Report:
    """Of the run's latest execution."""
    assert shadow.latest is not None
    authors = shadow.cast.seal_authors
    known = [
        player for player in (shadow.implementer, *shadow.cast.implementers) if player and player.families
    ]
    isolation = "legacy" if shadow.legacy else None if "not_strict" in shadow.lapses else "strict"
    provenance = {
        "id": run,
        "timestamp": shadow.latest.recorded_at,
        "conformance_level": verdict.conformance_level or None,
        **_parties(known[0] if known else shadow.implementer, [f for a in authors for f in a.families]),
        "seal_author_models": list(dict.fromkeys(a.model for a in authors if a.model)) or None,
        "sealed_hash": _sealed_hash(all_suites(view, run, shadow)),
        "workspace_isolation": isolation if shadow.initial or shadow.legacy else None,
        "revision": verdict.revision,
        "observed": verdict.observed,
        "control": verdict.control,
        "control_note": verdict.control_note,
        "sandboxed": verdict.sandboxed or None,
    }
    report = _report(latest_results(view, run, shadow), provenance | _standing(verdict))
    limits = {"max_cycles": shadow.max_cycles or None, "max_reveal": _REVEALS.get(shadow.max_reveal or "")}
    return report | _hardening(verdict, limits)


def of_import(
    run: str, imported: ImportedReport, verdict: ShadowStatus, failures: Sequence[CaseResult]
) -> Report:
    """What holds of a report made elsewhere. It has earned no conformance level, so it states none."""
    provenance = {
        "id": run,
        "claimed_conformance_level": imported.claimed_level,
        **_parties(imported.implementer, imported.seal_families),
    }
    report = _report(ExecutionResults(tuple(failures)), provenance | _standing(verdict), imported.counts)
    return report | _hardening(verdict, {})


def _report(results: ExecutionResults, claims: dict[str, Any], counts: Counts | None = None) -> Report:
    counts = counts or tally.count(results.sealed)
    report: Report = {
        "shadow_score_spec_version": SPEC_VERSION,
        "report": {"shadow_score": score.shown(counts), "level": score.level(counts), **_given(claims)},
        "sealed_tests": _totals(counts),
        "failures": [_failure(result) for result in results.sealed if result.status != "passed"],
    }
    if results.open is not None:
        sealed, opened = (Counter(test.category for test in part) for part in (results.sealed, results.open))
        report["open_tests"] = _totals(tally.count(results.open))
        report["coverage_comparison"] = {
            kind: {"sealed": sealed[kind], "open": opened[kind], "delta": sealed[kind] - opened[kind]}
            for kind in CATEGORIES
        }
    return report


def _totals(counts: Counts) -> dict[str, int]:
    return {"total": counts.tests, "passed": counts.tests - counts.failed, "failed": counts.failed}


def _failure(result: CaseResult) -> dict[str, str]:
    return {
        "test_name": result.name,
        "category": result.category or "unknown",
        "expected": result.expected,
        "actual": result.actual,
        "message": explanation(result),
    }


def _parties(implementer: Player | None, seal_families: Sequence[str]) -> dict[str, Any]:
    return {
        "implementer_model": implementer and implementer.model,
        "implementer_family": (implementer and ",".join(implementer.families)) or None,
        "seal_author_families": list(dict.fromkeys(seal_families)) or None,
    }


def _standing(verdict: ShadowStatus) -> dict[str, Any]:
    codes = {reason.code for reason in verdict.advisory_reasons}
    return {
        "independence": None if verdict.independence == "unknown" else verdict.independence,
        "spec_ambiguity": verdict.spec_ambiguity,
        "seal_broken": SEAL_BROKEN in codes,
        "spec_truncated": "shadow.spec_truncated" in codes,
        "stale": verdict.stale,
        **_advisory(verdict.advisory_reasons),
        "disclosures": [_spelled(reason) for reason in verdict.disclosures] or None,
        "warnings": [_spelled(reason) for reason in verdict.warnings] or None,
    }


def _advisory(reasons: Sequence[Reason]) -> dict[str, Any]:
    return {"advisory": bool(reasons), "advisory_reason": " ".join(map(_spelled, reasons)) or None}


def _hardening(verdict: ShadowStatus, limits: dict[str, Any]) -> Report:
    if verdict.initial_shadow_score is None:
        return {}
    progress = {
        "cycles_completed": verdict.cycles_completed,
        "initial_shadow_score": verdict.initial_shadow_score,
        "final_shadow_score": verdict.shadow_score,
        "hardening_velocity": verdict.hardening_velocity,
    }
    return {"hardening": _given(progress | limits)}


def _sealed_hash(suites: Sequence[Suite]) -> str | None:
    """Of several suites, it is the hash of their hashes, in the order of their names."""
    if len(suites) < 2:
        return suites[0].hash if suites else None
    lines = "".join(f"{plain_hash(s.hash)}\n" for s in sorted(suites, key=lambda suite: suite.name))
    return f"sha256:{sha256(lines.encode()).hexdigest()}"


def _spelled(reason: Reason) -> str:
    return f"{reason.code}: {reason.message}"


def _given(members: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in members.items() if value is not None}
