"""`export` and `restore`: the log out as JSON Lines, and back in with the same hashes. And `backup`."""

import sys

import click

from .. import output, terminal
from ..ledgers import open_ledger
from ..options import json_option, output_option
from . import inputs, progress
from .verify import show_attachments


@click.command()
@output_option
@click.option("--attachments", metavar="FOLDER", help="Also write the attachments, into this new folder.")
@click.option("--json", "as_json", is_flag=True, help="Print errors as JSON too. Entries always are.")
def export(target: str | None, attachments: str | None, as_json: bool) -> None:
    """Print the whole log as JSON Lines.

    It is for auditors, and holds no attachment, such as a prompt. To keep everything, use `backup`.

    `data` is a string, so that its bytes survive any JSON tool. `verify FILE` and `replay FILE` work on the
    export alone, and `restore FILE` makes a ledger of it.
    """
    lines = open_ledger().export(attachments=attachments)
    if target in (None, "-") and sys.stdout.isatty():
        for line in lines:
            print(terminal.plain(line.decode().rstrip("\n")))
    else:
        with output.exact_bytes(target) as file:
            file.writelines(lines)


@click.command()
@click.argument("file")
@json_option
def backup(file: str, as_json: bool) -> None:
    """Copy a SQLite ledger to a new file, safely while it is in use.

    The copy is a whole ledger in one file, with its attachments and tokens. `cp` would miss the latest
    entries.
    """
    open_ledger().backup(file)
    if as_json:
        output.print_json({"output": terminal.plain(file)})
    else:
        terminal.say(f"Wrote {file}.")


@click.command()
@click.argument("file")
@inputs.attachments_option
@json_option
def restore(file: str, attachments: str | None, as_json: bool) -> None:
    """Fill an empty ledger from a backup, another ledger or an export.

    FILE may be a ledger's URL too. It must pass `replay`. Every hash stays the same, so checkpoints and
    proofs still hold. No token is carried over.
    """
    with progress.bar("Restoring") as advance:
        restored = open_ledger().restore(file, attachments=attachments, progress=advance)
    if as_json:
        shown = ("entries", "head", "warnings", "attachments")
        output.print_json({name: getattr(restored, name) for name in shown})
    else:
        terminal.say(f"Restored {restored.entries} entries, ending in {restored.head}.")
        show_attachments(restored.attachments)
        if restored.attachments.withheld:  # the source goes unnamed, since a URL may hold a password
            terminal.say("The source lacks the withheld ones. The original ledger may have them.", "warn")
        terminal.reasons(restored.warnings, "warning", "warn")
