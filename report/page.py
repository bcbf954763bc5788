"""The report: one HTML page that needs nothing outside itself."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from ..errors import LedgerError, NotFound, Refused, Tampered, needs_extra
from ..ledger.ledger import Day, Ledger, When, clerk_of, point, run_filter
from ..ledger.reads import stats
from ..ledger.reads.stats import Survey
from ..projections.stats import selection

_NONSENSE = (Tampered, NotFound, TypeError, ValueError, LookupError, AttributeError, ArithmeticError)


class ReportPage(NamedTuple):
    """`failure` is why the ledger did not pass its audit, which the page says at its top."""

    html: str
    failure: LedgerError | None


def render_report(
    ledger: Ledger,
    as_of: When = None,
    *,
    since: Day = None,
    until: Day = None,
    labels: Mapping[str, str] | None = None,
    status: str | None = None,
) -> str:
    """The report on a ledger, now or at a position or a time, as HTML. It filters as `Ledger.runs` does.

    It replays the whole log first. If that fails, the page says so, and nothing is raised.
    """
    return build(ledger, as_of, run_filter(since, until, labels, status)).html


def build(ledger: Ledger, as_of: When, only: Mapping[str, Any], **audit_options: Any) -> ReportPage:
    """`only` is a `run_filter`, and `audit_options` go to `Ledger.replay`."""
    with needs_extra("report", "The report"):
        from .layout import fill

    def survey(at: When) -> Survey:
        return clerk_of(ledger).read(stats.survey, as_of=point(at), **only)

    selection.span(only["since"], only["until"])  # a mistyped date is found out before a long replay
    is_past = as_of is not None
    try:
        audit = ledger.replay(**audit_options)
    except (Tampered, Refused) as failure:
        # A tampered ledger may hold anything, in any column. The verdict must be shown all the same.
        with suppress(*_NONSENSE):
            return ReportPage(fill(failure, survey(as_of), only, is_past=is_past), failure)
        return ReportPage(fill(failure, None, only, is_past=is_past), failure)
    # The figures never rest on an entry that arrived after the audit.
    if as_of is None or (found := survey(as_of)).size > audit.entries:
        found = survey(audit.entries)
    return ReportPage(fill(audit, found, only, is_past=is_past), None)
