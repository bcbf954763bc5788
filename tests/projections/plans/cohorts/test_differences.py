"""The intervals of a difference, against reference values and in seeded simulations of synthetic cohorts."""

import math
from functools import cache
from hashlib import sha256
from itertools import product
from random import Random

import pytest

from evidence_ledger.projections.plans.cohorts import differences
from evidence_ledger.projections.plans.cohorts.comparison import Draws, Range, Trial, range_of
from evidence_ledger.projections.plans.cohorts.differences import Arms, Pairs, anytime
from evidence_ledger.projections.plans.cohorts.rates import log_evidence
from evidence_ledger.projections.plans.freezing import side_drawn

COHORTS, OUTCOMES = 1000, 500


@pytest.mark.parametrize(
    ("sample", "low", "high"),
    [
        (Pairs(40, 20, 100), 0.030865, 0.218064),
        (Pairs(1, 7, 13), -0.517232, -0.026003),
        (Pairs(0, 0, 30), -0.113513, 0.113513),
        (Pairs(9, 0, 3), 0.325635, 0.911058),
        (Arms(56, 70, 48, 80), 0.052431, 0.333873),
        (Arms(0, 10, 0, 20), -0.161125, 0.277533),
        (Arms(10, 10, 0, 20), 0.679086, 1.000000),
    ],
)
def test_the_interval_for_one_look(sample, low, high):
    """Newcombe's are from statsmodels. Tango's invert the score test, with each fit found by scipy."""
    assert (sample.once(-1), sample.once(1)) == pytest.approx((low, high), abs=2e-6)


def test_the_intervals_of_a_cost_are_scipys():
    ours, theirs = [0.1, 0.5, 0.3, 0.9, 0.2, 0.4, 0.45, 0.3], [1.2, 0.4, 2.5, 1.1, 0.7, 3.0, 0.2, 1.4]

    assert differences.paired_reach(ours, theirs) == pytest.approx(0.872814, rel=1e-4)
    assert differences.paired_reach(ours[:2], theirs[:2]) == pytest.approx(7.623723, rel=1e-4)
    assert differences.unpaired_reach(ours[:5], theirs) == pytest.approx(0.848003, rel=1e-4)
    assert (differences.paired_reach([1], [2]), differences.unpaired_reach([1], [2, 3])) == (None, None)
    assert differences.unpaired_reach([1, 1], [2, 2]) == 0


@pytest.mark.parametrize(
    ("pairs", "against"), list(product([(3, 9, 40), (0, 0, 25), (7, 0, 0)], [-0.6, -0.05, 0, 0.3]))
)
def test_the_evidence_of_pairs_is_the_mean_wealth_of_all_constant_bets(pairs, against):
    def wealth(stake):
        on_a_win, on_a_loss = 2 * stake / (1 + against), 2 * (1 - stake) / (1 - against)
        return math.prod(map(pow, (on_a_win, on_a_loss, (on_a_win + on_a_loss) / 2), pairs))

    mean = sum(wealth((step + 0.5) / 2000) for step in range(2000)) / 2000

    assert math.exp(Pairs(*pairs).log_evidence(against)) == pytest.approx(mean, rel=1e-4)


def test_a_verdict_is_what_the_interval_shows_and_the_interval_holds_what_was_seen():
    chance = Random(5)
    for _ in range(60):
        size, other = chance.choice([1, 9, 80]), chance.choice([1, 30])
        ours, theirs = (chance.choice([0, most, chance.randint(0, most)]) for most in (size, other))
        for sample in (Pairs(ours, theirs, size - ours), Arms(ours, size, theirs, other)):
            span, margin = Range(sample, sample), chance.uniform(0.01, 0.9)
            found = span.interval()
            assert -1 <= found.anytime_low <= sample.difference <= found.anytime_high <= 1
            assert -1 - 1e-9 <= found.low <= sample.difference <= found.high <= 1 + 1e-9
            assert (span.direction() == "better") == (found.anytime_low > 0)
            assert (span.direction() == "worse") == (found.anytime_high < 0)
            assert (span.direction() != "inconclusive") == (span.e_value() >= 20)
            assert (span.verdict(margin) in ("better", "no_worse")) == (found.anytime_low > -margin)


