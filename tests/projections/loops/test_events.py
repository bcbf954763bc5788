"""A value that the rules read has to have its form. Rules 2 dropped one that had not, in silence."""

import pytest

from evidence_ledger import GeneratorOutput, Malformed
from evidence_ledger.projections import engine
from support.loops import codes, event, findings, goal, output, refusal, route
from support.memory import Memory
from support.policy import digest, made, ran, said, start


def with_data(sent, **more):
    return sent | {"data": sent["data"] | more}


MISTAKES = {
    "a misspelt section": (start(check={"tests": ["pytest"]}), "check is not a key; did you mean checks"),
    "a misspelt key": (start(review={"observd": True}), "did you mean review.observed"),
    "a flag as text": (start(review={"observed": "true"}), "review.observed: expected `bool`"),
    "a check that needs a shell": (start(checks={"tests": "pytest || true"}), "no shell runs this"),
    "a misspelt warning": (start(gate={"deny": ["loop.staled"]}), "did you mean loop.stalled"),
    "a misspelt policy": (
        goal(git_checkout={"worktree": digest("w", 32), "polcy": {}}),
        "git_checkout.polcy",
    ),
    "a short base": (goal(git_checkout={"worktree": digest("w", 32), "base": "abc123"}), "git_checkout.base"),
    "a cost as text": (output(usage={"input_tokens": 9, "cost_usd": "0.42"}), "usage.cost_usd"),
    "a negative count": (ran("a", usage={"input_tokens": -1}), "usage.input_tokens"),
    "a change with no id": (output(git_change={"edits": []}), "git_change.id"),
    "the main agent as text": (output(by_main_agent="yes"), "by_main_agent"),
    "a short tree": (with_data(findings(), git_tree="abc123"), "git_tree"),
    "restatements as a list": (with_data(findings(), restates=["F1"]), "restates"),
    "abandon as text": (route("blocked", abandon="true"), "abandon"),
    "one ignored file as text": (ran("a", git_ignored="conftest.py"), "git_ignored"),
    "a misspelt precision": (
        event("outcome.observed", {"plan_id": "p", "outcome": "failed", "precision": "dya"}),
        "precision",
    ),
}


@pytest.mark.parametrize(("sent", "named"), MISTAKES.values(), ids=MISTAKES)
def test_a_value_of_another_form_is_malformed_and_nothing_is_written(ledger, sent, named):
    ledger.append(goal("other"))
    with pytest.raises(Malformed, match=named):
        ledger.append(sent)
    assert len(list(ledger.log())) == 1


def test_the_models_of_the_library_are_as_strict():
    with pytest.raises(ValueError, match="cost_usd"):
        GeneratorOutput(summary="Done", usage={"cost_usd": "0.42"})


def test_a_check_may_be_a_string_as_in_the_policys_file(ledger):
    ledger.append_many([start(checks={"tests": "pytest -q"}), made("a"), said()])
    assert refusal(ledger, route("complete")) == ["loop.check_missing"]

    ledger.append_many([ran("a", command=["pytest", "-q"]), route("complete")])
    assert (ledger.gate(strict=True).passed, ledger.gate().policy) == (True, "run")


@pytest.mark.parametrize(
    "checks", [{"tests": "pytest -q"}, {"tests": {"run": ["pytest"]}}], ids=["a string", "a table"]
)
def test_a_goal_whose_policy_rules_2_could_not_read_still_has_none(ledger, monkeypatch, checks):
    with monkeypatch.context() as release:
        release.setattr(engine, "RULES", 2)
        ledger.append_many([start(checks=checks), made("a"), said(), route("complete")])

    assert ledger.replay(rebuild=True).warnings == ()
    assert (ledger.gate().passed, ledger.gate().policy) == (True, "none")


def test_a_policy_that_rules_2_took_with_its_mistakes_still_counts():
    memory = Memory(start(checks={"tests": []}, gate={"deny": ["no.such"]}), made("a"), said(), rules=2)
    assert codes(memory.loop().reasons) == ["loop.check_missing"]
