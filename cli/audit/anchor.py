"""`anchor`: an outside authority's word on when the log existed."""

from dataclasses import asdict

import click

from .. import output, terminal
from ..ledgers import open_ledger
from ..options import json_option
from . import inputs, progress


@click.command()
@inputs.needed("--tsa", metavar="URL", help="An RFC 3161 timestamp authority. There is no default.")
@inputs.needed(
    "--tsa-cert",
    metavar="FILE",
    help="The root certificate that the authority publishes, as PEM or DER. The token is checked against it.",
)
@click.option("--key", "key_file", metavar="KEYFILE", help="Sign the checkpoint before it is stamped.")
@click.option("--timeout", metavar="SECONDS", type=float, default=20, help="How long to wait. Default: 20.")
@json_option
def anchor(tsa: str, tsa_cert: str, key_file: str | None, timeout: float, as_json: bool) -> None:
    """Have a checkpoint stamped by a timestamp authority.

    The token is checked and recorded. A plan that it covers counts as `anchored` if its outcome comes
    later. The authority sees one hash, and nothing of the log.
    """
    with progress.bar("Checking") as advance:
        done = open_ledger().anchor(
            tsa, tsa_cert=tsa_cert, key_file=key_file, timeout=timeout, progress=advance
        )
    if as_json:
        output.print_json({**asdict(done.receipt), "size": done.size, "stamped_at": done.stamped_at})
    else:
        terminal.say(f"Entries up to {done.size} existed by {done.stamped_at} (entry {done.receipt.seq}).")
