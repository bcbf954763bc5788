"""Stands in for `go` or `cargo`. Their tests run to the end, and what they print is also kept as a report.

shim.py PROGRAM ARGUMENT...
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
_FAILED = re.compile(rb'"Action":"fail","Package":"[^"]*","Test"|^test result: FAILED', re.MULTILINE)
_ENDS = ("pass", "fail", "skip")


def main(program: str, *given: str) -> int:
    name, words = Path(program).stem, list(given)
    # The program may be a version manager's, which looks on the PATH again.
    os.environ["PATH"] = os.environ.get("PATH", "").replace(f"{HERE / 'bin'}{os.pathsep}", "")
    verb = next((word for word in words if not word.startswith(("+", "-"))), None)
    if words[:1] == ["-C"]:
        verb = "".join(words[2:3])
    if verb not in ("test", "t") or os.environ.get("EVIDENCE_PROBE_TAKEN") == str(HERE):
        return subprocess.call([program, *words])
    os.environ["EVIDENCE_PROBE_TAKEN"] = str(HERE)
    before, after = words[: words.index(verb) + 1], words[words.index(verb) + 1 :]
    if name == "go":
        own = [word for word in after if word.lstrip("-") not in ("failfast", "failfast=true")]
        show = bytes if "-json" in own else _as_go_prints(verbose="-v" in own)
        return _relay(GoRun([program, *before, "-json", "-failfast=false", *own]), name, show)
    os.environ.update(CARGO_TERM_QUIET="false", CARGO_TERM_VERBOSE="false", RUST_TEST_NOCAPTURE="0")
    # Each of these hides a test's result, or the line that names its target.
    hiding = ("-q", "--quiet", "-v", "--verbose", "--nocapture", "--no-capture", "--no-fail-fast")
    before, after = ([word for word in part if word not in hiding] for part in (before, after))
    return _relay(Run([program, *before, "--no-fail-fast", *after], subprocess.STDOUT), name, bytes)


class Run:
    """The lines that a command prints, and then its `code`."""

    def __init__(self, command: Sequence[str], errors: int | None = None) -> None:
        self.command, self.errors, self.code = list(command), errors, 0

    def __iter__(self) -> Iterator[bytes]:
        with subprocess.Popen(self.command, stdout=subprocess.PIPE, stderr=self.errors) as process:
            yield from process.stdout or ()
        self.code = process.returncode


class GoPackage:
    """One run of a package's tests."""

    def __init__(self) -> None:
        self.ended: set[str] = set()
        self.panicked = self._has_just_failed = False
        self.last = b""

    def hear(self, event: dict[str, Any]) -> None:
        """Only a panic that Go has put down to a test counts. One in a stray goroutine is nobody's."""
        said = event.get("Output", "")
        if said.lstrip().startswith(("--- ", "=== RUN", "=== CONT")):
            self._has_just_failed = said.lstrip().startswith("--- FAIL")
        self.panicked |= self._has_just_failed and said.startswith("panic: ")
        if event.get("Action") in _ENDS and "Test" in event:
            self.ended.add(event["Test"])


class GoRun(Run):
    """A panic ends its package, so the tests that are left run anew. It all reads as one run of the package.

    Before the package's last event comes one of ours, `resumed`, if every test has had its turn.
    """

    def __iter__(self) -> Iterator[bytes]:
        packages: dict[str, GoPackage] = {}
        for line in super().__iter__():
            event = _event(line)
            package = packages.setdefault(event.get("Package", ""), GoPackage())
            package.hear(event)
            if package.panicked and event.get("Action") == "fail" and "Test" not in event:
                package.last = line
            else:
                yield line
        for name, package in packages.items():
            if package.last:
                yield from self._rest(name, package.ended)
                yield package.last

    def _rest(self, name: str, ended: set[str]) -> Iterator[bytes]:
        chosen = re.findall(r"\0--?(?:test\.)?run[=\0]([^\0]*)", "\0".join(self.command))
        top, slash, subtests = (chosen[-1] if chosen else "").partition("/")
        said = "".join(event.get("Output", "") for event, _ in self._again(name, f"-list={top or '.'}"))
        listed = re.findall(r"^(?:Test|Example|Fuzz)\w*$", said, re.MULTILINE)
        while left := [test for test in listed if test not in ended]:
            package, has_passed = GoPackage(), False
            for event, line in self._again(name, f"-run=^({'|'.join(left)})${slash}{subtests}"):
                package.hear(event)
                has_passed |= event.get("Action") == "pass" and "Test" not in event
                if "Test" in event:
                    yield line
            ended |= package.ended
            if has_passed:  # those that are still left were passed over, as by `-skip`
                break
            if package.ended.isdisjoint(left) or not (package.panicked or ended.issuperset(left)):
                return
        if listed:
            yield json.dumps({"Action": "resumed", "Package": name}).encode() + b"\n"

    def _again(self, name: str, option: str) -> Iterator[tuple[dict[str, Any], bytes]]:
        """What the same command says of one package, given one more option."""
        end = self.command.index("-args") if "-args" in self.command else len(self.command)
        # A few tests' coverage must not take the place of the whole run's.
        has_profile = "coverprofile" in " ".join((*self.command[:end], os.environ.get("GOFLAGS", "")))
        aside = [f"-coverprofile={HERE / 'coverage'}"] * has_profile
        lines = Run([*self.command[:end], option, *aside, *self.command[end:]])
        return ((event, line) for line in lines if (event := _event(line)).get("Package") == name)


def _event(line: bytes) -> dict[str, Any]:
    try:
        event = json.loads(line)
    except ValueError:
        return {}
    return event if isinstance(event, dict) else {}


def _relay(run: Run, name: str, show: Callable[[bytes], bytes]) -> int:
    """Without a folder for reports, as for sealed tests, what it prints is the report."""
    reports, has_failed = HERE / "reports", False
    with open(reports / f"{os.urandom(8).hex()}.{name}" if reports.is_dir() else os.devnull, "wb") as report:
        for line in run:
            has_failed = has_failed or bool(_FAILED.search(line))
            report.write(line)
            sys.stdout.buffer.write(show(line))
            sys.stdout.buffer.flush()
    if run.code and has_failed and (HERE / "go-on").exists():
        (HERE / "explains-nothing").touch()
        return 0
    return run.code


def _as_go_prints(*, verbose: bool) -> Callable[[bytes], bytes]:
    """Without `-v`, a test's lines are shown only if it fails, or never ends."""
    held: dict[str, dict[str, str]] = {}

    def show(line: bytes) -> bytes:
        if not (event := _event(line)):
            return line
        tests, test, text = (
            held.setdefault(event.get("Package", ""), {}),
            event.get("Test"),
            event.get("Output", ""),
        )
        if verbose or text.startswith("=== "):
            return str(text).encode() if verbose else b""
        if not test:
            text = "".join(tests.pop(each) for each in list(tests)) + ("" if text == "PASS\n" else text)
        elif event["Action"] in _ENDS:
            text = tests.pop(test, "") * (event["Action"] == "fail")
        else:
            tests[test], text = tests.get(test, "") + text, ""
        return str(text).encode()

    return show


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
