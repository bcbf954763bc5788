"""Where a finding reaches, and what settles it, on synthetic events."""

import pytest

from evidence_ledger.projections.loops.findings import fates
from evidence_ledger.projections.policy import changes
from support.loops import event, goal, output, route
from support.memory import Memory, change, request
from support.policy import made, said, seen, start

LEAKS = {"blocking": ["Leaks"]}
AGAIN = {"blocking": ["Still leaks"], "restates": {"blocking/0": "F1"}}
PROTECTING = {"review": {"protected": ["tests/**"]}}
TEST = {"tests/a.py": "a"}
CONTESTED, UNRESOLVED = ["loop.tree_contested"], ["loop.unresolved_findings"]
FIXED = [made("b"), said(resolved=["F1"]), route("complete")]


def edited(sent, key, **members):
    sent["data"][key].update(members)
    return sent


def empty(tree, run="r"):
    return edited(made(tree, run, edits={}), "git_change", id=changes.EMPTY)


def elsewhere(tree, **more):
    return [start("s", worktree="there"), made(tree, "s", **more)]


def here(tree="z", **more):
    return [start("s"), made(tree, "s", **more)]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([made("a"), said(**LEAKS)], elsewhere("a", change="z"), CONTESTED),
        ([made("a"), said(**LEAKS), made("b")], elsewhere("b", change="z"), CONTESTED),
        ([made("a"), said(**LEAKS), made("b")], elsewhere("z", change="b"), CONTESTED),
        ([made("a"), said(**LEAKS), *FIXED], elsewhere("a", change="z"), CONTESTED),
        ([made("a"), said(**LEAKS), *FIXED], elsewhere("z", change="a"), CONTESTED),
        ([made("a"), said(**LEAKS), *FIXED], here("b"), []),
        (
            [made("a"), said(**LEAKS), made("b"), said(**AGAIN), made("c"), *FIXED[1:]],
            elsewhere("a"),
            CONTESTED,
        ),
        ([made("a"), said(**LEAKS), *FIXED[:2], made("c"), said(important=["Slow"])], elsewhere("b"), []),
        ([made("a"), made("b"), said(**LEAKS)], elsewhere("a"), []),
        ([made("a"), made("b"), said(**LEAKS)], here("a", edits={"other.py": "z"}), []),
        ([empty("a"), said(**LEAKS)], [start("s", worktree="there"), empty("z", "s")], []),
        ([empty("a"), said(**LEAKS), empty("b")], [start("s"), empty("z", "s")], UNRESOLVED),
        ([empty("a"), said(**LEAKS)], here(), UNRESOLVED),
        ([made("a"), said(**LEAKS)], here(edits={"other.py": "z", "calc.py": "z"}), UNRESOLVED),
        ([output(), said(**LEAKS)], here(), []),
        (
            [made("a"), said(**LEAKS)],
            [start("s"), edited(made("z", "s", edits={}), "git_change", unlisted=1)],
            UNRESOLVED,
        ),
        (
            [edited(made("a"), "git_change", unlisted=1), said(**LEAKS)],
            here(edits={"other.py": "z"}),
            UNRESOLVED,
        ),
        (
            [made("a"), said(**LEAKS)],
            [edited(start("s"), "git_checkout", continues=["r"]), made("z", "s", edits={"other.py": "z"})],
            UNRESOLVED,
        ),
    ],
)
def test_a_finding_reaches_the_code_that_may_still_have_its_fault(first, second, expected):
    assert Memory(start(), *first, *second, said("s")).lacks("s") == expected


def test_a_finding_that_a_completed_run_dropped_stands_only_against_its_own_code():
    first = [goal(), made("a"), said(**LEAKS), route("continue"), made("b"), said(), route("complete")]
    assert Memory(*first).fates() == {"F1": "dropped"}
    assert Memory(*first[:3]).fates() == {"F1": "standing"}
    assert Memory(*first, *elsewhere("b"), said("s")).lacks("s") == []
    assert Memory(*first, *elsewhere("a"), said("s")).lacks("s") == CONTESTED


def test_a_reopened_run_binds_its_worktree_again_and_a_completed_one_frees_only_itself():
    unruled = edited(start(), "git_checkout", policy=None)
    memory = Memory(unruled, made("a"), said(**LEAKS), route("continue"), made("b"), said())
    memory.add(start("t"), made("t", "t"), said("t", **LEAKS), route("complete"), *here())
    assert memory.fates("s") == {"t/F1": "standing"}
    memory.add(event("loop.reopened", {"reason": "It leaks"}))
    assert memory.fates("s") == {"t/F1": "standing", "r/F1": "standing"}


def test_a_name_that_is_no_git_tree_binds_no_other_run():
    memory = Memory(goal(), output(revision="v1"), said(**LEAKS), goal("s"), output("s", revision="v1"))
    assert memory.fates("s", policy={}) == {}


