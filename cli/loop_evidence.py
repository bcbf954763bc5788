"""The `loop-evidence` script, which writes and judges evidence packets without a ledger."""

import sys

import click

from ..errors import LedgerError, UsageError
from ..formats import files, strict_json
from ..projections.loops.packets import document as packet
from ..projections.loops.packets.steps import PacketVerdict, judge
from . import exits, output, terminal


@click.group("loop-evidence", context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="evidence-ledger")
def cli() -> None:
    """Write and validate evidence packets: a whole generator/evaluator loop in one JSON file."""


@cli.command()
@click.argument("objective")
def init(objective: str) -> None:
    """Print a packet to fill in."""
    if not objective.strip():
        raise UsageError("the objective must not be blank")
    strict_json.encode(objective, "the objective")
    output.print_json(packet.template(objective))


@cli.command()
@click.argument("file")
@click.option("--strict", is_flag=True, help="Make warnings errors.")
@click.option("--require-complete", is_flag=True, help="Fail a loop that is not complete.")
def validate(file: str, strict: bool, require_complete: bool) -> None:
    """Check a packet's form, and that it supports its claim.

    Prints "valid" and exits 0, or prints every problem and exits 1. FILE may be - for standard input.
    """
    try:
        verdict = judge(files.read_json(file))
    except LedgerError as error:
        verdict = PacketVerdict(tuple(reason.message for reason in error.reasons))
    errors = [*verdict.errors, *(verdict.warnings if strict else ())]
    if require_complete and not verdict.complete and not verdict.errors:
        errors.append("goal.status: the loop is not complete (loop.not_complete)")
    for problem in errors:
        terminal.say(f"error: {problem}", err=True)
    terminal.warn(*map(str, () if strict else verdict.warnings))
    if errors:
        sys.exit(exits.DOES_NOT_HOLD)
    terminal.say("valid")


def main() -> None:
    exits.run(cli)
