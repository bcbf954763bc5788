"""Too many callers, slow ones, and those who hang up. Each test waits for a state, and times nothing."""

import json
import logging
import socket
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count

import httpx
import pytest

from evidence_ledger import Ledger
from evidence_ledger.ledger import state
from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.ledger.write import writer
from evidence_ledger.server import app, appends, bodies, connections, running
from support import loops
from support.postgres import shared_server, sql
from support.service import serving

LINES = {"Content-Type": "application/x-ndjson"}


@pytest.fixture
def connect():
    """Opens a connection to the service and sends a request, or nothing. It reads only when told to."""
    with ExitStack() as stack:

        def opened(service, path=None):
            peer = stack.enter_context(socket.socket())
            peer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            peer.settimeout(30)
            peer.connect(("127.0.0.1", service.http.base_url.port))
            peer.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() if path else b"")
            return peer

        yield opened


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def still_serves(service):
    answers = [service.http.post("/v1/events", json=loops.goal("new")), service.http.get("/v1/health")]
    return [answer.status_code for answer in (*answers, service.http.get("/v1/runs/new/gate"))] == [200] * 3


def long_log(ledger):
    ledger.append_many(loops.goal(f"run-{n}", note="x" * 500_000) for n in range(24))


def test_reports_hold_up_nothing_else_and_stop_when_abandoned(tmp_path, monkeypatch, connect):
    begun, ended = [], []

    def endless(ledger: Ledger, as_of: str | None = None) -> str:
        begun.append(as_of)
        deadline = time.monotonic() + 30
        try:
            while as_of != "last" and time.monotonic() < deadline:
                ledger.replay()
        finally:
            ended.append(time.monotonic() < deadline)
        return "done"

    monkeypatch.setattr(app, "_report", endless)
    with serving(tmp_path / "evidence.db") as service:
        service.ledger.append(loops.goal())
        first = connect(service, "/report")
        until(lambda: begun)
        others = [connect(service, "/report") for _ in range(10)]
        with ThreadPoolExecutor(10) as pool:
            replies = [pool.submit(peer.recv, 1000) for peer in others]
            until(lambda: sum(reply.done() for reply in replies) == 6)  # four may wait
            for busy in (reply.result() for reply in replies if reply.done()):
                assert busy.startswith(b"HTTP/1.1 503")
                assert b"retry-after: 1\r\n" in busy
            assert still_serves(service)
            for peer in others:
                peer.shutdown(socket.SHUT_RDWR)
        assert still_serves(service)
        first.close()
        assert service.http.get("/report?as_of=last").text == "done"
    assert (begun, ended) == ([None, "last"], [True, True])


@pytest.mark.slow
def test_stalled_readers_of_the_log_hold_no_connection_to_the_database(connect):
    ours = "SELECT xact_start FROM pg_stat_activity WHERE application_name = 'stalled'"
    with serving(f"{shared_server().new_schema()}&application_name=stalled") as service:
        long_log(service.ledger)
        readers = [connect(service, "/v1/log") for _ in range(12)]
        assert {reader.recv(12) for reader in readers} == {b"HTTP/1.1 200"}
        until(lambda: not any(start for (start,) in sql(shared_server().url(), ours)))
        assert len(sql(shared_server().url(), ours)) <= 9
        assert still_serves(service)
        for reader in readers:
            reader.close()


@pytest.mark.parametrize("redacts", [False, True])
def test_the_log_is_that_of_one_moment_or_is_cut_short(service, monkeypatch, redacts):
    service.ledger.append_many(loops.goal(f"run-{n}", note="x" * 600_000) for n in range(4))
    before, spooled, parts = [*map(json.loads, service.ledger.export())], bodies.spooled, count()

    def interrupted(pieces):
        if next(parts) == 1:
            service.ledger.append(loops.goal("later"))
            if redacts:
                service.ledger.redact(4, "/note", reason="a secret")
        return spooled(pieces)

    monkeypatch.setattr(bodies, "spooled", interrupted)
    if redacts:
        with pytest.raises(httpx.RemoteProtocolError):
            service.http.get("/v1/log")
    else:
        assert service.http.get("/v1/log").json() == before


