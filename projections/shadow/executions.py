"""What an execution of the sealed tests changes."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ...errors import Reason
from ..quoting import cut
from ..records import Recorded, View, Write
from . import tally
from .conformance import SEAL_BROKEN
from .names import ListedTests
from .records import NAMES, RESULTS, all_suites, listed_key, part_key, plain_hash, users_key
from .shards import ReportedResults, tallied
from .state import Execution, ExecutionResults, Names, Shadow, Suite
from .tally import Suites

if TYPE_CHECKING:
    from .events import TestsExecuted

EXPOSED = Reason(
    "shadow.seal_exposed",
    "the work went on after a legacy execution, which left the sealed tests where the implementer could "
    "read them. Seal new tests in a new run, and execute them in a disposable workspace.",
)
_UNFOUNDED = "the results do not depend on the sealed tests as they are written"
_NONE = ExecutionResults()
_MAX_WHY = 300


def marked(shadow: Shadow, *reasons: Reason) -> Shadow:
    marks = {mark.code: mark for mark in reversed((*shadow.marks, *reasons))}
    return replace(shadow, marks=tuple(marks[code] for code in sorted(marks)))


def lapsed(shadow: Shadow, lapse: str) -> Shadow:
    return shadow if lapse in shadow.lapses else replace(shadow, lapses=(*shadow.lapses, lapse))


def suites_of(view: View, event: Recorded[TestsExecuted], shadow: Shadow) -> Suites:
    sealed = all_suites(view, event.run, shadow)
    listed = ((suite.name, view.get(NAMES, listed_key(event.run, suite.name))) for suite in sealed)
    return _suites(tuple(listed), frozenset(suite.name for suite in sealed if suite.by_hand), event.rules)


@lru_cache(maxsize=1)
def _suites(listed: tuple[tuple[str, Names | None], ...], by_hand: frozenset[str], rules: int) -> Suites:
    """Shards come one after another, and indexing a list costs more than counting one of them."""
    return Suites(
        {name: ListedTests(tests.names, rules) if tests else None for name, tests in listed}, by_hand
    )


def executed(view: View, shadow: Shadow, event: Recorded[TestsExecuted]) -> Generator[Write, None, Shadow]:
    run, data, suites = event.run, event.data, suites_of(view, event, shadow)
    sealed = tuple(map(suites.result, data.sealed))
    sent = ExecutionResults(sealed, None if data.open is None else tally.unsealed(data.open))
    if data.part and data.part.number < data.part.of:
        yield RESULTS, part_key(run, data.part.number), sent
        return replace(shadow, parts=data.part.number)
    parts = [sent]
    for number in reversed(range(1, data.part.of if data.part else 0)):
        parts.insert(0, view.get(RESULTS, part_key(run, number)) or _NONE)
        yield RESULTS, part_key(run, number), _NONE
    return (yield from _executed(view, replace(shadow, parts=0), event, suites, _joined(parts)))


def _joined(parts: list[ExecutionResults]) -> ExecutionResults:
    opened = [part.open for part in parts if part.open is not None]
    sealed = tuple(result for part in parts for result in part.sealed)
    return ExecutionResults(sealed, tuple(result for part in opened for result in part) if opened else None)


def _executed(
    view: View, shadow: Shadow, event: Recorded[TestsExecuted], suites: Suites, sent: ExecutionResults
) -> Generator[Write, None, Shadow]:
    run, data, own = event.run, event.data, sent.sealed
    control = data.observed.control if data.observed else None
    trouble = _UNFOUNDED if control and control.result == "failed" else data.not_executed
    trouble = trouble or suites.unequipped(own)
    results = replace(sent, claimed=data.observed is None)
    found = yield from tallied(
        view, shadow, suites, ReportedResults(run, event.rules, data.revision, results, bool(trouble))
    )
    why = trouble or _absence(found.absent, bool(own))
    sealed = all_suites(view, run, shadow)
    yield from _seal_users(view, run, sealed)

    execution = Execution(
        event.seq,
        event.recorded_at,
        found.counts,
        data.revision,
        observed=data.observed is not None and not found.claimed,
        ran=not why,
        not_executed=why and cut(why, _MAX_WHY),
        control=control.result if control else None,
        control_note=cut(control.note, _MAX_WHY) if control and control.note else None,
        sandboxed=bool(data.observed and data.observed.sandbox),
        unscored=found.unscored,
        interpreter=data.observed.interpreter if data.observed else None,
    )
    relied_on = set() if trouble else {result.suite for result in own}
    shadow = _isolated(_hashed(shadow, sealed, data, relied_on), data, execution, bool(relied_on))
    shadow = shadow if why else _advanced(shadow, execution)
    was_last = event.rules >= 2 and shadow.max_cycles is not None and shadow.cycles >= shadow.max_cycles
    return replace(shadow, shards=found.shards, latest=replace(execution, was_last=was_last))


def _absence(absent: tuple[str, ...], has_results: bool) -> str | None:
    if not has_results:
        return "no test was reported"
    if absent:
        return f"no test of the suite {', '.join(absent)} was reported under a name that its seal knows"
    return None


def _advanced(shadow: Shadow, execution: Execution) -> Shadow:
    """The initial score and the cycles, which only an execution whose suites ran can move."""
    initial, revision = shadow.initial, execution.revision
    if initial is None or (revision and revision == initial.revision):
        shadow = replace(shadow, initial=execution)
    if shadow.cycle_open:
        shadow = replace(shadow, cycle_open=False, cycles=shadow.cycles + 1)
    elif initial and not (revision and revision in (shadow.scored_revision, initial.revision)):
        shadow = lapsed(shadow, "unhardened")
    return replace(shadow, scored_revision=revision)


def _hashed(shadow: Shadow, sealed: list[Suite], data: TestsExecuted, relied_on: set[str]) -> Shadow:
    for suite in sealed:
        found = (data.hashes or {}).get(suite.name)
        if found is None:
            shadow = lapsed(shadow, "unhashed") if suite.name in relied_on else shadow
        elif plain_hash(found) != plain_hash(suite.hash):
            message = f"the suite {suite.name} was sealed as {suite.hash} and executed as {found}."
            shadow = marked(shadow, Reason(SEAL_BROKEN, f"{message} Seal tests again in a new run."))
    return shadow


def _isolated(shadow: Shadow, data: TestsExecuted, execution: Execution, relied_on: bool) -> Shadow:
    if shadow.legacy and _worked_since(shadow, shadow.legacy, execution):
        shadow = marked(shadow, EXPOSED)  # it is hardening, whether or not a cycle was started
    if data.workspace_isolation == "legacy":
        return lapsed(replace(shadow, legacy=shadow.legacy or execution), "not_strict")
    return lapsed(shadow, "not_strict") if data.workspace_isolation is None and relied_on else shadow


def _worked_since(shadow: Shadow, earlier: Execution, now: Execution) -> bool:
    if earlier.revision and now.revision:
        return earlier.revision != now.revision
    return shadow.output_seq > earlier.seq or shadow.initial is not None


def _seal_users(view: View, run: str, sealed: list[Suite]) -> Iterator[Write]:
    for suite in sealed:
        runs = (view.get(NAMES, users_key(suite.hash)) or Names()).names
        if run not in runs and len(runs) < 2:
            yield NAMES, users_key(suite.hash), Names((*runs, run))
