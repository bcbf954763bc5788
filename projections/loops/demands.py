"""What a policy demands of a run. Each message names the next step, and none tells an agent how to sign."""

from collections.abc import Iterator

from ...errors import Reason
from ...formats.figures import counted
from ..policy import changes
from ..policy.model import FILE, Policy
from ..quoting import cut, quoted, shortlist
from .case import Case
from .checks import required
from .findings import fates
from .findings.fates import JudgedFinding
from .people import signatures

_CODES = {"missing_evidence": "loop.missing_evidence", "protected": "loop.protected_changed"}
_STEPS = {
    "loop.unresolved_findings": "Fix each in a new round, and have {} name it as resolved, or ask a person.",
    "loop.missing_evidence": "Supply it, and have {} name the finding as resolved, or ask a person.",
    "loop.protected_changed": "Undo the edits, or have {} look at them and name the finding as resolved.",
    "loop.tests_changed": "Make them run as before, or have {} look and name the finding as resolved.",
    "loop.check_unclear": "Fix the cause, or have {} look at it and name the finding as resolved.",
    "loop.tree_contested": "A new run erases nothing. Fix each and have {} resolve it, or ask a person.",
}
_CHECK_FIRST = "First run `evidence-ledger loop check`, which may show that they only add tests. If not,"
_WIDTHS = {"loop.tests_changed": 2000, "loop.check_unclear": 500}
"""These findings are of little use without the names in them."""


def unmet(case: Case, found: list[JudgedFinding]) -> list[Reason]:
    policy = case.policy
    return [
        *standing(case, found),
        *required.unproven(case),
        *required.contested(case),
        *_review(case, policy),
        *(_files(case, policy, found) if case.with_files else ()),
        *_budget(case, policy),
    ]


def standing(case: Case, found: list[JudgedFinding]) -> Iterator[Reason]:
    groups: dict[str, list[JudgedFinding]] = {}
    for each in found:
        if each.fate == "standing":
            groups.setdefault(_code(each), []).append(each)
    for code, group in groups.items():
        observed = any(fates.needs_observed(case, each.finding) for each in group)
        step = _STEPS[code].format("an observed evaluator" if observed else "the evaluator")
        if code == "loop.protected_changed" and _awaits_tests(case):
            step = f"{_CHECK_FIRST} {step[0].lower()}{step[1:]}"
        if spent := [each.id for each in group if fates.is_upheld(each.finding, case.code)]:
            step += f" An evaluator upheld {shortlist(spent, 10)}, so none can dismiss it on this code."
        texts = quoted([f"{each.id}: {each.finding.summary}" for each in group], _WIDTHS.get(code, 200))
        lead = (
            "findings of another run stand against this code"
            if code == "loop.tree_contested"
            else "unsettled"
        )
        yield Reason(code, f"{lead}: {texts}. {step}")


def _awaits_tests(case: Case) -> bool:
    return case.with_checks and None in required.trials(case).values()


def _code(each: JudgedFinding) -> str:
    if each.relation == "contested":
        return "loop.tree_contested"
    return each.finding.code or _CODES.get(each.finding.kind, "loop.unresolved_findings")


def outdated(case: Case) -> list[Reason]:
    """This one holds without a policy too."""
    if not (case.loop.round and case.evaluations and all(each.outdated for each in case.evaluations)):
        return []
    revision = f"the revision {case.loop.round.revision}" if case.loop.round.revision else "no revision"
    last = f"the last is entry {case.loop.round.output_seq}, with {revision}"
    message = f"the review is of another output, and supports nothing: {last}. Have that one evaluated."
    return [Reason("loop.evaluation_stale", message)]


def _lost_reviews(case: Case, how: str) -> Iterator[Reason]:
    """Nothing tells a crash from a review that was ended for going badly, so each takes an answer."""
    round_ = case.loop.round
    lost = sum(at > round_.code_since for at in case.loop.reviews.unfinished) if round_ else 0
    if lost < 2:  # the review that any output needs makes up for one
        return
    if (owed := lost - sum(each.by.observed and not each.stale for each in case.evaluations)) > 0:
        message = f"{lost} evaluators of this code have not answered, and may have found a fault."
        step = f"Wait for them, or get {counted(owed, 'more review')}."
        yield Reason("loop.review_unreadable", f"{message} {step} {how}")


def _review(case: Case, policy: Policy) -> Iterator[Reason]:
    how = "Run `evidence-ledger loop review`."
    if not policy.review.command:
        how = (
            f"Start the subagent {' or '.join(policy.review.agents) or 'that evaluates'}, with the hooks on."
        )
    if case.loop.reviews.unreadable:
        yield Reason(
            "loop.review_unreadable",
            f"an observed review failed: {cut(case.loop.reviews.unreadable, 300)}. {how}",
        )
    current = [evaluation for evaluation in case.evaluations if not evaluation.stale]
    yield from _lost_reviews(case, how)
    if reasons := outdated(case):
        yield from reasons
    elif case.evaluations and not current and not case.loop.reviews.unreadable:
        message = "the evaluator saw other code than the last output, so its review supports nothing."
        yield Reason("loop.evaluation_stale", f"{message} Record the code as it is, and have that evaluated.")
    elif case.wants_observed and case.loop.round and not any(case.saw(each.by) for each in current):
        why = "the policy requires" if policy.review.observed else "the main agent wrote code, which takes"
        message = f"{why} a review that the ledger saw itself, by an evaluator that the policy names."
        yield Reason("loop.review_unobserved", f"{message} {how}")


def _files(case: Case, policy: Policy, found: list[JudgedFinding]) -> Iterator[Reason]:
    """A gate that has looked at git takes no run's word on what is edited, or on what the run adopted."""
    change, is_own = case.change, case.is_as_recorded
    if change is None or (change.unlisted and not is_own):
        if case.loop.round and (policy.review.protected or case.loop.checkout.worktree):
            message = "the output does not say which files it changes, so protected ones may be among them."
            yield Reason("loop.change_unknown", f"{message} Record it from inside the git repository.")
        return
    edit = changes.policy_edit(change)
    is_adopted = edit is not None and is_own and edit.digest == case.loop.checkout.policy_edit
    own = [each.path for each in changes.reviewer_edits(policy, change)]
    if (edit or own) and not is_adopted and not signatures.approval(case.view, policy, change):
        what = FILE if edit else f"the reviewer's own {quoted(own)}"
        message = f"the change edits {what}, which no evaluator can accept."
        yield Reason("loop.policy_changed", f"{message} Undo that edit, or ask a person.")
    named = {edit for each in found for edit in each.finding.edits}
    unnamed = (edit for edit in changes.protected(policy, change) if edit not in named)
    if unseen := [edit.path for edit in unnamed if not fates.adds_tests(case, edit)]:
        message = (
            f"protected files differ from the base, and no evaluator was asked about them: {quoted(unseen)}."
        )
        step = "Undo the edits, or have them evaluated in a run that starts from this base and policy."
        yield Reason("loop.protected_changed", f"{message} {step}")


def _budget(case: Case, policy: Policy) -> Iterator[Reason]:
    """The run's own policy refuses the round. This is for a gate that brings a smaller budget."""
    if policy.review.max_rounds and case.loop.rounds - case.loop.replaced > policy.review.max_rounds:
        yield exhausted(policy)


def exhausted(policy: Policy) -> Reason:
    message = f"the policy allows {policy.review.max_rounds} rounds, and they are used up."
    return Reason("loop.rounds_exhausted", f"{message} End the run as blocked, and ask a person.")
