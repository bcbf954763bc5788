"""What the templates show: the figures of `projections.stats`, each with the tags that lead to its runs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

from ..formats.inert import clipped
from ..projections.plans.cohorts.rates import Rate, of_answers, rate
from ..projections.stats import attention, figures, grouping, measures
from ..projections.stats.facts import MeasuredRun
from ..projections.stats.figures import Figures
from .index import RunIndex, link

MOST_GROUPS = 24
MOST_CHARTED = 8
MOST_ROUNDS = 6
_EXAMPLES = 3
_NAMELESS = {
    "family": "no known family",
    "model": "no model named",
    "label": "no label",
    "evaluator": "no model named",
    "loop": "no loop",
    "score": "no shadow score",
}
# What a figure counts, and what it is of. A mean counts nothing.
_MEASURES = {
    "completed": ("Completed", "Has a loop"),
    "blocked": ("Blocked", "Has a loop"),
    "overclaimed": ("A completion was refused", "Has a loop"),
    "advisory": ("Advisory score", "Has a shadow score"),
    "perfect": ("Authoritative score of 0%", "Has an authoritative score"),
    "succeeded": ("Succeeded", "Has a known outcome"),
    "escaped_defect": ("A defect escaped", "Escapes were measured"),
    "held": ("“Complete” held", "Complete, with an outcome"),
    "missed": ("An evaluator missed a defect", "An approval was put to the test"),
    "false_alarms": ("An objection was a false alarm", "An objection has an outcome"),
    "first_score": ("", "Has an authoritative first score"),
    "spent": ("", "Its cost was measured"),
    "booked": ("", "It booked a cost"),
    "input_tokens": ("", "Complete, with its input tokens"),
    "output_tokens": ("", "Complete, with its output tokens"),
}
_OF_EVALUATORS = ("missed", "false_alarms")


class GroupRow(NamedTuple):
    name: str
    tag: str | None
    figures: Figures
    own_tags: Mapping[str, str] = {}
    """In place of those that all groups share. An evaluator's miss is not that of the others in its run."""

    def link(self, key: str) -> str:
        return link(self.tag, self.own_tags.get(key, key))


class Breakdown(NamedTuple):
    rows: list[GroupRow]
    left_out: int


class Bucket(NamedTuple):
    """Some runs, as a share of those that were sorted into buckets."""

    name: str
    tag: str
    share: Rate


class Alert(NamedTuple):
    concern: attention.Concern
    tag: str
    runs: int
    examples: list[str]


class Sections:
    def __init__(self, runs: Sequence[MeasuredRun], index: RunIndex) -> None:
        """`runs` are newest first."""
        self._index = index
        self._runs = [run for run in runs if run.started]
        self._tallies = figures.Tallies()
        self._groups = {field: grouping.grouped(self._runs, field) for field in grouping.FIELDS}
        self._tag_measures(self._runs, _MEASURES)
        self.total = GroupRow("All runs", None, self._tallies.figures(self._runs))
        self.has_costs = any(run.usage for run in self._runs)
        self.with_arms = sum(bool(run.plans and run.plans.arms) for run in self._runs)
        self.by = {field: self._breakdown(field) for field in grouping.FIELDS}
        self.alerts = [self._alert(*found) for found in attention.concerns(runs).items()]
        self.rounds = self._buckets("rounds", "Rounds to complete", _rounds)
        self.first_levels = self._buckets("first", "First score", _first_level)
        self.final_levels = self._buckets("final", "Final score", _final_level)
        self.advisory_reasons = self._buckets("advisory", "Advisory for", _advisory_reasons)
        self.outcomes = self._buckets("outcome", "Outcome", _outcomes)

    def _tag(self, key: str, label: str, runs: Iterable[MeasuredRun], *, group: bool = False) -> str:
        return self._index.tag(key, label, (run.run for run in runs), group=group)

    def worst(self, field: str, measure: str, *, is_good: bool = False) -> Breakdown:
        """Worst first. Where they are too many, those whose interval puts them most surely at the bad end."""
        question = measures.RATES[measure]
        rates = {name: of_answers(list(map(question, runs))) for name, runs in self._groups[field].items()}
        badness = {
            name: -(one.high or 0) if is_good else one.low or 0 for name, one in rates.items() if one.of
        }
        names = sorted(badness, key=lambda name: -badness[name])
        shown = sorted(
            names[:MOST_CHARTED], key=lambda name: (rates[name].rate or 0) * (1 if is_good else -1)
        )
        return Breakdown([self._row(field, name) for name in shown], len(names) - len(shown))

    def _tag_measures(
        self, runs: Sequence[MeasuredRun], names: Iterable[str], whose: str = ""
    ) -> dict[str, str]:
        answers, tags = self._tallies.answers(runs), {}
        for name in names:
            counts, label = _MEASURES[name]
            if counts:
                tags[name] = self._tag(name + whose, counts, compress(runs, answers[name]))
            measured = compress(runs, [answer is not None for answer in answers[name]])
            tags[f"of:{name}"] = self._tag(f"of:{name}{whose}", label, measured)
        return tags

    def _breakdown(self, field: str) -> Breakdown:
        names = list(self._groups[field])
        kept = names[-MOST_GROUPS:] if field == "month" else names[:MOST_GROUPS]
        return Breakdown([self._row(field, name) for name in kept], len(names) - len(kept))

    def _row(self, field: str, name: str | None) -> GroupRow:
        members, key = self._groups[field][name], f"{field}:{name or ''}"
        shown = _NAMELESS[field] if name is None else clipped(name, 100)
        tag = self._tag(key, f"{field.title()}: {shown}", members, group=True)
        own = self._tag_measures(members, _OF_EVALUATORS, whose=f":{key}") if field == "evaluator" else {}
        return GroupRow(shown, tag, self._tallies.figures(members, name), own)

    def _alert(self, concern: attention.Concern, members: list[MeasuredRun]) -> Alert:
        tag = self._tag(f"attention:{concern.key}", concern.title, members)
        return Alert(concern, tag, len(members), [run.run for run in members[:_EXAMPLES]])

    def _buckets(
        self, key: str, title: str, names_of: Callable[[MeasuredRun], Sequence[str]]
    ) -> dict[str, Bucket]:
        members: defaultdict[str, list[MeasuredRun]] = defaultdict(list)
        of = 0
        for run in self._runs:
            of += bool(names := names_of(run))
            for name in names:
                members[name].append(run)
        return {
            name: Bucket(name, self._tag(f"{key}:{name}", f"{title}: {name}", runs), rate(len(runs), of))
            for name, runs in sorted(members.items(), key=lambda item: (-len(item[1]), item[0]))
        }


def _rounds(run: MeasuredRun) -> Sequence[str]:
    if (rounds := measures.rounds(run)) is None:
        return ()
    return (str(rounds) if rounds < MOST_ROUNDS else f"{MOST_ROUNDS}+",)


def _first_level(run: MeasuredRun) -> Sequence[str]:
    return (score.first_level,) if (score := measures.authoritative(run)) and score.first_level else ()


def _final_level(run: MeasuredRun) -> Sequence[str]:
    return (score.level,) if (score := measures.authoritative(run)) else ()


def _advisory_reasons(run: MeasuredRun) -> Sequence[str]:
    return run.score.advisory if run.score else ()


def _outcomes(run: MeasuredRun) -> Sequence[str]:
    if run.plans is None:
        return ()
    return (*run.plans.outcomes, *(["not yet known"] if run.plans.missing_outcome else []))
