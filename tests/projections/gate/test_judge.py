"""What the gate asks of a run and of a change, on synthetic events."""

import msgspec
import pytest

from evidence_ledger import UsageError
from evidence_ledger.projections.gate.facts import Approval, CheckRun, Facts
from evidence_ledger.projections.gate.gather import run_facts, standing_findings
from evidence_ledger.projections.gate.judge import judge
from evidence_ledger.projections.loops.checks.questions import question
from support.loops import codes, complete_loop, findings, goal, output, route
from support.memory import MAINTAINER, TRUSTING, Memory, change, request
from support.policy import digest, made, ran, said, start
from support.shadow import execution, roles, scored_run, seal

CHECKED = {"checks": {"tests": ["pytest"]}}
EXEMPT = {"gate": {"exempt": ["docs/**"]}}
DOCS = {"docs/a.md": "a"}
DONE = [start(), made("a"), said(), route("complete")]


UNCLEAR = "loop.check_unclear"


def against(memory, run="r", given=None, **options):
    verdict = memory.gate(run, given, **options)
    assert verdict.passed is (verdict.reasons == ())
    return codes(verdict.reasons)


@pytest.mark.parametrize(("score", "level"), [(0, 1), (100, 4)])
def test_the_ends_of_each_range_are_allowed(score, level):
    assert against(Memory(*DONE), max_shadow=score, min_conformance=level, only="loop") == []


@pytest.mark.parametrize(
    "options",
    [
        {"max_shadow": -0.1},
        {"max_shadow": 100.1},
        {"min_conformance": 0},
        {"min_conformance": 5},
        {"only": "both"},
        {"allow": ("loop.staled",)},
        {"deny": ("loop.staled",)},
    ],
    ids=str,
)
def test_an_option_that_means_nothing_is_an_error(options):
    with pytest.raises(UsageError):
        request(**options)


@pytest.mark.parametrize(
    ("history", "only", "expected", "skipped"),
    [
        ([], None, ["gate.nothing_to_judge"], ()),
        (scored_run(), None, [], ()),
        (scored_run(), "shadow", [], ()),
        (scored_run(), "loop", ["gate.nothing_to_judge"], ("shadow",)),
        (complete_loop(), "loop", [], ()),
        (complete_loop(), "shadow", ["gate.nothing_to_judge"], ("loop",)),
        ([goal(), *scored_run()], "shadow", [], ("loop",)),
        ([*complete_loop(), *scored_run(failed=1)], "loop", [], ("shadow",)),
    ],
)
def test_only_skips_the_other_claim_and_something_has_to_be_left(history, only, expected, skipped):
    verdict = Memory(*history).gate(only=only)
    assert (codes(verdict.reasons), verdict.skipped) == (expected, skipped)


def test_a_policy_wants_a_loop_unless_only_the_score_is_asked_for():
    memory = Memory(*scored_run())
    assert against(memory, given={"policy": {}}) == ["gate.nothing_to_judge"]
    assert against(memory, given={"policy": {}}, only="shadow") == []


def test_an_exempt_change_needs_no_loop_and_no_score_but_those_asked_for():
    memory, given = Memory(*scored_run(failed=1)), {"policy": EXEMPT, "change": change("a", edits=DOCS)}
    assert (memory.gate("r", given).basis, against(memory, "r", given)) == ("exempt", [])
    assert against(memory, "", given, max_shadow=0) == ["shadow.no_score"]
    assert against(memory, "", given, only="shadow") == ["gate.no_evidence"]
    assert against(memory, "", {"change": given["change"]}) == ["gate.no_evidence"]
    assert against(memory, "", given | {"change": change("a")}) == ["gate.no_evidence"]


@pytest.mark.parametrize(
    ("history", "seen", "basis"),
    [
        ([start(), made("a")], change("a", edits={}), "run"),
        ([start(), made("a")], change("b", edits={}), "exempt"),
        ([start(), made("a", edits=DOCS)], change("a", edits=DOCS), "exempt"),
        ([start()], change("a", edits={}), "exempt"),
        (DONE, change("a", edits={}), "exempt"),
    ],
)
def test_unfinished_work_is_not_exempt_for_having_reached_its_base(history, seen, basis):
    assert Memory(*history).gate("r", {"policy": EXEMPT, "change": seen}).basis == basis


