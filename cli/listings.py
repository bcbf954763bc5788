"""`runs`, `log` and `query`."""

from collections.abc import Iterator
from dataclasses import astuple, fields
from itertools import chain

import click
import orjson

from ..ledger.entry import Entry
from ..ledger.reads import runs as reads
from ..ledger.summaries import summary
from ..schemas.errors import NotFound
from . import output, terminal
from .options import as_of_option, listing_options, open_ledger, run_option


@click.command()
@as_of_option
@listing_options
def runs(as_of: str | None, form: str | None) -> None:
    """List every run with its verdicts."""
    found = open_ledger().runs(as_of=as_of)
    if form:
        output.print_listing([field.name for field in fields(reads.RunSummary)], map(astuple, found), form)
        return
    rows = ((r.run, r.loop_status, r.rounds, _score(r), r.plans, r.refusals) for r in found)
    terminal.table(("run", "loop", "rounds", "shadow score", "plans", "refusals"), rows)


@click.command()
@run_option
@click.option("--all", "everything", is_flag=True, help="Every entry of the ledger, whatever its run.")
@listing_options
def log(run: str | None, everything: bool, form: str | None) -> None:
    """Show a run's events, refusals included.

    Without --run, it is the run that changed last.
    """
    ledger = open_ledger()
    run = None if everything else run or ledger._backend.ask(reads.latest_run)
    entries: Iterator[Entry] = ledger.log(run)
    first = next(entries, None)
    if first is None and run is not None:
        raise NotFound(f"there is no run {run!r}. `runs` lists them.")
    entries = chain([first] if first else [], entries)
    if form == "json":
        output.print_json_array({**entry._asdict(), "data": orjson.Fragment(entry.data)} for entry in entries)
    elif form == "csv":
        output.print_csv(Entry._fields, entries)
    else:
        terminal.say("All entries" if run is None else f"Run {run}", "title")
        for entry in entries:
            where = f"  [{entry.run}]" if run is None and entry.run else ""
            by = f"  by {entry.actor_id or entry.actor_model}" if entry.actor_id or entry.actor_model else ""
            terminal.say(f"{entry.seq:>5}  {entry.recorded_at[:19]}Z  {entry.type}{by}{where}")
            if said := summary(entry):
                terminal.say(said, "dim", indent=7)


@click.command()
@click.argument("sql")
@listing_options
def query(sql: str, form: str | None) -> None:
    """Run read-only SQL.

    The tables are events, loops, shadow_scores and plan_outcomes, and there is the view runs.
    """
    result = open_ledger().query(sql)
    output.print_listing(result.columns, result.rows, form or "table")


def _score(run: reads.RunSummary) -> str | None:
    if run.shadow_score is None:
        return None
    return f"{run.shadow_score}% (advisory)" if run.advisory else f"{run.shadow_score}%"
