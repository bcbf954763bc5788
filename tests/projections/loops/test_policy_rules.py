"""The rules under a policy, on synthetic trees."""

import msgspec
import pytest

from evidence_ledger import Refused
from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.ledger.reads import gates
from evidence_ledger.projections import engine
from evidence_ledger.projections.policy.changes import Change, Edit
from evidence_ledger.projections.policy.model import Policy
from support.loops import codes, event, goal, output, refusal, route
from support.policy import digest, made, ran, said, seen, start

CHECKED = {"checks": {"tests": ["pytest"]}}


def lacks(ledger, run="r"):
    return codes(ledger.status(run).loop.reasons)


def warned(ledger, run="r"):
    return codes(ledger.status(run).loop.warnings)


def fates(ledger, run="r"):
    return {each.id: each.fate for each in ledger.status(run).loop.all_findings}


def judged(ledger, policy, change=None, **terms):
    terms = gates.PostedTerms(msgspec.convert(policy, Policy), change, **terms)
    return clerk_of(ledger).read(gates.gate, terms=terms, run="r", strict=True)


@pytest.mark.parametrize(
    ("checks", "expected"),
    [
        ([ran("a")], []),
        ([ran("b")], ["loop.check_missing"]),
        ([ran("a", folder="sub")], ["loop.check_missing"]),
        ([ran("a", 1)], ["loop.failed_check"]),
        ([ran("a", 127)], ["loop.failed_check"]),
        ([ran("a", 1), ran("a", command=["true"])], ["loop.failed_check"]),
        ([ran("a"), ran("a", 1, command=["pytest", "-k", "x"]), ran("b", 1)], []),
        ([ran("a"), ran("a", 127, name="lnit")], []),
        ([ran("a"), ran("a", 1, name="lint")], ["loop.failed_check"]),
        ([ran("a"), ran("a", 1, name="lint"), ran("a", 127, name="lint")], ["loop.failed_check"]),
    ],
)
def test_a_required_check_is_of_one_command_on_one_tree(ledger, checks, expected):
    ledger.append_many([start(**CHECKED), made("a"), *checks, said()])
    assert lacks(ledger) == expected
    assert expected or warned(ledger) == []


def test_a_check_that_failed_and_passed_on_one_tree_is_flaky_in_any_run(ledger):
    ledger.append_many([start(**CHECKED), made("a"), ran("a", 1, id="1"), ran("a", 1, id="2")])
    ledger.append_many([start("s", **CHECKED), made("a", "s"), said("s")])
    assert lacks(ledger, "s") == ["loop.check_missing", "loop.tree_contested"]

    ledger.append(ran("a", 0, "s"))

    assert lacks(ledger, "s") == []
    assert "tests: 1 passed, 2 failed" in ledger.status("s").loop.warnings[0].message


def test_a_check_that_was_interrupted_is_not_flaky(ledger):
    ledger.append_many([start(**CHECKED), made("a"), ran("a", 130), ran("a")])
    assert warned(ledger) == []


@pytest.mark.parametrize(("first", "is_warning"), [(start(**CHECKED), True), (goal(), False)])
def test_new_doubts_are_warnings_only_under_a_policy(ledger, first, is_warning):
    ledger.append_many([first, made("a"), ran("a", 1), ran("a", output_doubt="no tests ran"), said()])
    ledger.append(route("complete"))

    verdict = ledger.gate(strict=True)

    assert codes(verdict.reasons if is_warning else verdict.notes) == [
        "loop.check_flaky",
        "loop.check_unclear",
    ]
    assert verdict.passed is not is_warning


def test_a_flag_cannot_allow_what_the_policy_denies(ledger):
    ledger.append_many(
        [start(**CHECKED, gate={"deny": ["loop.check_flaky"]}), made("a"), ran("a", 1), ran("a")]
    )
    ledger.append_many([said(), route("complete")])

    assert codes(ledger.gate(allow=["loop.check_flaky"]).reasons) == ["loop.check_flaky"]


