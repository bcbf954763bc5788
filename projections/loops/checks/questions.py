"""What a check that passed leaves for a reviewer to settle, and what it only notes. The gate asks too."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ....errors import Reason
from ...quoting import cut
from .comparison import SuiteComparison, concern, describe_shifts, failure

TESTS_CHANGED, UNCLEAR = "loop.tests_changed", "loop.check_unclear"
_DURATION = re.compile(r"[0-9]+(?:[.:][0-9]+)+|[0-9]+ ?m?s\b", re.ASCII)


class Question(NamedTuple):
    """A finding to be. A reviewer who has settled its `concerns` has settled it, wherever the check ran."""

    code: str
    summary: str
    concerns: tuple[str, ...]


def question(name: str, exit_code: int, tests: SuiteComparison | None, doubt: str | None) -> Question | None:
    if failure(exit_code, tests):
        return None
    if tests and tests.concerns:
        unseen = tests.base_problem and "the base gave no whole result, so a lost test would not show"
        said = "; ".join(
            filter(None, (describe_shifts(tests, "gone", "skipped", "failing_otherwise"), unseen))
        )
        concerns = tuple(concern(name, each) for each in tests.concerns)
        return Question(TESTS_CHANGED, f"In the check {name}, {said}. Is as much still tested?", concerns)
    if doubt and not tests:
        said = cut(doubt, 300)
        summary = f"The check {name} exited with 0, but its output says: {said}. Did it really pass?"
        return Question(UNCLEAR, summary, (concern(name, _DURATION.sub("", doubt)),))
    return None


def notes(name: str, tests: SuiteComparison | None) -> Iterator[Reason]:
    if tests and (said := describe_shifts(tests, "failing_still")):
        yield Reason("loop.already_failing", f"in the check {name}, {said}.")
    if tests and tests.base_problem:
        message = f"the check {name} gave no whole result on the base: {tests.base_problem}."
        yield Reason("loop.base_not_run", message)
