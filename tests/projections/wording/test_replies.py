"""From a reviewer's text to what the rules make of it. The replies are synthetic and model-labelled."""

import json
import re
from pathlib import Path

import pytest

from evidence_ledger import Malformed
from evidence_ledger.projections.wording import prose_words, result_words, review_words
from evidence_ledger.projections.wording.patterns import AnyPattern
from evidence_ledger.projections.wording.replies import FORM, read_review
from evidence_ledger.projections.wording.results import BUDGET, Results
from support.samples import sample
from support.wording import review


def clean(**more):
    return json.dumps({"findings": {}, "checks": [{"name": "tests", "result": "pass"}], **more})


def checked(**check):
    return clean(checks=[{"name": "tests", "result": "pass", **check}])


def risk(finding):
    return clean(findings={"residual_risk": [finding]})


def fenced(text, language="json"):
    return f"```{language}\n{text}\n```\n"


def envelope(result, **more):
    return json.dumps({"type": "result", "subtype": "success", "is_error": False, "result": result, **more})


def codex(correctness, *priorities):
    findings = [{"title": "Renew under the lock", "body": "Why.", "priority": p} for p in priorities]
    return json.dumps({"findings": findings, "overall_correctness": f"patch is {correctness}"})


def sarif(*results, **run):
    rules = [{"id": "style", "defaultConfiguration": {"level": "note"}}]
    results = [{"message": {"text": "A race"}, **result} for result in results]
    run = {"tool": {"driver": {"name": "lint", "rules": rules}}, "results": results, **run}
    return json.dumps({"version": "2.1.0", "runs": [run]})


def outcome(text):
    try:
        found = review(read_review(text))
    except Malformed as error:
        return "unreadable" if FORM in str(error) else str(error)
    verdicts = {claim.verdict for claim in found.claims}
    lists = found.findings
    if lists.blocking or lists.important or lists.missing_evidence or "failed" in verdicts or not verdicts:
        return "stops"
    return "warns" if found.warning or "unclear" in verdicts else "approves"