@pytest.mark.parametrize(
    ("then", "fate"),
    [
        ([said(actor="other", resolved=["f1"])], "dismissed"),
        ([made("b"), said(resolved="F1")], "fixed"),
        ([made("b"), said(resolved=[{"id": "F1", "note": "Mended"}])], "fixed"),
        ([made("b"), said(resolved=[{"id": "F1", "status": "still open"}])], "standing"),
        ([made("b"), said(resolved=["F1 is not fixed", 1, None, {"F1": True}])], "standing"),
        ([made("b"), said(resolved=["F1"], tree="c")], "standing"),
        ([made("b"), said(resolved=["F1"], blocking=["Leaks"], restates={"blocking/0": "F1"})], "standing"),
        ([made("b"), said(resolved=["F1"]), made("a"), said()], "standing"),
        ([made("b"), said(resolved=["F1"]), made("c", change="a"), said()], "standing"),
        ([made("b"), said(resolved=["F1"]), made("a"), said(resolved=["F1"])], "dismissed"),
    ],
)
def test_a_finding_stands_until_it_is_named_on_the_code_that_is_judged(ledger, then, fate):
    ledger.append_many([start(), made("a"), said(blocking=["Leaks"]), *then])

    assert fates(ledger) == {"F1": fate}
    assert ("loop.unresolved_findings" in lacks(ledger)) is (fate == "standing")


def test_a_claim_never_removes_an_observed_finding(ledger):
    ledger.append_many([start(), made("a"), seen("a", blocking=["Leaks"]), made("b"), said(resolved=["F1"])])
    ledger.append(seen("b", agent="helper", resolved=["F1"]))
    assert fates(ledger) == {"F1": "standing"}
    ledger.append(seen("b", resolved=["F1"]))
    assert lacks(ledger) == []


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ([start(), made("a"), said(tree="b")], ["loop.evaluation_stale"]),
        ([start(review={"observed": True}), made("a"), seen("b"), said()], ["loop.review_unobserved"]),
        ([start(), made("a", by_main_agent=True), made("b"), said()], ["loop.review_unobserved"]),
        (
            [start(), made("a"), seen("a", unreadable="It crashed"), made("b"), said()],
            ["loop.review_unreadable"],
        ),
        ([start(), output(revision="v1"), said()], ["loop.change_unknown"]),
    ],
)
def test_a_review_has_to_be_of_the_output(ledger, history, expected):
    ledger.append_many(history)
    assert lacks(ledger) == expected


def test_an_objection_is_a_finding(ledger):
    doubtful = said()
    doubtful["data"]["verdict"] = "needs-attention"
    ledger.append_many([start(), made("a"), doubtful, made("b"), said()])

    assert lacks(ledger) == ["loop.unresolved_findings"]


@pytest.mark.parametrize(
    ("worktree", "second", "expected"),
    [
        ("there", made("a", "s"), ["loop.tree_contested"]),
        ("there", made("b", "s"), ["loop.tree_contested"]),
        ("there", made("c", "s", change="a"), ["loop.tree_contested"]),
        ("there", made("c", "s"), []),
        ("here", made("c", "s"), ["loop.unresolved_findings"]),
        ("here", made("c", "s", edits={"other.py": "c"}), []),
    ],
)
def test_a_finding_reaches_other_runs_by_tree_change_and_worktree(ledger, worktree, second, expected):
    ledger.append_many([start(), made("a"), said(blocking=["Leaks"]), made("b", edits={}), route("blocked")])
    ledger.append_many([start("s", worktree=worktree), second, said("s")])
    assert lacks(ledger, "s") == expected

    ledger.append(said("s", resolved=["r/F1"]))

    assert lacks(ledger, "s") == []
    assert (fates(ledger)["F1"] == "standing") is (expected == [])


def test_a_finding_reaches_a_run_that_was_complete_before_it(ledger):
    ledger.append_many([start(), made("a"), said(), route("complete")])
    ledger.append_many([start("s"), made("a", "s"), said("s", blocking=["Leaks"])])

    assert codes(ledger.gate("r").reasons) == ["loop.tree_contested"]


