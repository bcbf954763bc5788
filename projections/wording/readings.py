"""Reduces what agents said to the little that the rules need."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from ...errors import Reason
from ..loops.records import Claim, OpenFindings, Verdict
from ..released import objections_rules1
from . import objections
from .results import Results
from .stance import is_nothing

if TYPE_CHECKING:
    from ..loops.events import Acceptance, Check, EvaluatorFindings, ReportedFinding

_MAX_QUOTED = 300
_TOO_MANY = 'too many results to read. Give each as "pass" or "fail", with its details under another key'


class Review(Struct, frozen=True):
    """An evaluation as the rules take it. A plain rejection is among the blocking findings."""

    findings: OpenFindings
    claims: tuple[Claim, ...]
    objections: tuple[str, ...] = ()
    """What else the reviewer seems to hold against the work."""
    warning: Reason | None = None
    """For objections, where the findings alone would let the loop complete."""


def is_blank(value: Any) -> bool:
    """Whether a JSON value has no words in it at all."""
    if isinstance(value, str):
        return not value.strip()
    if isinstance(value, dict):
        return all(map(is_blank, value.values()))
    return all(map(is_blank, value)) if isinstance(value, list) else True


def same_name(name: str) -> str:
    """Names and findings that differ only in case or spacing are the same."""
    return " ".join(name.casefold().split())


def review(evaluation: EvaluatorFindings, rules: int) -> Review:
    lists = evaluation.findings
    found = OpenFindings(
        _summaries(lists.blocking, rules),
        _summaries(lists.important, rules),
        _summaries(lists.missing_evidence, rules),
        _summaries(lists.residual_risk, rules),
    )
    checks = claims("evaluator", evaluation.checks, rules)
    if rules == 1:
        return Review(found, checks, (), objections_rules1.unread(evaluation))
    has_serious = bool(found.blocking or found.important or found.missing_evidence)
    held = objections.find(evaluation, verdicts=not has_serious)
    if not has_serious:
        if held and held[0].rejection:
            found = replace(found, blocking=(f"The evaluator rejects the work: {held[0].said}",))
        elif held:
            said = tuple(objection.said for objection in held)
            message = f"the evaluator lists no serious finding, but seems to object: {'; '.join(said[:3])}."
            advice = "Only `findings` counts: have it list them there."
            return Review(found, checks, said, Reason("loop.objection_unread", f"{message} {advice}"))
        elif failed := next((claim for claim in checks if claim.verdict == "failed"), None):
            # With no finding to stand for it, it would be gone at the next review.
            return Review(
                found, checks, (f"the evaluator's check failed: {failed.name} {failed.said}".strip(),)
            )
    return Review(found, checks, tuple(objection.said for objection in held if not objection.is_verdict))


def claims(by: Literal["generator", "evaluator"], checks: list[str | Check], rules: int) -> tuple[Claim, ...]:
    results = Results(rules, [check if isinstance(check, str) else check.result for check in checks])
    found = []
    for check in checks:
        if isinstance(check, str):
            if check.strip():
                found.append(Claim(by, check, results.read_bare(check)))
        elif claim := _claim(by, check, results):
            found.append(claim)
    if results.spent:
        found.append(Claim(by, "the checks", "failed", _TOO_MANY))
    return tuple(found)


def acceptance_verdicts(entries: list[str | Acceptance], rules: int) -> list[Verdict]:
    """A criterion that is listed counts as met, unless it says otherwise."""
    if not entries:
        return []
    results = Results(rules, (entry.result for entry in entries if not isinstance(entry, str)))
    return ["passed" if isinstance(entry, str) else _criterion(entry, results) for entry in entries]


def acceptance_is_blank(entries: list[str | Acceptance]) -> bool:
    return all(is_blank(entry if isinstance(entry, str) else entry.__pydantic_extra__) for entry in entries)


def _criterion(entry: Acceptance, results: Results) -> Verdict:
    if entry.met is False:
        return "failed"
    return "passed" if entry.result is None else results.read(entry.result)


def _claim(by: Literal["generator", "evaluator"], check: Check, results: Results) -> Claim | None:
    doubt = _contradiction(check, results) if check.__pydantic_extra__ else None
    if doubt and doubt[0] == "failed":
        return Claim(by, check.name, *doubt)
    if (verdict := results.read(check.result, check.exit_code)) == "passed":
        return Claim(by, check.name, *doubt) if doubt else Claim(by, check.name, verdict)
    if check.name.strip() or check.exit_code or check.result not in ("", None):
        said = f"exit code {check.exit_code}" if check.exit_code else _spelled(check.result)
        return Claim(by, check.name, verdict, said)
    return None


def _contradiction(check: Check, results: Results) -> tuple[Verdict, str] | None:
    if results.rules > 1:
        return objections.contradiction(check, results)
    said = objections_rules1.contradiction(check)
    return ("failed", said) if said else None


def _summaries(findings: list[str | ReportedFinding], rules: int) -> tuple[str, ...]:
    """A lone "None" is no finding, unless it has other keys that say something."""
    if not findings:
        return ()
    summaries = tuple(finding if isinstance(finding, str) else finding.summary for finding in findings)
    if rules > 1 and len(findings) == 1 and is_nothing(summaries[0]):
        return () if isinstance(findings[0], str) or is_blank(findings[0].__pydantic_extra__) else summaries
    return summaries


def _spelled(result: str | bool | None) -> str:
    return "false" if result is False else str(result or "").strip()[:_MAX_QUOTED] or "no result"
