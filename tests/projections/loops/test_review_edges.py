"""Synthetic, model-labelled reviews and results, each at the edge of one rule of their reading."""

import json

import pytest

from evidence_ledger import Malformed
from evidence_ledger.projections.loops.events import Check, EvaluatorFindings
from evidence_ledger.projections.wording import objections, stance
from evidence_ledger.projections.wording.reading import Result
from evidence_ledger.projections.wording.replies import read_review
from evidence_ledger.projections.wording.results import BUDGET, Results
from evidence_ledger.schemas.base import validate
from support.wording import results_under

FAULT = "I found a race."


def held(*, verdicts=True, **more):
    """For each objection, whether it is a plain rejection."""
    evaluation = validate(EvaluatorFindings, {"findings": {}, "checks": [], **more})
    rejection, others = objections.find(evaluation, has_serious=not verdicts)
    return [True] * bool(rejection) + [False] * len(others)


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ({"bugs": 1, "verdict": "reject"}, [True, False]),
        ({"approved": True}, []),
        ({"details": {"score": 2}}, []),
        ({"details": {"notes": "Verdict: reject"}}, [False]),
        ({"nits": FAULT}, []),
        ({"before": "Please fix it"}, [False]),
        ({"scale": 100, "summary": {"score": 9}}, [False]),
        ({"severity": None, "priority": ""}, []),
        ({"issues": {"open": 0}}, []),
        ({"issues": [0, None, " 0 ", "False"]}, []),
        ({"issues": [0] * 50}, []),
        ({"issues": [0] * 51}, [False]),
        ({"checks": [{"name": "a", "result": "pass", "note": "fine"}] * 6000}, []),
    ],
)
def test_what_stands_beside_the_findings_objects_only_by_its_place_and_its_words(more, expected):
    assert held(**more) == expected


def test_beside_a_serious_finding_a_verdict_adds_nothing_and_a_further_fault_does():
    assert held(verdicts=False, verdict="reject", score=2, notes="Please fix it", bugs=1) == [False]


def test_a_verdict_is_read_before_a_text_that_spends_the_budget():
    assert held(analysis=[""] * 6000, verdict="reject") == [True, False]


@pytest.mark.parametrize(
    "keys",
    [
        {"notes": [""] * 5000},
        {"checks": [{"name": "a", "result": "pass"} | dict.fromkeys(map(str, range(5001)))]},
    ],
)
def test_what_the_budget_leaves_unread_is_an_objection(keys):
    assert held(**keys) == [False]


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ({"status": "", "outcome": None, "result_of": 1, "verdict": 3}, None),
        ({"ran": True, "cached": False, "parallel": True, "rc": 0, "exitCode": "-0"}, None),
        ({"ran": False}, Result("failed", "ran")),
        ({"status": "hmm", "note": "fine"}, Result("unclear", "status")),
    ],
)
def test_another_key_casts_doubt_on_a_check_only_by_both_its_name_and_its_value(more, expected):
    doubt = objections.contradiction(validate(Check, {"name": "a", "result": "pass", **more}), Results())

    assert doubt == expected


def test_a_key_is_paid_for_once_and_one_beyond_the_budget_fails_its_check():
    results, most = Results(), 2 * BUDGET // 20
    assert all(results.afford_key(str(number % most)) for number in range(most + 9))
    assert not results.spent

    assert (
        objections.contradiction(validate(Check, {"name": "a", "result": "pass", "x": 1}), results).verdict
        == "failed"
    )


@pytest.mark.parametrize(
    ("lengths", "limit"),
    [([10_000, 20_000, 80_000, 90_000], 35_000), ([30_000, 90_000], 70_000), ([300] * 1000, 200)],
    ids=["two long", "one long", "many"],
)
def test_long_results_share_what_the_short_ones_leave_and_pass_only_within_it(lengths, limit):
    texts = [str(number).ljust(length) for number, length in enumerate(lengths)]
    results = Results(texts)

    assert [results.read("ok".ljust(length)) for length in (limit, limit + 1)] == ["passed", "unclear"]


def test_of_a_result_beyond_its_share_both_ends_are_read_to_the_last_whole_word():
    results, gap = Results([str(number).ljust(300) for number in range(1000)]), " so" * 25

    assert results.read(f"so{gap} 3 failed{gap * 4}") == results.read(f"{gap * 4} 3 failed{gap}") == "failed"
    assert results.read_bare("tests: pass".ljust(200)) == "passed"


