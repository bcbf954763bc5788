"""The ledger as a source of the gate's facts."""

from collections.abc import Iterable

from msgspec import field
from msgspec.structs import replace

from ...projections.gate.facts import CheckRun, Cover, Facts, RunFacts
from ...projections.gate.gather import approvals, as_outsider, marked, run_facts, standing_findings
from ...projections.gate.judge import Gate, judge
from ...projections.gate.request import GateRequest, Part
from ...projections.history import in_batches
from ...projections.loops.checks import required
from ...projections.loops.records import LOOPS, TRIALS
from ...projections.policy.changes import Change
from ...projections.policy.model import NO_POLICY, Policy
from ...projections.records import Record
from ...projections.runs import existing, run_names, the_one
from ..history import StoredHistory
from .runs import redaction_notes


class PostedTerms(Record, frozen=True, forbid_unknown_fields=True):
    """What a caller of the service brings: a policy of its own, and what it saw in git."""

    policy: Policy | None = None
    change: Change | None = None
    checks: dict[str, int] | None = None
    """The exit codes of the required checks, where the caller ran them."""
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()


class KnownCovers(Record, frozen=True):
    """What may cover a change, as an agent may know it."""

    covers: tuple[Cover, ...] = ()
    outputs: dict[str, int] = field(default_factory=dict)
    """The position of each of those runs' last output."""
    has_findings: bool = False
    """One stands against the change."""
    has_failed_check: bool = False
    """A required one has failed on its tree, and has not passed there since."""
    settled: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By run, the concerns of its checks that were settled."""


def gate(
    history: StoredHistory,
    run: str | None = None,
    max_shadow: float | None = None,
    min_conformance: int | None = None,
    strict: bool = False,
    only: Part | None = None,
    revision: str | None = None,
    terms: PostedTerms | None = None,
) -> Gate:
    """Whether the claims of a run, or of the only one, are proven. A POST may bring its own policy."""
    terms = terms or PostedTerms()
    checks = {name: CheckRun(exit_code) for name, exit_code in (terms.checks or {}).items()}
    request = GateRequest(
        terms.policy,
        terms.change,
        "run" if checks else "recorded",
        revision,
        only,
        max_shadow,
        min_conformance,
        strict,
        terms.allow,
        terms.deny,
    )
    return judge(request, replace(facts(history, request, run), checks=checks or None))


def facts(
    history: StoredHistory, request: GateRequest, run: str | None = None, marks: tuple[str, ...] = ()
) -> Facts:
    """Those of a run, or of the only one. With a change and no run, those of every run of that change.

    The reviews that are filed under `marks` come with them.
    """
    if run is None and request.change:
        runs = _runs_of(history, request.change) or [""]
    else:
        runs = [the_one(run_names(history), "be judged") if run is None else run]
        existing(history, runs[0])

    def of(names: Iterable[str]) -> tuple[RunFacts, ...]:
        return tuple(run_facts(history, it, request, notes=redaction_notes(history, it)) for it in names)

    found = marked(history, marks)
    # By rows, which show a token that is confined to some runs only those.
    earlier = (
        str(run)
        for where in in_batches("run", {*found.runs} - {*runs})
        for (run,) in history.rows(LOOPS, ["run"], where)
    )
    return Facts(
        of(runs),
        named=run is not None,
        earlier=of([*earlier]),
        covers=approvals(history, request.policy or NO_POLICY, found.approved),
    )


def reviews(
    history: StoredHistory, policy: Policy, change: Change, marks: tuple[str, ...] = ()
) -> KnownCovers:
    """The reviews of a change, and those that are filed under `marks`."""
    request = GateRequest(policy, change, checks="ignored")
    found = facts(history, request, marks=marks)
    covers = tuple(replace(cover, reason="") for cover in found.all_covers())
    loops = {cover.by: history.get(LOOPS, cover.by) for cover in covers if cover.kind == "run"}
    return KnownCovers(
        covers,
        {run: loop.round.output_seq for run, loop in loops.items() if loop and loop.round},
        any(standing_findings(history, request)),
        any(required.contested(as_outsider(history, request))),
        {it.run: it.settled for it in (*found.runs, *found.earlier) if it.run in loops},
    )


def _runs_of(history: StoredHistory, change: Change) -> list[str]:
    """Those that output this tree or change, and then those that only checked it, each with the latest first.

    Failing any, it is the latest run from the same base, whose verdict says what has changed since.
    """
    output = {
        str(run)
        for where in ({"revision": change.tree}, {"change_id": change.id})
        for (run,) in history.rows(LOOPS, ["run"], where)
    }
    checked = {str(run) for (run,) in history.rows(TRIALS, ["run"], {"revision": change.tree})}
    if found := output | checked:
        return sorted(found, key=lambda run: (run not in output, -existing(history, run).last_seq))
    latest = history.latest_run() or ""
    loop = history.get(LOOPS, latest)
    return [latest] if loop and loop.checkout.base == change.base and not loop.route.abandoned else []
