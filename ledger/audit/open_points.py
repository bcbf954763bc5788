"""What a mirror's updates warned of or could not show. The copy keeps it, so that each update says it all."""

from collections.abc import Iterator

import msgspec

from ...errors import Reason
from ...schemas.event_types import ERASED
from .. import attachments
from ..attachments import Attachment
from ..stores.base import TREE, Snapshot, Transaction
from .checks.audit import listed
from .intake import Intake

_KEY = "mirror.open"
_MOST = 100
"""Of warnings and of claims, the latest so many are kept."""
_TIMESTAMPS = Reason(
    "claim.timestamps",
    "that the log's timestamps are from a real authority, on which `anchored` plans rest. "
    "That takes `verify --tsa-cert` on the copy.",
)


class OpenPoints(msgspec.Struct):
    warnings: list[Reason] = []
    claims: list[Reason] = []
    unseen: list[int] = []
    """The entries that were redacted before the copy had them."""
    withheld: list[int] = []
    """The entries of which the copy lacks an attachment that was not erased."""

    @staticmethod
    def of(copy: Snapshot) -> "OpenPoints":
        return msgspec.json.decode(copy.state(TREE, _KEY) or "{}", type=OpenPoints)

    def save(self, copy: Transaction) -> None:
        copy.put(TREE, [(_KEY, msgspec.json.encode(self).decode())])

    def add(self, passed: Intake, copy: Snapshot, size: int, *, whole: bool) -> None:
        """The `copy` had `size` entries, and has just stored those that `passed`."""
        found = passed.verification
        if whole:  # that says it all again, without erased text. But a forged time may be past by now.
            self.warnings, self.claims = [it for it in self.warnings if it.code == "time.future"], []
        claims = [it for it in found.not_shown if it.code == "claim.refusals"]
        claims += [_TIMESTAMPS] if passed.has_timestamps else []
        self.warnings = [*dict.fromkeys([*self.warnings, *found.warnings])][-_MOST:]
        self.claims = [*dict.fromkeys([*self.claims, *claims])][-_MOST:]
        self.unseen = sorted({*self.unseen, *(it.seq for it in found.redactions if it.seq > size)})
        self.withheld = sorted({*self.withheld, *passed.attachments.withholding()})
        if found.attachments.erased:
            self.recount(copy)

    def lacking(self, copy: Snapshot) -> Iterator[Attachment]:
        records = (it for it in copy.entries(run="") if it.type == ERASED) if self.withheld else ()
        erased = {one for record in records for one in attachments.erased_by(record)}
        for entry in filter(None, map(copy.entry, self.withheld)):
            held = {name for _, name in copy.attached(entry.seq)}
            named = attachments.named_by(entry)
            yield from (it for it in named if it.name not in held and (it.seq, it.digest) not in erased)

    def recount(self, copy: Snapshot) -> None:
        self.withheld = sorted({one.seq for one in self.lacking(copy)})

    def not_shown(self) -> Iterator[Reason]:
        yield from self.claims
        if self.withheld:
            what = f"what the withheld attachments of entry {listed(self.withheld)} held."
            yield Reason("claim.attachments", f"{what} The mirror takes them once its source has them.")
        if self.unseen:
            what = f"that only the named text changed in the redaction of entry {listed(self.unseen)}."
            yield Reason("claim.redactions", f"{what} The mirror never had that text.")
