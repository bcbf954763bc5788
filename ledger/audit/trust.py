"""What the auditor brings. Keys and certificates come from here, and never from the ledger."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...schemas.errors import UsageError, needs_extra, within
from ...schemas.files import StrPath, one_or_many

if TYPE_CHECKING:
    from cryptography.x509 import Certificate

    from .checkpoint import Checkpoint


@dataclass(frozen=True, slots=True)
class Trust:
    checkpoint: "Checkpoint | None" = None
    authorities: "tuple[list[Certificate], ...]" = ()
    accepted_redactions: frozenset[int] = frozenset()

    @classmethod
    def of(
        cls,
        checkpoint: str | None,
        key: str | None,
        tsa_certs: Iterable[StrPath],
        accept_redactions: Iterable[int],
    ) -> "Trust":
        if (checkpoint is None) != (key is None):
            raise UsageError("a checkpoint and its verifier key go together: give both, or neither")
        signed = None
        if checkpoint is not None and key is not None:
            from .checkpoint import Checkpoint
            from .notes import Verifier

            with within("the key"):
                verifier = Verifier.parse(key)
            signed = Checkpoint.signed_by(checkpoint, verifier)
        return cls(signed, tuple(map(_authority, one_or_many(tsa_certs))), frozenset(accept_redactions))


def _authority(path: StrPath) -> "list[Certificate]":
    with needs_extra("anchor", "Checking timestamps"):
        from .timestamps import read_certificates

    return read_certificates(path)
