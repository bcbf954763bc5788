"""`redact`: erases a leaked key or personal data from an entry, or from wherever it is."""

import shlex
import sys
from collections.abc import Sequence
from dataclasses import asdict
from getpass import getpass
from itertools import groupby
from operator import itemgetter

import click

from ...formats.figures import counted
from ...ledger.audit.results import Erased
from ...observers.recording import given
from ...projections.quoting import shortlist
from .. import exits, output, terminal
from ..options import json_option, ledger_file, named_ledger, open_ledger
from . import inputs, progress

_LISTED = 50
_WHY = "Why. It stays in the log for good."


@click.command()
@click.argument("seq", type=int, required=False)
@click.argument("pointers", metavar="[POINTER...]", nargs=-1)
@click.option(
    "--text", metavar="TEXT", help="Erase this wherever it is. With -, it is read from standard input."
)
@click.option(
    "--attachments-before", "before", metavar="DATE", help="Erase the attachments of older entries."
)
@click.option("--reason", metavar="TEXT", help=_WHY)
@click.option("--everywhere", is_flag=True, help="Also erase SEQ's copies, in any entry or attachment.")
@json_option
def redact(
    seq: int | None,
    pointers: tuple[str, ...],
    text: str | None,
    before: str | None,
    reason: str | None,
    everywhere: bool,
    as_json: bool,
) -> None:
    """Erase text or attachments, for good.

    --text finds the text, in any letter case, in entries, attachments and the hooks' own files. It exits 1 if
    the text is still somewhere, such as in a name or a published ref, and says where.

    Or name an entry. Each POINTER is a JSON Pointer into its data, such as /summary, as `show SEQ` gives it.
    All text at or below it becomes "[redacted]". Hashes, checkpoints and proofs still hold, and `verify`
    lists the redaction. It is refused if it would change a status, a score or a reason code.
    """
    if [seq, text, before].count(None) != 2 or (seq is not None) != bool(pointers):
        raise click.UsageError("give one of: --text TEXT, --attachments-before DATE, or SEQ and a POINTER.")
    if before is not None:
        _show(
            open_ledger().redact_attachments(before, **given(reason=reason)),
            as_json,
            "No attachment is older.",
        )
    elif reason is None:
        raise click.UsageError(f"Missing option '--reason'. {_WHY}")
    elif seq is not None:
        _redact_entry(seq, pointers, reason, everywhere, as_json)
    elif text is not None:
        text = _unseen() if text == "-" else text
        with progress.bar("Replaying") as advance:
            done = open_ledger().redact_text(text, reason=reason, progress=advance)
        _show(done, as_json, "Nothing was erased." if done.left else "Nothing here holds the text.")


def _unseen() -> str:
    """A text on the command line would stay in the shell's history."""
    return getpass("Text to erase: ") if sys.stdin.isatty() else inputs.read_text("-")


def _show(done: Erased, as_json: bool, nothing: str) -> None:
    if as_json:
        output.print_json(done)
    else:
        _tell(done, nothing)
    if done.left or done.published:
        sys.exit(exits.DOES_NOT_HOLD)


def _tell(done: Erased, nothing: str) -> None:
    if done.entries:
        terminal.say(f"Redacted these entries: {_listed(done.entries)}")
    if done.attachments:
        terminal.say(f"Erased these attachments: {_attachments(done.attachments)}")
    if done.files:
        terminal.say(f"Erased it from these files: {_listed(done.files)}")
    if done.receipts:
        terminal.say(f"Recorded in these entries: {_listed([receipt.seq for receipt in done.receipts])}")
        terminal.say("Backups and exports made before now still hold what was erased.", "dim")
    elif not done.files:
        terminal.say(nothing)
    if done.left:
        terminal.say("The text could not be erased here:", "warn")
        terminal.reasons(done.left, tone="")
    for copies in done.published:
        held = f"{counted(len(copies.refs), 'ref')} on {copies.remote}"
        terminal.say(f"It is still published, in {held}. On the change's branch, replace them with:", "warn")
        terminal.command(copies.command)
        terminal.say("A host may keep what is deleted, so change any key that was published.", "dim")
    terminal.reasons(done.warnings, "warning", "warn")


def _redact_entry(seq: int, pointers: tuple[str, ...], reason: str, everywhere: bool, as_json: bool) -> None:
    with progress.bar("Replaying") as advance:
        done = open_ledger().redact(seq, *pointers, reason=reason, everywhere=everywhere, progress=advance)
    if as_json:
        found = asdict(done)
        receipt, redacted = found.pop("receipt"), found.pop("seq")
        output.print_json({**receipt, "redacted": redacted, **found})
        return
    what = f"{', '.join(pointers)} of entry {seq} (entry {done.receipt.seq})"
    if done.also_in is None:
        terminal.say(f"Already redacted: {what}.")
        terminal.say("Other entries may still hold the text: once erased, it cannot be searched for.", "warn")
    else:
        terminal.say(f"Redacted {what}.")
    if done.also_redacted:
        terminal.say(f"Also redacted its copies in these entries: {_listed(done.also_redacted)}")
    if done.also_in:
        terminal.say(f"Entries that still hold the text: {_listed(done.also_in)}", "warn")
    if done.erased_attachments:
        terminal.say(f"Also erased these attachments: {_attachments(done.erased_attachments)}")
    if done.in_attachments:
        terminal.say(f"Attachments that still hold the text: {_attachments(done.in_attachments)}", "warn")
        terminal.say("`redact --text` erases those, and `show SEQ NAME` prints one.")
    if done.copies and not everywhere:
        terminal.say("This erases those copies. Next time, --everywhere does it all at once.")
        print(terminal.plain(_command_for(done.copies, reason)))
    terminal.say("Backups and exports made before now still hold it.", "dim")


def _attachments(named: Sequence[tuple[int, str]]) -> str:
    return _listed([f"{name} of entry {seq}" for seq, name in named])


def _listed(entries: Sequence[object]) -> str:
    return shortlist(entries, _LISTED)


def _command_for(copies: tuple[tuple[int, str], ...], reason: str) -> str:
    """A URL may hold a password, so the ledger is named only if it is a file."""
    ledger = ["--ledger", str(file)] if named_ledger() and (file := ledger_file()) else []
    commands = (
        [
            "evidence-ledger",
            "redact",
            str(seq),
            *(pointer for _, pointer in found),
            "--reason",
            reason,
            *ledger,
        ]
        for seq, found in groupby(copies, key=itemgetter(0))
    )
    return "; ".join(map(shlex.join, commands))
