"""Questions about sealed tests.

`feedback`, `shadow_run_for` and `match_seal` show only what an implementer may see. The others show more.
"""

from typing import Any

from ...errors import NotFound, UsageError
from ..history import History
from ..runs import existing, run_names, the_one
from . import feedback as disclosure
from . import seals
from . import status as scores
from .feedback import Feedback
from .records import SHADOW_SCORES, all_suites
from .seals import SealMatch
from .state import CaseResult, Shadow
from .status import ShadowStatus


def feedback(history: History, run: str | None = None) -> Feedback:
    """What the implementer may see of a run's sealed tests, or of the only run that has any."""
    run = the_one(_with_sealed_tests(history), "give feedback") if run is None else run
    return disclosure.feedback(history, run, _record(history, run))


def shadow_run_for(history: History, event_type: str) -> str:
    """The only run that could take this type of event. If none could, a refusal will say what is wrong."""
    records = {run: shadow for run, shadow in history.records(SHADOW_SCORES) if not _only_imported(shadow)}
    candidates = [run for run, shadow in records.items() if _awaits(shadow, event_type)]
    if not candidates or event_type == "roles.declared":
        taken = set(_with_sealed_tests(history))
        fresh = [run for run in run_names(history) if run not in taken]
        starts = event_type in ("roles.declared", "suite.sealed")
        candidates = (candidates + fresh if starts else []) or list(records) or fresh
    return the_one(candidates, "take this event")


def match_seal(history: History, run: str, digest: str, files: dict[str, str]) -> SealMatch:
    """The run's suite that a folder with these hashes is a copy of, and how the folder differs."""
    suites = all_suites(history, run, _record(history, run))
    if not suites:
        raise UsageError(f"the run {run!r} has no sealed suite. Seal one first, with `shadow seal`.")
    if found := seals.match(history, run, suites, digest, files):
        return found
    names = ", ".join(suite.name for suite in suites)
    advice = "Give the folder that `shadow seal` sealed."
    raise UsageError(f"the folder shares no file with the seal of {names}. {advice}")


def shadow_status(history: History, run: str) -> ShadowStatus:
    """The verdict on a run's sealed tests."""
    _record(history, run)
    verdict = scores.status(history, run)
    assert verdict is not None
    return verdict


def shadow_report(history: History, run: str | None = None) -> dict[str, Any]:
    """The Shadow Report of a run, or of the only run that has sealed tests."""
    from . import reports, tally
    from .events import CATEGORIES

    run = the_one(_with_sealed_tests(history), "be reported") if run is None else run
    shadow, verdict = _record(history, run), shadow_status(history, run)
    if shadow.latest:
        return reports.of_run(history, run, shadow, verdict)
    if shadow.imported is None:
        raise NotFound(f"the run {run!r} has no score yet. Execute its sealed tests first.")
    failures = []
    for failure in history.event(shadow.imported.seq).data.report.failures:
        category = failure.category if failure.category in CATEGORIES else None
        expected, actual, message = map(tally.text, (failure.expected, failure.actual, failure.message))
        failures.append(CaseResult("", failure.test_name, "failed", category, expected, actual, message))
    return reports.of_import(run, shadow.imported, verdict, failures)


def _record(history: History, run: str) -> Shadow:
    existing(history, run)
    if shadow := history.get(SHADOW_SCORES, run):
        return shadow
    raise NotFound(f"the run {run!r} has no sealed tests")


def _with_sealed_tests(history: History) -> list[str]:
    return [str(run) for (run,) in history.rows(SHADOW_SCORES, ("run",))]


def _only_imported(shadow: Shadow) -> bool:
    return shadow.imported is not None and not (shadow.latest or shadow.suites or shadow.roles_declared)


def _awaits(shadow: Shadow, event_type: str) -> bool:
    """Where nothing tells runs apart, all of them await the event, and the caller has to choose."""
    match event_type:
        case "roles.declared":
            return not shadow.roles_declared and shadow.latest is None
        case "suite.sealed" | "ambiguity.assessed":
            return shadow.latest is None
        case "hardening.started":
            return shadow.initial is not None
    return True
