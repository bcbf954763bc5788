"""Which seal a folder is a copy of, and how it differs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..records import View, compound_key
from .records import FILES, plain_hash
from .state import Staging, Suite

_IN_ANY_SUITE = ("__init__.py", "conftest.py", ".gitignore", ".gitkeep", "README.md")
_NAMED = 10


@dataclass(frozen=True, slots=True)
class SealMatch:
    """`changes` is empty exactly when the folder is as it was sealed."""

    suite: str
    changes: tuple[str, ...]
    listed: bool = False
    """The folder is as it was sealed, and its seal lists its tests."""
    staging: Staging = field(default_factory=Staging)


def match(
    view: View, run: str, suites: Sequence[Suite], digest: str, files: Mapping[str, str]
) -> SealMatch | None:
    """None if the folder shares no file with any seal: it is the wrong folder, not a broken seal."""
    for suite in suites:
        if plain_hash(suite.hash) == plain_hash(digest):
            return SealMatch(suite.name, (), suite.listed, suite.staging)
    records = {suite.name: view.get(FILES, compound_key(run, suite.name)) for suite in suites}
    sealed = {name: record.hashes for name, record in records.items() if record}
    best = max(sealed, key=lambda name: _likeness(sealed[name], files), default=None)
    if best is None or not any(_likeness(sealed[best], files)):
        return None
    staging = next(suite.staging for suite in suites if suite.name == best)
    return SealMatch(best, _changes(sealed[best], files) or ("its hash differs",), staging=staging)


def _likeness(sealed: Mapping[str, str], files: Mapping[str, str]) -> tuple[int, int]:
    telling = [path for path in sealed if path.rpartition("/")[2] not in _IN_ANY_SUITE] or list(sealed)
    return sum(files.get(path) == sealed[path] for path in telling), sum(path in files for path in telling)


def _changes(sealed: Mapping[str, str], files: Mapping[str, str]) -> tuple[str, ...]:
    changes = [
        f"{path} was {'changed' if path in sealed else 'added'}"
        for path in sorted(files)
        if sealed.get(path) != files[path]
    ]
    removed = sorted(path for path in sealed if path not in files)
    # Only someone who shows that they hold a sealed file is told the names of the others.
    if _likeness(sealed, files)[0]:
        changes += [f"{path} was removed" for path in removed]
    elif removed:
        changes.append("files were removed")
    more = [f"{len(changes) - _NAMED} more differ"] if len(changes) > _NAMED else []
    return (*changes[:_NAMED], *more)
