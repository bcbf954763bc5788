"""A large untracked file, such as a dump or a model, is hashed and never copied.

Git would hash it twice more, compress it, and unpack it for every diff. But a diff takes so large a file for
binary, and goes by its id alone. So our scratch store holds a few binary bytes under that id instead.
"""

import json
import os
import stat
import time
import zlib
from contextlib import suppress
from pathlib import Path

from . import git

BINARY_FROM = 8 * 1024 * 1024
_HASHED_FROM = 2 * BINARY_FROM
"""Its blob is still that large if git drops a carriage return from every line."""
STAND_IN = "\0This file is too large to be shown here. If it could be code, read it yourself.\n"
_SETTLED_SECONDS = 2
"""A file system's clock is coarse, so a newer file could change again and keep its times."""


class KnownIds:
    """The blob ids of large files, by what their status was. With a `file`, they outlast the process."""

    def __init__(self, file: Path | None = None) -> None:
        self._file = file

    def of(self, root: Path, path: str, status: os.stat_result) -> str:
        known: dict[str, list[str]] = {}
        with suppress(FileNotFoundError, ValueError):  # two hooks may write it at once
            known = json.loads(self._file.read_bytes()) if self._file else {}
        name, mark = str(root / path), str((status.st_ino, status.st_size, status.st_ctime_ns))
        if (entry := known.get(name)) and entry[0] == mark:
            return entry[1]
        is_settled = status.st_ctime < time.time() - _SETTLED_SECONDS
        blob = git(root, "-c", "core.safecrlf=false", "-c", "core.compression=0", "hash-object", "--", path)
        if self._file and is_settled and os.name == "posix":  # elsewhere, ctime is when a file was made
            kept = {each: it for each, it in known.items() if os.path.exists(each)}
            self._file.write_text(json.dumps(kept | {name: [mark, blob]}))
        return blob


def stand_in(root: Path, untracked: list[str], objects: Path, ids: KnownIds) -> dict[str, tuple[str, str]]:
    """The mode and the blob of each large file. One with a filter is left to git: its blob may be small."""
    large = {}
    for path in untracked:
        with suppress(OSError):  # git deals with a file that is gone, or closed to us
            status = os.lstat(root / path)
            if stat.S_ISREG(status.st_mode) and status.st_size > _HASHED_FROM and can_read(root / path):
                large[path] = status
    if not large:
        return {}
    filters = git(root, "check-attr", "-z", "--stdin", "filter", stdin="\0".join(large)).split("\0")[2::3]
    has_modes = git(root, "config", "--type=bool", "--default=yes", "core.fileMode") == "true"
    found = {}
    for (path, status), filter_ in zip(large.items(), filters, strict=True):
        if filter_ in ("unspecified", "unset"):
            blob = ids.of(root, path, status)
            content = f"{STAND_IN}{blob}\n".encode()
            (objects / blob[:2]).mkdir(exist_ok=True)
            (objects / blob[:2] / blob[2:]).write_bytes(
                zlib.compress(b"blob %d\0%b" % (len(content), content))
            )
            found[path] = ("100755" if has_modes and status.st_mode & stat.S_IXUSR else "100644", blob)
    return found


def can_read(path: Path) -> bool:
    return os.path.islink(path) or (os.path.isfile(path) and os.access(path, os.R_OK))
