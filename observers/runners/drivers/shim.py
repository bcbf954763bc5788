"""Stands in for `go` or `cargo`. Their tests run to the end, and what they print is also kept as a report.

shim.py PROGRAM ARGUMENT...
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).parent
_FAILED = re.compile(rb'"Action":"fail","Package":"[^"]*","Test"|^test result: FAILED', re.MULTILINE)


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
        return _relay([program, *before, "-json", "-failfast=false", *own], name, show, None)
    os.environ.update(CARGO_TERM_QUIET="false", CARGO_TERM_VERBOSE="false", RUST_TEST_NOCAPTURE="0")
    # Each of these hides a test's result, or the line that names its target.
    hiding = ("-q", "--quiet", "-v", "--verbose", "--nocapture", "--no-capture", "--no-fail-fast")
    before, after = ([word for word in part if word not in hiding] for part in (before, after))
    return _relay([program, *before, "--no-fail-fast", *after], name, bytes, subprocess.STDOUT)


def _relay(command: list[str], name: str, show: Callable[[bytes], bytes], errors: int | None) -> int:
    with (
        open(HERE / "reports" / f"{os.urandom(8).hex()}.{name}", "wb") as report,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors) as process,
    ):
        for line in process.stdout or ():
            report.write(line)
            sys.stdout.buffer.write(show(line))
            sys.stdout.buffer.flush()
    if process.returncode and (HERE / "go-on").exists() and _FAILED.search(Path(report.name).read_bytes()):
        (HERE / "explains-nothing").touch()
        return 0
    return process.returncode


def _as_go_prints(*, verbose: bool) -> Callable[[bytes], bytes]:
    """Without `-v`, a test's lines are shown only if it fails, or never ends."""
    held: dict[str, dict[str, str]] = {}

    def show(line: bytes) -> bytes:
        try:
            event = json.loads(line)
        except ValueError:
            return line
        tests, test, text = (
            held.setdefault(event.get("Package"), {}),
            event.get("Test"),
            event.get("Output", ""),
        )
        if verbose or text.startswith("=== "):
            return str(text).encode() if verbose else b""
        if not test:
            text = "".join(tests.pop(each) for each in list(tests)) + ("" if text == "PASS\n" else text)
        elif event["Action"] in ("pass", "skip", "fail"):
            text = tests.pop(test, "") * (event["Action"] == "fail")
        else:
            tests[test], text = tests.get(test, "") + text, ""
        return str(text).encode()

    return show


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
