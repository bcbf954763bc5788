"""The search against brute force."""

import random
from datetime import timedelta, timezone
from decimal import Decimal
from itertools import combinations

import pytest

from evidence_ledger.formats import times
from evidence_ledger.ledger.planning import ave_plan
from evidence_ledger.projections.plans.ave import search, selection
from evidence_ledger.projections.plans.inputs import PlanInputs
from support.plans import inputs, verifier


def random_inputs(chance):
    """Few distinct values, so that ties are the rule."""
    required = list("uvwxyz"[: chance.randint(1, 6)])
    support, families = chance.choice([0.2, 0.5, 0.9]), chance.randint(2, 9)
    pool = [
        verifier(
            name,
            f"family-{chance.randrange(families)}",
            [check for check in required if chance.random() < support],
            cost=chance.choice([0, 0.1, 0.2, 0.3]),
            queue=chance.choice([0, 0, 0.7]),
            available=chance.random() < 0.9,
            shared_runtime=chance.random() < 0.2,
            basis=chance.choice(["live_outcomes", "live_outcomes", "unknown"]),
            sample_count=chance.choice([5, 5, 10]),
            alpha=chance.choice([3, 3, 6]),
        )
        for name in chance.sample(
            ["a", "a!", "a-b", "ab", "B", "b", "c", "d", "e", "v10", "v9", "é"], chance.randint(1, 12)
        )
    ]
    return inputs(verifiers=pool, minimum=chance.randint(1, 5), validators=required)


def brute_force(documents, key):
    size = documents["work_unit"]["verification_policy"]["minimum_independent_verifiers"]
    required = set(documents["evaluator_plan"]["required_validator_ids"])
    pool = sorted(
        (v for v in documents["verifier_pool"]["verifier_candidates"] if v["available"]),
        key=lambda v: v["id"],
    )
    viable = [
        members
        for members in combinations(pool, size)
        if len({v["family"] for v in members}) == size
        and required <= {check for v in members for check in v["supported_validator_ids"]}
    ]
    ranked = sorted((key(members), [v["id"] for v in members]) for members in viable)
    return ["portfolio:" + "+".join(ids) for _, ids in ranked]


def total(values):
    return sum(Decimal(f"{value:.9f}") for value in values)


def lexicographic(members):
    live = [v["reliability"] for v in members if v["reliability"]["basis"] == "live_outcomes"]
    means = [one["alpha"] / (one["alpha"] + one["beta"]) for one in live] + [0.5] * (len(members) - len(live))
    return (
        sum(v["independence"]["shared_runtime"] for v in members),
        -len(live),
        -sum(one["sample_count"] for one in live),
        -total(means),
        total(v["review_units"] for v in members),
        total(v["queue_load"] for v in members),
    )


def ranked(plan):
    return [choice["id"] for choice in plan["eligible_choices"] if choice["id"].startswith("portfolio:")]


@pytest.mark.slow
def test_the_selection_its_runners_up_and_the_simple_rule_match_brute_force():
    counts = []
    for seed in range(500):
        documents = random_inputs(random.Random(seed))
        expected = brute_force(documents, lexicographic)
        plan = ave_plan(**documents)
        assert ranked(plan) == expected[:21], seed
        assert plan["recommendation"]["selected_choice_id"] == next(iter(expected), None), seed
        cheapest = brute_force(documents, lambda members: total(v["review_units"] for v in members))
        assert selection.simple_choice(PlanInputs(**documents)) == next(iter(cheapest), None), seed
        counts.append(len(expected))
    assert counts.count(0) > 50
    assert sum(count > 21 for count in counts) > 30


@pytest.mark.parametrize("seed", range(20))
def test_order_and_time_zones_never_change_the_plan(seed):
    chance = random.Random(seed)
    documents = random_inputs(chance)
    pool = documents["verifier_pool"]
    pool["limitations"] = ["One.", "Two."]
    for one in pool["verifier_candidates"]:
        one["reliability"]["source_refs"] = ["first", "second"]
    expected = ave_plan(**documents)

    def elsewhere(text):
        return (
            times.parse(text).astimezone(timezone(timedelta(minutes=chance.randint(-700, 700)))).isoformat()
        )

    chance.shuffle(pool["verifier_candidates"])
    pool.update(captured_at=elsewhere(pool["captured_at"]), limitations=["Two.", "One.", "Two."])
    for one in pool["verifier_candidates"]:
        chance.shuffle(one["supported_validator_ids"])
        one["reliability"]["source_refs"].reverse()
        one["reliability"]["observed_at"] = elsewhere(one["reliability"]["observed_at"])
    assert ave_plan(**documents) == expected


@pytest.mark.parametrize(("count", "size"), [(200, 3), (60, 5), (60, 30)])
def test_a_large_pool_of_equals_is_decided_by_ids(count, size):
    names = [f"v{number:04}" for number in range(count)]
    plan = ave_plan(**inputs(verifiers=list(map(verifier, names)), minimum=size))
    assert plan["recommendation"]["selected_choice_id"] == "portfolio:" + "+".join(names[:size])


def test_fewer_steps_cost_the_runners_up_and_then_the_selection_but_never_give_a_wrong_one(monkeypatch):
    chance = random.Random(1)
    required = [f"check-{number}" for number in range(12)]
    pool = [verifier(f"v{n}", validators=chance.sample(required, 4), cost=chance.random()) for n in range(40)]
    documents = inputs(verifiers=pool, minimum=4, validators=required)
    exact = ranked(ave_plan(**documents))
    seen = set()
    for steps in (int(100 * 1.4**power) for power in range(24)):
        monkeypatch.setattr(search, "MAX_STEPS", steps)
        found = ranked(ave_plan(**documents))
        assert found in ([], exact[:1], exact)
        seen.add(len(found))
    assert seen == {0, 1, 21}


def test_a_pool_that_defeats_the_bounds_ends_in_a_stated_abstention(monkeypatch):
    """Two odd cliques have no perfect matching, which no count of validators reveals."""
    monkeypatch.setattr(search, "MAX_STEPS", 200_000)
    cliques = [[f"{side}{number}" for number in range(21)] for side in "lr"]
    pool = [
        verifier("-".join(pair), validators=pair) for clique in cliques for pair in combinations(clique, 2)
    ]
    plan = ave_plan(**inputs(verifiers=pool, minimum=21, validators=cliques[0] + cliques[1]))
    assert plan["recommendation"]["selected_choice_id"] is None
    assert plan["recommendation"]["reasons"][0] == "Abstained: the search reached its limit of 200,000 steps."
