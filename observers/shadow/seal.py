"""Hashes a folder of sealed tests, and copies exactly what it hashed.

A file's hash is the SHA-256 of its bytes. A link's is `link:` and the SHA-256 of its target, followed by
a zero byte and the bytes of the file that it leads to, if that lies outside the folder. The folder's is
the SHA-256 of each relative path, a zero byte, its hash and a newline, in the order of the paths' bytes.
So it depends on neither the folder's place, nor the locale, nor the caches that a test run leaves.
"""

import hashlib
import os
import shutil
import stat
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ...errors import UsageError

CACHES = frozenset(
    {
        *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox"),
        *(".coverage", ".cache", ".vite", ".gradle", ".phpunit.cache", ".phpunit.result.cache"),
        *(".git", ".DS_Store", "Thumbs.db"),
    }
)
_CACHE_SUFFIXES = (".pyc", ".pyo")
_LARGEST_SOURCE = 4 * 1024 * 1024


@dataclass(frozen=True, slots=True)
class Seal:
    folder: Path
    hashes: dict[str, str]
    """By relative path, as the file system spells it."""

    @property
    def digest(self) -> str:
        paths = sorted(self.hashes, key=os.fsencode)
        lines = (os.fsencode(path) + f"\0{self.hashes[path]}\n".encode() for path in paths)
        return f"sha256:{hashlib.sha256(b''.join(lines)).hexdigest()}"

    @property
    def files(self) -> dict[str, str]:
        """`hashes`, with paths that JSON can hold."""
        return {os.fsencode(p).decode(errors="backslashreplace"): h for p, h in sorted(self.hashes.items())}

    def texts(self, suffixes: tuple[str, ...] = ("",)) -> dict[str, str]:
        return texts_in(self.folder, (name for name in sorted(self.hashes) if name.endswith(suffixes)))

    def without(self, paths: Collection[str]) -> "Seal":
        return Seal(self.folder, {path: digest for path, digest in self.hashes.items() if path not in paths})

    def unsealed_links(self) -> list[str]:
        """Links to folders elsewhere, whose contents the hash does not cover."""
        paths = (path for path, digest in self.hashes.items() if digest.startswith("link:"))
        return [p for p in paths if (self.folder / p).is_dir() and _leads_out(self.folder, self.folder / p)]


def read_seal(folder: Path) -> Seal:
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Give the folder that holds the sealed tests.")
    folder = folder.resolve()
    try:
        seal = seal_of(folder, entries(folder))
    except OSError as error:
        raise UsageError(f"cannot read {error.filename}: {error.strerror}") from None
    if not seal.hashes:
        raise UsageError(f"{folder} holds no files, so there is nothing to seal")
    return seal


def seal_of(folder: Path, files: Iterable[Path]) -> Seal:
    return Seal(folder, {path.relative_to(folder).as_posix(): _hash(folder, path) for path in files})


def place(seal: Seal, workspace: Path, into: Path) -> None:
    """Copies the sealed files to `into`, under `workspace`, over whatever is there."""
    for relative, digest in seal.hashes.items():
        source, target = seal.folder / relative, cleared(workspace, into / relative)
        if source.is_symlink() and not (source.is_file() and _leads_out(seal.folder, source)):
            target.symlink_to(os.readlink(source))
        else:
            shutil.copy(source, target)
        if _hash(seal.folder, source if source.is_symlink() else target) != digest:
            raise UsageError(f"{source} changed while it was being copied. Try again.")


def is_within(seal: Seal, tree: Path) -> bool:
    """Whether `tree` has a copy of every sealed file, wherever and under whatever name."""
    sizes = {p: (seal.folder / p).lstat().st_size for p, h in seal.hashes.items() if ":" not in h}
    wanted, lengths = {seal.hashes[path] for path, size in sizes.items() if size}, set(sizes.values())
    found = {_hash(tree, p) for p in entries(tree) if not p.is_symlink() and p.stat().st_size in lengths}
    return bool(wanted) and wanted <= found


def texts_in(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """Without the files of installed packages, or very large ones."""
    paths = {name: folder / name for name in names if "node_modules/" not in name}
    return {
        name: path.read_text("utf-8-sig", "replace")
        for name, path in paths.items()
        if path.is_file() and path.stat().st_size <= _LARGEST_SOURCE
    }


def entries(folder: Path) -> Iterator[Path]:
    """Files and links, without caches. A link is never followed."""
    pending = [folder]
    while pending:
        with os.scandir(pending.pop()) as listing:
            for entry in listing:
                if entry.name in CACHES or entry.name.endswith(_CACHE_SUFFIXES):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    pending.append(Path(entry))
                else:
                    yield Path(entry)


def _hash(folder: Path, path: Path) -> str:
    mode = path.lstat().st_mode
    if stat.S_ISLNK(mode):
        digest = hashlib.sha256(os.fsencode(os.readlink(path)))
        if path.is_file() and _leads_out(folder, path):
            digest.update(b"\0" + path.read_bytes())
        return f"link:{digest.hexdigest()}"
    if not stat.S_ISREG(mode):
        raise UsageError(f"{path} is neither a file, a folder nor a link, so it cannot be sealed")
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _leads_out(folder: Path, link: Path) -> bool:
    return not Path(os.path.realpath(link)).is_relative_to(folder)


def cleared(workspace: Path, relative: Path) -> Path:
    """Makes room for a file. A link that the commit put on the way could lead it to the implementer."""
    folder = workspace
    for part in relative.parts[:-1]:
        folder /= part
        if folder.is_symlink() or folder.is_file():
            folder.unlink()
        folder.mkdir(exist_ok=True)
    target = workspace / relative
    if target.is_dir() and not target.is_symlink():
        shutil.rmtree(target)
    target.unlink(missing_ok=True)
    return target
