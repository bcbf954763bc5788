"""`report`: one HTML file."""

import click


@click.command()
def report() -> None:
    """Write the whole ledger as one HTML page."""