@pytest.mark.parametrize(
    ("history", "run", "checks", "expected"),
    [
        ([], "", None, ["loop.check_missing", "gate.no_evidence"]),
        ([], "", {"tests": 1}, ["loop.failed_check"]),
        ([], "", {"tests": 0}, []),
        ([start(**CHECKED)], "r", None, ["loop.check_missing"]),
        ([start(**CHECKED), ran("a")], "r", None, []),
        ([start(**CHECKED), ran("a", 1), ran("a")], "r", None, ["loop.check_flaky"]),
        (
            [start(**CHECKED), start("s", **CHECKED), ran("a", 1, "s")],
            "r",
            None,
            ["loop.check_missing", "loop.tree_contested"],
        ),
    ],
)
def test_an_approved_change_still_needs_its_checks(history, run, checks, expected):
    memory = Memory(*history, MAINTAINER.approval("a"))
    given = {"policy": CHECKED | TRUSTING, "change": change("a"), "checks": checks}
    assert against(memory, run, given, strict=True) == expected
    assert memory.gate(run, given).approval == Approval("maintainer", "Read it")


def test_a_finding_against_an_approved_change_is_a_note_that_can_be_denied():
    memory = Memory(start(), made("a"), said(blocking=["Leaks"]), MAINTAINER.approval("a"))
    given = {"policy": TRUSTING, "change": change("a")}
    verdict = memory.gate("", given, strict=True)
    assert (verdict.passed, codes(verdict.notes)) == (True, ["loop.tree_contested"])
    denied = memory.gate("", given | {"deny": ("loop.tree_contested",)})
    assert (codes(denied.reasons), denied.notes) == (["loop.tree_contested"], ())


def test_an_approval_does_not_finish_a_run_that_is_judged_without_its_change():
    memory = Memory(start(**TRUSTING), made("a"), MAINTAINER.approval("a"))
    assert against(memory) == ["loop.not_complete"]


@pytest.mark.parametrize(
    ("seen", "carry", "expected", "is_carried"),
    [
        (change("a"), True, [], False),
        (change("a", base="other"), False, [], False),
        (change("a", id="other"), True, [], False),
        (change("a", id="other", base="other"), True, ["gate.base_differs"], False),
        (change("b"), True, ["gate.code_changed"], False),
        (change("b", id="a", base="other"), True, [], True),
        (change("b", id="a", base="other"), False, ["gate.code_changed"], False),
    ],
)
def test_the_review_has_to_be_of_this_change(seen, carry, expected, is_carried):
    verdict = Memory(*DONE).gate("r", {"policy": {"review": {"carry": carry}}, "change": seen})
    assert codes(verdict.reasons) == expected
    assert verdict.carried_from == (digest("base") if is_carried else None)


def test_without_a_policy_no_review_is_carried():
    memory = Memory(goal(), *DONE[1:])
    assert against(memory, given={"change": change("b", id="a")}) == ["gate.code_changed"]


@pytest.mark.parametrize(
    ("revision", "expected"),
    [(digest("a"), "gate.base_differs"), (digest("b"), "gate.code_changed"), (None, "gate.revision_unknown")],
)
def test_an_output_that_names_no_change_proves_none(revision, expected):
    memory = Memory(goal(), output(revision=revision), findings(), route("complete"))
    assert against(memory, given={"change": change("a")}) == [expected]


def test_a_change_has_to_end_at_the_revision_that_the_gate_was_told():
    memory, seen = Memory(*scored_run(revision=digest("a")), *DONE), {"change": change("a")}
    for only in (None, "loop", "shadow"):
        assert against(memory, given=seen, revision=digest("a"), only=only) == []
        assert against(memory, given=seen, revision=digest("b"), only=only) == ["gate.code_changed"]
    assert against(memory, given={"change": change("b")}, only="shadow") == ["gate.code_changed"]
    assert against(memory, revision=digest("b")) == ["gate.code_changed"] * 2
    assert against(memory, revision=digest("a")) == []


def test_the_thresholds_are_the_callers():
    memory = Memory(roles(), seal(), execution(failed=1, workspace_isolation=None))
    assert against(memory) == ["shadow.above_threshold"]
    assert against(memory, max_shadow=25, min_conformance=3) == []
    assert against(memory, max_shadow=25, min_conformance=4) == ["shadow.conformance_too_low"]


