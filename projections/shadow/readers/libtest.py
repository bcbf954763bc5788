"""Reads what `cargo test` prints on both of its streams. Stable Rust has no other report."""

import re
from collections.abc import Iterator

from .cases import ReportedTest, TestReport, qualified, report_of
from .messages import safe_message
from .values import values_in

_TARGET = re.compile(r"^ +(Running .+\.rs \(.*\)|Doc-tests \S+)$", re.MULTILINE)
# A crate's own tests are all in a `lib.rs` or a `main.rs`, so they go by the name of their program.
_TARGET_NAME = re.compile(
    r"Running unittests .*[/\\](.+)-\w+(?:\.exe)?\)|Running (?:.*[/\\])?(.+?)\.rs \(.*\)|Doc-tests (.+)"
)
_NAME = r"(\S+|.+? \(line \d+\))"
_RESULT = re.compile(rf"^test {_NAME}(?: - [a-z ]+)? \.\.\. (ok|FAILED|ignored)\b", re.MULTILINE)
_OUTPUT = re.compile(rf"^---- {_NAME} stdout ----$", re.MULTILINE)
_LINE = re.compile(r" \(line \d+\)$")
_PANIC = re.compile(
    r"^thread '.*' (?:\(\d+\) )?panicked at .*:\n|^note: (?=test did not panic)", re.MULTILINE
)
_STATUSES = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


def read(text: str, *, any_harness: bool = False) -> TestReport:
    """With `any_harness`, a target that never announces its tests may have a `main` of its own."""
    _, *parts = _TARGET.split(text)
    targets = list(zip(map(_target_name, parts[::2]), parts[1::2], strict=True))
    begun = ((name, said) for name, said in targets if "\nrunning " in said or not any_harness)
    unfinished = (
        f"the tests of {name}.rs never finished" for name, said in begun if "\ntest result: " not in said
    )
    trouble = next(unfinished, None) if targets else "the code or the suite failed to build"
    return report_of((case for name, said in targets for case in _cases(name, said)), trouble)


def _target_name(heading: str) -> str:
    found = _TARGET_NAME.fullmatch(heading)
    return found[found.lastindex or 0] if found else heading


def _cases(target: str, said: str) -> Iterator[ReportedTest]:
    results, *parts = _OUTPUT.split(said)
    outputs = dict(zip(parts[::2], parts[1::2], strict=True))
    for name, word in _RESULT.findall(results):
        _, *panics = _PANIC.split(outputs.get(name, ""))
        panic = "".join(panics[-1:])
        text = (panic or outputs.get(name, "")).partition("\nfailures:\n")[0].partition("note: run with")[0]
        full_name = qualified(target, _LINE.sub("", name))
        yield ReportedTest(
            full_name, _STATUSES[word], safe_message(panic), values=values_in(panic), text=text
        )
