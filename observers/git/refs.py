"""The names under refs/evidence/. None depends on a run's name, a branch or a commit of the code.

    TREE-CHANGE-START-STATE-KEY-SIGNATURE     an attestation, once for each output of its run
    approved-CHANGE-PERSON-START              a person's approvals of a change

The first four parts are the starts of hashes, and serve only to find evidence. START is of one file as the
change found it, and STATE of the entries. The key signs all that with the commit's id. So the gate tells real
evidence from junk before it fetches anything, and no two attestations ever want one name.
"""

import re
from base64 import b32decode, b32encode
from collections.abc import Sequence
from typing import NamedTuple

from ...ledger.tlog.note import Signer, VerifierKey
from ...projections.policy import marks
from ...projections.policy.changes import Change
from ...projections.policy.model import NO_POLICY, Policy

PREFIX = "refs/evidence/"
_ATTESTATION = re.compile(f"((?:[0-9a-f]{{{marks.LENGTH}}}-){{4}}[0-9a-f]{{8}})-([a-z2-7]{{102}}[aiqy])")


class FiledRef(NamedTuple):
    """What a ref says of itself."""

    tree: str
    change: str
    start: str
    state: str
    key_id: str
    signature: str
    commit: str

    @classmethod
    def parse(cls, name: str, commit: str) -> "FiledRef | None":
        if found := _ATTESTATION.fullmatch(name):
            return cls._make((*found[1].split("-"), found[2], commit))
        return None

    @classmethod
    def signed(
        cls,
        change: Change,
        state: str,
        commit: str,
        signer: Signer,
        policy: Policy = NO_POLICY,
        latest: Sequence[str] = (),
    ) -> "FiledRef":
        code = (marks.short(change.tree), marks.short(change.id), _start(change, policy, latest))
        filed = cls(*code, marks.of_text(state), signer.verifier.key_id.hex(), "", commit)
        return filed._replace(signature=b32encode(signer.signature(filed._statement())).decode().lower()[:-1])

    @property
    def ref(self) -> str:
        return PREFIX + "-".join(self[:-1])

    @property
    def stem(self) -> str:
        """What the names of all attestations share that say the same of this code."""
        return "-".join(self[:-2])

    def is_by(self, key: VerifierKey) -> bool:
        signature = b32decode(self.signature.upper() + "=")
        return self.key_id == key.key_id.hex() and key.signed(self._statement(), signature)

    def _statement(self) -> bytes:
        return f"evidence-ledger ref 1\n{self.stem}\n{self.commit}\n".encode()


def approval(change: Change, fingerprint: str, policy: Policy) -> str:
    """An SSH signature is too long for a name, so anyone could have made this one."""
    return f"approved-{marks.short(change.id)}-{marks.of_text(fingerprint)}-{_start(change, policy)}"


def _start(change: Change, policy: Policy, latest: Sequence[str] = ()) -> str:
    return next(iter(marks.starts(change, policy, latest)), marks.short(change.id))
