"""Each verifier of a pool as AVE-core sees it, and the criteria that order portfolios.

Fractions are held as whole billionths. Sums of floats depend on the order of their terms and on the
version of Python, and a selection may depend on neither.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from ....formats import times
from ....formats.unicode import lower

if TYPE_CHECKING:
    from ..inputs import PoolVerifier, Reliability, VerifierPool

UNIT = 10**9
CRITERIA = (
    "correlation signals",
    "verifiers with live evidence",
    "live samples",
    "mean reliability",
    "review units",
    "queue load",
)
"""In order of precedence. Family count comes before them, and is the same for all viable portfolios."""
TIE_BREAK = "verifier ids"
_DAY = 86_400 * 10**6


@dataclass(frozen=True, slots=True)
class Verifier:
    id: str
    family: str
    validators: frozenset[str]
    barred: str | None
    """Why it cannot be selected."""
    neutral: str | None
    """Why its reliability carries no weight."""
    correlation: int
    samples: int
    reliability: int
    uncertainty: int
    review_units: int
    queue_load: int
    breaches: int

    @property
    def costs(self) -> tuple[int, ...]:
        """What it adds to each of `CRITERIA`, signed so that less is better."""
        live = self.neutral is None
        return self.correlation, -live, -self.samples, -self.reliability, self.review_units, self.queue_load


def assess(pool: VerifierPool) -> list[Verifier]:
    """Sorted by id."""
    return [_assess(pool, one) for one in sorted(pool.verifier_candidates, key=lambda one: one.id)]


def portfolio_id(members: Sequence[Verifier]) -> str:
    return "portfolio:" + "+".join(sorted(member.id for member in members))


def metrics(members: Sequence[Verifier]) -> dict[str, Any]:
    return {
        "verifier_count": len(members),
        "family_count": len({member.family for member in members}),
        "live_supported_count": sum(member.neutral is None for member in members),
        "live_sample_count": sum(member.samples for member in members),
        "mean_reliability": mean([member.reliability for member in members]),
        "correlation_penalty": sum(member.correlation for member in members),
        "review_units": sum(member.review_units for member in members) / UNIT,
        "queue_load": sum(member.queue_load for member in members) / UNIT,
        "probe_breach_count": sum(member.breaches for member in members),
    }


def mean(billionths: Sequence[int]) -> float:
    return round(Fraction(sum(billionths), len(billionths))) / UNIT


def deciding(one: Sequence[Verifier], other: Sequence[Verifier]) -> str:
    """The first criterion on which two portfolios of one size differ."""
    for place, criterion in enumerate(CRITERIA):
        if sum(member.costs[place] for member in one) != sum(member.costs[place] for member in other):
            return criterion
    return TIE_BREAK


def _assess(pool: VerifierPool, verifier: PoolVerifier) -> Verifier:
    evidence = verifier.reliability
    neutral = _why_neutral(pool, evidence)
    samples = 0 if neutral else evidence.sample_count
    alpha, beta = map(Fraction, (1, 1) if neutral else (evidence.alpha, evidence.beta))
    return Verifier(
        id=verifier.id,
        family=_fold(verifier.family),
        validators=frozenset(verifier.supported_validator_ids),
        barred=_why_barred(pool, verifier),
        neutral=neutral,
        correlation=verifier.independence.shared_model_family + verifier.independence.shared_runtime,
        samples=samples,
        reliability=_billionths(alpha / (alpha + beta)),
        uncertainty=_billionths(1 / math.sqrt(samples + 1)),
        review_units=_billionths(verifier.review_units),
        queue_load=_billionths(verifier.queue_load),
        breaches=evidence.known_bad_probe_breaches,
    )


def _why_barred(pool: VerifierPool, verifier: PoolVerifier) -> str | None:
    causes = {
        "not available": not verifier.available,
        "not independent of the worker": not verifier.independence.independent_from_worker,
        "is the worker": _fold(verifier.id) == _fold(pool.worker_id),
        "breached a known-bad probe": verifier.reliability.known_bad_probe_breaches > 0,
    }
    return ", ".join(cause for cause, holds in causes.items() if holds) or None


def _why_neutral(pool: VerifierPool, evidence: Reliability) -> str | None:
    if evidence.basis != "live_outcomes":
        return f"its basis is {evidence.basis}"
    if evidence.domain != pool.task_domain:
        return "it is from another domain"
    if evidence.shift_warning:
        return "it has a shift warning"
    if evidence.sample_count == 0:
        return "it has no samples"
    if evidence.observed_at is None:
        return "it has no date"
    age = times.to_micros(pool.captured_at) - times.to_micros(evidence.observed_at)
    if age < 0:
        return "it is dated after the pool"
    return "it is stale" if age > pool.reliability_max_age_days * _DAY else None


def _billionths(value: float | Fraction) -> int:
    return round(Fraction(value) * UNIT)


def _fold(name: str) -> str:
    return lower(name.strip(), fold=True)
