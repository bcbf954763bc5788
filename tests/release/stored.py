"""A synthetic ledger that a release writes in each store, and the verdicts that it reaches there."""

import hashlib
import json
import lzma
import random
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from release.declared import public_columns

from evidence_ledger import Ledger, Malformed, Refused
from support import history, loops, plans, postgres, random_events, shadow

_DUMP = ("--inserts", "--no-owner", "--no-privileges")


def write_ledgers(release, scratch):
    with Ledger.open(scratch / "ledger.db") as ledger:
        _fill(ledger)
        columns = {table: names for table, names in public_columns(ledger).items() if table != "events"}
        _keep_verdicts(release / "sqlite.json.xz", ledger, columns)
    (release / "sqlite.db.xz").write_bytes(lzma.compress((scratch / "ledger.db").read_bytes()))
    with postgres.Server() as server:
        with Ledger.open(server.url()) as ledger:
            _fill(ledger)
            _keep_verdicts(release / "postgres.json.xz", ledger, columns)
        dump = subprocess.check_output([postgres.programs() / "pg_dump", *_DUMP, server.url()])
    (release / "postgres.sql.xz").write_bytes(lzma.compress(_portable(dump)))


def _portable(dump):
    """Without psql's own commands, and the settings that only some versions of the server know."""
    return b"\n".join(line for line in dump.split(b"\n") if not line.startswith((b"\\", b"SET ")))


def _keep_verdicts(path, ledger, columns):
    kept = {
        "columns": columns,
        "head": ledger.verify().head,
        "verdicts": verdicts(ledger, columns),
        "attachments": attached(ledger),
    }
    path.write_bytes(lzma.compress(json.dumps(kept).encode()))


def attached(ledger):
    """The hash of each attachment's bytes, or else why they are absent."""
    found = {}
    for entry in (entry for entry in ledger.log() if '"attachments"' in entry.data):
        for one in ledger.attachments(entry.seq):
            found[f"{entry.seq} {one.name}"] = one.state
            if one.state == "present":
                with ledger.attachment(entry.seq, one.name) as file:
                    found[f"{entry.seq} {one.name}"] = hashlib.sha256(file.read()).hexdigest()
    return found


def verdicts(ledger, columns):
    """Without messages, which may be reworded."""
    found = {
        "runs": {
            run.run: {"status": asdict(ledger.status(run.run)), "gate": asdict(ledger.gate(run.run))}
            for run in ledger.runs()
        },
        "cohort": asdict(ledger.cohort()),
        "comparison": asdict(ledger.compare()),
        "stats": asdict(ledger.stats()),
        "tables": {
            table: sorted(ledger.query(f"SELECT {', '.join(names)} FROM {table}").rows, key=repr)
            for table, names in columns.items()
        },
    }
    return json.loads(json.dumps(found), object_hook=lambda o: {k: v for k, v in o.items() if k != "message"})


def _fill(ledger):
    history.mixed(ledger)
    for event in _by_design():
        ledger.append(event)
    ledger.freeze_plan(**plans.inputs("task/ave"), maturity="N3")
    ledger.observe_result(plans.result("task/ave"))
    ledger.redact(
        ledger.append(loops.goal("secret", objective="hunter2")).seq, "/objective", reason="A secret"
    )
    _orchestrated(ledger)
    rng = random.Random(1)
    for batch in range(12):
        for _ in range(80):
            event = random_events.any_event(rng)
            _attempt(ledger, event | {"run": f"{event['run']}{batch}"} if "run" in event else event)
    for run in range(25):
        for _ in range(25):
            _attempt(ledger, random_events.loop_event(rng, f"loop{run}"))


def _by_design():
    """The run `open` is in the middle of all three protocols, for a later release to finish."""
    return [
        loops.goal("open"),
        *shadow.scored_run("open", failed=1),
        loops.output("open"),
        *history.planned("open"),
        loops.event("hook.blocked", {}, "open"),
        loops.event("hook.released", {}, "open"),
        loops.event("report.imported", {"report": shadow.shadow_report()}, "imported"),
        *shadow.scored_run("truncated"),
        shadow.flag("spec.truncated", "truncated"),
    ]


def _orchestrated(ledger):
    """Attachments of one part, of several and of none, and one that is erased. Metadata, usage and draws."""
    files = {"empty": b"", "größe.txt": "größe".encode(), "long.bin": bytes(range(256)) * 1100}
    goal = ledger.append(loops.goal("pipeline") | {"metadata": {"node": "start"}}, files)
    call = loops.event("x.tool.called", {"tool": "search"}, "pipeline", expected_seq=goal.seq)
    ledger.append(call | {"usage": {"cost_usd": 0.25}}, {"transcript": b"The word is swordfish"})
    for step in loops.complete_loop("pipeline")[1:]:
        ledger.append(step | {"usage": {"prompt_tokens": 100, "completion_tokens": 10, "cost_usd": 0.5}})
    ledger.redact_text("swordfish", reason="A secret", repo=Path(tempfile.gettempdir()))
    for number in range(8):
        plan = ledger.record_plan("router", f"trial-{number}", "small", "large", randomize=True)
        ledger.observe_outcome(plan.plan_id, "succeeded" if number % 3 else "failed", arm=plan.arm)


def _attempt(ledger, event):
    with suppress(Refused, Malformed):
        ledger.append(event)
