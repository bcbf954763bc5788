"""Appends that arrive together share a commit, and are still judged and answered alone."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from evidence_ledger import Ledger, Malformed, Receipt, Refused, Tampered, Unavailable
from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.ledger.stores.waiting import lock_at_once
from evidence_ledger.ledger.write.appender import Appender
from support.loops import goal, output
from support.places import store  # noqa: F401
from support.processes import Forked

# ruff: noqa: F811


def until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def line_of(ledger):
    return clerk_of(ledger).backend.writer.shared._line()


@contextmanager
def held_up(ledger, pool):
    """Inside the block, appends gather behind one that waits for the store."""
    with clerk_of(ledger).backend.store.write():
        first = pool.submit(ledger.append, goal("first"))
        until(lambda: line_of(ledger).has_helper and not line_of(ledger).tickets)
        yield
    first.result()


def together(ledger, events):
    with ThreadPoolExecutor(len(events) + 1) as pool, held_up(ledger, pool):
        sent = []
        for event in events:
            sent.append(pool.submit(ledger.append, event))
            until(lambda: len(line_of(ledger).tickets) == sum(not each.done() for each in sent))
    return [each.exception() or each.result() for each in sent]


@pytest.fixture
def groups(monkeypatch):
    """How many drafts each transaction judged."""
    sizes, add_each = [], Appender.add_each
    monkeypatch.setattr(
        Appender, "add_each", lambda self, drafts: sizes.append(len(drafts)) or add_each(self, drafts)
    )
    return sizes


def test_a_refusal_or_a_bad_event_fails_no_other_in_its_commit(store, groups):
    events = [goal("a", id="a"), output("none"), goal("a", id="a"), goal("b", objective=1), output("a")]
    made, refused, retried, bad, next_step = together(store.ledger, events)

    assert (type(refused), type(bad), retried, next_step.seq) == (Refused, Malformed, made, 4)
    assert groups == [1, 4]
    assert store.ledger.replay().entries == 4


def test_a_draft_that_breaks_the_transaction_fails_alone(store):
    store.ledger.append(goal("broken"))
    store.sql("UPDATE loops SET state = 'x'")
    clerk_of(store.ledger).backend.writer.forget()
    first, failed, last = together(store.ledger, [goal("a"), output("broken"), goal("b")])
    assert (first.seq, type(failed), last.seq) == (3, Tampered, 4)


def test_a_large_event_has_a_commit_of_its_own(ledger, groups):
    together(ledger, [goal("a"), goal("b"), goal("large", note="x" * 2_000_000), goal("c")])
    assert groups == [1, 2, 1, 1]


def test_nobody_is_answered_before_the_commit_or_appended_twice_after_one_in_doubt(ledger, monkeypatch):
    store, commits = clerk_of(ledger).backend.store, []
    write_for = store.write_for

    @contextmanager
    def losing_the_answer(*hints):
        with write_for(*hints) as transaction:
            yield transaction
        commits.append(True)
        if len(commits) == 2:
            raise Unavailable("the connection broke")

    monkeypatch.setattr(store, "write_for", losing_the_answer)
    answers = together(ledger, [{"type": "x.tick", "run": "r", "data": {}}] * 3)
    assert ([type(each) for each in answers], len(list(ledger.log("r")))) == ([Unavailable] * 3, 3)


def test_closing_leaves_a_commit_its_lock(ledger, tmp_path):
    with ThreadPoolExecutor(1) as pool, held_up(ledger, pool):
        ledger.close()
        with open(tmp_path / "evidence.db-lock") as lock:
            assert not lock_at_once(lock.fileno())
    assert ledger.replay().entries == 1


def test_a_wait_in_the_line_ends_and_appends_nothing(tmp_path):
    with Ledger.open(tmp_path / "evidence.db", wait=0.05) as ledger, ThreadPoolExecutor(4) as pool:
        with clerk_of(ledger).backend.store.write():
            failures = [pool.submit(ledger.append, goal(f"r{n}")) for n in range(4)]
            assert all("gave up after 0.05 s" in str(each.exception()) for each in failures)
        until(lambda: not line_of(ledger).has_helper)
        assert ledger.append(goal()).seq == 1


def test_an_interrupted_thread_leaves_the_line_and_harms_no_other(ledger):
    def interrupt():
        until(lambda: len(line_of(ledger).tickets) == 2)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    def work():
        signal.signal(signal.SIGINT, signal.default_int_handler)
        free = threading.Event()

        def hold(pool):
            with held_up(ledger, pool):
                other = pool.submit(ledger.append, goal("other"))
                until(lambda: line_of(ledger).tickets)
                interrupt()
                free.wait()
            return other.result()

        with ThreadPoolExecutor(3) as pool:
            holding = pool.submit(hold, pool)
            until(
                lambda: len(line_of(ledger).tickets) == 1 and line_of(ledger).tickets[0].draft.run == "other"
            )
            with pytest.raises(KeyboardInterrupt):
                ledger.append(goal("interrupted"))
            free.set()
            return holding.result()

    assert isinstance(Forked(work).result(), Receipt)
    assert [entry.run for entry in ledger.log()] == ["first", "other"]


def test_a_fork_leaves_the_line_behind(store):
    def keep_writing(name):
        count = 0
        while not stop.is_set():
            ledger.append(goal(f"{name}-{(count := count + 1)}"))
        return count

    ledger, stop = store.ledger, threading.Event()
    ledger.append(goal())
    with ThreadPoolExecutor(4) as pool:
        threads = [pool.submit(keep_writing, f"t{n}") for n in range(4)]
        try:
            until(lambda: line_of(ledger).has_helper)
            Forked(lambda: ledger.append(goal(f"child-{os.getpid()}"))).result()
        finally:
            stop.set()
    assert ledger.replay().entries == 2 + sum(each.result() for each in threads)
