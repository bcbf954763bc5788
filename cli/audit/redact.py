"""`redact`: erases a leaked key or personal data from an entry."""

from dataclasses import asdict

import click

from .. import output, terminal
from ..options import json_option, open_ledger
from . import inputs, progress

_LISTED = 50


@click.command()
@click.argument("seq", type=int)
@click.argument("pointers", metavar="POINTER...", nargs=-1, required=True)
@inputs.needed("--reason", metavar="TEXT", help="Why. It stays in the log for good.")
@json_option
def redact(seq: int, pointers: tuple[str, ...], reason: str, as_json: bool) -> None:
    """Erase text from an entry, for good.

    Each POINTER is a JSON Pointer into the entry's data, such as /summary or /checks/0/name. All text at or
    below it becomes "[redacted]". Hashes, checkpoints and proofs still hold, and `verify` lists the
    redaction. It is refused if it would change a status, a score or a reason code.
    """
    with progress.bar("Replaying") as advance:
        done = open_ledger().redact(seq, *pointers, reason=reason, progress=advance)
    if as_json:
        output.print_json({**asdict(done.receipt), "redacted": done.seq, "also_in": done.also_in})
        return
    what = f"{', '.join(pointers)} of entry {seq} (entry {done.receipt.seq})"
    if done.also_in is None:
        terminal.say(f"Already redacted: {what}.")
        terminal.say("Other entries may still hold the text: once erased, it cannot be searched for.", "warn")
    else:
        terminal.say(f"Redacted {what}.")
    if done.also_in:
        more = f" and {len(done.also_in) - _LISTED} more" if len(done.also_in) > _LISTED else ""
        terminal.say(
            f"Entries that still hold the text: {', '.join(map(str, done.also_in[:_LISTED]))}{more}", "warn"
        )
    terminal.say("Backups and exports made before now still hold it.", "dim")
