"""Whatever is appended, in whatever order, the live projections are those that the log alone gives."""

import json
import random
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from evidence_ledger import Ledger, Malformed, Refused
from evidence_ledger.projections import engine
from support.random_events import any_event, loop_event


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