def test_rules_1_read_a_result_whole_however_many_there_are():
    assert (
        results_under(1, [str(number).ljust(300) for number in range(1000)]).read("ok".ljust(300)) == "passed"
    )


@pytest.mark.parametrize(
    ("text", "rules", "verdict"),
    [
        ("fa\u0301iled", 2, "failed"),
        ("fa\u200biled", 1, "unclear"),
        ("didn\u2019t pass", 2, "failed"),
        ("the login previously crashed at start", 1, "unclear"),
        ("the login crashed at start", 1, "failed"),
        ("12 tests", 2, "unclear"),
        ("ok, recovers from a crash", 1, "passed"),
        ("ok, recovers from a crash", 2, "unclear"),
        ("3 passed, handles timeout", 2, "unclear"),
    ],
)
def test_a_result_is_read_by_the_words_of_its_rules(text, rules, verdict):
    assert results_under(rules).read(text) == verdict


@pytest.mark.parametrize(
    ("verdict", "expected"),
    [
        ("Approved. ".ljust(300, "a"), "approves"),
        ("Approved. ".ljust(301, "a"), "objects"),
        ("Approved. Rejected.", "objects"),
        ("Approved. Please fix the lock.", "objects"),
    ],
    ids=lambda value: value[:20],
)
def test_an_approval_is_short_and_is_not_taken_back(verdict, expected):
    assert stance.of_verdict(verdict) == expected


@pytest.mark.parametrize(
    ("key", "good", "poor"),
    [
        *(
            ("rating", *marks)
            for marks in [(3, 2), (6, 11), (60, 59), (0.6, 0.5), ("60%", "9%"), ("⭐⭐⭐", "⭐")]
        ),
        *(("Score", *marks) for marks in [(1, 0), (3, 2), (6, 11), (60, 59)]),
        ("rating", {"value": 3, "max": 5}, {"value": 3, "max": 10}),
        ("rating", {"value": 3, "max": "10 or so"}, {"value": 3, "max": 10.0}),
        ("rating", "very good", "a poor effort"),
    ],
)
def test_a_good_mark_is_three_fifths_of_the_least_scale_that_fits(key, good, poor):
    assert (stance.is_good_mark(key, good), stance.is_good_mark(key, poor)) == (True, False)


def test_a_mark_takes_the_scale_beside_it_and_much_is_no_mark():
    no_marks = [None, [1], {"value": {"a": 1}}, "", "hard to say here"]

    assert stance.is_good_mark("rating", {"value": 3}, 10) is False
    assert {stance.is_good_mark("rating", mark) for mark in no_marks} == {None}


def test_only_short_advice_can_wait():
    advice = "Consider adding a note ".ljust(300, "a")

    assert list(map(stance.can_wait, [advice, advice + "a", ["later"], 3])) == [True, False, False, False]


def test_a_flag_a_step_and_a_level_are_read_in_any_spelling_and_only_as_words():
    flags = [stance.speaks_against("vulnerable", value) for value in ("Yes", "true", "no")]
    levels = [stance.is_high_level("level", value) for value in ("High.", "high level design", "1", 1)]

    assert (flags, levels) == ([True, True, False], [True, False, False, False])
    assert not stance.speaks_against("next_steps", [1, {"fix": "it"}])


@pytest.mark.parametrize(
    ("text", "objects"),
    [
        (f"## Nits\n{FAULT}", False),
        (f"**Nits**\nThe names are long.\n{FAULT}", False),
        (f"**Nits** are none.\n{FAULT}", True),
        (f"## Nits\nThe names are long.\n## The lock\n{FAULT}", True),
        ("I found a race, which is harmless.", False),
        ("If the lock is dropped there is a race.", False),
        ("I found a race, and it is fixed.", False),
        ("Blocking issues\nNone\nPlease fix the lock.", True),
        ("Please fix the lock.\nNone", True),
        ("It has no tests, please fix the lock.", True),
        ("The unrelated lock must be fixed.", True),
        ("Quality: 1 name is long", False),
        ("~~~python\n# please fix\n~~~", False),
    ],
)
def test_a_line_of_prose_is_read_under_its_heading_and_outside_quoted_code(text, objects):
    assert [said for said, _ in stance.of_prose(text)] == ["objects"] * objects


def test_a_fence_of_prose_or_data_quotes_no_code():
    kinds = ["", "Text", "txt", "plaintext", "md", "markdown", "json", "jsonc", "json5", "yaml", "yml"]

    assert all([*stance.of_prose(f"```{kind}\nPlease fix the lock.\n```")] for kind in kinds)


