"""Checks an attestation's hashes, and decides its entries again as the ledger did."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from ...errors import Reason, Tampered, TooNew
from ...projections import engine
from ...projections.gate.attested import Replayed
from ...projections.log.redactions import redacted
from ...projections.loops.declaration import LOOPS
from ...projections.records import MemoryView, WritableView
from ...projections.shadow import status as shadow
from ...projections.shadow.declaration import SHADOW
from ...projections.shadow.status import ShadowStatus
from ...schemas.event_types import CUSTOM, REDACTED, REFUSED
from ..audit.checks import admission
from ..audit.results import TamperedEntry
from ..entry import FORMAT, Entry, has_its_data, header, leaf_hash
from ..fold import recorded
from .contents import Contents


def replayed(contents: Contents, signer: str) -> Replayed:
    """Raises Tampered unless the ledger could have written these entries."""
    entries = list(contents.entries)
    _check_headers(contents, entries)
    _check_data(entries)
    sealed_away = {entry.run for entry in entries if entry.type in SHADOW.events and not entry.data}
    view, after, doubts = MemoryView(), "", {}
    for entry in entries:
        if entry.type in (REFUSED, REDACTED):  # a refusal's reasons may have come from any run
            apply(view, entry)
        elif is_judged(entry) and not (entry.type in SHADOW.events and entry.run in sealed_away):
            event = admission.admit(view, entry, after)
            if admission.is_read_differently(event):
                doubts[event.run] = Reason(
                    "replay.settled_differently", f"entry {entry.seq}: {admission.OTHER_READING}."
                )
        after = entry.recorded_at
    runs: dict[str, list[str]] = {}
    for entry in entries:
        if entry.run is not None:
            runs.setdefault(entry.run, []).append(entry.hash)
    if contents.run not in runs:
        raise Tampered(f"the attestation has no entry of its run, {contents.run!r:.300}")
    if not sealed_away <= contents.scores.keys():
        raise Tampered("the attestation withholds a run's sealed tests, and gives no score for them")
    return Replayed(
        view,
        signer,
        contents.run,
        contents.size,
        contents.head,
        {run: tuple(hashes) for run, hashes in runs.items()},
        dict(_scores(view, contents, sealed_away)),
        frozenset(run for run in sealed_away if run),
        {entry.seq: entry.run for entry in entries if entry.seq in redacted(view)},
        doubts,
    )


def is_judged(entry: Entry) -> bool:
    """Whether a gate rests on it. None rests on plans and outcomes, whose rules read unrelated runs."""
    return entry.type in LOOPS.events or entry.type in SHADOW.events or entry.type in (REFUSED, REDACTED)


def _check_headers(contents: Contents, entries: list[Entry]) -> None:
    for entry in entries:
        if engine.is_newer(entry.rules) or entry.v > FORMAT:
            raise TooNew(f"entry {entry.seq}")
        if entry.v != FORMAT or entry.rules < 1 or leaf_hash(header(entry)) != entry.hash:
            raise TamperedEntry(entry.seq, "does not match its hash: one of its columns was changed")
        if not 0 < entry.seq <= contents.size or (entry.seq == contents.size) != (
            entry.hash == contents.head
        ):
            raise TamperedEntry(entry.seq, "does not fit the head that the attestation names")
    for before, entry in pairwise(entries):
        if entry.seq <= before.seq or entry.rules < before.rules:
            raise TamperedEntry(entry.seq, f"is out of place after entry {before.seq}")
        if (entry.seq == before.seq + 1) != (entry.prev == before.hash):
            raise TamperedEntry(entry.seq, f"does not follow entry {before.seq} as its position says")


def _check_data(entries: list[Entry]) -> None:
    hashes = {}
    for entry in entries:
        if entry.type == REDACTED and has_its_data(entry):
            data = recorded(entry).data
            hashes[data.seq] = data.data_hash
    for entry in entries:
        kind = engine.kind_of(entry.type)
        if kind is None:
            raise TamperedEntry(entry.seq, f"has the type {entry.type!r:.80}, which no event has")
        if not entry.data and (
            entry.type in SHADOW.events or engine.declared_as(entry.type) in (REFUSED, CUSTOM)
        ):
            continue
        if not has_its_data(entry, None if kind.indelible else hashes.get(entry.seq)):
            raise TamperedEntry(entry.seq, "has data that does not match its hash, or a redaction's")


def apply(view: WritableView, entry: Entry) -> None:
    """Takes the entry as admitted, without deciding it again."""
    try:
        if entry.data:
            engine.evolve(view, recorded(entry))
    except admission.RULES_CHOKED as error:
        raise TamperedEntry(entry.seq, f"is well hashed, but the rules cannot read it: {error!r}") from None


def _scores(
    view: MemoryView, contents: Contents, sealed_away: set[str | None]
) -> Iterator[tuple[str, ShadowStatus]]:
    for run, word in contents.scores.items():
        if run in sealed_away:
            yield run, word
        elif score := shadow.status(view, run):
            # Only the signer's ledger knows whether another run used the seal.
            known = {warning.code for warning in score.warnings}
            more = (warning for warning in word.warnings if warning.code not in known)
            yield run, replace(score, warnings=(*score.warnings, *more))
