"""Ends a command together with all that it started, so that nothing goes on writing in its folder."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def end(process: subprocess.Popen[bytes], mark: str | None = None) -> None:
    """Its descendants are found by its process group, if it leads one.

    Where there is a /proc, they are also found by `mark`: a `NAME=VALUE` in this command's environment alone.
    """
    if sys.platform == "win32":  # it has no process groups to signal
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        process.wait()
        return
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
    ended: set[int] = set()
    while mark and (strays := set(_carrying(os.fsencode(mark))) - ended):
        for stray in strays:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(stray, signal.SIGKILL)
        ended |= strays


def _carrying(mark: bytes) -> Iterator[int]:
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if mark in environment.read_bytes().split(b"\0"):
                yield int(environment.parent.name)
