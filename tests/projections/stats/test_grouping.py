"""The groups that synthetic runs fall into, and their order."""

from dataclasses import replace

import pytest

from evidence_ledger.projections.stats import grouping
from support.run_facts import ACTIVE, BLOCKED, COMPLETE, FAILING, PERFECT, run_with


@pytest.mark.parametrize(
    ("by", "runs", "names"),
    [
        pytest.param(
            "loop",
            (
                [
                    run_with(loop=loop)
                    for loop in (None, replace(ACTIVE, refused_completions=1), ACTIVE, BLOCKED, COMPLETE)
                ]
                + [run_with(loop=replace(COMPLETE, refused_completions=1))]
            ),
            ["complete", "complete after a refusal", "blocked", "active", None],
            id="loops from complete to absent",
        ),
        pytest.param(
            "score",
            [run_with(score=FAILING), run_with(score=FAILING), run_with(score=PERFECT)],
            ["authoritative 0%", "authoritative above 0%"],
            id="scores from perfect to failing",
        ),
        pytest.param(
            "model",
            [run_with(model=model) for model in (None, None, None, "a", "b", "b")],
            ["b", "a", None],
            id="models by size with the unknown last",
        ),
        pytest.param(
            "loop",
            [run_with(loop=replace(ACTIVE, refused_completions=1))],
            ["active"],
            id="a refusal does not rename an active loop",
        ),
        pytest.param("evaluator", [run_with()], [None], id="a run with no evaluator"),
    ],
)
def test_claims_keep_their_own_order_and_other_groups_come_largest_first(by, runs, names):
    assert [*grouping.grouped(runs, grouping.field(f" {by} "))] == names


def test_an_alias_renames_only_the_models_that_it_matches():
    spelled = grouping.speller({"GPT-*": "gpt"})

    assert list(map(spelled, ["gpt-5", "gemini", None])) == ["gpt", "gemini", None]
