"""Auditing, exporting and restoring the log. The work is imported on first use, to keep start-up short."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ...schemas.errors import needs_extra
from .base import Base

if TYPE_CHECKING:
    from ...schemas.files import StrPath
    from ..audit.results import Anchored, Progress, Redacted, Verification


class Audit(Base):
    def verify(
        self,
        *,
        checkpoint: str | None = None,
        key: str | None = None,
        tsa_certs: Iterable[StrPath] = (),
        accept_redactions: Iterable[int] = (),
        progress: Progress | None = None,
    ) -> Verification:
        """Recomputes the chain. It returns only if all that it checked holds, and writes nothing.

        `checkpoint` is the text of one that you kept, and `key` its verifier key. `tsa_certs` are the
        certificate files of the timestamp authorities that you trust.

        Raises Tampered, or Refused for a redaction or an authority that you have not accepted.
        """
        from ..audit import audits
        from ..audit.trust import Trust

        return audits.verify(self._backend, Trust.of(checkpoint, key, tsa_certs, accept_redactions), progress)

    def replay(
        self,
        *,
        rebuild: bool = False,
        checkpoint: str | None = None,
        key: str | None = None,
        tsa_certs: Iterable[StrPath] = (),
        accept_redactions: Iterable[int] = (),
        progress: Progress | None = None,
    ) -> Verification:
        """As `verify`; then decides every event again, and compares the stored verdicts or rebuilds them."""
        from ..audit import audits
        from ..audit.trust import Trust

        trust = Trust.of(checkpoint, key, tsa_certs, accept_redactions)
        if rebuild:
            return audits.rebuild(self._backend.local("a rebuild"), trust, progress)
        return audits.replay(self._backend, trust, progress)

    def export(self) -> Iterator[bytes]:
        """The log as JSON Lines, a line at a time."""
        from ..audit import export

        return export.lines(self._backend.entries())

    def restore(self, path: StrPath, *, progress: Progress | None = None) -> Verification:
        """Fills this empty ledger from an export that passes `replay`, with the same hashes."""
        from ..audit import offline

        return offline.restore(self._backend.local("restore"), path, progress)

    def checkpoint(self, key_file: StrPath, *, progress: Progress | None = None) -> str:
        """Verifies the log, and signs its size and root with the key that `generate_key` wrote.

        Raises Tampered for a log that does not extend the key's last checkpoint, which is kept beside it.
        """
        from ..audit import signing

        return signing.sign(self._backend, key_file, progress)[1]

    def prove(self, seq: int, *, checkpoint: str | None = None, withhold_data: bool = False) -> str:
        """An entry with the proof that it is in the log of `checkpoint`, or else of the last one signed."""
        from ..audit import proving
        from ..local import LocalBackend
        from ..reads import audit

        if isinstance(self._backend, LocalBackend):
            return proving.prove(self._backend, seq, checkpoint, withhold_data)
        return self._backend.ask(audit.proof, seq=seq, checkpoint=checkpoint, withhold_data=withhold_data)

    def anchor(
        self,
        tsa: str,
        *,
        tsa_cert: StrPath,
        key_file: StrPath | None = None,
        timeout: float = 20,
        progress: Progress | None = None,
    ) -> Anchored:
        """Has the RFC 3161 authority at the URL `tsa` stamp a checkpoint, and records its token.

        The checkpoint is signed if `key_file` is given. Nothing is recorded unless `tsa_cert` vouches for
        the token. The authority sees one hash, and nothing of the log.
        """
        backend = self._backend.local("anchor")
        with needs_extra("anchor", "Anchoring"):
            from ..audit import anchoring

        return anchoring.anchor(backend, self._recorder, tsa, tsa_cert, key_file, timeout, progress)

    def redact(self, seq: int, *pointers: str, reason: str, progress: Progress | None = None) -> Redacted:
        """Erases the text at JSON Pointers into an entry's data, for good. Other writers wait meanwhile.

        Raises Refused if that would change a status, a score or a reason code.
        """
        from ..audit import redaction

        return redaction.redact(
            self._backend.local("redact"), self._recorder, seq, pointers, reason, progress
        )
