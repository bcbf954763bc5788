"""`runs`, `log` and `query`."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import fields
from itertools import chain
from operator import attrgetter
from typing import Any

import click
import orjson
from click.core import ParameterSource

from ..errors import NotFound
from ..formats import strict_json
from ..formats.figures import counted
from ..formats.inert import clipped
from ..ledger.attachments import named_by
from ..ledger.clerk import Clerk
from ..ledger.entry import Entry
from ..ledger.following import Follower
from ..ledger.reads import attachments, pages
from ..ledger.reads import runs as reads
from ..ledger.summaries import actor, summary_of
from ..projections import engine
from ..schemas.event_types import REFUSED
from . import output, terminal
from .filters import run_filters
from .ledgers import open_clerk, open_ledger
from .options import as_of_option, listing_options, run_option

_INDENT, _MOST_SHOWN = 7, 10
_QUOTED = ("prompts", "message")
_SHOWN = {"command", "because", "blocking", "important", "missing evidence", "residual risk"}


@click.command()
@run_filters
@as_of_option
@listing_options
def runs(form: str | None, **request: Any) -> None:
    """List the runs with their verdicts."""
    found = open_ledger().runs(**request)
    if form:
        columns = [field.name for field in fields(reads.RunSummary)]
        output.print_listing(columns, map(attrgetter(*columns), found), form)
        return
    rows = (
        (r.run, r.loop_status, r.rounds, _score(r), r.plans, r.refusals) for r in found if not r.abandoned
    )
    terminal.table(("run", "loop", "rounds", "shadow score", "plans", "refusals"), rows)
    if abandoned := sum(run.abandoned for run in found):
        terminal.say(f"Not listed: {counted(abandoned, 'abandoned run')}, which --json has.", "dim")


@click.command()
@run_option
@click.option("--all", "everything", is_flag=True, help="Every entry of the ledger, whatever its run.")
@click.option(
    "--type",
    "types",
    multiple=True,
    shell_complete=lambda _, __, typed: [name for name in engine.TYPES if name.startswith(typed)],
    metavar="TYPE",
    help="Only events of this type. Repeatable.",
)
@click.option("--after", type=click.IntRange(0), metavar="SEQ", help="Only entries past this position.")
@click.option("--follow", is_flag=True, help="Wait for more entries, and print each as it comes.")
@listing_options
def log(
    run: str | None,
    everything: bool,
    types: tuple[str, ...],
    after: int | None,
    follow: bool,
    form: str | None,
) -> None:
    """Show a run's events, refusals included.

    Without --run, it is the run that changed last. With --after or --follow, it is then the whole ledger.

    With --follow, --json prints an object on each line. It exits 3 if the log is cut or replaced.
    """
    if everything and click.get_current_context().get_parameter_source("run") is ParameterSource.COMMANDLINE:
        raise click.UsageError("give --all or --run, not both.")
    pages.check_types(types)
    clerk = open_clerk()
    if everything or not run:
        run = None if everything or follow or after is not None else clerk.read(reads.latest_run)
    if follow:
        entries = _flushing(Follower(clerk.backend, after or 0, run, types))
    else:
        entries = (entry for entry in _stored(clerk, run, after or 0) if not types or entry.type in types)
    if form == "json" and follow:
        for entry in entries:
            output.write(output.json_line(_as_json(entry)))
    elif form == "json":
        output.print_json_array(map(_as_json, entries))
    elif form == "csv":
        output.print_csv(Entry._fields, entries)
    else:
        terminal.say("All entries" if run is None else f"Run {run}", "title")
        for entry in entries:
            _show(clerk, entry, with_run=run is None)


@click.command()
@click.argument("sql")
@listing_options
def query(sql: str, form: str | None) -> None:
    """Run read-only SQL.

    The tables are events, runs, loops, loop_findings, loop_checks, loop_usage, shadow_scores, run_outcomes
    and plan_outcomes.
    """
    output.print_listing(*open_clerk().local("query").query(sql), form or "table")


def _stored(clerk: Clerk, run: str | None, after: int) -> Iterator[Entry]:
    entries = clerk.backend.entries(run=run, after=after)
    if first := next(entries, None):
        return chain([first], entries)
    if run is not None and not (after and clerk.read(pages.events, run=run, limit=1).events):
        raise NotFound(f"there is no run {run!r}. `runs` lists them.")
    return iter(())


def _flushing(entries: Iterable[Entry]) -> Iterator[Entry]:
    """What was printed must not wait in a buffer while the next entry is awaited."""
    sys.stdout.flush()
    for entry in entries:
        yield entry
        sys.stdout.flush()


def _show(clerk: Clerk, entry: Entry, *, with_run: bool) -> None:
    # The recorder comes before the names that an agent chooses, so that none of those can pass for it.
    by, run = actor(entry), with_run and entry.run
    parts = (entry.type, f"recorder {entry.recorder}", by and f"by {by}", run and f"[{run}]")
    head = f"{entry.seq:>5}  {entry.recorded_at!s:.19}Z  {'  '.join(str(part) for part in parts if part)}"
    terminal.say(head, "bad" if entry.type == REFUSED else "title", hang=_INDENT)
    said, found = summary_of(entry)
    if said:
        terminal.say(clipped(said, 200), indent=_INDENT)
    lines = [(name, text) for name, text in found if name in _SHOWN]
    lines.sort(key=lambda one: one[0] != "command")  # it is never among those left out
    for name, text in lines[:_MOST_SHOWN]:
        terminal.say(f"- {name}: {clipped(text, 500)}", "dim", indent=_INDENT)
    if lines[_MOST_SHOWN:]:
        terminal.say(f"- and {len(lines) - _MOST_SHOWN} more, which --json has", "dim", indent=_INDENT)
    names = [each.name for each in named_by(entry)]
    for name in (name for name in names if name in _QUOTED):
        if start := clerk.read(attachments.start, seq=entry.seq, name=name, limit=2000):
            terminal.say(f"- {name}: {clipped(start.decode(errors='ignore'), 500)}", "dim", indent=_INDENT)
    if names:
        terminal.say(f"- attached: {clipped(', '.join(names), 500)}", "dim", indent=_INDENT)


def _as_json(entry: Entry) -> dict[str, object]:
    return {**entry._asdict(), "data": _data(entry)}


def _data(entry: Entry) -> object:
    """The stored bytes. Tampered ones that are not JSON go as a string, to keep the whole valid."""
    try:
        strict_json.parse(entry.data)
    except ValueError:
        return entry.data
    return orjson.Fragment(entry.data)


def _score(run: reads.RunSummary) -> str | None:
    if run.shadow_score is None:
        return None
    return f"{run.shadow_score}% (advisory)" if run.advisory else f"{run.shadow_score}%"