@pytest.mark.parametrize("trees", ["aaa", "abc"])
def test_three_rounds_with_one_tree_or_one_finding_are_a_stall(ledger, trees):
    ledger.append(start())
    for number, tree in enumerate(trees):
        assert warned(ledger) == []
        found = ["Leaks"] if trees == "abc" and not number else []
        ledger.append_many([made(tree), said(blocking=found), route("continue")])

    assert warned(ledger) == ["loop.stalled"]


def test_no_round_starts_past_the_budget(ledger):
    ledger.append_many(
        [start(review={"max_rounds": 2}), made("a"), made("b"), said(), made("c"), made("d"), said()]
    )

    assert refusal(ledger, made("e")) == ["loop.rounds_exhausted"]
    ledger.append(route("complete"))
    assert codes(judged(ledger, {"review": {"max_rounds": 1}}).reasons) == ["loop.rounds_exhausted"]


def test_only_a_policy_lets_an_output_be_replaced_unreviewed(ledger):
    ledger.append_many([goal("plain"), made("a", "plain"), start(**CHECKED), made("a")])
    assert refusal(ledger, made("b", "plain")) == ["loop.out_of_order"]
    assert refusal(ledger, route("continue")) == ["loop.out_of_order"]

    ledger.append_many([ran("a", 1), route("continue")])


def test_a_reopening_spares_one_route_and_no_more(ledger):
    reopening = event("loop.reopened", {"reason": "One more thing"})
    ledger.append_many([goal(), output(), said()])
    assert refusal(ledger, reopening) == ["loop.out_of_order"]
    ledger.append_many([route("complete"), reopening, output(), said()])

    assert refusal(ledger, output()) == ["loop.out_of_order"]


def test_a_complete_loop_takes_only_its_required_checks(ledger):
    ledger.append_many([start(**CHECKED), made("a"), ran("a"), said(), route("complete")])
    assert refusal(ledger, ran("a", name="lint")) == ["loop.closed"]

    ledger.append(ran("a", 1))

    assert codes(ledger.gate().reasons) == ["loop.failed_check"]


def test_a_gate_believes_no_run_about_what_it_edits(ledger):
    policy = {"review": {"protected": ["tests/**"]}}
    edits = (
        Edit("tests/a.py", "modified", digest("tests/b.pya", 32)),
        Edit("evidence.toml", "modified", "0" * 32),
    )
    first = start(**policy)
    first["data"]["git_checkout"]["policy_edit"] = "0" * 32
    ledger.append_many(
        [first, made("a", edits={"tests/b.py": "a"}), said(resolved=["F1"]), route("complete")]
    )

    verdict = judged(ledger, policy, Change(digest("base"), digest("a"), digest("a", 64), edits))

    assert codes(verdict.reasons) == ["loop.policy_changed", "loop.protected_changed"]


def test_a_gate_believes_only_the_reviewer_that_its_policy_names(ledger):
    ledger.append_many(
        [start(review={"agents": ["yes-man"]}), made("a"), seen("a", agent="yes-man"), route("complete")]
    )

    assert codes(judged(ledger, {"review": {"observed": True}}).reasons) == ["loop.review_unobserved"]


def test_a_finding_s_text_can_be_erased_wherever_it_stands(ledger):
    again = said(blocking=["Key sk-123"], restates={"blocking/0": "F1"})
    ledger.append_many([start(), made("a"), said(blocking=["Key sk-123"]), made("b"), again])
    ledger.append_many(
        [start("s"), made("b", "s"), said("s", resolved=[{"id": "r/F1", "note": "Key sk-123"}])]
    )

    for seq, pointer in [(3, "/findings"), (5, "/findings"), (8, "/resolved/0/note")]:
        ledger.redact(seq, pointer, reason="A secret")

    assert "sk-123" not in repr(
        [ledger.status("r"), ledger.status("s"), ledger.query("SELECT * FROM loop_findings")]
    )
    assert fates(ledger, "s") == {"r/F1": "dismissed"}
    ledger.replay()


