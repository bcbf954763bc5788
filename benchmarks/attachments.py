"""The peak memory of each command that handles one large, synthetic attachment, wherever the ledger lives."""

import json
import os
import re
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from measure import peak_megabytes, show

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.postgres import Server
from support.service import spawn_service

_GOAL = {"type": "goal.created", "run": "r", "data": {"objective": "Keep a large file"}}


def main(quick: bool) -> None:
    with (
        tempfile.TemporaryDirectory(prefix="evidence-ledger-bench-") as name,
        chdir(name),
        Server() as server,
    ):
        folder = Path(name)
        (folder / "goal.json").write_text(json.dumps(_GOAL))
        with (folder / "large").open("w") as file:
            file.writelines(os.urandom(500_000).hex() for _ in range(2 if quick else 200))
        _of_database(folder / "sqlite", folder / "one.db", folder / "two.db")
        show("sqlite: backup", _peak(folder / "two.db", "backup", folder / "copy.db"))
        _of_database(folder / "postgres", server.new_schema(), server.new_schema())
        with spawn_service(folder / "served.db") as (service, url):
            _of_any(folder / "client", url)
            peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{service.pid}/status").read_text())[0]
            show("the service, over all of those", f"{int(peak) / 1024:.0f} MB")


def _of_any(out: Path, ledger: object) -> None:
    for command in (
        ("append", out.parent / "goal.json", "--attach", out.parent / "large"),
        ("show", 1, "large"),
        ("verify",),
        ("export", "--output", f"{out}.jsonl", "--attachments", out),
    ):
        show(f"{out.name}: {command[0]}", _peak(ledger, *command))


def _of_database(out: Path, ledger: object, empty: object) -> None:
    _of_any(out, ledger)
    show(f"{out.name}: restore", _peak(empty, "restore", f"{out}.jsonl", "--attachments", out))
    show(
        f"{out.name}: redact --text",
        _peak(ledger, "redact", "--text", "not there", "--reason", "a benchmark"),
    )


def _peak(ledger: object, *command: object) -> str:
    return f"{peak_megabytes('--ledger', ledger, *command):.0f} MB"
