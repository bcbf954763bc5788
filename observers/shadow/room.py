"""Makes room for a suite in a commit's copy, so that none of the commit's files passes for the suite's."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from ..runners.launch import Runner
from .languages import go
from .languages.source import Sources
from .seal import Seal
from .sides import says_tests

_SAYS_SEALED = re.compile("(?i)(?<![a-z])(?:sealed|hidden)")
_SAYS_ONLY_SEALED = re.compile(
    r"(?i)[._]*(?:tests?[-_.]?)?(?:sealed|hidden)(?:[-_.]?(?:test|suite|spec)s?)?_*"
)
_IMPORTED = re.compile(r"^\s*(?:from|import) (\w+)", re.MULTILINE)


def make_room(
    seal: Seal, sources: Sources, tree: Path, runner: Runner | None, asked: Path | None
) -> tuple[Path, bool]:
    """Where the suite goes, and whether any of the commit's files had to leave.

    A folder is the suite's alone if it is named for sealed tests, or else for the suite. But a user's own
    command may need the commit's files there: fixtures and scripts in `tests`, or the code in its package.
    """
    usual = Path(seal.folder.name)
    home = None if asked else go.home(sources, tree, usual)
    into = asked or (home if home and runner else usual)
    imported = _imported(sources)
    inner = {into / folder for path in seal.hashes for folder in Path(path).parents}
    leaving = [tree / folder for folder in inner if _SAYS_SEALED.search(folder.name)]
    leaving += [tree / folder for folder in into.parents if _SAYS_ONLY_SEALED.fullmatch(folder.name)]
    is_needed = not runner and (says_tests(usual.name) or usual.name in imported)
    if not (asked or into == home or is_needed):
        leaving.append(tree / into)
    for folder in inner:
        leaving += [
            path for glob in (runner.intruders if runner else ()) for path in (tree / folder).glob(glob)
        ]
        leaving += _stand_ins(tree, tree / folder, imported)
    return into, _removed(tree, leaving)


def remove_stand_ins(seal: Seal, sources: Sources, tree: Path, is_old: Callable[[Path], bool]) -> None:
    """For an overlay, whose folders are shared with the commit. What its base had there stays."""
    imported, folders = _imported(sources), {tree / Path(path).parent for path in seal.hashes}
    found = (path for folder in folders for path in _stand_ins(tree, folder, imported))
    _removed(tree, [path for path in found if not is_old(path.relative_to(tree))])


def _imported(sources: Sources) -> set[str]:
    return {name for path in sources if path.endswith(".py") for name in _IMPORTED.findall(sources[path])}


def _removed(tree: Path, leaving: list[Path]) -> bool:
    leaving = [path for path in leaving if os.path.lexists(path)]
    for path in leaving:
        if Path(os.path.realpath(path.parent)).is_relative_to(tree):
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
    return bool(leaving)


def _stand_ins(tree: Path, folder: Path, imported: set[str]) -> Iterator[Path]:
    """Python looks beside a test first, so a module there would be tested in place of the project's."""
    tops = (tree, tree / "src")
    if folder in tops or (folder / "__init__.py").exists():
        return
    for name in imported:
        forms = (f"{name}.py", f"{name}/__init__.py")
        if any((top / form).is_file() for top in tops for form in forms):
            yield from (folder / form for form in forms)
