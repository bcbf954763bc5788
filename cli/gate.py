"""`gate`: exit 0 only when a run's claims are proven."""

import sys

import click

from ..projections.gate import Gate, Scope
from . import exits, output, terminal
from .options import json_option, open_ledger, run_option


@click.command()
@run_option
@click.option("--max-shadow", type=float, metavar="PERCENT", help="The highest score allowed. Default: 0.")
@click.option("--min-conformance", type=int, metavar="LEVEL", help="The level to have earned. Default: 2.")
@click.option("--strict", is_flag=True, help="Make warnings errors.")
@click.option("--only", type=click.Choice(["loop", "shadow"], case_sensitive=False), help="Judge one part.")
@json_option
def gate(
    run: str | None,
    max_shadow: float | None,
    min_conformance: int | None,
    strict: bool,
    only: Scope | None,
    as_json: bool,
) -> None:
    """Exit 0 only when a run's claims are proven.

    Its loop, if it has one, must be complete. If it has sealed tests, or a shadow option is given, its
    score must be authoritative, not stale, and good enough. A run with nothing to judge fails.
    """
    verdict = open_ledger().gate(
        run, max_shadow=max_shadow, min_conformance=min_conformance, strict=strict, only=only
    )
    if as_json:
        output.print_json(verdict)
    else:
        _show(verdict)
    sys.exit(0 if verdict.passed else exits.DOES_NOT_HOLD)


def _show(verdict: Gate) -> None:
    terminal.say(
        f"{'PASS' if verdict.passed else 'FAIL'}: run {verdict.run}", "good" if verdict.passed else "bad"
    )
    terminal.reasons(verdict.reasons, tone="")
    terminal.reasons(verdict.warnings, "warning", "warn")
    for part in verdict.skipped:
        terminal.say(f"skipped: the {'loop' if part == 'loop' else 'shadow score'} was not judged", indent=2)
