"""Keeps a SQLite file together with its `-wal` and `-shm` files, and notices when they part.

SQLite relies on POSIX locks, which a process loses all at once when it closes any descriptor of the file,
as `shutil.copy` does. Another process then believes that it is alone, and deletes the WAL. So on Linux we
hold the same bytes with open file description locks, which only their own descriptor can drop. The bytes
are those of https://sqlite.org/walformat.html, and two kinds of our own:

- A *badge* is a byte whose position is a hash of the three files' inodes. Whoever has the ledger open locks
  it in all three. Another badge on any of them means that one was removed or replaced while in use, and
  that to use them together would damage the ledger.
- The *still* byte is held by a reader who cannot join the WAL, and so needs the main file to stay as it is.

Other systems have no such locks. There we only notice: a removed `-wal`, a process that reads its own
ledger's file, and an audit without write access all exit 4.
"""

import errno
import os
import struct
import sys
from contextlib import suppress
from hashlib import blake2b
from typing import NamedTuple

from ..waiting import Blocked

if sys.platform == "linux":
    import fcntl

MAIN, WAL, SHM = "", "-wal", "-shm"
CHANGING = "the ledger's files to stop changing"
Identity = tuple[int, int] | None
"""A file's device and inode, or None where there is no file."""


class Bytes(NamedTuple):
    part: str
    start: int
    length: int = 1


KEEP_WAL = Bytes(MAIN, 0x40000002, 510)
"""SQLite's SHARED lock. While it is held, no connection that closes can checkpoint or delete the WAL."""
KEEP_INDEX = Bytes(SHM, 128)
"""While it is held, no connection that opens takes `-shm` for a leftover, and empties it."""
KEEP_MAIN = Bytes(SHM, 123)
"""WAL_READ_LOCK(0). While it is held, no checkpoint writes to the main file."""
STILL = Bytes(MAIN, 1 << 32)
_BADGES = (1 << 32) + 1
_FLOCK = struct.Struct("hhqqi0q")
_MAX_SPARE = 64
_spare: list[tuple[str, Identity, int]] = []


class LedgerFiles:
    """The files that were at a path when they were opened. Callers take turns, under one lock."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._open = {MAIN: _descriptor(path)}
        self._seen = {MAIN: _identity_of(os.fstat(self._open[MAIN]))}
        self.can_lock = _can_lock(self._open[MAIN])

    @property
    def identity(self) -> Identity:
        return self._seen[MAIN]

    def status(self) -> os.stat_result:
        return os.fstat(self._open[MAIN])

    def uses_wal(self) -> bool:
        """Whether its header says so, and no journal of an unfinished change may yet undo that."""
        os.lseek(self._open[MAIN], 0, os.SEEK_SET)
        header = os.read(self._open[MAIN], 19)
        with suppress(FileNotFoundError), open(self.path + "-journal", "rb") as journal:
            if any(journal.read(1)):
                return False
        return header.startswith(b"SQLite format 3\0") and header[18:] == b"\x02"

    def keep_wal(self) -> None:
        if not self.lock(KEEP_WAL):
            raise Blocked("a process that has the file to itself")

    def add_side_files(self) -> None:
        """Takes in those that exist. Raises Blocked if any is in use beside other files than these."""
        for part in (WAL, SHM):
            self._seen[part] = identity(self.path + part)
            if self.can_lock and self._seen[part]:
                self._open[part] = _descriptor(self.path, part)
                self._seen[part] = _identity_of(os.fstat(self._open[part]))
        badge = _BADGES + int.from_bytes(blake2b(repr(self._seen).encode(), digest_size=7).digest())
        for part in self._open:
            if self.has_side_files():  # first, so that of two who come at once, one sees the other
                self.lock(Bytes(part, badge))
            if self.is_locked(Bytes(part, _BADGES, badge - _BADGES)) or self.is_locked(
                Bytes(part, badge + 1, 0)
            ):
                raise Blocked(
                    "a process that had the ledger open when one of its files was removed or replaced. "
                    "It lets go when it next uses the ledger, or ends"
                )

    def has_side_files(self) -> bool:
        return all(self._seen.values())

    def are_in_place(self, *parts: str) -> bool:
        for part in parts or self._seen:  # noqa: SIM110 (each append asks twice, and this is faster)
            if identity(self.path + part) != self._seen[part]:
                return False
        return True

    def remove_side_files(self) -> None:
        """They would be applied to whatever file now has the ledger's name."""
        if sys.platform == "linux":
            with suppress(OSError):
                # Of several processes, one does it. Another might remove a newcomer's.
                fcntl.flock(self._open[WAL], fcntl.LOCK_EX | fcntl.LOCK_NB)
                for part in (WAL, SHM):
                    if self.are_in_place(part):
                        os.unlink(self.path + part)

    def lock(self, what: Bytes) -> bool:
        """Shared, and without waiting. False if another holds the bytes alone."""
        if sys.platform == "linux" and self.can_lock:
            try:
                _control(self._open[what.part], fcntl.F_OFD_SETLK, fcntl.F_RDLCK, what)
            except BlockingIOError:
                return False
        return True

    def unlock(self, what: Bytes) -> None:
        if sys.platform == "linux" and self.can_lock:
            _control(self._open[what.part], fcntl.F_OFD_SETLK, fcntl.F_UNLCK, what)

    def is_locked(self, what: Bytes) -> bool:
        """By anyone else."""
        if sys.platform == "linux" and self.can_lock:
            return _control(self._open[what.part], fcntl.F_OFD_GETLK, fcntl.F_WRLCK, what) != fcntl.F_UNLCK
        return False

    def close(self) -> None:
        """Closing would drop the locks of this program's own connections, so it waits until none is open."""
        for part, descriptor in self._open.items():
            self.unlock(Bytes(part, 0, 0))
            if part == WAL or sys.platform == "win32":
                os.close(descriptor)
            else:
                _spare.append((self.path, _identity_of(os.fstat(descriptor)), descriptor))
        self._open = {}
        for spare in list(_spare):
            if (len(_spare) > _MAX_SPARE or not _may_be_in_use(*spare[:2])) and spare in _spare:
                _spare.remove(spare)
                os.close(spare[2])

    def forget_parent(self) -> None:
        """In a forked child. Its descriptors share their locks with the parent's, so none is unlocked."""
        while self._open:
            os.close(self._open.popitem()[1])
        self.can_lock = False


