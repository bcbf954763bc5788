"""The writes by which findings are raised, restated and settled."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ...policy import changes
from ...policy.changes import Change
from ...quoting import shortlist
from ...records import Recorded, View, Write, compound_key
from ...released import ties
from ..case import Case, index_run, is_git_id
from ..checks.questions import TESTS_CHANGED, question
from ..records import (
    FINDINGS,
    PROTECTED,
    Finding,
    Kind,
    Loop,
    NamedCheck,
    ProtectedEdit,
    Settlement,
    Witness,
)
from . import fates, reach

if TYPE_CHECKING:
    from ..events import EvaluatorFindings
    from ..reviews.review import Review

_NAMED_FILES = 20
SUBSTANCE_SINCE = 3
"""The first rules under which a finding goes by the substance of an edit, and has one appeal."""


def reported(case: Case, event: Recorded[EvaluatorFindings], by: Witness, review: Review) -> list[Finding]:
    """An evaluation's findings. Texts are never compared here, so that erasing one moves no id."""
    loop, found = case.loop, {}
    number = loop.findings
    trees = (case.tree,) if case.tree else ()
    change_ids = (case.change_id,) if case.change_id and case.change_id != changes.EMPTY else ()
    codes = (case.code,) if case.code and event.rules >= SUBSTANCE_SINCE else ()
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
            codes=finding.codes[:1] + codes,
            settlements=(),
        )
    return list(found.values())


def settled(
    case: Case, event: Recorded[Any], by: Witness, resolved: Iterable[tuple[str, str | None]]
) -> Iterator[Finding]:
    """The findings that an evaluator named as resolved, with that noted. `fates` says whether it counts.

    An id that names nothing settles nothing. A refusal would lose the evaluation's own findings.
    """
    for name, note in resolved:
        if finding := fates.named(case, name):
            new = Settlement(by, case.run, case.tree, case.change_id, note, case.code, event.seq)
            kept = (it for it in finding.settlements if not _replaces(new, it, event.rules))
            settlements = tuple(sorted((new, *kept), key=lambda each: not each.by.observed))
            yield replace(settled_in(case.run, finding), settlements=settlements)


def _replaces(new: Settlement, old: Settlement, rules: int) -> bool:
    """Before `SUBSTANCE_SINCE`, all runs shared one observed settlement and one claimed."""
    return new.by.observed == old.by.observed and (new.run == old.run or rules < SUBSTANCE_SINCE)


def settled_in(run: str, finding: Finding) -> Finding:
    is_known = run == finding.run or run in finding.settlers
    return finding if is_known else replace(finding, settlers=(*finding.settlers, run))


def protected(view: View, event: Recorded[Any], loop: Loop, change: Change) -> Iterator[Write]:
    """The ledger's own finding, on the edits to protected files that none names yet. It comes first."""
    edits = (changes.questionable if event.rules >= SUBSTANCE_SINCE else changes.protected)(
        loop.policy, change
    )
    if new := [edit for edit in edits if not view.get(PROTECTED, compound_key(event.run, edit.digest))]:
        files = shortlist([f"{edit.path} ({edit.status})" for edit in new], _NAMED_FILES)
        summary = f"Protected files differ from the base: {files}. Do they still test as much?"
        finding = _new(event, loop, loop.findings + 1, "protected", summary)
        finding = replace(finding, review=loop.reviews.rounds + 1, last_round=loop.rounds, edits=tuple(new))
        yield write(replace(finding, trees=(change.tree,), is_routine=event.rules >= SUBSTANCE_SINCE))
        yield from (
            (PROTECTED, compound_key(event.run, edit.digest), ProtectedEdit(finding.id)) for edit in new
        )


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


def bind(view: View, event: Recorded[Any], loop: Loop) -> Iterator[Write]:
    """Lets other runs find this one's findings by its code."""
    if not loop.findings or loop.round is None or not (loop.round.revision or loop.checkout.worktree):
        return
    tree, change_id = loop.round.revision, loop.round.change_id
    places = {
        "tree": tree if is_git_id(tree) else None,
        "change": None if change_id == changes.EMPTY else change_id,
        "worktree": loop.checkout.worktree if event.rules < SUBSTANCE_SINCE else None,
    }
    for kind, name in places.items():
        if name:
            yield from index_run(view, event.run, kind, name)


def bind_lines(case: Case) -> Iterator[Write]:
    """Lets a change that holds this edit find the run."""
    for line in sorted(reach.keys(case.change)) if case.change else ():
        yield from index_run(case.view, case.run, "line", line)
    yield from ties.bind_gists(case)


def write(finding: Finding) -> Write:
    return FINDINGS, compound_key(finding.run, finding.id), finding


def _new(event: Recorded[Any], loop: Loop, number: int, kind: Kind, summary: str) -> Finding:
    return Finding(
        event.run,
        f"F{number}",
        kind,
        summary,
        event.seq,
        event.recorded_at,
        loop.rounds,
        loop.reviews.rounds,
        is_released=event.rules < SUBSTANCE_SINCE,
    )
