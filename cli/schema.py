"""`schema`: the JSON Schemas of events, and of the policy."""

import click

from ..projections import engine
from ..projections.json_schema import event_schema, schema_of
from . import output


@click.command()
@click.argument("event_type", metavar="[TYPE]", required=False)
@click.option("--json", is_flag=True, expose_value=False, hidden=True)
def schema(event_type: str | None) -> None:
    """Print the JSON Schema of a type of event, or of each.

    The TYPE evidence.toml gives the policy's.
    """
    output.print_json(schema_of(event_type) if event_type else {t: event_schema(t) for t in engine.TYPES})
