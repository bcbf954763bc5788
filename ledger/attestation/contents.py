"""What goes into a run's attestation. Each part is found by key, so the size of the log costs nothing."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from typing import Any

from ...errors import Reason
from ...projections.loops import records, related
from ...projections.loops.declaration import LOOPS
from ...projections.runs import existing
from ...projections.shadow import status as shadow
from ...projections.shadow.declaration import SHADOW
from ...projections.shadow.records import SHADOW_SCORES
from ...projections.shadow.status import ShadowStatus
from ...schemas.event_types import CUSTOM_PREFIX, REDACTED, REFUSED
from ..entry import Entry, has_its_data, split_data
from ..fold import recorded
from ..history import StoredHistory

_OTHER_RUNS_FINDING = re.compile(r"/F\d+: ")
_UNSAID = "its words are withheld with the sealed tests. `status` on the signer's ledger has them."


@dataclass(frozen=True, slots=True)
class Contents:
    """A run and the runs related to it, in a log of `size` entries whose last has the hash `head`.

    An entry that is withheld has no salt and no data. `scores` are those of the runs with sealed tests.
    """

    run: str
    size: int
    head: str
    entries: tuple[Entry, ...]
    scores: dict[str, ShadowStatus]


def contents(history: StoredHistory, run: str, sealed: bool = False) -> Contents:
    """All that an attestation of the run holds. With `sealed`, that includes its sealed tests."""
    existing(history, run)
    runs = related.runs(history, run)
    entries = [entry for name in runs for entry in history.entries(run=name)]
    changes = (change.id for name in runs for change in related.outputs(history, name))
    entries += map(history.entry, related.approvals(history, changes))
    entries += _redactions(history, entries)
    listed = (
        entry._replace(salt="", data="") if is_private(entry, sealed and entry.run == run) else entry
        for entry in sorted(entries, key=lambda entry: entry.seq)
    )
    scores = {name: wordless(score) for name in runs if (score := shadow.status(history, name))}
    head = history.entry(history.size).hash
    return Contents(run, history.size, head, tuple(listed), scores)


@dataclass(frozen=True, slots=True)
class Holdings:
    """What a ledger has on some code: the runs, and the `data` of each approval."""

    runs: tuple[str, ...] = ()
    approvals: tuple[str, ...] = ()
    is_finished: bool = False
    """One of the runs is complete, or there is an approval."""
    faulted: tuple[tuple[str, str], ...] = ()
    """Each other run that once faulted an edit of theirs, with each tree that it output."""


def holdings(history: StoredHistory, tree: str, change_id: str) -> Holdings:
    """The runs that a verdict on this tree or change rests on, and the change's approvals."""
    scored = (str(run) for (run,) in history.rows(SHADOW_SCORES, ["run"], {"revision": tree}))
    runs = sorted({*related.of_code(history, tree, change_id), *scored})
    approved = [split_data(history.entry(seq))[0] for seq in related.approvals(history, [change_id])]
    is_complete = any((loop := history.get(records.LOOPS, run)) and loop.status == "complete" for run in runs)
    others = sorted({other for run in runs for other in related.once_against(history, run)})
    faulted = ((run, change.tree) for run in others for change in related.outputs(history, run))
    return Holdings(tuple(runs), tuple(approved), is_complete or bool(approved), tuple(faulted))


def is_private(entry: Entry, sealed: bool = False) -> bool:
    """Sealed tests are secret. So is a refusal that may speak of a run that is not published.

    A custom event may hold anything, such as a tool's output, and no verdict needs it.
    """
    if entry.type != REFUSED:
        return entry.type.startswith(CUSTOM_PREFIX) or (entry.type in SHADOW.events and not sealed)
    refusal = recorded(entry).data
    if (attempted := str(refusal.attempt.get("type"))) in LOOPS.events:
        return any(_OTHER_RUNS_FINDING.search(reason.message) for reason in refusal.reasons)
    return not (sealed and attempted in SHADOW.events)


def wordless(score: ShadowStatus) -> ShadowStatus:
    """A message may quote a test's output, or name another run that used the seal. A code does neither."""
    unsaid: dict[str, Any] = {
        field.name: tuple(Reason(reason.code, _UNSAID) for reason in value)
        for field in fields(score)
        if isinstance(value := getattr(score, field.name), tuple) and value and isinstance(value[0], Reason)
    }
    return replace(score, **unsaid)


def _redactions(history: StoredHistory, entries: Iterable[Entry]) -> Iterator[Entry]:
    if altered := {entry.seq for entry in entries if not has_its_data(entry)}:
        for entry in history.entries(run="", after=min(altered)):
            if entry.type == REDACTED and recorded(entry).data.seq in altered:
                yield entry
