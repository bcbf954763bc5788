"""`hook event` as a process: with nothing to do, and with work, beside a large ledger or file."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from unittest import mock

import large
import workload
from measure import SCRIPT, interleaved, seconds, show

from evidence_ledger import Ledger
from evidence_ledger.observers.git.tree import worktree_revision

_POLICY = '[checks]\ntests = "true"\n'


def main(quick: bool) -> None:
    rounds = 3 if quick else 15
    with tempfile.TemporaryDirectory(prefix="evidence-ledger-bench-") as folder:
        project = _Project(Path(folder))
        _idle(project, rounds)
        _busy(project, rounds, large.ledger(quick), large.size(quick))
        _large_file(project, rounds)
        _abandoned(project, rounds, 100 if quick else 1000)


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
    for name, spent in zip(("prompt", "stop"), taken, strict=True):
        figures = f"{spent * 1000:.0f} ms, {median(in_git) * 1000:.0f} in git; script {base * 1000:.0f} ms"
        show(f"Hook, nothing to do: {name}", f"{figures}; ratio {(spent - median(in_git)) / base:.2f}")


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


def _blocked_stop(project: _Project, ledger: Path, write: Callable[[], object] = lambda: None) -> float:
    """The seconds of a stop that opens a run, records the output and sends the agent back."""
    session = os.urandom(6).hex()
    project.hook("UserPromptSubmit", session, "--ledger", ledger)
    (project.root / "module_0.py").write_text(f"answer = '{session}'\n")
    write()
    start = time.perf_counter()
    assert project.hook("Stop", session, "--ledger", ledger)["decision"] == "block"
    return time.perf_counter() - start


def _large_file(project: _Project, rounds: int) -> None:
    """The file is new in each turn, so no stop finds its hash from before."""
    ledger, dump, content = project.folder / "files.db", project.root / "dump.bin", os.urandom(100_000_000)
    samples = []
    for _ in range(rounds):
        plain = _blocked_stop(project, ledger)
        taken = _blocked_stop(project, ledger, partial(dump.write_bytes, content))
        samples.append((plain, taken, seconds(project.run, "git", "hash-object", dump)))
        dump.unlink()
    plain, taken, hashing = map(median, zip(*samples, strict=True))
    figures = f"{taken * 1000:.0f} ms; without it {plain * 1000:.0f} ms; hash-object {hashing * 1000:.0f} ms"
    show("Stop, 100 MB untracked file", f"{figures}; adds {(taken - plain) / hashing:.2f} of that")


def _abandoned(project: _Project, rounds: int, runs: int) -> None:
    """Each had an edit of the same file in this worktree, and a blocking finding on it."""
    project.run("git", "checkout", "--", ".")
    one, many = project.folder / "one.db", project.folder / "many.db"
    with Ledger.open(one) as ledger, mock.patch.dict(os.environ, project.environment):
        place = {"run": "abandoned", "repo": project.root}
        ledger.start_loop("Fix it", **place)
        (project.root / "module_0.py").write_text("answer = 'faulty'\n")
        ledger.record_output({"summary": "Done", "artifacts": ["module_0.py"]}, actor="generator", **place)
        ledger.record_evaluation({"findings": {"blocking": ["It leaks"]}}, actor="evaluator", **place)
        ledger.route("blocked", abandon=True, **place)
        story = [(entry, json.loads(entry.data)) for entry in ledger.log()]
    with Ledger.open(many) as ledger:
        ledger.append_many(
            {
                "type": entry.type,
                "run": f"abandoned-{number}",
                "data": {key: value for key, value in data.items() if key != "_resolved"},
                **({"actor": {"id": entry.actor_id}} if entry.actor_id else {}),
            }
            for number in range(runs)
            for entry, data in story
        )
    samples = [(_blocked_stop(project, one), _blocked_stop(project, many)) for _ in range(rounds)]
    few, taken = map(median, zip(*samples, strict=True))
    figures = f"{taken * 1000:.0f} ms; with one {few * 1000:.0f} ms; ratio {taken / few:.2f}"
    show(f"Stop, {runs:,} abandoned runs", figures)
