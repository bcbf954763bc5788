"""Where the state of sealed tests is kept."""

from collections.abc import Iterator

from ..history import History
from ..records import Cell, Table, View, compound_key, key_parts, own_run
from .state import ExecutionResults, Names, Player, SealedHashes, Shadow, Shard, Suite
from .verdict import judge, standing_report


def _cells(shadow: Shadow) -> tuple[Cell, ...]:
    """Most columns are the verdict's field of the same name."""
    verdict, report = judge(shadow), standing_report(shadow)
    implementer = report.implementer if report else shadow.implementer or Player(None, ())
    worked_out = {
        "advisory_reasons": ",".join(dict.fromkeys(why.code for why in verdict.advisory_reasons)) or None,
        "implementer_model": implementer.model,
        "implementer_families": ",".join(implementer.families) or None,
    }
    return tuple(
        worked_out[name] if name in worked_out else getattr(verdict, name) for name in SHADOW_SCORES.columns
    )


def _writers(now: History, key: str) -> list[str]:
    """A key is a kind and then a run, but for a seal's, whose record names each run that wrote it."""
    kind, name, *_ = key_parts(key)
    return list((now.get(NAMES, key) or Names()).names) if kind == "runs" else [name]


SHADOW_SCORES: Table[Shadow] = Table(
    "shadow_scores",
    "run",
    Shadow,
    {
        "shadow_score": float,
        "level": str,
        "advisory": bool,
        "advisory_reasons": str,
        "stale": bool,
        "independence": str,
        "conformance_level": int,
        "initial_shadow_score": float,
        "cycles_completed": int,
        "hardening_velocity": float,
        "spec_ambiguity": float,
        "tests": int,
        "failed": int,
        "observed": bool,
        "implementer_model": str,
        "implementer_families": str,
        "revision": str,
    },
    _cells,
    indexes=("revision",),
    writers=own_run,
)
NAMES: Table[Names] = Table("_shadow_names", "subject", Names, writers=_writers)
SUITES = Table("_shadow_suites", "run_suite", Suite, writers=own_run)
FILES = Table("_shadow_files", "run_suite", SealedHashes, writers=own_run)
RESULTS = Table("_shadow_results", "subject", ExecutionResults, writers=_writers)
SHARDS = Table("_shadow_shards", "subject", Shard, writers=own_run)
TABLES = (SHADOW_SCORES, NAMES, SUITES, FILES, RESULTS, SHARDS)


def newest_suites(view: View, run: str, shadow: Shadow) -> Iterator[Suite]:
    name = shadow.last_suite
    while name is not None and (suite := view.get(SUITES, compound_key(run, name))):
        yield suite
        name = suite.previous


def all_suites(view: View, run: str, shadow: Shadow) -> list[Suite]:
    """In the order in which they were sealed."""
    return list(newest_suites(view, run, shadow))[::-1]


def listed_key(run: str, suite: str) -> str:
    """In NAMES: the tests that a seal lists."""
    return compound_key("listed", run, suite)


def behaviours_key(run: str) -> str:
    """In NAMES: the behaviours that the suites contradict each other on."""
    return compound_key("behaviours", run)


def users_key(seal_hash: str) -> str:
    """In NAMES: the first two runs that executed a seal, which is enough to find another for any run."""
    return compound_key("runs", plain_hash(seal_hash))


def scored_key(run: str, *, ran: bool) -> str:
    """In RESULTS: what was counted in the latest execution whose suites ran, or did not."""
    return compound_key("ran" if ran else "did not run", run)


def revision_key(run: str, revision: str) -> str:
    """In RESULTS: each test's worst result on this code."""
    return compound_key("revision", run, revision)


def part_key(run: str, number: int) -> str:
    """In RESULTS: one part of a large execution, until its last part comes."""
    return compound_key("part", run, str(number))


def shard_key(run: str, number: int) -> str:
    return compound_key(run, str(number))


def plain_hash(seal_hash: str) -> str:
    return seal_hash.strip().lower().removeprefix("sha256:")
