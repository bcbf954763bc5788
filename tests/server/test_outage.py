"""Many clients at once, through the real service on a real PostgreSQL."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import pytest

from evidence_ledger import Ledger, Refused
from evidence_ledger.ledger import tokens
from evidence_ledger.ledger.ledger import clerk_of
from support import loops, plans
from support.postgres import Server, shared_server
from support.service import bearer, serving, spawn_service

pytestmark = pytest.mark.slow

CLIENTS, RUNS = 16, 4
TOTAL = CLIENTS * RUNS * 4


def test_nothing_is_lost_or_doubled_when_the_service_is_killed_and_the_database_crashes(monkeypatch):
    with ExitStack() as stack:
        database = stack.enter_context(Server())
        direct = stack.enter_context(Ledger.open(database.url()))
        _, token = tokens.create(clerk_of(direct).backend, "ci", ["read", "append"], recorder="main")
        monkeypatch.setenv("EVIDENCE_LEDGER_TOKEN", token)
        monkeypatch.setenv("EVIDENCE_LEDGER_RETRY_SECONDS", "90")
        pool = stack.enter_context(ThreadPoolExecutor(CLIENTS + 1))
        first, url = stack.enter_context(spawn_service(database.url()))
        receipts, may_finish = [], threading.Event()

        def work(client):
            with Ledger.open(url) as ledger:
                for run in range(RUNS):
                    assert run < RUNS - 1 or may_finish.wait(120)
                    for event in loops.complete_loop(f"{client}-{run}"):  # with no ids of their own
                        receipts.append(ledger.append(event))

        def once_acknowledged(count):
            while len(receipts) < count and not any(job.done() for job in jobs):
                time.sleep(0.002)

        jobs = [pool.submit(work, client) for client in range(CLIENTS)]
        follower = pool.submit(_follow, url, token)
        once_acknowledged(TOTAL // 4)
        first.kill()
        first.wait()
        stack.enter_context(spawn_service(database.url(), httpx.URL(url).port))
        once_acknowledged(TOTAL // 2)
        database.crash()
        assert httpx.get(f"{url}/v1/health", trust_env=False).status_code == 503
        may_finish.set()
        database.start()
        for job in jobs:
            job.result()

        stored = [(entry.seq, entry.id, entry.hash) for entry in direct.log(after=1)]  # the token's
        assert stored == sorted((one.seq, one.id, one.hash) for one in receipts) == follower.result()
        assert direct.replay().entries == 1 + TOTAL
        assert {run.loop_status for run in direct.runs()} == {"complete"}


def _follow(url, token):
    seen, after, deadline = [], 1, time.monotonic() + 120
    with httpx.Client(base_url=url, headers=bearer(token), trust_env=False) as http:
        while after <= TOTAL and time.monotonic() < deadline:
            with suppress(httpx.HTTPError):
                page = http.get("/v1/events", params={"after": after}).raise_for_status().json()
                seen += [(event["seq"], event["id"], event["hash"]) for event in page["events"]]
                after = page["next"]
            time.sleep(0.02)
    return seen


def test_of_two_clients_that_race_to_freeze_an_n3_plan_for_one_subject_one_wins():
    location, start = shared_server().new_schema(), threading.Barrier(2)

    def race(url, side):
        results = []
        with Ledger.open(url) as ledger:
            for subject in range(10):
                start.wait(30)
                try:
                    ledger.append(plans.frozen(f"{side}-{subject}", f"task/{subject}", f"{side}-{subject}"))
                    results.append("won")
                except Refused:
                    results.append("refused")
        return results

    with serving(location) as one, serving(location) as other, ThreadPoolExecutor(2) as pool:
        ours, theirs = pool.map(race, (one.url, other.url), "ab")
        assert [sorted(pair) for pair in zip(ours, theirs, strict=True)] == [["refused", "won"]] * 10
        assert one.ledger.replay().entries == 20
