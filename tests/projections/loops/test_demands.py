"""What a policy demands of a run's change and of its rounds, on synthetic events."""

import pytest

from evidence_ledger.projections.policy.changes import Change, Edit
from support.loops import codes, goal, output, refusal, route
from support.memory import Memory, change
from support.policy import digest, made, said, seen, start
from support.verdicts import judged, lacks


def test_no_round_starts_past_the_budget(ledger):
    ledger.append_many(
        [start(review={"max_rounds": 2}), made("a"), made("b"), said(), made("c"), made("d"), said()]
    )

    assert refusal(ledger, made("e")) == ["loop.rounds_exhausted"]
    ledger.append(route("complete"))
    assert codes(judged(ledger, {"review": {"max_rounds": 1}}).reasons) == ["loop.rounds_exhausted"]


@pytest.mark.parametrize(
    ("command", "path"),
    [
        (["./tools/review.sh"], "tools/review.sh"),
        (["python", "-m", "tools.review"], "tools/review.py"),
        (["sh", "-c", 'llm -s "$(cat review.md)"'], "review.md"),
        (["llm", "--prompt=my prompts/review.md"], "my prompts/review.md"),
        ([], ".claude/agents/evidence-evaluator.md"),
        ([], ".codex/agents/evidence-evaluator.toml"),
    ],
)
def test_no_reviewer_accepts_an_edit_to_itself(ledger, command, path):
    policy = {"review": {"command": command} if command else {}, "gate": {"exempt": ["**"]}}
    ledger.append_many([start(**policy), made("a"), seen("a", blocking=["Leaks"])])
    ledger.append_many([made("b", edits={"calc.py": "b", path: "1"}), seen("b", resolved=["F1"])])
    assert lacks(ledger) == ["loop.policy_changed"]
    alone = Change(digest("base"), digest("b"), digest("b", 64), (Edit(path, "modified", "0" * 32),))
    assert "loop.policy_changed" in codes(judged(ledger, policy, alone).reasons)

    ledger.append_many([made("c", edits={"calc.py": "b", "tools/other.sh": "1"}), seen("c")])

    assert lacks(ledger) == ["loop.unresolved_findings"]


def test_an_output_that_hides_its_files_fails_only_where_files_matter():
    memory = Memory(goal(), output(), said())
    assert memory.lacks(policy={}) == []
    assert memory.lacks(policy={"review": {"protected": ["tests/**"]}}) == ["loop.change_unknown"]


def test_an_abridged_change_is_believed_only_under_the_policy_that_abridged_it():
    abridged = made("a")
    abridged["data"]["git_change"]["unlisted"] = 1
    memory = Memory(start(), abridged, said())
    assert memory.lacks() == memory.lacks(policy={"gate": {"allow": ["x"]}}, change=change("a")) == []
    assert memory.lacks(policy={"review": {"protected": ["tests/**"]}}) == ["loop.change_unknown"]


@pytest.mark.parametrize(
    ("word", "given", "is_adopted"),
    [
        pytest.param("a", {}, True, id="the same edit"),
        pytest.param("b", {}, False, id="another edit"),
        pytest.param("a", {"policy": {"gate": {"allow": ["x"]}}}, False, id="the gate brings another policy"),
    ],
)
def test_a_run_adopts_only_the_very_edit_that_brought_its_policy(word, given, is_adopted):
    first = start()
    first["data"]["git_checkout"]["policy_edit"] = digest("evidence.tomla", 32)
    memory = Memory(first, made("a", edits={"evidence.toml": word}), said())
    assert memory.lacks(**given) == ([] if is_adopted else ["loop.policy_changed"])


def test_an_output_with_no_tree_is_not_held_to_the_routes():
    memory = Memory(start(), output(), said())
    assert memory.refuses(route("complete", git_tree=digest("a"))) == ["loop.change_unknown"]


def test_a_change_is_kept_only_with_the_tree_that_it_gives():
    treeless = made("a")
    del treeless["data"]["revision"]
    memory = Memory(start(), treeless, said())
    assert (memory.lacks(), memory.loop().change_id) == (["loop.change_unknown"], None)