def test_a_finding_and_a_check_are_read_under_each_of_their_usual_keys():
    summaries = ("Summary", "message", "issue", "finding", "text", "body", "detail")
    results = ("Result", "outcome", "conclusion", "verdict", "ok", "success")
    checks = [{name: "a", result: False} for name in ("Name", "title", "description") for result in results]

    data = read_review(
        {"evaluation": {"issues": [{"title": 1, key: "A race"} for key in summaries], "checks": checks}}
    )

    assert {finding["summary"] for finding in data["findings"]["important"]} == {"A race"}
    assert {(check["name"], check["result"]) for check in data["checks"]} == {("a", False)}


@pytest.mark.parametrize(
    ("checks", "expected"),
    [
        ({"name": "a", "result": "fail"}, "a"),
        ({"b": {"result": "fail"}}, "b"),
        ([{"name": "c", "result": "fail", "Name": "x"}], "c"),
    ],
)
def test_checks_may_be_one_object_or_results_by_name_and_a_verdict_replaces_none(checks, expected):
    (check,) = read_review({"findings": [], "verdict": "approve", "checks": checks})["checks"]

    assert (check["name"], check["result"]) == (expected, "fail")


@pytest.mark.parametrize("key", ["decision", "status", "result", "recommendation"])
def test_a_verdict_stands_for_a_check_and_only_an_approval_lets_a_middling_finding_go(key):
    findings = [{"title": "A race", "level": "medium"}, {"title": "A name", "level": "low"}]

    approving, rejecting = (read_review({"findings": findings, key: word}) for word in ("approve", "reject"))

    assert [data["checks"][0]["result"] for data in (approving, rejecting)] == ["pass", "reject"]
    assert [len(data["findings"]["residual_risk"]) for data in (approving, rejecting)] == [2, 1]


def test_a_finding_that_is_rated_both_low_and_medium_goes_in_an_approving_review():
    data = read_review({"findings": [{"title": "[low] A name", "severity": "medium"}], "verdict": "approve"})

    assert [*data["findings"]] == ["residual_risk"]


@pytest.mark.parametrize(
    "key", ["findings", "blocking", "important", "missing_evidence", "verdict", "overall_correctness"]
)
def test_a_broken_second_answer_beside_a_clean_one_makes_the_reply_unreadable(key):
    with pytest.raises(Malformed, match=f"has '{key}' in JSON that is broken"):
        read_review(f'```json\n{{"findings": {{}}, "checks": []}}\n```\nAlso "{key}": ["A race"]')


def test_the_text_around_an_answer_replaces_none_of_its_own():
    answer = json.dumps({"issues": [], "surrounding_text": "Do not merge"})

    assert read_review(f"Thanks.\n```json\n{answer}\n```")["surrounding_text"] == ["Do not merge", "Thanks."]


@pytest.mark.parametrize(
    "reply",
    [
        {"issues": "none"},
        {"summary": "Fine"},
        {"findings": [{"summary": 1}]},
        {"findings": [], "checks": [1]},
    ],
)
def test_what_is_no_review_is_unreadable_and_never_clean(reply):
    with pytest.raises(Malformed, match="A review has this form"):
        read_review(reply)


def test_long_results_spend_the_budget_by_their_share():
    texts = [f"{number} passed".ljust(300) for number in range(1, 1002)]
    results = Results(texts)

    assert list(map(results.read, texts))[-2:] == ["unclear", "failed"]


def test_true_approves_and_only_a_word_or_a_truth_stands_for_a_check():
    replies = ({"findings": [], "checks": [], "approved": said} for said in (True, 3))

    assert [read_review(reply)["checks"] for reply in replies] == [
        [{"name": "approved", "result": "pass"}],
        [],
    ]


def test_another_spelling_of_checks_hides_no_failed_one():
    failed = [{"name": "a", "result": "fail"}]

    assert read_review({"findings": {}, "checks": failed, "Checks": []})["checks"] == failed


def test_a_sarif_log_is_found_in_a_fence():
    run = {
        "tool": {"driver": {"name": "lint"}},
        "results": [{"level": "error", "message": {"text": "A race"}}],
    }

    data = read_review(f"Done.\n```json\n{json.dumps({'version': '2.1.0', 'runs': [run]})}\n```")

    assert len(data["findings"]["blocking"]) == 1
