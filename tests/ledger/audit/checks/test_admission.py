"""Entries that are well hashed, but that the write path would or would not have made."""

import json

import pytest

from evidence_ledger import TamperedEntry
from evidence_ledger.ledger.audit.checks import admission
from evidence_ledger.projections.records import MemoryView
from support import forger, plans
from support.loops import event, goal, output
from support.memory import moment
from support.rows import entries, logged, refused
from support.shadow import CLAUDE, roles, seal, shadow_report

REPORT = event("report.imported", {"report": shadow_report()})
REFUSAL = refused(output(), "loop.out_of_order")


def admitted(rows):
    """The last entry, as an event."""
    view, after = MemoryView(), ""
    for entry in entries(rows):
        last, after = admission.admit(view, entry, after), entry.recorded_at
    return last


def is_admitted(rows):
    try:
        return bool(admitted(rows))
    except TamperedEntry as error:
        assert "cannot read it" not in str(error)  # noqa: PT017 (a check named the fault, and nothing choked)
        return False


def settle(row, **members):
    forger.edit(row, _resolved=json.loads(row["data"]).get("_resolved", {}) | members)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({}, True),
        ({"v": True}, False),
        ({"seq": 2.0}, False),
        ({"rules": 2.0}, False),
        ({"recorder": "a\nb"}, False),
        ({"run": None}, False),
        ({"actor_families": 1, "actor_model": "x"}, False),
        ({"actor_families": "a\nb", "actor_model": "x"}, False),
        ({"actor_families": "openai"}, False),
        ({"occurred_at": moment(1)}, True),
        ({"occurred_at": "2026-01-01"}, False),
        ({"occurred_at": 5}, False),
        ({"recorded_at": "2026-02-30T00:00:00.000000Z"}, False),
        ({"recorded_at": "2026-03-01T00:00:00Z"}, False),
        ({"recorded_at": moment(1)}, False),
    ],
)
def test_each_column_has_the_form_that_the_ledger_gives_it(columns, expected):
    rows = logged(goal(), goal("s"))
    rows[1].update(columns)
    assert is_admitted(rows) is expected


def test_a_refusal_may_be_of_an_event_about_the_whole_ledger():
    assert is_admitted(logged(refused(plans.registered() | {"run": None}, "cohort.already_registered")))


@pytest.mark.parametrize(
    ("last", "problem"), [(plans.observed(run="s"), "belongs to the run"), (plans.frozen(), "only repeats")]
)
def test_an_entry_is_in_its_own_run_and_is_no_repeat(last, problem):
    with pytest.raises(TamperedEntry, match=problem):
        admitted(logged(plans.frozen(), last))


@pytest.mark.parametrize(
    ("data", "admitted_under"),
    [
        ('{"a":1e-7,"objective":"x"}', [1, 2]),
        ('{"a":1e-07,"objective":"x"}', [1, 2]),
        ('{"objective":"x","a":1}', [1]),
        ('{"objective":"x","objective":"y"}', []),
        ('{"a":' + "[" * 150 + "]" * 150 + ',"objective":"x"}', [1]),
    ],
)
def test_data_is_in_the_stored_form_of_its_rules(data, admitted_under):
    found = [rules for rules in (1, 2) if is_admitted([logged(goal(), rules=rules)[0] | {"data": data}])]
    assert found == admitted_under


@pytest.mark.parametrize(
    ("last", "resolved", "admitted_under"),
    [
        (goal(), {"clock": moment(3)}, [2]),
        (goal(), {"clock": moment(4)}, []),
        (goal(), {"clock": "0"}, []),
        (goal(), {"batch_after": 0}, []),
        (goal(), {"actor_family": "openai"}, []),
        (goal(), {"actor_family": 1}, []),
        (goal() | {"actor": {"id": "a", "family": "openai"}}, {}, [1, 2]),
        (goal() | {"actor": {"id": "a", "family": "openai", "model": CLAUDE}}, {}, [1, 2]),
        (goal(), {admission.OUT_OF_CONTEXT: True}, []),
        (REFUSAL, {admission.OUT_OF_CONTEXT: True, admission.SETTLED: "0"}, [2]),
        (REFUSAL, {"other": True}, []),
        (plans.reported(finished_at=plans.CAPTURED), {"batch_after": 0}, [1, 2]),
        (plans.reported(finished_at=plans.CAPTURED), {"batch_after": 2}, [1, 2]),
        (plans.reported(finished_at=plans.CAPTURED), {"batch_after": 3}, []),
        (plans.reported(finished_at=plans.CAPTURED), {"batch_after": -1}, []),
        (plans.reported(finished_at=plans.CAPTURED), {"batch_after": True}, []),
    ],
)
def test_resolved_holds_only_what_the_ledger_settles(last, resolved, admitted_under):
    def log(rules):
        rows = logged(goal("a"), goal("b"), goal("c"), last, rules=rules)
        settle(rows[3], **resolved)
        return rows

    assert [rules for rules in (1, 2) if is_admitted(log(rules))] == admitted_under


@pytest.mark.parametrize(
    ("sent", "change", "differs"),
    [
        (goal(), lambda row: None, False),
        (roles(), lambda row: None, False),
        (REPORT, lambda row: settle(row, seal_author_unknown=True), True),
        (goal() | {"actor": {"id": "a", "model": CLAUDE}}, lambda row: None, False),
        (goal() | {"actor": {"id": "a", "model": CLAUDE}}, lambda row: row.update(actor_families="x"), True),
        (goal() | {"actor": {"id": "a", "family": "x"}}, lambda row: row.update(actor_families="x,y"), True),
        (roles(), lambda row: settle(row, implementer={"model": CLAUDE, "families": ["x"]}), True),
        (seal(author=CLAUDE), lambda row: settle(row, author={"model": CLAUDE, "families": []}), True),
    ],
)
def test_other_families_than_this_release_gives_are_admitted_and_pointed_out(sent, change, differs):
    rows = logged(sent)
    change(rows[0])
    assert bool(admission.settled_differently(admitted(rows))) is differs


def test_a_refusal_may_nest_deeper_than_the_event_that_it_wraps():
    assert is_admitted(logged(refused(goal(deep=json.loads("[" * 150 + "]" * 150)), "loop.closed")))


def test_two_entries_are_never_recorded_at_one_time():
    rows = logged(goal("a"), goal("b"))
    rows[1]["recorded_at"] = rows[0]["recorded_at"]
    with pytest.raises(TamperedEntry, match=r"entry 2 .*not later than"):
        admitted(forger.rechained(rows))