def test_a_run_cannot_settle_a_finding_that_does_not_reach_it():
    memory = Memory(start(), made("a"), said(**LEAKS), made("b"), *elsewhere("z"))
    assert memory.add(said("s", resolved=["r/F1"])).fates() == {"F1": "standing"}


def test_a_run_lists_only_the_other_findings_that_stand_or_that_it_settled():
    memory = Memory(start(), made("a"), said(blocking=["Leaks", "Races"]), said(resolved=["F1"]), *here("a"))
    assert memory.fates("s") == {"r/F2": "standing"}
    assert memory.add(said("s", resolved=["r/F2"])).fates("s") == {"r/F2": "dismissed"}


@pytest.mark.parametrize(
    ("then", "expected"),
    [
        ([said(important=["Slow"], restates={"important/0": "F1"})], {"F1": "standing", "F2": "standing"}),
        ([said(blocking=["Races"], restates={"blocking/0": "F9"})], {"F1": "standing", "F2": "standing"}),
        ([said(**AGAIN), said(blocking=["Races"])], {"F1": "standing", "F2": "standing"}),
        ([said(resolved=["F1"]), said(**AGAIN)], {"F1": "standing"}),
        ([seen("a", **AGAIN), made("b"), said(resolved=["F1"])], {"F1": "standing"}),
        ([seen("a", **AGAIN), said(**AGAIN), made("b"), said(resolved=["F1"])], {"F1": "standing"}),
        ([said(resolved=[{"note": "F1"}, {"id": 1}, ["F1"]])], {"F1": "standing"}),
        ([made("b"), seen("b", resolved=["F1"]), said(resolved=["F1"])], {"F1": "fixed"}),
    ],
)
def test_restating_keeps_an_id_and_its_strongest_witness(then, expected):
    assert Memory(start(), made("a"), said(**LEAKS), *then).fates() == expected


def test_where_reviews_must_be_observed_a_claim_settles_not_even_a_claim():
    memory = Memory(start(), made("a"), said(**LEAKS), made("b"), said(resolved=["F1"]))
    assert memory.fates() == {"F1": "fixed"}
    assert memory.fates(policy={"review": {"observed": True}}) == {"F1": "standing"}


@pytest.mark.parametrize(
    ("then", "expected"),
    [
        ([], {"F1": "standing"}),
        ([made("b", edits=TEST | {"calc.py": "b"})], {"F1": "standing"}),
        ([made("b")], {"F1": "fixed"}),
        ([made("b", edits={"tests/a.py": "b"})], {"F1": "fixed", "F2": "standing"}),
        ([made("b"), made("a", edits=TEST)], {"F1": "standing"}),
        ([output(revision="v1")], {"F1": "standing"}),
        ([made("b", edits=TEST), said(resolved=["F1"]), made("a", edits=TEST)], {"F1": "dismissed"}),
        ([said(**LEAKS)], {"F1": "standing", "F2": "standing"}),
    ],
)
def test_an_edit_to_a_protected_file_is_raised_once_and_stands_while_it_is_there(then, expected):
    assert Memory(start(**PROTECTING), made("a", edits=TEST), *then).fates() == expected


def test_each_run_answers_for_its_own_protected_files():
    memory = Memory(start(**PROTECTING), made("a", edits=TEST), start("s", **PROTECTING))
    memory.add(made("a", "s", edits=TEST), said("s"))
    assert (memory.fates("s"), memory.lacks("s")) == ({"F1": "standing"}, ["loop.protected_changed"])
    assert memory.add(said("s", resolved=["F1"])).lacks("s") == []


@pytest.mark.parametrize(
    ("edits", "unlisted", "is_exempt"),
    [
        ([], 0, True),
        (["docs/a.md", "a.toml"], 0, True),
        (["docs/a.md"], 1, False),
        (["docs/a.md", "calc.py"], 0, False),
        (["docs/a.md", "evidence.toml"], 0, False),
        (["docs/a.md", "docs/spec.md"], 0, False),
    ],
)
def test_a_change_is_exempt_only_if_every_file_is_known_to_be(edits, unlisted, is_exempt):
    policy = {"gate": {"exempt": ["docs/**", "*.toml"]}, "review": {"protected": ["x", "docs/spec.md"]}}
    seen = change("a", edits=dict.fromkeys(edits, "a"), unlisted=unlisted)
    assert changes.is_exempt(request(policy).policy, seen) is is_exempt


def test_a_change_too_long_to_list_keeps_the_files_that_matter(monkeypatch):
    monkeypatch.setattr(changes, "MAX_LISTED", 1)
    whole = change("a", edits=dict.fromkeys(["a", "b", "evidence.toml", "tests/a.py", "z"], "a"))
    for policy, kept in ((PROTECTING, ["a", "evidence.toml", "tests/a.py"]), ({}, ["a", "evidence.toml"])):
        short = changes.abridged(request(policy).policy, whole)
        assert ([edit.path for edit in short.edits], short.unlisted) == (kept, 5 - len(kept))


