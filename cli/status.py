"""`status`: one run's verdicts."""

import click

from ..ledger.reads import runs
from . import output, terminal
from .ledgers import open_session
from .loops.view import show_loop
from .options import as_of_option, json_option, run_option
from .plans.view import show_outcome, show_plans, show_usage
from .shadow.view import show_shadow


@click.command()
@run_option
@as_of_option
@json_option
def status(run: str | None, as_of: str | None, as_json: bool) -> None:
    """Show a run's verdicts.

    Without --run, it is the run that changed last.
    """
    session = open_session()
    found = session.clerk.read(runs.status, run=run if as_of else session.to_read(run), as_of=as_of)
    if as_json:
        output.print_json(found)
        return
    terminal.say(f"Run {found.run}", "title")
    if found.loop:
        show_loop(found.loop)
    if found.shadow:
        show_shadow(found.shadow)
    if found.plans:
        show_plans(found.plans)
    if found.outcome:
        show_outcome(found.outcome)
    if found.usage:
        show_usage(found.usage)
    if not (found.loop or found.shadow or found.plans):
        terminal.say("It has no loop, sealed tests or plans. `log` shows its events.")
    if found.refusals:
        terminal.say(f"Refusals: {found.refusals}. `log` shows each.", "warn")
    terminal.reasons(found.notes, "note", "dim")
