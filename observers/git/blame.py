"""Finds the commits that revert or fix another.

A message names one as "This reverts commit …" or `Fixes: COMMIT`. A revert that a forge wrote may name only a
request, as `Reverts acme/shop#12` or "This reverts merge request !12". Any other `Revert "…"` names nothing.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from ...errors import UsageError
from . import find_commit, git

_REVERTS = re.compile(r"^[ *]*This reverts commit\s+([0-9a-f]{7,64})\b", re.MULTILINE | re.IGNORECASE)
_FIXES = re.compile(r"^ *Fixes: *(?:commit )?([0-9a-f]{7,64})\b", re.MULTILINE | re.IGNORECASE)
# What GitHub and GitLab write when their button reverts, and when they merge a request.
_REVERTS_REQUEST = re.compile(
    r"^[ *]*(?:Reverts (?P<repository>[\w.-]+/[\w.-]+)?(?=#)|This reverts merge request (?=!))"
    r"(?P<request>[#!]\d+)\b",
    re.MULTILINE | re.IGNORECASE,
)
_REVERTS_TITLE = re.compile(r'^Revert "(.+)"(?: \(#\d+\))?$', re.MULTILINE)
_MERGES = re.compile(
    r"\AMerge pull request (#\d+) |\A.* \((#\d+)\)$|^See merge request \S*(!\d+)$", re.MULTILINE
)
_MENTIONS = ("This reverts", "Reverts ", 'Revert "', "Fixes:")
_LOG = ("log", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H %ct %B")
_LONGEST_CHAIN = 50


class Blame(NamedTuple):
    """`named` is a commit, a request such as #12, or a title in quotes. `seconds` count from 1970.

    `culprit` is None where this clone does not show which commit that is.
    """

    commit: str
    seconds: int
    kind: Literal["revert", "fix"]
    named: str
    culprit: str | None
    reverted_by: tuple[str, ...] = ()


def in_range(root: Path, commits: str) -> list[Blame]:
    """Oldest first. The revert of a revert is told as the fate of the first, even if that is out of range."""
    try:
        found = _blames(root, "--reverse", "-i", *(f"--grep={text}" for text in _MENTIONS), commits=commits)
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
    if not (undone := _reverts_in(root, blame.culprit) if is_revert and blame.culprit else []):
        yield blame
    for one in undone:
        yield from _first_of_chain(root, one._replace(reverted_by=(blame.commit, *blame.reverted_by)))


def _reverts_in(root: Path, commit: str) -> list[Blame]:
    """Those that the commit makes. A merge that brings in nothing but reverts makes those too."""
    own = [one for one in _blames(root, "-1", commits=commit) if one.kind == "revert"]
    if find_commit(root, f"{commit}^2") is None:
        return own
    merged = [one for one in _blames(root, "--no-merges", commits=f"{commit}^-") if one.kind == "revert"]
    brought = git(root, "rev-list", "--no-merges", f"{commit}^-").split()
    return own + merged if {one.commit for one in merged} == set(brought) else own


def _blames(root: Path, *options: str, commits: str) -> list[Blame]:
    found: list[Blame] = []
    for commit, seconds, message in _log(root, *options, commits=commits):
        fixed = [(named, find_commit(root, named.lower())) for named in _FIXES.findall(message)]
        found += (Blame(commit, seconds, "fix", *one) for one in fixed)
        found += (Blame(commit, seconds, "revert", *one) for one in _reverted(root, commit, message))
    return found


def _reverted(root: Path, commit: str, message: str) -> list[tuple[str, str | None]]:
    """What a message says that it reverts, each with its commit. The most exact name that is found counts."""
    by_commit = [(named, find_commit(root, named.lower())) for named in _REVERTS.findall(message)]
    if any(culprit for _, culprit in by_commit):
        return by_commit
    title = next(iter(_REVERTS_TITLE.findall(message)), None)
    requests = {found["request"]: found["repository"] for found in _REVERTS_REQUEST.finditer(message)}
    is_titled = _REVERTS_TITLE.match(message) is not None
    if is_titled and title and not requests:  # the title of a squashed request ends with its number
        requests = dict.fromkeys(_requests_merged_by(title))
    if requests:
        return [(name, _merge_of(root, commit, name, where, title)) for name, where in requests.items()]
    return by_commit or ([(f'"{title}"', None)] if is_titled else [])


def _merge_of(root: Path, revert: str, request: str, repository: str | None, title: str | None) -> str | None:
    """The one commit before the revert that merged the request.

    Another repository has requests of the same numbers. So where one is named, it has to be a remote of this
    clone, or else the commit has to bear the title that the revert quotes.
    """
    before = _log(root, "--fixed-strings", f"--grep={request}", commits=f"{revert}^@")
    merges = {commit: message for commit, _, message in before if request in _requests_merged_by(message)}
    titled = re.compile(rf"^{re.escape(title or '')}( \(#\d+\))?$", re.MULTILINE)
    found = [commit for commit, message in merges.items() if title and titled.search(message)]
    if not found and (repository is None or _is_remote(root, repository)):
        found = list(merges)
    return found[0] if len(found) == 1 else None


def _requests_merged_by(message: str) -> list[str]:
    return ["".join(groups) for groups in _MERGES.findall(message)]


def _is_remote(root: Path, repository: str) -> bool:
    named = rf"[:/]{re.escape(repository)}(\.git)?/?\s"
    return re.search(named, git(root, "remote", "-v"), re.IGNORECASE) is not None


def _log(root: Path, *options: str, commits: str) -> Iterator[tuple[str, int, str]]:
    for record in filter(None, git(root, *_LOG, *options, "--end-of-options", commits, "--").split("\0")):
        commit, seconds, message = f"{record} ".split(" ", 2)
        yield commit, int(seconds), message.replace("\r\n", "\n").rstrip()
