"""`redact`: erases a leaked key or personal data from an entry, or from wherever it is."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from getpass import getpass

import click

from ...formats.figures import counted
from ...ledger.audit.results import Erased, Redacted
from ...observers.recording import given
from ...projections.quoting import shortlist
from .. import exits, output, terminal
from ..ledgers import open_ledger
from ..options import json_option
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
@click.option(
    "--everywhere/--only-here",
    default=None,
    help="Erase whatever shares a part of SEQ's text, in any run, or no copy at all. "
    "Default: its whole copies in its own run.",
)
@json_option
def redact(
    seq: int | None,
    pointers: tuple[str, ...],
    text: str | None,
    before: str | None,
    reason: str | None,
    everywhere: bool | None,
    as_json: bool,
) -> None:
    """Erase text or attachments, for good.

    Give the --text, or name an entry and a POINTER into its data, such as /summary, as `show SEQ` gives it.
    The text goes from entries, attachments and the hooks' own files. It exits 1 if the text is still
    somewhere, such as in a name or a published ref, and says where.

    Hashes, checkpoints and proofs still hold, and `verify` lists the redaction. Text on which a status, a
    score or a reason code rests is never erased.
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
    _tell_left(done)


def _tell_left(done: Erased | Redacted) -> None:
    if done.left:
        terminal.say("The text could not be erased here:", "warn")
        terminal.reasons(done.left, tone="")
    for copies in done.published:
        held = f"{counted(len(copies.refs), 'ref')} on {copies.remote}"
        terminal.say(f"It is still published, in {held}. On the change's branch, replace them with:", "warn")
        terminal.command(copies.command)
        terminal.say("A host may keep what is deleted, so change any key that was published.", "dim")


def _redact_entry(
    seq: int, pointers: tuple[str, ...], reason: str, everywhere: bool | None, as_json: bool
) -> None:
    with progress.bar("Replaying") as advance:
        done = open_ledger().redact(
            seq, *pointers, reason=reason, everywhere=everywhere, repo=".", progress=advance
        )
    if as_json:
        found = asdict(done)
        receipt, redacted = found.pop("receipt"), found.pop("seq")
        output.print_json({**receipt, "redacted": redacted, **found})
    else:
        _tell_redacted(done, pointers)
    # No second try could look at a remote, since the text is gone. So only a copy that was seen fails.
    is_left = any(reason.code != "redaction.remote_unread" for reason in done.left)
    if everywhere is not False and (is_left or done.also_in or done.in_attachments or done.published):
        sys.exit(exits.DOES_NOT_HOLD)


def _tell_redacted(done: Redacted, pointers: tuple[str, ...]) -> None:
    what = f"{', '.join(pointers)} of entry {done.seq} (entry {done.receipt.seq})"
    if done.also_in is None:
        terminal.say(f"Already redacted: {what}.")
        terminal.say("Other entries may still hold the text: once erased, it cannot be searched for.", "warn")
    else:
        terminal.say(f"Redacted {what}.")
    if done.also_redacted:
        terminal.say(f"Also redacted its copies in these entries: {_listed(done.also_redacted)}")
    if done.erased_attachments:
        terminal.say(f"Also erased these attachments: {_attachments(done.erased_attachments)}")
    if done.files:
        terminal.say(f"Also erased it from these files: {_listed(done.files)}")
    if done.also_in:
        terminal.say(f"Entries that still hold the text: {_listed(done.also_in)}", "warn")
    if done.in_attachments:
        terminal.say(f"Attachments that still hold the text: {_attachments(done.in_attachments)}", "warn")
    if done.copies or done.in_attachments:
        terminal.say("They may share only harmless words. Read them with `show`, and use `redact --text`.")
    terminal.say("Backups and exports made before now still hold it.", "dim")
    _tell_left(done)


def _attachments(named: Sequence[tuple[int, str]]) -> str:
    return _listed([f"{name} of entry {seq}" for seq, name in named])


def _listed(entries: Sequence[object]) -> str:
    return shortlist(entries, _LISTED)
