"""`demo`."""

import click


@click.command()
def demo() -> None:
    """Build a synthetic ledger and show what it catches."""
