"""Runs checks on the base commit, in a copy that is apart from the user's files."""

import dataclasses
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from ...errors import UsageError
from ...projections.loops.checks.comparison import CheckedTest, SuiteResults
from ...projections.policy.changes import Change
from ...projections.policy.model import PolicyCheck
from ..git import NO_HOOKS, git
from ..runners.probe import named_in
from ..workspace import Workspace, disposable
from . import ignored
from .results import collecting, is_script

_SHOWN_BYTES = 2000
_FOUND_NO_TEST = 5
"""The exit code of pytest and unittest, before a project's first test."""


@dataclass(frozen=True, slots=True)
class BaseRunner:
    """`setup` is a command that installs or builds the project. Each command gets `seconds`."""

    root: Path
    change: Change
    seconds: float
    err: IO[bytes] | None = None
    ledger: Path | None = None
    setup: Sequence[str] = ()

    def results(self, checks: Mapping[str, PolicyCheck]) -> dict[str, SuiteResults]:
        """A test fails on the base only if no ignored file is to blame.

        One that is newer than the change could bring the change's faults with it, and its absence could fail
        a sound test. So where there are such files, a check that fails without them is run again with them.
        """
        if self.change.base is None:
            return dict.fromkeys(checks, SuiteResults())
        lent = ignored.find(self.root, (edit.path for edit in self.change.edits), self.ledger)
        found = self._attempt(checks, lent, lent.older)
        again = {name: checks[name] for name, each in found.items() if not is_green(each)}
        reports = [f"{check.folder or '.'}/{check.report}" for check in checks.values() if check.report]
        own = {path.relative_to(self.root) for pattern in reports for path in self.root.glob(pattern)}
        if again and {*lent.newer} - own:
            second = self._attempt(again, lent, [*lent.older, *lent.newer])
            found |= {name: _agreed(found[name], each) for name, each in second.items()}
        return found if lent.is_whole else {name: doubted(each) for name, each in found.items()}

    def again(self, name: str, check: PolicyCheck) -> SuiteResults:
        """To learn what varies. The change is set up by now, so the base must not be installed over it."""
        return dataclasses.replace(self, setup=()).results({name: check})[name]

    def _attempt(
        self, checks: Mapping[str, PolicyCheck], lent: ignored.IgnoredFiles, files: Sequence[Path]
    ) -> dict[str, SuiteResults]:
        self._say(f"Running {', '.join(checks)} on the base {(self.change.base or '')[:12]}, in a copy.\n")
        try:
            with self._copy() as copy:
                lent.lend(copy.tree, files)
                env = self._environment(copy, lent)
                if self.setup and (code := self._run(copy, self.setup, copy.tree, env)) != 0:
                    return dict.fromkeys(checks, self._unrun(copy, f"its setup {_ended(code)}"))
                return {name: self._check(copy, check, env) for name, check in checks.items()}
        except (UsageError, OSError) as error:
            self._say(f"{error}\n")
            return dict.fromkeys(
                checks, SuiteResults(problem="no copy of it could be made and run", exit_code=1)
            )

    def _check(self, copy: Workspace, check: PolicyCheck, env: Mapping[str, str]) -> SuiteResults:
        if not (copy.tree / (check.folder or "")).is_dir():  # the project is new
            return SuiteResults(exit_code=1)
        words = tuple(self._moved(word, copy.tree) for word in check.run)
        with collecting(
            copy.tree, replace(check, run=words), {**env, **self._poetry(check)}, goes_on=is_script(check)
        ) as run:
            run.probe.lead_imports(self.root.resolve(), copy.tree)
            try:
                code = self._run(copy, run.probe.command, run.folder, run.probe.env)
            except UsageError:
                return SuiteResults(problem="the command could not start there", exit_code=1)
            results = run.results(1 if code is None else code)
            if run.may_have_stopped(results):
                why = "it may have stopped at a failing test"
                results = replace(results, problem=results.problem or why)
        is_one_runner = named_in(check.run) and not any(" " in word for word in check.run)
        has_none = code == _FOUND_NO_TEST and is_one_runner and not results.problem
        if code is None or (code and not results.tests and not has_none):
            return self._unrun(copy, f"it {_ended(code)}, with no test's result")
        return results

    @contextmanager
    def _copy(self) -> Iterator[Workspace]:
        """With a repository of its own, since builds and tests ask git for versions and files."""
        commit = self.change.base or ""
        with disposable(self.root, commit, f"base/{self.root.name}") as copy:
            plainly = (*NO_HOOKS, "-c", "protocol.file.allow=always")
            options = ("--quiet", "--shared", "--no-checkout", "--template=", "--origin=origin")
            git(copy.scratch, *plainly, "clone", *options, str(self.root), ".clone")
            (copy.scratch / ".clone/.git").rename(copy.tree / ".git")
            git(copy.tree, *plainly, "remote", "remove", "origin")
            git(copy.tree, *plainly, "update-ref", "--no-deref", "HEAD", commit)
            git(copy.tree, *plainly, "read-tree", commit)
            yield copy

    def _environment(self, copy: Workspace, lent: ignored.IgnoredFiles) -> dict[str, str]:
        """The user's, but so that no tool installs or builds the base over what the user's folder uses."""
        env = copy.environment(copy.tree)
        for name in ("TMPDIR", "CARGO_TARGET_DIR"):
            env.pop(name, None)
        env = {name: self._moved(value, copy.tree) for name, value in env.items()}
        env |= {name: os.environ[name] for name in ("TMPDIR", "HOME") if name in os.environ}
        env |= {"CARGO_TARGET_DIR": str(copy.tree / "target"), "pnpm_config_verify_deps_before_run": "false"}
        if any(path.name == ".venv" for path in lent.installed) or "UV_PROJECT_ENVIRONMENT" in env:
            env |= {} if self.setup else {"UV_NO_SYNC": "1"}
        return env

    def _poetry(self, check: PolicyCheck) -> dict[str, str]:
        """Poetry finds an environment by the project's path, so it would make an empty one for the copy."""
        if self.setup or Path(check.run[0]).stem != "poetry" or not (poetry := shutil.which(check.run[0])):
            return {}
        folder = self.root / (check.folder or "")
        asked = subprocess.run([poetry, "env", "info", "--path"], cwd=folder, capture_output=True, text=True)
        return {} if asked.returncode else {"VIRTUAL_ENV": asked.stdout.strip()}

    def _moved(self, paths: str, copy: Path) -> str:
        """Each path that lies in the user's folder, as the copy has it."""
        moved = []
        for path in paths.split(os.pathsep):
            is_inside = os.path.isabs(path) and Path(path).is_relative_to(self.root)
            there = copy / Path(path).relative_to(self.root) if is_inside else None
            moved.append(str(there) if there and os.path.lexists(there) else path)
        return os.pathsep.join(moved)

    def _run(self, copy: Workspace, words: Sequence[str], folder: Path, env: Mapping[str, str]) -> int | None:
        with open(copy.scratch / ".output", "wb") as out:
            return copy.run(words, folder, {**env, "PWD": str(folder)}, self.seconds, out, out)

    def _unrun(self, copy: Workspace, why: str) -> SuiteResults:
        with open(copy.scratch / ".output", "rb") as out:
            out.seek(max(0, out.seek(0, os.SEEK_END) - _SHOWN_BYTES))
            self._say(f"On the base, {why}. Its output ends:\n{out.read().decode(errors='replace')}\n")
        return SuiteResults(problem=why, exit_code=1)

    def _say(self, text: str) -> None:
        if self.err:
            self.err.write(text.encode(errors="replace"))
            self.err.flush()


def shell(script: str) -> tuple[str, ...]:
    return ("cmd", "/c", script) if sys.platform == "win32" else ("sh", "-ec", script)


def is_green(results: SuiteResults) -> bool:
    return not (
        results.exit_code or results.problem or any(t.status == "failed" for t in results.tests.values())
    )


def doubted(results: SuiteResults) -> SuiteResults:
    """Its failures excuse none of the change's without a reviewer."""
    return replace(results, tests={name: replace(test, failure=None) for name, test in results.tests.items()})


def _agreed(without: SuiteResults, with_newer: SuiteResults) -> SuiteResults:
    """A failure stands if both runs had it. Any other test that ran has to pass on the change."""
    tests = without.tests | with_newer.tests
    for name, test in tests.items():
        both = (without.tests.get(name), with_newer.tests.get(name))
        if both[0] != both[1]:
            ran = [each for each in both if each and each.status != "skipped"]
            tests[name] = CheckedTest("passed", None, 1, test.file, test.stands_in) if ran else test
    return SuiteResults(tests, without.problem and with_newer.problem, with_newer.exit_code)


def _ended(code: int | None) -> str:
    return "took too long" if code is None else f"ended with exit code {code}"
