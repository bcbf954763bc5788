"""Synthetic ledgers that mix the three protocols."""

import sqlite3
from contextlib import closing, suppress

from evidence_ledger import Refused
from support import loops, plans, shadow

CLAUDE = {"id": "gen", "model": shadow.CLAUDE}
GPT = {"id": "gen", "model": shadow.GPT}


def record(ledger, *events):
    """One at a time, keeping the refusals."""
    for event in events:
        with suppress(Refused):
            ledger.append(event)


def planned(run, outcome=None, **measured):
    events = [plans.frozen(f"plan-{run}", f"unit-{run}", run)]
    return [*events, plans.observed(f"plan-{run}", outcome, run, **measured)] if outcome else events


def mixed(ledger):
    """Five runs and one that never started, each with other verdicts."""
    record(
        ledger,
        loops.goal("clean", at="2026-01-05T10:00:00Z", labels={"team": "web", "tier": "1"}),
        *shadow.scored_run("clean", failed=2),
        shadow.hardening("clean"),
        loops.output("clean", actor=CLAUDE),
        shadow.execution("clean"),
        loops.findings("clean"),
        loops.route("complete", "clean"),
        *planned("clean", "succeeded", escaped_defect=False),
        #
        loops.goal("hasty", at="2026-01-31T23:30:00-01:00", labels={"team": "web"}),
        loops.output("hasty", actor=CLAUDE),
        loops.findings("hasty", blocking=["The retry loses a write"]),
        loops.route("complete", "hasty"),
        loops.route("continue", "hasty"),
        loops.output("hasty", actor=CLAUDE, summary="Fixed the retry"),
        loops.findings("hasty"),
        loops.route("complete", "hasty"),
        *shadow.scored_run("hasty", failed=1),
        *planned("hasty", "failed", escaped_defect=True),
        #
        loops.goal("stuck", at="2026-02-10T10:00:00Z", labels={"team": "data"}),
        loops.output("stuck", actor=GPT),
        loops.route("blocked", "stuck"),
        *shadow.scored_run("stuck", failed=4, implementer=shadow.GPT, on_violation="advisory"),
        #
        *shadow.scored_run("sealed-only"),
        *planned("plan-only"),
        shadow.roles("never-started", seal_authors=[shadow.CLAUDE]),
    )
    return ledger


def tamper(path, sql):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"DROP TRIGGER events_no_update; DROP TRIGGER events_no_delete; {sql}")
