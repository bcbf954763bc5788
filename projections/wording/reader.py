"""Makes the reading of an output, an evaluation or a route."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ..loops.blanks import is_blank
from ..loops.findings.resolutions import NOTES, entries_of
from . import objections, stance, verdicts
from .reading import Reading, ResultReading
from .results import Results, affords_plain, is_plain_pass

if TYPE_CHECKING:
    from ..loops.events import (
        Acceptance,
        Check,
        EvaluatorFindings,
        FindingList,
        GeneratorOutput,
        RouteSelected,
    )

Contradiction = Callable[["Check", Results], ResultReading | None]

_DONE = ("complete", "completed", "done")
_STATES = ("status", "resolved", "fixed")
_PASSED = ResultReading("passed")


def of_output(output: GeneratorOutput) -> Reading:
    checks = of_checks(output.checks)
    return replace(checks, declares_done=True) if declares_done(output) else checks


def of_evaluation(evaluation: EvaluatorFindings) -> Reading:
    return of_words(evaluation, approves=verdicts.approves(evaluation.__pydantic_extra__ or {}))


def of_words(evaluation: EvaluatorFindings, *, approves: bool = False) -> Reading:
    """Unless it `approves`, all its prose is searched. That is how rules 2 read every evaluation."""
    lists = vars(evaluation.findings)
    empty = tuple([name for name, listed in lists.items() if listed and says_none(listed)])
    has_serious = any(
        listed for name, listed in lists.items() if name != "residual_risk" and name not in empty
    )
    rejection, others = objections.find(evaluation, has_serious=has_serious, approves=approves)
    return replace(
        of_checks(evaluation.checks),
        approves=approves,
        empty=empty,
        rejection=rejection,
        objections=tuple(others),
        resolves=tuple(resolving(evaluation.resolved)) if evaluation.resolved is not None else (),
    )


def of_route(route: RouteSelected, reader: type[Results] = Results) -> Reading:
    if not (said := [entry.result for entry in route.acceptance if not isinstance(entry, str)]):
        return Reading((_PASSED,) * len(route.acceptance))
    results = reader(said)
    return Reading(tuple([_criterion(entry, results) for entry in route.acceptance]))


def of_checks(
    checks: list[str | Check],
    reader: type[Results] = Results,
    contradiction: Contradiction = objections.contradiction,
) -> Reading:
    if reader is Results and affords_plain(len(checks)) and all(map(_plainly_passed, checks)):
        return Reading((_PASSED,) * len(checks))
    results = reader([check if isinstance(check, str) else check.result for check in checks])
    return Reading(tuple([_check(check, results, contradiction) for check in checks]), too_many=results.spent)


def declares_done(output: GeneratorOutput) -> bool:
    status = (output.__pydantic_extra__ or {}).get("status")
    return isinstance(status, str) and status.strip().lower() in _DONE


def _plainly_passed(check: str | Check) -> bool:
    return not (isinstance(check, str) or check.exit_code or check.__pydantic_extra__) and is_plain_pass(
        check.result
    )


def _check(check: str | Check, results: Results, contradiction: Contradiction) -> ResultReading:
    if isinstance(check, str):
        return ResultReading(results.read_bare(check) if check.strip() else "failed")
    doubt = contradiction(check, results) if check.__pydantic_extra__ else None
    if doubt and doubt.verdict == "failed":
        return doubt
    verdict = results.read(check.result, check.exit_code)
    return doubt if doubt and verdict == "passed" else ResultReading(verdict)


def _criterion(entry: str | Acceptance, results: Results) -> ResultReading:
    """A criterion that is listed counts as met, unless it says otherwise."""
    if isinstance(entry, str):
        return ResultReading("passed")
    if entry.met is False:
        return ResultReading("failed")
    return ResultReading("passed" if entry.result is None else results.read(entry.result))


def says_none(listed: FindingList) -> bool:
    """A lone "None" is no finding, unless it has other keys that say something."""
    if len(listed) != 1:
        return False
    if isinstance(finding := listed[0], str):
        return stance.is_nothing(finding)
    return stance.is_nothing(finding.summary) and is_blank(finding.__pydantic_extra__)


def resolving(resolved: Any) -> Iterator[int]:
    """An object that may say that its finding still holds resolves nothing."""
    for position, entry in enumerate(entries_of(resolved)):
        if isinstance(entry, str) or (isinstance(entry, dict) and _agrees(entry)):
            yield position


def _agrees(entry: dict[str, Any]) -> bool:
    return (
        isinstance(entry.get("id"), str)
        and entry.keys() <= {"id", *NOTES, *_STATES}
        and all(stance.is_settled(entry[key]) for key in _STATES if key in entry)
        and not any(stance.upholds(entry[key]) for key in NOTES if isinstance(entry.get(key), str))
    )
