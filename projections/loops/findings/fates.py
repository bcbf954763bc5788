"""Findings with ids: which apply to a run, and what became of each.

A finding is kept once, in the run that raised it, and another run knows it as `RUN/F1`. In its own run it
stands until it is settled. In any other, it stands against code that still holds the edit that it faulted:

- the very tree or change that it was reported on, or that its unfinished run has output since;
- a change that has enough of that edit's lines, as `reach` measures it, or a base that has gained them.

A run that was complete before the finding was raised is reached only in the first way.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from ...policy import changes
from ...policy.changes import Change, Edit
from ...records import View, compound_key
from ...released import ties
from ..case import Case, change_of, runs_at
from ..checks import commands
from ..checks.questions import question
from ..people import signatures
from ..records import (
    CHECKS,
    FINDINGS,
    LOOPS,
    OUTPUTS,
    PROTECTED,
    Finding,
    Loop,
    Settlement,
    Shown,
    Signed,
    Witness,
    is_dismissal,
)
from ..reviews import extent
from . import reach

Fate = Literal["standing", "fixed", "dismissed", "waived", "dropped"]
Relation = Literal["own", "contested", "inherited"]


class JudgedFinding(NamedTuple):
    id: str
    finding: Finding
    relation: Relation
    fate: Fate
    settlement: Settlement | None = None
    waiver: tuple[str, Signed] | None = None


def applicable_findings(case: Case) -> list[JudgedFinding]:
    """The run's own findings, and then the other runs' that stand against it or that it settled."""
    found = [fate_of(case, finding, "own") for finding in of_run(case.view, case.run, case.loop)]
    found = [each for each in found if not _was_needless(case, each)]
    places = [
        ("tree", case.tree),
        ("change", case.change_id),
        *(ties.places(case) if case.is_released else ()),
    ]
    runs = (run for kind, name in places if name for run in runs_at(case.view, kind, name))
    for run in dict.fromkeys((*runs, *case.runs_sharing_a_line, *case.loop.checkout.continues)):
        other = case.view.get(LOOPS, run) if run != case.run else None
        for finding in of_run(case.view, run, other) if other else ():
            if relation := relation_to(case, finding):
                each = fate_of(case, finding, relation)
                settled = each.settlement or (each.waiver and each.waiver[1])
                found += [each] if settled is None or settled.run == case.run else []
    return found


def named(case: Case, name: str) -> Finding | None:
    """The finding that this run knows by this id."""
    run, _, number = name.strip().rpartition("/")
    finding = case.view.get(FINDINGS, compound_key(run or case.run, number.upper()))
    return finding if finding and relation_to(case, finding) else None


def relation_to(case: Case, finding: Finding) -> Relation | None:
    """Another run's is `contested` if it is of this very code, and `inherited` if this builds on it."""
    if finding.run == case.run:
        return "own"
    other = case.view.get(LOOPS, finding.run)
    if other is None or finding.by is None:  # the ledger raises its own anew in each run
        return None
    if case.loop.round and case.loop.round.is_unrelated and not case.policy.is_set:
        return None  # work that is not code shares only the checkout from which it was recorded
    if _is_about(finding, case.tree, case.change_id):
        return "contested"
    is_complete = other.status == "complete"
    for kind, name in () if is_complete else (("tree", case.tree), ("change", case.change_id)):
        output = case.view.get(OUTPUTS, compound_key(finding.run, kind, name)) if name else None
        if output and output.round >= finding.round and finding.run in runs_at(case.view, kind, name or ""):
            return "contested"
    if case.change is None or _was_complete_before(case, finding):
        return None
    if _has_old_ties(case, finding):
        inherits = ties.inherits(case, case.change, finding, other, faulted_changes(case.view, finding))
    elif is_complete and not other.policy.is_set:  # a later round dropped it
        inherits = False
    else:
        inherits = finding.run in case.loop.checkout.continues or is_held(case, finding)
    return "inherited" if inherits else None


def is_held(case: Case, finding: Finding) -> bool:
    """Whether the case's change has the edit that it faulted."""
    faulted = faulted_changes(case.view, finding)
    if _has_old_ties(case, finding):
        return any(case.change and ties.repeats(case.change, each) for each in faulted)
    return any(reach.holds(case.lines, each) for each in faulted)


def fate_of(case: Case, finding: Finding, relation: Relation) -> JudgedFinding:
    """The one place that says whether a finding is settled, for the code and the policy of this case."""
    name = finding.id if relation == "own" else f"{finding.run}/{finding.id}"
    if waiver := signatures.trusted(case.policy, finding.waivers):
        return JudgedFinding(name, finding, relation, "waived", waiver=waiver)
    for settlement in finding.settlements:
        if _settles(case, finding, settlement):
            fate: Fate = "dismissed" if is_dismissal(finding, settlement) else "fixed"
            return JudgedFinding(name, finding, relation, fate, settlement)
    if _has_lost_its_cause(case, finding):
        return JudgedFinding(name, finding, relation, "fixed")  # undone, or altered and raised anew
    if finding.is_routine and (seen := extent.of_run(case)) and is_answered(finding, seen[1]):
        return JudgedFinding(name, finding, relation, "dismissed")
    if not case.policy.is_set and relation == "own" and finding.last_round < case.loop.rounds:
        return JudgedFinding(name, finding, relation, "dropped")  # only the last round counts
    return JudgedFinding(name, finding, relation, "standing")


