"""`keygen` and `checkpoint`: a key, and signed statements of what the log holds."""

import sys

import click

from ...ledger.audit.sign import generate_key
from .. import output, terminal
from ..ledgers import open_ledger
from ..options import json_option, output_option
from . import inputs, progress


@click.command()
@click.argument("origin")
@inputs.needed("--output", "path", metavar="KEYFILE", help="A new file for the private key.")
@json_option
def keygen(origin: str, path: str, as_json: bool) -> None:
    """Make a key for signing checkpoints.

    ORIGIN names the ledger, such as example.com/agents. The private key goes to KEYFILE, which only you can
    read. The verifier key is printed: give it to auditors by a way that they trust.
    """
    if path == "-":
        raise click.UsageError("the private key is never printed; give --output a file")
    verifier_key = generate_key(origin, path)
    if as_json:
        output.print_json({"origin": origin, "verifier_key": verifier_key, "key_file": terminal.plain(path)})
    else:
        if sys.stdout.isatty():
            terminal.say(f"The private key is in {path}. Give auditors this verifier key:")
        output.write(f"{verifier_key}\n".encode())


@click.command()
@inputs.needed(
    "--key", "key_file", metavar="KEYFILE", help="The file that `keygen ORIGIN --output KEYFILE` wrote."
)
@output_option
@json_option
def checkpoint(key_file: str, target: str | None, as_json: bool) -> None:
    """Verify the log, and print a signed checkpoint of it.

    An auditor who keeps it can later show that nothing up to here changed. A log that departs from the
    key's last checkpoint, which is kept in KEYFILE.checkpoint, is never signed.
    """
    with output.exact_bytes(target) as file:
        with progress.bar("Checking") as advance:
            note = open_ledger().checkpoint(key_file, progress=advance)
        if not as_json or target not in (None, "-"):
            file.write(note.encode())
    if as_json:
        origin, size, root, _ = note.split("\n", 3)
        output.print_json({"origin": origin, "size": int(size), "root": root, "checkpoint": note})
