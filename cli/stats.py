"""`stats`: the report's figures, in the terminal."""

import click


@click.command()
def stats() -> None:
    """Compare models, families, labels or months."""
