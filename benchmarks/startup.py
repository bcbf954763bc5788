"""Whole processes, beside a script that only imports click and orjson and defines one pydantic model."""

import json
import os
import subprocess
import sys
from functools import partial
from itertools import count
from pathlib import Path

import workload
from measure import SCRIPT, interleaved, show

from evidence_ledger import Ledger

_BASELINE = "import click, orjson, pydantic\nclass Event(pydantic.BaseModel):\n    type: str\n    run: str\n"


def processes(folder: Path, rounds: int) -> None:
    path = folder / "startup.db"
    appends, stops = count(), count()
    with Ledger.open(path) as ledger:
        ledger.append_many(workload.run("done"))
        ledger.append_many(event for n in range(rounds + 1) for event in workload.run(f"open-{n}", 0))
        ledger.append_many(event for n in range(rounds + 1) for event in workload.run(f"stopping-{n}", 0))
    environment = {**os.environ, "EVIDENCE_LEDGER": str(path)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def run(*command: str | Path, stdin: object = "", **more: str) -> None:
        content = json.dumps(stdin).encode()
        subprocess.run(command, input=content, env=environment | more, stdout=subprocess.DEVNULL, check=True)

    def append() -> None:
        run(SCRIPT, "append", "-", stdin=next(workload.one_round(f"open-{next(appends)}", 1, last=True)))

    def hook_stop() -> None:
        """It sends the agent back, which it also records."""
        stop = {"session_id": "benchmark", "cwd": str(folder), "stop_hook_active": False}
        run(SCRIPT, "hook", "stop", stdin=stop, EVIDENCE_LEDGER_RUN=f"stopping-{next(stops)}")

    works = {"append": append, "gate": partial(run, SCRIPT, "gate", "--run", "done"), "hook stop": hook_stop}
    interleaved(1, *works.values())  # this writes the bytecode, as an install does
    baseline, *ours = interleaved(rounds, partial(run, sys.executable, "-c", _BASELINE), *works.values())
    for name, taken in zip(works, ours, strict=True):
        show(
            f"Process: {name}",
            f"{taken * 1000:.0f} ms; script {baseline * 1000:.0f} ms; ratio {taken / baseline:.2f}",
        )
