"""Single durable appends from 1 and from 8 processes, beside `eventsourcing` on the same PostgreSQL.

The server is a throwaway one with PostgreSQL's default settings, reached through a Unix socket. The last
two columns are the same appends through `serve` on this machine, with a token, and their ratio to direct.
"""

import multiprocessing
import os
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import peer
import workload

from evidence_ledger import Ledger
from evidence_ledger.ledger import tokens
from evidence_ledger.ledger.ledger import clerk_of

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.postgres import Server, sql
from support.service import spawn_service

_WARM_UP = 20


def open_ledger(url: str, folder: str, database: str) -> Any:
    return Ledger.open(url)


def open_peer(url: str, folder: str, database: str) -> Any:
    settings = {"DBNAME": database, "HOST": folder, "PORT": "5432", "USER": "admin", "PASSWORD": "unused"}
    environment = {f"POSTGRES_{name}": value for name, value in settings.items()}
    return peer.Peer({"PERSISTENCE_MODULE": "eventsourcing.postgres", **environment})


def client(opener: Any, place: tuple[str, ...], number: int, total: int, shared: tuple[Any, ...]) -> None:
    opening, barrier, spans = shared
    with opening:  # the peer's start-up fails when two run at once
        target = opener(*place)
    with closing(target):
        for event in workload.events(_WARM_UP, f"warm{number}"):
            target.append(event)
        barrier.wait()
        start = time.monotonic()
        for event in workload.events(total, f"run{number}"):
            target.append(event)
        spans.put((start, time.monotonic()))


def rate(server: Server, opener: Any, clients: int, total: int, *, served: bool = False) -> float:
    """Appends a second, on a new database."""
    database = server.new_database()
    with ExitStack() as stack:
        url = server.url(database)
        if served:
            with Ledger.open(url) as ledger:
                _, token = tokens.create(
                    clerk_of(ledger).local("token"), "bench", ["append"], recorder="main"
                )
            os.environ["EVIDENCE_LEDGER_TOKEN"] = token
            url = stack.enter_context(spawn_service(url))[1]
        return _rate(opener, (url, str(server.folder), database), clients, total)


def _rate(opener: Any, place: tuple[str, ...], clients: int, total: int) -> float:
    """From the first client's start to the last one's end."""
    with closing(opener(*place)) as first:  # it makes the tables
        first.append(next(workload.events(1, "first")))
    context = multiprocessing.get_context("spawn")
    barrier, spans, each = context.Barrier(clients, timeout=120), context.Queue(), total // clients
    shared = (context.Lock(), barrier, spans)
    processes = [
        context.Process(target=client, args=(opener, place, n, each, shared)) for n in range(clients)
    ]
    for process in processes:
        process.start()
    starts, ends = zip(*(spans.get(timeout=600) for _ in processes), strict=True)
    for process in processes:
        process.join()
    return each * clients / (max(ends) - min(starts))


def main(quick: bool = False) -> None:
    total = 400 if quick else 2000
    with Server(durable=True) as server:
        version = sql(server.url(), "SHOW server_version")[0][0]
        print(f"PostgreSQL {version}: {total} single appends, appends a second")
        print(" clients  evidence-ledger  eventsourcing  ratio  over HTTP  ratio")
        ways = ((open_ledger, False), (open_peer, False), (open_ledger, True))
        for clients in (1, 8):
            ours, theirs, served = (
                rate(server, opener, clients, total, served=http) for opener, http in ways
            )
            direct = f"{clients:>8} {ours:>16,.0f} {theirs:>14,.0f} {ours / theirs:>6.2f}"
            print(f"{direct} {served:>10,.0f} {served / ours:>6.2f}")


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
