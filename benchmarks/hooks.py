"""`hook event` as a process: with nothing to do, and with work on a small ledger and a large one."""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from unittest import mock

import large
import workload
from measure import SCRIPT, interleaved, show

from evidence_ledger import Ledger
from evidence_ledger.observers.git.tree import worktree_revision

_POLICY = '[checks]\ntests = "true"\n'


def main(quick: bool) -> None:
    rounds = 3 if quick else 15
    with tempfile.TemporaryDirectory(prefix="evidence-ledger-bench-") as folder:
        project = _Project(Path(folder))
        _idle(project, rounds)
        _busy(project, rounds, large.ledger(quick), large.size(quick))


class _Project:
    def __init__(self, folder: Path) -> None:
        self.folder, self.root = folder, folder / "project"
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder)}
        self.root.mkdir()
        (self.root / "evidence.toml").write_text(_POLICY)
        for number in range(200):
            (self.root / f"module_{number}.py").write_text(f"answer = {number}\n")
        author = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid")
        for words in (("init", "-q"), ("add", "."), (*author, "commit", "-qm", "Start")):
            self.run("git", *words)

    def run(self, *command: str | Path, stdin: str = "") -> str:
        return subprocess.check_output(command, input=stdin, text=True, cwd=self.root, env=self.environment)

    def hook(self, event: str, session: str, *options: str | Path) -> dict[str, str]:
        sent = {"hook_event_name": event, "session_id": session, "cwd": str(self.root), "prompt": "Fix it"}
        answer = json.loads(self.run(SCRIPT, "hook", "event", *options, stdin=json.dumps(sent)))
        assert "systemMessage" not in answer, answer
        return answer


def _idle(project: _Project, rounds: int) -> None:
    baseline = partial(project.run, sys.executable, "-c", "import click, sqlite3")
    hooks = [partial(project.hook, event, "idle") for event in ("UserPromptSubmit", "Stop")]
    interleaved(1, *hooks)  # this writes the bytecode, as an install does
    in_git: list[float] = []
    base, *taken, _ = interleaved(
        rounds, baseline, *hooks, lambda: in_git.append(_seconds_in_git(project.root))
    )
    for name, seconds in zip(("prompt", "stop"), taken, strict=True):
        figures = f"{seconds * 1000:.0f} ms, {median(in_git) * 1000:.0f} in git; script {base * 1000:.0f} ms"
        show(f"Hook, nothing to do: {name}", f"{figures}; ratio {(seconds - median(in_git)) / base:.2f}")


def _seconds_in_git(root: Path) -> float:
    """The time of the git processes that name the tree."""
    spent, run = [], subprocess.run

    def timed(*arguments: object, **options: object) -> object:
        start = time.perf_counter()
        done = run(*arguments, **options)
        spent.append(time.perf_counter() - start)
        return done

    with mock.patch.object(subprocess, "run", timed):
        worktree_revision(root)
    return sum(spent)


def _busy(project: _Project, rounds: int, large_path: Path, entries: int) -> None:
    turns = count()

    def turn(ledger: Path) -> None:
        """A prompt, an edit, and a stop that opens a run, records the output and sends the agent back."""
        number = next(turns)
        project.hook("UserPromptSubmit", f"session-{number}", "--ledger", ledger)
        (project.root / f"module_{number % 200}.py").write_text(f"answer = -{number}\n")
        assert project.hook("Stop", f"session-{number}", "--ledger", ledger)["decision"] == "block"

    small_path = project.folder / "small.db"
    with Ledger.open(small_path) as ledger:
        ledger.append_many(workload.events(100))
    small, taken = interleaved(rounds, partial(turn, small_path), partial(turn, large_path))
    figures = f"{taken * 1000:.0f} ms; at 100 entries {small * 1000:.0f} ms; ratio {taken / small:.2f}"
    show(f"Hook that blocks, {entries:,} entries", figures)
