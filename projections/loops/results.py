"""Reads a check's result by a closed list of words. What the list does not settle is unclear.

The order matters: a count of failures outweighs any word, and a word of failure outweighs one of success.
An unclear result only warns, so whatever plainly reports a failure has to be on the list.
"""

import re
import unicodedata
from functools import lru_cache

from .records import Verdict

_MAX_CACHED = 200
_MAX_READ = 100_000
"""Of a longer result only the two ends are read, since other writers wait meanwhile."""
_SIGNS = str.maketrans({"\N{RIGHT SINGLE QUOTATION MARK}": "'", "\N{INFORMATION SOURCE}": ","})
# The commonest results, for which no process needs to compile the patterns.
_PLAIN_PASSES, _PLAIN_FAILURES = ("pass", "passed", "ok"), ("fail", "failed")
_TROUBLE = r"(?:fail(?:ed|ing|ures?|s)?|error(?:s|ed)?|timeouts?|timed out|crash(?:ed|es)|broken|interrupted)"
_NO_TOPIC = r"(?![ -](?:handling|handlers?|messages?|modes?|paths?|safe|closed|fast)\b)"
_TESTS = r"(?:tests?|examples?|specs?|scenarios?|runs?|items?)"
_THINGS = rf"(?:(?:new|unit|integration|e2e|type|lint|checks?|cases?|suites?|files?|{_TESTS}) ){{0,2}}"
_PASSED = r"pass(?:ed|es|ing)?"
_PASS = rf"(?:{_PASSED}|ok|okay|success(?:ful|fully)?|succeeded|green|clean|true|yes|met)"
_EXIT = r"\b(?:exit(?:ed)?(?: with)?[ _]?(?:code|status)?|return ?code|rc)[ :=]{1,3}"
_SOME = r"(?:(?<![\d.])0*[1-9]\d{0,9}(?:(?:/| of )\d{1,9})?|\b(?:one|two|three|four|five|some|several))"
_NONE = r"(?<![\d./])\b(?:0|no|zero|none)"
_SHARE = r"(?<![\d./])(\d{1,9})(?: ?/ ?| of | out of )(\d{1,9})(?![\d/])"
_UNDER_100 = r"(?<![\d.])\d\d?(?:\.\d{1,9})? ?%"
_LABEL = rf"(?:{_PASSED}|fail(?:ed|ing|ures?|s)?|errors?|tests(?: run)?|skipped|total)"
_END = r"(?: ?(?:[,;:.!|()\[\]]|- |$))"

