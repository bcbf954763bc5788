"""Where the time of an append, a rebuild and a replay goes, by sampling the stack."""

import signal
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from types import FrameType

import workload
from measure import show
from throughput import rebuild_projections

from evidence_ledger import Ledger
from evidence_ledger.ledger.ledger import clerk_of

_INTERVAL = 0.0023  # seconds; at a shorter one, the signals themselves show in the result
_BATCH = 10_000
# The innermost frame whose module and function start with one of these names the stage.
_STAGES = {
    "ledger.stores": "SQLite",
    "ledger.audit.checks.chain": "checking the chain",
    "ledger.audit": "other checks of the audit",
    "projections.engine.read": "validating",
    "projections.loops.events": "validating",
    "projections.wording": "reading reviews",
    "projections": "rules",
    "ledger.state": "encoding and decoding state",
    "ledger.write.draft": "validating",
    "ledger.fold.recorded": "validating",
    "ledger.write.appender": "hashing and chaining",
}


def main(quick: bool) -> None:
    singles, events = (500, 5_000) if quick else (3_000, 30_000)
    with tempfile.TemporaryDirectory() as folder, Ledger.open(Path(folder) / "stages.db") as ledger:
        ledger.append_many(workload.run("warm-up"))  # it creates the file, and builds the models
        bulk, each = list(workload.events(events)), list(workload.events(singles, "single"))
        batches = [bulk[start : start + _BATCH] for start in range(0, events, _BATCH)]
        _profile("Stages: bulk append", events, lambda: list(map(ledger.append_many, batches)))
        _profile("Stages: projection rebuild", events, lambda: rebuild_projections(ledger))
        _profile("Stages: replay", events, ledger.replay)
        _profile("Stages: one durable append", singles, lambda: list(map(ledger.append, each)))
        for connection in clerk_of(ledger).local("a profile").store._pool._idle:
            connection.execute("PRAGMA synchronous = OFF")
        unsynced = list(workload.events(singles, "unsynced"))
        _profile("Stages: the same, never synced", singles, lambda: list(map(ledger.append, unsynced)))


def _profile(measure: str, events: int, work: Callable[[], object]) -> None:
    spent: Counter[str] = Counter()
    last = time.perf_counter()

    def sample(_: int, frame: FrameType | None) -> None:
        """A signal waits for a call into C to return, so a sample weighs the time since the last."""
        nonlocal last
        spent[_stage(frame)] += time.perf_counter() - last
        last = time.perf_counter()

    signal.signal(signal.SIGALRM, sample)
    signal.setitimer(signal.ITIMER_REAL, _INTERVAL, _INTERVAL)
    try:
        work()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    stages = ", ".join(f"{stage} {taken / events * 1e6:.0f}" for stage, taken in spent.most_common())
    show(measure, f"{spent.total() / events * 1e6:.0f} µs an event: {stages}")


def _stage(frame: FrameType | None) -> str:
    if frame and not frame.f_lasti and frame.f_code.co_name == "recorded":
        return "SQLite"  # the signal came while the row was fetched, and has waited for this call
    while frame:
        module = frame.f_globals.get("__name__", "").removeprefix("evidence_ledger.")
        name = f"{module}.{frame.f_code.co_name}"
        if stage := next((stage for start, stage in _STAGES.items() if name.startswith(start)), None):
            return stage
        frame = frame.f_back
    return "other"
