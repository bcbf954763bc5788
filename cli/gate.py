"""`gate`: exit 0 only when a run's claims are proven."""

import sys
from pathlib import Path
from typing import Any

import click

from ..errors import LedgerError, UsageError
from ..observers.merge import gating
from . import exits, output
from .gate_text import show
from .ledgers import open_session
from .options import json_option, run_option

_FORMS = click.Choice(["text", "markdown", "json"], case_sensitive=False)


@click.command()
@run_option
@click.option("--max-shadow", type=float, metavar="PERCENT", help="The highest score allowed. Default: 0.")
@click.option("--min-conformance", type=int, metavar="LEVEL", help="The level to have earned. Default: 2.")
@click.option("--strict", is_flag=True, help="Make warnings errors.")
@click.option("--only", type=click.Choice(["loop", "shadow"], case_sensitive=False), help="Judge one part.")
@click.option("--worktree", is_flag=True, help="Fail unless the code here is the code that was judged.")
@click.option("--policy", metavar="FILE", help="Judge by this policy, whatever the run recorded.")
@click.option("--base", metavar="REF", help="Judge the change from REF to the files here, by REF's policy.")
@click.option("--remote", metavar="REMOTE", help="With --base: judge HEAD by the evidence pushed there.")
@click.option("--github", is_flag=True, help="With --base: count the pull request's approvals, and its bot.")
@click.option(
    "--run-checks", is_flag=True, help="With --base: if the evidence holds, run the required checks."
)
@click.option("--setup", metavar="SCRIPT", help="With --run-checks: shell code to run just before them.")
@click.option("--allow", multiple=True, metavar="CODE", help="A warning that --strict lets pass.")
@click.option("--deny", multiple=True, metavar="CODE", help="A warning or a note that fails the gate.")
@click.option("--format", "form", type=_FORMS, help="Markdown suits a pull request. Default: text.")
@json_option
def gate(
    run: str | None, base: str | None, worktree: bool, form: str | None, as_json: bool, **options: Any
) -> None:
    """Exit 0 only when a run's claims are proven.

    Its loop, if it has one, must be complete. If it has sealed tests, or a shadow option is given, its
    score must be authoritative, not stale, and good enough. A run with nothing to judge fails.
    With --base, it finds the run by the code, and needs no name.
    """
    if as_json and form not in (None, "json"):
        raise UsageError(f"give --json or --format {form}, not both")
    try:
        session = open_session()
        run = run if base else session.to_read(run)
        revision = gating.revision_here(session.clerk, Path.cwd(), run, base) if worktree else None
        verdict = gating.gate(session.clerk, Path.cwd(), run, base=base, revision=revision, **options)
    except LedgerError as error:
        if not as_json:
            _show_error(error, form)
        raise
    if as_json or form == "json":
        output.print_json(verdict)
    elif form == "markdown":
        from .gate_markdown import verdict_page

        output.write(verdict_page(verdict, revision, base).encode())
    else:
        show(verdict)
    sys.exit(0 if verdict.passed else exits.DOES_NOT_HOLD)


def _show_error(error: LedgerError, form: str | None) -> None:
    """Whoever reads only the summary or the JSON must still learn that the gate failed."""
    if form == "markdown":
        from .gate_markdown import error_page

        output.write(error_page(error.reasons).encode())
    elif form == "json":
        output.write(output.json_line({"reasons": error.reasons}))