def test_a_policy_cannot_be_erased(ledger):
    ledger.append(start(review={"protected": ["tests/**"]}))

    with pytest.raises(Refused, match=r"redaction\.changes_verdict"):
        ledger.redact(1, "/git_checkout/policy", reason="Inconvenient")


def test_a_packet_says_that_the_main_agent_generated(ledger):
    ledger.append_many([start(), made("a", by_main_agent=True)])
    assert ledger.packet("r")["recorder"]["produced_generator_output"] is True


def test_findings_and_checks_are_tables(ledger):
    ledger.append_many(
        [start(), made("a"), ran("a", 1), ran("a"), said(blocking=["Leaks"], important=["Slow"])]
    )
    ledger.append_many([made("b"), said(resolved=["F1"])])

    found = ledger.query("SELECT id, kind, summary, settlement, settled_by FROM loop_findings ORDER BY id")
    checks = ledger.query("SELECT run, name, command, exit_code, passes, failures FROM loop_checks")

    assert [*map(tuple, found.rows)] == [
        ("F1", "blocking", "Leaks", "fixed", "eval"),
        ("F2", "important", "Slow", None, None),
    ]
    assert [*map(tuple, checks.rows)] == [("r", "tests", '["pytest"]', 0, 1, 1)]


def test_an_event_reads_and_writes_no_more_in_a_long_run(ledger, monkeypatch):
    work, evolve = [], engine.evolve

    class Counting:
        def __init__(self, state):
            self.state = state

        def get(self, table, key):
            work[-1] += 1
            return self.state.get(table, key)

        def put(self, table, key, record):
            work[-1] += len(msgspec.json.encode(record))
            self.state.put(table, key, record)

    monkeypatch.setattr(
        engine, "evolve", lambda state, event: (work.append(0), evolve(Counting(state), event))
    )
    ledger.append_many([start(), made("a")])
    for number in range(100, 400):
        name = f"check {number}"
        ledger.append_many(
            [ran("a", 1, name=name), ran("b", name=name), said(blocking=[name], resolved=["F1"])]
        )

    assert sum(work[-3:]) < 1.1 * sum(work[32:35])


FAULTY = {"calc.py": "bad", "app.py": "1"}


@pytest.mark.parametrize(
    ("mended", "then", "fate"),
    [
        ({"app.py": "1"}, FAULTY | {"README": "blank"}, "standing"),
        ({"calc.py": "good", "README": "blank"}, FAULTY | {"README": "blank"}, "standing"),
        (FAULTY | {"guard.py": "1"}, FAULTY | {"README": "blank"}, "standing"),
        (FAULTY | {"guard.py": "1"}, FAULTY | {"guard.py": "2"}, "fixed"),
        ({"calc.py": "good", "app.py": "2"}, {"calc.py": "good", "app.py": "1"}, "fixed"),
        ({"calc.py": "good"}, {"calc.py": "better"}, "fixed"),
    ],
)
def test_a_finding_stands_again_when_its_fix_is_taken_back(ledger, mended, then, fate):
    ledger.append_many([start(), made("a", edits=FAULTY), said(blocking=["Leaks"])])
    ledger.append_many([made("b", edits=mended), said(resolved=["F1"]), made("c", edits=then), said()])
    assert fates(ledger) == {"F1": fate}

    ledger.append(said(resolved=["F1"]))

    assert lacks(ledger) == []


def test_other_work_on_the_same_file_does_not_fix_a_finding_for_its_own_run(ledger):
    ledger.append_many([start(), made("a", edits=FAULTY), said(blocking=["Leaks"])])
    ledger.append_many([start("s"), made("b", "s"), said("s", resolved=["r/F1"]), route("complete", "s")])
    ledger.append_many([made("c", edits=FAULTY | {"README": "blank"}), said()])

    assert lacks(ledger) == ["loop.unresolved_findings"]
    assert ledger.gate("s").passed


