"""A verdict that approves is taken at its word. The replies are synthetic and model-labelled."""

import json

import pytest

from evidence_ledger import Ledger, Malformed, Refused
from evidence_ledger.projections.wording.replies import FORM, has_verdict, read_review, unreadable
from support.samples import sample
from support.wording import review

ALARMING = "The login check remains fail-closed. Tests were not executed. There is a race on main."


def approving(**more):
    return json.dumps({"verdict": "approve", "findings": [], **more})


def low(**more):
    return approving(findings=[{"severity": "low", "title": "No docstring", **more}])


def fenced(text):
    return f"```json\n{text}\n```"


def held_against(reply, *earlier, rules=3):
    found = review(read_review(reply, earlier), rules)
    failed = [claim.name for claim in found.claims if claim.verdict == "failed"]
    return [summary for _, _, summary in found.serious()] + failed


CLEAN = approving()


@pytest.mark.parametrize(
    "reply",
    [
        *(
            approving(verdict=word, summary=ALARMING)
            for word in ("APPROVED", "Approve.", "approve_with_nits", "PASS WITH WARNINGS", "✅ LGTM", True)
        ),
        json.dumps({"overall_correctness": "patch is correct", "findings": [], "explanation": ALARMING}),
        *(json.dumps({"status": "approved", "why": ALARMING}), fenced('{"result": "PASS"}')),
        *(low(recommendation=advice) for advice in ("Add one.", "No.", "Reject blanks, too.")),
        low(detail="This must be fixed one day, or the test still fails.", status="open"),
        approving(findings=[{"severity": "medium", "title": "A critical bug is only half tested"}]),
        approving(recommendation="Merge once CI is green", next_steps=["Fix the typo"]),
        approving(assessment="Sound, though the tests are failing on main", status="completed"),
        approving(security_concerns="None. It only touches the docs."),
        approving(concerns=[{"severity": "minor", "note": "A name"}]),
        approving(findings_count={"high": 0, "low": 2, "total": 2}, stats={"issues_found": 2}),
        approving(findings=[{"severity": "info", "what": "A name", "disposition": "fix: rename it"}]),
        approving(before={"tests": "fail"}, details={"notes": [ALARMING]}),
        f"{ALARMING}\n\n{fenced(CLEAN)}",
        f"{fenced(CLEAN)}\n\n{ALARMING} All 12 tests pass",
        f"The last round said that it leaks. It does not now.\n{fenced(CLEAN)}\n{ALARMING}",
        *(f"My review:\n{fenced(CLEAN)}\n{end}" for end in ("Verdict: APPROVE", "LGTM", "- one nit")),
        f"Here is my review:\n{fenced(CLEAN)}\nNo files were changed",
        f"Done.\n{fenced(CLEAN)}\nRelevant files:\n/repo/app.py\n/repo/Makefile",
        f"Done.\n{fenced(CLEAN)}\nFiles read: app.py, tests/test_app.py",
        *(f"## Review\n{fenced(CLEAN)}\nIt is sound.", f"I answer `{CLEAN}`."),
        f"{CLEAN}\nI tried 101. Result: it is rejected. Note: the old code failed here.",
        approving(findings={"residual_risk": ["[P3] A name", "[auth] No lockout"]}),
    ],
)
def test_an_approving_verdict_is_not_undone_by_its_prose(reply):
    assert held_against(reply) == []


@pytest.mark.parametrize(
    "reply",
    [
        FORM,
        approving(checks=[{"name": "WHAT YOU CHECKED", "result": "pass"}]),
        *(approving(findings=each) for each in (["Unrated"], {"missing_evidence": ["No test"]})),
        *(low(severity="high"), low(blocking=True), low(priority="P0")),
        approving(checks=[{"name": "tests", "result": "2 failed"}]),
        *(approving(criteria=[{"name": "Once", "met": False}]), approving(tests_passed=False)),
        *(
            approving(must_fix=["A race"]),
            approving(blockers="A race. Nothing else."),
            approving(score="2/10"),
        ),
        approving(concerns=[{"severity": "minor", "note": "A name"}, "A race"]),
        *(approving(approved=False), approving(decision="needs attention"), approving(status="rejected")),
        *(approving(recommendation="Do not merge"), approving(summary={"verdict": "reject"})),
        *(f"{line}\n{fenced(CLEAN)}" for line in ("Verdict: FAIL", "**REJECTED**", "I cannot approve this.")),
        *(
            approving(verdict=word)
            for word in ("approve with changes", "approve?", "not approved", "approve, but fix the race")
        ),
        *(approving(findings_count={"high": 1, "low": 2}), approving(issues_found={"security": ["A race"]})),
        approving(summary="It leaks.\nVerdict: reject"),
        *(
            f"{CLEAN}\nWait, it leaks. Verdict: reject",
            approving(summary="It leaks. **Final verdict:** FAIL"),
        ),
        *(approving(findings={"residual_risk": [it]}) for it in ("[P0] Injection", {"title": "[High] Leak"})),
        approving(verdict="Approve. Nice work.", summary="There is a critical bug."),
        json.dumps({"status": "complete", "findings": [], "summary": "There is a critical bug."}),
        json.dumps({"status": "changes_requested", "reasoning": "It triples."}),
        json.dumps({"status": "approved", "verdict": "unsure"}),
    ],
)
def test_lists_severities_checks_and_second_verdicts_still_count(reply):
    assert held_against(reply)


