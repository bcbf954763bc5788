"""Does a check work here? `init` runs each once, and `doctor` looks for what it needs in order to start."""

import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from ...formats.figures import counted
from ...observers import git
from ...observers.checks import observe
from ...projections.loops.checks.comparison import compare, describe_shifts, failure
from ...projections.policy.model import PolicyCheck
from ...projections.quoting import shortlist
from .. import terminal

_PATIENCE_SECONDS = 60
_BELONGS_IN_GIT = re.compile(
    r"(?:[-.]lock(?:b|\.json|\.yaml)?|\bgo\.sum|\.snap|\.golden)$|(?:^|/)(?:_*snapshots_*|testdata)/"
)
_FIND_MODULE = "import importlib.util, sys; sys.exit(0 if importlib.util.find_spec(sys.argv[1]) else 42)"


class Tryout(NamedTuple):
    result: str
    steps: list[str]
    """What is left for the user to do about it."""
    is_silent: bool
    """It passed, and no runner reported a test."""
    outputs: tuple[str, ...] = ()
    """The files and folders that it made, and wrote again at its next run, such as a report.

    Never a file that was there before, which may be source that it formats, nor a lock file or a snapshot.
    """


def of_checks(root: Path, checks: Mapping[str, PolicyCheck]) -> dict[str, Tryout]:
    """One that writes untracked files is run twice. Ctrl-C ends the trials, and nothing else."""
    trials = {}
    for name, check in checks.items():
        terminal.say(f"Trying `{shlex.join(check.run)}`. To do without, use --no-try.", "dim", err=True)
        first = before = _untracked(root)
        run, after = observe.run(root, check, (None, None)), _untracked(root)
        if after != first and not run.ran.interrupted:  # again, since a lock file is written only once
            before, run, after = after, observe.run(root, check, (None, None)), _untracked(root)
        if run.ran.interrupted:
            break
        written = {path for path, time in after.items() if before.get(path, time) != time}
        made = {path for path in written - first.keys() if not _BELONGS_IN_GIT.search(path)}
        once = (before.keys() & after.keys()) - made
        outputs = tuple(sorted(_by_folder(root, made, {*first, *once})))
        trials[name] = trial = _judged(name, run)._replace(outputs=outputs)
        left = {*written, *(after.keys() - first.keys())}
        folders = tuple(path for path in outputs if path.endswith("/"))
        if litter := sorted(
            _by_folder(root, (it for it in left - made if not it.startswith(folders)), first)
        ):
            trial.steps.append(
                f"The check {name} wrote {shortlist(litter, 5)}. Commit that, or have git ignore it."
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
    failing = describe_shifts(tests, "failing_still").replace("as on the base", "already") if tests else ""
    return Tryout(f"{passed} {took}{f'; {failing}' if failing else ''}", [], False)


def _untracked(root: Path) -> dict[str, int]:
    """Each file, with the time when it was last written."""
    listed = git.untracked(root)
    files = (path for path in listed if "__pycache__" not in path and not path.endswith("/"))
    return {path: (root / path).lstat().st_mtime_ns for path in files}


def _by_folder(root: Path, paths: Iterable[str], earlier: Iterable[str]) -> set[str]:
    """A folder that had no file before, tracked or `earlier`, stands for all that is in it."""
    known = (*earlier, *git.git(root, "ls-files", "-z").split("\0"))
    old = {folder for path in known for folder in _folders(path)}
    return {next((it for it in _folders(path) if it not in old), path) for path in paths}


def _folders(path: str) -> list[str]:
    """The outermost first."""
    return [path[: slash.end()] for slash in re.finditer("/", path)]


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
