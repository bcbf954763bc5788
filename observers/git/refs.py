"""The names under refs/evidence/. None depends on a run's name, a branch or a commit of the code.

    TREE-CHANGE-FILES-STATE-KEY-SIGNATURE     an attestation, once for each output of its run
    approved-CHANGE-PERSON                    a person's approvals of a change

The first four parts are the starts of hashes, and serve only to find evidence. FILES is of the base and the
changed paths, and STATE of the entries. The key signs all that with the commit's id. So the gate tells real
evidence from junk before it fetches anything, and no two attestations ever want one name.
"""

import re
from base64 import b32decode, b32encode
from hashlib import sha256
from typing import NamedTuple

from ...ledger.tlog.note import Signer, VerifierKey
from ...projections.policy.changes import Change

PREFIX = "refs/evidence/"
_LENGTH = 16
_ATTESTATION = re.compile(f"((?:[0-9a-f]{{{_LENGTH}}}-){{4}}[0-9a-f]{{8}})-([a-z2-7]{{102}}[aiqy])")


class FiledRef(NamedTuple):
    """What a ref says of itself."""

    tree: str
    change: str
    files: str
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
    def signed(cls, change: Change, state: str, commit: str, signer: Signer) -> "FiledRef":
        filed = cls(*marks(change), _digest(state), signer.verifier.key_id.hex(), "", commit)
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


def marks(change: Change) -> tuple[str, str, str]:
    """TREE, CHANGE and FILES."""
    files = "\0".join([change.base or "", *(edit.path for edit in change.edits)])
    return short(change.tree), short(change.id), _digest(files)


def short(name: str) -> str:
    return name[:_LENGTH] if re.fullmatch("[0-9a-f]{40,}", name) else _digest(name)


def approval(change_id: str, fingerprint: str) -> str:
    """An SSH signature is too long for a name. So each person has one place, and no other is looked at."""
    return f"approved-{short(change_id)}-{_digest(fingerprint)}"


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:_LENGTH]
