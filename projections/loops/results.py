"""Reads a check's result by a closed list of words. What the list does not settle is unclear.

The order matters: a count of failures outweighs any word, and a word of failure outweighs one of success.
"""

import re
from functools import lru_cache

from .records import Verdict

_MAX_CACHED = 200
_TROUBLE = r"(?:fail(?:ed|ing|ures?|s)?|error(?:s|ed)?|timeouts?|timed out|crash(?:ed|es))"
_THINGS = r"(?:(?:new|unit|type|lint|tests?|checks?|specs?|cases?|suites?) ){0,2}"
_PASS = r"(?:pass(?:ed|es|ing)?|ok|okay|success(?:ful)?|succeeded|green|clean|true|yes|met)"
_EXIT = r"\b(?:exit(?:ed)?(?: with)?[ _]?(?:code|status)?|return ?code)[ :=]{1,3}"
_CLAUSE_END = r"(?: ?(?:[,;:.!()\[\]]|- |$))"

# The words, as patterns over lower-case text with single spaces.
_PATTERNS = {
    "counted_trouble": rf"(?<![\d.])0*[1-9]\d{{0,9}}(?:(?:/| of )\d+)? {_THINGS}{_TROUBLE}\b(?! ?[:=] ?0\b)"
    rf"(?![ -]handling)|\b{_TROUBLE} ?[:=] ?0*[1-9]|{_EXIT}-?0*[1-9]",
    "no_trouble": rf"(?<![\d.])\b(?:0|no|zero|none|without) {_THINGS}(?:{_TROUBLE}|issues|problems)\b"
    rf"|\b{_TROUBLE} ?[:=] ?0\b|{_EXIT}0\b",
    "share": rf"(?<!\d)(\d{{1,9}})(?: ?/ ?| of | out of )(\d{{1,9}}) {_THINGS}{_PASS}\b",
    "not_run": r"(?:\bnot|\bnever|n't)(?: yet| been| be){0,2}[ _-](?:run|ran|executed|pass(?:ed|ing)?|ok|met"
    r"|successful)\b|\bunable to run\b|\bno tests? (?:ran|run|were run|found|collected)\b"
    rf"|(?<![\d./])\b0 {_THINGS}pass(?:ed|ing)\b",
    "trouble_first": r"^\W*(?:fail(?:ed|ing|ure|s)?\b(?![ -](?:handling|modes?|paths?|safe|closed|fast))"
    r"|timed[ -]out\b|crashed\b|traceback\b|(?:\w*error|errors|errored|\w*exception|timeout|crash|false|no"
    rf"|red|broken|aborted|cancell?ed|killed|unmet|pending|todo){_CLAUSE_END})|^(?:❌|✗|✘)",
    "trouble_last": r"(?<!previously )(?<!no longer )\b(?:failed|failing|fails?|errored|crashed|timed out)"
    rf"{_CLAUSE_END}",
    "trouble_anywhere": r"\b(?:failed|failing|fails?|errored|crashed|timed out)\b",
    "success_first": rf"^\W*(?:all )?(?:\d+ )?{_THINGS}{_PASS}\b|^(?:✅|✓|✔)",
    "counted_success": rf"(?<!\d)[1-9]\d{{0,9}} {_THINGS}pass(?:ed|ing)\b",
    "colour": r"\x1b\[[0-9;]*m",
}


def read_result(result: str | bool | None, exit_code: int | None = None) -> Verdict:
    if exit_code or result is False:
        return "failed"
    if result is True or result == "pass":
        return "passed"
    if result is None or not result.strip():
        return "passed" if exit_code == 0 else "failed"
    return _read_short(result) if len(result) <= _MAX_CACHED else _read(result)


def read_bare(check: str) -> Verdict:
    """A check given as one string, whose result, if it has one, follows the last colon."""
    whole, tail = _read(check), _read(check.rpartition(": ")[2])
    return "failed" if "failed" in (whole, tail) else "passed" if "passed" in (whole, tail) else "unclear"


def _read(result: str) -> Verdict:
    text = " ".join(_words("colour").sub("", result).lower().split())
    if _words("counted_trouble").search(text):
        return "failed"
    if any(int(passed) < int(total) for passed, total in _words("share").findall(text)):
        return "failed"
    text, denials = _words("no_trouble").subn("", text)
    if _words("not_run").search(text) or _words("trouble_first").search(text):
        return "failed"
    if _words("trouble_last").search(text):
        return "failed"
    succeeds = _words("success_first").search(text) or _words("counted_success").search(text)
    if _words("trouble_anywhere").search(text):
        return "unclear" if succeeds or "previously" in text or "no longer" in text else "failed"
    return "passed" if succeeds or (denials and text.strip(" ,;.") in ("", "found")) else "unclear"


_read_short = lru_cache(maxsize=1024)(_read)


@lru_cache
def _words(name: str) -> re.Pattern[str]:
    return re.compile(_PATTERNS[name])
