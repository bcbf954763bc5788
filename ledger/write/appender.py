"""The one write path: judge a draft, chain it, and apply it to the projections, in one transaction."""

import os
from collections.abc import Sequence
from hashlib import sha256
from io import BytesIO
from itertools import chain
from typing import Any

from msgspec.structs import replace

from ...errors import Reason, Refused, Tampered
from ...projections import engine
from ...projections.protocol import Rules
from ...projections.records import SPENDER, USAGE, Recorded
from ...projections.runs import RUNS
from ...schemas.event_types import REFUSED
from .. import attachments
from .. import entry as format1
from ..entry import Entry, Head, Receipt
from ..erasure import same_but_erased
from ..state import State
from ..stores.base import Row, Transaction
from . import refusals, tracing, uploads
from .clock import Clock, new_id
from .draft import Draft, as_sent, own_draft, same_content

_MAX_UNWRITTEN_BYTES = 1024 * 1024
_SALT = 16
_HEADER_BYTES = 500  # roughly
_DRAWING = frozenset(name for name, kind in engine.TYPES.items() if kind.draws)
_SHARE_BATCHES = {name for name, kind in engine.TYPES.items() if kind.shares_batch}


class OutOfReach(Refused):
    """The event belongs to a run that its recorder may not enter, so not even a refusal goes there."""

    def __init__(self) -> None:
        message = "the event belongs to a run outside this token's, whichever run it names."
        super().__init__([Reason("auth.denied", message)])


