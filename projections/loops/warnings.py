"""What leaves a verdict standing, but deserves a look. `--strict` fails on a warning, and not on a note."""

from collections.abc import Iterator

from ...errors import Reason
from ...formats.unicode import same_name
from ..policy import changes
from ..quoting import quoted
from ..records import compound_key
from . import completion, demands
from .case import Case, is_git_id
from .checks import claims, commands, required
from .findings.fates import JudgedFinding
from .records import OUTPUTS, NamedCheck

STALL = 3
_OBSTACLES_UNDER_A_POLICY = ("loop.finding_dropped", "loop.objection_unread")


def warnings(case: Case, observed: list[NamedCheck], found: list[JudgedFinding]) -> tuple[Reason, ...]:
    always = _always(case, observed)
    if not case.policy.is_set:
        return tuple(always)
    kept = (warning for warning in always if warning.code not in _OBSTACLES_UNDER_A_POLICY)
    return (*kept, *_under_a_policy(case, observed, found))


def notes(case: Case, observed: list[NamedCheck], found: list[JudgedFinding]) -> tuple[Reason, ...]:
    """Without a policy, they include what one would warn of, and some of what it would refuse."""
    noted = [*required.notes(case), *(case.loop.round.notes if case.loop.round else ())]
    if started := ", ".join(map(str, case.loop.reviews.unfinished)):
        message = (
            f"an evaluator started at entry {started} and has not answered, so what it found is unknown."
        )
        noted.append(Reason("loop.review_unfinished", message))
    unusual = (each for each in found if each.fate == "dismissed" and not each.finding.is_routine)
    if dismissed := [f"{each.id}: {each.finding.summary}" for each in unusual]:
        noted.append(
            Reason("loop.finding_dismissed", f"settled with no change to the code: {quoted(dismissed)}.")
        )
    if not case.policy.is_set:
        noted += _under_a_policy(case, observed, found)
        noted += demands.standing(case, [each for each in found if each.relation == "contested"])
    stale = [each.stale for each in case.evaluations]
    is_obstacle = (case.policy.is_set and all(stale)) or demands.outdated(case)
    if any(stale) and not is_obstacle:
        noted.append(Reason("loop.evaluation_stale", "an evaluator saw other code than the last output."))
    return tuple(noted)


def dropped_findings(case: Case) -> list[Reason]:
    """Serious findings of the round before that went away without having been fixed."""
    round_ = case.loop.round
    if round_ is None or round_.inherited is None or not round_.evaluations:
        return []
    before = completion.listed(case.evaluations_from(*round_.inherited))
    serious = (*before.blocking, *before.important)
    residual = {same_name(risk) for each in case.evaluations for risk in each.findings.residual_risk}
    if not round_.output_unchanged and residual.isdisjoint(map(same_name, serious)):
        return []
    now = completion.listed(case.evaluations)
    standing = {same_name(finding) for finding in (*now.blocking, *now.important)}
    gone = [finding for finding in serious if same_name(finding) not in standing]
    if demoted := [finding for finding in gone if same_name(finding) in residual]:
        message = f"came back as residual risk: {quoted(demoted)}."
    elif gone and round_.output_unchanged:
        message = f"gone although the output did not change: {quoted(gone)}."
    else:
        return []
    return [Reason("loop.finding_dropped", f"{message} Check that it was really resolved.")]


def _always(case: Case, observed: list[NamedCheck]) -> Iterator[Reason]:
    loop = case.loop
    yield from loop.warnings
    yield from loop.round.warnings if loop.round else ()
    yield from dropped_findings(case) if loop.awaiting == "route" else ()
    unclear = [claims.described(claim) for claim in claims.of_round(case) if claim.verdict == "unclear"]
    unclear += ["an acceptance result"] if loop.route.acceptance_unclear else []
    if unclear:
        message = f'neither a clear pass nor a failure: {quoted(unclear)}. Report "pass" or "fail".'
        yield Reason("loop.check_unclear", message)
    pinned = loop.policy.checks
    if changed := [check.name for check in observed if check.command_changed and check.name not in pinned]:
        message = f"ran as another command earlier in this run, so it may test less now: {quoted(changed)}."
        yield Reason("loop.check_unclear", f"{message} `log` shows each; only a new run clears this.")
    counted = (check for check in observed if not completion.is_excused(case, check))
    if stale := [check.name for check in counted if commands.is_stale(loop, check)]:
        message = f"ran on other code than the last output, and supports nothing: {quoted(stale)}."
        yield Reason("loop.check_stale", f"{message} Run it again.")


def of_checks(case: Case, observed: list[NamedCheck]) -> Iterator[Reason]:
    names = [check.name for check in observed]
    yield from commands.flaky(case, names)
    trials = (trial.latest for name in names if (trial := commands.trial_of(case, name)))
    if doubted := [f"{check.name}: {check.doubt}" for check in trials if check.doubt]:
        message = f"exited with 0, but its output says otherwise: {quoted(doubted)}."
        yield Reason("loop.check_unclear", f"{message} Make it fail when a test fails, or when none runs.")


def _under_a_policy(case: Case, observed: list[NamedCheck], found: list[JudgedFinding]) -> Iterator[Reason]:
    yield from of_checks(case, observed)
    if (round_ := case.loop.round) is None:
        return
    yield from _stalled(case, found)
    if round_.change_id == changes.EMPTY:
        yield Reason("loop.nothing_changed", "the output is its base, with no file changed.")
    if round_.missing:
        message = f"the output names files that do not exist and were not deleted: {quoted(round_.missing)}."
        yield Reason("loop.artifact_missing", message)


def _stalled(case: Case, found: list[JudgedFinding]) -> Iterator[Reason]:
    own = (each for each in found if each.relation == "own" and each.fate == "standing")
    stuck = [each.id for each in own if case.loop.reviews.rounds - each.finding.review + 1 >= STALL]
    key = compound_key(case.run, "tree", case.tree or "")
    output = case.view.get(OUTPUTS, key) if is_git_id(case.tree) else None
    if stuck:
        message = f"{STALL} reviews or more have left {quoted(stuck)} standing."
    elif output and output.times >= STALL:
        message = f"{output.times} rounds have had this very tree."
    else:
        return
    yield Reason(
        "loop.stalled", f"{message} If no new idea is left, end the run as blocked, and ask a person."
    )
