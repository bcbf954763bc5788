"""Reads a check's result by closed lists of words. What the lists do not settle is unclear.

The order matters: a count of failures outweighs any word, and a word of failure outweighs one of success.
An unclear result only warns, so whatever plainly reports a failure has to be on a list.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import ClassVar

from .letters import plain_letters
from .patterns import Vocabulary
from .reading import Verdict
from .result_words import WORDS

BUDGET = 100_000
"""How many characters of one event's results are read."""
_MAX_READ = 100_000
"""Of a longer result only the two ends are read."""
_MIN_READ = 200
_MIN_COST = 20
_MAX_CACHED = 200
# The commonest results, for which no process needs to compile the patterns.
_PLAIN: dict[str, Verdict] = {
    "pass": "passed",
    "passed": "passed",
    "ok": "passed",
    "fail": "failed",
    "failed": "failed",
}
_PLAIN_COUNT = re.compile(
    r"[1-9][0-9]{0,8} passed(?:, (?:0 failed|[1-9][0-9]{0,8} (?:skipped|warnings?))){0,3}"
    r"(?: in [0-9]{1,9}\.[0-9]{1,9}s)?"
)


class Results:
    """Reads the results of one event, within its budget.

    Where `texts` come to more than that, the longest are read only at their ends, and cannot pass. Once even
    that has spent the budget, the rest count as failed.
    """

    vocabulary: ClassVar = Vocabulary(WORDS, plain_letters)

    def __init__(self, texts: Iterable[object] = ()) -> None:
        self._limit = _fair_share({text for text in texts if isinstance(text, str)})
        self._left = 2 * BUDGET  # a bare check is read twice, and a check's other keys are read too
        self._known: dict[str, Verdict] = {}
        self._keys: set[str] = set()

    @property
    def spent(self) -> bool:
        return self._left < 0

    def afford_key(self, key: str) -> bool:
        """Whether the budget allows a look at one of a check's other keys. Each is paid for once."""
        cost = 0 if key in self._keys else _MIN_COST
        self._keys.add(key)
        return self._afford(cost)

    def _afford(self, cost: int) -> bool:
        """Spends `cost` characters, and says whether the budget had them."""
        self._left -= cost
        return not self.spent

    def read(self, result: str | bool | None, exit_code: int | None = None) -> Verdict:
        if exit_code or result is False:
            return "failed"
        if result is True:
            return "passed"
        if result is None or not result.strip():
            return "passed" if exit_code == 0 else "failed"
        return _PLAIN.get(result) or self._text(result)

    def read_bare(self, check: str) -> Verdict:
        """A check given as one string, whose result, if any, follows the last colon, dash, arrow or =."""
        if self._text(check) == "failed":
            return "failed"
        return "unclear" if len(check) > self._limit else self._text(last_part(check))

    def _text(self, text: str) -> Verdict:
        if text not in self._known:
            affordable = self._afford(max(min(len(text), self._limit), _MIN_COST))
            self._known[text] = self._within_limit(text) if affordable else "failed"
        return self._known[text]

    def _within_limit(self, text: str) -> Verdict:
        if _PLAIN_COUNT.fullmatch(text):
            return "passed"
        if len(text) <= self._limit:
            return (_read_short if len(text) <= _MAX_CACHED else _read)(text, self.vocabulary)
        half = self._limit // 2  # cut between words, or "10 passed" could become "0 passed"
        ends = text[:half].rpartition(" ")[0], text[-half:].partition(" ")[2]
        return "failed" if any(_read(end, self.vocabulary) == "failed" for end in ends) else "unclear"


def is_plain_pass(result: str | bool | None) -> bool:
    """Whether it is one of the commonest passes, which take no vocabulary to read."""
    if isinstance(result, str):
        return _PLAIN.get(result) == "passed" or _PLAIN_COUNT.fullmatch(result) is not None
    return result is True


def affords_plain(count: int) -> bool:
    """Whether so many plain passes are sure to be read whole, and within the budget."""
    return count * _MIN_READ <= BUDGET


def last_part(check: str) -> str:
    return re.split(r": | - |[-=]>|=", check)[-1]


def _fair_share(texts: set[str]) -> int:
    """The greatest length at which all of `texts`, cut to it, fit the budget."""
    left = BUDGET
    if sum(map(len, texts)) <= left:
        return _MAX_READ
    for done, length in enumerate(sorted(map(len, texts))):
        if length > (share := left // (len(texts) - done)):
            return min(max(share, _MIN_READ), _MAX_READ)
        left -= length
    return _MAX_READ


def _read(result: str, vocabulary: Vocabulary) -> Verdict:
    def has(name: str) -> bool:
        return vocabulary.search(name)(text) is not None

    def falls_short(name: str) -> bool:
        shares = (
            [int(number) for number in found if number] for found in vocabulary.pattern(name).findall(text)
        )
        return any(part < total for part, total in shares)

    text = vocabulary.pattern("harmless").sub("", _plain(result, vocabulary))
    if explained := has("explained_pass"):
        text = vocabulary.pattern("behaviour").sub("", text)
    if describes := explained and not has("own_run"):
        text = vocabulary.pattern("no_count").sub("", text)
    text = vocabulary.pattern("excused").sub("excused", text)
    text = vocabulary.pattern("labelled_count").sub(r"\2 \1,", text)
    if has("counted_trouble") or falls_short("share"):
        return "failed"
    text, denials = vocabulary.pattern("no_trouble").subn("", text)
    if has("failure") or (not explained and has("fails_last")):
        return "failed"
    succeeds = has("success")
    if has("trouble_anywhere"):
        return "unclear" if succeeds or has("mended") else "failed"
    succeeds = succeeds or (denials > 0 and has("only_counts"))
    text = vocabulary.pattern("topic").sub(" ", text) if describes else text
    is_whole = succeeds and not has("hedge") and (has("set_aside") or not falls_short("of_total"))
    return "passed" if is_whole else "unclear"


_read_short = lru_cache(maxsize=1024)(_read)


def _plain(result: str, vocabulary: Vocabulary) -> str:
    words = vocabulary.pattern("noise").sub("", vocabulary.letters(result)).lower().split()
    return words[0].replace("_", " ") if len(words) == 1 else " ".join(words)  # such as TIMED_OUT
