"""`shadow`: sealed tests in their own words."""

import click


@click.group()
def shadow() -> None:
    """Seal tests, execute them and score the code."""
