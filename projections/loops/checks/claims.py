"""The checks that an agent says it made."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from ...quoting import cut
from ...wording.reading import Reading, ResultReading, member
from ..case import Case
from ..records import Claim

if TYPE_CHECKING:
    from ..events import Check

_MAX_QUOTED = 300
_TOO_MANY = 'too many results to read. Give each as "pass" or "fail", with its details under another key'


def made(
    by: Literal["generator", "evaluator"], checks: list[str | Check], reading: Reading
) -> tuple[Claim, ...]:
    """A check that says nothing at all is left out."""
    claims: list[Claim] = []
    for check, result in zip(checks, reading.results, strict=True):
        if isinstance(check, str):
            claims += [Claim(by, check, result.verdict)] if check.strip() else ()
        elif result.key is None and result.verdict == "passed":  # so it says something, and needs no reason
            claims.append(Claim(by, check.name, "passed"))
        elif result.key is not None or _says_something(check):
            claims.append(Claim(by, check.name, result.verdict, _said(check, result)))
    if reading.too_many:
        claims.append(Claim(by, "the checks", "failed", _TOO_MANY))
    return tuple(claims)


def of_round(case: Case) -> list[Claim]:
    """The claims of the last output and its evaluations."""
    own = case.loop.round.claims if case.loop.round else ()
    return [*own, *(claim for evaluation in case.evaluations for claim in evaluation.claims)]


def described(claim: Claim) -> str:
    return f"{claim.name}: {claim.said}" if claim.said else claim.name


def _says_something(check: Check) -> bool:
    return bool(check.name.strip()) or check.result not in ("", None) or check.exit_code is not None


def _said(check: Check, result: ResultReading) -> str:
    """Why it did not pass."""
    if result.key is not None:
        return member(result.key, (check.__pydantic_extra__ or {}).get(result.key))
    if check.exit_code:
        return f"exit code {check.exit_code}"
    if check.result is False:
        return "false"
    return cut(str(check.result or "").strip(), _MAX_QUOTED) or "no result"
