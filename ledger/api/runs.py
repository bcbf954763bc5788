"""Reading runs, the log and the tables, and importing files."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from ...projections.gate import Gate, Scope
from ...schemas.files import StrPath, one_or_many
from ..entry import Entry
from ..reads import runs
from ..reads.runs import RunStatus, RunSummary
from ..stores.base import QueryResult
from .base import Base

if TYPE_CHECKING:
    from ..imports.importer import Imported

When = int | str | datetime | None


def point(as_of: When) -> str | None:
    """A position or a time, as reads take it."""
    return as_of.isoformat() if isinstance(as_of, datetime) else None if as_of is None else str(as_of)


class Runs(Base):
    def runs(self, *, as_of: When = None) -> list[RunSummary]:
        """Every run, oldest first. `as_of` is a position or a time, here and wherever it is taken."""
        return self._backend.ask(runs.runs, as_of=point(as_of))

    def status(self, run: str | None = None, *, as_of: When = None) -> RunStatus:
        """The verdicts on a run, or on the one that changed last."""
        return self._backend.ask(runs.status, run=run, as_of=point(as_of))

    def gate(
        self,
        run: str | None = None,
        *,
        max_shadow: float | None = None,
        min_conformance: int | None = None,
        strict: bool = False,
        only: Scope | None = None,
        revision: str | None = None,
    ) -> Gate:
        """Whether the claims of a run, or of the only one, are proven; with `revision`, for that code."""
        return self._backend.ask(
            runs.gate,
            run=run,
            max_shadow=max_shadow,
            min_conformance=min_conformance,
            strict=strict,
            only=only,
            revision=revision,
        )

    def log(self, run: str | None = None, *, after: int = 0) -> Iterator[Entry]:
        """The entries of a run, refusals included, or of the whole ledger, past the position `after`."""
        return self._backend.entries(run=run, after=after)

    def packet(self, run: str) -> dict[str, Any]:
        """A run's loop as an evidence packet."""
        from ..reads import loops

        return self._backend.ask(loops.packet, run=run)

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> QueryResult:
        """Runs one read-only SQL statement, in the store's own dialect."""
        backend = self._backend.local("query")
        with backend.reading():  # which brings old projection tables up to date
            return backend.store.query(sql, parameters)

    def import_files(self, paths: StrPath | Iterable[StrPath], *, run: str | None = None) -> list["Imported"]:
        """Imports files and folders in the outside formats. A bad file does not stop the others."""
        from ..imports.importer import import_files

        return import_files(self, one_or_many(paths), run)
