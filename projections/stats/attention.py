"""Which runs someone should look at, gravest first."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from . import measures
from .facts import MeasuredRun

_DOUBTS = frozenset({"loop.finding_dropped", "loop.check_unclear"})


class Concern(NamedTuple):
    key: str
    tone: Literal["bad", "warn"]
    title: str
    applies: Callable[[MeasuredRun], object]


def _current_and_perfect(run: MeasuredRun) -> bool | None:
    """None where the score says nothing of the last output: it is absent, advisory or stale."""
    return None if run.score and run.score.stale else measures.perfect(run)


def _claims_held(run: MeasuredRun) -> bool:
    """It made a claim, and each of its claims stood."""
    loop_held = run.loop is None or measures.completed(run)
    score_held = run.score is None or _current_and_perfect(run)
    return bool((run.loop or run.score) and loop_held and score_held)


CONCERNS = (
    Concern(
        "high_risk",
        "bad",
        "A high-risk defect escaped",
        lambda run: run.plans and run.plans.high_risk_escape,
    ),
    Concern(
        "belied",
        "bad",
        "Its claims stood, yet it failed or a defect escaped",
        lambda run: (measures.escaped_defect(run) or measures.failed(run)) and _claims_held(run),
    ),
    Concern(
        "failing",
        "bad",
        "Complete, with sealed tests still failing",
        lambda run: measures.completed(run) and _current_and_perfect(run) is False,
    ),
    Concern(
        "contradicted",
        "bad",
        "The outcome contradicts the verification result",
        lambda run: run.plans and run.plans.contradicted,
    ),
    Concern(
        "doubtful",
        "warn",
        "Complete, with a dropped finding or an unclear check",
        lambda run: run.loop and measures.completed(run) and not _DOUBTS.isdisjoint(run.loop.warnings),
    ),
    Concern(
        "waived",
        "warn",
        "Complete, with a finding that a person waived",
        lambda run: run.loop and run.loop.waived,
    ),
    Concern(
        "refused",
        "warn",
        "A completion was refused, and the loop is not complete",
        lambda run: measures.overclaimed(run) and not measures.completed(run),
    ),
    Concern(
        "stopped",
        "warn",
        "The agent stopped with its work unproven",
        lambda run: run.loop and run.loop.unproven_stops and not measures.completed(run),
    ),
    Concern(
        "blocked",
        "warn",
        "The loop is blocked",
        lambda run: run.loop and measures.blocked(run) and not run.loop.abandoned,
    ),
    Concern("advisory", "warn", "The shadow score is advisory, and proves nothing", measures.advisory),
    Concern("stale", "warn", "The shadow score is of older code", lambda run: run.score and run.score.stale),
    Concern(
        "unproven",
        "warn",
        "A plan is not shown to precede its outcome",
        lambda run: run.plans and run.plans.unproven,
    ),
    Concern("unstarted", "warn", "Every event was refused", lambda run: not run.started),
)


def concerns(runs: Sequence[MeasuredRun]) -> dict[Concern, list[MeasuredRun]]:
    """The concerns that apply, each with its runs in the order given."""
    found = {concern: list(filter(concern.applies, runs)) for concern in CONCERNS}
    return {concern: members for concern, members in found.items() if members}


def by_priority(runs: Sequence[MeasuredRun]) -> list[MeasuredRun]:
    """For a page that has no room for all. The newest of each concern and of all runs take turns."""
    newest = sorted(runs, key=lambda run: -run.last_seq)
    turn = {run.run: place for place, run in enumerate(newest)}
    for members in concerns(newest).values():
        for place, run in enumerate(members):
            turn[run.run] = min(turn[run.run], place)
    return sorted(newest, key=lambda run: turn[run.run])
