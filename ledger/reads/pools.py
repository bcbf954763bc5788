"""A verifier's record in the ledger, as the live evidence of a verifier pool.

Reliability is alpha / (alpha + beta). Alpha is 1 plus the verifier's approvals that held, and beta is 1 plus
its misses. Approvals come from the loops whose label `domain` is the pool's, and whose evaluator has the
verifier's id as its id or model. They also come from that domain's plans, where the verifier ran, the work
succeeded and escapes were measured. Those older than `reliability_max_age_days`, 90 by default, are left out.
Only entries recorded by the pool's time count, so later outcomes never change a pool.
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any

from ...errors import UsageError
from ...formats import dates, times
from ...projections.plans.digests import short_time
from ...projections.stats import approvals
from ..history import StoredHistory

_MOST_CITED = 200
_DAY = 86_400 * 10**6


@dataclass(frozen=True, slots=True)
class TrackRecords:
    """By verifier id, the fields of `reliability` that history gives. `size` and `head` name that history."""

    captured_at: str
    size: int
    head: str | None
    verifiers: dict[str, dict[str, Any]]


def track_records(
    history: StoredHistory,
    verifiers: list[str],
    domain: str,
    max_age_days: int,
    captured_at: str | None = None,
) -> TrackRecords:
    """Each verifier's approvals that were put to the test, from what was recorded by `captured_at`."""
    now = times.spell(datetime.now(UTC))
    try:
        moment = now if captured_at is None else dates.bound(captured_at)
    except ValueError as error:
        raise UsageError(f"captured_at: {error}") from None
    if moment > now:
        raise UsageError(
            f"captured_at is {moment}, which is yet to come, so later outcomes could change the pool"
        )
    past = history.as_of(moment)
    entry = cache(past.entry)
    oldest = times.to_micros(moment) - max_age_days * _DAY

    def is_recent(approval: approvals.ScoredApproval) -> bool:
        first = entry(approval.entries[0])
        return times.to_micros(first.occurred_at or first.recorded_at) >= oldest

    found: dict[str, list[approvals.ScoredApproval]] = {name: [] for name in verifiers}
    for approval in approvals.in_domain(past, domain):
        for name in approval.names & found.keys():
            found[name] += [approval] if is_recent(approval) else []

    def reliability(own: list[approvals.ScoredApproval]) -> dict[str, Any]:
        held, cited = sum(one.held for one in own), sorted({seq for one in own for seq in one.entries})
        return {
            "basis": "live_outcomes" if own else "unknown",
            "alpha": 1 + held,
            "beta": 1 + len(own) - held,
            "sample_count": len(own),
            "domain": domain,
            "observed_at": short_time(entry(cited[-1]).recorded_at) if own else None,
            "source_refs": [f"evidence-ledger:{seq}:{entry(seq).hash[:16]}" for seq in cited[-_MOST_CITED:]],
        }

    head = entry(past.size).hash if past.size else None
    return TrackRecords(
        short_time(moment), past.size, head, {name: reliability(own) for name, own in found.items()}
    )
