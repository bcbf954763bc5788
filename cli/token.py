"""`token`: who may use the service."""

from dataclasses import asdict, fields

import click

from ..ledger import tokens
from . import output, terminal
from .ledgers import open_clerk
from .options import json_option, listing_options


@click.group()
def token() -> None:
    """Make, list and revoke the service's tokens.

    These commands need the database itself, so no token can make another. The log records each token that
    is made or revoked, with its name, scopes and runs.
    """


@token.command()
@click.argument("name")
@click.option(
    "--scope",
    "scopes",
    type=click.Choice(tokens.SCOPES, case_sensitive=False),
    multiple=True,
    required=True,
    help="read sees everything, sealed tests included; append records anything; agent records only claims. "
    "Repeat it to add read.",
)
@click.option(
    "--run",
    "runs",
    metavar="PATTERN",
    multiple=True,
    help="Confine it to the runs that match, such as 'payments/*'. Case counts, and * matches slashes.",
)
@json_option
def create(name: str, scopes: tuple[tokens.Scope, ...], runs: tuple[str, ...], as_json: bool) -> None:
    """Print a new token, once.

    NAME becomes the recorder of all that it appends. Its holder sets it as EVIDENCE_LEDGER_TOKEN.
    """
    clerk = open_clerk()
    made, secret = tokens.create(clerk.local("token"), name, scopes, runs, recorder=clerk.recorder)
    if as_json:
        output.print_json({**asdict(made), "token": secret})
        return
    output.write(f"{secret}\n".encode())
    terminal.say(f"Made {name}, which may {made.may}. Only its hash is kept.", err=True)


@token.command("list")
@listing_options
def list_(form: str | None) -> None:
    """List the tokens, revoked ones included."""
    listed = tuple if form == "json" else " ".join
    rows = (
        (one.name, listed(one.scopes), one.created_at, one.revoked_at, listed(one.runs))
        for one in tokens.Tokens(open_clerk().local("token")).all()
    )
    output.print_listing([field.name for field in fields(tokens.Token)], rows, form or "table")


@token.command()
@click.argument("name")
@json_option
def revoke(name: str, as_json: bool) -> None:
    """Revoke a token, from its next request on."""
    clerk = open_clerk()
    revoked = tokens.revoke(clerk.local("token"), name, recorder=clerk.recorder)
    if as_json:
        output.print_json(revoked)
    else:
        terminal.say(f"Revoked {name}.")
