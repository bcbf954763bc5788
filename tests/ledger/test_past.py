"""A read of the past replays only some runs, and must give what a replay of the whole log gives."""

import random
from collections import Counter
from contextlib import suppress

import pytest

from evidence_ledger import Malformed, NotFound
from evidence_ledger.ledger import fold, past
from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.ledger.reads.runs import status
from evidence_ledger.projections import engine
from evidence_ledger.projections.plans.records import ORDER, PLAN_OUTCOMES
from evidence_ledger.projections.records import MemoryView
from support import loops, outcomes, plans, policy, shadow
from support.memory import moment
from support.random_events import any_event
from support.rows import entries, logged, own


def tied_event(rng):
    """Runs that share trees, worktrees and seals, and settle each other's findings."""
    group = rng.choice("xy")
    run, tree = f"{group}{rng.randrange(4)}", f"{group}{rng.randrange(3)}"
    settled = [f"{group}{number}/F{rng.randrange(1, 3)}" for number in range(4)]
    seal = shadow.seal_hash(group)
    return rng.choice(
        [
            policy.start(run, worktree=f"{group}{rng.randrange(2)}"),
            *[policy.made(tree, run)] * 2,
            policy.ran(tree, rng.choice([0, 0, 1]), run),
            policy.said(run, blocking=["It leaks"], restates=rng.choice([None, {"blocking/0": "F1"}])),
            policy.said(run, resolved=settled),
            policy.seen(tree, run, resolved=[*settled, "F1", "F2"]),
            loops.route(rng.choice(["continue", "complete"]), run),
            loops.event("loop.reopened", {"reason": "Too soon"}, run),
            loops.event("outcome.recorded", {"outcome": "failed"}, run),
            rng.choice([shadow.seal(run, hash=seal), shadow.execution(run, hashes={"main": seal})]),
        ]
    )


def history_of(ledger):
    return clerk_of(ledger).local("a test").history()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_each_record_of_the_past_is_that_of_a_whole_replay(ledger, seed):
    rng, seen = random.Random(seed), Counter()
    drafts = []
    for _ in range(500):
        with suppress(Malformed):
            drafts.append(clerk_of(ledger).draft(rng.choice([any_event, tied_event, tied_event])(rng)))
    clerk_of(ledger).backend.append_each(drafts)

    with history_of(ledger) as now:
        whole, moments = MemoryView(), {}
        for entry in now.entries():
            step = MemoryView(whole)
            engine.evolve(step, fold.recorded(entry))
            for table, key, record in step.writes():
                assert table is ORDER or (entry.run or "") in table.writers(now, key), (table.name, key)
                whole.put(table, key, record)
            moments[entry.seq] = dict(whole.written)

        for table, key in whole.written:
            size = rng.randrange(1, now.size)
            partial = past.Past(now, lambda run, size=size: now.log.entries(run=run, until=size), 10**6)
            if table is not ORDER:
                assert partial.get(table, key) == moments[size].get((table, key)), (table.name, key, size)
                seen[table.name] += 1

        for size in rng.sample(range(now.size // 2, now.size), 2):
            replayed = now.as_of(size)
            for (run,) in list(replayed.rows(engine.runs.RUNS, ("run",))):
                with suppress(NotFound):
                    expected = status(replayed, run)
                    assert status(now, run, str(size)) == expected
        assert any(getattr(record, "settlers", ()) for record in whole.written.values())
    assert {"_loop_places", "loop_findings", "_shadow_names", "loop_usage", "run_outcomes"} <= seen.keys()
    assert {"plan_outcomes", "_plan_subjects", "_plan_terms", "_plan_results"} <= seen.keys()


@pytest.mark.parametrize("seed", range(10))
def test_timestamps_in_any_order_give_a_plan_alone_what_they_give_it_among_others(seed):
    rng, steps = random.Random(seed), []
    for number in range(8):
        name = f"p{number}"
        steps += [plans.frozen(name, f"task/{number}", name), plans.observed(name, run=name)]
        for _ in range(rng.randrange(3)):
            stamp = {"size": rng.randint(1, len(steps)), "stamped_at": moment(rng.randrange(30))}
            steps.append(own("checkpoint.anchored", **stamp, checkpoint="", token="", authority=""))
    events = [fold.recorded(entry) for entry in entries(logged(*steps))]

    def plan_among(runs, name):
        state = MemoryView()
        for event in events:
            if event.run in runs:
                engine.evolve(state, event)
        return state.get(PLAN_OUTCOMES, name)

    runs = {event.run for event in events}
    for name in runs - {""}:
        assert plan_among({name, ""}, name) == plan_among(runs, name)


@pytest.fixture
def replayed(monkeypatch):
    """The runs of the entries that have been read for a replay."""
    runs, recorded = set(), fold.recorded

    def noting(entry):
        runs.add(entry.run)
        return recorded(entry)

    monkeypatch.setattr(fold, "recorded", noting)
    monkeypatch.setattr(past, "recorded", noting)
    return runs


@pytest.fixture
def busy(ledger):
    ledger.append_many(loops.goal(f"other-{number}") for number in range(60))
    return ledger


def test_a_run_is_replayed_with_those_that_bear_on_it_and_no_others(busy, replayed):
    busy.append_many([policy.start("r"), policy.made("a", "r"), policy.said("r", blocking=["It leaks"])])
    before = busy.append_many([policy.start("s", worktree="there"), policy.made("a", "s")])[-1].seq
    expected = busy.status("r")
    busy.append(policy.said("s", resolved=["r/F1"]))

    assert busy.status("r") != expected
    assert busy.status("r", as_of=before) == expected
    assert replayed == {"r", "s"}


def test_an_outcome_and_the_plans_of_other_runs_need_no_whole_replay(busy, replayed):
    busy.append_many([plans.frozen(run="planned"), *outcomes.completed()])
    before = busy.append(loops.event("outcome.recorded", {"outcome": "failed"}, "r")).seq
    expected = busy.status("r")
    busy.append(loops.goal("later"))

    assert busy.status("r", as_of=before) == expected
    assert replayed == {"r"}


def test_a_plan_is_replayed_with_the_runs_that_tell_of_its_subject(busy, replayed):
    busy.append_many([plans.frozen("p0", "task/other", "unrelated"), plans.frozen()])
    before = busy.append(plans.reported(run="verifier")).seq
    expected = busy.status("r")
    busy.append(plans.observed())

    assert busy.status("r", as_of=before) == expected != busy.status("r")
    assert replayed == {"r", "verifier"}


def test_a_subject_that_many_runs_tell_of_takes_the_whole_log(busy, replayed):
    busy.append_many(plans.frozen(f"n{number}", run=f"n{number}", maturity="N2") for number in range(20))
    before = busy.append(plans.frozen()).seq
    expected = busy.status("r")
    busy.append(plans.observed())

    assert busy.status("r", as_of=before) == expected != busy.status("r")
    assert "other-0" in replayed


def test_a_run_too_large_for_memory_takes_the_whole_log(busy, replayed, monkeypatch):
    monkeypatch.setattr(past, "_MAX_BYTES", 10)
    before = busy.append(loops.goal()).seq
    expected = busy.status("r")
    busy.append(loops.output())

    assert busy.status("r", as_of=before) == expected != busy.status("r")
    assert "other-0" in replayed
