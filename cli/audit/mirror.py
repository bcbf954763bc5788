"""`mirror`: the auditor's own copy, kept up to date."""

import sys
from dataclasses import asdict

import click

from ...ledger.audit.results import Mirrored
from .. import output, terminal
from ..ledgers import named_ledger, open_ledger
from ..options import json_option
from . import failure, inputs, progress
from .verify import show_redactions


@click.command()
@click.argument("source")
@click.option("--follow", is_flag=True, help="Wait for more entries, and take each as it comes.")
@inputs.attachments_option
@click.option(
    "--accept-redaction",
    "accept_redactions",
    metavar="SEQ",
    type=int,
    multiple=True,
    help="Accept that this entry's redaction changes a verdict.",
)
@json_option
def mirror(
    source: str, follow: bool, attachments: str | None, accept_redactions: tuple[int, ...], as_json: bool
) -> None:
    """Keep your own copy of a ledger, and audit only what is new.

    Name the copy with --ledger. SOURCE is a ledger's file or URL, or an export. Each new entry is checked as
    `replay` does. If SOURCE no longer extends the copy, that is exit 3, and the copy is the proof.
    A pass vouches for the copy. SOURCE's older rows and its own verdicts take `replay` on SOURCE.

    The copy serves every read, and takes no appends. With --follow, --json prints an object on each line.
    """
    if not named_ledger():  # or a project's own empty ledger would turn into a mirror
        raise click.UsageError("name the copy, as in: evidence-ledger --ledger copy.db mirror SOURCE")
    ledger = open_ledger()
    with failure.reported(as_json, on_one_line=follow):
        if follow:
            updates = ledger.mirror(
                source, follow=True, attachments=attachments, accept_redactions=accept_redactions
            )
            for update in updates:
                output.write(output.json_line(_as_json(update))) if as_json else _show(update)
            return
        with progress.bar("Mirroring") as advance:
            update = ledger.mirror(
                source, attachments=attachments, accept_redactions=accept_redactions, progress=advance
            )
    output.print_json(_as_json(update)) if as_json else _show(update)


def _as_json(update: Mirrored) -> dict[str, object]:
    return {"passed": True, "reasons": [], **asdict(update)}


def _show(update: Mirrored) -> None:
    size = f"{update.entries} entries, {update.added} of them new"
    terminal.say(f"PASS: the copy has {size}, ending in {update.head}", "good")
    for claim in update.not_shown:
        terminal.say(f"Not shown: {claim.message}", "warn")
    show_redactions(update.redactions)
    terminal.reasons(update.warnings, "warning", "warn")
    sys.stdout.flush()
