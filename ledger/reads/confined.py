"""Reads for a caller who is confined to some runs.

A verdict may rest on other runs, so a read that names its run is given the whole ledger. One that lists runs,
or picks one, is given a History in which only the caller's own can be found.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from ...errors import Denied
from ...projections.history import AsOf, Where
from ...projections.plans.records import PLAN_OUTCOMES
from ...projections.records import Table
from ...projections.runs import RUNS
from ..attestation.contents import Contents
from ..entry import Entry
from ..history import StoredHistory
from ..stores.base import Row

Covers = Callable[[str], bool]
SUBJECTS = frozenset({"run", "plan_id", "seq"})
"""The arguments by which a read is about one run."""
OUTSIDE = "that belongs to a run outside this token's."


def read_within(
    history: StoredHistory, covers: Covers, read: Callable[..., Any], given: Mapping[str, Any]
) -> Any:
    """The read's answer, unless an argument or the answer itself names another's run."""
    if not all(map(covers, _named_runs(history, given))):
        raise Denied(OUTSIDE)
    answer = read(history if names_one(given) else _Narrowed(history, covers), **given)
    parts = answer.entries if isinstance(answer, Contents) else (answer,)  # related runs come whole
    if any(isinstance(run := getattr(part, "run", None), str) and not covers(run) for part in parts):
        raise Denied(OUTSIDE)
    return answer


def names_one(given: Mapping[str, Any]) -> bool:
    return any(given.get(name) is not None for name in SUBJECTS)


def _named_runs(history: StoredHistory, given: Mapping[str, Any]) -> Iterator[str]:
    yield from (given[name] for name in ("run", "named_run") if given.get(name) is not None)
    if (plan_id := given.get("plan_id")) and (plan := history.get(PLAN_OUTCOMES, plan_id)):
        yield plan.run
    if (seq := given.get("seq")) is not None:
        yield history.entry(seq).run or ""
    if event_id := given.get("event_id"):
        yield from (entry.run or "" for entry in history.log.find([event_id]))


class _Narrowed(StoredHistory):
    """`get` still reads every record, since that is how the rules look across runs."""

    def __init__(self, whole: StoredHistory, covers: Covers) -> None:
        self.__dict__.update(vars(whole))
        self._whole, self._covers = whole, covers

    def as_of(self, point: AsOf) -> StoredHistory:
        return _Narrowed(self._whole.as_of(point), self._covers)

    def get(self, table: Table[Any], key: str) -> Any:
        return self._whole.get(table, key)

    def preload(self, table: Table[Any], keys: Collection[str]) -> None:
        self._whole.preload(table, keys)

    def rows(
        self, table: Table[Any], columns: Sequence[str], where: Where = None, *, ordered: bool = True
    ) -> Iterator[Row]:
        if "run" not in (table.key, *table.columns):
            raise Denied("this reads across runs, and the token is confined to some. Name a run.")
        rows = self._whole.rows(table, ("run", *columns), where, ordered=ordered)
        return (row[1:] for row in rows if self._covers(str(row[0])))

    def latest_run(self) -> str | None:
        last = {str(run): int(seq) for run, seq in self.rows(RUNS, ("run", "last_seq"), ordered=False) if seq}
        return max(last, key=last.__getitem__, default=None)

    def entries(self, *, run: str | None = None, after: int | None = None) -> Iterator[Entry]:
        return filter(self.shows, self._whole.entries(run=run, after=after))

    def shows(self, entry: Entry) -> bool:
        return self._covers(entry.run or "")