def test_a_complete_run_inherits_nothing_from_later_work_on_its_files(ledger):
    ledger.append_many([start(), made("a"), said(), route("complete")])
    ledger.append_many([start("s"), made("b", "s"), said("s", blocking=["Leaks"])])
    assert ledger.gate("r", strict=True).passed

    ledger.append_many([event("loop.reopened", {"reason": "More"}), made("c"), said()])

    assert lacks(ledger) == ["loop.unresolved_findings"]


@pytest.mark.parametrize(
    ("entry", "fate"),
    [
        ({"note": "Not fixed: the lock is taken too late"}, "standing"),
        ({"note": "Partially addressed"}, "standing"),
        ({"reason": "The login test still fails."}, "standing"),
        ({"comment": "unresolved"}, "standing"),
        ({"note": "Fixed", "status": "open"}, "standing"),
        ({"resolved": False}, "standing"),
        ({"note": "The blocker is gone: a failed login no longer leaks"}, "fixed"),
        ({"note": "Not a fault. The critical bug that it describes cannot happen."}, "fixed"),
        ({"status": "Fixed", "note": "It takes the lock"}, "fixed"),
        ({"resolved": True, "explanation": "It takes the lock"}, "fixed"),
    ],
)
def test_an_entry_that_says_a_finding_holds_does_not_settle_it(ledger, entry, fate):
    ledger.append_many([start(), made("a"), said(blocking=["Leaks"])])
    ledger.append_many([made("b"), said(resolved=[{"id": "F1", **entry}])])

    assert fates(ledger) == {"F1": fate}


def test_an_output_slipped_in_under_a_running_review_does_not_get_its_approval(ledger):
    """An `agent` token can claim any output, and one with no git tree could carry any change."""
    policy, slipped = {"review": {"observed": True}}, made("evil")
    slipped["data"]["revision"] = "v1"
    ledger.append_many([start(**policy), made("a"), slipped, seen("a")])

    assert lacks(ledger) == ["loop.evaluation_stale"]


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
    policy = {"review": {"command": command}, "gate": {"exempt": ["**"]}}
    ledger.append_many([start(**policy), made("a"), seen("a", blocking=["Leaks"])])
    ledger.append_many([made("b", edits={"calc.py": "b", path: "1"}), seen("b", resolved=["F1"])])
    assert lacks(ledger) == ["loop.policy_changed"]
    alone = Change(digest("base"), digest("b"), digest("b", 64), (Edit(path, "modified", "0" * 32),))
    assert "loop.policy_changed" in codes(judged(ledger, policy, alone).reasons)

    ledger.append_many([made("c", edits={"calc.py": "b", "tools/other.sh": "1"}), seen("c")])

    assert lacks(ledger) == ["loop.unresolved_findings"]


def test_a_protected_folder_may_be_a_submodule_or_a_link(ledger):
    ledger.append_many([start(review={"protected": ["tests/**"]}), made("a", edits={"tests": "1"}), said()])

    assert lacks(ledger) == ["loop.protected_changed"]


def test_a_review_of_part_of_a_change_is_not_passed_off_as_one_from_the_true_base(ledger):
    review = seen("a")
    review["data"]["observed"]["base"] = digest("a later commit")
    ledger.append_many([start(), made("a"), review])

    assert lacks(ledger) == ["loop.evaluation_stale"]


def test_an_evaluator_s_failed_check_stands_like_a_finding(ledger):
    review = seen("a")
    review["data"]["checks"] = [{"name": "login works", "result": "fail"}]
    ledger.append_many([start(), made("a"), review, route("continue"), made("a"), seen("a")])
    assert lacks(ledger) == ["loop.unresolved_findings"]

    ledger.append(seen("a", resolved=["F1"]))

    assert (lacks(ledger), fates(ledger)) == ([], {"F1": "dismissed"})
    ledger.redact(3, "/checks/0/name", reason="A secret")
    assert "login works" not in str(ledger.status("r"))