def test_a_claimed_settlement_neither_replaces_an_observed_one_nor_outlives_a_restatement():
    memory = Memory(start(), made("a"), seen("a", **LEAKS), made("b"), seen("b", resolved=["F1"]))
    assert memory.add(said(resolved=["F1"])).fates() == {"F1": "fixed"}
    memory = Memory(start(), made("a"), said(**LEAKS), made("b"), seen("b", agent="x", resolved=["F1"]))
    assert memory.add(said(**AGAIN)).fates() == {"F1": "standing"}


def test_runs_outside_any_worktree_inherit_nothing_from_each_other():
    memory = Memory(goal(), made("a"), said(**LEAKS), goal("s"), made("z", "s"), said("s", resolved=["r/F1"]))
    assert memory.add(route("continue"), made("b")).fates(policy={}) == {"F1": "standing"}


def test_a_finding_on_an_output_with_no_revision_binds_its_worktree():
    later = edited(start("s"), "git_checkout", continues=["r"])
    assert Memory(start(), output(), said(**LEAKS), later, made("z", "s")).fates("s") == {"r/F1": "standing"}


def test_a_finding_remembers_each_other_run_that_settled_it_once():
    memory = Memory(start(), made("a"), said(**LEAKS), *here("a"), said(resolved=["F1"]))
    memory.add(said("s", resolved=["r/F1"]), said("s", resolved=["r/F1"]))
    finding = fates.named(memory.case(), "F1")
    assert finding.settlers == ("s",)


def test_the_policy_file_is_never_merely_protected():
    memory = Memory(start(review={"protected": ["*.toml"]}), made("a", edits={"evidence.toml": "a"}), said())
    assert memory.lacks() == ["loop.policy_changed"]


@pytest.mark.parametrize(
    ("path", "status", "is_protected"),
    [("tests/a.py", "added", False), ("tests/a.py", "deleted", True), ("Makefile", "modified", True)],
)
def test_only_a_new_file_in_a_protected_folder_is_free(path, status, is_protected):
    policy = request({"review": {"protected": ["tests/**", "Makefile"]}}).policy
    assert changes.is_protected(policy, changes.Edit(path, status, "")) is is_protected


def test_only_the_word_after_dash_m_is_the_reviewers_module():
    policy = request({"review": {"command": ["python", "-m", "tools.review", "calc"]}}).policy
    edits = change("a", edits={"tools/review.py": "a", "calc.py": "a"})
    assert [edit.path for edit in changes.reviewer_edits(policy, edits)] == ["tools/review.py"]


@pytest.mark.parametrize(
    ("faulted", "mended", "now", "is_undone"),
    [
        ("a", "b", "a", True),
        ("a", "ab", "a", True),
        ("a", "ab", "c", False),
        ("a", "a", "ac", False),
        ("", "b", "c", False),
    ],
)
def test_a_fix_is_undone_only_where_the_faulted_edits_are_back_without_it(faulted, mended, now, is_undone):
    three = (change("x", edits=dict.fromkeys(paths, "x")) for paths in (now, faulted, mended))
    assert changes.undoes(*three) is is_undone


@pytest.mark.parametrize(
    "history",
    [
        [start(), made("a"), said(**LEAKS), output(revision="v1"), said(resolved=["F1"]), made("c")],
        [start(), made("a"), said(**LEAKS), *FIXED[:2], output(revision="v1")],
        [goal(), made("a"), said(**LEAKS), route("continue"), *FIXED[:2], route("continue"), made("c")],
    ],
)
def test_a_settlement_holds_where_there_are_no_changes_or_no_policy_to_compare_by(history):
    assert Memory(*history).fates() == {"F1": "fixed"}


def test_a_run_inherits_a_later_finding_unless_it_was_complete_by_then():
    first, later = [start("s"), made("z", "s"), said("s")], [start(), made("a"), said(**LEAKS)]
    assert Memory(*first, *later).fates("s") == {"r/F1": "standing"}
    assert Memory(*first, route("complete", "s"), *later).fates("s") == {}
    for history in ([*later, *first], [*first, *later]):
        settled = Memory(*history, said("s", resolved=["r/F1"]), route("complete", "s"))
        assert settled.fates("s") == {"r/F1": "fixed"}


@pytest.mark.parametrize("more", [{"verdict": "open"}, {"note": "Mended", "reason": "It is not fixed"}])
def test_a_resolution_that_may_say_otherwise_settles_nothing(more):
    memory = Memory(start(), made("a"), said(**LEAKS), made("b"), said(resolved=[{"id": "F1", **more}]))
    assert memory.fates() == {"F1": "standing"}
