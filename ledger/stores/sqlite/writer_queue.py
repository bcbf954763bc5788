"""Makes the processes that write to one SQLite file take turns.

SQLite's busy timeout polls, so under load some writers starve. Here they sleep on a file lock that is
held across the commit, and the kernel frees it if its holder dies. That also keeps our checkpoints
apart from our writers, a race in which some SQLite releases before 3.51.3 are reported to lose commits.

One lock alone is unfair too: whoever releases it can take it again before the waiter wakes. So a writer
first passes a turnstile, and holds that while it waits. The one who just finished cannot get past it.

Windows has no such locks, and writers there wait as SQLite has them.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from weakref import WeakSet

from ..waiting import WRITER, Deadline, lock_at_once
from .side_files import create_beside

if sys.platform != "win32":
    import fcntl

SUFFIXES = ("-turnstile", "-lock")
_queues: "WeakSet[WriterQueue]" = WeakSet()


class WriterQueue:
    """For one thread at a time."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._files: list[int] = []
        self._sleeper: _Sleeper | None = None
        _queues.add(self)

    @contextmanager
    def turn(self, deadline: Deadline) -> Iterator[bool]:
        """Gives whether it had to wait."""
        had_to_wait = sys.platform != "win32" and self._wait(deadline)
        try:
            yield had_to_wait
        finally:
            if self._files:
                fcntl.flock(self._files[1], fcntl.LOCK_UN)

    def close(self) -> None:
        if self._sleeper:
            self._sleeper.close_when_woken(self._files)
            self._files, self._sleeper = [], None
        _close(self._files)

    __del__ = close

    def forget_parent(self) -> None:
        """A lock lasts while any copy of its descriptor is open, so a child would keep a dead parent's."""
        self._sleeper = None
        self.close()

    def _wait(self, deadline: Deadline) -> bool:
        try:
            if not (self._sleeper and self._sleeper.want(True)):
                self._sleeper = None
                turnstile, lock = self._opened()
                if lock_at_once(turnstile) and lock_at_once(lock):
                    fcntl.flock(turnstile, fcntl.LOCK_UN)
                    return False
                self._sleeper = _Sleeper(turnstile, lock)
            deadline.wait(self._sleeper.woken.wait, WRITER)
        except BaseException:
            if not (self._sleeper and self._sleeper.want(False)):
                self.close()  # which drops any lock that was taken
            raise
        sleeper, self._sleeper = self._sleeper, None
        if sleeper.failure:
            self.close()
            raise sleeper.failure
        return True

    def _opened(self) -> list[int]:
        if self._files and not os.fstat(self._files[-1]).st_nlink:  # newer writers queue on its successor
            self.close()
        for suffix in SUFFIXES[len(self._files) :]:
            create_beside(self._path, suffix)
            self._files.append(os.open(self._path + suffix, os.O_RDONLY))
        return self._files


class _Sleeper:
    """`flock` has no timeout, so a thread sleeps in it. The next write takes over one that was given up."""

    def __init__(self, turnstile: int, lock: int) -> None:
        self.woken = threading.Event()
        self.failure: OSError | None = None
        self._mutex = threading.Lock()
        self._is_wanted = True
        self._to_close: list[int] = []
        threading.Thread(target=self._sleep, args=(turnstile, lock), daemon=True).start()

    def want(self, is_wanted: bool) -> bool:
        """False if it is too late to say."""
        with self._mutex:
            self._is_wanted = is_wanted
            return not self.woken.is_set()

    def close_when_woken(self, files: list[int]) -> None:
        with self._mutex:
            self._to_close = files
            if self.woken.is_set():
                _close(files)

    def _sleep(self, turnstile: int, lock: int) -> None:
        try:
            fcntl.flock(turnstile, fcntl.LOCK_EX)
            fcntl.flock(lock, fcntl.LOCK_EX)
        except OSError as error:
            self.failure = error
        with self._mutex:
            with suppress(OSError):
                fcntl.flock(turnstile, fcntl.LOCK_UN)
                if not self._is_wanted:
                    fcntl.flock(lock, fcntl.LOCK_UN)
            _close(self._to_close)
            self.woken.set()


def _close(files: list[int]) -> None:
    while files:
        os.close(files.pop())


def _forget_parent() -> None:
    for queue in list(_queues):
        queue.forget_parent()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget_parent)
