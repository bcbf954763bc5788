"""Where two suites contradict each other, and when their agreement counts."""

import pytest

from evidence_ledger import Malformed
from support.loops import codes
from support.scores import score_after
from support.shadow import ambiguity, roles, seal, verdict


@pytest.mark.parametrize(
    ("assertions", "ratio"),
    [
        ([("a", "c1", "empty input", 400), ("b", "c1", "Empty  input", 422)], 0.5),
        ([("a", "c1", "empty", 400), ("b", "c1", "empty", 400.0), ("b", "c2", "huge", 413)], 0),
        ([("a", "c1", "empty", 400), ("b", "c1", "huge", 413)], 0),
        ([("a", "c1", "empty", 400), ("a", "c1", "empty", 422)], 0),
        ([("a", "c1", "empty", 400), ("b", "c2", "empty", 422)], 1),
        ([("a", "c1", "x", 1), ("b", "c1", "x", 2), ("a", "c1", "y", 1), ("b", "c1", "y", 2)], 0.5),
        ([("a", "c1", "x", 1), ("b", "c1", "x", 1), ("a", "c2", "x", 2), ("b", "c2", "x", 2)], 0),
        ([("a", "c1", "x", {"p": 1, "q": 2}), ("b", "c1", "x", {"q": 2, "p": 1})], 0),
        ([("a", "c1", "x", {"p": [1.0]}), ("b", "c1", "x", {"p": [1]})], 0),
    ],
)
def test_contradiction_is_ambiguity_and_divergence_is_not(ledger, assertions, ratio):
    assert verdict(ledger, ambiguity(assertions=assertions)).spec_ambiguity == ratio


def test_an_assertion_needs_a_listed_criterion(ledger):
    with pytest.raises(Malformed, match="not among the criteria"):
        ledger.append(ambiguity(assertions=[("a", "c9", "x", 1)]))


def test_an_assessment_that_leaves_a_suite_out_warns(ledger):
    found = verdict(ledger, seal(), seal(suite="other"), ambiguity(assertions=[("main", "c1", "x", 1)]))
    assert codes(found.warnings) == ["shadow.ambiguity_incomplete"]


def test_an_assessment_is_incomplete_only_for_a_suite_that_it_leaves_out():
    seals = [roles(), seal(), seal(suite="more")]
    rows = [("main", "c1", "b", 1), ("more", "c1", "b", 1)]
    assert score_after(*seals, ambiguity(assertions=rows)).warnings == ()
    assert codes(score_after(*seals, ambiguity(assertions=rows[:1])).warnings) == [
        "shadow.ambiguity_incomplete"
    ]


@pytest.mark.parametrize(
    ("rules", "measured", "disclosed"),
    [
        pytest.param(1, 0, [], id="rules 1"),
        pytest.param(2, None, ["shadow.suites_share_family"], id="rules 2"),
    ],
)
def test_from_rules_2_one_familys_agreement_with_itself_measures_nothing(rules, measured, disclosed):
    agreed = ambiguity(assertions=[("main", "c1", "b", 1), ("more", "c1", "b", 1)])
    found = score_after(roles(), seal(), seal(suite="more"), agreed, rules=rules)
    assert (found.spec_ambiguity, codes(found.disclosures)) == (measured, disclosed)
