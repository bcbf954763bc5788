"""Runs' outcomes and usage, as the engine knows them."""

from typing import TYPE_CHECKING

from ..protocol import EventType, Protocol, Rules, on_first_use

if TYPE_CHECKING:
    from . import decide, events, evolve, records, reviews, words
else:
    decide, events, evolve, records, reviews, words = on_first_use(
        __package__, "decide events evolve records reviews words"
    )

OUTCOMES = Protocol(
    events={
        "outcome.recorded": EventType(lambda: events.OutcomeRecorded, since=2, shares_batch=True),
        "defect.traced": EventType(lambda: events.DefectTraced, since=2, shares_batch=True),
    },
    observes=(
        *("goal.created", "plan.recorded", "generator.output", "evaluator.findings", "evaluator.observed"),
        *("check.executed", "tests.executed", "route.selected"),
    ),
    on_usage=lambda view, event: evolve.spent(view, event),
    rules=lambda: Rules(
        decide.decide, evolve.evolve, repeats=decide.repeats, likely_reads=reviews.likely_reads
    ),
    tables=lambda: records.TABLES,
    words=lambda: words.WORDS,
)
