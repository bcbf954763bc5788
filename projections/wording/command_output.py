"""Judges the last lines of a command that exited 0, which a wrapper or a plug-in may have made it do.

Output holds the names of tests and the logs of code under test, so only a test runner's own summary counts.
"""

import re
from functools import cache
from itertools import takewhile

from .letters import plain_letters

TAIL = 16_000
"""How many of the output's last characters to judge."""
_LAST_LINES = 15
_MAX_LINE = 300

_SOME = r"0*[1-9]\d*"
_UNITS = r"(?:tests?|examples?|specs?|scenarios?|runs?|checks?|assertions?|suites?|files?)"
_COUNTED = r"\d+ [a-z]+(?: [a-z]+){0,2} ?"
_LABEL = r"(?:tests?|test suites|test files|tests finished|summary|results?)"
_LEAD = rf"^\W*(?:(?:\[\w+\] |test result: \w+\. |{_LABEL}:? ))?"
_PATTERNS = {
    "failures": [
        # "2 failed, 10 passed in 0.3s", "Tests: 1 failed, 2 total", "12 examples, 1 failure", "1 failing"
        rf"{_LEAD}(?:{_COUNTED}[,;|] ?)*{_SOME} (?:{_UNITS} )?"
        r"(?:failed|failing|failures?|errors?|errored|cancell?ed)"
        r"(?: ?[,;|(]| in \d| out of \d| occurred|\W*$)",
        # "Tests run: 3, Failures: 1", "# fail 1"
        r"^(?=.*\b(?:tests(?: run)?|passed|total): \d).*(?<!expected )\b"
        rf"(?:failed|failures|errors): {_SOME}\b",
        rf"^[#,] (?:fail|cancelled) {_SOME}$",
        rf"^\d+% tests passed, {_SOME} tests? failed|^\W*found {_SOME} errors?(?: in \d|\W*$)",
        r"^failed \((?:failures|errors|unexpected successes)=|^fail(?:$| \S+ (?:[\d.]+s$|\[))|^--- fail: "
        r"|^not ok \d+(?!.*# todo)",
        r"^test result: failed|^(?:\[\w+\] )?build fail(?:ed|ure)\b|^failures!$|^\W*interrupted: \d+ error",
        r"^(?:failed|error) \S+::\S|^make(?:\[\d+\])?: .*\berror \d+(?: \(ignored\))?$",
        # Dart, ESLint, Karma and XCTest
        rf"^[\d:]+ \+\d+(?: ~\d+)? -{_SOME}: some tests failed|^\W*\d+ problems? \({_SOME} errors?,"
        rf"|\bexecuted \d+ of \d+ \({_SOME} failed\)"
        rf"|^executed \d+ tests?, with (?:\d+ \w+ \w+ and )?{_SOME} failures?",
    ],
    # No log has these, so they count however much follows them.
    "last_word": [
        r"^failed \((?:failures|errors)=\d|^(?:\[\w+\] )?build fail(?:ed|ure)\b|^test result: failed\."
        rf"|^=+ {_SOME} failed\b.* in [\d.]+s\b"
    ],
    "all_well": [r"^ok(?: \(.*\))?$|^(?:\[\w+\] )?build success|^=* ?\d+ passed\b.* in [\d.]+s\b"],
    "none_ran": [
        r"^\W*no tests? (?:were |to |files? )?(?:ran|run|found|collected|executed)\b"
        r"|\[no test(?: files|s to run)\]$",
        rf"^(?:ran|running|collected|executed) 0 (?:{_UNITS}|items)\b|^[#,] (?:tests|pass) 0$|^1\.\.0\b",
        rf"{_LEAD}0 (?:passing|passed|examples|tests|runs|specs|scenarios)\b|\btests run: 0\b",
        rf"{_LEAD}(?:\d+ (?:skipped|deselected|xfailed|warnings?|todo|total)[, |]*)+"
        r"(?:in [\d.]+s|\(\d+\)|\d total)",
    ],
    # One part of a project may have no tests, as with Go's packages and Rust's documentation.
    "some_ran": [
        rf"(?<![\d.]){_SOME} (?:{_UNITS} )?(?:passed|passing)\b"
        r"|^ok \S+ (?:[\d.]+s|\(cached\))(?! \[no tests)",
        rf"^[#,] pass {_SOME}$|\btests run: {_SOME}|^ran {_SOME} tests?\b"
        rf"|^{_SOME} (?:examples?|runs?|tests?),",
    ],
}


def doubt(tail: str) -> str | None:
    """The line which says that something failed, or that no test ran."""
    shown = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", tail[-TAIL:])
    lines = [" ".join(line.split())[:_MAX_LINE] for line in shown.splitlines() if line.strip()]
    last = lines[-_LAST_LINES:]
    return (
        _last_saying("failures", last)
        or _last_saying(
            "last_word", [*takewhile(lambda line: not _last_saying("all_well", [line]), lines[::-1])]
        )
        or (None if _last_saying("some_ran", lines) else _last_saying("none_ran", last))
        or _all_skipped(last)
    )


def _all_skipped(lines: list[str]) -> str | None:
    """unittest counts the skipped among those that ran."""
    found = re.search(r"^Ran (\d+) tests? in \S+\n(OK \(skipped=\1\))$", "\n".join(lines), re.M)
    return found[2] if found else None


def _last_saying(name: str, lines: list[str]) -> str | None:
    return next((line for line in reversed(lines) if _words(name).search(plain_letters(line).lower())), None)


@cache
def _words(name: str) -> re.Pattern[str]:
    return re.compile("|".join(_PATTERNS[name]))
