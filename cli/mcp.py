"""`mcp`: the loop's tools for an agent, over the Model Context Protocol."""

from pathlib import Path

import click

from ..errors import needs_extra
from .ledgers import ledger_location, ledger_name, open_clerk
from .options import run_option


@click.command()
@run_option
@click.option(
    "--suite",
    "sealed",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="Offer to seal these tests, and to run them on a commit.",
)
@click.option("--runner", metavar="NAME", help="What runs the sealed tests, as in `shadow validate`.")
def mcp(run: str | None, sealed: Path | None, runner: str | None) -> None:
    """Serve the loop's tools to an agent, over MCP on stdio.

    The tools record a loop, and run the policy's checks and reviewer. They run no command of the agent's
    own, and show no more of sealed tests than `shadow feedback`. With --run, they work on that run alone.
    """
    if bool(sealed) != bool(runner):
        raise click.UsageError("give --suite and --runner together.")
    with needs_extra("mcp", "The MCP server"):
        from ..server.mcp import build_server
    if runner:
        from ..observers.runners.presets import runner_named

        runner_named(runner)  # a slip is for the person to see now, and not for the agent later
    suite = (sealed, runner) if sealed and runner else None
    build_server(open_clerk(), ledger_name(ledger_location()), run, suite).run("stdio")