def test_counting_an_outcome_against_the_selection_never_raises_its_bound():
    lowest = {
        (ours, theirs): anytime(Arms(ours, 7, theirs, 4), -1) for ours in range(8) for theirs in range(5)
    }

    for (ours, theirs), bound in lowest.items():
        assert max(lowest.get((ours - 1, theirs), -1), lowest.get((ours, theirs + 1), -1)) <= bound + 1e-9


def test_no_choice_of_subjects_makes_equal_arms_look_different():
    """Where the arm changes nothing, the draws among the successes and among the failures are fair coins.

    The evidence against those coins is a martingale whatever the subjects are. A trial's never exceeds it.
    """
    for ours, our_failures, theirs, their_failures in product([0, 1, 2, 5, 12, 40], repeat=4):
        arms = Arms(ours, ours + our_failures, theirs, theirs + their_failures)
        coins = log_evidence(ours, ours + theirs, 0.5)
        coins += log_evidence(our_failures, our_failures + their_failures, 0.5)
        assert arms.difference is None or arms.log_evidence(0) <= coins + 1e-9


def paired_cohorts(seed, won, lost, margin):
    """For each cohort, the number of pairs at which it was first called no worse or better, if ever."""
    chance, verdict = Random(seed), cache(lambda *counts: Range(*[Pairs(*counts)] * 2).verdict(margin))
    for _ in range(COHORTS):
        counts = [0, 0, 0]
        for size in range(1, OUTCOMES + 1):
            luck = chance.random()
            counts[(luck >= won) + (luck >= won + lost)] += 1
            if verdict(*counts) in ("no_worse", "better"):
                yield size
                break


def trials(seed, success, *, hides=lambda side, succeeded: False):
    """For each trial, the first verdict that is not `inconclusive`, if any. The draws are the ledger's."""
    chance, verdict = Random(seed), cache(lambda *arms: range_of(Trial(*(Draws(*a) for a in arms))).verdict())
    for _ in range(COHORTS):
        arms = {"selection": [0, 0, 0, 0], "baseline": [0, 0, 0, 0]}
        for _ in range(OUTCOMES):
            side = side_drawn(sha256(chance.randbytes(16)).hexdigest())
            succeeded, arm = chance.random() < success[side], arms[side]
            is_hidden = hides(side, succeeded)
            arm[0], arm[1], arm[3] = arm[0] + 1, arm[1] + (succeeded and not is_hidden), arm[3] + is_hidden
            if (said := verdict(*map(tuple, arms.values()))) != "inconclusive":
                yield said
                break


@pytest.mark.slow
def test_a_policy_that_is_worse_by_just_the_margin_is_seldom_ever_called_no_worse():
    assert 0 < len(list(paired_cohorts(1, won=0.05, lost=0.15, margin=0.1))) <= 0.05 * COHORTS


@pytest.mark.slow
def test_equal_policies_with_one_pair_in_eight_discordant_are_mostly_called_no_worse():
    assert len(list(paired_cohorts(2, won=1 / 16, lost=1 / 16, margin=0.1))) > 0.9 * COHORTS


@pytest.mark.slow
def test_equal_policies_are_seldom_ever_called_better():
    assert 0 < len(list(paired_cohorts(3, won=0.25, lost=0.25, margin=None))) <= 0.025 * COHORTS


@pytest.mark.slow
def test_equal_arms_of_a_trial_are_seldom_ever_called_different():
    assert len(list(trials(4, {"selection": 0.74, "baseline": 0.74}))) <= 0.05 * COHORTS


@pytest.mark.slow
def test_hiding_the_selections_failures_does_not_make_it_better():
    said = trials(
        5, {"selection": 0.5, "baseline": 0.5}, hides=lambda side, won: side == "selection" and not won
    )

    assert list(said).count("better") <= 0.025 * COHORTS


@pytest.mark.slow
def test_a_trial_finds_a_much_worse_arm():
    assert list(trials(6, {"selection": 0.38, "baseline": 0.75})) == ["worse"] * COHORTS
