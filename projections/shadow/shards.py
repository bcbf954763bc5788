"""Keeps the results of a run's executions, and counts them.

An execution's results are stored whole. A shard, which only adds new tests to the execution before it, is
stored by itself and counted by the difference that it makes. So no shard tallies all earlier ones again.
The next execution that is not such a shard takes them all in. Either way gives the same results.
"""

from collections.abc import Generator, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from ..records import View, Write, compound_key
from . import tally
from .records import RESULTS, SHARDS, revision_key, scored_key, shard_key
from .state import CaseResult, Counts, ExecutionResults, Shadow, Shard, Shards, Unscored
from .tally import MISSING, ResultsByTest, Suites

_NONE = ExecutionResults()


class ReportedResults(NamedTuple):
    """One execution's results. A `broken` one says that its suite did not run."""

    run: str
    rules: int
    revision: str | None
    results: ExecutionResults
    broken: bool


class Tallied(NamedTuple):
    counts: Counts
    absent: tuple[str, ...]
    """The suites of which no test has been reported on this revision."""
    claimed: bool
    shards: Shards | None
    unscored: Unscored


def tallied(
    view: View, shadow: Shadow, suites: Suites, sent: ReportedResults
) -> Generator[Write, None, Tallied]:
    return (yield from _as_shard(view, shadow, suites, sent)) or (
        yield from _whole(view, shadow, suites, sent)
    )


def latest_results(view: View, run: str, shadow: Shadow) -> ExecutionResults:
    assert shadow.latest is not None
    whole = view.get(RESULTS, scored_key(run, ran=shadow.latest.ran)) or _NONE
    if not (shards := list(_stored(view, run, shadow.shards))[1:]):
        return whole
    replaced = {key for shard in shards for key in shard.reported}
    counted = [result for result in whole.sealed if compound_key(result.suite, result.name) not in replaced]
    counted += [result for shard in shards for result in shard.counted]
    return ExecutionResults(
        tuple(sorted(counted, key=lambda result: result.status == MISSING)), _open(whole, shards)
    )


def _whole(
    view: View, shadow: Shadow, suites: Suites, sent: ReportedResults
) -> Generator[Write, None, Tallied]:
    run, own, settled = sent.run, sent.results.sealed, dict(_settled(view, sent.run, shadow))

    def stored(key: str) -> ExecutionResults:
        return settled.get(key) or view.get(RESULTS, key) or _NONE

    before = stored(revision_key(run, sent.revision)) if sent.revision else _NONE
    reported = suites.worst((*before.sealed, *own))
    absent = suites.absent(reported.values())
    ran = bool(own) and not (sent.broken or absent)
    opened = before.open if sent.results.open is None else sent.results.open
    # What a broken execution says of its suite is not held against the code, but a real failure is.
    # Where no test of a suite was reported, the results are of other tests, which must not become expected.
    kept = [r for r in own if r.suite not in absent and (not sent.broken or r.status == "failed")]
    claimed = before.claimed or (bool(kept) and sent.results.claimed)
    counted = suites.counted(reported, stored(scored_key(run, ran=True)).sealed)
    if sent.revision and kept:
        merged = reported if ran else suites.worst((*before.sealed, *kept))
        settled[revision_key(run, sent.revision)] = ExecutionResults(tuple(merged.values()), opened, claimed)
    settled[scored_key(run, ran=ran)] = ExecutionResults(counted, opened)
    yield from ((RESULTS, key, results) for key, results in settled.items())

    shards = None
    if sent.revision and kept and len(kept) == len(own) and not sent.broken:
        shards = Shards(sent.revision, sent.rules, shadow.suites, tuple(absent), claimed)
    return Tallied(tally.count(counted), tuple(absent), claimed, shards, suites.unscored(reported))


def _as_shard(
    view: View, shadow: Shadow, suites: Suites, sent: ReportedResults
) -> Generator[Write, None, Tallied | None]:
    """None, having written nothing, unless the execution is a shard."""
    so_far, latest, own = shadow.shards, shadow.latest, sent.results.sealed
    if not (so_far and latest and own) or sent.broken:
        return None
    if (so_far.revision, so_far.rules, so_far.suites) != (sent.revision, sent.rules, shadow.suites):
        return None
    reported = suites.worst(own)
    unreported = suites.absent(reported.values())
    absent = tuple(suite for suite in so_far.absent if suite in unreported)
    if bool(absent) != bool(so_far.absent) or any(result.suite in absent for result in own):
        return None
    keys = _counted_keys(suites, reported)
    first, *later = list(_stored(view, sent.run, so_far)) or [_index(view, sent.run, shadow, suites)]
    if not all(shard.reported.keys().isdisjoint(keys.keys()) for shard in (first, *later)):
        return None

    counted = tuple(suites.folded(reported).values())
    if not so_far.count:
        yield SHARDS, shard_key(sent.run, 0), first
    shard = Shard(keys, {}, tuple(reported.values()), counted, sent.results.open)
    yield SHARDS, shard_key(sent.run, so_far.count + 1), shard
    new, found = tally.count(counted), sum(key in first.missing for key in keys)
    counts = Counts(latest.counts.tests + new.tests - found, latest.counts.failed + new.failed - found)
    claimed = so_far.claimed or sent.results.claimed
    shards = replace(so_far, absent=absent, claimed=claimed, count=so_far.count + 1)
    return Tallied(counts, absent, claimed, shards, suites.unscored(reported, latest.unscored))


def _index(view: View, run: str, shadow: Shadow, suites: Suites) -> Shard:
    """Stands for the whole execution that the shards follow."""
    assert shadow.shards is not None
    reported = (view.get(RESULTS, revision_key(run, shadow.shards.revision)) or _NONE).sealed
    taken = _counted_keys(suites, suites.worst(reported))
    missing: dict[str, bool] = {}
    for result in latest_results(view, run, shadow).sealed:
        is_missing = result.status == MISSING and not result.cases
        (missing if is_missing else taken)[compound_key(result.suite, result.name)] = True
    return Shard(taken, missing)


def _counted_keys(suites: Suites, reported: ResultsByTest) -> dict[str, bool]:
    return {compound_key(r.suite, suites.counts_as(r) or r.name): True for r in reported.values()}


def _settled(view: View, run: str, shadow: Shadow) -> Iterator[tuple[str, ExecutionResults]]:
    """The whole results that the shards so far amount to, by their keys."""
    if shadow.latest and shadow.shards and (shards := list(_stored(view, run, shadow.shards))):
        key = revision_key(run, shadow.shards.revision)
        whole = view.get(RESULTS, key) or _NONE
        results = (*whole.sealed, *(result for shard in shards for result in shard.results))
        yield key, ExecutionResults(results, _open(whole, shards), shadow.shards.claimed)
        yield scored_key(run, ran=shadow.latest.ran), latest_results(view, run, shadow)


def _stored(view: View, run: str, shards: Shards | None) -> Iterator[Shard]:
    """The index first, if there is any shard."""
    for number in range(shards.count + 1 if shards and shards.count else 0):
        yield view.get(SHARDS, shard_key(run, number)) or Shard({}, {})


def _open(whole: ExecutionResults, shards: list[Shard]) -> tuple[CaseResult, ...] | None:
    return next((shard.open for shard in reversed(shards) if shard.open is not None), whole.open)
