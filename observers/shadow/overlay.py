"""A suite that mirrors the repository, and leans on the tests' own files as they were at the seal."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path, PurePosixPath

from ...errors import UsageError
from ...projections.quoting import shortlist
from .. import git
from ..runners import settings
from ..runners.launch import text_of
from ..workspace import disposable
from . import seal as seals
from .control import SUFFIXES, Tests
from .helpers import references
from .languages.source import Sources
from .seal import Seal
from .sides import Sides, is_named_as_test, says_tests

_FEW_LINES, _FEW_CHARACTERS = 10, 1000
"""So much that is new can be the same in the implementer's tests by chance."""
_MANIFESTS = (*settings.SHARED, "go.mod", "go.sum")
"""New tests may need a setting or a dependency in one of these."""
_PROSE = (".md", ".rst", ".txt", ".gitignore")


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

    @cached_property
    def hiding(self) -> list[str]:
        """The new and changed sealed files that may be code, and then hide the implementer's version."""
        paths = (path for path in self.news.hashes if PurePosixPath(path).name not in _MANIFESTS)
        return [path for path in paths if not self._is_a_tests_own(path)]

    def is_within(self, tree: Path) -> bool:
        """Whether a commit has all that is new in the suite, and that is too much to be there by chance."""
        new = [
            line
            for path in self.news.hashes
            for line in set(_lines(self._seal.folder / path)) - set(_lines(self._copy / path))
        ]
        is_small = len(new) <= _FEW_LINES and sum(map(len, new)) <= _FEW_CHARACTERS
        return not is_small and seals.is_within(self.news, tree)

    def refuse_mistakes(self) -> None:
        if not self.news.hashes:
            raise UsageError(
                f"the commit {self.base[:12]} has every file of {self._seal.folder} already, so none is "
                "hidden. Check out the commit that the implementer starts from."
            )
        code = (path for path in self.hiding if not self._may_serve_tests(path, self._seal.folder))
        if names := shortlist(sorted(code), 10):
            raise UsageError(
                f"what is not a file of the tests would hide the implementer's version of it: {names}. "
                "Take that out of the folder. Put a test's data among the tests, or in `testdata` beside "
                "them, and commit any other helper before you seal."
            )

    def in_doubt(self, commit: str) -> list[str]:
        """The commit's edits to files that may be the tests' or the code's."""
        names = ("diff-tree", "-r", "-z", "--name-only", "--no-renames", self.base, commit)
        return list(filter(self._is_in_doubt, git.git(self._root, *names).split("\0")[:-1]))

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
        if path in self._seal.hashes:
            return path in self.hiding if path in self.news.hashes else not self._is_a_tests_own(path)
        return not self._sides.is_of_tests(path) and (
            self._may_serve_tests(path, self._copy) or self._serves_only_tests(path)
        )

    def _is_a_tests_own(self, sealed: str) -> bool:
        if self._sides.is_of_tests(sealed) or is_named_as_test(sealed):
            return True
        folders = PurePosixPath(sealed).parent.parts
        return any(map(says_tests, folders)) and bool(Tests({sealed: text_of(self._seal.folder / sealed)}))

    def _may_serve_tests(self, path: str, folder: Path) -> bool:
        """By its name, its place and its text in `folder`."""
        return self._sides.may_be_of_tests(path, text_of(folder / path))

    def _serves_only_tests(self, path: str) -> bool:
        """Whether the sealed tests lean on one of the base's files to judge, and no code refers to it."""
        name = PurePosixPath(path)
        found = self.has(Path(path)) and name.name not in _MANIFESTS
        if not (patterns := references(path, text_of(self._copy / path)) if found else None):
            return False
        tests = (*self._seal.texts(SUFFIXES).values(), *self.helpers.values())
        if not all(any(re.search(each, text) for text in tests) for each in patterns):
            return False
        word = name.parent.name if name.stem == "__init__" else name.stem
        hits = git.git(self._root, "grep", "-lIzF", "-e", word, self.base, "--", searches=True)
        others = {hit.partition(":")[2] for hit in hits.split("\0")[:-1]} - {path}
        return not self._sides.is_under_test(name) and not any(
            re.search(patterns[0], text_of(self._copy / other))
            for other in others
            if not (other.endswith(_PROSE) or self._sides.is_of_tests(other))
            and not self._may_serve_tests(other, self._copy)
        )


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
