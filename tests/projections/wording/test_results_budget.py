"""How the long results of one synthetic event share the 100,000 characters that are read."""

import pytest

from support.readings import claimed, verdicts_of

CROWD = [str(number).ljust(300) for number in range(600)]
"""So many long results that each gets only the least share, of 200 characters."""


@pytest.mark.parametrize(
    ("others", "share"),
    [
        pytest.param([10_000, 20_000, 80_000], 35_000, id="two long results share what is left"),
        pytest.param([30_000], 70_000, id="one long result gets all that is left"),
        pytest.param([300] * 600, 200, id="no share is under 200 characters"),
    ],
)
def test_a_result_passes_only_within_its_share(others, share):
    texts = [str(number).ljust(length) for number, length in enumerate(others)]

    assert verdicts_of(["ok".ljust(share), *texts])[0] == "passed"
    assert verdicts_of(["ok".ljust(share + 1), *texts])[0] == "unclear"


def test_of_a_result_beyond_its_share_both_ends_are_read_to_the_last_whole_word():
    gap = " so" * 25
    early, late = f"so{gap} 3 failed{gap * 4}", f"{gap * 4} 3 failed{gap}"

    assert verdicts_of([early, late, *CROWD])[:2] == ["failed", "failed"]


def test_a_bare_check_may_fill_its_share():
    assert claimed(["tests: pass".ljust(200), *CROWD])[0].result == "passed"


def test_past_a_thousand_shares_a_result_is_not_read_and_fails():
    verdicts = verdicts_of([f"{number} passed".ljust(300) for number in range(1, 1002)])

    assert verdicts[999:1001] == ["unclear", "failed"]
