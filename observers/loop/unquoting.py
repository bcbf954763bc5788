"""A reviewer is given the prompt, and may repeat it. Its entry is published, so there that is left out.

The reply is attached as it came.
"""

import re
from collections.abc import Sequence
from typing import Any

from ...ledger.clerk import Clerk
from ...projections.wording.reading import stored_reading
from .. import credentials

MARK = "[from the prompt]"
_WORD = re.compile(r"\w+")
_FEWEST, _ENOUGH = 3, 5
"""So many words in a row are a quotation: all of a short prompt, or a stretch of a longer one."""


def without_prompts(clerk: Clerk, evaluation: dict[str, Any], prompts: Sequence[str]) -> dict[str, Any]:
    """It stays whole if it would then read differently, since the words may be the reviewer's verdict too."""
    runs = _quotable(prompts)
    cleaned = _cleaned(evaluation, runs, {len(run) for run in runs if run})
    is_same = cleaned == evaluation or _sense(clerk, cleaned) == _sense(clerk, evaluation)
    return cleaned if is_same else evaluation


def _sense(clerk: Clerk, evaluation: dict[str, Any]) -> object:
    read = stored_reading(
        clerk.draft({"type": "evaluator.findings", "run": "-", "data": evaluation}).resolved
    )
    return read.results, read.empty, read.resolves, bool(read.rejection), bool(read.objections)


def _quotable(prompts: Sequence[str]) -> set[tuple[str, ...]]:
    """A credential in a prompt counts even where it stands alone."""
    runs: set[tuple[str, ...]] = set()
    for prompt in prompts:
        words = _words(prompt)
        if (length := min(len(words), _ENOUGH)) >= _FEWEST:
            runs.update(words[at : at + length] for at in range(len(words) - length + 1))
        runs.update(_words(prompt[start:end]) for _, start, end in credentials.found(prompt))
    return runs


def _cleaned(value: Any, runs: set[tuple[str, ...]], lengths: set[int]) -> Any:
    if isinstance(value, dict):
        return {key: _cleaned(each, runs, lengths) for key, each in value.items()}
    if isinstance(value, list):
        return [_cleaned(each, runs, lengths) for each in value]
    if not isinstance(value, str):
        return value
    words, places = _words(value), [match.span() for match in _WORD.finditer(value)]
    quoted = ((at, at + n - 1) for at in range(len(words)) for n in lengths if words[at : at + n] in runs)
    spans = ((places[first][0], places[min(last, len(places) - 1)][1]) for first, last in quoted)
    return credentials.replaced(value, spans, MARK)


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.casefold() for word in _WORD.findall(text))
