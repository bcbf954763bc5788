"""`attest` and `push` on a large ledger beside a small one, and the gate on a full remote beside a new one.

All data is synthetic. Each command is timed as a process, with a local bare repository as the remote.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from hashlib import sha256
from itertools import count
from pathlib import Path

import large
import workload
from measure import SCRIPT, interleaved, show

from evidence_ledger import Ledger, generate_key
from evidence_ledger.ledger.audit.sign import signer_in
from evidence_ledger.observers.git.refs import FiledRef
from evidence_ledger.projections.policy.changes import Change

_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    **{f"GIT_{role}_NAME": "Benchmark" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "benchmark@example.invalid" for role in ("AUTHOR", "COMMITTER")},
}
_FEW = 10


def main(quick: bool = False) -> None:
    attestations, between, rounds = (100, 100, 2) if quick else (10_000, 10_000, 5)
    with tempfile.TemporaryDirectory() as folder:
        small = _Project(Path(folder, "small"), Path(folder, "small.db"), 0)
        full = _Project(Path(folder, "full"), large.ledger(quick), between)
        for name in ("attest", "push"):
            times = interleaved(rounds, getattr(small, name), getattr(full, name))
            _show(f"{name}, {large.size(quick):,} entries", times, "on a new ledger")
        for project, total in ((small, _FEW), (full, attestations)):
            project.fill_remote(total)
        for state in ("loose", "packed"):
            times = interleaved(rounds, small.gate, full.gate)
            _show(f"gate, {attestations:,} attestations, {state}", times, f"with {_FEW}")
            for project in (small, full):
                _git(project.remote, "pack-refs", "--all")


class _Project:
    """A clone with one reviewed change, whose run has other entries `between` its start and its output."""

    def __init__(self, folder: Path, ledger_path: Path, between: int) -> None:
        self.remote, self._clone, self._key = folder / "remote.git", folder / "clone", folder / "key"
        self._ledger, self._numbers = ledger_path, count()
        folder.mkdir()
        _git(folder, "init", "--bare", "-b", "main", self.remote)
        _git(folder, "init", "-b", "main", self._clone)
        _git(self._clone, "remote", "add", "origin", self.remote)
        key = generate_key("example.com/benchmark", self._key)
        self._commit("evidence.toml", f'checks.tests = "true"\ntrust.signers = ["{key}"]\n')
        _git(self._clone, "push", "origin", "main")
        _git(self._clone, "switch", "-c", "work")
        self._commit("app.py", "answer = 42\n")
        with Ledger.open(self._ledger) as ledger:
            here = {"run": "work", "repo": self._clone}
            ledger.start_loop("Answer the question", **here)
            ledger.append_many(workload.events(between, "between"))
            ledger.record_output({"summary": "Answered", "artifacts": ["app.py"]}, actor="coder", **here)
            ledger.run_checks(**here)
            review = {"findings": {}, "checks": [{"name": "read it", "result": "pass"}]}
            ledger.record_evaluation(review, actor="critic", **here)
            ledger.route("complete", acceptance=["It answers"], **here)
        self.gate = partial(self._run, "gate", "--base=origin/main", "--remote=origin", "--run-checks")

    def attest(self) -> None:
        output = self._key.with_name(f"attestation-{next(self._numbers)}")
        self._run("attest", "--run", "work", "--key", self._key, "--output", output)

    def push(self) -> None:
        """To a remote that lacks it, so that each try does the whole work."""
        for ref in (self.remote / "refs/evidence").glob("*"):
            ref.unlink()
        self._run("push", "--key", self._key)

    def fill_remote(self, total: int) -> None:
        """The others are filed as real ones are, each with a commit and a file of its own."""
        text = _git(self.remote, "show", f"{_git(self.remote, 'rev-parse', '--glob=refs/evidence')}:evidence")
        marks, script = self.remote / "marks", []
        for number in range(1, total):
            content = f"{text}{number}\n"
            script.append(
                f"reset refs/filler\ncommit refs/filler\nmark :{number}\ncommitter b <> 0 +0000\ndata 0\n"
                f"M 100644 inline evidence\ndata {len(content.encode())}\n{content}\n"
            )
        _git(self.remote, "fast-import", f"--export-marks={marks}", stdin="".join(script))
        signer, updates = signer_in(self._key), []
        for commit in marks.read_text().split()[1::2]:
            filed = FiledRef.signed(
                Change(commit, commit, sha256(commit.encode()).hexdigest()), "", commit, signer
            )
            updates.append(f"create {filed.ref} {commit}\n")
        _git(self.remote, "update-ref", "--stdin", stdin="".join(updates))

    def _commit(self, name: str, text: str) -> None:
        (self._clone / name).write_text(text)
        _git(self._clone, "add", name)
        _git(self._clone, "commit", "-m", name)

    def _run(self, *arguments: object) -> None:
        command = [SCRIPT, "--ledger", self._ledger, *arguments]
        subprocess.run([*map(str, command)], cwd=self._clone, stdout=subprocess.DEVNULL, check=True)


def _git(folder: Path, *arguments: object, stdin: str = "") -> str:
    command, env = ["git", *map(str, arguments)], os.environ | _ENVIRONMENT
    done = subprocess.run(command, cwd=folder, env=env, input=stdin.encode(), capture_output=True, check=True)
    return done.stdout.decode().strip()


def _show(measure: str, times: list[float], yardstick: str) -> None:
    small, full = times
    show(measure, f"{full * 1000:.0f} ms; {small * 1000:.0f} ms {yardstick}; ratio {full / small:.2f}")


if __name__ == "__main__":
    main("--quick" in sys.argv)