def test_idle_connections_make_room(tmp_path, monkeypatch, connect):
    monkeypatch.setattr(connections, "_MOST", 10)
    monkeypatch.setattr(connections, "_QUIET_SECONDS_WHEN_FULL", 0.05)
    with serving(tmp_path / "evidence.db") as service:
        idle = [connect(service) for _ in range(30)]
        assert still_serves(service)
        assert {peer.recv(1) for peer in idle[:20]} == {b""}


def test_a_peer_that_stays_quiet_is_dropped_but_not_one_that_waits_for_the_service(
    tmp_path, monkeypatch, connect
):
    monkeypatch.setattr(connections, "_QUIET_SECONDS", 0.5)
    with serving(tmp_path / "evidence.db") as service, ThreadPoolExecutor(1) as pool:
        with clerk_of(service.ledger).backend.store.write():
            waiting = pool.submit(service.http.post, "/v1/events/batch", json=[loops.goal()])
            time.sleep(0.1)
            silent, halting = connect(service), connect(service)
            halting.sendall(b"POST /v1/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
            assert (silent.recv(1), halting.recv(1)) == (b"", b"")
        assert waiting.result().status_code == 200


def test_appends_past_the_queue_are_told_to_retry_and_the_client_does(service, monkeypatch):
    monkeypatch.setattr(appends, "_MAX_WAITING", 1)
    asked_to_wait, sleep = [], time.sleep
    monkeypatch.setattr(time, "sleep", lambda seconds: (asked_to_wait.append(seconds), sleep(0.01)))
    with Ledger.open(service.url) as client, ThreadPoolExecutor(4) as pool:
        with clerk_of(service.ledger).backend.store.write():
            receipts = [pool.submit(client.append, loops.goal(f"run-{n}")) for n in range(4)]
            until(lambda: max(asked_to_wait, default=0) >= 1)
        assert sorted(receipt.result().seq for receipt in receipts) == [1, 2, 3, 4]


def test_large_bodies_are_read_one_at_a_time(service, monkeypatch):
    turn, overlaps, prepare = threading.Lock(), [], appends.prepare

    def alone(*given):
        overlaps.append(turn.locked())
        with turn:
            time.sleep(0.05)
            return prepare(*given)

    monkeypatch.setattr(appends, "prepare", alone)
    events = [loops.goal(f"run-{n}", note="x" * 1_100_000) for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda event: service.http.post("/v1/events", json=event), events))
    assert ([answer.status_code for answer in answers], overlaps) == ([200] * 4, [False] * 4)


@pytest.mark.slow
def test_the_memory_of_each_does_not_grow_with_its_body(service, monkeypatch):
    monkeypatch.setattr(writer, "_CHUNK_BYTES", 100_000)
    monkeypatch.setattr(state, "_MAX_CACHED_BYTES", 100_000)
    service.http.post("/v1/events/each", json=[loops.goal()])
    lines = (json.dumps(loops.goal(f"run-{n}", objective="x" * 100_000)).encode() + b"\n" for n in range(100))
    tracemalloc.start()
    try:
        answers = service.http.post("/v1/events/each", content=lines, headers=LINES).json()
        assert tracemalloc.get_traced_memory()[1] < 6_000_000  # the body has ten million bytes
    finally:
        tracemalloc.stop()
    assert answers[-1]["seq"] == 101


def test_strangers_cannot_fill_the_services_log(service, monkeypatch, connect):
    monkeypatch.setattr(running, "_LINES_A_MINUTE", 3)
    lines, handler = [], logging.Handler()
    handler.emit = lines.append
    monkeypatch.setattr(running.log, "handlers", [handler])
    for _ in range(20):
        (peer := connect(service)).sendall(b"not HTTP\r\n\r\n")
        assert peer.recv(12) == b"HTTP/1.1 400"
    assert 3 <= len(lines) <= 6  # a new minute may begin