def test_rules_2_still_search_the_prose():
    reply = approving(summary="There is a critical bug.")
    assert (bool(held_against(reply, rules=2)), held_against(reply)) == (True, [])


@pytest.mark.parametrize(
    "reply",
    [
        f"Round 1:\n{fenced(CLEAN)}\nNow to this round. In calc.py, the",
        f"The previous review was:\n{fenced(CLEAN)}\nMy own follows.",
        f"The last evaluator wrote:\n{CLEAN}",
        f"Round 1:\n{fenced(CLEAN)}\nFirst, calc.py",
        f"I was told to answer {CLEAN} Let me first run the tests.",
        'The API answers {"status": "approved"} to anyone.',
        '{"status": "ok"}',
    ],
)
def test_a_review_that_is_only_quoted_is_no_answer(reply):
    with pytest.raises(Malformed):
        read_review(reply)


@pytest.mark.parametrize(
    "first",
    [
        "Do not merge this: the query is open to injection.",
        "## Findings\n1. [P1] Injection in the query.",
        '{"findings": {"blocking": ["Injection in the',
        '{"findings": {"blocking": ["Injection"]}}',
        '{"findings": {}, "must_fix": ["Injection"]}',
        '{"findings": {}, "checks": [{"name": "injection", "result": "fail"}]}',
        json.dumps({"type": "result", "subtype": "success", "result": "Hm.\nDo not merge: injection."}),
    ],
)
def test_asking_again_erases_nothing(first):
    for replies in ((CLEAN, first), (first, CLEAN), (CLEAN, first, "Sorry.")):
        assert "injection" in " ".join(held_against(*replies)).lower()
    assert "injection" in json.dumps(unreadable([first])).lower()


def test_asking_again_adds_nothing_to_an_answer_that_says_the_same():
    medium = [{"severity": "medium", "title": "Slow"}]
    first = json.dumps({"findings": medium, "resolved": ["F1"]})
    blocker = approving(verdict="reject", findings={"blocking": ["Injection"]})

    assert not has_verdict(read_review(first))
    assert held_against(approving(findings=medium), first, "It looks good to me.") == []
    assert read_review(CLEAN, [first])["resolved"] == ["F1"]
    assert held_against(blocker, "Do not merge: injection.", blocker) == ["Injection"]
    assert unreadable(["Rate limit reached"]) == {"findings": {}}


def completes(ledger, run, reply):
    ledger.append({"type": "goal.created", "run": run, "data": {"objective": "Double it"}})
    output = {"summary": "Doubled", "artifacts": ["calc.py"], "checks": ["tests: pass"]}
    ledger.append({"type": "generator.output", "run": run, "data": output})
    try:
        ledger.append({"type": "evaluator.findings", "run": run, "data": read_review(reply)})
        route = {"route": "complete", "acceptance": ["It doubles"]}
        ledger.append({"type": "route.selected", "run": run, "data": route})
    except (Malformed, Refused):
        return False
    return not held_against(reply)


def test_a_verdict_needs_no_list_of_checks(tmp_path):
    with Ledger.open(tmp_path / "evidence.db") as ledger:
        assert completes(ledger, "with", '{"verdict": "approve", "findings": {}}')
        assert not completes(ledger, "without", '{"findings": {}}')


def test_the_sample_verdicts_complete_exactly_where_they_should(tmp_path):
    replies = {path.stem: path.read_text("utf-8") for path in sample("verdicts").glob("*.txt")}
    with Ledger.open(tmp_path / "evidence.db") as ledger:
        found = {name for name, reply in replies.items() if completes(ledger, name, reply)}
    assert found == {name for name in replies if name.startswith("approve")} != set()
