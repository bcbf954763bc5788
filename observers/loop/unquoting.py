"""A reviewer is given the prompt, and may repeat it. Its entry is published, so there that is left out.

The quoted words may be the reviewer's verdict too, as with "do not merge". Only those stay that the reading
of the reply rests on. The reply is attached as it came.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from ...ledger.clerk import Clerk
from ...projections.wording.reading import stored_reading
from .. import credentials

MARK = "[from the prompt]"
_WORD = re.compile(r"\w+")
_Word = tuple[str, int]
"""A text, and the number of one of its words."""
_FEWEST, _ENOUGH = 3, 5
"""So many words in a row are a quotation: all of a short prompt, or a stretch of a longer one."""


def without_prompts(clerk: Clerk, evaluation: dict[str, Any], prompts: Sequence[str]) -> dict[str, Any]:
    runs = _quotable(prompts)
    lengths = {len(run) for run in runs if run}
    quoted = [(text, at) for text in dict.fromkeys(_texts(evaluation)) for at in _quoted(text, runs, lengths)]
    if not quoted:
        return evaluation
    sense, gone = _sense(clerk, evaluation), set[_Word]()

    def remove(words: list[_Word]) -> None:
        """All at once, or else by halves."""
        if _sense(clerk, _without(evaluation, gone.union(words))) == sense:
            gone.update(words)
        elif half := len(words) // 2:
            remove(words[:half])
            remove(words[half:])

    remove(quoted)
    cleaned: dict[str, Any] = _without(evaluation, gone)
    return cleaned


def _sense(clerk: Clerk, evaluation: dict[str, Any]) -> object:
    read = stored_reading(
        clerk.draft({"type": "evaluator.findings", "run": "-", "data": evaluation}).resolved
    )
    return read.results, read.empty, read.resolves, read.approves, bool(read.rejection), bool(read.objections)


def _quotable(prompts: Sequence[str]) -> set[tuple[str, ...]]:
    """A credential in a prompt counts even where it stands alone."""
    runs: set[tuple[str, ...]] = set()
    for prompt in prompts:
        words = _words(prompt)
        if (length := min(len(words), _ENOUGH)) >= _FEWEST:
            runs.update(words[at : at + length] for at in range(len(words) - length + 1))
        runs.update(_words(prompt[start:end]) for _, start, end in credentials.found(prompt))
    return runs


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
    elif isinstance(value, str):
        yield value


def _quoted(text: str, runs: set[tuple[str, ...]], lengths: set[int]) -> list[int]:
    words = _words(text)
    starts = ((at, n) for at in range(len(words)) for n in lengths if words[at : at + n] in runs)
    return sorted({at for start, n in starts for at in range(start, min(start + n, len(words)))})


def _without(value: Any, gone: set[_Word]) -> Any:
    if isinstance(value, dict):
        return {key: _without(each, gone) for key, each in value.items()}
    if isinstance(value, list):
        return [_without(each, gone) for each in value]
    if not isinstance(value, str):
        return value
    stretches = groupby(enumerate(_WORD.finditer(value)), lambda word: (value, word[0]) in gone)
    removed = ([match for _, match in words] for is_gone, words in stretches if is_gone)
    return credentials.replaced(value, ((words[0].start(), words[-1].end()) for words in removed), MARK)


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.casefold() for word in _WORD.findall(text))
