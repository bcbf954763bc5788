"""A process's connections to one SQLite file, which all of its stores share.

SQLite keeps its locks by process, so their fate is decided here, once: when the last store closes, when a
file is removed under them, and when the process forks. A connection must not cross a fork, and a child
that inherits one cannot safely open another: it believes that it holds its parent's locks. So idle
connections are closed before a fork, and opened again when they are next needed.
"""

import os
import sqlite3
import sys
import threading
from contextlib import ExitStack, closing, suppress

from ....errors import Unavailable
from ..waiting import Blocked, Deadline
from . import side_files
from .connection import SqliteConnection
from .side_files import (
    CHANGING,
    KEEP_INDEX,
    KEEP_MAIN,
    KEEP_WAL,
    MAIN,
    SHM,
    STILL,
    WAL,
    Identity,
    LedgerFiles,
)

REMOVED = (
    "was removed, replaced or parted from its -wal file while it was open, as by `git clean` or `git stash`. "
    "No receipt is given. Check that the file there is the one you want, and then open the ledger again."
)
_FORKED = (
    "was in use when this process was forked, so SQLite cannot use it here. "
    'Start workers before they are needed, or with the "spawn" method.'
)
_BRIEFLY = 2  # seconds, for the waits that no caller has asked for

LOCK = threading.Condition()
"""Held for every call on a Pool or on Files. Under it, any wait is brief."""
_pools: dict[str, "Pool"] = {}
_unusable: dict[Identity, str] = {}
_forking: set[int] = set()


class Pool:
    """Get one from `joined`. It has `ended` when its connections are closed."""

    def __init__(self, files: LedgerFiles, first: SqliteConnection) -> None:
        self.files = files
        self.ended = False
        self.lost: str | None = None
        """Why its stores must not go on with whatever is at the path."""
        self._stores = 0
        self._idle = [first]
        self._lent: dict[SqliteConnection, tuple[int, bool]] = {}  # to which thread, and whether for writing
        self._keeping_main: set[SqliteConnection] = set()
        self._is_parted = False
        self._keeps_still = files.is_locked(STILL)  # no such reader can come once the side files exist

    def is_sound(self) -> bool:
        """Whether its files are still those at the path. If not, it ends as soon as it can."""
        if not (self.ended or self._is_parted or self.files.are_in_place()):
            self._is_parted = True
            self._end_if_due()
        return not (self.ended or self._is_parted)

    def lend(self, *, writing: bool) -> SqliteConnection:
        thread = threading.get_ident()
        if _forking and thread not in _borrowers():
            raise Blocked("a fork")
        connection = self._idle.pop() if self._idle else _connect(self.files)
        self._lent[connection] = thread, writing
        self._keeps_still = self._keeps_still and self.files.is_locked(STILL)
        if self._keeps_still or not writing:
            self._keeping_main.add(connection)
            self.files.lock(KEEP_MAIN)  # if a checkpoint has it, SQLite's own lock has to do
        return connection

    def take_back(self, connection: SqliteConnection) -> None:
        with LOCK:
            if self.ended:  # this is a forked child, and the connection its parent's
                return
            del self._lent[connection]
            try:
                connection.end()
                self._idle.append(connection)
            except sqlite3.Error:
                connection.close()
            if self._keeping_main == {connection}:
                self.files.unlock(KEEP_MAIN)
            self._keeping_main.discard(connection)
            self._end_if_due()
            if _forking:
                LOCK.notify_all()

    def leave(self) -> None:
        with LOCK:
            self._stores -= 1
            self._end_if_due()

    def _end_if_due(self) -> None:
        if self._is_parted or not self._stores:
            self._end_if_idle()

    def _end_if_idle(self) -> None:
        if self.ended or self._lent:
            return
        self.ended = True
        del _pools[self.files.path]
        try:
            if not self.files.are_in_place():
                self._salvage()
            else:
                self.files.unlock(KEEP_WAL)  # so that the last to close moves the WAL into the file
            while self._idle:
                self._idle.pop().close()
        finally:
            self.files.close()

    def _salvage(self) -> None:
        """Saves what only our WAL holds. KEEP_WAL stays, or closing would delete a WAL that is not ours."""
        files = self.files
        if not files.are_in_place(MAIN):  # SQLite closes such a file without touching anything
            self.lost = REMOVED
            if files.can_lock:
                if files.status().st_nlink:  # it was renamed, and left its WAL behind
                    self._checkpoint()
                files.remove_side_files()
        elif not files.can_lock:
            self._abandon(REMOVED.replace("open the ledger", "start this program"))
        else:
            # Another program, which knows no badges, may have begun on new side files.
            gone = [part for part in (WAL, SHM) if not files.are_in_place(part)]
            is_saved = not any(side_files.size(files.path + part) for part in gone) and self._checkpoint()
            if WAL in gone and not is_saved:
                self.lost = REMOVED

    def _checkpoint(self) -> bool:
        """It outwaits another process's checkpoint, which a kill could leave half done."""

        def attempt() -> None:
            busy, written, moved = self._idle[0].execute("PRAGMA wal_checkpoint").fetchone()
            if busy or written != moved:
                raise Blocked("a reader")

        with suppress(sqlite3.Error, IndexError, Unavailable):
            Deadline(_BRIEFLY, self.files.path).retry(attempt)
            return True
        return False

    def _abandon(self, why: str) -> None:
        """To close these connections might damage the ledger, so not even Python's exit may do it."""
        import ctypes

        ctypes.pythonapi.Py_IncRef(ctypes.py_object([*self._idle, *self._lent]))
        self._idle, self.lost = [], why
        _unusable[self.files.identity] = why

    def _forget_parent(self) -> None:
        """In a forked child. Reads that the forking thread had begun can be closed, under a lock of ours."""
        self.ended = True
        self.files.forget_parent()
        only_reads = set(self._lent.values()) == {(threading.get_ident(), False)}
        with suppress(OSError, Unavailable), closing(LedgerFiles(self.files.path)) as files:
            if only_reads and files.identity == self.files.identity and files.can_lock:
                Deadline(_BRIEFLY, files.path).retry(files.keep_wal)  # the parent may be closing it
                for connection in (*self._idle, *self._lent):
                    connection.end()
                    connection.close()
                return
        self._abandon(_FORKED)


