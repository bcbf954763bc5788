"""Runs a command as if it had been typed, and notes how it ended."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import IO

from .attached import HeadAndTail
from .processes import handling

_CHUNK = 1 << 16
_TAIL = 8000
_NOT_EXECUTABLE, _NOT_FOUND, _SIGNALLED = 126, 127, 128  # as a shell reports them
_GRACE_STEPS, _GRACE_STEP_SECONDS = 20, 0.025


@dataclass(frozen=True, slots=True)
class CommandResult:
    exit_code: int
    duration_seconds: float
    output_digest: str
    """Of stdout and then stderr, since the order in which two pipes are read is chance."""
    problem: str | None = None
    """Why the command could not be started."""
    tail: str = ""
    """The end of stdout, and then the end of stderr."""
    interrupted: bool = False
    streams: tuple[HeadAndTail, ...] = ()
    """What is kept of stdout and of stderr."""


def run(
    command: Sequence[str],
    out: IO[bytes] | None,
    err: IO[bytes] | None,
    folder: Path | None = None,
    *,
    takes_input: bool = True,
    env: Mapping[str, str] | None = None,
) -> CommandResult:
    """Copies the command's output to `out` and `err` as it comes, in constant memory.

    A command that cannot start, or is interrupted, has failed: an earlier pass must not stand for it.
    """
    started, digest = time.monotonic(), sha256()
    try:
        process = subprocess.Popen(
            startable(command),
            cwd=folder,
            env=env,
            stdin=None if takes_input else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
        )
    except OSError as error:
        code = _NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_EXECUTABLE
        return CommandResult(
            code, 0.0, f"sha256:{digest.hexdigest()}", f"cannot run {command[0]}: {error.strerror}"
        )
    assert process.stdout is not None
    assert process.stderr is not None
    with tempfile.TemporaryFile() as errors, _passing_signals(process) as interruptions:
        relays = _Relay(process.stdout, out, digest.update), _Relay(process.stderr, err, errors.write)
        code = _wait(process)
        seconds = time.monotonic() - started
        for relay in relays:
            relay.finish()
        errors.seek(0)
        while chunk := errors.read(_CHUNK):
            digest.update(chunk)
    if code == 0 and interruptions:  # it caught the signal, but did not run to its end
        code = -interruptions[0]
    tail = "\n".join(relay.ends.last(_TAIL).decode(errors="replace") for relay in relays)
    code = code if code >= 0 else _SIGNALLED - code
    streams = tuple(relay.ends for relay in relays)
    return CommandResult(
        code, round(seconds, 3), f"sha256:{digest.hexdigest()}", None, tail, bool(interruptions), streams
    )


def without_token() -> dict[str, str]:
    """The environment for a policy's commands. They run the judged code, which could record as its judge."""
    return {name: value for name, value in os.environ.items() if name != "EVIDENCE_LEDGER_TOKEN"}


def startable(command: Sequence[str]) -> list[str]:
    """Windows adds only `.exe` to a program's name, where a shell also finds `npm.cmd`."""
    found = shutil.which(command[0]) if sys.platform == "win32" else None
    return [found or command[0], *command[1:]]


def _wait(process: subprocess.Popen[bytes]) -> int:
    """Python runs handlers in the main thread alone, which a signal that lands on a relay does not wake."""
    while True:
        with suppress(subprocess.TimeoutExpired):
            return process.wait(1)


class _Relay:
    """Copies one pipe to a stream, and to `keep`."""

    def __init__(self, pipe: IO[bytes], stream: IO[bytes] | None, keep: Callable[[bytes], object]) -> None:
        self.ends = HeadAndTail()
        self._writing = threading.Lock()
        self._is_wanted = True
        self._thread = threading.Thread(target=self._copy, args=(pipe, stream, keep), daemon=True)
        self._thread.start()

    def finish(self) -> None:
        """Waits for a slow reader of ours, but not for a daemon that the command left holding the pipe."""
        for step in range(1, _GRACE_STEPS + 1):
            self._thread.join(_GRACE_STEP_SECONDS)
            with self._writing:
                self._is_wanted = step < _GRACE_STEPS

    def _copy(self, pipe: IO[bytes], stream: IO[bytes] | None, keep: Callable[[bytes], object]) -> None:
        with pipe:
            while chunk := pipe.read(_CHUNK):
                with self._writing:
                    if not self._is_wanted:
                        return
                    keep(chunk)
                    self.ends.add(chunk)
                    if stream:
                        _forward(chunk, stream)


def _forward(chunk: bytes, stream: IO[bytes]) -> None:
    try:
        stream.write(chunk)
        stream.flush()
    except OSError:  # such as `| head`: the command still runs to its end, and is judged on that
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())


@contextmanager
def _passing_signals(process: subprocess.Popen[bytes]) -> Iterator[list[int]]:
    """Hands a request to stop on to the command, so that we live to record its end."""
    received: list[int] = []

    def hand_on(number: int, _: object) -> None:
        received.append(number)
        if sys.platform != "win32" or number != signal.SIGINT:  # there the console tells the command itself
            process.send_signal(number)

    with handling(hand_on, (signal.SIGINT, signal.SIGTERM)):
        yield received
