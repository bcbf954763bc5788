"""Which pull requests a run of a workflow is about."""

import os
import re
from pathlib import Path

import msgspec
from msgspec import Struct

from ...errors import UsageError
from ...formats import files
from ..git import git, resolve_commit
from .api import Api, Pull

_QUEUED = re.compile(r"(?:.*/)?gh-readonly-queue/.+/pr-([0-9]{1,15})-[0-9a-f]+")


class _Group(Struct):
    head_ref: str


class _Event(Struct):
    pull_request: Pull | None = None
    merge_group: _Group | None = None


def pulls(api: Api, root: Path, base: str) -> list[Pull]:
    """As they are now. A run that is started again gets its first event again."""
    event = _read()
    if then := event.pull_request:
        now = api.pull(then.number)
        if now.base.ref != then.base.ref:
            problem = (
                f"this run is for {then.base.ref}, and pull request {now.number} now goes into {now.base.ref}"
            )
            raise UsageError(f"{problem}. Go by the newest run.")
        return [now]
    if event.merge_group is None:
        raise UsageError("--github judges a pull request, so it needs the event pull_request or merge_group")
    if not _QUEUED.fullmatch(event.merge_group.head_ref):
        raise UsageError(f"cannot tell which pull request {event.merge_group.head_ref[:200]} is for")
    # The event names only the group's last. Each one ahead of it has a branch of the same form.
    within = ("--merged=HEAD", f"--no-merged={resolve_commit(root, base)}", "refs/remotes/")
    names = (
        event.merge_group.head_ref,
        *git(root, "for-each-ref", "--format=%(refname)", *within).split("\n"),
    )
    return [api.pull(number) for number in sorted({int(it[1]) for it in map(_QUEUED.fullmatch, names) if it})]


def _read() -> _Event:
    if not (path := os.environ.get("GITHUB_EVENT_PATH")):
        raise UsageError("--github needs GITHUB_EVENT_PATH, which GitHub Actions sets")
    try:
        return msgspec.json.decode(files.as_text(files.read_bytes(path)), type=_Event)
    except msgspec.DecodeError as error:
        raise UsageError(f"{path} is not an event of GitHub's: {error}") from None
