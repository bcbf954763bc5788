"""`loop start`, `route` and `reopen`: what the orchestrator decides."""

from pathlib import Path
from typing import Any

import click

from ...observers.loop import steps
from .. import output, receipts, terminal
from ..filters import label_option
from ..ledgers import open_session
from ..options import attach_option, id_option, json_option, recording_options, run_option
from .envelope import envelope_options
from .recorded import acknowledge

_simulated_option = click.option(
    "--simulated", is_flag=True, help="Disclose that one agent plays both roles. The run cannot complete."
)


@click.command()
@click.argument("objective")
@run_option
@label_option("For grouping runs.")
@click.option(
    "--base",
    metavar="REF",
    help="The branch that the work is for. Default: the remote's default branch, or HEAD.",
)
@click.option("--no-repo", is_flag=True, help="The work is not code, so no step of this run looks at git.")
@_simulated_option
@attach_option
@envelope_options
@id_option
@json_option
def start(
    objective: str,
    run: str | None,
    labels: dict[str, str] | None,
    base: str | None,
    no_repo: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Start a goal, and print the name of its run.

    The run adopts the policy that is committed in its base, as evidence.toml.
    """
    session = open_session()
    step = steps.start(
        session.clerk,
        None if no_repo else Path.cwd(),
        objective,
        run=run,
        base=base,
        labels=labels,
        session=next(iter(session.sessions), None),
        **options,
    )
    if not no_repo:  # it could never prove what the agent's turn does to the files
        session.adopt(step.run)
    if as_json:
        receipts.acknowledge(step.receipt, step.run, "the goal", as_json)
    else:
        output.write(f"{step.run}\n".encode())
    terminal.warn(*step.warnings)


@click.command()
@click.argument("choice", metavar="ROUTE", type=click.Choice(["continue", "complete", "blocked"], False))
@click.option(
    "--acceptance", multiple=True, metavar="TEXT", help="A criterion that is met. Complete needs one."
)
@click.option("--note", help="Why.")
@click.option("--abandon", is_flag=True, help="With blocked: the run is dead. Its findings still stand.")
@_simulated_option
@attach_option
@envelope_options
@recording_options
def route(choice: str, as_json: bool, **options: Any) -> None:
    """End the round: continue, complete or blocked.

    Complete is refused, and the refusal recorded, unless the evidence supports it.
    """
    acknowledge(open_session().route(choice, **options), f"the route {choice}", as_json)


@click.command()
@click.option("--reason", required=True, help="Why.")
@attach_option
@envelope_options
@recording_options
def reopen(reason: str, run: str | None, as_json: bool, **options: Any) -> None:
    """Withdraw a completion, for a new round or a late objection.

    Without --run, it is the run of this worktree that was completed last.
    """
    session = open_session()
    step = steps.reopen(session.clerk, Path.cwd(), reason, run=session.under_way(run), **options)
    acknowledge(step, "the reopening", as_json)