def forget_spare() -> None:
    """In a forked child, which has to lock through descriptors of its own."""
    while _spare:
        os.close(_spare.pop()[2])


def identity(path: str) -> Identity:
    try:
        return _identity_of(os.stat(path))
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return None


def size(path: str) -> int:
    try:
        return os.stat(path).st_size
    except FileNotFoundError:
        return 0


def may_write(path: str) -> bool:
    return os.access(path, os.W_OK, effective_ids=os.access in os.supports_effective_ids)


def create_beside(path: str, suffix: str) -> None:
    """With the ledger's own mode, group and owner, as far as we may: whoever can write to it needs these."""
    ledger = os.stat(path)
    with suppress(FileExistsError):
        descriptor = os.open(path + suffix, os.O_WRONLY | os.O_CREAT | os.O_EXCL, ledger.st_mode & 0o666)
        with suppress(OSError):
            os.fchmod(descriptor, ledger.st_mode & 0o666)
            os.fchown(descriptor, -1 if os.geteuid() else ledger.st_uid, ledger.st_gid)
        os.close(descriptor)


def _identity_of(status: os.stat_result) -> Identity:
    return status.st_dev, status.st_ino


def _may_be_in_use(path: str, file: Identity) -> bool:
    return (shm := identity(path + SHM)) is not None and file in (shm, identity(path))


def _descriptor(path: str, part: str = MAIN) -> int:
    wanted = identity(path + part)
    for spare in _spare:
        if spare[1] == wanted:
            _spare.remove(spare)
            return spare[2]
    return os.open(path + part, os.O_RDONLY | getattr(os, "O_BINARY", 0))


def _can_lock(descriptor: int) -> bool:
    if sys.platform != "linux":
        return False
    try:
        _control(descriptor, fcntl.F_OFD_GETLK, fcntl.F_WRLCK, STILL)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
            raise
        return False
    return True


def _control(descriptor: int, command: int, kind: int, what: Bytes) -> int:
    answer = fcntl.fcntl(descriptor, command, _FLOCK.pack(kind, os.SEEK_SET, what.start, what.length, 0))
    return int(_FLOCK.unpack(answer)[0])
