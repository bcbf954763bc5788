"""Appends, a rebuild and `verify` on SQLite, each beside its yardstick."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from hashlib import sha256
from itertools import islice
from pathlib import Path

import peer
import workload
from measure import interleaved, seconds, show_rates

from evidence_ledger import AsyncLedger, Ledger
from evidence_ledger.ledger.fold import rebuild
from evidence_ledger.ledger.ledger import clerk_of

_BATCH = 10_000
_TURN = 100
_AT_ONCE = 32
_EACH = 20


def single_appends(folder: Path, events: int) -> None:
    with Ledger.open(folder / "single.db") as ledger:
        sides = [ledger.append, peer.on_sqlite(str(folder / "single-peer.db")).append]
        totals = [0.0, 0.0]
        stream = workload.events(events + _TURN)
        for turn in range(events // _TURN + 1):
            batch = list(islice(stream, _TURN))
            for side, append in enumerate(sides):
                taken = seconds(list, map(append, batch))
                totals[side] += taken if turn else 0  # the first turn creates the files
    show_rates("One durable append", events, *totals)


def together(folder: Path, events: int) -> None:
    """32 threads, and then 32 tasks, each with runs of its own. The peer has no async, so it gets threads."""
    turns = max(1, events // (_AT_ONCE * _EACH))
    theirs = peer.on_sqlite(str(folder / "together-peer.db"))
    streams = [workload.events((turns + 1) * _EACH, f"w{number}") for number in range(_AT_ONCE)]
    with (
        Ledger.open(folder / "threads.db") as ledger,
        ThreadPoolExecutor(_AT_ONCE) as pool,
        asyncio.Runner() as loop,
    ):
        awaited = AsyncLedger.open(folder / "tasks.db")

        def in_threads(
            append: Callable[[workload.Event], object], shares: list[list[workload.Event]]
        ) -> None:
            list(pool.map(lambda share: list(map(append, share)), shares))

        totals = [0.0, 0.0, 0.0]
        for turn in range(turns + 1):
            shares = [list(islice(stream, _EACH)) for stream in streams]
            taken = (
                seconds(in_threads, ledger.append, shares),
                seconds(loop.run, _in_tasks(awaited.append, shares)),
                seconds(in_threads, theirs.append, shares),
            )
            if turn:  # the first creates the files
                totals = [total + more for total, more in zip(totals, taken, strict=True)]
        loop.run(awaited.close())
    show_rates(f"Durable appends, {_AT_ONCE} threads", turns * _AT_ONCE * _EACH, totals[0], totals[2])
    show_rates(f"Durable appends, {_AT_ONCE} tasks", turns * _AT_ONCE * _EACH, totals[1], totals[2])


async def _in_tasks(
    append: Callable[[workload.Event], Awaitable[object]], shares: list[list[workload.Event]]
) -> None:
    async def one_by_one(share: list[workload.Event]) -> None:
        for event in share:
            await append(event)

    await asyncio.gather(*map(one_by_one, shares))


def bulk(folder: Path, events: int) -> None:
    """Fills a ledger and the peer, then reads both back."""
    path = folder / "bulk.db"
    theirs = peer.on_sqlite(str(folder / "bulk-peer.db"))
    with Ledger.open(path) as ledger:
        totals = [0.0, 0.0]
        stream = workload.events(events)
        while batch := list(islice(stream, _BATCH)):
            totals[0] += seconds(ledger.append_many, batch)
            totals[1] += seconds(theirs.append_many, batch)
        show_rates("Bulk append", events, *totals)

        times = interleaved(
            3, lambda: rebuild_projections(ledger), lambda: theirs.rebuild(str(folder / "loops-peer.db"))
        )
        show_rates("Projection rebuild", events, *times)
        show_rates("verify", events, *interleaved(3, ledger.verify, lambda: _bare_scan(path)), "bare scan")


def rebuild_projections(ledger: Ledger) -> None:
    """What an upgrade does. `replay --rebuild` also verifies and judges each event, as the peer cannot."""
    with clerk_of(ledger).local("a rebuild").store.write() as transaction:
        rebuild(transaction)


def _bare_scan(path: Path) -> None:
    with closing(sqlite3.connect(path)) as db:
        for row in db.execute("SELECT * FROM events ORDER BY seq"):
            sha256(row[-1].encode()).hexdigest()
