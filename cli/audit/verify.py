"""`verify` and `replay`: which claims about the log are shown, and which are not."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, astuple
from functools import partial
from typing import Any

import click

from ...ledger.audit.replay import replay_export
from ...ledger.audit.results import AttachmentCounts, Redaction, Verification
from ...ledger.audit.sources import is_export, refuse_folder
from ...ledger.audit.verify import verify_export
from .. import output, terminal
from ..ledgers import open_ledger
from ..options import json_option
from . import failure, inputs, progress


@click.command()
@click.argument("file", required=False)
@inputs.attachments_option
@inputs.trust_options
@click.option("--attestation", metavar="FILE", help="Check that this attestation is true of the log.")
@json_option
def verify(
    file: str | None, attachments: str | None, attestation: str | None, as_json: bool, **trust: Any
) -> None:
    """Recompute the hash chain, and say what it shows.

    FILE is an export (- is standard input) or a copy of a ledger. Without it, the ledger itself is
    verified. Nothing is written.

    The chain alone does not show that nobody cut or rewrote the log. That takes a checkpoint that you kept.
    """
    export = _export(file, attachments)
    audit = partial(verify_export, export, attachments=attachments) if export else open_ledger(file).verify
    _run(partial(audit, attestation=attestation), as_json, **trust)


@click.command()
@click.argument("file", required=False)
@inputs.attachments_option
@inputs.trust_options
@click.option("--rebuild", is_flag=True, help="Replace the stored verdicts, if the log passes.")
@json_option
def replay(file: str | None, attachments: str | None, rebuild: bool, as_json: bool, **trust: Any) -> None:
    """Verify, then decide every event again from nothing.

    The verdicts that this gives are compared with the stored ones. FILE is an export (- is standard input)
    or a copy of a ledger. Nothing is written without --rebuild.
    """
    if export := _export(file, attachments):
        if rebuild:
            raise click.UsageError("an export has nothing to rebuild; `restore` makes a ledger of it")
        _run(partial(replay_export, export, attachments=attachments), as_json, **trust)
    else:
        _run(partial(open_ledger(file).replay, rebuild=rebuild), as_json, **trust)


def show_attachments(counts: AttachmentCounts) -> None:
    if any(astuple(counts)):
        terminal.say(
            f"Attachments: {', '.join(f'{count} {state}' for state, count in asdict(counts).items())}"
        )


def show_redactions(redactions: Sequence[Redaction]) -> None:
    if redactions:
        terminal.say("Redacted, and attested only from then on:", "title")
    for redaction in redactions:
        what = f"entry {redaction.seq} ({', '.join(redaction.pointers)})"
        terminal.say(f"- {what}, in entry {redaction.recorded_in}: {redaction.reason}", indent=2)


def _export(file: str | None, attachments: str | None) -> str | None:
    """The file, if it is an export."""
    if file and is_export(file):
        return file
    refuse_folder(attachments)
    return None


def _run(audit: Callable[..., Verification], as_json: bool, **options: Any) -> None:
    trust = inputs.trust(**options)
    with failure.reported(as_json), progress.bar("Checking") as advance:
        verification = audit(progress=advance, **trust)
    if as_json:
        output.print_json({"passed": True, "reasons": [], **asdict(verification)})
    else:
        _show(verification)


def _show(verification: Verification) -> None:
    terminal.say(f"PASS: {verification.entries} entries, ending in {verification.head}", "good")
    terminal.claims(verification.shown, verification.not_shown)
    show_redactions(verification.redactions)
    terminal.reasons(verification.warnings, "warning", "warn")
    show_attachments(verification.attachments)
    if verification.rules:
        terminal.say(f"Admitted under rules {' to '.join(map(str, dict.fromkeys(verification.rules)))}")
    terminal.say(f"Entries beyond a checked checkpoint: {verification.beyond_checkpoint}")
