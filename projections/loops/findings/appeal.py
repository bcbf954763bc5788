"""Some findings are false, so the next evaluator may dismiss one. If it upholds it, no other may."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ..case import Case
from ..records import Evaluation, Finding, Upholding
from . import fates


def upheld(
    case: Case, evaluation: Evaluation, briefed_at: int, answered: Sequence[Finding]
) -> Iterator[Finding]:
    """Each finding that it was shown and left standing, so noted. It restated or resolved `answered`."""
    if not (code := case.code):
        return
    changed = {(each.run, each.id): each for each in answered}
    for judged in fates.applicable_findings(case):
        finding = changed.get((judged.finding.run, judged.finding.id))
        is_restated = finding is not None and not finding.settlements
        if not (is_restated or (finding is None and _is_silence_a_no(judged.finding, evaluation, code))):
            continue
        finding = finding or judged.finding
        stood = judged.fate == "standing" or (judged.settlement and judged.settlement.seq > briefed_at)
        stood = stood and not fates.is_answered(finding, evaluation.shown)
        knew = finding.seq <= briefed_at or _insists(finding, evaluation)
        was_shown = stood and knew and fates.may_judge(case, finding, evaluation.by)
        needs_code = finding.by is None or finding.kind != "missing_evidence"  # evidence can come without
        if was_shown and needs_code and not fates.is_upheld(finding, code):
            yield replace(finding, upheld=(*finding.upheld, Upholding(case.run, case.loop.rounds, code)))


def _insists(finding: Finding, evaluation: Evaluation) -> bool:
    """The subagent that raised it was asked again with no new brief, and objects again."""
    is_same = evaluation.by.agent is not None and finding.by == evaluation.by
    return is_same and bool(evaluation.findings.blocking or evaluation.findings.important)


def _is_silence_a_no(finding: Finding, evaluation: Evaluation, code: str) -> bool:
    """After a fix, one who approves only forgot to name it. One whom we did not brief may not know it."""
    return code in finding.codes or (evaluation.by.observed and not evaluation.approves)
