"""Which other runs a finding stands against, on synthetic events."""

import pytest

from evidence_ledger.projections.loops.findings.fates import named
from evidence_ledger.projections.policy import changes
from support.loops import codes, event, goal, output, route
from support.memory import Memory
from support.policy import made, said, start
from support.verdicts import fates, lacks

LEAKS = {"blocking": ["Leaks"]}
AGAIN = {"blocking": ["Still leaks"], "restates": {"blocking/0": "F1"}}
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


FAULTY = {"calc.py": "bad", "app.py": "1"}


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        pytest.param(
            [made("a"), said(**LEAKS)],
            elsewhere("a", change="z"),
            CONTESTED,
            id="the faulted tree in another worktree",
        ),
        pytest.param(
            [made("a"), said(**LEAKS), made("b")],
            elsewhere("b", change="z"),
            CONTESTED,
            id="a tree that its unfinished run output later",
        ),
        pytest.param(
            [made("a"), said(**LEAKS), made("b")],
            elsewhere("z", change="b"),
            CONTESTED,
            id="a change that its unfinished run output later",
        ),
        pytest.param(
            [made("a"), said(**LEAKS), *FIXED],
            elsewhere("a", change="z"),
            CONTESTED,
            id="the faulted tree after the fix",
        ),
        pytest.param(
            [made("a"), said(**LEAKS), *FIXED],
            elsewhere("z", change="a"),
            CONTESTED,
            id="the faulted change after the fix",
        ),
        pytest.param([made("a"), said(**LEAKS), *FIXED], here("b"), [], id="not the fixed code"),
        pytest.param(
            [made("a"), said(**LEAKS), made("b"), said(**AGAIN), made("c"), *FIXED[1:]],
            elsewhere("a"),
            CONTESTED,
            id="the tree of its first report, after a restatement and a fix",
        ),
        pytest.param(
            [made("a"), said(**LEAKS), *FIXED[:2], made("c"), said(important=["Slow"])],
            elsewhere("b"),
            [],
            id="not code from before a later finding",
        ),
        pytest.param(
            [made("a"), made("b"), said(**LEAKS)], elsewhere("a"), [], id="not a tree from before the finding"
        ),
        pytest.param(
            [made("a"), made("b"), said(**LEAKS)],
            here("a", edits={"other.py": "z"}),
            [],
            id="not that earlier tree with other files in the same worktree",
        ),
        pytest.param(
            [empty("a"), said(**LEAKS)],
            [start("s", worktree="there"), empty("z", "s")],
            [],
            id="not another empty change",
        ),
        pytest.param([made("a"), said(**LEAKS)], here(), [], id="not other work on the same file"),
        pytest.param(
            [made("a", edits=FAULTY), said(**LEAKS)],
            elsewhere("z", edits={"calc.py": "bad", "other.py": "z"}),
            UNRESOLVED,
            id="one of its edits in another worktree",
        ),
        pytest.param(
            [made("a"), said(**LEAKS), *FIXED],
            elsewhere("z", edits={"calc.py": "a", "other.py": "z"}),
            UNRESOLVED,
            id="its edit without the fix that completed its run",
        ),
        pytest.param(
            [made("a"), said(**LEAKS)],
            [edited(start("s"), "git_checkout", continues=["r"]), made("z", "s", edits={"other.py": "z"})],
            UNRESOLVED,
            id="a run that continues its run",
        ),
    ],
)
def test_a_finding_reaches_the_code_that_may_still_have_its_fault(first, second, expected):
    assert Memory(start(), *first, *second, said("s")).lacks("s") == expected


@pytest.mark.parametrize(
    ("first", "second"),
    [
        pytest.param([empty("a"), said(**LEAKS)], here(), id="a finding on no change"),
        pytest.param([made("a"), said(**LEAKS)], here(), id="a shared file"),
        pytest.param(
            [made("a"), said(**LEAKS)],
            [start("s"), edited(made("z", "s", edits={}), "git_change", unlisted=1)],
            id="unlisted files",
        ),
        pytest.param(
            [edited(made("a"), "git_change", gists=["a" * 32]), said(**LEAKS)],
            [start("s", worktree="there"), edited(made("z", "s"), "git_change", gists=["a" * 32, "b" * 32])],
            id="the same gists",
        ),
    ],
)
def test_the_ties_of_rules_2_hold_only_between_its_own_runs(first, second):
    assert Memory(start(), *first, *second, said("s"), rules=2).lacks("s") == UNRESOLVED
    upgraded = Memory(start(), *first, rules=2)
    upgraded.rules = 3
    assert upgraded.add(*second, said("s")).lacks("s") == []


def test_a_finding_that_a_completed_run_dropped_stands_only_against_its_own_code():
    first = [goal(), made("a"), said(**LEAKS), route("continue"), made("b"), said(), route("complete")]
    assert Memory(*first).fates() == {"F1": "dropped"}
    assert Memory(*first[:3]).fates() == {"F1": "standing"}
    assert Memory(*first, *elsewhere("b"), said("s")).lacks("s") == []
    assert Memory(*first, *elsewhere("a"), said("s")).lacks("s") == CONTESTED