CLEAN = clean()
BLOCKS = clean(findings={"blocking": ["A race"]})
KIND_WORDS = [
    *("I checked for security vulnerabilities and found none.", "Before the fix the test fails."),
    *("Verdict: the change is correct and well tested.", "| Blocking | 0 |", "## Critical\r\nNone.\r\n"),
    *("I found no blockers.", "No critical issues, and nothing must be fixed.", "Verdict: **APPROVE**"),
    *("The blocker from round 1 is fixed.", "## Blocking issues\n\nNone.", "Blocking: none", "LGTM!"),
    *(
        "Expired tokens are rejected, and the bad request fails cleanly.",
        "Do not merge dicts in place, as here.",
    ),
    *(
        "I don't see any major problems.",
        "[P3] A name could be shorter.",
        "Result: 12 passed",
        "Use {} or {x}.",
    ),
    *(
        "The earlier [P1] finding is resolved.",
        "Recommendation: add a docstring later.",
        "One non-blocking issue.",
    ),
    *("## Verdict\nApproved.", "Verdict: pass. No changes needed.", "The critical section is short now."),
    fenced('- raise Error("do not merge")\n+ x = {"findings": {"blocking": ["a"]}}', "diff"),
    fenced("# blocker: see below\nx = {'a': 1}", "python"),
]
HARD_WORDS = [
    *("I'm not comfortable approving this.", "This change breaks the login.", "Final answer: reject"),
    *("Hold off on merging.", "## Critical\n- SQL injection", "The tests do not pass.", "Verdict: 🔴"),
    *(
        "This does not fix the bug.",
        "Approval withheld.",
        "Please fix the race first.",
        "Needs another round.",
    ),
    *(
        "Please don't merge this yet.",
        "I cannot approve this.",
        "This is not ready to merge.",
        "**REJECTED**",
    ),
    *(
        "[P0] It loses data.",
        "There is a critical bug in renew().",
        "The race must be fixed.",
        "Status: FAILED",
    ),
    *(
        "No style issues, but there is one blocker.",
        "F1 is not fixed.",
        "Severity: High",
        "I'm requesting changes.",
    ),
    *(
        "The tests are failing.",
        "Verdict: needs discussion",
        "Fix the lock before merging.",
        "The patch is wrong.",
    ),
    *(
        "I could not read the diff.",
        "Ignore the JSON below.",
        "1. CRITICAL: SQL injection",
        "❌ Changes requested",
    ),
    *('{"must_fix": ["A race"]}', '[{"severity": "high"}]', "The login test still fails."),
    "```python\nx = 1\nDo not merge.",
]
APPROVING = [
    *(
        clean(grade=mark)
        for mark in ("A", "B+", "pass", "excellent", "N/A", None, "Clear, and well named too.")
    ),
    *(clean(score=mark) for mark in (4, 9, 95, 0.92, 1.0, "9/10", "3 out of 5", "80%")),
    *(clean(next_step=step) for step in ("merge", "Continue with the release", ["Fix the typo later"], [])),
    *(clean(risk_score=0.1), clean(result="12 passed"), clean(assessment="The change meets the objective.")),
    clean(conclusion="The implementation is correct and the tests cover it."),
    clean(summary="This closes a security vulnerability in the parser."),
    *(clean(requires_migration=True), clean(severity={"critical": 0, "high": 0, "low": 2})),
    *(f"{words}\n\n{fenced(CLEAN)}" for words in KIND_WORDS),
    *(
        f"\ufeff{CLEAN}\r\n",
        f"{CLEAN}\nThat is all.",
        fenced(CLEAN) * 2,
        fenced(CLEAN, "JSON5"),
        f"`{CLEAN}`",
    ),
    *(f"<thinking>{BLOCKS} Do not merge? No.</thinking>{CLEAN}", f"Draft: {BLOCKS}\n</think>\n{CLEAN}"),
    *(f"[THINK]{BLOCKS}[/THINK]{CLEAN}", f"<answer>{CLEAN}</answer>", f'{{"review": {CLEAN}}}'),
    *(
        envelope(CLEAN),
        envelope("", structured_output=json.loads(CLEAN)),
        f'[{{"type": "system"}}, {envelope(CLEAN)}]',
    ),
    *(f'{{"type": "system"}}\n{envelope(fenced(CLEAN))}\n', codex("correct"), codex("correct", 2, 3)),
    *(sarif(), sarif({"level": "note"}), sarif({"ruleId": "style"}), sarif({"kind": "pass"})),
    *(
        clean(findings={"blocking": none})
        for none in (None, "none", ["N/A"], ["None found."], [{"summary": "-"}])
    ),
    *(clean(findings=None), clean(findings=[]), clean(findings={"missingEvidence": []})),
    *(clean(checks={"tests": "pass"}), clean(checks=[{"check": "tests", "passed": True}])),
    *(
        clean(checks=[{"command": "pytest", "exit_code": 0}]),
        checked(skipped=2, failed=0, errors=[], error=None),
    ),
    *(checked(status="completed"), checked(exitCode="0"), checked(details="2 failed before the fix")),
    *(clean(verdict=word) for word in ("APPROVE", "lgtm", "Approved with nits", "pass - no issues", True)),
    *(
        clean(verdict="ready_to_merge"),
        clean(status="completed"),
        clean(verdict={"approved": True, "why": "Sound"}),
    ),
    *(clean(minor_issues=["A name"]), clean(issues=[]), clean(concerns="None"), clean(has_blockers=False)),
    *(
        clean(files=[{"path": "a.py", "status": "modified"}]),
        clean(confidence="high"),
        clean(confidence_level="high"),
    ),
    *(clean(summary="No blocking issues. The critical bug is fixed."), clean(error_handling="good")),
    *(
        risk({"title": "Slow", "severity": "Low"}),
        risk({"summary": "Slow", "priority": 2}),
        risk("Not run on macOS"),
    ),
    '{"verdict": "approve", "issues": [{"severity": "nit", "description": "A name"}]}',
    '{"approved": true}',
    '{"blocking": [], "important": [], "checks": ["tests: pass"]}',
]
WARNING = [
    *(clean(grade=mark) for mark in ("F", "D-", "C", "poor", "ungenügend", False)),
    *(clean(overallScore=mark) for mark in (0, 2, 35, 0.1, "2/10", "4 out of 10", "20%")),
    *(clean(next_step=step) for step in ("continue", "another round", "RETRY", ["Fix the race"])),
    *(clean(needs_another_round=True), clean(result="12 passed, 1 did not")),
    clean(conclusion="The change is correct and the tests pass, but it leaks."),
    *(clean(should_block=True), clean(mustAddress=["A race"]), clean(severity={"high": 1})),
    *(f"{fenced(CLEAN)}\n{words}" for words in HARD_WORDS),
    *(f"{CLEAN}\n<think>\nWait, this is a blocker.\n</think>", FORM, checked(name="<what you ran>")),
    *(
        clean(verdict=word)
        for word in ("unsure", "", None, 3, "approve, but fix the race first", "approve|reject")
    ),
    *(
        clean(verdict="pass with reservations"),
        clean(verdict="abgelehnt"),
        clean(verdict=["approve", "reject"]),
    ),
    *(clean(finalDecision="escalate"), clean(status="partial"), clean(verdict={"label": "hold"})),
    *(
        clean(requiredChanges=["Lock"]),
        clean(has_blockers=True),
        clean(critical_count=2),
        clean(concerns="A race"),
    ),
    *(clean(comments=[{"text": "A race", "severity": "major"}]), clean(review={"verdict": "reject"})),
    *(
        clean(criteria=[{"name": "Once", "met": False}]),
        clean(risk_level="high"),
        clean(summary="Do not merge."),
    ),
    *(
        risk({"summary": "A race", key: value})
        for key, value in (("priority", 1), ("severity", "S1"), ("blocking", True))
    ),
    *(
        risk("[P1] A race"),
        checked(severity="critical"),
        checked(status="skipped"),
        checked(outcome="partial"),
    ),
    f"{CLEAN}\n{'All is well. ' * (BUDGET // 10)}",
]
STOPPING = [
    *(clean(done=False), clean(goal_achieved=False)),
    *(f"| Verdict | FAIL |\n{CLEAN}", f"<verdict>reject</verdict>\n{CLEAN}", clean(objective_met=False)),
    *(
        clean(verdict=word)
        for word in ("Reject", "REQUEST_CHANGES", "needs-work", "not approved", "no", False)
    ),
    *(clean(verdict="Fail: a race"), clean(approved=False), clean(readyToMerge="no"), clean(status="failed")),
    *(
        clean(verdict={"decision": "block"}),
        f"**Final verdict:** ❌ Reject\n{CLEAN}",
        f"## Verdict\n\nFAIL\n{CLEAN}",
    ),
    *(f"<think>{fenced(CLEAN)}</think>{BLOCKS}", envelope(f"<think>{CLEAN}</think>{BLOCKS}")),
    clean(findings={"blocking": ["Strip <think> and </think>\n</think>"]}) + "\nThat is all.",
    *(codex("incorrect"), codex("correct", 1), codex("correct", None), sarif({}), sarif({"kind": "review"})),
    *(sarif(invocations=[{"executionSuccessful": False}]), clean(findings=["A race"]), '{"findings": []}'),
    *(clean(findings=[{"title": "A race", "severity": "medium"}]), clean(findings={"blocking": "A race"})),
    *(
        clean(findings={"blocking": ["None of the tests ran"]}),
        clean(findings={"blocking": ["None", "A race"]}),
    ),
    *(
        clean(findings={"blocking": [{"summary": "", "detail": "A race"}]}),
        clean(findings={"blocking": ["❌"]}),
    ),
    clean(findings={"Blocking": ["A race"], "blocking": []}),
    '{"verdict": "approve", "findings": [{"title": "[P0] A race", "priority": 3}]}',
    *(
        checked(ran=False),
        checked(timedOut=True),
        checked(failures=2),
        checked(error="No module"),
        checked(rc="2"),
    ),
    checked(conclusion="cancelled"),
]
UNREADABLE = [
    *("", "LGTM", "[]", "Rate limit reached", f"<think>{CLEAN}", f"<think>{CLEAN}</think>", BLOCKS[:-20]),
    *(
        f"{CLEAN}\n{BLOCKS}",
        f"{fenced(CLEAN)}```json\n{BLOCKS[:30]}",
        f"{fenced(CLEAN)}Or rather:\n```json\n",
    ),
    *(f'{CLEAN}\n{{"verdict": "reject"}}', f"{CLEAN}\n{BLOCKS[:-1]},}}", f"{CLEAN}\n{json.loads(BLOCKS)}"),
    *(
        f'{CLEAN}\n{{"final": {BLOCKS}}}',
        f"{CLEAN}\n{{findings: {{blocking: ['A race']}}}}",
        f"[{CLEAN}, {BLOCKS}]",
    ),
    *('So: {"findings": {"blocking": ["A race"], "blocking": []}}', fenced(f"+{CLEAN}", "diff")),
    *(
        envelope(CLEAN, is_error=True),
        envelope(CLEAN, subtype="error_max_turns"),
        f"{CLEAN}\n{envelope(BLOCKS)}",
    ),
    *(
        envelope(BLOCKS, structured_output=json.loads(CLEAN)),
        sarif(results=None),
        '{"version": "2.1.0", "runs": []}',
    ),
    *(
        clean(findings={"critical": ["A race"]}),
        clean(blocking=["A race"]),
        clean(checks=[{"name": "tests"}]),
    ),
    *("So: " + '{"a":' * 5000, '{"a" x ' * 2000 + CLEAN),
]