# The words, as patterns over lower-case text with single spaces. A match of any in a list counts.
_PATTERNS = {
    "noise": [r"\x1b\[[0-9;]*m", r'["`{}*]', r"(?<=\d),(?=\d{3}\b)"],
    # "passed 12 failed 0" is told from "12 passed 0 failed" by ending in a number.
    "labelled_count": [
        rf"\b({_LABEL}) ?[:= ] ?(\d{{1,9}})"
        rf"(?=(?: {_LABEL} ?[:= ] ?\d{{1,9}}){{0,8}}(?![\w%/]|\.\d| [a-z\d%/]))"
    ],
    # After such an opening, these say what was tested, and not how the test went.
    "explained_pass": [r"^(?:pass|passed|ok)(?:[:,;]| \(| [-\u2013\u2014] )"],
    "behaviour": [
        r"\bexpected failures=\d+",
        r"\b[45]\d\d errors?\b|\berror [45]\d\d\b",
        r"\btimeout ?[:=] ?\d+",
        r"\b(?:does not|doesn't|did not|never) (?:fail|crash)\b",
    ],
    "counted_trouble": [
        rf"{_SOME} {_THINGS}{_TROUBLE}\b{_NO_TOPIC}",
        rf"\b{_TROUBLE} ?[:=] ?(?:0*[1-9]|true\b)",
        rf"\bwith (?:failures|errors){_END}",
        r"[❌✗✘] ?0*[1-9]",
        rf"{_EXIT}-?0*[1-9]|\bnon-?zero exit(?: code| status)?$",
        rf"{_UNDER_100} (?:of )?{_THINGS}{_PASSED}\b|\bpass rate[ :=]{{1,3}}{_UNDER_100}",
    ],
    "share": [rf"{_SHARE} {_THINGS}{_PASS}\b", rf"\b{_PASSED}[ :=(]{{1,3}}{_SHARE}", rf"^{_SHARE}$"],
    "no_trouble": [
        rf"(?:{_NONE}|\bwithout) {_THINGS}(?:{_TROUBLE}|issues|problems|offenses|vulnerabilities|regressions)"
        rf"\b(?: or (?:{_TROUBLE}|warnings))?(?: found| detected)?",
        rf"\b{_TROUBLE} ?[:=] ?(?:0|false|none|null)\b",
        rf"{_EXIT}0\b",
    ],
    "failure": [
        # It did not run, or did not pass.
        r"(?:\bnot|\bnever|\bcannot|\bunable to|n't)(?: yet| been| be){0,2}[ _-]?"
        r"(?:run|ran|executed?|pass(?:ed|ing)?|ok|met|succeed|successful)\b",
        r"^\W*(?:\w+ )?(?:not |\w+n't |un)(?:yet )?(?:tested|verified|checked|successful|compile|build)\b",
        rf"{_NONE} {_THINGS}{_PASSED}\b|\b{_PASS} ?[:=] ?(?:false|no)(?:[,;.]|$)",
        r"\bno tests? (?:were |to )?(?:ran|run|found|collected|executed)\b",
        rf"(?:^\W*|\b(?:ran|collected|executed) )0 {_TESTS}(?: run| ran| in\b|{_END})",
        # It opens with trouble.
        rf"^\W*(?:fail(?:ed|ing|ure|s)?\b{_NO_TOPIC}|timed[ -]?out|crashed|traceback|errored|aborted"
        r"|cancell?ed|killed)\b|^[❌✗✘]",
        r"^\W*(?:errors?|exception|timeout) (?:after|at|in|on|during|while|when|found|thrown|raised|occurred"
        r"|exceeded|ts\d+|(?:connect|runn|load|import|collect|build|compil|start)ing)\b",
        r"^\W*(?:\w*error|errors|\w*exception|timeout|crash|panic|fatal|false|no|red|broken|unmet|pending"
        rf"|todo){_END}",
        # A clause ends in it.
        rf"(?<!previously )(?<!no longer )\b(?:failed|failing|errored|crashed|timed out){_END}",
        rf"(?:[:=>,;(] ?|- |\b(?:tests?|checks?|lint|build|but|still) )fails?{_END}|[,;] fail ",
        # A shell, a compiler or a build tool says so.
        r"\bcommand not found|\bsegmentation fault|\bnpm err(?:!|or)|\bbuild (?:failure|broken)",
        r"\bwould (?:be )?reformat|: error(?: ts\d+)?:",
    ],
    "fails_last": [rf"(?<!previously )(?<!no longer )(?<!not )\bfails?{_END}"],
    "trouble_anywhere": [r"\b(?:failed|failing|fails?|errored|crash(?:ed|es)|timed out)\b"],
    "mended": [r"\b(?:previously|no longer|not fail)\b"],
    "success": [
        rf"^\W*(?:all )?(?:\d+ )?{_THINGS}{_PASS}\b|^[✅✓✔]",
        rf"(?<!\d)[1-9]\d{{0,9}}%? {_THINGS}{_PASSED}\b",
        rf"^\W*(?:info\] )?(?:build|compiled) {_PASS}\b|^ran \d+ tests? in [\d.]+s ok\b",
    ],
    # What may be left of a pass once its denials of trouble are taken out.
    "only_counts": [
        r"^(?:\W|found|0 \w++)*+$",
        rf"(?<!\d)[1-9]\d{{0,9}} (?:{_TESTS}|files?|kept)(?: run| inspected| checked)?{_END}",
    ],
    "hedge": [r"\b(?:but|except|however|assumed?|presumably|probably|partially|would)\b", r"\?$|^expect"],
}


def read_result(result: str | bool | None, exit_code: int | None = None) -> Verdict:
    if exit_code or result is False:
        return "failed"
    if result is True or result in _PLAIN_PASSES:
        return "passed"
    if result in _PLAIN_FAILURES:
        return "failed"
    if result is None or not result.strip():
        return "passed" if exit_code == 0 else "failed"
    return _read_short(result) if len(result) <= _MAX_CACHED else _read(result)


def read_bare(check: str) -> Verdict:
    """A check given as one string, whose result, if it has one, follows the last colon, dash, arrow or =."""
    result = re.split(r": | - |[-=]>|=", check)[-1]
    return "failed" if _read(check) == "failed" else _read(result)


def _read(result: str) -> Verdict:
    if len(result) > _MAX_READ:  # cut between words, or "10 passed" could become "0 passed"
        start, end = result[: _MAX_READ // 2].rpartition(" ")[0], result[-_MAX_READ // 2 :].partition(" ")[2]
        return "failed" if "failed" in (_read(start), _read(end)) else "unclear"
    text = _plain(result)
    if explained := _has("explained_pass", text):
        text = _words("behaviour").sub("", text)
    text = _words("labelled_count").sub(r"\2 \1,", text)
    shares = ([int(number) for number in found if number] for found in _words("share").findall(text))
    if _has("counted_trouble", text) or any(passed < total for passed, total in shares):
        return "failed"
    text, denials = _words("no_trouble").subn("", text)
    if _has("failure", text) or (not explained and _has("fails_last", text)):
        return "failed"
    succeeds = _has("success", text)
    if _has("trouble_anywhere", text):
        return "unclear" if succeeds or _has("mended", text) else "failed"
    succeeds = succeeds or (denials > 0 and _has("only_counts", text))
    return "passed" if succeeds and not _has("hedge", text) else "unclear"


_read_short = lru_cache(maxsize=1024)(_read)


def _plain(result: str) -> str:
    result = unicodedata.normalize("NFKC", result.translate(_SIGNS))
    words = _words("noise").sub("", result).lower().split()
    return words[0].replace("_", " ") if len(words) == 1 else " ".join(words)  # such as TIMED_OUT


def _has(name: str, text: str) -> bool:
    return _words(name).search(text) is not None


@lru_cache
def _words(name: str) -> re.Pattern[str]:
    return re.compile("|".join(_PATTERNS[name]))
