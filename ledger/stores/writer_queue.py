"""Makes the writers of one SQLite file take turns.

SQLite's busy timeout polls, so under load some writers starve. Here they sleep on a file lock that is
held across the commit, and the kernel frees it if its holder dies. That also keeps our checkpoints
apart from our writers, a race in which some SQLite releases before 3.51.3 are reported to lose commits.

One lock alone is unfair too: whoever releases it can take it again before the waiter wakes. So a writer
first passes a turnstile, and holds that while it waits. The one who just finished cannot get past it.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

if sys.platform != "win32":
    import fcntl

SUFFIXES = ("-turnstile", "-lock")


class WriterQueue:
    def __init__(self, path: str) -> None:
        self._path = path
        self._threads = threading.Lock()
        self._files: list[int] = []

    def __enter__(self) -> None:
        self._threads.acquire()
        try:
            self._wait_for_turn()
        except BaseException:
            self.close()  # which drops any lock that was taken
            self._threads.release()
            raise

    def __exit__(self, *_: object) -> None:
        try:
            self._end_turn()
        finally:
            self._threads.release()

    def close(self) -> None:
        while self._files:
            os.close(self._files.pop())

    if sys.platform == "win32":  # there is no flock: writers fall back on SQLite's own waiting

        def _wait_for_turn(self) -> None: ...

        def _end_turn(self) -> None: ...

    else:

        def _wait_for_turn(self) -> None:
            for suffix in SUFFIXES[len(self._files) :]:
                self._files.append(os.open(self._path + suffix, os.O_RDONLY | os.O_CREAT, 0o666))
            turnstile, lock = self._files
            fcntl.flock(turnstile, fcntl.LOCK_EX)
            fcntl.flock(lock, fcntl.LOCK_EX)
            fcntl.flock(turnstile, fcntl.LOCK_UN)

        def _end_turn(self) -> None:
            fcntl.flock(self._files[1], fcntl.LOCK_UN)


@contextmanager
def exclusively(path: str | os.PathLike[str]) -> Iterator[None]:
    """Locks a file that exists, against others who lock it."""
    with open(path, "rb") as file:
        if sys.platform != "win32":
            fcntl.flock(file, fcntl.LOCK_EX)
        yield
