"""The bounded wait on /v1/events."""

import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from evidence_ledger.ledger.pace import Pace
from evidence_ledger.server import followers
from support import forger, loops
from support.service import bearer, serving


@pytest.fixture
def waiting(monkeypatch):
    """Sends a request, and returns its future once the service has found nothing for it."""
    is_waiting, is_due = threading.Event(), Pace.is_due
    monkeypatch.setattr(Pace, "is_due", lambda *given: is_waiting.set() or is_due(*given))

    def send(service, headers=None, **query):
        url, query = f"{service.url}/v1/events", {"wait": 30, **query}
        answer = pool.submit(
            httpx.get, url, params=query, headers=headers, trust_env=False, verify=False, timeout=20
        )
        assert is_waiting.wait(20)
        return answer

    with ThreadPoolExecutor() as pool:
        yield send


def test_a_request_waits_for_an_entry_that_it_asked_for_and_may_see(service, waiting):
    token = bearer(service.token("team", "read", runs=["mine/*"]))
    start = service.ledger.append(loops.goal("mine/a"))
    answer = waiting(service, token, after=2, types="generator.output")
    service.ledger.append_many([*loops.complete_loop("secret"), loops.goal("mine/b")])
    last = service.ledger.append(loops.output("mine/b"))

    page = answer.result().json()
    assert [entry["seq"] for entry in page.pop("events")] == [8]
    assert page == {"next": 8, "size": 8, "after_hash": start.hash, "next_hash": last.hash}
    assert service.http.get("/v1/events?run=secret&wait=30", headers=token).status_code == 403


def test_a_token_that_is_revoked_while_it_waits_is_shown_nothing(service, waiting, shell):
    answer = waiting(service, bearer(service.token("old", "read")), after=1)
    shell("token", "revoke", "old")
    assert answer.result().status_code == 401


def test_the_first_token_ends_a_wait_without_one(service, waiting):
    answer = waiting(service)
    service.token("first", "read")
    assert answer.result().status_code == 401


def test_the_wait_is_bounded(service):
    assert service.http.get("/v1/events?wait=0.06").json()["events"] == []
    assert service.http.get("/v1/events?wait=30&after=5").json()["after_hash"] is None
    for query in ("wait=31", "wait=-1", "wait=nan", "wait=soon", "wait=1&types=goal", "wait=1&limit=0"):
        assert service.http.get(f"/v1/events?{query}").status_code == 400, query


def test_a_log_that_is_replaced_during_a_wait_shows_in_the_next_answer(service, waiting, tmp_path):
    service.ledger.append_many([loops.goal("a"), loops.goal("b")])
    answer = waiting(service, after=2)
    forger.sql(tmp_path / "evidence.db", "UPDATE events SET hash = 'other' WHERE seq = 2")
    page = answer.result().json()
    assert (page["events"], page["next"]) == ([], 2)
    assert service.http.get("/v1/events?after=2").json()["after_hash"] != page["next_hash"]


def test_followers_leave_room_for_writers_and_do_not_delay_a_shutdown(tmp_path, waiting, monkeypatch):
    monkeypatch.setattr(followers, "_MOST", 1)
    with serving(tmp_path / "evidence.db") as service:
        answer = waiting(service, run="none")
        assert service.http.get("/v1/events?wait=1").status_code == 503
        service.http.post("/v1/events", json=loops.goal()).raise_for_status()
    assert answer.result().json()["events"] == []
