"""click keeps only the last value of an option that is given twice. This says so, for every command."""

from collections import Counter
from collections.abc import Iterator

import click

from . import terminal


def warn(command: click.Command, arguments: list[str]) -> None:
    for option, count in Counter(_single_valued(command, arguments, None)).items():
        if count > 1:  # the values stay unsaid, since a ledger's URL may hold a password
            terminal.warn(f"{option} takes one value but was given {count}. Only the last counts.")


def _single_valued(
    command: click.Command, arguments: list[str], parent: click.Context | None
) -> Iterator[str]:
    """Each use of an option that takes one value, down through the subcommands. Mistakes are for click."""
    context = command.context_class(command, parent, resilient_parsing=True, **command.context_settings)
    _, rest, used = command.make_parser(context).parse_args(list(arguments))
    for option in used:
        if isinstance(option, click.Option) and not (option.multiple or option.is_flag or option.count):
            yield option.opts[0]
    if isinstance(command, click.Group) and rest and (inner := command.get_command(context, rest[0])):
        yield from _single_valued(inner, rest[1:], context)
