"""`AsyncLedger`: on SQLite, on PostgreSQL and through the service."""

import asyncio
import threading
from contextlib import suppress

import pytest
from opentelemetry.trace import NonRecordingSpan, SpanContext, use_span

from evidence_ledger import AsyncLedger, Malformed, Refused, Unavailable
from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.ledger.write.appender import Appender
from support.loops import findings, goal, output
from support.places import content, place  # noqa: F401
from support.processes import Forked

# ruff: noqa: F811


def run(location, work, **options):
    async def main():
        async with AsyncLedger.open(location, **options) as ledger:
            return await work(ledger)

    return asyncio.run(main())


def test_tasks_take_their_runs_through_a_loop_each_in_its_own_span(place, tmp_path):
    async def one(ledger, number):
        here = {"run": f"r{number}", "repo": tmp_path}
        with use_span(NonRecordingSpan(SpanContext(number, number, False))):
            await ledger.start_loop("Fix the login", **here)
            await ledger.append(output(here["run"]), {"log": b"ok"} if number == 1 else None)
            await ledger.record_evaluation(findings()["data"], actor="eval", **here)
            await ledger.route("complete", acceptance="It works", **here)
        return (await ledger.status(here["run"])).loop.status, bool(await ledger.gate(here["run"]))

    answers = run(place.location, lambda ledger: asyncio.gather(*(one(ledger, n) for n in (1, 2, 3))))

    assert answers == [("complete", True)] * 3
    assert {(e.run, e.metadata["traceparent"][34]) for e in place.ledger.log()} == {
        (f"r{n}", n) for n in "123"
    }
    assert content(place.ledger, list(place.ledger.log("r1"))[1].seq, "log") == b"ok"


def test_each_task_gets_its_own_answer(place):
    async def work(ledger):
        sent = map(ledger.append, [goal("a"), output("none"), goal(objective=1), goal("b")])
        return await asyncio.gather(*sent, return_exceptions=True)

    first, refused, bad, last = run(place.location, work)
    assert (type(refused), type(bad)) == (Refused, Malformed)
    assert [place.ledger.entry(each.seq).run for each in (first, last)] == ["a", "b"]


def test_a_task_follows_what_others_append(place):
    async def work(ledger):
        first = await ledger.append(goal("a"))
        following = ledger.follow(after=first, types="goal.created")
        entry, _, made = await asyncio.gather(anext(following), *map(ledger.append, (output("a"), goal("b"))))
        assert entry.hash == made.hash

    run(place.location, work)


def test_a_follower_whose_waits_time_out_loses_nothing(place):
    async def work(ledger):
        following, seen = ledger.follow(), []
        for name in "abc":
            await ledger.append(goal(name))
            while name not in seen:
                with suppress(TimeoutError):
                    async with asyncio.timeout(0.001):
                        seen.append((await anext(following)).run)
        return seen

    assert run(place.location, work) == ["a", "b", "c"]


def test_close_waits_for_the_appends_in_the_line_but_not_for_those_withdrawn(ledger, tmp_path):
    async def work(awaited):
        with clerk_of(ledger).backend.store.write():
            withdrawn = asyncio.create_task(awaited.append(goal("a")))
            await asyncio.sleep(0.01)
            withdrawn.cancel()
            await awaited.close()
            sent, closing = map(asyncio.create_task, (awaited.append(goal("b")), awaited.close()))
            ended, _ = await asyncio.wait([closing], timeout=0.02)
        await closing
        return ended, (await sent).seq, (await awaited.status()).run

    assert run(tmp_path / "evidence.db", work) == (set(), 1, "b")


def test_a_forked_worker_has_threads_of_its_own(tmp_path):
    awaited = AsyncLedger.open(tmp_path / "evidence.db")
    asyncio.run(awaited.append_many([goal()]))
    assert Forked(lambda: asyncio.run(awaited.append_many([output()]))[0].seq).result() == 2
    asyncio.run(awaited.close())


def test_an_append_that_is_cancelled_while_it_waits_is_never_made(ledger, tmp_path):
    async def work(awaited):
        with clerk_of(ledger).backend.store.write():
            tasks = [asyncio.create_task(awaited.append(goal(name))) for name in "abc"]
            await asyncio.sleep(0.01)
            tasks[0].cancel(), tasks[2].cancel()
            await asyncio.wait([tasks[0], tasks[2]])
        await tasks[1]
        await awaited.append(goal("d"))

    run(tmp_path / "evidence.db", work)
    assert [entry.run for entry in ledger.log()] == ["b", "d"]


@pytest.mark.parametrize("step", ["append", "start_loop"])
def test_a_call_that_is_cancelled_too_late_ends_once_it_has_appended(ledger, tmp_path, monkeypatch, step):
    begun, cancelled, add_each = threading.Event(), threading.Event(), Appender.add_each
    monkeypatch.setattr(
        Appender, "add_each", lambda *given: (begun.set(), cancelled.wait(), add_each(*given))[2]
    )

    def call(awaited):
        if step == "append":
            return awaited.append(goal(id="g"))
        return awaited.start_loop("Fix the login", run="r", event_id="g", repo=tmp_path)

    async def work(awaited):
        task = asyncio.create_task(call(awaited))
        await asyncio.to_thread(begun.wait)
        for _ in range(3):  # as anyio does, or a timeout inside a task group
            task.cancel()
            ended, _ = await asyncio.wait([task], timeout=0.01)
        cancelled.set()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert (ended, ledger.entry(1).id) == (set(), "g")
        await call(awaited)

    run(tmp_path / "evidence.db", work)
    assert ledger.replay().entries == 1


def test_waiting_is_limited_but_a_free_ledger_needs_none(ledger, tmp_path):
    async def work(awaited):
        for number in range(20):
            await awaited.append(goal(f"r{number}"))
        with clerk_of(ledger).backend.store.write():
            return await asyncio.gather(*(awaited.append(goal(n)) for n in "abc"), return_exceptions=True)

    assert [type(each) for each in run(tmp_path / "evidence.db", work, wait=0)] == [Unavailable] * 3
    assert ledger.replay().entries == 20
