"""Generator/evaluator loops, as the engine knows them."""

from typing import TYPE_CHECKING

from ...schemas.event_types import REFUSED
from ..protocol import EventType, OnFirstUse, Protocol, Rules, on_first_use

if TYPE_CHECKING:
    from ..wording import reader
    from . import decide, events, evolve, records, words

else:
    decide, events, evolve, records, words = on_first_use(__package__, "decide events evolve records words")
    reader = OnFirstUse(__package__.removesuffix(".loops"), "wording.reader")


_SIGNED = "a person signed its words, so the signature would no longer hold"

LOOPS = Protocol(
    events={
        "goal.created": EventType(lambda: events.GoalCreated, claim=True),
        "generator.output": EventType(
            lambda: events.GeneratorOutput, read=lambda data: reader.of_output(data), claim=True
        ),
        "evaluator.findings": EventType(
            lambda: events.EvaluatorFindings, read=lambda data: reader.of_evaluation(data), claim=True
        ),
        "route.selected": EventType(
            lambda: events.RouteSelected, read=lambda data: reader.of_route(data), claim=True
        ),
        "evaluator.observed": EventType(
            lambda: events.EvaluatorObserved, read=lambda data: reader.of_evaluation(data), since=2
        ),
        "evaluator.started": EventType(lambda: events.EvaluatorStarted, since=3, claim=True),
        "loop.reopened": EventType(lambda: events.LoopReopened, since=2, claim=True),
        # These two count by their signatures, whoever hands them in.
        "finding.waived": EventType(lambda: events.FindingWaived, since=2, claim=True, indelible=_SIGNED),
        "change.approved": EventType(
            lambda: events.ChangeApproved, since=2, about_ledger=True, claim=True, indelible=_SIGNED
        ),
        "check.executed": EventType(lambda: events.CheckExecuted),
        # The stop hook runs with its agent's token, and its answers prove nothing.
        "hook.blocked": EventType(lambda: events.HookAnswered, claim=True),
        "hook.released": EventType(lambda: events.HookAnswered, claim=True),
        "hook.waited": EventType(lambda: events.HookAnswered, since=2, claim=True),
    },
    observes=(REFUSED,),
    rules=lambda: Rules(decide.decide, evolve.evolve, likely_reads=decide.likely_reads),
    tables=lambda: records.TABLES,
    run_columns={
        "objective": "SELECT objective FROM loops",
        "loop_status": "SELECT status FROM loops",
        "rounds": "SELECT rounds FROM loops",
    },
    words=lambda: words.WORDS,
)
