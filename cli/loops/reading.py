"""`loop findings`, `status`, `brief` and `export`: what a loop has come to."""

import sys

import click

from ...ledger.clerk import Clerk
from ...ledger.reads import runs
from ...projections.loops import reads as loops
from .. import output, terminal
from ..ledgers import open_session
from ..options import json_option, run_option
from .view import fate_of, show_loop


@click.command()
@run_option
@json_option
def findings(run: str | None, as_json: bool) -> None:
    """List a run's findings, each with its id and its fate.

    Without --run, it is the run that changed last.
    """
    clerk, run = _to_read(run)
    found = clerk.read(loops.loop_status, run=run).all_findings
    if as_json:
        output.print_json(found)
    elif found:
        rows = (
            (each.id, each.kind.replace("_", " "), each.round, each.summary, fate_of(each)) for each in found
        )
        terminal.table(("id", "kind", "round", "summary", "fate"), rows)
    else:
        terminal.say(f"The run {run} has no findings.")


@click.command()
@run_option
@json_option
def status(run: str | None, as_json: bool) -> None:
    """Show a loop's status, and nothing of sealed tests."""
    clerk, run = _to_read(run)
    found = clerk.read(loops.loop_status, run=run)
    if as_json:
        output.print_json({"run": run, "loop": found})
    else:
        terminal.say(f"Run {run}", "title")
        show_loop(found)


@click.command()
@click.option("--whole", is_flag=True, help="Show the whole change, and not only what earlier reviews left.")
@run_option
def brief(whole: bool, run: str | None) -> None:
    """Print all that an evaluator is told, for the files as they are now.

    The brief that a hook hands over is cut to fit, and names this command.
    """
    session = open_session()
    text = session.brief(session.to_read(run) or session.clerk.read(runs.latest_run), whole=whole)
    shown = "\n".join(map(terminal.plain, text.split("\n"))) if sys.stdout.isatty() else text
    output.write(shown.encode(errors="replace"))


@click.command()
@run_option
@click.option("--json", is_flag=True, expose_value=False, hidden=True)
def export(run: str | None) -> None:
    """Print a run's loop as an evidence packet.

    Without --run, it is the run that changed last.
    """
    from ...projections.loops.packets.steps import judge

    clerk, run = _to_read(run)
    packet = clerk.read(loops.packet, run=run)
    output.print_json(packet)
    if packet["goal"]["status"] == "complete" and (errors := judge(packet).errors):
        terminal.warn(f"no packet can show this run complete, so hand on what `attest` writes. {errors[0]}")


def _to_read(run: str | None) -> tuple[Clerk, str]:
    session = open_session()
    return session.clerk, session.to_read(run) or session.clerk.read(runs.latest_run)
