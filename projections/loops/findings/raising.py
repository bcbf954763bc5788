"""The writes by which findings are raised, restated and settled."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ...policy import changes
from ...policy.changes import Change
from ...records import Recorded, View, Write, compound_key
from ..case import Case, is_git_id, listing, runs_at
from ..checks.questions import TESTS_CHANGED, question
from ..records import (
    FINDINGS,
    PLACES,
    PROTECTED,
    Filed,
    Finding,
    Kind,
    Loop,
    NamedCheck,
    Runs,
    Settlement,
    Witness,
)
from . import fates

if TYPE_CHECKING:
    from ..events import EvaluatorFindings
    from ..reviews.review import Review

_NAMED_FILES = 20
_ROUTINE_SINCE = 3


def reported(case: Case, event: Recorded[EvaluatorFindings], by: Witness, review: Review) -> list[Finding]:
    """An evaluation's findings. Texts are never compared here, so that erasing one moves no id."""
    loop, found = case.loop, {}
    number = loop.findings
    trees = (case.tree,) if case.tree else ()
    change_ids = (case.change_id,) if case.change_id and case.change_id != changes.EMPTY else ()
    for place, kind, summary in review.serious():
        name = (event.data.restates or {}).get(place)
        finding = case.view.get(FINDINGS, compound_key(case.run, name)) if name else None
        if finding is None or finding.kind != kind or finding.check:
            number += 1
            finding = _new(event, loop, number, kind, summary)
        found[finding.id] = replace(
            finding,
            by=by if finding.by is None or by.observed else finding.by,
            last_round=loop.rounds,
            trees=finding.trees[:1] + trees,
            change_ids=finding.change_ids[:1] + change_ids,
            claimed=None,
            observed=None,
        )
    return list(found.values())


def settled(
    case: Case, resolved: Iterable[tuple[str, str | None]], by: Witness, restated: list[Finding]
) -> Iterator[Write]:
    """Notes on each finding that an evaluator has named it as resolved. `fates` says whether that counts.

    An id that names nothing settles nothing. A refusal would lose the evaluation's own findings.
    """
    spared = {(finding.run, finding.id) for finding in restated}
    for name, note in resolved:
        finding = fates.named(case, name)
        if finding and (finding.run, finding.id) not in spared:
            settlement = Settlement(by, case.run, case.tree, case.change_id, note)
            finding = settled_in(case.run, finding)
            yield write(replace(finding, **{"observed" if by.observed else "claimed": settlement}))


def settled_in(run: str, finding: Finding) -> Finding:
    is_known = run == finding.run or run in finding.settlers
    return finding if is_known else replace(finding, settlers=(*finding.settlers, run))


def protected(view: View, event: Recorded[Any], loop: Loop, change: Change) -> Iterator[Write]:
    """The ledger's own finding, on the edits to protected files that none names yet. It comes first."""
    edits = (changes.questionable if event.rules >= _ROUTINE_SINCE else changes.protected)(
        loop.policy, change
    )
    if new := [edit for edit in edits if not view.get(PROTECTED, compound_key(event.run, edit.digest))]:
        files = ", ".join(f"{edit.path} ({edit.status})" for edit in new[:_NAMED_FILES])
        more = f" and {len(new) - _NAMED_FILES} more" if len(new) > _NAMED_FILES else ""
        summary = f"Protected files differ from the base: {files}{more}. Do they still test as much?"
        finding = _new(event, loop, loop.findings + 1, "protected", summary)
        finding = replace(finding, review=loop.reviews.rounds + 1, last_round=loop.rounds, edits=tuple(new))
        yield write(replace(finding, trees=(change.tree,), is_routine=event.rules >= _ROUTINE_SINCE))
        yield from ((PROTECTED, compound_key(event.run, edit.digest), Filed(finding.id)) for edit in new)


def questioned(view: View, event: Recorded[Any], loop: Loop, check: NamedCheck) -> Iterator[Write]:
    """The ledger's own finding, on what a check leaves open, unless an earlier one covers all of that."""
    asked = question(check.name, check.exit_code, check.tests, check.doubt)
    if asked and not any(
        {*asked.concerns} <= {*each.concerns} for each in fates.of_run(view, event.run, loop)
    ):
        finding = _new(event, loop, loop.findings + 1, "missing_evidence", asked.summary)
        finding = replace(finding, round=check.round, last_round=check.round, review=loop.reviews.rounds + 1)
        finding = replace(finding, trees=(check.revision,) if check.revision else (), check=check.name)
        yield write(
            replace(finding, concerns=asked.concerns, code=asked.code, is_routine=asked.code == TESTS_CHANGED)
        )


def bind(view: View, run: str, loop: Loop) -> Iterator[Write]:
    """Lets other runs find this one's findings: by its code, and by its worktree until it completes."""
    if not loop.findings or loop.round is None or not (loop.round.revision or loop.checkout.worktree):
        return
    tree, change_id = loop.round.revision, loop.round.change_id
    places = {
        "tree": tree if is_git_id(tree) else None,
        "change": None if change_id == changes.EMPTY else change_id,
        "worktree": loop.checkout.worktree,
    }
    for kind, name in places.items():
        if name:
            yield from listing(view, run, kind, name)


def bind_edits(case: Case) -> Iterator[Write]:
    """One content_digest will do, since a change that repeats the faulted one has them all."""
    if case.change and case.change.content_digests:
        yield from listing(case.view, case.run, "content_digest", min(case.change.content_digests))


def unbind(view: View, run: str, loop: Loop) -> Iterator[Write]:
    if (
        loop.findings
        and loop.checkout.worktree
        and run in (runs := runs_at(view, "worktree", loop.checkout.worktree))
    ):
        yield (
            PLACES,
            compound_key("worktree", loop.checkout.worktree),
            Runs(tuple(each for each in runs if each != run)),
        )


def write(finding: Finding) -> Write:
    return FINDINGS, compound_key(finding.run, finding.id), finding


def _new(event: Recorded[Any], loop: Loop, number: int, kind: Kind, summary: str) -> Finding:
    return Finding(
        event.run, f"F{number}", kind, summary, event.seq, event.recorded_at, loop.rounds, loop.reviews.rounds
    )
