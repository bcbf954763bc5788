"""The runs that the page carries, as JSON within a budget, and the tags by which figures lead to them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from typing import Any, NamedTuple
from urllib.parse import urlencode

import orjson
from markupsafe import Markup

from ..formats.inert import clipped
from ..ledger.reads.stories import Story, TimelineItem
from ..projections.stats.facts import MeasuredRun
from . import wording
from .verdicts import verdicts

BUDGET = 9_000_000
"""Bytes of JSON. The rest of the page is bounded by its limits on rows, and is well under 1 MB."""
_LISTING_SHARE = 0.75
"""Names come first, since figures lead to them, but some room is always kept for timelines."""
_LONGEST_KEY = 80


class PackedRuns(NamedTuple):
    json: Markup
    listed: int
    told: int
    """How many of the listed runs have their timeline."""


def link(*keys: str | None) -> str:
    """The address of the runs that have all of these tags."""
    return "#runs?" + urlencode([("is", key) for key in keys if key], safe=":")


def run_link(name: str) -> str:
    return "#run?" + urlencode({"name": name})


class _Pool:
    """Values that are stored once and named by number, with the bytes that they take."""

    def __init__(self) -> None:
        self.numbers: dict[Any, int] = {}
        self.size = 0

    def __call__(self, value: object) -> int:
        if value not in self.numbers:
            self.numbers[value] = len(self.numbers)
            self.size += len(_json(value)) + 1
        return self.numbers[value]

    def forget_from(self, number: int) -> None:
        while len(self.numbers) > number:
            self.size -= len(_json(self.numbers.popitem()[0])) + 1


class RunIndex:
    def __init__(self) -> None:
        self._labels: dict[str, str] = {}
        # Verdicts and groups vary apart from each other, so two sets repeat far more often than one would.
        self._verdicts: defaultdict[str, list[int]] = defaultdict(list)
        self._groups: defaultdict[str, list[int]] = defaultdict(list)
        self._sets, self._texts, self._cells = _Pool(), _Pool(), _Pool()

    def tag(self, key: str, label: str, runs: Iterable[str], *, group: bool = False) -> str:
        """Marks the runs, and gives the key by which a link asks for them."""
        if len(key.encode()) > _LONGEST_KEY:
            key = sha256(key.encode()).hexdigest()[:16]
        if key not in self._labels:
            number, marks = len(self._labels), self._groups if group else self._verdicts
            self._labels[key] = clipped(label, 120)
            for run in runs:
                marks[run].append(number)
        return key

    def pack(self, runs: Sequence[MeasuredRun], stories: Mapping[str, Story]) -> PackedRuns:
        """Keeps as many of `runs`, and then of their stories, as fit, in the order given."""
        tags = list(self._labels.items())
        whole = self._story(stories[""]) if "" in stories else None
        used = len(_json([tags, whole])) + 100
        rows: list[list[Any]] = []
        for run in runs:
            if used + self._pooled() > BUDGET * _LISTING_SHARE:
                break
            rows.append(self._row(run))
            used += len(_json(rows[-1])) + 1
        told = 0
        for row in rows:
            if row[0] not in stories:
                break
            known, story = len(self._texts.numbers), self._story(stories[row[0]])
            if (used := used + len(_json(story)) + 1) + self._pooled() > BUDGET:
                self._texts.forget_from(known)
                break
            row.append(story)
            told += 1
        newest = sorted(zip(runs, rows, strict=False), key=lambda pair: -pair[0].last_seq)
        pools = {"sets": self._sets, "texts": self._texts, "cells": self._cells}
        data = {name: list(pool.numbers) for name, pool in pools.items()}
        content = _json({**data, "tags": tags, "whole": whole, "runs": [row for _, row in newest]})
        return PackedRuns(Markup(content.decode()), len(rows), told)

    def _pooled(self) -> int:
        return self._sets.size + self._texts.size + self._cells.size

    def _row(self, run: MeasuredRun) -> list[Any]:
        marks = (self._verdicts.get(run.run, ()), self._groups.get(run.run, ()))
        return [run.run, *map(self._cells, wording.cells(run)), *(self._sets(tuple(mark)) for mark in marks)]

    def _story(self, story: Story) -> list[Any]:
        text = self._texts

        def lines(pairs: Iterable[tuple[str, str]]) -> list[tuple[int, int]]:
            return [(text(name), text(value)) for name, value in pairs]

        blocks = [(text(title), text(tone), lines(more)) for title, tone, more in verdicts(story)]
        moments = [
            (
                m.seq,
                *map(text, (wording.time(m.at), m.type, wording.tone(m), _by(m), m.summary)),
                lines(m.lines),
            )
            for m in story.moments
        ]
        return [text(wording.objective(story)), blocks, moments]


def _by(moment: TimelineItem) -> str:
    """The recorder comes before the names that an agent chooses, so that none of those can pass for it."""
    named = (moment.recorder and f"recorder {moment.recorder}", moment.actor and f"by {moment.actor}")
    return " · ".join(filter(None, named))


def _json(value: object) -> bytes:
    """Without a `<`, nothing in it can end the element that holds it, or open a comment."""
    return orjson.dumps(value).replace(b"<", b"\\u003c")
