"""The short names by which a review is found again, in a ledger and on a remote. They prove nothing."""

import re
from collections.abc import Sequence
from hashlib import sha256

from ...formats import globs
from .changes import Change, steps
from .model import Policy

LENGTH = 16
_MAX_STARTS = 50


def short(name: str) -> str:
    """The mark of a tree, or of a change's id."""
    return name[:LENGTH] if re.fullmatch("[0-9a-f]{40,}", name) else of_text(name)


def of_text(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:LENGTH]


def of_start(path: str, version: str) -> str:
    """The mark of the reviews that edit this version of a file. It outlasts a rebase, and further edits."""
    return of_text(f"{path}\0{version}")


def starts(change: Change, policy: Policy, latest: Sequence[str] = ()) -> list[str]:
    """Those of its first few files. Exempt ones come last, since a change may pass without them.

    The files that were edited `latest` come first, since a stack's lower branch may land before them.
    """
    age = {path: place for place, path in enumerate(dict.fromkeys(latest))}

    def rank(path: str) -> tuple[bool, int]:
        return any(globs.matches(free, path) for free in policy.gate.exempt), age.get(path, len(age))

    ordered = sorted(steps(change), key=lambda step: rank(step.path))
    return [of_start(step.path, step.old) for step in ordered[:_MAX_STARTS]]
