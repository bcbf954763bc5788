"""`mirror`: the auditor's own copy of a log, which takes only what is new.

The copy has passed the audit, so the check of new entries goes on from its head and its projections. A
redaction of an entry that it holds changes what those rest on. Then the whole log is replayed, and held
against the copy as against an earlier export.
"""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import partial
from itertools import takewhile

from ...errors import NotFound, Tampered, Unavailable, UsageError
from ...formats.files import StrPath
from ...schemas.event_types import REDACTED
from .. import attachments
from ..connect import connect
from ..entry import Entry, Head, has_its_data
from ..following import Follower
from ..local import LocalBackend
from ..mirror_mark import SCRUBBED, UNSCRUBBED, mark_of, set_mark
from ..notices import warn
from ..stores.base import Snapshot
from ..versions import known_head
from . import intake, redact, sources
from .checks.chain import RedactsEarlier
from .open_points import OpenPoints
from .results import Mirrored, Progress, TamperedEntry, Verification
from .sources import LogSource

_PAUSE_SECONDS = 1  # so that a busy source is taken in batches


class Mirror:
    def __init__(
        self,
        copy: LocalBackend,
        source: str,
        attachments_in: StrPath | None,
        accepted: Iterable[int],
        progress: Progress | None,
    ) -> None:
        self._copy, self._source, self._attachments_in = copy, source, attachments_in
        self._accepted, self._progress = frozenset(accepted), progress
        self._head = Head()
        """The copy's, as this command last saw or left it."""
        with suppress(OSError):
            if os.path.samefile(source, copy.location):
                raise UsageError("a ledger cannot be its own mirror. Name the copy with --ledger.")

    def update(self) -> Mirrored:
        return self._update(sources.at(self._source, self._attachments_in))

    def following(self) -> Iterator[Mirrored]:
        """An update now, and another whenever the source has grown."""
        if sources.is_export(self._source):
            raise UsageError(f"only a ledger can be followed, and {self._source} is not one")
        sources.refuse_folder(self._attachments_in)
        with closing(connect(self._source)) as source:
            yield self._update(sources.of_ledger(source))
            while True:
                time.sleep(_PAUSE_SECONDS)
                try:
                    with self._as_proof():
                        next(iter(Follower(source, self._head)))  # which waits for an entry
                    yield self._update(sources.of_ledger(source), asks_again=False)
                except Unavailable as error:
                    if "://" not in source.location:
                        raise
                    warn(f"{error}. The mirror keeps trying.")

    def _update(self, opening: AbstractContextManager[LogSource], *, asks_again: bool = True) -> Mirrored:
        self._head, mark = Head(), None
        with suppress(NotFound), self._copy.store.read() as copy:
            self._head, mark = known_head(copy), mark_of(copy)
            self._check_unchanged(copy)
        if mark == UNSCRUBBED:
            self._scrub()
        size = self._head.seq
        with self._as_proof(), opening as source:  # after the copy, which so cannot be ahead of it
            try:
                passed, erased = self._take(source)
            except RedactsEarlier:
                # The copy first comes as near as it can to the log in which the redaction was judged.
                self._take(source, _before_redactions)
                passed, erased = self._take(source, whole=True)
            if asks_again:
                self._take_withheld(source)
        if erased:
            self._scrub()
        with self._copy.store.read() as copy:
            points = OpenPoints.of(copy)
        redactions = tuple(one for one in passed.redactions if one.recorded_in > size)
        not_shown, warnings = tuple(points.not_shown()), tuple(points.warnings)
        return Mirrored(passed.entries, passed.head, passed.entries - size, not_shown, redactions, warnings)

    def _take(
        self,
        source: LogSource,
        chosen: Callable[[Iterator[Entry]], Iterator[Entry]] = iter,
        *,
        whole: bool = False,
    ) -> tuple[Verification, bool]:
        """One transaction. Also returns whether the copy's files hold anything that was erased."""
        with ExitStack() as stack:
            with ExitStack() as reading:
                copy = reading.enter_context(self._copy.store.read()) if self._head.seq else None
                new = source
                if copy:
                    self._check_unchanged(copy)
                    new = source._replace(entries=partial(_past, source, copy.entry(self._head.seq), chosen))
                    whole = whole or not copy.projections_current
                passed = stack.enter_context(
                    intake.checked(new, self._progress, copy, whole=whole, accepted=self._accepted)
                )
            if copy and not whole and passed.verification.entries == self._head.seq:
                return passed.verification, False
            with self._copy.store.write() as ledger:
                self._check_unchanged(ledger)
                erased = passed.store(ledger) or mark_of(ledger) == UNSCRUBBED
                set_mark(ledger, UNSCRUBBED if erased else SCRUBBED)
                points = OpenPoints.of(ledger)
                points.add(passed, ledger, self._head.seq, whole=whole)
                points.save(ledger)
                head = ledger.head()
        self._head = head
        return passed.verification, erased

    def _take_withheld(self, source: LogSource) -> None:
        """Each is checked against the digest that the copy's own entry has."""
        with self._copy.store.read() as copy:
            if not OpenPoints.of(copy).withheld:
                return
        with self._copy.store.write() as ledger:
            points = OpenPoints.of(ledger)
            for one in points.lacking(ledger):
                if kept := attachments.checked(one, source.attachment):
                    ledger.attach(one.seq, one.name, kept)
            points.recount(ledger)
            points.save(ledger)

    def _scrub(self) -> None:
        redact.scrub(self._copy, "the mirror has erased what its source did")
        with self._copy.store.write() as ledger:
            if ledger.head() == self._head:  # or another command may have erased more since
                set_mark(ledger, SCRUBBED)

    def _check_unchanged(self, copy: Snapshot) -> None:
        location, head = self._copy.location, copy.head()
        if head.seq and not mark_of(copy):
            raise UsageError(
                f"{location} is a ledger of its own, with {head.seq} entries, and not a mirror. "
                "Name a new one with --ledger."
            )
        if head != self._head:
            raise Unavailable(f"another `mirror` has written to {location} meanwhile. Run this again")

    @contextmanager
    def _as_proof(self) -> Iterator[None]:
        try:
            yield
        except Tampered as error:
            if self._head.seq:
                kept = f"{self._copy.location} is kept as the proof, with its {self._head.seq} entries."
                error.reasons += Tampered(kept).reasons
            raise


def _past(
    source: LogSource, last: Entry | None, chosen: Callable[[Iterator[Entry]], Iterator[Entry]], after: int
) -> Iterator[Entry]:
    """The source's entries. Its entry at the copy's head is hashed over all before it, and has to be ours."""
    if not (after and last):
        return source.entries(after)
    entries = source.entries(after - 1)
    if (theirs := next(entries, None)) is None:
        raise TamperedEntry(after, f"is missing from {source.name}: the log was cut off")
    if theirs._replace(salt="", data="") != last._replace(salt="", data=""):
        problem = "is not the one in the mirror: the history was rewritten, or this is another ledger"
        raise TamperedEntry(after, f"of {source.name} {problem}")
    return chosen(entries)


def _before_redactions(entries: Iterator[Entry]) -> Iterator[Entry]:
    return takewhile(lambda entry: entry.type != REDACTED and has_its_data(entry), entries)