@pytest.mark.parametrize(
    ("given", "options", "fails"),
    [
        ({}, {}, False),
        ({}, {"strict": True}, True),
        ({"allow": (UNCLEAR,)}, {"strict": True}, False),
        ({"policy": {"gate": {"allow": [UNCLEAR]}}}, {"strict": True}, False),
        ({"deny": (UNCLEAR,)}, {}, True),
        ({"policy": {"gate": {"deny": [UNCLEAR]}}, "allow": (UNCLEAR,)}, {}, True),
    ],
)
def test_a_settled_doubt_about_the_gates_own_check_is_weighed_as_any_other(given, options, fails):
    policy = {"checks": {"tests": ["pytest"]}} | given.get("policy", {})
    asked = request(**given | {"policy": policy}, **options, checks="run")
    ran = {"tests": CheckRun(0, doubt="1 failed")}
    run = run_facts(Memory(*DONE), "r", asked)
    assert UNCLEAR in codes(judge(asked, Facts((run,), checks=ran)).reasons)
    run = msgspec.structs.replace(run, settled=question("tests", 0, None, "1 failed").concerns)
    verdict = judge(asked, Facts((run,), checks=ran))
    assert verdict.passed is not fails
    assert (codes(verdict.reasons), codes(verdict.warnings)) == (
        ([UNCLEAR], []) if fails else ([], [UNCLEAR])
    )


@pytest.mark.parametrize("ran", [None, {}], ids=["none", "not this one"])
def test_a_gate_that_was_to_run_the_checks_never_passes_without_them(ran):
    asked = request({"checks": {"tests": ["pytest"]}}, checks="run")
    verdict = judge(asked, Facts((run_facts(Memory(*DONE), "r", asked),), checks=ran))
    assert (codes(verdict.reasons), [check for check in verdict.checks if check.required]) == (
        ["loop.check_missing"],
        [],
    )


def test_the_verdict_says_whose_policy_it_is_and_which_files_need_a_look():
    seen = change("a", edits={"calc.py": "a", "tests/a.py": "a", "evidence.toml": "a"})
    verdict = Memory(*DONE).gate("r", {"policy": {"review": {"protected": ["tests/**"]}}, "change": seen})
    assert (verdict.policy, verdict.protected) == ("gate", ("tests/a.py", "evidence.toml"))
    assert [Memory(*history).gate().policy for history in (DONE, complete_loop())] == ["run", "none"]


def test_what_stands_against_a_change_can_be_asked_of_one_run():
    memory, given = Memory(start(), made("a"), said(blocking=["Leaks"])), request({}, change=change("a"))
    assert [len([*standing_findings(memory, given, run)]) for run in (None, "r", "s")] == [1, 1, 0]


def test_without_a_policy_an_approval_is_nobodys():
    memory = Memory(MAINTAINER.approval("a"))
    assert against(memory, "", {"change": change("a")}) == ["gate.no_evidence"]


def test_the_score_alone_needs_none_of_the_policys_checks():
    assert against(Memory(*scored_run()), given={"policy": CHECKED}, only="shadow") == []


def test_a_loops_note_fails_the_gate_if_it_is_denied_and_the_loop_is_judged():
    memory = Memory(start(), made("a"), said(blocking=["Leaks"]), said(resolved=["F1"]), route("complete"))
    assert against(memory, given={"deny": ("loop.finding_dismissed",)}) == ["loop.finding_dismissed"]
    memory = Memory(*scored_run(revision=digest("a")), start(), made("a"), said(blocking=["Leaks"]))
    given = {"policy": {}, "change": change("a"), "deny": ("loop.tree_contested",)}
    assert against(memory, given=given, only="shadow") == []


@pytest.mark.parametrize(
    ("other", "warnings"),
    [([], ["gate.other_run_failed"]), ([route("blocked", "s", abandon=True)], [])],
)
def test_an_unfinished_run_of_the_same_code_in_the_ledger_is_told_unless_it_was_abandoned(other, warnings):
    memory, asked = Memory(*DONE, start("s"), made("a", "s"), *other), request({}, change=change("a"))
    verdict = judge(asked, Facts(tuple(run_facts(memory, run, asked) for run in "sr")))
    assert (verdict.run, verdict.passed, codes(verdict.warnings)) == ("r", True, warnings)


@pytest.mark.parametrize(
    ("specifier", "code"),
    [("gpt-5", "shadow.specifier_wrote_seal"), ("in-house", "shadow.unknown_independence")],
)
def test_a_doubt_about_who_wrote_the_sealed_tests_can_be_denied(specifier, code):
    memory = Memory(*scored_run(specifier=specifier))
    assert (against(memory), against(memory, deny=(code,))) == ([], [code])
