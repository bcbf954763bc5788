"""Finds the tests that failed for want of something that no commit could have brought.

An import at the top of a file keeps the whole suite from loading. One inside a function, or a file that is
opened there, fails a few tests, just as wrong code does.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from pathlib import Path, PurePosixPath

from ...projections.shadow.readers.cases import ReportedTest
from .. import git

_MODULE = re.compile(r"No module named '([\w.]+)'|cannot import name '(\w+)' from '([\w.]+)'")
_FILE = re.compile(
    r"[Nn]o such file or directory[:,] (?:\w+ )?'([^']+)'|open (\S+): no such file"
    r"|Cannot find module '([^']+)'"
)


def with_lacks(
    cases: Iterable[ReportedTest], root: Path, files: Collection[str], *, packages: bool
) -> tuple[ReportedTest, ...]:
    """`files` are what the workspace held. With `packages`, one that is not installed is a lack too."""

    ignored = cache(lambda: git.ignored(root))

    @cache
    def lack(message: str) -> str | None:
        for wanted in _wanted(message):
            if found := next((path for path in _among(wanted, ignored(), root) if path not in files), None):
                return f"{found}, which git ignores and `--setup` can generate"
        name = found_module[1] if packages and (found_module := _MODULE.search(message)) else None
        if name and not any(name.partition(".")[0] in _bare(path).split("/") for path in files):
            return f"the module {name}"
        return None

    return tuple(
        case.lacking(what) if case.message and not case.stands_in and (what := lack(case.message)) else case
        for case in cases
    )


def _wanted(message: str) -> Iterator[str]:
    """The end of a path, since a message gives one from wherever the code stood."""
    if found := _MODULE.search(message):
        yield (found[1] or f"{found[3]}.{found[2]}").replace(".", "/")
    elif found := _FILE.search(message):
        yield re.sub(r"^(?:.*/)?\.\./|^\./", "", found[found.lastindex or 0])


def _among(wanted: str, ignored: Iterable[str], root: Path) -> Iterator[str]:
    """The ignored files that the repository has under such a path. A folder is given with a slash."""
    parts = wanted.split("/")
    for path in ignored:
        if any(f"/{each}".endswith(f"/{wanted}") for each in (path.rstrip("/"), _bare(path))):
            yield path.rstrip("/")
        elif path.endswith("/"):
            for end in range(1, len(parts)):
                inner = PurePosixPath(path, *parts[end:])
                if f"/{path}".endswith(f"/{'/'.join(parts[:end])}/") and _exists(root / inner):
                    yield str(inner)


def _exists(path: Path) -> bool:
    """With or without an ending."""
    return path.parent.is_dir() and any(
        path.name in (each.name, _bare(each.name)) for each in path.parent.iterdir()
    )


def _bare(path: str) -> str:
    return re.sub(r"(?<=[^/.])\.[^/]*$", "", path)
