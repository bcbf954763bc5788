"""`redact --text`: finds a text in every entry and attachment, and erases all of it that can be.

Each step is a transaction of its own, so text on which a verdict rests holds nothing else back. The user
still has the text, so a command that was interrupted finds the rest when it is run again.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import orjson

from ...errors import Reason, Refused
from ...formats import strict_json
from ...formats.search import Search
from ...projections.quoting import shortlist
from ..entry import RESOLVED, Entry, Receipt
from ..erasure import MARKER, pointer_step
from ..local import LocalBackend
from . import redact, redact_attachments
from .results import Erased, Progress, TamperedEntry

_NAMES = {
    "run": "the run's name",
    "id": "the event's id",
    "recorder": "the recorder's name",
    "actor_id": "the actor's id",
    "actor_model": "the actor's model",
    "actor_families": "the actor's family",
}
_LISTED = 20


class _Copy(NamedTuple):
    """A string of an entry's data that holds the text."""

    seq: int
    pointer: str


def redact_text(
    backend: LocalBackend, recorder: str, search: Search, reason: str, progress: Progress | None
) -> Erased:
    work = _Erasing(backend, recorder, search, reason, progress)
    with backend.store.read() as log:
        found = redact_attachments.holding(log, search)
        for entry in log.entries():
            work.look_at(entry)
    work.erase_copies()
    with backend.writer.appending() as appender:
        erased, receipts = redact_attachments.erase(appender, found, reason, recorder)
    redact.scrub(backend, "the text is erased")
    return Erased(
        (*work.receipts, *receipts), tuple(sorted(work.redacted)), redact.places(erased), left=work.left()
    )


class _Erasing:
    def __init__(
        self, backend: LocalBackend, recorder: str, search: Search, reason: str, progress: Progress | None
    ) -> None:
        self._backend, self._recorder, self._reason, self._progress = backend, recorder, reason, progress
        self._search = search
        # Entries may have to share a string, as a check does with its goal's policy. So those go together.
        self._alike: defaultdict[str, list[_Copy]] = defaultdict(list)
        self._left: defaultdict[Reason, dict[int, None]] = defaultdict(dict)
        self.receipts: list[Receipt] = []
        self.redacted: set[int] = set()

    def look_at(self, entry: Entry) -> None:
        for column, what in _NAMES.items():
            if (name := getattr(entry, column)) and self._search.in_text(name):
                self._leave(
                    entry.seq, "redaction.name", f"it is in {what}, which the chain of hashes covers."
                )
        if not self._search.in_text(entry.data):
            return
        indelible = redact.why_indelible(entry)
        for pointer, value in self._holders(_data_of(entry)):
            if pointer.split("/")[1:2] == [RESOLVED]:
                why = "it is in what the ledger settled, such as an attachment's name."
                self._leave(entry.seq, "redaction.name", why)
            elif value is None:
                self._leave(
                    entry.seq, "redaction.name", "it is in a key or a number, and only strings can go."
                )
            elif indelible:
                self._leave(entry.seq, "redaction.indelible", f"it is in a {entry.type}, and {indelible}.")
            else:
                self._alike[value].append(_Copy(entry.seq, pointer))

    def erase_copies(self) -> None:
        if self._alike:
            self._try([*self._alike.values()])

    def left(self) -> tuple[Reason, ...]:
        return tuple(
            Reason(why.code, f"{_entries([*seqs])}: {why.message}") for why, seqs in self._left.items()
        )

    def _try(self, groups: Sequence[Sequence[_Copy]]) -> None:
        """Each try costs a replay, so what is refused is halved until the copies at fault stand alone."""
        pointers = defaultdict(list)
        for copy in (copy for group in groups for copy in group):
            pointers[copy.seq].append(copy.pointer)
        try:
            self.receipts += redact.redact_all(
                self._backend, self._recorder, pointers, self._reason, self._progress
            )
            self.redacted.update(pointers)
        except Refused as refusal:
            parts = groups if groups[1:] else [[copy] for copy in groups[0]]
            if half := len(parts) // 2:
                self._try(parts[:half])
                self._try(parts[half:])
            else:
                why = refusal.reasons[0]
                self._leave(parts[0][0].seq, why.code, f"at {parts[0][0].pointer}, {why.message}")

    def _holders(self, value: Any, at: str = "") -> Iterator[tuple[str, str | None]]:
        """The pointer to each string that holds the text. A key or a number comes without its value.

        Nothing below such a key is given, since the record of its redaction would repeat the key.
        """
        if isinstance(value, dict | list):
            for key, member in value.items() if isinstance(value, dict) else enumerate(value):
                if isinstance(key, str) and self._search.in_text(key):
                    yield at, None
                else:
                    yield from self._holders(member, f"{at}/{pointer_step(key)}")
        elif isinstance(value, str):
            if value != MARKER and self._search.in_text(value):
                yield at, value
        elif self._search.in_text(orjson.dumps(value).decode()):
            yield at, None

    def _leave(self, seq: int, code: str, why: str) -> None:
        self._left[Reason(code, why)][seq] = None


def _data_of(entry: Entry) -> Any:
    try:
        return strict_json.parse(entry.data)
    except ValueError:
        raise TamperedEntry(entry.seq, "has data that cannot be read. Run `verify`.") from None


def _entries(seqs: Sequence[int]) -> str:
    return f"{'entries' if seqs[1:] else 'entry'} {shortlist(seqs, _LISTED)}"