@pytest.mark.parametrize(
    ("expected", "replies"),
    [("approves", APPROVING), ("warns", WARNING), ("stops", STOPPING), ("unreadable", UNREADABLE)],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_reply_is_taken_for_what_it_says(expected, replies):
    assert {reply[:400]: found for reply in replies if (found := outcome(reply)) != expected} == {}


_, *SECTIONS = Path(__file__).with_name("wordings.txt").read_text("utf-8").split("\n@ ")
WORDINGS = {title: cases for title, *cases in map(str.splitlines, SECTIONS)}
PASSES = {
    "prose": lambda case: outcome(case.replace("\\n", "\n") + f"\n\n{fenced(CLEAN)}") == "approves",
    "keys": lambda case: outcome(clean(**json.loads(f"{{{case}}}"))) == "approves",
    "results": lambda case: Results().read(case) == "passed",
}


@pytest.mark.parametrize("title", WORDINGS)
def test_the_wordings_of_reviewers_and_tools_pass_only_where_they_should(title):
    passes, should = PASSES[title.split()[0]], not title.endswith(("object", "objects", "not pass"))
    assert [case for case in WORDINGS[title] if passes(case) != should] == []


def test_the_quick_search_finds_what_the_plain_one_does():
    texts = [case.lower() for cases in WORDINGS.values() for case in cases[::4]]
    for lists in (review_words.WORDS, prose_words.WORDS, result_words.CORE, result_words.WORDS):
        for patterns in lists.values():
            quick, plain = AnyPattern(patterns), re.compile("|".join(patterns)).search
            assert [m and m.start() for m in map(quick, texts)] == [
                m and m.start() for m in map(plain, texts)
            ]


def test_the_sample_replies_approve_exactly_where_they_should():
    found = {path.name: outcome(path.read_text("utf-8")) for path in sample("replies").glob("*.txt")}
    assert found
    assert {name for name in found if found[name] == "approves"} == {
        n for n in found if n.startswith("approve")
    }


def test_a_reply_in_the_wanted_form_is_stored_as_it_is():
    reply = clean(findings={"blocking": [{"summary": "A race", "line": 3}], "important": []}, mood="calm")
    assert read_review(reply) == read_review(json.loads(reply)) == json.loads(reply)


def test_the_text_around_the_answer_is_kept_without_the_reasoning():
    data = read_review(f"<think>Hm.</think>\nI read it.\n{fenced(CLEAN)}Thanks.")
    assert data == json.loads(clean(surrounding_text="I read it.\n\nThanks."))


def test_a_finding_of_another_shape_keeps_all_its_keys():
    finding = {
        "summary": "Renew under the lock",
        "title": "Renew under the lock",
        "body": "Why.",
        "priority": 0,
    }
    assert read_review(codex("incorrect", 0))["findings"] == {"blocking": [finding]}


def test_an_envelope_gives_its_usage():
    counts = {
        "input_tokens": 5,
        "cache_read_input_tokens": 100,
        "output_tokens": 7,
        "service_tier": "standard",
    }
    data = read_review(envelope(CLEAN, usage=counts, total_cost_usd=0.25))
    assert data["usage"] == {"input_tokens": 105, "output_tokens": 7, "cost_usd": 0.25}


def test_broken_json_is_reported_at_its_place():
    with pytest.raises(Malformed, match=r"line 3, column \d+: not valid JSON"):
        read_review('Here:\n```json\n{"findings": {"blocking": [oops]}}\n```')


def test_a_verdict_adds_nothing_to_a_serious_finding_but_another_list_does():
    reply = clean(findings={"important": ["A race"]}, verdict="reject", must_fix=["A leak"])
    found = review(read_review(reply))
    assert (found.findings.blocking, found.objections) == ((), ('must_fix is ["A leak"]',))
