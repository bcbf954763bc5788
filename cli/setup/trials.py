"""Does a check work here? `init` runs each once, and `doctor` looks for what it needs in order to start."""

import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ...formats.figures import counted
from ...observers import git
from ...observers.checks import observe
from ...projections.loops.checks.comparison import compare, failure, told
from ...projections.policy.model import PolicyCheck
from ...projections.quoting import shortlist
from .. import terminal

_PATIENCE_SECONDS = 60
_FIND_MODULE = "import importlib.util, sys; sys.exit(0 if importlib.util.find_spec(sys.argv[1]) else 42)"


class Tryout(NamedTuple):
    result: str
    steps: list[str]
    """What is left for the user to do about it."""
    is_silent: bool
    """It passed, and no runner reported a test."""


def of_checks(root: Path, checks: Mapping[str, PolicyCheck]) -> dict[str, Tryout]:
    """Ctrl-C ends the trials, and nothing else."""
    trials = {}
    for name, check in checks.items():
        terminal.say(f"Trying `{shlex.join(check.run)}`. To do without, use --no-try.", "dim", err=True)
        before = _untracked(root)
        run = observe.run(root, check, (None, None))
        if run.ran.interrupted:
            break
        trials[name] = trial = _judged(name, run)
        if litter := sorted(_untracked(root) - before):
            trial.steps.append(
                f"The check {name} writes {shortlist(litter, 5)}. Commit that, or have git ignore it."
            )
    return trials


def _judged(name: str, run: observe.ObservedCheck) -> Tryout:
    ran, results = run.ran, run.results
    took = f"in {ran.duration_seconds:.1f} s"
    if not ran.exit_code and results and not results.tests:
        step = f"The check {name} reported no test. If it has tests, give it a `report` in evidence.toml."
        return Tryout(f"exited with 0 {took}, and no test was reported", [step], True)
    tests = compare(results, results) if results else None
    if failed := ran.problem or failure(ran.exit_code, tests):
        last = "" if ran.problem else " ".join(ran.tail.strip().splitlines()[-3:])[-300:]
        step = (
            f"The check {name} would stop every change. Install what it needs, or mend it in evidence.toml."
        )
        return Tryout(f"{failed}. {last}".strip(), [step], False)
    passed = f"{counted(tests.passed, 'test')} passed" if tests else "passed"
    failing = told(tests, "failing_still").replace("as on the base", "already") if tests else ""
    return Tryout(f"{passed} {took}{f'; {failing}' if failing else ''}", [], False)


def _untracked(root: Path) -> set[str]:
    listed = git.git(
        root, "ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory"
    )
    return {path for path in listed.split("\0")[:-1] if "__pycache__" not in path}


def lack(root: Path, check: PolicyCheck) -> str | None:
    """What the check needs, and does not have. No test is run."""
    folder, program = root / (check.folder or ""), check.run[0]
    if not folder.is_dir():
        return f"the folder {check.folder}, which is not there"
    if not shutil.which(folder / program if "/" in program else program):
        return f"{program}, which is not {'there' if '/' in program else 'on this PATH'}"
    if check.runner in ("jest", "vitest", "mocha") and not shutil.which(check.runner):
        installs = (up / name for up in (folder, *folder.parents) for name in ("node_modules", ".pnp.cjs"))
        if not any(map(Path.exists, installs)):
            return f"{check.runner}, and no node_modules is installed"
    at = check.run.index("-m") if "-m" in check.run[1:-1] else 0
    if at and re.fullmatch(r"python[\d.]*(?:\.exe)?", Path(check.run[at - 1]).name):
        module = check.run[at + 1].partition(".")[0]
        ask = [*check.run[:at], "-c", _FIND_MODULE, module]
        try:
            code = subprocess.run(
                ask, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE_SECONDS
            ).returncode
        except subprocess.TimeoutExpired:
            return None
        python = shlex.join(check.run[:at])
        return (
            None
            if not code
            else f"{module}, which {python} does not have"
            if code == 42
            else f"`{python}`, which fails"
        )
    return None
