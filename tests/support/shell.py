"""Runs the installed scripts as a user would."""

import io
import json
import os
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from unittest import mock

BIN = Path(sys.executable).parent
_MODULES = {"evidence-ledger": "main", "loop-evidence": "loop_evidence", "shadow-score": "shadow_score"}


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def codes(self):
        return [reason["code"] for reason in self.json["reasons"]]


class Shell:
    """`shell(...)` runs a script's `main` in this process, which is quick. `shell.spawn(...)` starts it."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {}

    def __call__(self, *arguments, stdin=b"", code=0, script="evidence-ledger", cwd=None):
        main = import_module(f"evidence_ledger.cli.{_MODULES[script]}").main
        out, err, given = (io.TextIOWrapper(io.BytesIO(data), "utf-8") for data in (b"", b"", _bytes(stdin)))
        with (
            chdir(cwd or self.folder),
            mock.patch.dict(os.environ, self.env),
            mock.patch.multiple(sys, argv=[script, *map(str, arguments)], stdin=given),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            try:
                main()
            except SystemExit as ended:
                returned = ended.code or 0
        out.flush(), err.flush()
        return _checked(Done(returned, out.buffer.getvalue().decode(), err.buffer.getvalue().decode()), code)

    def spawn(self, *arguments, stdin=b"", code=0, script="evidence-ledger", cwd=None):
        done = subprocess.run(
            [BIN / script, *map(str, arguments)],
            input=_bytes(stdin),
            capture_output=True,
            cwd=cwd or self.folder,
            env=self.environment(),
            timeout=120,
        )
        return _checked(Done(done.returncode, done.stdout.decode(), done.stderr.decode()), code)

    def environment(self):
        return {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", **self.env}


def _bytes(stdin):
    if isinstance(stdin, bytes):
        return stdin
    return (stdin if isinstance(stdin, str) else json.dumps(stdin)).encode()


def _checked(done, code):
    """`code=None` accepts any exit code."""
    assert "Traceback (most recent call last)" not in done.err, done.err
    assert code is None or done.code == code, f"exit {done.code}, not {code}:\n{done.out}\n{done.err}"
    return done
