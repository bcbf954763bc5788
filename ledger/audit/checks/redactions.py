"""Holds redactions against an earlier export or a mirror, which still has the text that was erased."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing

import orjson

from ....errors import Malformed, Refused, Tampered, UsageError, within
from ....formats import files, strict_json
from ... import erasure
from ...entry import Entry
from ...stores.base import Snapshot
from .. import export
from ..results import Redaction, TamperedEntry
from .chain import Chain
from .divergence import check_same_verdicts, follow_redaction, verdicts_on


class EarlierCopy:
    """A copy of this log's first entries. Its own chain vouches for its data, so it needs no trust."""

    def __init__(self, copy: str | Snapshot, log: Chain, redacted: Mapping[int, Entry]) -> None:
        """`redacted` has the log's redacted entries, as they are now."""
        self._copy, self._now = copy, redacted
        self._name = "the earlier export" if isinstance(copy, str) else "the mirror"
        with closing(Chain()) as chain:
            self._then = {entry.seq: entry for entry in self._entries(chain) if entry.seq in redacted}
            self._size = chain.size
            self._check_is_start_of(log, chain)
        self._since = [each for each in log.redactions if each.seq <= self._size < each.recorded_in]

    def confirmed(self) -> tuple[Sequence[Redaction], Refused | None]:
        """The redactions that erased the named text and no more, unless a verdict rested on that text.

        Raises TamperedEntry for one that changed anything else.
        """
        pointers: dict[int, list[str]] = {}
        for redaction in self._since:
            pointers.setdefault(redaction.seq, []).extend(redaction.pointers)
        for seq, named in pointers.items():
            _check_only_named(self._then[seq], self._now[seq], named, self._name)
        try:
            if pointers:
                with closing(Chain()) as chain:
                    redacted = {seq: self._now[seq] for seq in pointers}
                    divergence = follow_redaction(self._entries(chain), redacted)
                if not isinstance(self._copy, str):  # an export has no verdicts to read
                    runs, records = divergence.runs, divergence.records
                    check_same_verdicts(verdicts_on(self._copy, runs), verdicts_on(self._copy, runs, records))
        except Refused as refusal:
            return (), refusal
        return self._since, None

    def _entries(self, chain: Chain) -> Iterator[Entry]:
        label = f"{self._name} {files.label(self._copy)}" if isinstance(self._copy, str) else self._name
        try:
            if isinstance(self._copy, str):
                with files.opened(self._copy) as stream, within(label):
                    yield from chain.checked(export.read(stream))
            else:
                yield from chain.checked(self._copy.entries())
        except Tampered as error:
            raise Tampered(f"{label}: {error}") from None

    def _check_is_start_of(self, log: Chain, earlier: Chain) -> None:
        size = earlier.size
        if size > log.size:
            raise TamperedEntry(log.size + 1, f"is missing: {self._name} has {size} entries")
        if log.roots([size]) != earlier.roots([size]):
            raise Tampered(
                f"the first {size} entries are not those of {self._name}: "
                "the history was rewritten, or this is another ledger"
            )


def _check_only_named(then: Entry, now: Entry, pointers: Iterable[str], copy: str) -> None:
    try:
        expected = strict_json.parse(then.data)
        erasure.erase(expected, list(pointers))
        found = [value for _, value in strict_json.decode_each(now.data)]  # which refuses a duplicate key
        honest = _spelled([expected]) == _spelled(found)
    except (UsageError, Malformed, ValueError, TypeError):
        honest = False
    if not honest:
        problem = f"differs from {copy} in more than the text that its redaction names"
        raise TamperedEntry(now.seq, problem)


def _spelled(value: object) -> bytes:
    """Python takes `1`, `1.0` and `true` for equal."""
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
