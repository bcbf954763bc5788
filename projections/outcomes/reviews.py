"""Who approved an output, and whether that approval held."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..loops.records import Evaluation, Loop
from ..records import Key, Recorded, View
from ..shadow.records import SHADOW_SCORES
from ..shadow.verdict import judge
from ..wording.reading import reading_of
from .records import EvaluatorRecord, LoopWork

if TYPE_CHECKING:
    from ..loops.events import EvaluatorFindings


def with_review(
    work: LoopWork, loop: Loop, event: Recorded[EvaluatorFindings]
) -> tuple[EvaluatorRecord, ...]:
    if loop.reviews.latest is None or loop.reviews.latest.stale:  # it was of other code than the output
        return work.reviews
    who = (event.actor_id, event.actor_model)
    before = next((review for review in work.reviews if (review.actor, review.model) == who), None)
    review = EvaluatorRecord(*who, work.outputs, _approves(loop.reviews.latest, event), event.seq)
    if before and before.sealed_passed is not None:
        review = replace(review, sealed_passed=before.sealed_passed, sealed_seq=before.sealed_seq)
    return (
        *(other for other in work.reviews if other is not before and not _outdates(review, other)),
        review,
    )


def likely_reads(run: str, _: Iterable[str]) -> list[Key]:
    return [(SHADOW_SCORES, run)]


def tested(view: View, run: str, work: LoopWork) -> LoopWork:
    """Holds the approvals of the last output against its sealed tests, whichever came first."""
    if not any(_awaits_tests(work, review) for review in work.reviews):
        return work
    shadow = view.get(SHADOW_SCORES, run)
    if shadow is None or shadow.latest is None:
        return work
    score = judge(shadow)
    if score.advisory or score.stale or not score.tests:
        return work
    result = {"sealed_passed": not score.failed, "sealed_seq": shadow.latest.seq}
    reviews = (replace(one, **result) if _awaits_tests(work, one) else one for one in work.reviews)
    return replace(work, reviews=tuple(reviews))


def missed(
    review: EvaluatorRecord, last_round: int, went_well: bool | None, *, is_sealed: bool
) -> bool | None:
    """Whether it approved a defect. None if it approved nothing that was put to the test.

    An outcome judges only the last output. Without `is_sealed`, the run's score has turned advisory since.
    """
    tests = (
        review.sealed_passed if is_sealed else None,
        went_well if review.approved and review.round == last_round else None,
    )
    return None if tests == (None, None) else False in tests


def false_alarm(review: EvaluatorRecord, last_round: int, went_well: bool | None) -> bool | None:
    """Whether it objected to the last output, and that went well all the same."""
    return went_well if not review.approved and review.round == last_round else None


def _outdates(review: EvaluatorRecord, other: EvaluatorRecord) -> bool:
    """An untested review of an earlier output never will be tested. Each round may bring a new actor id."""
    return other.model == review.model and other.round < review.round and other.sealed_passed is None


def _awaits_tests(work: LoopWork, review: EvaluatorRecord) -> bool:
    return review.approved and review.round == work.outputs and review.sealed_passed is not False


def _approves(evaluation: Evaluation, event: Recorded[EvaluatorFindings]) -> bool:
    found = evaluation.findings
    if found.blocking or found.important or found.missing_evidence:
        return False
    if reading_of(event).objections:
        return False
    return all(claim.verdict != "failed" for claim in evaluation.claims)
