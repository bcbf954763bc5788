"""Gives a copy of the base what git ignores in the user's folder, since its tests may need that too.

Installed dependencies are linked, caches are left out, and the rest is copied, so that no test can alter it.
A file that is newer than the change's edits may have been built from them, and is held back at first.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..git import ignored, is_checkout
from ..git.tree import ledger_files
from ..runners import packages

MAX_FILES, MAX_BYTES = 20_000, 512 * 1024 * 1024
_ENVIRONMENTS = ("pyvenv.cfg", "conda-meta")


@dataclass(slots=True)
class IgnoredFiles:
    """Each is a path from `root`."""

    root: Path
    installed: list[Path] = field(default_factory=list)
    older: list[Path] = field(default_factory=list)
    newer: list[Path] = field(default_factory=list)
    is_whole: bool = True
    """False if some were too many or too large to copy."""

    def lend(self, copy: Path, files: Iterable[Path]) -> None:
        """Never in the place of one of the base's own files, nor through one of its links."""
        for path in (*self.installed, *files):
            source, target = self.root / path, copy / path
            if os.path.lexists(target) or not _has_room(copy, target):
                continue
            target.parent.mkdir(parents=True, exist_ok=True)
            if path.name == packages.MODULES and source.is_dir():
                packages.link(source.resolve(), target, self.root, copy, with_scripts=True)
            elif path in self.installed or source.is_symlink():
                real = Path(os.path.realpath(source))
                is_own = real.is_relative_to(self.root) and path not in self.installed
                target.symlink_to(copy / real.relative_to(self.root) if is_own else real)
            elif source.is_file():
                shutil.copy2(source, target)
        if outer := next(
            (each for up in self.root.parents if (each := up / packages.MODULES).is_dir()), None
        ):
            (copy.parent / packages.MODULES).symlink_to(outer)


def find(root: Path, edited: Iterable[str], ledger: Path | None) -> IgnoredFiles:
    """`edited` are the change's files."""
    began = min((_last_written(root / path) for path in edited), default=float("inf"))
    ours, found, room = set(ledger_files(root, ledger)), IgnoredFiles(root), MAX_BYTES
    seen: set[Path] = set()
    for entry in (root / name for name in ignored(root) if name not in ours):
        # A folder with a `.gitignore` of its own, as an environment has, is listed by its contents.
        around = [up for up in entry.parents if root in up.parents and (_is_installed(up) or _is_cache(up))]
        for path in _walk(around[-1] if around else entry, seen):
            if _is_installed(path):
                found.installed.append(path.relative_to(root))
            elif (status := path.lstat()).st_size > room or len(found.older) + len(found.newer) >= MAX_FILES:
                found.is_whole = False
                break
            else:
                room -= status.st_size
                (found.older if status.st_mtime < began else found.newer).append(path.relative_to(root))
    return found


def _walk(path: Path, seen: set[Path]) -> Iterator[Path]:
    if path in seen:  # git lists a folder that holds only ignored files, and those files too
        return
    seen.add(path)
    if _is_installed(path) or path.is_symlink() or path.is_file():
        yield path
    elif path.is_dir() and os.access(path, os.R_OK | os.X_OK) and not (_is_cache(path) or is_checkout(path)):
        for inner in sorted(path.iterdir()):
            yield from _walk(inner, seen)


def _is_cache(folder: Path) -> bool:
    return folder.name == "__pycache__" or (folder / "CACHEDIR.TAG").exists()


def _is_installed(path: Path) -> bool:
    return path.name == packages.MODULES or any(os.path.exists(path / mark) for mark in _ENVIRONMENTS)


def _has_room(copy: Path, target: Path) -> bool:
    nearest = next(folder for folder in target.parents if os.path.lexists(folder))
    return nearest.is_dir() and nearest.resolve().is_relative_to(copy)


def _last_written(path: Path) -> float:
    """A deleted file's time is its folder's."""
    return next(each for each in (path, *path.parents) if os.path.lexists(each)).lstat().st_mtime
