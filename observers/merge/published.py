"""The evidence on a remote. Whoever can push can put anything there, so only listed keys' is read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...errors import Malformed, Reason, Tampered, Unavailable
from ...formats import sshsig
from ...formats.figures import counted
from ...formats.strict_json import MIB
from ...ledger.attestation import approvals, document
from ...ledger.attestation.replay import replayed
from ...ledger.tlog.note import VerifierKey
from ...projections import engine
from ...projections.gate import attested
from ...projections.gate.attested import Evidence
from ...projections.gate.judge import Gate, Options
from ...projections.gate.request import Terms
from ...projections.policy.changes import EMPTY, Change, is_exempt
from ...projections.policy.model import FILE, Policy
from ...projections.quoting import quoted
from ...projections.records import MemoryView, Recorded
from ..git import refs
from ..git.refs import Filed
from ..git.remotes import Remote

MAX_PER_SIGNER = 100
MAX_APPROVAL_BYTES = MIB
_MAX_HINTS = 3


class Published:
    """One listing of the remote. A file is fetched when first needed, and once."""

    def __init__(self, root: Path, remote: str) -> None:
        self._remote = Remote(root, remote)
        self._filed: defaultdict[str, list[Filed]] = defaultdict(list)
        self._approvals: dict[str, str] = {}
        self._files: dict[str, bytes | Malformed] = {}
        for name, commit in self._remote.refs(refs.PREFIX):
            if filed := Filed.parse(name, commit):
                for mark in {filed.tree, filed.change, filed.files}:
                    self._filed[mark].append(filed)
            elif name.startswith("approved-"):
                self._approvals[name] = commit

    def judge(self, terms: Terms, options: Options, earlier: Sequence[str] | None = None) -> Gate:
        """Where it has no evidence, that of `earlier` trees or of the same files says what differs."""
        assert terms.policy is not None
        assert terms.change is not None
        keys, notes = [VerifierKey.parse(key) for key in terms.policy.trust.signers], list[Reason]()
        tree, change, files = refs.marks(terms.change)
        # Every empty change has one id, so that id says nothing.
        listed = self._under([tree] if terms.change.id == EMPTY else [tree, change])
        commits = _signed(listed, keys)
        approved, bare = list(self._approved(terms.policy, terms.change, notes)), MemoryView()
        if earlier is not None and not (commits or approved or is_exempt(terms.policy, terms.change)):
            commits = _signed(self._under([files, *map(refs.short, earlier)]), keys, _MAX_HINTS)
        found = list(self._evidence(commits, notes))
        for event in approved:
            for view in (bare, *(each.view for each in found)):
                engine.evolve(view, event)
        verdict = attested.judge_change(found, bare, terms, options)
        strangers = list(_strangers([filed for filed in listed if filed.commit not in commits], keys))
        if verdict.passed:
            return replace(verdict, notes=(*verdict.notes, *strangers, *notes))
        return replace(verdict, reasons=(*verdict.reasons, *strangers, *notes))

    def _under(self, marks: Iterable[str]) -> list[Filed]:
        return list(dict.fromkeys(filed for mark in marks for filed in self._filed.get(mark, ())))

    def _evidence(self, commits: dict[str, VerifierKey], notes: list[Reason]) -> Iterator[Evidence]:
        """A file that cannot be fetched, or is too new to read, might hold an objection. That is raised."""
        if wanted := [commit for commit in commits if commit not in self._files]:
            self._files |= self._remote.read(wanted, document.MAX_BYTES)
        for commit, key in commits.items():
            try:
                yield replayed(document.opened(self._content(commit), [key]), str(key))
            except (Malformed, Tampered) as error:
                notes.append(_set_aside(f"the attestation {commit[:12]} of {key.name}", error))

    def _approved(self, policy: Policy, change: Change, notes: list[Reason]) -> Iterator[Recorded[Any]]:
        for person, key in policy.trust.people.items():
            if commit := self._approvals.get(refs.approval(change.id, sshsig.public_key(key))):
                try:
                    if commit not in self._files:
                        self._files |= self._remote.read([commit], MAX_APPROVAL_BYTES)
                    yield from approvals.opened(self._content(commit))
                except (Malformed, Unavailable) as error:
                    notes.append(_set_aside(f"the approval in the name of {person}", error))

    def _content(self, commit: str) -> bytes:
        if isinstance(content := self._files[commit], Malformed):
            raise content
        return content


def _signed(
    listed: Iterable[Filed], keys: Sequence[VerifierKey], most: int | None = None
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


def _strangers(ignored: list[Filed], keys: Sequence[VerifierKey]) -> Iterator[Reason]:
    known = {key.key_id.hex() for key in keys}
    if unlisted := sorted({filed.key_id for filed in ignored} - known):
        message = f"evidence was ignored, since trust.signers of the base's {FILE} has no key with its id"
        step = "A change that lists a key needs a person's approval."
        yield Reason("gate.unlisted_signer", f"{message}: {quoted(unlisted)}. {step}")
    if forged := [filed for filed in ignored if filed.key_id in known]:
        message = f"{counted(len(forged), 'ref')} named a listed key that did not sign what is there now"
        yield Reason("gate.evidence_unreadable", f"{message}. That evidence was ignored: `push` it again.")


def _set_aside(what: str, error: Exception) -> Reason:
    return Reason("gate.evidence_unreadable", f"{what} was ignored: {str(error)[:500]}")
