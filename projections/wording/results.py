"""Reads a check's result by closed lists of words. What the lists do not settle is unclear.

The order matters: a count of failures outweighs any word, and a word of failure outweighs one of success.
An unclear result only warns, so whatever plainly reports a failure has to be on a list.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache

from ..loops.records import Verdict
from .patterns import Search
from .result_words import WORDS

BUDGET = 100_000
"""How many characters of one event's results are read, since other writers wait meanwhile."""
_MAX_READ = 100_000
"""Of a longer result only the two ends are read."""
_MIN_READ = 200
_MIN_COST = 20
_MAX_CACHED = 200
_SIGNS = str.maketrans({"\N{RIGHT SINGLE QUOTATION MARK}": "'", "\N{INFORMATION SOURCE}": ","})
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
    that has spent the budget, the rest count as failed. Rules 1 had no budget.
    """

    def __init__(self, rules: int, texts: Iterable[object] = ()) -> None:
        self.rules = rules
        self._limit = _MAX_READ if rules == 1 else _fair_share({t for t in texts if isinstance(t, str)})
        self._left = 2 * BUDGET  # a bare check is read twice, and a check's other keys are read too
        self._known: dict[str, Verdict] = {}
        self._keys: set[str] = set()

    @property
    def spent(self) -> bool:
        return self._left < 0 and self.rules > 1

    def afford_key(self, key: str) -> bool:
        """Whether the budget allows a look at one of a check's other keys. Each is paid for once."""
        cost = 0 if key in self._keys else _MIN_COST
        self._keys.add(key)
        return self._afford(cost)

    def _afford(self, cost: int) -> bool:
        """Spends `cost` characters, and says whether the budget had them."""
        self._left -= cost
        return self._left >= 0 or self.rules == 1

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
        if self.rules > 1 and len(check) > self._limit:
            return "unclear"
        return self._text(re.split(r": | - |[-=]>|=", check)[-1])

    def _text(self, text: str) -> Verdict:
        if text not in self._known:
            affordable = self._afford(max(min(len(text), self._limit), _MIN_COST))
            self._known[text] = self._within_limit(text) if affordable else "failed"
        return self._known[text]

    def _within_limit(self, text: str) -> Verdict:
        if _PLAIN_COUNT.fullmatch(text):
            return "passed"
        if len(text) <= self._limit:
            return (_read_short if len(text) <= _MAX_CACHED else _read)(text, self.rules)
        half = self._limit // 2  # cut between words, or "10 passed" could become "0 passed"
        ends = text[:half].rpartition(" ")[0], text[-half:].partition(" ")[2]
        return "failed" if any(_read(end, self.rules) == "failed" for end in ends) else "unclear"


def read_result(result: str) -> Verdict:
    """One result alone, by the newest rules."""
    return Results(max(WORDS)).read(result)


def plain_letters(text: str) -> str:
    """Look-alike letters as plain ones, and nothing invisible. The text never grows."""
    return text if text.isascii() else "".join(map(_plain_letter, text.translate(_SIGNS)))


@lru_cache(maxsize=4096)
def _plain_letter(letter: str) -> str:
    if unicodedata.category(letter) in ("Cf", "Mn"):
        return ""
    plain = unicodedata.normalize("NFKC", letter)
    return plain if len(plain) == 1 else letter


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


def _read(result: str, rules: int) -> Verdict:
    def has(name: str) -> bool:
        return _search(name, rules)(text) is not None

    def falls_short(name: str) -> bool:
        shares = ([int(number) for number in found if number] for found in _words(name, rules).findall(text))
        return any(part < total for part, total in shares)

    text = _words("harmless", rules).sub("", _plain(result, rules))
    if explained := has("explained_pass"):
        text = _words("behaviour", rules).sub("", text)
    if describes := explained and not has("own_run"):
        text = _words("no_count", rules).sub("", text)
    text = _words("excused", rules).sub("excused", text)
    text = _words("labelled_count", rules).sub(r"\2 \1,", text)
    if has("counted_trouble") or falls_short("share"):
        return "failed"
    text, denials = _words("no_trouble", rules).subn("", text)
    if has("failure") or (not explained and has("fails_last")):
        return "failed"
    succeeds = has("success")
    if has("trouble_anywhere"):
        return "unclear" if succeeds or has("mended") else "failed"
    succeeds = succeeds or (denials > 0 and has("only_counts"))
    text = _words("topic", rules).sub(" ", text) if describes else text
    is_whole = succeeds and not has("hedge") and (has("set_aside") or not falls_short("of_total"))
    return "passed" if is_whole else "unclear"


_read_short = lru_cache(maxsize=1024)(_read)


def _plain(result: str, rules: int) -> str:
    result = unicodedata.normalize("NFKC", result.translate(_SIGNS)) if rules == 1 else plain_letters(result)
    words = _words("noise", rules).sub("", result).lower().split()
    return words[0].replace("_", " ") if len(words) == 1 else " ".join(words)  # such as TIMED_OUT


@cache
def _words(name: str, rules: int) -> re.Pattern[str]:
    return re.compile("|".join(_list(name, rules)))


@cache
def _search(name: str, rules: int) -> Search:
    return Search(_list(name, rules))


def _list(name: str, rules: int) -> list[str]:
    """Rules keep the last lists at or before their own version. A list that they lack matches nothing."""
    return WORDS[max(version for version in WORDS if version <= rules)].get(name, ["^(?!)"])
