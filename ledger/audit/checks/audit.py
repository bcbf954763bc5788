"""One audit of one log: a pass over its entries, and then the claims that the pass has shown."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Self

from ....errors import Reason, Refused, Tampered
from ....formats import times
from ....formats.figures import counted
from ....projections.quoting import shortlist
from ....schemas.event_types import ANCHORED
from ...attachments import QUOTED_KEY, Source
from ...entry import Entry, has_its_data
from ...stores.base import Snapshot, Transaction
from ...stores.sqlite.session import scratch
from ..results import AttachmentCounts, Progress, Redaction, TamperedEntry, Verification
from ..trust import AuditTrust
from .attachments import AttachmentCheck
from .chain import Chain

if TYPE_CHECKING:
    from ...tlog.checkpoint import Checkpoint
    from .timestamps import Anchor

_LISTED = 20
_CLOCKS_DIFFER = timedelta(minutes=5)
_NOT_SHOWN = {
    "claim.checkpoint": "that nothing was cut off or rewritten, as anyone with the file could do. "
    "That takes a checkpoint that you kept: --checkpoint and --key.",
    "claim.timestamps": "when any entry existed, by a clock other than the ledger's. That takes `anchor`.",
    "claim.rules": "that the rules would have admitted each event. That takes `replay`.",
    "claim.projections": "that the stored verdicts follow from the log. That takes `replay` on the database.",
}


class Audit:
    """Call `verify` or `replay` once, and then `conclude`. Each raises if what it checks does not hold."""

    def __init__(
        self,
        trust: AuditTrust,
        total: int | None = None,
        progress: Progress | None = None,
        passed: Snapshot | None = None,
    ) -> None:
        """With a ledger that has `passed` this audit before, it is of the entries that go on from there."""
        self.chain = Chain(total, progress, passed)
        self._trust, self._passed = trust, passed
        self._anchors: list[Anchor] = []
        self._redacted: dict[int, Entry] = {}
        self._latest = "", 0
        """The latest time of any entry, and its position."""
        self._attachments: AttachmentCheck | None = None
        self._roots: dict[int, bytes] = {}
        self._warnings: tuple[Reason, ...] = ()
        self._shown: dict[str, str] = {}
        self._not_shown = dict(_NOT_SHOWN)
        self._resources = ExitStack()
        self._resources.callback(self.chain.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: object) -> None:
        self._resources.__exit__(kind, error, None)

    @property
    def has_timestamps(self) -> bool:
        return bool(self._anchors)

    def check_attachments(self, source: Source, store: Snapshot | None = None) -> AttachmentCheck:
        """Call this first, if they are to be checked. A ledger's `store` may hold only what its log names."""
        self._attachments = AttachmentCheck(source, store, self._resources, self._passed)
        return self._attachments

    def verify(self, entries: Iterable[Entry]) -> None:
        deque(self.checked(entries), maxlen=0)

    def replay(self, entries: Iterable[Entry], tables: Transaction | None = None) -> Snapshot:
        """Returns the projections that the log gives, in `tables` or else in temporary ones.

        After a ledger that has passed, they hold only the records that differ from its own.
        """
        # These bring in the models, which `verify` does without.
        from .refusals import Refusals
        from .verdicts import redecide

        tables = tables or self._resources.enter_context(scratch())
        refusals = Refusals(self._passed)
        self._warnings = redecide(self.checked(entries), tables, refusals, self._passed)
        self.show("claim.rules", "the rules would have admitted each event, decided again from nothing.")
        if left_open := refusals.left_open():
            self._not_shown["claim.refusals"] = f"that the rules would have made these refusals: {left_open}."
        elif refusals.count:
            self.show(
                "claim.refusals", "the rules would have made each refusal, for the reasons that it gives."
            )
        return tables

    def compare(self, stored: Snapshot, replayed: Snapshot) -> None:
        from .verdicts import compare

        if stored.projections_current:
            compare(stored, replayed)
            self.show("claim.projections", "the stored verdicts are those that the log gives.")
        else:
            self._not_shown["claim.projections"] = (
                "that the stored verdicts follow from the log. They are of an older version, "
                "so nothing reads them, and the next use of the ledger rebuilds them."
            )

    def checked(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        attachments = self._attachments
        for entry in self.chain.checked(entries):
            if attachments and QUOTED_KEY in entry.data:  # an erasure has that key too
                attachments.see(entry)
            if entry.type == ANCHORED:
                from .timestamps import examine

                self._anchors.append(examine(entry, self._trust.authorities))
            if self._trust.earlier and not has_its_data(entry):
                self._redacted[entry.seq] = entry
            if str(entry.recorded_at) > self._latest[0]:
                self._latest = str(entry.recorded_at), entry.seq
            yield entry

    def show(self, claim: str, words: str) -> None:
        self._not_shown.pop(claim, None)
        self._shown[claim] = words

    def roots(self, *sizes: int) -> dict[int, bytes]:
        """The Merkle roots at those of these sizes that the log reaches, and at each anchor's."""
        wanted = {*sizes, *(anchor.size for anchor in self._anchors)}
        if not wanted <= self._roots.keys():
            self._roots = self.chain.roots(wanted)
        return self._roots

    def conclude(self) -> Verification:
        size, covered = self.chain.size, [0, *(checkpoint.size for checkpoint in self._trust.checkpoints)]
        roots = self.roots(*covered)
        reasons = self._checkpoints_hold(roots) + self._timestamps_hold(roots)
        counts = self._attachment_counts
        if reasons:
            raise Refused(reasons)
        chain = Reason(
            "claim.chain", f"the log is self-consistent: {_count(size)}, each chained to the last."
        )
        return Verification(
            entries=size,
            head=self.chain.head,
            beyond_checkpoint=size - max(covered),
            shown=(chain, *(Reason(*claim) for claim in self._shown.items())),
            not_shown=tuple(Reason(*claim) for claim in self._not_shown.items()),
            redactions=tuple(self.chain.redactions),
            warnings=(*self._warnings, *self._from_the_future()),
            rules=(self.chain.first_rules, self.chain.rules) if size else None,
            attachments=counts,
        )

    @cached_property
    def _attachment_counts(self) -> AttachmentCounts:
        counts = self._attachments.conclude() if self._attachments else AttachmentCounts()
        if counts.withheld:
            self._not_shown["claim.attachments"] = (
                f"what {counted(counts.withheld, 'withheld attachment')} held. No erasure accounts for that, "
                "so ask for the bytes. With an export, they take --attachments."
            )
        elif counts.present:
            self.show("claim.attachments", "each attachment that was not erased is there, and is unchanged.")
        return counts

    def _extends(self, checkpoint: "Checkpoint", roots: dict[int, bytes]) -> None:
        size, covered = self.chain.size, checkpoint.size
        if size < covered:
            raise TamperedEntry(
                size + 1,
                f"is missing: the log was cut off, for the checkpoint covers {_count(covered)}",
            )
        if roots[covered] != checkpoint.root:
            raise Tampered(
                f"the first {_count(covered)} are not those that the checkpoint covers: "
                "the history was rewritten, or this is another ledger"
            )

    def _checkpoints_hold(self, roots: dict[int, bytes]) -> list[Reason]:
        checkpoints = self._trust.checkpoints
        for checkpoint in checkpoints:
            self._extends(checkpoint, roots)
        later = [
            r for r in self.chain.redactions if any(r.seq <= c.size < r.recorded_in for c in checkpoints)
        ]
        reasons = self._redactions_hold(later)
        if not checkpoints:
            return reasons
        last = max(checkpoints, key=lambda checkpoint: checkpoint.size)
        exception = ", but for the data of the redacted entries below" if later else ""
        others = f" The log extends all {len(checkpoints)} checkpoints." if len(checkpoints) > 1 else ""
        self.show(
            "claim.checkpoint",
            f"nothing up to entry {last.size} changed since {last.origin} signed it{exception}.{others}",
        )
        if self._trust.whole and last.size < self.chain.size:
            message = f"the checkpoint covers {last.size} of {_count(self.chain.size)}."
            reasons.append(Reason("checkpoint.not_whole", f"{message} Ask for one of the log as it is now."))
        return reasons

    def _redactions_hold(self, after_checkpoint: list[Redaction]) -> list[Reason]:
        confirmed, objection = self._against_earlier
        # What was redacted before the first checkpoint is part of what the auditor began with.
        began = min((each.size for each in self._trust.checkpoints), default=0)
        if earlier := self._trust.earlier:
            began = 0 if isinstance(earlier, str) else earlier.head().seq
        since = (each for each in self.chain.redactions if each.recorded_in > began)
        if unchecked := sorted({each.seq for each in since if each not in confirmed}):
            self._not_shown["claim.redactions"] = (
                f"that only the named text changed in the redaction of entry {listed(unchecked)}. "
                "That takes an export from before it: --earlier."
            )
        elif confirmed:
            self.show(
                "claim.redactions", "each redaction erased only the text it names, and changed no verdict."
            )
        accepted = self._trust.accepted_redactions
        if objection and not accepted >= set(unchecked):
            advice = (
                f"If you agree to that, pass --accept-redaction for each redacted entry: {listed(unchecked)}."
            )
            return [Reason(one.code, f"in a redaction, {one.message} {advice}") for one in objection.reasons]
        return [
            Reason(
                "redaction.after_checkpoint",
                f"entry {redaction.seq} was redacted after the checkpoint, in entry {redaction.recorded_in} "
                f"({redaction.reason:.200}). Any of its data may have changed. If you agree to that, "
                f"pass --accept-redaction {redaction.seq}. Or check it against an older export: --earlier.",
            )
            for redaction in after_checkpoint
            if redaction.seq not in accepted and redaction not in confirmed
        ]

    @cached_property
    def _against_earlier(self) -> tuple[frozenset[Redaction], Refused | None]:
        if self._trust.earlier is None:
            return frozenset(), None
        from .redactions import EarlierCopy

        confirmed, objection = EarlierCopy(self._trust.earlier, self.chain, self._redacted).confirmed()
        return frozenset(confirmed), objection

    def _timestamps_hold(self, roots: dict[int, bytes]) -> list[Reason]:
        for anchor in self._anchors:
            anchor.check_root(roots[anchor.size])
        if self._anchors and self._trust.authorities:
            last = max(self._anchors, key=lambda anchor: anchor.size)
            self.show(
                "claim.timestamps",
                f"each timestamp is from an authority that you trust. Entries up to {last.size} existed by "
                f"{last.stamped_at}, and {self.chain.size - last.size} lie beyond them.",
            )
        elif self._anchors:
            self._not_shown["claim.timestamps"] = (
                "that the log's timestamps are from a real authority, on which `anchored` plans rest. "
                "That takes its certificate: --tsa-cert."
            )
        return [anchor.distrust for anchor in self._anchors if anchor.distrust]

    def _from_the_future(self) -> list[Reason]:
        moment, seq = max([self._latest, *((anchor.stamped_at, anchor.seq) for anchor in self._anchors)])
        if moment <= times.spell(datetime.now(UTC) + _CLOCKS_DIFFER):
            return []
        message = f"entry {seq} is dated {moment:.40}, more than five minutes ahead of this machine's clock."
        return [Reason("time.future", f"{message} One of the two clocks is wrong, or the time was forged.")]


def listed(seqs: Sequence[int]) -> str:
    return shortlist(seqs, _LISTED)


def _count(entries: int) -> str:
    return counted(entries, "entry", "entries")
