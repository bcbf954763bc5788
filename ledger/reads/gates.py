"""The gate, under terms that the caller brings."""

from ...projections.gate import judge as gates
from ...projections.gate.judge import Claimed, Gate
from ...projections.gate.request import Terms
from ...projections.loops.records import LOOPS, TRIALS
from ...projections.policy.changes import Change
from ...projections.runs import existing, run_names, the_one
from ..history import StoredHistory
from .runs import with_redactions


def gate_under(
    history: StoredHistory,
    terms: Terms,
    run: str | None = None,
    max_shadow: float | None = None,
    min_conformance: int | None = None,
    strict: bool = False,
    only: Claimed | None = None,
    revision: str | None = None,
) -> Gate:
    """The gate under the caller's policy. With a change and no run, any run of that change may prove it."""
    gates.check_options(max_shadow, min_conformance, only, terms)
    if run is None and terms.change:
        candidates = _runs_of(history, terms.change) or [""]
    else:
        candidates = [the_one(run_names(history), "be judged") if run is None else run]
        existing(history, candidates[0])
    verdicts = []
    for each in candidates:
        verdict = gates.judge(
            history,
            each,
            max_shadow=max_shadow,
            min_conformance=min_conformance,
            strict=strict,
            only=only,
            revision=revision,
            terms=terms,
        )
        if verdict.passed:
            return with_redactions(history, verdict)
        verdicts.append(verdict)
    return with_redactions(history, verdicts[0])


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
    return [latest] if loop and loop.base == change.base and not loop.abandoned else []
