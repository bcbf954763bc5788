"""Which synthetic runs someone should look at, and in which order."""

from dataclasses import replace

import pytest

from evidence_ledger.projections.stats import attention
from support.run_facts import ACTIVE, BADLY, BLOCKED, COMPLETE, FAILING, PERFECT, WELL, run_with


@pytest.mark.parametrize(
    ("given", "concerns"),
    [
        pytest.param(
            run_with(loop=COMPLETE, plans=BADLY), ["belied"], id="a complete loop that went badly is belied"
        ),
        pytest.param(
            run_with(score=PERFECT, plans=BADLY), ["belied"], id="a perfect score that went badly is belied"
        ),
        pytest.param(run_with(loop=COMPLETE, plans=WELL), [], id="a complete loop that went well"),
        pytest.param(run_with(loop=ACTIVE, plans=BADLY), [], id="an active loop claimed nothing"),
        pytest.param(run_with(plans=BADLY), [], id="a plan alone claimed nothing"),
        pytest.param(run_with(loop=ACTIVE, score=FAILING), [], id="failing tests in an active loop"),
        pytest.param(
            run_with(loop=replace(COMPLETE, warnings=("loop.check_unclear",))),
            ["doubtful"],
            id="an unclear check in a complete loop",
        ),
        pytest.param(
            run_with(loop=replace(ACTIVE, warnings=("loop.check_unclear",))),
            [],
            id="an unclear check in an active loop",
        ),
        pytest.param(
            run_with(loop=replace(ACTIVE, unproven_stops=1, refused_completions=1)),
            ["refused", "stopped"],
            id="a refusal and a stop in an active loop",
        ),
        pytest.param(
            run_with(loop=replace(COMPLETE, unproven_stops=1)), [], id="a stop before the loop was completed"
        ),
        pytest.param(
            run_with(loop=replace(BLOCKED, abandoned=True)), [], id="an abandoned loop is not blocked"
        ),
        pytest.param(
            run_with(plans=replace(WELL, contradicted=True, unproven=True)),
            ["contradicted", "unproven"],
            id="a plan's own faults",
        ),
    ],
)
def test_a_concern_needs_each_of_its_conditions(given, concerns):
    assert [concern.key for concern in attention.concerns([given])] == concerns


def test_the_newest_of_each_concern_and_of_all_runs_take_turns():
    runs = [run_with(str(seq), last_seq=seq, loop=BLOCKED if seq in (1, 2) else None) for seq in range(1, 6)]

    assert [one.run for one in attention.by_priority(runs)] == ["5", "2", "4", "1", "3"]