def joined(path: str, location: str) -> Pool | None:
    """The pool of the file at `path`, which the caller has to `leave`. None unless the file uses a WAL."""
    pool = _pools.get(path)
    if pool and not pool.is_sound() and not pool.ended:
        raise Blocked("a read or write in this process, begun before a file of the ledger was removed")
    if pool := _pools.get(path) or _opened(path, location):
        _pools[path] = pool
        pool._stores += 1
    return pool


def _opened(path: str, location: str) -> Pool | None:
    if why := _unusable.get(side_files.identity(path)):
        raise Unavailable(f"{location} {why}")
    with ExitStack() as undo:
        files = LedgerFiles(path)
        undo.callback(files.close)
        if not files.uses_wal():
            return None
        files.keep_wal()
        if files.can_lock:  # they are opened before SQLite opens them, or it might have others than we
            for part in (WAL, SHM):
                side_files.create_beside(path, part)
            files.add_side_files()
            if not files.has_side_files():
                raise Blocked(CHANGING)
        first = _connect(files)
        undo.callback(first.close)
        if not files.can_lock:
            files.add_side_files()
        elif side_files.may_write(path + SHM):
            files.lock(KEEP_INDEX)  # only now: SQLite first had to see whether it was a leftover
        pool = Pool(files, first)
        undo.pop_all()
        return pool


def _connect(files: LedgerFiles) -> SqliteConnection:
    """A connection to these very files. If they changed meanwhile, whatever it found means nothing."""
    with ExitStack() as undo:
        try:
            connection = SqliteConnection(files.path, "mode=rw")
            undo.callback(connection.close)
            if files.are_in_place():  # on another main file, KEEP_WAL would not make it safe to close
                connection.make_durable()
        finally:
            if not files.are_in_place():
                raise Blocked(CHANGING)
        undo.pop_all()
        return connection


def _borrowers() -> set[int]:
    return {thread for pool in _pools.values() for thread, _ in pool._lent.values()}


def _before_fork() -> None:
    LOCK.acquire()
    _forking.add(thread := threading.get_ident())
    LOCK.wait_for(lambda: _borrowers() <= {thread}, _BRIEFLY)
    for pool in list(_pools.values()):
        pool._end_if_idle()


def _after_fork() -> None:
    _forking.discard(threading.get_ident())
    LOCK.release()


def _in_child() -> None:
    side_files.forget_spare()
    while _pools:
        _pools.popitem()[1]._forget_parent()
    _forking.clear()
    LOCK.release()


if sys.platform != "win32":
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_in_child)
