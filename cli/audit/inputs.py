"""The small files that auditors keep: checkpoints, proofs and verifier keys."""

import os
from typing import Any

import click

from ...schemas import files
from ...schemas.errors import within
from ...schemas.strict_json import MIB
from ..options import F

KEY_HELP = "The verifier key that `keygen` printed, or a file that holds it."


def trust_options(command: F) -> F:
    """What an auditor brings. Pass the command's four arguments through `trust`."""
    options = (
        click.option("--checkpoint", metavar="FILE", help="A signed checkpoint that you kept."),
        click.option("--key", metavar="VERIFIER_KEY", help=KEY_HELP),
        click.option(
            "--tsa-cert",
            "tsa_certs",
            metavar="FILE",
            multiple=True,
            help="A timestamp authority that you trust.",
        ),
        click.option(
            "--accept-redaction",
            "accept_redactions",
            metavar="SEQ",
            type=int,
            multiple=True,
            help="Accept that this entry was redacted after the checkpoint.",
        ),
    )
    for option in reversed(options):
        command = option(command)
    return command


def trust(checkpoint: str | None, key: str | None, **others: Any) -> dict[str, Any]:
    """The values of `trust_options`, as the keywords of `Ledger.verify` and `Ledger.replay`."""
    return {
        "checkpoint": None if checkpoint is None else read_text(checkpoint),
        "key": None if key is None else verifier_key(key),
        **others,
    }


def read_text(path: str, limit: int = MIB) -> str:
    content = files.read_bytes(path, limit)
    with within(files.label(path)):
        return files.as_text(content)


def verifier_key(given: str) -> str:
    """Every key has two plus signs, so a name without them can only be a file's."""
    return read_text(given) if given.count("+") < 2 or os.path.isfile(given) else given
