"""Finds the commits that revert or fix another."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from ...errors import UsageError
from . import find_commit, git

_REVERTS = re.compile(r"^[ *]*This reverts commit\s+([0-9a-f]{7,64})\b", re.MULTILINE | re.IGNORECASE)
_FIXES = re.compile(r"^ *Fixes: *(?:commit )?([0-9a-f]{7,64})\b", re.MULTILINE | re.IGNORECASE)
_LOG = ("log", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H %ct %B")
_LONGEST_CHAIN = 50


class Blame(NamedTuple):
    """`culprit` is None where this clone lacks the commit that is `named`. `seconds` count from 1970."""

    commit: str
    seconds: int
    kind: Literal["revert", "fix"]
    named: str
    culprit: str | None
    reverted_by: tuple[str, ...] = ()


def in_range(root: Path, commits: str) -> list[Blame]:
    """Oldest first. The revert of a revert is told as the fate of the first, even if that is out of range."""
    try:
        found = _blames(
            root, "--reverse", "-i", "--grep=This reverts commit", "--grep=Fixes:", commits=commits
        )
    except UsageError as error:
        raise UsageError(f"{commits!r} is not a range of commits, such as v1.2..main: {error}") from None
    longest: dict[tuple[str, str], Blame] = {}
    for blame in (first for one in found for first in _first_of_chain(root, one)):
        known = longest.get((blame.commit, blame.named))
        if known is None or len(known.reverted_by) < len(blame.reverted_by):
            longest[blame.commit, blame.named] = blame
    return list(longest.values())


def _first_of_chain(root: Path, blame: Blame) -> Iterator[Blame]:
    is_revert = blame.kind == "revert" and len(blame.reverted_by) < _LONGEST_CHAIN
    earlier = _blames(root, "-1", commits=blame.culprit) if is_revert and blame.culprit else []
    if not (undone := [one for one in earlier if one.kind == "revert"]):
        yield blame
    for one in undone:
        yield from _first_of_chain(root, one._replace(reverted_by=(blame.commit, *blame.reverted_by)))


def _blames(root: Path, *options: str, commits: str) -> list[Blame]:
    found = []
    for record in filter(None, git(root, *_LOG, *options, "--end-of-options", commits, "--").split("\0")):
        commit, seconds, message = record.split(" ", 2)
        kinds: dict[Literal["revert", "fix"], re.Pattern[str]] = {"fix": _FIXES, "revert": _REVERTS}
        for kind, pattern in kinds.items():
            for named in pattern.findall(message):
                found.append(Blame(commit, int(seconds), kind, named, find_commit(root, named.lower())))
    return found
