"""Gets a report out of a project's own test command, whatever script or tool starts the runner.

The command is not parsed. It runs in an environment in which the runner, once it starts, also writes a report
to a folder of ours: Python and Node load a file of `drivers/` first, and `go` and `cargo` have a stand-in.
That takes PYTHONPATH, PYTEST_ADDOPTS, NODE_OPTIONS and the PATH. The user's own `sitecustomize` still loads.

`jest && eslint .` would stop at a failing test, and never reach the linter. So the runner is made to exit 0
on the base, and on the change if the base has a failing test.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...formats import files
from ...projections.shadow.readers import jest
from ...projections.shadow.readers.cases import TestReport
from ...projections.shadow.readers.detect import MAX_REPORT, read_report
from . import cargo
from .launch import DRIVERS

_PYTHON, _NODE = ("pytest", "unittest"), ("jest", "vitest", "mocha", "node")
_LAUNCHERS = re.compile(
    r"python[\d.]*|pypy[\d.]*|py|coverage|uv|uvx|poetry|pdm|pipenv|npx|npm|pnpm|yarn|node|c8|nyc|tsx"
    r"|env|sh|bash|timeout|nice|xvfb-run"
)
_SPARE = "reports/pytest.xml"
# The real `go` may be a version manager's, which looks on the PATH again.
_WITHOUT_FAILFAST = """\
ours=${0%/*}:
case $PATH in *"$ours"*) PATH=${PATH%%"$ours"*}${PATH#*"$ours"} ;; esac
for word; do
  shift
  case $word in -failfast | --failfast | -failfast=true) ;; *) set -- "$@" "$word" ;; esac
done"""
_OWN_PYTHONPATH = re.compile(r"(?<![\w-])PYTHONPATH=(?=\S)")
_ELSEWHERE = re.compile(r"\b(?:docker|podman|kubectl|ssh|tox|nox)\s")
_NAMED = re.compile(
    r"(?:^|[\s/\\])(?:(pytest|jest|vitest|mocha)(?:\.exe|\.cmd|\.m?js)?|-m (unittest)"
    r"|(go|cargo)(?:\.exe| \+\S+)? test|(node)(?: -\S+)* --test)(?=[\s;|&]|$)"
)


def named_in(command: Sequence[str]) -> str | None:
    """The runner that a command plainly starts: as its program, or through one that only launches another."""
    found = _NAMED.search(" ".join(command))
    starts_it = found and (found.start() < len(command[0]) or _LAUNCHERS.fullmatch(Path(command[0]).name))
    if not (found and starts_it) or _ELSEWHERE.search(found.string[: found.start() + 1]):
        return None
    return found[found.lastindex or 0]


class Probe:
    """For one run of one command. `folder` is new, and lies outside the project."""

    def __init__(
        self, folder: Path, runner: str | None, command: Sequence[str], env: Mapping[str, str]
    ) -> None:
        self.command, self.env = list(command), dict(env)
        self._folder, self._runner = folder, runner
        shutil.copytree(DRIVERS, folder, ignore=shutil.ignore_patterns("__*"))
        if runner:
            (folder / "reports").mkdir()
        if runner in _PYTHON:
            self._python()
        elif runner in _NODE:
            self._node()
        elif runner:
            self._shim(runner)

    def lead_imports(self, working: Path, copy: Path) -> None:
        """An install of the project would have the tests of a copy import the working files."""
        self.env |= {"EVIDENCE_PROBE_WORKING": str(working), "EVIDENCE_PROBE_COPY": str(copy)}
        if self._runner not in _PYTHON:
            self._reach_python()

    def run_every_test(self) -> None:
        """For a command with a report of its own. Whatever runner it starts does not stop at a failure."""
        (self._folder / "reports").mkdir()
        (self._folder / "own-report").touch()
        self._node()
        if go := shutil.which("go", path=self.env.get("PATH")):
            self._stand_in("go", [go], _WITHOUT_FAILFAST)

    def go_on(self) -> None:
        """A runner exits 0 though tests have failed, so that the script around it goes on."""
        (self._folder / "go-on").touch()

    def tests_explain_no_failure(self) -> bool:
        """Whether tests have failed, and yet cannot be the whole cause of a failure of the command."""
        return (self._folder / "explains-nothing").exists()

    def reports(self) -> list[Path]:
        """One for each time that the runner was started."""
        return sorted(self._folder.glob("reports/*"))

    def was_bypassed(self) -> bool:
        """Whether a pytest has run without our driver. It still writes a report, but may stop early."""
        return (self._folder / _SPARE).exists()

    def _reach_python(self) -> None:
        self._put_first("PYTHONPATH", folder := str(self._folder))
        # A word may be a shell's script, where the folder would need quotes.
        if shlex.quote(folder) == folder and not _ELSEWHERE.search(" ".join(self.command)):
            ours = f"PYTHONPATH={folder}{os.pathsep}"
            self.command = [_OWN_PYTHONPATH.sub(lambda _: ours, word) for word in self.command]

    def _python(self) -> None:
        self._reach_python()
        self.env["EVIDENCE_PROBE_OPTION"] = shlex.quote(f"--junitxml={self._folder / _SPARE}")
        self._put_first("PYTEST_ADDOPTS", self.env["EVIDENCE_PROBE_OPTION"], " ")

    def _node(self) -> None:
        option = f'--require "{(self._folder / "probe.cjs").as_posix()}"'
        self._put_first("NODE_OPTIONS", option, " ")
        self.env |= {"TURBO_FORCE": "true", "NX_SKIP_NX_CACHE": "true"}  # a cached task starts no runner
        # A script that sets NODE_OPTIONS drops ours. A version manager's `node` could find the stand-in.
        if node := shutil.which("node", path=self.env.get("PATH")):
            asked = subprocess.run([node, "-p", "process.execPath"], capture_output=True, text=True)
            script = f'NODE_OPTIONS={shlex.quote(option)}" $NODE_OPTIONS"'
            restore = f'case "$NODE_OPTIONS" in *{shlex.quote(option)}*) ;; *) export {script} ;; esac'
            self._stand_in("node", [asked.stdout.strip() or node], restore)

    def _shim(self, name: str) -> None:
        shim = [sys.executable, "-IS", str(self._folder / "shim.py")]
        is_first = Path(self.command[0]).stem == name
        if program := shutil.which(self.command[0] if is_first else name, path=self.env.get("PATH")):
            if is_first:
                self.command[:1] = [*shim, program]
            else:
                self._stand_in(name, [*shim, program])

    def _stand_in(self, name: str, words: Sequence[str], first: str = "") -> None:
        (script := self._folder / "bin" / name).parent.mkdir(exist_ok=True)
        script.write_text(f'#!/bin/sh\n{first}\nexec {shlex.join(words)} "$@"\n', "utf-8")
        script.chmod(0o755)
        if str(script.parent) not in self.env.get("PATH", "").split(os.pathsep):
            self._put_first("PATH", str(script.parent))

    def _put_first(self, name: str, value: str, separator: str = os.pathsep) -> None:
        self.env[name] = separator.join(filter(None, (value, self.env.get(name))))


def read(report: Path, top: Path) -> TestReport:
    """One of a probe's reports. Tests are named for their files' paths under `top`."""
    if report.suffix == ".jest":
        return jest.read(files.read_bytes(report, MAX_REPORT), top)
    return cargo.read(report, any_harness=True) if report.suffix == ".cargo" else read_report(report)
