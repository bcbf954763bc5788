"""A change is everything from a base commit to a tree. It is what gets reviewed."""

import re
from functools import lru_cache
from hashlib import sha256
from itertools import pairwise
from posixpath import normpath
from typing import Literal, NamedTuple

from msgspec import json

from ...formats import globs
from ..records import Record
from .model import FILE, RUNNERS, Policy, PolicyCheck
from .substance import Substance

EMPTY = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
"""The id of a change with no edits: the SHA-256 of nothing."""
ABSENT = ""
"""The version of a file that is not there. Any other is git's mode and blob id, with a space between."""
MAX_LISTED = 2000
"""An output lists this many edits, besides those that its policy guards."""
_CODE = (".py", ".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx")
_SUBAGENT_FILES = (".claude/agents/{}.md", ".codex/agents/{}.toml")


class Edit(Record, frozen=True, array_like=True):
    """What happened to one file. `digest` is of its hunks and their context, whatever the line numbers."""

    path: str
    status: Literal["added", "modified", "deleted"]
    digest: str


class Change(Record, frozen=True, forbid_unknown_fields=True):
    """Two changes with one `id` make the same edits, perhaps to different bases."""

    base: str | None
    """None before a repository's first commit."""
    tree: str
    id: str
    edits: tuple[Edit, ...] = ()
    unlisted: int = 0
    gists: tuple[str, ...] = ()
    """What rules 2 had in place of `substance`."""
    versions: tuple[tuple[str, str], ...] = ()
    """Each edited file's version before and after. Rules 2 recorded none, and nor does an abridged change."""
    substance: Substance | None = None
    """The digests of its lines. They are read only under a policy."""


class ReplayedEdit(NamedTuple):
    """An edit, as it is replayed."""

    path: str
    old: str
    new: str
    digest: str


def steps(change: Change) -> tuple[ReplayedEdit, ...]:
    """Where the versions are not known, they get names that no other file has."""
    unknown = ((ABSENT if it.status == "added" else "before", it.digest) for it in change.edits)
    pairs = zip(change.edits, change.versions or unknown, strict=True)
    return tuple(ReplayedEdit(edit.path, old, new, edit.digest) for edit, (old, new) in pairs)


def listing(change: Change) -> str:
    """A digest of all that the replay takes from a change."""
    return sha256(json.encode((change.base, change.edits, change.versions))).hexdigest()


def is_protected(policy: Policy, edit: Edit) -> bool:
    """A new file in a protected folder is free, so a new test is and a new `conftest.py` is not."""
    match = globs.names_file if edit.status == "added" else _covers
    return edit.path != FILE and any(match(pattern, edit.path) for pattern in policy.review.protected)


def _covers(pattern: str, path: str) -> bool:
    """To git, a folder that is a submodule or a link is one file."""
    return globs.matches(pattern, path) or globs.matches(pattern, f"{path}/*")


def is_reviewer(policy: Policy, edit: Edit) -> bool:
    """Whether the file is part of the policy's reviewer, which cannot be the judge of its own edit."""
    return edit.path in _reviewer_paths(policy.review.command, policy.review.agents)


@lru_cache(maxsize=16)
def _reviewer_paths(command: tuple[str, ...], agents: tuple[str, ...]) -> frozenset[str]:
    """Whatever the command names, as a word, an option's value, a module or in a line of shell."""
    parts = {
        part
        for word in command
        for cut in ("[=@]", r"""[\s=@'"`$()<>|&;]+""")
        for part in re.split(cut, word)
    }
    modules = (after.replace(".", "/") + ".py" for word, after in pairwise(command) if word == "-m")
    subagents = (form.format(agent) for agent in agents for form in _SUBAGENT_FILES)
    return frozenset((*map(normpath, parts), *modules, *subagents))


def reviewer_edits(policy: Policy, change: Change) -> list[Edit]:
    return [edit for edit in change.edits if is_reviewer(policy, edit)]


def is_guarded(policy: Policy, edit: Edit) -> bool:
    """Whether the edit needs someone's special attention: an evaluator's, or a person's."""
    return edit.path == FILE or is_reviewer(policy, edit) or is_protected(policy, edit)


def guarded_paths(policy: Policy, change: Change) -> list[str]:
    return [edit.path for edit in change.edits if policy.is_set and is_guarded(policy, edit)]


def protected(policy: Policy, change: Change) -> list[Edit]:
    return [edit for edit in change.edits if is_protected(policy, edit)]


def questionable(policy: Policy, change: Change) -> list[Edit]:
    """The protected edits, and new code in a protected folder, which could stand in for the code under test.

    New code counts only where a check can show that it holds new tests.
    """
    checks = policy.all_checks().values()
    shows_tests = any(it.runner or it.report or any(word in RUNNERS for word in it.run) for it in checks)

    def is_new_code(edit: Edit) -> bool:
        is_code = shows_tests and edit.path.endswith(_CODE)
        return is_code and any(_covers(pattern, edit.path) for pattern in policy.review.protected)

    return [edit for edit in change.edits if is_protected(policy, edit) or is_new_code(edit)]


def policy_edit(change: Change) -> Edit | None:
    return next((edit for edit in change.edits if edit.path == FILE), None)


def is_exempt(policy: Policy, change: Change) -> bool:
    """Whether the change needs no loop. An empty one needs none."""
    if change.unlisted or not policy.is_set or guarded_paths(policy, change):
        return False
    return all(any(globs.matches(free, edit.path) for free in policy.gate.exempt) for edit in change.edits)


def required_checks(policy: Policy, change: Change | None) -> dict[str, PolicyCheck]:
    """Each check whose paths the change touches, or that has none. A file that none covers requires all."""
    checks = policy.all_checks()
    if change is None or change.unlisted or not any(check.paths for check in checks.values()):
        return checks
    names = {name for name, check in checks.items() if not check.paths}
    for edit in change.edits:
        covering = {name for name, it in checks.items() if any(_covers(path, edit.path) for path in it.paths)}
        if not (covering or any(globs.matches(free, edit.path) for free in policy.gate.exempt)):
            return checks
        names |= covering
    return {name: check for name, check in checks.items() if name in names}


def abridged(policy: Policy, change: Change) -> Change:
    """The change as an event has room for it."""
    if len(change.edits) <= MAX_LISTED:
        return change
    kept = tuple(
        edit for number, edit in enumerate(change.edits) if number < MAX_LISTED or is_guarded(policy, edit)
    )
    return Change(change.base, change.tree, change.id, kept, len(change.edits) - len(kept))
