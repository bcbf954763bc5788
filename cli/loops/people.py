"""`loop waive` and `approve`: what only a person may do."""

import sys
from pathlib import Path

import click

from ...errors import UsageError
from .. import receipts, terminal
from ..ledgers import open_clerk
from ..options import F, json_option, run_option
from .recorded import acknowledge


def _signing_options(command: F) -> F:
    key = "An SSH key in the policy's trust.people: the private key, or the .pub of one in ssh-agent."
    command = click.option("--sign", "key", required=True, metavar="KEYFILE", help=key)(command)
    return click.option("--reason", required=True, help="Why. Every verdict that rests on it shows this.")(
        command
    )


@click.command()
@click.argument("finding")
@_signing_options
@run_option
@json_option
def waive(finding: str, reason: str, key: str, run: str | None, as_json: bool) -> None:
    """Settle a finding with a person's signature.

    This is not for agents. An agent that cannot resolve a finding ends as blocked, and asks a person.
    """
    from ...observers.loop import signing

    step = signing.waive(open_clerk(), Path.cwd(), finding, reason, key, run=run, confirm=_confirm)
    acknowledge(step, f"the waiver of {finding}", as_json)


@click.command()
@click.option("--base", required=True, metavar="REF", help="The branch that the change is for.")
@_signing_options
@json_option
def approve(base: str, reason: str, key: str, as_json: bool) -> None:
    """Stand in for the loop, with a person's signature.

    It covers the change from where HEAD left REF to the files as they are, and is the only way to accept an
    edit to the policy. The policy's checks are still required. This is not for agents.
    """
    from ...observers.loop import signing

    receipt = signing.approve(open_clerk(), Path.cwd(), base, reason, key, confirm=_confirm)
    receipts.acknowledge(receipt, None, "the approval", as_json)


def _confirm(lines: list[str]) -> None:
    """Without a terminal there is nobody to ask, and the key is the only guard."""
    if not sys.stdin.isatty():
        return
    for number, line in enumerate(lines):
        terminal.say(line, indent=2 if number else 0, err=True)
    if not click.confirm("Sign it?", err=True):
        raise UsageError("nothing was signed")