class Appender:
    """Nothing that it adds is durable, or may be acknowledged, before its transaction commits."""

    def __init__(self, transaction: Transaction, head: Head, state: State, clock: Clock) -> None:
        self.transaction = transaction
        self.head = head
        self.state = state
        self._clock = clock
        # Plain tuples: the garbage collector soon forgets those, and SQLite binds them faster.
        self._unwritten: list[Row] = []
        self._unwritten_bytes = 0
        self._unwritten_by_id: dict[str, Row] = {}
        self._stored_by_id: dict[str, Entry] = {}
        self._salts = BytesIO()

    def look_ahead(self, drafts: Sequence[Draft]) -> None:
        """Finds which of these drafts' ids are taken, in one query. Call it before adding them."""
        if self._unwritten_bytes > _MAX_UNWRITTEN_BYTES:
            self.flush()
        ids = [draft.id for draft in drafts if draft.id is not None]
        self._stored_by_id = {entry.id: entry for entry in self.transaction.find(ids)} if ids else {}
        self._salts = BytesIO(os.urandom(_SALT * len(drafts)))  # one call into the system for all

    def add(self, draft: Draft, batch_after: int | None = None) -> Receipt:
        """Adds the draft, returns the receipt of the event that it repeats, or raises Refused.

        `batch_after` is the position after which the draft's batch began.
        """
        if draft.type in _SHARE_BATCHES and batch_after is not None and batch_after < self.head.seq:
            # Whoever sends an outcome in one batch with its plan knew both at once.
            draft = replace(draft, resolved={**draft.resolved, "batch_after": batch_after})
        if draft.id_is_automatic:
            draft = self._with_own_id(draft)
        event, rules = self._recorded(draft), engine.rules(draft.type)
        if rules.home and (home := engine.home(self.state, event)) != draft.run:
            draft, event = replace(draft, run=home), replace(event, run=home)
        if draft.may_enter and not draft.may_enter(draft.run):
            raise OutOfReach
        if earlier := self._repeated(draft, event, rules):
            if draft.may_enter and not draft.may_enter(earlier.run or ""):
                raise OutOfReach
            return format1.receipt(earlier)
        if reasons := engine.decide(self.state, event, draft.expected_seq):
            raise Refused(reasons)
        return self._chain(draft, event)

    def add_each(self, drafts: Sequence[Draft]) -> list[Receipt | Refused]:
        """Judges each draft on its own, and records the refusals."""
        self.look_ahead(drafts)
        answers: list[Receipt | Refused] = []
        for draft in drafts:
            try:
                answers.append(self.add(draft))
            except Refused as refusal:
                self.refuse(draft, refusal)
                answers.append(refusal)
        return answers

    def refuse(self, draft: Draft, refusal: Refused, *, in_batch: bool = False) -> None:
        """Records a refusal, unless it is the run's latest entry already.

        `in_batch` says that the draft was judged after events which have been taken back since.
        """
        if isinstance(refusal, OutOfReach):
            return
        run = engine.home(self.state, self._recorded(draft))
        data = {"attempt": as_sent(draft), "reasons": refusal.reasons}
        record = replace(
            own_draft(REFUSED, run, data, draft.recorder), metadata=draft.metadata, trace=draft.trace
        )
        known = self.state.get(RUNS, run)
        if not (known and known.standing_refusal and self._same(record, self._entry(known.standing_refusal))):
            event = self._recorded(record)
            marks = refusals.settled_mark(draft)
            attempt = replace(draft, id=None) if draft.id_is_automatic else draft
            if in_batch or refusals.disagreement(self.state, event, attempt, self._is_taken):
                marks[refusals.OUT_OF_CONTEXT] = True
            if (
                (used := draft.resolved.get(USAGE))
                and known
                and known.events
                and not self._is_booked(attempt)
            ):
                marks |= {
                    USAGE: used,
                    SPENDER: {"model": draft.actor_model, "families": draft.actor_families},
                }
            self._chain(record, replace(event, resolved={**event.resolved, **marks}))

    def flush(self) -> None:
        if self._unwritten:
            self.transaction.insert(self._unwritten)
            self._unwritten, self._unwritten_bytes, self._unwritten_by_id = [], 0, {}
            self.state.flush(self.transaction)

    def _is_booked(self, draft: Draft) -> bool:
        """Whether the entry with the draft's id, or else one with its content, has its usage already."""
        if draft.id:
            alike = [one for one in (self._with_id(draft.id), *self.transaction.find([draft.id])) if one]
        else:
            entries = chain(self.transaction.entries(run=draft.run), map(Entry._make, self._unwritten))
            alike = [one for one in entries if one.type == draft.type and self._same(draft, one)]
        return any(format1.split_data(one)[1].get(USAGE) == draft.resolved[USAGE] for one in alike)

    def _with_own_id(self, draft: Draft) -> Draft:
        """A retry key is its recorder's own. If another's entry has it, each try finds the same variant."""
        key = draft.id
        while (taken := self._with_id(draft.id)) and taken.recorder != draft.recorder:
            variant = f"{key}~{sha256(f'{draft.id} {draft.recorder}'.encode()).hexdigest()[:12]}"
            self._stored_by_id.update((entry.id, entry) for entry in self.transaction.find([variant]))
            draft = replace(draft, id=variant)
        return draft

    def _with_id(self, event_id: str | None) -> Entry | None:
        if event_id in self._unwritten_by_id:
            return Entry._make(self._unwritten_by_id[event_id])
        return self._stored_by_id.get(event_id) if event_id else None

    def _is_taken(self, event_id: str) -> bool:
        return bool(self._with_id(event_id) or list(self.transaction.find([event_id])))

    def _repeated(self, draft: Draft, event: Recorded[Any], rules: Rules) -> Entry | None:
        if draft.id and (taken := self._with_id(draft.id)):
            is_same = self._same(draft, taken)
            if is_same and self._holds(taken, draft):
                return taken
            other = "attachments" if is_same else "content"
            message = (
                f"the id {draft.id!r} belongs to entry {taken.seq}, which has other {other}. Use a new id."
            )
            raise Refused([Reason(refusals.ID_CONFLICT, message)])
        if draft.id is None or draft.id_is_automatic:
            # No custom type is a run's `last_type`. Whoever expects an entry has seen it, and is no retry.
            run = self.state.get(RUNS, draft.run)
            seq = run.before_custom or run.last_seq if run and run.last_type == draft.type else None
            last = self._entry(seq) if seq and seq > (draft.expected_seq or 0) else None
            if last and self._same(draft, last) and self._holds(last, draft):
                return last
        if rules.repeats and (seq := rules.repeats(self.state, event)) is not None:
            first = self._entry(seq)
            is_counted = draft.resolved.get(USAGE) in (None, format1.split_data(first)[1].get(USAGE))
            if (has_files := self._holds(first, draft)) and (is_counted or self._same(draft, first)):
                return first
            advice = (
                "usage. This refusal books it" if has_files else "attachments. Give them to an `x.` event"
            )
            message = f"it only repeats entry {seq}, which cannot gain {advice}."
            raise Refused([Reason(refusals.REPEAT_CONFLICT, message)])
        if rules.resembles and (seq := rules.resembles(self.state, event)) is not None:
            like = self._entry(seq)
            if same_but_erased(replace(draft, run=like.run or ""), like) and self._holds(like, draft):
                return like
        return None

    def _same(self, draft: Draft, entry: Entry) -> bool:
        return same_content(draft, entry) or same_but_erased(draft, entry)

    def _holds(self, entry: Entry, draft: Draft) -> bool:
        """Whether the entry has each of the draft's attachments, so that its receipt would drop none."""
        stored = {one.name: one for one in attachments.named_by(entry)} if draft.attachments else {}
        return all(
            (one := stored.get(upload.name)) and upload.is_same_as(one, self.transaction.salt_of(one))
            for upload in draft.attachments
        )

    def _entry(self, seq: int) -> Entry:
        if 0 <= (behind := self.head.seq - seq) < len(self._unwritten):
            return Entry._make(self._unwritten[-1 - behind])
        if stored := self.transaction.entry(seq):
            return stored
        raise Tampered(f"entry {seq} is missing from the log. Run `replay`.")

    def _recorded(self, draft: Draft) -> Recorded[Any]:
        micros, recorded_at = self._clock.tick(now := self.transaction.now())
        reading = None if micros == now else self._clock.behind(now)
        return Recorded(
            self.head.seq + 1,
            engine.RULES,
            draft.id or new_id(micros),
            draft.type,
            draft.run,
            draft.actor_id,
            draft.actor_model,
            draft.actor_families,
            draft.recorder,
            draft.occurred_at,
            recorded_at,
            draft.data,
            {**draft.resolved, "clock": reading} if reading else draft.resolved,
            draft.sent.decode(),
        )

    def _chain(self, draft: Draft, event: Recorded[Any]) -> Receipt:
        salt = self._salts.read(_SALT) or os.urandom(_SALT)
        resolved = event.resolved
        if draft.attachments:
            resolved = {**resolved, attachments.KEY: uploads.listed(draft.attachments)}
            for upload in draft.attachments:
                self.transaction.attach(event.seq, upload.name, upload.kept())
        metadata = {tracing.KEY: draft.trace, **(draft.metadata or {})} if draft.trace else draft.metadata
        data = format1.join_data(draft.sent, resolved, metadata)
        columns = (
            format1.FORMAT,
            event.rules,
            event.seq,
            event.id,
            event.type,
            event.run or None,
            event.actor_id,
            event.actor_model,
            ",".join(event.actor_families) or None,
            event.recorder,
            event.occurred_at,
            event.recorded_at,
            format1.data_hash(salt, data),
            self.head.hash,
        )
        digest = format1.leaf_hash(format1.header(columns))
        engine.evolve(self.state, replace(event, hash=digest) if event.type in _DRAWING else event)
        entry = (*columns, digest, salt.hex(), data.decode())
        self._unwritten.append(entry)
        self._unwritten_bytes += len(data) + _HEADER_BYTES
        self._unwritten_by_id[event.id] = entry
        self.head = Head(event.seq, digest, event.recorded_at, event.rules)
        return Receipt(event.seq, event.id, digest, event.recorded_at)
