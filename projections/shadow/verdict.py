"""What follows from one run's record alone."""

from dataclasses import dataclass

from ...errors import Reason
from ...formats.figures import counted
from . import conformance, independence, score
from .ambiguity import ratio, unmeasured
from .independence import ESCALATED, UNKNOWN, WEAK
from .score import Level
from .state import Control, Counts, ImportedReport, Separation, Shadow

NOT_EXECUTED = "shadow.suite_not_executed"
EXHAUSTED = "shadow.cycles_exhausted"
CONTROL_FAILED = Reason(
    "shadow.control_failed",
    "sealed tests passed even when they were altered to fail, so their passes show nothing. Look in the "
    "commit for settings or files that skip, replace or overrule them, or validate with --runner.",
)
UNSOUND = {conformance.SEAL_BROKEN, NOT_EXECUTED, CONTROL_FAILED.code}
"""The advisory reasons that are about how the tests ran."""
ASK_A_PERSON = "Escalate to a person, who decides whether the code, the tests or the specification is wrong."
_NO_ROLES = Reason(
    UNKNOWN, "no roles are declared, so the tests and the code may be of one family. Declare the roles."
)


@dataclass(frozen=True, slots=True)
class ShadowStatus:
    """The verdict on a run's sealed tests. The score is None until there is a test to count."""

    shadow_score: float | None
    level: Level | None
    advisory: bool
    advisory_reasons: tuple[Reason, ...]
    disclosures: tuple[Reason, ...]
    warnings: tuple[Reason, ...]
    stale: bool
    independence: Separation
    conformance_level: int
    """Earned by the history, from 0 to 4."""
    next_level_lacks: tuple[str, ...]
    claimed_conformance_level: int | None
    """What an imported report says of itself."""
    initial_shadow_score: float | None
    cycles_completed: int
    hardening_velocity: float
    spec_ambiguity: float | None
    tests: int
    failed: int
    observed: bool
    """`shadow validate` ran the tests. Otherwise their results are claimed."""
    revision: str | None
    control: Control | None = None
    """None where the results were claimed, or no test passed."""
    control_note: str | None = None
    """Why a `partial` control did not show that every passing test could have failed."""
    sandboxed: bool = False
    interpreter: str | None = None
    """The program that `--runner` ran the tests with."""


def judge(shadow: Shadow) -> ShadowStatus:
    latest, report = shadow.latest, standing_report(shadow)
    counts = latest.counts if latest else report.counts if report else Counts(0, 0)
    final = score.shown(counts) if counts.tests else None
    initial = score.shown(shadow.initial.counts) if shadow.initial else None
    cycles, found = shadow.cycles, shadow.ambiguity
    ambiguity = ratio(found) if found else None
    if report:
        initial, cycles, ambiguity = report.initial_score, report.cycles, report.spec_ambiguity
    reasons = _advisory_reasons(shadow, report)
    level, lacks = conformance.earned(shadow)
    return ShadowStatus(
        shadow_score=final,
        level=score.level(counts) if counts.tests else None,
        advisory=bool(reasons),
        advisory_reasons=reasons,
        disclosures=tuple(_disclosures(shadow)),
        warnings=(*_warnings(shadow), *(report.falsehoods if report else ())),
        stale=_is_stale(shadow, report),
        independence=independence_of(reasons),
        conformance_level=level,
        next_level_lacks=lacks,
        claimed_conformance_level=report.claimed_level if report else None,
        initial_shadow_score=initial,
        cycles_completed=cycles,
        hardening_velocity=0.0
        if initial is None or final is None
        else score.velocity(initial, final, cycles),
        spec_ambiguity=ambiguity,
        tests=counts.tests,
        failed=counts.failed,
        observed=latest is not None and latest.observed,
        revision=latest.revision if latest else None,
        control=latest.control if latest else None,
        control_note=latest.control_note if latest else None,
        sandboxed=latest is not None and latest.sandboxed,
        interpreter=latest.interpreter if latest else None,
    )


def standing_report(shadow: Shadow) -> ImportedReport | None:
    """A report from elsewhere never displaces the run's own execution."""
    return None if shadow.latest else shadow.imported


def independence_of(reasons: tuple[Reason, ...]) -> Separation:
    codes = {reason.code for reason in reasons}
    return "weak" if codes & {WEAK, ESCALATED} else "unknown" if UNKNOWN in codes else "strong"


def not_executed(why: str) -> Reason:
    return Reason(
        NOT_EXECUTED, f"the sealed tests did not all run: {why}. Mend that, and execute them again."
    )


def _advisory_reasons(shadow: Shadow, report: ImportedReport | None) -> tuple[Reason, ...]:
    reasons = [*independence.violations(shadow.cast), *shadow.marks]
    if report:
        reasons += report.reasons
    elif not shadow.roles_declared:
        reasons.append(_NO_ROLES)
    if shadow.latest and shadow.latest.control == "failed":
        reasons.append(CONTROL_FAILED)
    elif shadow.latest and shadow.latest.not_executed:
        reasons.append(not_executed(shadow.latest.not_executed))
    return tuple(dict.fromkeys(reasons))


def _disclosures(shadow: Shadow) -> list[Reason]:
    found, latest = independence.disclosures(shadow.cast), shadow.latest
    found += unmeasured(shadow.ambiguity) if shadow.ambiguity else []
    if latest and latest.was_last and latest.ran and latest.counts.failed:
        found.append(Reason("shadow.needs_person", f"tests still fail, and no cycle is left. {ASK_A_PERSON}"))
    if latest and (skipped := latest.unscored.skipped_on_base):
        message = (
            f"the score leaves out {counted(skipped, 'test')} that the seal's commit does not run either."
        )
        found.append(Reason("shadow.skipped_on_base", message))
    return found


def _is_stale(shadow: Shadow, report: ImportedReport | None) -> bool:
    if shadow.latest and shadow.latest.revision and shadow.output_revision:
        return shadow.latest.revision != shadow.output_revision
    scored = shadow.latest or report
    return scored is not None and shadow.output_seq > scored.seq


def _warnings(shadow: Shadow) -> list[Reason]:
    found = independence.warnings(shadow.cast)
    if "unknown_role" in shadow.lapses:
        found += independence.unknown_advisers(shadow.cast)
    if shadow.unlisted.names:
        message = f"the seal of {shadow.unlisted} lists no tests, so a subset could pass for the whole."
        found.append(Reason("shadow.tests_unlisted", f"{message} List them when you seal."))
    if shadow.latest and shadow.latest.ran and (failures := shadow.latest.unscored.unlisted_failures):
        message = f"{counted(failures, 'test')} that the seal does not list failed, outside the score."
        found.append(
            Reason("shadow.unlisted_failure", f"{message} `show {shadow.latest.seq}` has the names.")
        )
    if shadow.max_cycles is not None and shadow.cycles >= shadow.max_cycles and "unhardened" in shadow.lapses:
        message = f"the code got more tries than its {shadow.max_cycles} hardening cycles allow."
        found.append(Reason(EXHAUSTED, f"{message} Its score and velocity are flattered."))
    if shadow.unassessed.names:
        message = f"the assessment of ambiguity has no assertion of {shadow.unassessed}. Assess it again."
        found.append(Reason("shadow.ambiguity_incomplete", message))
    return found
