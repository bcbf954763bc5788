"""The small files that auditors keep: checkpoints, proofs and verifier keys."""

import os
from collections.abc import Callable
from typing import Any

import click

from ...errors import within
from ...formats import files
from ...formats.strict_json import MIB
from ..options import F

KEY_HELP = "The verifier key that `keygen` printed, or a file that holds it."
tsa_cert_option = click.option(
    "--tsa-cert", "tsa_certs", metavar="FILE", multiple=True, help="A timestamp authority that you trust."
)
attachments_option = click.option(
    "--attachments", metavar="FOLDER", help="The export's attachments, which `export --attachments` wrote."
)
accept_redaction_option = click.option(
    "--accept-redaction",
    "accept_redactions",
    metavar="SEQ",
    type=int,
    multiple=True,
    help="Accept that this entry was redacted after the checkpoint.",
)


class _Needed(click.types.StringParamType):
    def get_missing_message(self, param: click.Parameter, ctx: click.Context | None = None) -> str | None:
        return param.help if isinstance(param, click.Option) else None


def needed(*names: str, metavar: str, help: str) -> Callable[[F], F]:
    """A required option whose absence prints its help, and so says what to add."""
    return click.option(*names, metavar=metavar, help=help, required=True, type=_Needed())


def trust_options(command: F) -> F:
    """What an auditor brings. Pass the command's arguments through `trust`."""
    options = (
        click.option(
            "--checkpoint",
            metavar="FILE",
            multiple=True,
            help="A signed checkpoint that you kept. Each is checked.",
        ),
        click.option("--key", metavar="VERIFIER_KEY", multiple=True, help=KEY_HELP),
        click.option("--whole", is_flag=True, help="Fail unless a checkpoint covers every entry."),
        click.option(
            "--earlier", metavar="FILE", help="An earlier export, to check later redactions against."
        ),
        tsa_cert_option,
        accept_redaction_option,
    )
    for option in reversed(options):
        command = option(command)
    return command


def trust(checkpoint: tuple[str, ...], key: tuple[str, ...], **others: Any) -> dict[str, Any]:
    """The values of `trust_options`, as the keywords of `Ledger.verify` and `Ledger.replay`."""
    if checkpoint and not key:
        raise click.UsageError(f"--checkpoint also needs --key. {KEY_HELP}")
    if key and not checkpoint:
        raise click.UsageError("--key also needs --checkpoint FILE, with what `checkpoint` printed.")
    return {
        "checkpoint": list(map(read_text, checkpoint)),
        "key": list(map(verifier_key, key)),
        **others,
    }


def read_text(path: str, limit: int = MIB) -> str:
    content = files.read_bytes(path, limit)
    with within(files.label(path)):
        return files.as_text(content)


def verifier_key(given: str) -> str:
    """Every key has two plus signs, so a name without them can only be a file's."""
    return read_text(given) if given.count("+") < 2 or os.path.isfile(given) else given
