"""Executions of the sealed tests: `shadow validate` observes one, and `shadow record` takes its results."""

import sys
from pathlib import Path
from typing import Any

import click

from ...errors import UsageError
from ...observers.shadow.executing import Validated, record_results, validate_commit
from .. import exits, terminal
from ..ledgers import open_clerk
from ..options import attach_option, recording_options
from ..worktree import named_revision
from .preparing import repo_option, runner_option
from .view import acknowledge

_open_option = click.option(
    "--open", "opened", multiple=True, metavar="FILE", help="Results of the open tests, which are not scored."
)


@click.command()
@click.argument("command", nargs=-1, metavar="[-- COMMAND...]")
@runner_option(help="Run the suites with this, in place of a COMMAND and a --report.")
@click.option("--commit", metavar="REV", help="The code to test. Default: HEAD, if all is committed.")
@click.option(
    "--suite",
    "folders",
    multiple=True,
    required=True,
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A sealed folder. Each runs in a workspace of its own.",
)
@click.option(
    "--into",
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="Where in the workspace the sealed files go. Default: a folder named as DIR is.",
)
@click.option(
    "--report",
    "reports",
    multiple=True,
    metavar="PATH",
    help="The report that COMMAND writes in the workspace: a path, a pattern, or - for its output.",
)
@click.option(
    "--sandbox", is_flag=True, help="Confine the tests with bubblewrap: no network, and no other files."
)
@click.option("--timeout", default=600.0, metavar="SECONDS", help="For each run. Default: 600.")
@click.option(
    "--log",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Keep what COMMAND prints. It quotes the sealed tests, so keep it from the implementer.",
)
@_open_option
@repo_option
@attach_option
@recording_options
def validate(as_json: bool, **options: Any) -> None:
    """Run the sealed tests on a commit, in a disposable workspace.

    They then run again as a control, altered so that they must fail. Exits 0 if that holds and the seal is
    unbroken, whatever the score: `gate` judges that. Without --sandbox, the code has all of your rights.
    """
    done = validate_commit(open_clerk(), **options)
    _show(done, f"the execution of {done.commit:.12}", as_json)
    sys.exit(0 if done.sound else exits.DOES_NOT_HOLD)


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--suite",
    "folders",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A sealed folder that was run, whose hash is checked. Level 2 needs it.",
)
@click.option("--commit", metavar="REV", help="The commit that was tested.")
@click.option("--revision", metavar="NAME", help="The code that was tested, by any other name.")
@click.option(
    "--isolation",
    type=click.Choice(["strict", "legacy"], case_sensitive=False),
    help="Whether the tests ran in a disposable workspace (strict), or in the implementer's.",
)
@_open_option
@repo_option
@attach_option
@recording_options
def record(commit: str | None, revision: str | None, as_json: bool, **options: Any) -> None:
    """Record the results of sealed tests that ran elsewhere.

    The files are one execution, as JUnit XML, CTRF, `go test -json` or {"tests": [...]}.
    """
    if commit and revision:
        raise UsageError("give --commit or --revision, not both")
    revision = revision and named_revision(revision)
    done = record_results(open_clerk(), commit=commit, revision=revision, **options)
    _show(done, "the execution", as_json)


def _show(done: Validated, what: str, as_json: bool) -> None:
    for note in done.broken:
        terminal.say(f"The seal is broken: {note}.", "bad", err=True)
    acknowledge(done.receipt, done.run, what, done.shadow, as_json)
