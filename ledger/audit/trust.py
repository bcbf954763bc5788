"""What the auditor brings. Keys and certificates come from here, and never from the ledger."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...errors import NotFound, Tampered, UsageError, needs_extra, within
from ...formats import files
from ...formats.arguments import as_tuple
from ...formats.files import StrPath, one_or_many
from ...formats.strict_json import MIB

if TYPE_CHECKING:
    from cryptography.x509 import Certificate

    from ..stores.base import Snapshot
    from ..tlog.checkpoint import Checkpoint


Texts = str | Iterable[str] | None
"""One text, or several."""


@dataclass(frozen=True, slots=True)
class AuditTrust:
    checkpoints: "tuple[Checkpoint, ...]" = ()
    authorities: "tuple[list[Certificate], ...]" = ()
    accepted_redactions: frozenset[int] = frozenset()
    earlier: "str | Snapshot | None" = None
    """The path of an earlier export, or a mirror."""
    whole: bool = False
    """A checkpoint has to cover every entry."""

    @classmethod
    def of(
        cls,
        checkpoint: Texts,
        key: Texts,
        tsa_certs: Iterable[StrPath],
        accept_redactions: Iterable[int],
        earlier: StrPath | None = None,
        whole: bool = False,
    ) -> "AuditTrust":
        notes, keys = as_tuple(checkpoint), as_tuple(key)
        if bool(notes) != bool(keys):
            raise UsageError("a checkpoint and its verifier key go together: give both, or neither")
        if whole and not notes:
            raise UsageError("to demand that a checkpoint covers the whole log, give one, and its key")
        if earlier is not None and not os.path.isfile(earlier):  # it is read twice, so no pipe will do
            raise NotFound(f"the earlier export {os.fspath(earlier)} is not a file")
        return cls(
            tuple(_signed(note, keys) for note in notes),
            tuple(map(authority_in, one_or_many(tsa_certs))),
            frozenset(accept_redactions),
            None if earlier is None else os.fspath(earlier),
            whole,
        )


def _signed(note: str, keys: Sequence[str]) -> "Checkpoint":
    """Any one of the keys may have signed it, since a key can be replaced."""
    from ..tlog.checkpoint import Checkpoint
    from ..tlog.note import VerifierKey

    with within("the key"):
        *others, last = [VerifierKey.parse(key) for key in keys]
    for verifier in others:
        with suppress(Tampered):
            return Checkpoint.signed_by(note, verifier)
    return Checkpoint.signed_by(note, last)


def authority_in(path: StrPath) -> "list[Certificate]":
    with needs_extra("anchor", "Checking timestamps"):
        from ..tlog.timestamp import read_certificates

    content = files.read_bytes(path, MIB)
    with within(files.label(path)):
        return read_certificates(content)
