"""What a reviewer holds against the work besides findings. The reviews are synthetic and model-labelled."""

import pytest

from support.readings import claimed, messages, reviewed

FAULT = "I found a race."
PASSING = {"name": "a", "result": "pass"}


def raised(**data):
    """The kind of each finding that an evaluation raises. A plain rejection is a blocking one."""
    return [finding.kind for finding in reviewed(data).all_findings]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        pytest.param({"approved": False}, ["blocking"], id="a rejection blocks"),
        pytest.param(
            {"bugs": 1, "verdict": "reject"}, ["blocking", "objection"], id="a rejection hides no other fault"
        ),
        pytest.param({"approved": True}, [], id="an approval"),
        pytest.param({"details": {"score": 2}}, [], id="a nested score is not of the whole"),
        pytest.param(
            {"details": {"notes": "Verdict: reject"}}, ["objection"], id="a nested rejection only objects"
        ),
        pytest.param({"nits": FAULT}, [], id="a fault that is filed as a nit"),
        pytest.param({"before": "Please fix it"}, ["objection"], id="a demand under a key for asides"),
        pytest.param(
            {"scale": 100, "summary": {"score": 9}},
            ["objection"],
            id="a summary's score takes the review's scale",
        ),
        pytest.param({"severity": None, "priority": ""}, [], id="a blank severity"),
        pytest.param({"issues": {"open": 0}}, [], id="a count of no issues"),
        pytest.param({"issues": [0, None, " 0 ", "False"]}, [], id="issues that each say nothing"),
        pytest.param({"issues": [0] * 50}, [], id="fifty empty issues are all read"),
        pytest.param({"issues": [0] * 51}, ["objection"], id="a longer list is not taken for empty"),
        pytest.param(
            {"checks": [PASSING | {"note": "fine"}] * 6000},
            [],
            id="a key that every check has is paid for once",
        ),
    ],
)
def test_what_stands_beside_the_findings_objects_only_by_its_place_and_its_words(data, expected):
    assert raised(**data) == expected


def test_beside_a_serious_finding_a_verdict_adds_nothing_and_a_further_fault_does():
    verdicts = {
        "findings": {"important": ["Slow"]},
        "verdict": "reject",
        "score": 2,
        "notes": "Please fix it",
    }

    assert raised(**verdicts) == ["important"]
    assert raised(**verdicts, bugs=1) == ["important", "objection"]


def test_missing_evidence_is_serious_enough_to_stand_for_a_rejection():
    assert raised(findings={"missing_evidence": ["No test of the retry"]}, approved=False) == [
        "missing_evidence"
    ]


def test_a_verdict_is_read_before_a_text_that_spends_the_budget():
    assert raised(analysis=[""] * 6000, verdict="reject") == ["blocking", "objection"]


@pytest.mark.parametrize(
    "data",
    [
        pytest.param({"notes": [""] * 5000}, id="too many values"),
        pytest.param(
            {"checks": [PASSING | dict.fromkeys(map(str, range(5001)))]}, id="too many keys in a check"
        ),
    ],
)
def test_what_the_budget_leaves_unread_is_an_objection(data):
    assert raised(**data) == ["objection"]


@pytest.mark.parametrize(
    "keys",
    [
        pytest.param(
            {"status": "", "outcome": None, "result_of": 1, "verdict": 3},
            id="a verdict's key with no verdict",
        ),
        pytest.param(
            {"ran": True, "cached": False, "parallel": True, "rc": 0, "exitCode": "-0"},
            id="harmless flags and exit codes",
        ),
    ],
)
def test_another_key_casts_no_doubt_on_a_check_by_its_name_or_its_value_alone(keys):
    assert [check.result for check in claimed([PASSING | keys])] == ["passed"]


@pytest.mark.parametrize(
    ("keys", "verdict", "said"),
    [
        pytest.param({"ran": False}, "failed", "ran is false", id="it did not run"),
        pytest.param(
            {"status": "hmm", "note": "fine"}, "unclear", 'status is "hmm"', id="a status that is not known"
        ),
    ],
)
def test_a_key_that_contradicts_a_pass_decides_the_check_and_is_named(keys, verdict, said):
    loop = reviewed({"checks": [PASSING | keys]})

    assert [check.result for check in loop.checks] == [verdict]
    assert f'"a: {said}"' in messages(loop)


def test_each_of_10_000_keys_is_paid_for_once_and_one_more_fails_its_check():
    known = PASSING | dict.fromkeys(map(str, range(10_000)))

    checks = claimed([known, PASSING | {"0": None}, PASSING | {"one more": None}])

    assert [check.result for check in checks[:3]] == ["passed", "passed", "failed"]
