"""`redact`: erases text from an entry, with its copies, and records that it did.

Once erased, a text cannot be searched for. So its copies are found first, and go in the same transaction.
By default only those go that are beyond doubt: the whole text, in the entry's own run. Nothing tells which
part of a text is the secret, and another run may have the same ordinary words. So the others are listed.

The header commits to `data` by a salted hash, so every `hash`, checkpoint and proof still holds. The old
salt goes with the old text, which leaves nothing to test a guess against.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import orjson

from ...errors import NotFound, Reason, Refused, Tampered, Unavailable, UsageError
from ...formats import dates, strict_json
from ...formats.search import Search
from ...schemas.event_types import REDACTED
from .. import attachments, erasure
from .. import entry as format1
from ..attachments import Attachment
from ..entry import Entry, Receipt
from ..fold import rebuild, recorded
from ..local import LocalBackend
from ..reads.prompts import FROM_PROMPTS
from ..state import State
from ..stores.base import Snapshot
from ..versions import known_head
from ..write.appender import Appender
from ..write.draft import own_draft
from . import redact_attachments
from .checks.audit import Audit
from .checks.divergence import Divergence, check_same_verdicts, follow_redaction, verdicts_on
from .copies import Copies, Pointers, why_indelible
from .results import Erased, Progress, Redacted
from .trust import AuditTrust

_MOST_PROMPTS = 25


def redact(
    backend: LocalBackend,
    recorder: str,
    seq: int,
    pointers: Sequence[str],
    reason: str,
    progress: Progress | None,
    everywhere: bool | None,
    outside: Callable[[Search, Search], Erased],
) -> Redacted:
    """`outside` erases what one search finds in scratch files, and looks for the other on remotes."""
    if not pointers:
        raise UsageError("a redaction needs at least one pointer, and a reason")
    check_reason(reason)
    strict_json.encode({"pointers": pointers})
    with backend.store.read() as log:  # a redaction creates no ledger, and no writer waits for this search
        texts, prompts = _meant(log, _change(target := _target(log, seq), pointers))
        traces = erasure.traces(texts)
        search, whole = traces if everywhere else erasure.wholes(texts if everywhere is None else ())
        run = None if everywhere else target.run or ""
        holding = [it for it in redact_attachments.holding(log, traces[0]) if it not in prompts]
        going = holding if everywhere else redact_attachments.holding(log, search, run)
    check_reason(reason, reason in traces[1] or traces[0].in_text(reason))
    with backend.writer.appending() as appender:
        redacting = _Redacting(appender, progress)
        done = redacting.apply(seq, pointers, reason, recorder, traces, (search, whole), run)
        erased, _ = redact_attachments.erase(appender, [*dict.fromkeys(prompts + going)], reason, recorder)
        staying = sorted({*holding} - {*going})
        done = replace(done, erased_attachments=places(erased), in_attachments=places(staying))
    if traces[0] and everywhere is not False:
        other = outside(traces[0], search)
        done = replace(done, files=other.files, left=done.left + other.left, published=other.published)
    holders = [*map(str, done.also_in or ()), *(f"{name} of {at}" for at, name in done.in_attachments)]
    holders += (ref for each in done.published for ref in each.refs)
    more = f" These still hold the text: {', '.join(holders)}" if holders else ""  # no retry can find them
    scrub(backend, f"entry {seq} is redacted", more)
    return done


def redact_all(
    backend: LocalBackend,
    recorder: str,
    pointers: Mapping[int, Sequence[str]],
    reason: str,
    progress: Progress | None,
) -> list[Receipt]:
    """Erases at these pointers into each of these entries, or raises Refused and erases nothing."""
    with backend.writer.appending() as appender:
        return _Redacting(appender, progress).apply_all(pointers, reason, recorder)


def redact_before(backend: LocalBackend, recorder: str, date: str, reason: str) -> Erased:
    """Retention: erases the attachments of the entries that were recorded before a month, day or time."""
    check_reason(reason)
    try:
        moment = dates.bound(date)
    except ValueError as error:
        raise UsageError(f"the date is a month (2026-01), a day (2026-01-31) or a time: {error}") from None
    with backend.store.read() as log:
        older = redact_attachments.recorded_before(log, moment)
    with backend.writer.appending() as appender:
        erased, receipts = redact_attachments.erase(appender, older, reason, recorder, moment)
    scrub(backend, "the attachments are erased")
    return Erased(tuple(receipts), attachments=places(erased))


def check_reason(reason: str, holds_the_text: bool = False) -> None:
    if not reason.strip():
        raise UsageError("a redaction needs a reason")
    if holds_the_text:
        raise UsageError("the reason holds the text to erase, and would keep it for good. Reword it.")
    strict_json.encode({"reason": reason})


def scrub(backend: LocalBackend, done: str, more: str = "") -> None:
    """Even where nothing was erased just now, since an earlier try may have been killed before this."""
    try:
        backend.store.scrub()
    except Unavailable as error:
        raise Unavailable(
            f"{done}, but the old bytes may still be in the files: {error}. "
            f"Run the same command again to remove them.{more}"
        ) from error


def places(attachments: Iterable[Attachment]) -> tuple[tuple[int, str], ...]:
    return tuple((one.seq, one.name) for one in attachments)


class _Change(NamedTuple):
    """An entry as it will be, the pointers as they lead into its data, and the texts that were there."""

    entry: Entry
    pointers: list[str]
    erased: list[str]


class _Redacting:
    """All of it happens in the appender's transaction, so a refusal leaves the ledger as it was."""

    def __init__(self, appender: Appender, progress: Progress | None) -> None:
        self._appender, self._log = appender, appender.transaction
        self._progress = progress

    def apply_all(self, pointers: Mapping[int, Sequence[str]], reason: str, recorder: str) -> list[Receipt]:
        changes = self._changes(dict(sorted(pointers.items())))
        self._overwrite([change.entry for change in changes], self._replayed(changes))
        return [self._record(change, reason, recorder) for change in changes]

    def apply(
        self,
        seq: int,
        pointers: Sequence[str],
        reason: str,
        recorder: str,
        listed: erasure.Traces,
        going: erasure.Traces,
        run: str | None,
    ) -> Redacted:
        """The copies that `going` finds in the `run`, or with None in any, are erased too."""
        named = _change(_target(self._log, seq), pointers)
        if not named.erased:  # a retry, perhaps of a redaction that was killed before the files were scrubbed
            return Redacted(self._earlier_record(seq), seq, None)

        def find(traces: erasure.Traces, run: str | None) -> Copies:
            return Copies(
                (named.entry if it.seq == seq else it for it in self._log.entries(run=run)), *traces
            )

        copies = find(going, run)
        others = copies if run is None else find(listed, None)
        chosen = {seq: named.pointers}
        passed: list[tuple[list[_Change], Divergence]] = []

        def add(more: Pointers) -> None:
            wanted = {at: [*chosen.get(at, ()), *more.get(at, ())] for at in (seq, *sorted(chosen | more))}
            changes = self._changes(wanted)
            passed[:] = [(changes, self._replayed(changes))]
            chosen.update(wanted)

        try:
            try:  # all at once, since the named text may be one that two entries have to share
                add(copies.pointers())
            except Refused:
                if not copies.pointers():
                    raise
                add({})
                copies.erase(add)
            changes, divergence = passed[0]
            self._overwrite([change.entry for change in changes], divergence)
        except Refused as refusal:
            advice = " Nothing was erased." + (" Name less of the entry." if len(named.erased) > 1 else "")
            raise Refused(Reason(one.code, one.message + advice) for one in refusal.reasons) from None
        receipts = [self._record(change, reason, recorder) for change in changes]
        kept = tuple(
            (at, it)
            for at, found in others.pointers().items()
            for it in found
            if it not in chosen.get(at, ())
        )
        also_in = tuple(sorted(others.left_in().union(at for at, _ in kept)))
        redacted = tuple(change.entry.seq for change in changes[1:])
        return Redacted(receipts[0], seq, also_in, kept, redacted, left=copies.left())

    def _changes(self, pointers: Mapping[int, Sequence[str]]) -> list[_Change]:
        return [_change(_target(self._log, seq), found) for seq, found in pointers.items()]

    def _replayed(self, changes: list[_Change]) -> Divergence:
        """Raises Refused if a verdict would change.

        The log is verified too: a redaction must not come to vouch for data that was tampered with.
        """
        with Audit(AuditTrust(), self._appender.head.seq, self._progress) as audit:
            redacted = {change.entry.seq: change.entry for change in changes}
            divergence = follow_redaction(audit.checked(self._log.entries()), redacted)
        runs, records = divergence.runs, divergence.records
        check_same_verdicts(verdicts_on(self._log, runs), verdicts_on(self._log, runs, records))
        return divergence

    def _overwrite(self, entries: list[Entry], divergence: Divergence) -> None:
        before = verdicts_on(self._log, divergence.runs)
        for entry in entries:
            self._log.overwrite_data(entry.seq, entry.salt, entry.data)
        changed = {key: record for key, record in divergence.records.items() if record is not None}
        if len(changed) < len(divergence.records):  # only a rebuild removes a record
            rebuild(self._log)
            self._appender.state = State(self._log)
        for (table, key), record in changed.items():
            self._appender.state.put(table, key, record)
        self._appender.state.flush(self._log)
        check_same_verdicts(before, verdicts_on(self._log, divergence.runs))

    def _record(self, change: _Change, reason: str, recorder: str) -> Receipt:
        entry = change.entry
        digest = format1.data_hash(bytes.fromhex(entry.salt), entry.data.encode())
        record = {"seq": entry.seq, "pointers": change.pointers, "reason": reason, "data_hash": digest}
        return self._appender.add(own_draft(REDACTED, "", record, recorder))

    def _earlier_record(self, seq: int) -> Receipt:
        records = [entry for entry in self._log.entries(after=seq, run="") if entry.type == REDACTED]
        for entry in reversed(records):
            if recorded(entry).data.seq == seq:
                return format1.receipt(entry)
        raise UsageError(f"there is nothing to erase: entry {seq} has only {erasure.MARKER} there")


