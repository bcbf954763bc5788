"""The evidence on a remote. Whoever can push can put anything there, so only listed keys' is read."""

import dataclasses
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
from ...projections.gate import attested, gather
from ...projections.gate.attested import Replayed
from ...projections.gate.facts import Facts, Ignored
from ...projections.gate.request import GateRequest
from ...projections.policy import marks
from ...projections.policy.changes import EMPTY
from ...projections.policy.model import Policy
from ...projections.records import MemoryView, Recorded
from ..git import refs
from ..git.refs import FiledRef
from ..git.remotes import Remote

MAX_PER_SIGNER = 100
MAX_APPROVAL_BYTES = 16 * MIB


class Published:
    """One listing of the remote. A file is fetched when first needed, and once."""

    def __init__(self, root: Path, remote: str) -> None:
        self._remote = Remote(root, remote)
        self._filed: defaultdict[str, list[FiledRef]] = defaultdict(list)
        self._approvals: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        self._files: dict[str, bytes | Malformed] = {}
        self._replayed: dict[str, Replayed] = {}
        for name, commit in self._remote.refs(refs.PREFIX):
            if filed := FiledRef.parse(name, commit):
                for mark in {filed.tree, filed.change, filed.start}:
                    self._filed[mark].append(filed)
            elif name.startswith("approved-") and name.count("-") in (2, 3):
                _, change, person, *start = name.split("-")
                for mark in {change, *start}:
                    self._approvals[mark, person].append(commit)

    def facts(self, request: GateRequest, more: Sequence[str] = ()) -> Facts:
        """What is filed under the request's change, and under `more` marks."""
        policy, change = request.policy, request.change
        assert policy is not None
        assert change is not None
        keys, unreadable = [VerifierKey.parse(key) for key in policy.trust.signers], list[tuple[str, str]]()
        # Every empty change has one id, so that id says nothing.
        own = [marks.short(change.tree), *([marks.short(change.id)] if change.id != EMPTY else ())]
        commits, others = (self._signed(each, keys) for each in (own, more))
        found = list(self._evidence(commits, unreadable))
        exact = len(found)
        found += self._evidence({it: key for it, key in others.items() if it not in commits}, unreadable)
        found = [dataclasses.replace(each, view=MemoryView(each.view)) for each in found]
        approved, bare = list(self._approved(policy, [*own, *more], unreadable)), MemoryView()
        for event in approved:
            for view in (bare, *(each.view for each in found)):
                engine.evolve(view, event)
        known = {key.key_id.hex() for key in keys}
        listed = dict.fromkeys(filed for mark in own for filed in self._filed.get(mark, ()))
        unread = [filed.key_id for filed in listed if filed.commit not in commits]
        ignored = Ignored(
            tuple(sorted({*unread} - known)), sum(each in known for each in unread), tuple(unreadable)
        )
        runs = attested.of_change(found, bare, request)
        earlier = tuple(run for run in runs if run.origin and run.origin.file >= exact)
        return Facts(
            runs[: len(runs) - len(earlier)] or attested.of_change((), bare, request),
            is_remote=True,
            ignored=ignored,
            earlier=earlier,
            covers=gather.approvals(bare, policy, dict.fromkeys(event.data.change_id for event in approved)),
        )

    def _signed(self, wanted: Iterable[str], keys: Sequence[VerifierKey]) -> dict[str, VerifierKey]:
        """The commits that these keys filed. Junk is dropped before anything is counted."""
        by_id, found = {key.key_id.hex(): key for key in keys}, dict[str, VerifierKey]()
        for listed in (self._filed.get(mark, ()) for mark in wanted):
            commits = {it.commit: key for it in listed if (key := by_id.get(it.key_id)) and it.is_by(key)}
            for key in keys if commits else ():
                if (count := list(commits.values()).count(key)) > MAX_PER_SIGNER:
                    problem = f"{key.name} has {count} attestations of this code"
                    problem += f", past the limit of {MAX_PER_SIGNER}"
                    raise Malformed(
                        f"{problem}. Delete that key's refs for it from the remote, and `push` again."
                    )
            found |= commits
        return found

    def _evidence(
        self, commits: dict[str, VerifierKey], unreadable: list[tuple[str, str]]
    ) -> Iterator[Replayed]:
        """A file that cannot be fetched, or is too new to read, might hold an objection. That is raised."""
        if wanted := [commit for commit in commits if commit not in self._files]:
            self._files |= self._remote.read(wanted, document.MAX_BYTES)
        for commit, key in commits.items():
            try:
                if commit not in self._replayed:
                    self._replayed[commit] = replayed(document.opened(self._content(commit), [key]), str(key))
                yield self._replayed[commit]
            except (Malformed, Tampered) as error:
                unreadable.append((f"the attestation {commit[:12]} of {key.name}", str(error)))

    def _approved(
        self, policy: Policy, wanted: Sequence[str], unreadable: list[tuple[str, str]]
    ) -> Iterator[Recorded[Any]]:
        for person, key in policy.trust.people.items():
            whose = marks.of_text(sshsig.public_key(key))
            filed = dict.fromkeys(it for mark in wanted for it in self._approvals.get((mark, whose), ()))
            for commit in list(filed)[:MAX_PER_SIGNER]:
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
