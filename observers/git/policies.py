"""Finds a policy: in a file, or in a commit, where the work that it judges cannot edit it."""

import os
from pathlib import Path

from ...errors import Malformed, within
from ...formats import files
from ...projections.policy.model import FILE, Policy
from . import find_commit, git, resolve_commit


def from_file(path: files.StrPath) -> Policy:
    return _parsed(files.read_bytes(path), files.label(path))


def in_commit(root: Path, ref: str) -> Policy | None:
    entry = git(root, "ls-tree", "--full-tree", resolve_commit(root, ref), "--", FILE)
    if not entry:
        return None
    mode, _, blob, _ = entry.split()
    place = f"{FILE} in {ref[:12] if len(ref) >= 40 and ref.isalnum() else ref}"
    if not mode.startswith("100"):  # what a link points to could be edited unseen
        raise Malformed(f"{place}: should be a plain file, and not a link or a folder")
    return _parsed(os.fsencode(git(root, "cat-file", "blob", blob, whole=True)), place)


def adopted(root: Path, base: str | None) -> Policy | None:
    """The policy of a run that starts now: its base's, or else that of `HEAD`."""
    found = in_commit(root, base) if base else None
    head = None if found else find_commit(root, "HEAD")
    return in_commit(root, head) if head and head != base else found


def first_with_policy(root: Path, base: str | None, head: str | None) -> str | None:
    """The commit after `base` that brought the policy, if `base` has none."""
    if not base or not head or base == head or git(root, "ls-tree", base, "--", FILE):
        return None
    return next(iter(git(root, "rev-list", "--reverse", f"{base}..{head}", "--", FILE).split()), None)


def _parsed(content: bytes, place: str) -> Policy:
    from ...projections.policy import file

    with within(place):
        policy = file.parse(content)
        if policy.trust.signers:
            from ...ledger.tlog.note import VerifierKey

            with within("trust.signers"):
                for key in policy.trust.signers:
                    VerifierKey.parse(key)
    return policy
