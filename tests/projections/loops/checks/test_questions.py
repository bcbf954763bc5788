"""What a check's tests do to a run, on synthetic events."""

import pytest

from evidence_ledger import Malformed
from support.loops import codes, route
from support.memory import MAINTAINER, TRUSTING, Memory, change
from support.policy import digest, made, ran, said, start

POLICY = {"checks": {"tests": {"run": ["pytest"], "runner": "pytest"}}, "review": {"protected": ["tests/**"]}}
PLAIN = POLICY | {"checks": {"tests": ["pytest"]}}
EDITED = {"tests/test_a.py": "more"}
ADDED = [digest("tests/test_a.pymore", 32)]


def tests(**shifts):
    """Each keyword is a shift, with a letter for each of its tests."""
    groups = {shift: {"count": len(names), "names": [*names]} for shift, names in shifts.items()}
    return {"passed": 1, "shifts": groups, "concerns": [digest(name, 16) for name in shifts.get("gone", "")]}


tests.__test__ = False


def test_a_failed_test_outranks_exit_0_and_a_failure_of_the_base_outranks_exit_1():
    memory = Memory(start(**POLICY), made("a"), ran("a", tests=tests(failing="x")), said())
    assert memory.lacks() == ["loop.failed_check"]
    assert "1 test fails (x)" in memory.loop().reasons[0].message
    memory.add(made("b"), ran("b", 1, tests=tests(failing_still="x")), said(), route("complete"))
    assert (memory.gate(strict=True).passed, codes(memory.gate().notes)) == (True, ["loop.already_failing"])
    assert codes(memory.gate(deny=("loop.already_failing",)).reasons) == ["loop.already_failing"]


def test_lost_tests_stand_until_a_reviewer_names_them_and_that_is_routine():
    memory = Memory(start(**POLICY), ran("a", tests=tests(gone="xy")), made("a"), said())
    assert memory.lacks() == ["loop.tests_changed"]
    assert "2 tests of the base did not run (x, y)" in memory.loop().reasons[0].message
    memory.add(said(resolved=["F1"]))
    assert (memory.lacks(), memory.loop().notes) == ([], ())


@pytest.mark.parametrize(
    ("later", "fates"),
    [("xy", {"F1": "dismissed"}), ("x", {"F1": "dismissed"}), ("xyz", {"F1": "dismissed", "F2": "standing"})],
)
def test_a_settlement_covers_only_the_tests_that_it_was_about(later, fates):
    memory = Memory(start(**POLICY), made("a"), ran("a", tests=tests(gone="xy")), said(resolved=["F1"]))
    assert memory.add(made("b"), ran("b", tests=tests(gone=later))).fates() == fates


def test_the_finding_goes_with_its_cause_and_comes_back_with_it():
    memory = Memory(start(**POLICY), made("a"), ran("a", tests=tests(gone="x")), made("b"))
    assert memory.fates() == {"F1": "standing"}
    assert memory.add(ran("b", tests=tests())).fates() == {"F1": "fixed"}
    assert memory.add(made("a"), said()).lacks() == ["loop.tests_changed"]


def test_another_command_under_the_name_clears_nothing():
    memory = Memory(start(**POLICY), made("a"), ran("a", tests=tests(gone="x")), ran("a", command=["true"]))
    assert memory.fates() == {"F1": "standing"}


def test_a_person_may_waive_it():
    memory = Memory(start(**POLICY, **TRUSTING), made("a"), ran("a", tests=tests(gone="x")), said())
    assert memory.add(MAINTAINER.waiver(memory)).lacks() == []


@pytest.mark.parametrize(("policy", "lacks"), [(POLICY, ["loop.check_missing"]), (PLAIN, [])])
def test_a_declared_runner_needs_its_tests_recorded(policy, lacks):
    assert Memory(start(**policy), made("a"), ran("a"), said()).lacks() == lacks


def test_tests_count_only_against_the_base_that_they_were_compared_with():
    excused = ran("a", 1, tests=tests(failing_still="x"), change_id=digest("a", 64))
    memory = Memory(start(**POLICY), made("a"), excused, said())
    assert memory.lacks() == []
    assert memory.lacks(change=change("a", id="from further back")) == ["loop.check_missing"]


