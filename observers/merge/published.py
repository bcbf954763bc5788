"""The evidence on a remote. Whoever can push can put anything there, so only listed keys' is read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ...errors import Malformed, Tampered, Unavailable
from ...formats import sshsig
from ...formats.strict_json import MIB
from ...ledger.attestation import approvals, document
from ...ledger.attestation.replay import replayed
from ...ledger.tlog.note import VerifierKey
from ...projections import engine
from ...projections.gate import attested
from ...projections.gate.attested import Replayed
from ...projections.gate.facts import Facts, Ignored
from ...projections.gate.request import GateRequest
from ...projections.policy.changes import EMPTY, Change, is_exempt
from ...projections.policy.model import Policy
from ...projections.records import MemoryView, Recorded
from ..git import refs
from ..git.refs import FiledRef
from ..git.remotes import Remote

MAX_PER_SIGNER = 100
MAX_APPROVAL_BYTES = MIB
_MAX_HINTS = 3


class Published:
    """One listing of the remote. A file is fetched when first needed, and once."""

    def __init__(self, root: Path, remote: str) -> None:
        self._remote = Remote(root, remote)
        self._filed: defaultdict[str, list[FiledRef]] = defaultdict(list)
        self._approvals: dict[str, str] = {}
        self._files: dict[str, bytes | Malformed] = {}
        for name, commit in self._remote.refs(refs.PREFIX):
            if filed := FiledRef.parse(name, commit):
                for mark in {filed.tree, filed.change, filed.files}:
                    self._filed[mark].append(filed)
            elif name.startswith("approved-"):
                self._approvals[name] = commit

    def facts(self, request: GateRequest, earlier: Sequence[str] | None = None) -> Facts:
        """Where it has no evidence, that of `earlier` trees or of the same files says what differs."""
        assert request.policy is not None
        assert request.change is not None
        keys, unreadable = (
            [VerifierKey.parse(key) for key in request.policy.trust.signers],
            list[tuple[str, str]](),
        )
        tree, change, files = refs.marks(request.change)
        # Every empty change has one id, so that id says nothing.
        listed = self._under([tree] if request.change.id == EMPTY else [tree, change])
        commits = _signed(listed, keys)
        approved, bare = list(self._approved(request.policy, request.change, unreadable)), MemoryView()
        if earlier is not None and not (commits or approved or is_exempt(request.policy, request.change)):
            commits = _signed(self._under([files, *map(refs.short, earlier)]), keys, _MAX_HINTS)
        found = list(self._evidence(commits, unreadable))
        for event in approved:
            for view in (bare, *(each.view for each in found)):
                engine.evolve(view, event)
        known = {key.key_id.hex() for key in keys}
        unread = [filed.key_id for filed in listed if filed.commit not in commits]
        ignored = Ignored(
            tuple(sorted({*unread} - known)), sum(each in known for each in unread), tuple(unreadable)
        )
        return Facts(attested.of_change(found, bare, request), ignored=ignored)

    def _under(self, marks: Iterable[str]) -> list[FiledRef]:
        return list(dict.fromkeys(filed for mark in marks for filed in self._filed.get(mark, ())))

    def _evidence(
        self, commits: dict[str, VerifierKey], unreadable: list[tuple[str, str]]
    ) -> Iterator[Replayed]:
        """A file that cannot be fetched, or is too new to read, might hold an objection. That is raised."""
        if wanted := [commit for commit in commits if commit not in self._files]:
            self._files |= self._remote.read(wanted, document.MAX_BYTES)
        for commit, key in commits.items():
            try:
                yield replayed(document.opened(self._content(commit), [key]), str(key))
            except (Malformed, Tampered) as error:
                unreadable.append((f"the attestation {commit[:12]} of {key.name}", str(error)))

    def _approved(
        self, policy: Policy, change: Change, unreadable: list[tuple[str, str]]
    ) -> Iterator[Recorded[Any]]:
        for person, key in policy.trust.people.items():
            if commit := self._approvals.get(refs.approval(change.id, sshsig.public_key(key))):
                try:
                    if commit not in self._files:
                        self._files |= self._remote.read([commit], MAX_APPROVAL_BYTES)
                    yield from approvals.opened(self._content(commit))
                except (Malformed, Unavailable) as error:
                    unreadable.append((f"the approval in the name of {person}", str(error)))

    def _content(self, commit: str) -> bytes:
        if isinstance(content := self._files[commit], Malformed):
            raise content
        return content


def _signed(
    listed: Iterable[FiledRef], keys: Sequence[VerifierKey], most: int | None = None
) -> dict[str, VerifierKey]:
    """The commits that these keys filed. Junk is dropped before anything is counted."""
    by_id = {key.key_id.hex(): key for key in keys}
    commits = {filed.commit: key for filed in listed if (key := by_id.get(filed.key_id)) and filed.is_by(key)}
    if most is not None:
        return dict(list(commits.items())[:most])
    for key in keys:
        if (count := list(commits.values()).count(key)) > MAX_PER_SIGNER:
            problem = f"{key.name} has {count} attestations of this code, past the limit of {MAX_PER_SIGNER}"
            raise Malformed(f"{problem}. Delete that key's refs for it from the remote, and `push` again.")
    return commits
