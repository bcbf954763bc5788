"""The finding that the ledger raises on an edit to a protected file, on synthetic events."""

import pytest

from support.loops import output
from support.memory import Memory
from support.policy import made, said, start
from support.verdicts import lacks

LEAKS = {"blocking": ["Leaks"]}
PROTECTING = {"review": {"protected": ["tests/**"]}}
TEST = {"tests/a.py": "a"}


@pytest.mark.parametrize(
    ("then", "expected"),
    [
        pytest.param([], {"F1": "standing"}, id="the edit alone"),
        pytest.param(
            [made("b", edits=TEST | {"calc.py": "b"})], {"F1": "standing"}, id="other files change beside it"
        ),
        pytest.param([made("b")], {"F1": "fixed"}, id="the edit is undone"),
        pytest.param(
            [made("b", edits={"tests/a.py": "b"})],
            {"F1": "fixed", "F2": "standing"},
            id="the file is edited again",
        ),
        pytest.param(
            [made("b"), made("a", edits=TEST)], {"F1": "standing"}, id="the edit is undone and comes back"
        ),
        pytest.param([output(revision="v1")], {"F1": "standing"}, id="an output that hides its files"),
        pytest.param(
            [made("b", edits=TEST), said(resolved=["F1"]), made("a", edits=TEST)],
            {"F1": "dismissed"},
            id="a dismissal holds for the same edit",
        ),
        pytest.param(
            [said(**LEAKS)], {"F1": "standing", "F2": "standing"}, id="an evaluator's finding comes after it"
        ),
    ],
)
def test_an_edit_to_a_protected_file_is_raised_once_and_stands_while_it_is_there(then, expected):
    assert Memory(start(**PROTECTING), made("a", edits=TEST), *then).fates() == expected


def test_each_run_answers_for_its_own_protected_files():
    memory = Memory(start(**PROTECTING), made("a", edits=TEST), start("s", **PROTECTING))
    memory.add(made("a", "s", edits=TEST), said("s"))
    assert (memory.fates("s"), memory.lacks("s")) == ({"F1": "standing"}, ["loop.protected_changed"])
    assert memory.add(said("s", resolved=["F1"])).lacks("s") == []


def test_the_policy_file_is_never_merely_protected():
    memory = Memory(start(review={"protected": ["*.toml"]}), made("a", edits={"evidence.toml": "a"}), said())
    assert memory.lacks() == ["loop.policy_changed"]


def test_a_protected_folder_may_be_a_submodule_or_a_link(ledger):
    ledger.append_many([start(review={"protected": ["tests/**"]}), made("a", edits={"tests": "1"}), said()])

    assert lacks(ledger) == ["loop.protected_changed"]
