"""`prove` and `verify-proof`: one entry, shown to be in a signed log."""

import sys
from dataclasses import asdict

import click

from ...formats.strict_json import MAX_BYTES
from ...ledger.tlog import proof as proofs
from .. import output, terminal
from ..ledgers import open_ledger
from ..options import json_option, output_option
from . import failure, inputs, progress

_MAX_PROOF = 4 * MAX_BYTES  # the largest entry, escaped and then in base64
_SHOWN = (
    "seq",
    "id",
    "type",
    "run",
    "actor_id",
    "actor_model",
    "recorder",
    "occurred_at",
    "recorded_at",
    "hash",
)


@click.command()
@click.argument("seq", type=int)
@click.option("--checkpoint", metavar="FILE", help="Prove it against this one. Default: the last signed.")
@click.option(
    "--key", "key_file", metavar="KEYFILE", help="Sign a new checkpoint, and prove it against that."
)
@click.option("--withhold-data", is_flag=True, help="Prove the header only, and leave out the data.")
@output_option
@json_option
def prove(
    seq: int,
    checkpoint: str | None,
    key_file: str | None,
    withhold_data: bool,
    target: str | None,
    as_json: bool,
) -> None:
    """Print one entry with the proof that it is in the log.

    `verify-proof` checks it without the ledger. The data of a redacted entry is always withheld.
    """
    if checkpoint is not None and key_file is not None:
        raise click.UsageError("give --checkpoint or --key, not both")
    ledger = open_ledger()
    note = None if checkpoint is None else inputs.read_text(checkpoint)
    if key_file is not None:
        with progress.bar("Checking") as advance:
            note = ledger.checkpoint(key_file, progress=advance)
    proof = ledger.prove(seq, checkpoint=note, withhold_data=withhold_data)
    if to_file := target not in (None, "-"):
        with output.exact_bytes(target) as file:
            file.write(proof.encode())
    if as_json:
        output.print_json({"seq": seq, "proof": proof})
    elif to_file:
        return
    elif sys.stdout.isatty():
        print("\n".join(terminal.plain(line) for line in proof.split("\n")), end="")
    else:
        output.write(proof.encode())


@click.command("verify-proof")
@click.argument("file", required=False)
@inputs.needed("--key", metavar="VERIFIER_KEY", help=inputs.KEY_HELP)
@json_option
def verify_proof(file: str | None, key: str, as_json: bool) -> None:
    """Check what `prove` printed, without the ledger.

    Without FILE, the proof is read from standard input.
    """
    if file is None and sys.stdin.isatty():
        raise click.UsageError("give the FILE that holds what `prove` printed, or pipe that in")
    with failure.reported(as_json):
        proven = proofs.verify_proof(inputs.read_text(file or "-", _MAX_PROOF), inputs.verifier_key(key))
    if as_json:
        output.print_json({"passed": True, "reasons": [], **asdict(proven)})
        return
    entry = proven.entry
    terminal.say(f"PASS: entry {entry['seq']} is among the {proven.size} that {proven.origin} signed", "good")
    data = "withheld" if entry["data"] is None else entry["data"]
    terminal.fields([*((name, entry[name]) for name in _SHOWN if entry[name] is not None), ("data", data)])
    terminal.say(
        "Not shown: that it is the only such entry, or that the rules admit it. That takes `replay`."
    )
