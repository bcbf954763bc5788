"""A suite that mirrors the repository, and leans on the tests' own files as they were at the seal."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from ...errors import UsageError
from .. import git
from ..runners import settings
from ..runners.launch import text_of
from ..workspace import disposable
from . import seal as seals
from .control import SUFFIXES
from .languages.source import Sources
from .seal import Seal
from .sides import Sides

SMALL_EDIT = 10
"""So many new lines can be the same in the implementer's tests by chance."""


class Overlay:
    """`base` is the commit that was checked out at the seal, and `copy` holds its files."""

    def __init__(self, root: Path, base: str, copy: Path, seal: Seal) -> None:
        self._root, self.base, self._copy, self._seal = root, base, copy, seal
        self._sides = Sides(copy, seal.hashes)

    @cached_property
    def kept(self) -> Seal:
        """The base's files that take part, besides those that the suite replaces."""
        tops = (self._copy / top for top in self._tops(self._copy))
        files = (file for top in tops for file in (seals.entries(top) if _is_folder(top) else [top]))
        return seals.seal_of(self._copy, files).without(self._seal.hashes)

    @cached_property
    def helpers(self) -> Sources:
        return self.kept.texts(SUFFIXES)

    @cached_property
    def replaced(self) -> Seal:
        """The base's versions of the sealed files."""
        files = (self._copy / path for path in self._seal.hashes)
        return seals.seal_of(self._copy, (file for file in files if file.is_file()))

    @cached_property
    def news(self) -> Seal:
        """The sealed files that the base does not have as they are."""
        return self._seal.without(
            {path for path, _ in self._seal.hashes.items() & self.replaced.hashes.items()}
        )

    def is_within(self, tree: Path) -> bool:
        """Whether a commit has all that is new in the suite, and that is too much to be there by chance."""
        new = (
            set(_lines(self._seal.folder / path)) - set(_lines(self._copy / path))
            for path in self.news.hashes
        )
        is_small = self.news.hashes.keys() <= self.replaced.hashes.keys() and sum(map(len, new)) <= SMALL_EDIT
        return not is_small and seals.is_within(self.news, tree)

    def refuse_mistakes(self) -> None:
        if not self.news.hashes:
            raise UsageError(
                f"the commit {self.base[:12]} has every file of {self._seal.folder} already, so none is "
                "hidden. Check out the commit that the implementer starts from."
            )
        if code := next((path for path in self.news.texts(SUFFIXES) if self._is_code(path)), None):
            raise UsageError(
                f"{code} looks like code under test, and would hide the implementer's version of it. "
                "Take it out of the folder. If it is a helper of the tests, commit it before you seal."
            )

    def in_doubt(self, commit: str) -> list[str]:
        """The commit's edits to files that may be the tests' or the code's."""
        names = ("diff-tree", "-r", "-z", "--name-only", "--no-renames", self.base, commit)
        edited = (
            path for path in git.git(self._root, *names).split("\0")[:-1] if not self._sides.is_of_tests(path)
        )
        return [path for path in edited if self._is_in_doubt(path)]

    def restore(self, tree: Path, more: Iterable[str]) -> None:
        """Gives a commit's copy the base's tests and settings, and its version of the paths in `more`."""
        for path in sorted({*self._tops(self._copy), *self._tops(tree), *more}):
            source, target = self._copy / path, seals.cleared(tree, Path(path))
            if _is_folder(source):
                shutil.copytree(source, target, symlinks=True)
            elif os.path.lexists(source):
                shutil.copy(source, target, follow_symlinks=False)
        for folder in self._sides.around:
            for name in () if self._sides.is_of_tests(str(folder)) else settings.SHARED:
                theirs = text_of(tree / folder / name)
                text = settings.with_test_settings(name, theirs, text_of(self._copy / folder / name))
                if text != theirs:
                    seals.cleared(tree, Path(folder, name)).write_text(text, "utf-8")

    def has(self, path: Path) -> bool:
        return os.path.lexists(self._copy / path)

    def _tops(self, tree: Path) -> Iterator[str]:
        """The outermost files and folders that are the tests'."""
        yield from self._sides.named_settings
        for folder in self._sides.around:
            if not self._sides.is_of_tests(str(folder)) and (tree / folder).is_dir():
                paths = (str(folder / name) for name in os.listdir(tree / folder))
                yield from filter(self._sides.is_of_tests, paths)

    def _is_in_doubt(self, path: str) -> bool:
        if (
            path in self._seal.hashes
        ):  # a copy of the base's file, which its sealer may have taken for a helper
            return path not in self.news.hashes and self._is_code(path)
        return self._sides.may_be_of_tests(path, text_of(self._copy / path))

    def _is_code(self, path: str) -> bool:
        text = text_of(self._seal.folder / path)
        return not (self._sides.is_of_tests(path) or self._sides.may_be_of_tests(path, text))


@contextmanager
def overlay_on(root: Path, base: str, seal: Seal) -> Iterator[Overlay]:
    if not (commit := git.find_commit(root, base)):
        raise UsageError(f"{seal.folder} was sealed on the commit {base[:12]}, which {root} lacks. Fetch it.")
    with disposable(root, commit) as workspace:
        yield Overlay(root, commit, workspace.tree, seal)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _lines(path: Path) -> Iterator[str]:
    return filter(None, map(str.strip, text_of(path).splitlines()))
