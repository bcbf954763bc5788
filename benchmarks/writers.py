"""Eight processes that append to one SQLite ledger as fast as they can."""

import multiprocessing
import time
from pathlib import Path

import workload
from measure import seconds, show

from evidence_ledger import Ledger

WRITERS = 8


def contend(folder: Path, duration: float) -> None:
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, context.Pool(WRITERS) as pool:
        ready = manager.Barrier(WRITERS)
        jobs = [(folder / "shared.db", f"writer{number}", ready, duration) for number in range(WRITERS)]
        waits = pool.starmap(_write, jobs)  # a lock error in any writer is raised here
    shares = sorted(map(len, waits))
    show(
        f"{WRITERS} writers",
        f"{sum(shares) / duration:,.0f}/s; shares {shares[0]:,} to {shares[-1]:,}; "
        f"worst wait {max(map(max, waits)) * 1000:.0f} ms",
    )


def _write(
    path: Path, name: str, ready: "multiprocessing.synchronize.Barrier", duration: float
) -> list[float]:
    waits = []
    with Ledger.open(path) as ledger:
        ledger.append_many(workload.run(f"{name}-warm-up"))
        ready.wait()
        end = time.monotonic() + duration
        for event in workload.events(10**9, name):
            if time.monotonic() > end:
                break
            waits.append(seconds(ledger.append, event))
    return waits