def test_under_rules_2_a_reopened_run_binds_its_worktree_again_and_a_completed_one_frees_only_itself():
    unruled = edited(start(), "git_checkout", policy=None)
    memory = Memory(unruled, made("a"), said(**LEAKS), route("continue"), made("b"), said(), rules=2)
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
    memory = Memory(
        start(), made("a"), said(blocking=["Leaks"]), said(resolved=["F1"], blocking=["Races"]), *here("a")
    )
    assert memory.fates("s") == {"r/F2": "standing"}
    assert memory.add(said("s", resolved=["r/F2"])).fates("s") == {"r/F2": "dismissed"}


def test_runs_outside_any_worktree_inherit_nothing_from_each_other():
    memory = Memory(goal(), made("a"), said(**LEAKS), goal("s"), made("z", "s"), said("s", resolved=["r/F1"]))
    assert memory.add(route("continue"), made("b")).fates(policy={}) == {"F1": "standing"}


def test_a_finding_on_an_output_with_no_revision_binds_its_worktree():
    later = edited(start("s"), "git_checkout", continues=["r"])
    assert Memory(start(), output(), said(**LEAKS), later, made("z", "s")).fates("s") == {"r/F1": "standing"}


def test_a_finding_remembers_each_other_run_that_settled_it_once():
    memory = Memory(start(), made("a"), said(**LEAKS), *here("a"), said(resolved=["F1"]))
    memory.add(said("s", resolved=["r/F1"]), said("s", resolved=["r/F1"]))
    finding = named(memory.case(), "F1")
    assert finding.settlers == ("s",)


def test_a_run_inherits_a_later_finding_unless_it_was_complete_by_then():
    first, later = (
        [start("s"), made("z", "s", edits={"calc.py": "a"}), said("s")],
        [start(), made("a"), said(**LEAKS)],
    )
    assert Memory(*first, *later).fates("s") == {"r/F1": "standing"}
    assert Memory(*first, route("complete", "s"), *later).fates("s") == {}
    for history in ([*later, *first], [*first, *later]):
        settled = Memory(*history, said("s", resolved=["r/F1"]), route("complete", "s"))
        assert settled.fates("s") == {"r/F1": "fixed"}


@pytest.mark.parametrize(
    ("worktree", "second", "expected"),
    [
        ("there", made("a", "s"), ["loop.tree_contested"]),
        ("there", made("b", "s"), ["loop.tree_contested"]),
        ("there", made("c", "s", change="a"), ["loop.tree_contested"]),
        ("there", made("c", "s"), []),
        ("here", made("c", "s"), []),
        ("there", made("c", "s", edits={"calc.py": "a"}), ["loop.unresolved_findings"]),
        ("here", made("c", "s", edits={"other.py": "c"}), []),
    ],
)
def test_a_finding_reaches_other_runs_by_tree_change_and_edit(ledger, worktree, second, expected):
    ledger.append_many([start(), made("a"), said(blocking=["Leaks"]), made("b", edits={}), route("blocked")])
    ledger.append_many([start("s", worktree=worktree), second])
    assert lacks(ledger, "s") == ["loop.out_of_order", *expected]

    ledger.append(said("s", resolved=["r/F1"]))

    assert lacks(ledger, "s") == []
    assert (fates(ledger)["F1"] == "standing") is (expected == [])


def test_a_finding_reaches_a_run_that_was_complete_before_it(ledger):
    ledger.append_many([start(), made("a"), said(), route("complete")])
    ledger.append_many([start("s"), made("a", "s"), said("s", blocking=["Leaks"])])

    assert codes(ledger.gate("r").reasons) == ["loop.tree_contested"]


def test_other_work_on_the_same_file_does_not_fix_a_finding_for_its_own_run(ledger):
    ledger.append_many([start(), made("a", edits=FAULTY), said(blocking=["Leaks"])])
    ledger.append_many([start("s"), made("b", "s"), said("s", resolved=["r/F1"]), route("complete", "s")])
    ledger.append_many([made("c", edits=FAULTY | {"README": "blank"}), said()])

    assert lacks(ledger) == ["loop.unresolved_findings"]
    assert ledger.gate("s").passed


def test_a_complete_run_inherits_nothing_from_later_work_on_its_files(ledger):
    ledger.append_many([start(), made("a"), said(), route("complete")])
    ledger.append_many([start("s"), made("b", "s", edits={"calc.py": "a"}), said("s", blocking=["Leaks"])])
    assert ledger.gate("r", strict=True).passed

    ledger.append_many(
        [event("loop.reopened", {"reason": "More"}), made("c", edits={"calc.py": "a"}), said()]
    )

    assert lacks(ledger) == ["loop.unresolved_findings"]