def is_answered(finding: Finding, shown: Shown | None) -> bool:
    """Whether it is the ledger's own question, and the reviews that this one rests on have settled it.

    The gate counts this review only while it counts those.
    """
    if not (finding.is_routine and shown and shown.since):
        return False
    changed = {edit.path for edit in shown.since.edits}
    return changed.isdisjoint(it.path for it in finding.edits) and {*finding.concerns} <= {*shown.settled}


def adds_tests(case: Case, edit: Edit) -> bool:
    filed = case.view.get(PROTECTED, compound_key(case.run, edit.digest))
    return filed is not None and filed.adds_tests


def _was_needless(case: Case, judged: JudgedFinding) -> bool:
    """It was raised on an output, before the check that showed that its edits only add tests."""
    edits = judged.finding.edits
    return (
        bool(edits) and not (judged.settlement or judged.waiver) and all(adds_tests(case, it) for it in edits)
    )


def _has_lost_its_cause(case: Case, finding: Finding) -> bool:
    if finding.kind == "protected" and case.change:
        return all(adds_tests(case, edit) for edit in {*finding.edits} & {*case.change.edits})
    if (name := finding.check) is None:
        return False
    trial = commands.trial_of(case, name)
    is_spared = name in case.policy.checks and name not in changes.required_checks(case.policy, case.change)
    check = (
        trial.latest if trial else None if is_spared else case.view.get(CHECKS, compound_key(case.run, name))
    )
    asked = check and question(name, check.exit_code, check.tests, check.doubt)
    return not (asked and {*asked.concerns} <= {*finding.concerns})


def needs_observed(case: Case, finding: Finding) -> bool:
    """A claimed evaluation never removes an observed finding."""
    return case.wants_observed or (finding.by is not None and finding.by.observed)


def may_judge(case: Case, finding: Finding, by: Witness) -> bool:
    return case.saw(by) or not needs_observed(case, finding)


def is_upheld(finding: Finding, code: str | None) -> bool:
    """Whether its one appeal is spent on this code. The ledger's own question first needs an answer."""
    return sum(each.code == code for each in finding.upheld) > (finding.by is None)


def _settles(case: Case, finding: Finding, settlement: Settlement) -> bool:
    if not may_judge(case, finding, settlement.by):
        return False
    if finding.upheld and (is_upheld(finding, settlement.code) or is_upheld(finding, case.code)):
        return False
    # What mended other code does nothing for the code that had the fault.
    is_faulty = finding.by is not None and _is_about(finding, case.tree, case.change_id)
    if is_faulty and not _is_about(finding, settlement.tree, settlement.change_id):
        return False
    return settlement.tree == case.tree or _still_holds(case, finding, settlement)


def _still_holds(case: Case, finding: Finding, settlement: Settlement) -> bool:
    """A settlement on other code lapses with the fix that earned it, or the edited reviewer that gave it."""
    output = case.view.get(OUTPUTS, compound_key(settlement.run, "tree", settlement.tree or ""))
    mended = output and change_of(case.view, settlement.run, output.round)
    if not (case.policy.is_set and case.change and mended):
        return True
    if {*changes.reviewer_edits(case.policy, mended)} - {*case.change.edits}:
        return False
    undoes = ties.undoes if _has_old_ties(case, finding) else reach.undoes
    return not any(undoes(case.change, each, mended) for each in faulted_changes(case.view, finding))


def faulted_changes(view: View, finding: Finding) -> Iterator[Change]:
    """The changes on which an evaluator first and last reported it, or upheld it in its own run."""
    upheld = (each.round for each in finding.upheld if each.run == finding.run)
    rounds = () if finding.by is None else {finding.round, finding.last_round, *upheld}
    return filter(None, (change_of(view, finding.run, number) for number in rounds))


def _has_old_ties(case: Case, finding: Finding) -> bool:
    """The ties of rules 2 hold only between an output and a finding that are both from then."""
    return case.is_released and finding.is_released


def _was_complete_before(case: Case, finding: Finding) -> bool:
    last = case.loop.round if case.loop.status == "complete" else None
    return last is not None and last.output_seq < finding.seq and case.run not in finding.settlers


def _is_about(finding: Finding, tree: str | None, change_id: str | None) -> bool:
    return tree in finding.trees or change_id in finding.change_ids


def of_run(view: View, run: str, loop: Loop) -> Iterator[Finding]:
    for number in range(1, loop.findings + 1):
        if finding := view.get(FINDINGS, compound_key(run, f"F{number}")):
            yield finding
