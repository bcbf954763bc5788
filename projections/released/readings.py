"""Gives an entry under rules 1 or 2 the reading that its own rules gave it. It stores none."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from ..records import Recorded
from ..wording import reader
from ..wording.reading import Reading
from . import rules1
from .unicode_versions import spellings

_READERS: dict[str, dict[int, Callable[[Any], Reading]]] = {
    "generator.output": {1: rules1.of_output, 2: reader.of_output},
    "evaluator.findings": {1: rules1.of_evaluation, 2: reader.of_words},
    "evaluator.observed": {2: reader.of_words},
    "route.selected": {1: rules1.of_route, 2: reader.of_route},
}


def read(event: Recorded[Any]) -> Reading:
    """The entry does not say which Python read it. Where that matters, it gets the mildest reading.

    So whatever any Python admitted after it is admitted still. Its round can no longer complete, though.
    """
    as_its_rules_did, texts = _READERS[event.type][event.rules], spellings(event.sent_json)
    if texts == [event.sent_json]:
        return as_its_rules_did(event.data)
    found = [as_its_rules_did(event.data.model_validate_json(text, context=event.rules)) for text in texts]
    mildest = min(found, key=_harshness)
    return replace(mildest, is_disputed=_harshness(mildest) < max(map(_harshness, found)))


def _harshness(reading: Reading) -> tuple[bool, int]:
    """Whether it is a rejection, and then how much more it holds against the work than it clears."""
    objections = 0 if reading.only_warns else len(reading.objections)
    failures = sum(result.verdict == "failed" for result in reading.results)
    cleared = len(reading.empty) + len(reading.resolves)
    return bool(reading.rejection) and not reading.only_warns, objections + failures - cleared
