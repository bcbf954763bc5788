"""The options that choose runs or plans."""

from collections.abc import Callable

import click

from .options import F, stacked


def pairs(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, str] | None:
    """The callback of an option that is repeated as NAME=VALUE."""
    found: dict[str, str] = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not (name and equals):
            raise click.BadParameter(f"give a name, = and a value, not {text!r}")
        if found.setdefault(name, value) != value:
            raise click.BadParameter(f"{name!r} is given twice, with different values")
    return found or None


def label_option(text: str) -> Callable[[F], F]:
    """`--label`, as the argument `labels`: a dict, or None."""
    return click.option("--label", "labels", multiple=True, metavar="NAME=VALUE", callback=pairs, help=text)


_STATUSES = click.Choice(["active", "complete", "blocked"], case_sensitive=False)
run_filters = stacked(
    click.option("--since", metavar="TIME", help="Only runs begun at or after this time, day or month."),
    click.option("--until", metavar="TIME", help="Only runs begun before this time, day or month."),
    label_option("Only runs with this label. Repeatable."),
    click.option("--status", type=_STATUSES, help="Only runs whose loop has this status."),
)
"""The filters that `runs`, `stats` and `report` share."""