def _target(log: Snapshot, seq: int) -> Entry:
    if not 1 <= seq <= (size := known_head(log).seq):
        raise NotFound(f"there is no entry {seq}: the ledger has {size}")
    if (entry := log.entry(seq)) is None:
        raise Tampered(f"entry {seq} is missing from the log. Run `verify`.")
    if why := why_indelible(entry):
        raise Refused([Reason("redaction.indelible", f"entry {seq} is {entry.type}, and {why}.")])
    return entry


def _meant(log: Snapshot, change: _Change) -> tuple[list[str], list[Attachment]]:
    """The texts to look for. Listings show prompts as the objective, so to name that is to name them."""
    texts = [text for text in change.erased if text != FROM_PROMPTS]
    named = attachments.named_by(change.entry) if texts != change.erased else ()
    prompts = [one for one in named if one.name == "prompts"]
    for kept in filter(None, (attachments.checked(one, log.attachment) for one in prompts)):
        joined = b"".join(attachments.content(kept)).decode(errors="ignore")
        texts += filter(str.strip, joined.split("\n\n", _MOST_PROMPTS))  # a brief quotes each on its own
    return texts, prompts


def _erasable(entry: Entry) -> dict[str, Any]:
    """Its data, without what the ledger settled."""
    sent: dict[str, Any] = recorded(entry).sent()
    return {**sent, format1.METADATA: entry.metadata} if entry.metadata else sent


def _change(entry: Entry, pointers: Sequence[str]) -> _Change:
    data = _erasable(entry)
    # Pointers lead into `data`, but `/data/...` is what someone who has the entry before them may type.
    inside = [p[5:] if p.startswith("/data/") and "data" not in data else p for p in pointers]
    erased = erasure.erase(data, inside)
    metadata = data.pop(format1.METADATA) if entry.metadata else None
    sent = orjson.dumps(data, option=orjson.OPT_SORT_KEYS)
    text = format1.join_data(sent, format1.split_data(entry)[1], metadata).decode()
    return _Change(entry._replace(salt=os.urandom(16).hex(), data=text), inside, erased)
