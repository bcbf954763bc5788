"""Gathers what every protocol keeps of each run."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from ..history import History, in_batches
from ..loops.records import LOOPS
from ..outcomes.records import RUN_OUTCOMES, WORK
from ..plans.records import PLAN_OUTCOMES
from ..runs import RUNS
from ..shadow.records import SHADOW_SCORES
from .facts import Records


def records_of(history: History, runs: Collection[str] | None) -> Iterator[tuple[str, Records]]:
    """Of these runs, or with None of all."""
    for some in in_batches("run", runs):
        loops, shadows = dict(history.records(LOOPS, some)), dict(history.records(SHADOW_SCORES, some))
        outcomes, works = dict(history.records(RUN_OUTCOMES, some)), dict(history.records(WORK, some))
        plans = defaultdict(list)
        for _, plan in history.records(PLAN_OUTCOMES, some):
            plans[plan.run].append(plan)
        for name, run in history.records(RUNS, some):
            if name:
                loop, shadow, outcome = loops.get(name), shadows.get(name), outcomes.get(name)
                yield name, Records(run, loop, shadow, plans.get(name, ()), outcome, works.get(name))