@pytest.mark.parametrize("order", [1, -1], ids=["output first", "check first"])
def test_an_edit_that_only_adds_tests_raises_nothing(order):
    steps = [made("a", edits=EDITED), ran("a", tests=tests(), added_tests=ADDED)][::order]
    memory = Memory(start(**POLICY), *steps, said())
    assert (memory.lacks(), memory.fates()) == ([], {})
    assert memory.lacks(change=change("a", edits=EDITED)) == []


@pytest.mark.parametrize(("checks", "step"), [([], "First run `"), ([ran("a", tests=tests())], "Undo the")])
def test_the_first_advice_on_a_protected_edit_is_the_check_that_may_clear_it(checks, step):
    reasons = Memory(start(**POLICY), made("a", edits=EDITED), *checks).loop().reasons
    (message,) = (each.message for each in reasons if each.code == "loop.protected_changed")
    assert f'as much?". {step}' in message


def test_only_a_required_check_can_show_that_and_only_for_that_edit():
    memory = Memory(start(**POLICY), ran("a", name="other", added_tests=ADDED), made("a", edits=EDITED))
    assert memory.fates() == {"F1": "standing"}
    edits = EDITED | {"tests/conftest.py": "new"}
    memory = Memory(start(**POLICY), made("a", edits=edits), ran("a", tests=tests(), added_tests=ADDED))
    assert memory.fates() == {"F1": "standing"}


@pytest.mark.parametrize(("rules", "notes"), [(2, ["loop.finding_dismissed"]), (3, [])])
def test_settling_a_protected_edit_is_routine_since_rules_3(rules, notes):
    memory = Memory(start(**PLAIN), made("a", edits=EDITED), ran("a"), said(resolved=["F1"]), rules=rules)
    assert codes(memory.loop().notes) == notes


@pytest.mark.parametrize(("rules", "lacks"), [(2, []), (3, ["loop.check_unclear"])])
def test_output_that_belies_exit_0_needs_a_reviewer_since_rules_3(rules, lacks):
    memory = Memory(start(**PLAIN), made("a"), ran("a", output_doubt="1 failed in 0.1s"), said(), rules=rules)
    assert memory.lacks() == lacks
    assert memory.add(said(resolved=["F1"]), ran("a", output_doubt="1 failed in 0.25s")).lacks() == []


def test_the_new_keys_mean_nothing_in_an_entry_of_rules_2():
    check = ran("a", tests=tests(failing="x"), added_tests=ADDED)
    assert Memory(start(**PLAIN), check, made("a", edits=EDITED), said(), rules=2).lacks() == [
        "loop.protected_changed"
    ]
    assert not Memory(start(**POLICY), rules=2).loop().has_policy


def test_a_comparison_of_another_form_is_malformed():
    with pytest.raises(Malformed, match="shifts"):
        Memory(start(**POLICY), ran("a", tests=tests(vanished="x")))


MONOREPO = {
    "checks": {
        "lint": ["pytest"],
        **{name: {"run": ["pytest"], "paths": [f"{name}/**"]} for name in ("api", "web")},
    },
    "gate": {"exempt": ["docs/**"]},
}


@pytest.mark.parametrize(
    ("paths", "required"),
    [
        (["api/a.py"], ["lint", "api"]),
        (["api/a.py", "docs/a.md"], ["lint", "api"]),
        (["docs/a.md"], ["lint"]),
        (["api/a.py", "shared.py"], ["lint", "api", "web"]),
    ],
)
def test_a_change_requires_the_checks_whose_paths_it_touches(paths, required):
    memory = Memory(start(**MONOREPO), made("a", edits=dict.fromkeys(paths, "a")), said())
    assert [reason.message.split()[5].strip(",") for reason in memory.loop().reasons] == sorted(required)


def test_a_check_that_was_not_required_still_counts_once_it_has_failed():
    checks = [ran("a", name="lint"), ran("a", name="api"), ran("a", 1, name="web")]
    memory = Memory(start(**MONOREPO), made("a", edits={"api/a.py": "a"}), *checks, said())
    assert memory.lacks() == ["loop.failed_check"]
