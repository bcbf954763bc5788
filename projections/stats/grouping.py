"""The fields that runs are grouped by."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache

from ...errors import UsageError
from . import measures
from .facts import MeasuredRun

Grouper = Callable[[MeasuredRun], Sequence[str | None]]
"""The groups that a run is in. None is the group of the runs that have no value."""

LOOP_CLAIMS = ("complete", "complete after a refusal", "blocked", "active")
SCORE_CLAIMS = ("authoritative 0%", "authoritative above 0%", "stale", "advisory")


def _loop_claim(run: MeasuredRun) -> str | None:
    if measures.completed(run) and measures.overclaimed(run):
        return "complete after a refusal"
    return run.loop.status if run.loop else None


def _score_claim(run: MeasuredRun) -> str | None:
    """A stale score is of other code than what went out, so it makes no claim about the outcome."""
    if run.score is None:
        return None
    if run.score.advisory or run.score.stale:
        return "advisory" if run.score.advisory else "stale"
    return "authoritative 0%" if measures.perfect(run) else "authoritative above 0%"


FIELDS: dict[str, Grouper] = {
    "family": lambda run: (run.family,),
    "model": lambda run: (run.model,),
    "month": lambda run: (run.month,),
    "label": lambda run: [f"{name}={value}" for name, value in run.labels.items()] or [None],
    "loop": lambda run: (_loop_claim(run),),
    "score": lambda run: (_score_claim(run),),
    "evaluator": lambda run: [*dict.fromkeys(review.model for review in run.reviews)] or [None],
}


def field(asked: str) -> str:
    """The field in its one spelling. A label's name keeps its case."""
    kind, colon, label = asked.strip().partition(":")
    if (kind := kind.lower()) in FIELDS and (not colon or (kind == "label" and label)):
        return kind + colon + label
    raise UsageError(f"cannot group by {asked[:60]!r}; use one of {', '.join(FIELDS)}, or label:NAME")


def grouped(runs: Iterable[MeasuredRun], by: str) -> dict[str | None, list[MeasuredRun]]:
    """Months and claims in their own order, and other groups largest first. The nameless one is last."""
    label = by.partition(":")[2]
    members: defaultdict[str | None, list[MeasuredRun]] = defaultdict(list)
    for run in runs:
        for name in (run.labels.get(label),) if label else FIELDS[by](run):
            members[name].append(_seen_by(run, name) if by == "evaluator" else run)
    fixed = {"loop": LOOP_CLAIMS, "score": SCORE_CLAIMS}.get(by)

    def place(name: str | None) -> tuple[bool, int, str]:
        if name is None:
            return True, 0, ""
        return False, fixed.index(name) if fixed else 0 if by == "month" else -len(members[name]), name

    return {name: members[name] for name in sorted(members, key=place)}


def _seen_by(run: MeasuredRun, evaluator: str | None) -> MeasuredRun:
    """An evaluator answers only for its own reviews."""
    if len(run.reviews) < 2:
        return run
    return replace(run, reviews=tuple(review for review in run.reviews if review.model == evaluator))


def speller(aliases: Mapping[str, str]) -> Callable[[str | None], str | None]:
    """Names a model by the first pattern that matches it, in any letter case."""

    @cache
    def spelled(model: str | None) -> str | None:
        matches = (
            name for pattern, name in aliases.items() if model and fnmatchcase(model.lower(), pattern.lower())
        )
        return next(matches, model)

    return spelled
