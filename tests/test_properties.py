"""Whatever is appended, in whatever order, the live projections are those that the log alone gives."""

import json
import random
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from evidence_ledger import Ledger, Malformed, Refused
from evidence_ledger.projections import engine
from support import loops, plans, shadow

RUNS = ("a", "b", "c", "d", "e")
MODELS = (shadow.CLAUDE, shadow.GPT, shadow.GEMINI, "an-unknown-model")


def loop_event(rng, run):
    actor = {"id": rng.choice(["gen", "gen", "gen", "eval"]), "model": rng.choice(MODELS)}
    checks = [{"name": "t", "result": rng.choice(["pass", "pass", "pass", "fail", "skipped"])}]
    revision = rng.choice([None, "one", "two"])
    executed = {"name": "t", "command": ["t"], "exit_code": rng.choice([0, 0, 1]), "revision": revision}
    return rng.choice(
        [
            loops.goal(run, labels={"team": rng.choice("xy")}),
            loops.output(run, actor=actor, checks=checks, revision=revision),
            loops.findings(run, blocking=rng.choice([[], [], ["It leaks\0"]])),
            loops.route(rng.choice(["continue", "continue", "complete", "blocked"]), run),
            loops.event("check.executed", executed, run),
        ]
    )


def shadow_event(rng, run):
    on_violation = rng.choice(["abort", "advisory"])
    return rng.choice(
        [
            shadow.roles(run, implementer=rng.choice(MODELS), on_violation=on_violation, max_cycles=2),
            shadow.seal(run),
            shadow.execution(run, failed=rng.randrange(3), revision=rng.choice([None, "one", "two"])),
            shadow.hardening(run),
            rng.choice([shadow.flag(run=run), shadow.ambiguity(run), shadow.seal(run, suite="second")]),
        ]
    )


def plan_event(rng, run):
    plan_id, unit = f"p{rng.randrange(6)}", f"task/{rng.randrange(4)}"
    when = rng.choice([{}, {"observed_at": "2026-01-01T00:00:00Z"}, {"observed_at": "2026-02-01T00:00:00Z"}])
    return rng.choice(
        [
            *[plans.frozen(plan_id, unit, run, maturity=rng.choice(["N2", "N3"]))] * 2,
            plans.observed(plan_id, rng.choice(["succeeded", "failed"]), run, **when),
            plans.amended(plan_id, run, escaped_defect=rng.random() < 0.5),
            plans.reported(unit, run, finished_at="2026-03-01T00:00:00Z", attempt=rng.randrange(1, 3)),
            plans.registered(rng.choice("xy")),
        ]
    )


def any_event(rng):
    event = rng.choice([loop_event, loop_event, loop_event, shadow_event, plan_event])(rng, rng.choice(RUNS))
    oddities = [
        {"id": f"id-{rng.randrange(8)}"},
        {"occurred_at": f"{rng.choice([2025, 2026, 2999])}-01-01T00:00:00Z"},
        {"data": {"_resolved": 1}},
    ]
    return event | rng.choice(oddities) if rng.random() < 0.15 else event


def tables(path):
    with closing(sqlite3.connect(path)) as db:
        return {t.name: db.execute(f"SELECT * FROM {t.name} ORDER BY 1").fetchall() for t in engine.tables()}


@pytest.mark.parametrize("seed", range(8))
def test_live_projections_equal_those_rebuilt_from_the_log_and_from_its_export(ledger, tmp_path, seed):
    rng, path, results = random.Random(seed), tmp_path / "evidence.db", Counter()
    with Ledger.open(path) as second:
        for _ in range(300):
            try:
                rng.choice([ledger, ledger, second]).append_many(
                    [any_event(rng) for _ in range(rng.choice([1, 1, 1, 1, 3]))]
                )
                results["accepted"] += 1
            except (Refused, Malformed) as error:
                results[type(error).__name__] += 1
    assert min(results[kind] for kind in ("accepted", "Refused", "Malformed")) > 5
    live = tables(path)

    assert ledger.replay().warnings == ()
    ledger.replay(rebuild=True)
    (tmp_path / "export.jsonl").write_bytes(b"".join(ledger.export()))
    with Ledger.open(tmp_path / "restored.db") as restored:
        restored.restore(tmp_path / "export.jsonl")
        assert list(restored.log()) == list(ledger.log())

    assert tables(path) == live
    assert tables(tmp_path / "restored.db") == live


def test_a_loop_completes_only_on_a_last_round_that_supports_it(ledger, shell):
    """Judged from the raw log, by a much simpler reading of the rules than the ledger's."""
    rng, completed = random.Random(1), 0
    events = [loop_event(rng, str(run)) for run in range(300) for _ in range(30)]
    shell("append", "--each", "-", stdin="\n".join(map(json.dumps, events)), code=1)

    for run in ledger.runs():
        if run.loop_status == "complete":
            completed += 1
            log = [(e, json.loads(e.data)) for e in ledger.log(run.run) if e.type != "append.refused"]
            outputs = [(entry, data) for entry, data in log if entry.type == "generator.output"]
            last, made = outputs[-1]
            judged = [(e, data) for e, data in log if e.type == "evaluator.findings" and e.seq > last.seq]
            exit_codes = [data["exit_code"] for entry, data in log if entry.type == "check.executed"]

            assert judged
            assert not any(data["findings"]["blocking"] for _, data in judged)
            assert not {e.actor_id for e, _ in judged} & {e.actor_id for e, _ in outputs}
            assert made["checks"][0]["result"] != "fail"
            assert exit_codes[-1:] in ([], [0])
    assert completed > 10
