"""`push`: evidence goes to the git remote, beside the code."""

import click

from ...formats.figures import counted
from .. import output, terminal
from ..ledgers import open_ledger
from ..options import json_option
from .files import key_option


@click.command()
@click.argument("remote", default="origin")
@key_option
@click.option("--base", metavar="REF", help="Where the change begins. Default: the remote's default branch.")
@click.option("--allow-private", is_flag=True, help="Publish what looks like a credential, or an old prompt.")
@json_option
def push(remote: str, key_file: str | None, base: str | None, allow_private: bool, as_json: bool) -> None:
    """Publish the evidence for the checked-out change.

    Its runs, failed ones too, and its approvals go under refs/evidence/ of REMOTE, where `gate --remote`
    finds them. No branch is touched. Attachments, such as prompts, and sealed tests stay here. It
    refuses if an entry quotes a credential. REMOTE is origin, unless one is named.
    """
    pushed = open_ledger().push(remote, key_file=key_file, base=base, allow_private=allow_private)
    if as_json:
        output.print_json(pushed)
        return
    counts = {"run": len(pushed.runs), "approval": pushed.approvals}
    what = " and ".join(counted(number, name) for name, number in counts.items() if number)
    if not what:
        terminal.say("Nothing to push: since its base, HEAD changes nothing, or only exempt files.")
    else:
        terminal.say(f"Pushed {what}" if pushed.refs else f"The remote already has {what}", "good")
    for verdict in pushed.runs:
        codes = ", ".join(dict.fromkeys(reason.code for reason in verdict.reasons))
        terminal.say(f"{verdict.run}: {f'fails ({codes})' if codes else 'passes'}", indent=2)
    for run in pushed.related:
        terminal.say(f"{run}: published too, since a verdict above rests on it", indent=2)
    terminal.reasons(pushed.warnings, "warning", "warn")
