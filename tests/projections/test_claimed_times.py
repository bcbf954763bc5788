"""The times that callers claim, on the edge of each rule."""

from types import SimpleNamespace

import pytest

from evidence_ledger.projections import claimed_times
from support.loops import codes

NOON, JUST_BEFORE = "2026-01-01T12:00:00.000000Z", "2026-01-01T11:59:59.999999Z"


@pytest.mark.parametrize(
    ("claim", "expected"),
    [(None, []), ("2026-01-01T12:05:00.000000Z", []), ("2026-01-01T12:05:00.000001Z", ["time.future"])],
)
def test_a_claim_may_be_five_minutes_ahead_and_no_more(claim, expected):
    reasons = claimed_times.not_future("observed_at", claim, SimpleNamespace(clock=NOON))

    assert codes(reasons) == expected
    assert all(f"observed_at is {claim}" in reason.message for reason in reasons)


@pytest.mark.parametrize(
    ("occurred_at", "answered_at", "expected"),
    [
        (None, NOON, []),
        (NOON, None, []),
        (NOON, NOON, []),
        (NOON, JUST_BEFORE, []),
        (JUST_BEFORE, NOON, ["time.out_of_order"]),
    ],
)
def test_an_answer_may_claim_the_time_of_what_it_answers_but_none_before(occurred_at, answered_at, expected):
    reasons = claimed_times.not_before(
        SimpleNamespace(occurred_at=occurred_at, rules=2), "the output", answered_at
    )

    assert codes(reasons) == expected
    assert all(NOON in reason.message for reason in reasons)


@pytest.mark.parametrize(("rules", "second", "is_refused"), [(3, 1, False), (3, 0, True), (2, 1, True)])
def test_an_answer_may_give_only_the_second_of_what_it_answers(rules, second, is_refused):
    at = f"2026-01-01T12:00:0{second}.000000Z"
    answer = SimpleNamespace(occurred_at=at, rules=rules, clock="2026-01-01T12:00:05.000000Z")
    assert bool(claimed_times.not_before(answer, "the output", "2026-01-01T12:00:01.500000Z")) is is_refused
