"""`follow`, on each store and through the service. tests/faults/test_follower_kills.py has the restarts."""

import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest

from evidence_ledger import Ledger, NotFound, Tampered, Unavailable, UsageError
from evidence_ledger.ledger import pace
from evidence_ledger.ledger.following import Follower
from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.ledger.reads import pages
from evidence_ledger.ledger.reads.confined import read_within
from support import forger, loops
from support.places import place  # noqa: F401


def seqs(entries, count):
    return [entry.seq for entry in islice(entries, count)]


def test_each_entry_comes_once_and_in_order_and_then_those_of_other_writers(place, monkeypatch):  # noqa: F811
    monkeypatch.setattr(pages, "_MAX_PASSED_OVER", 3)
    place.direct.append_many([*loops.complete_loop("a"), *loops.complete_loop("b")])
    everything, of_run = place.ledger.follow(), place.ledger.follow(run="c")
    goals = place.ledger.follow(after=1, types=["goal.created", "x.unseen"])
    assert list(islice(everything, 8)) == list(place.direct.log())

    with ThreadPoolExecutor() as pool:
        later = [pool.submit(seqs, *each) for each in ((everything, 4), (of_run, 4), (goals, 2))]
        for event in loops.complete_loop("c"):
            place.direct.append(event)
        assert [one.result(30) for one in later] == [[9, 10, 11, 12], [9, 10, 11, 12], [5, 9]]


@pytest.mark.parametrize("regrown", [0, 1, 2])
def test_a_log_that_is_cut_or_replaced_stops_its_followers(tmp_path, ledger, regrown):
    path = tmp_path / "evidence.db"
    *_, last = ledger.append_many([loops.goal("a"), loops.goal("b")])
    follower = ledger.follow()
    assert seqs(follower, 2) == [1, 2]
    forger.sql(path, "DELETE FROM events WHERE seq = 2")
    ledger.append_many(loops.goal(f"other-{number}") for number in range(regrown))

    for stopped in (follower, ledger.follow(after=last), ledger.follow(after=9)):
        with pytest.raises(Tampered, match="cut or replaced"):
            next(stopped)


def test_a_removed_file_stops_its_follower(tmp_path, ledger):
    ledger.append(loops.goal())
    next(follower := ledger.follow())
    for file in tmp_path.glob("evidence.db*"):
        file.unlink()
    with pytest.raises(Unavailable, match="removed"):
        next(follower)


def test_a_follower_may_start_before_the_ledger_and_ends_when_that_is_closed(ledger, monkeypatch):
    with pytest.raises(NotFound):
        next(ledger.follow(after=1))
    seen, arrived = [], threading.Event()
    monkeypatch.setattr("evidence_ledger.ledger.following.warn", lambda _: ledger.append(loops.goal()))

    def collect(entries):
        for entry in entries:
            seen.append(entry.seq)
            arrived.set()

    (thread := threading.Thread(target=collect, args=[ledger.follow()], daemon=True)).start()
    assert arrived.wait(30)
    ledger.close()
    thread.join(30)
    assert (seen, thread.is_alive()) == ([1], False)


@pytest.mark.parametrize("given", [{"after": -1}, {"after": "3"}, {"types": "goal.craeted"}])
def test_what_would_never_match_is_refused_at_the_call(ledger, given):
    with pytest.raises(UsageError):
        ledger.follow(**given)


def test_a_service_that_never_answered_is_an_error(monkeypatch):
    monkeypatch.setenv("EVIDENCE_LEDGER_RETRY_SECONDS", "0")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with Ledger.open(f"http://127.0.0.1:{closed.getsockname()[1]}") as ledger, pytest.raises(Unavailable):
            next(ledger.follow())


def test_a_task_can_follow_and_be_cancelled_without_using_the_executor(place):  # noqa: F811
    place.direct.append(loops.goal("a"))

    async def story():
        (spent := ThreadPoolExecutor()).shutdown()
        asyncio.get_running_loop().set_default_executor(spent)
        entries = aiter(Follower(clerk_of(place.ledger).backend))
        first, second = await anext(entries), asyncio.ensure_future(anext(entries))
        place.direct.append(loops.goal("b"))
        runs = first.run, (await second).run
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(anext(entries), 0.01)
        return runs

    assert asyncio.run(story()) == ("a", "b")


def test_of_those_who_wait_one_looks_for_all_and_all_rest_for_each_look(monkeypatch):
    now = [100.0]
    monkeypatch.setattr(
        pace, "time", type("Clock", (), dict.fromkeys(("monotonic", "thread_time"), lambda: now[0]))
    )
    shared = pace.Pace()
    shared.saw(3, "c")
    assert not shared.is_due(3, "c")
    now[0] += 1
    assert [shared.is_due(3, "c") for _ in range(3)] == [True, False, False]
    for end in ((4, "d"), (4, None), (3, "other"), (2, None)):
        shared.saw(*end)
        assert shared.is_due(3, "c")
    assert [shared.pause() for _ in range(3)] == pytest.approx([0.05, 0.0525, 0.055])
    for _ in range(2):
        with shared.paying(1):
            pass
    assert shared.rest() == 10


@pytest.mark.parametrize(
    "only", [{"run": "r"}, {"types": ["goal.created"]}, {"run": "r", "types": "goal.created"}]
)
def test_a_follower_hears_of_each_redaction_of_what_it_follows_and_of_no_other(ledger, only):
    ledger.append_many([loops.goal(), loops.event("x.note", {"text": "Of another"}, "other")])
    follower = ledger.follow(**only)
    assert seqs(follower, 1) == [1]

    ledger.redact(2, "/text", reason="Asked")
    ledger.redact(1, "/objective", reason="Asked")

    assert seqs(follower, 1) == [4]


def test_redactions_keep_to_a_pages_limit_and_to_a_tokens_runs(ledger):
    ledger.append_many([loops.goal(), loops.goal("other")])
    for seq in (2, 1):
        ledger.redact(seq, "/objective", reason="Asked")
    ledger.append(loops.output())

    def page(**given):
        found = clerk_of(ledger).read(read_within, "r".__eq__, pages.events, given)
        return [entry.seq for entry in found.events], found.next

    assert page(wait=0) == page(wait=0, run="r") == ([1, 4, 5], 5)
    assert page(wait=0, run="r", limit=2) == ([1, 4], 4)
    assert (
        page(wait=0, types=("data.redacted",)) == page(wait=0, run="r", types=("data.redacted",)) == ([4], 5)
    )
    assert page(run="r") == ([1, 5], 5)
