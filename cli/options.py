"""The options that commands share."""

import os
from collections.abc import Callable
from functools import reduce, wraps
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


def stacked(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    """Several options as one, in the order in which the help lists them."""
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


def _complete_run(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    from .completion import run_names

    return run_names(context, typed)


def _named_files(_: click.Context, __: click.Parameter, paths: tuple[Path, ...]) -> dict[str, Path]:
    """A file is named by its path from here. One from elsewhere has only its last name, and so no user's."""
    named: dict[str, Path] = {}
    for path in (Path(os.path.abspath(each)) for each in paths):
        name = path.relative_to(Path.cwd()).as_posix() if path.is_relative_to(Path.cwd()) else path.name
        if named.setdefault(name, path) != path:
            raise click.BadParameter(f"two files would be named {name!r}. Rename one.")
    return named


attach_option = click.option(
    "--attach",
    "attachments",
    metavar="PATH",
    multiple=True,
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_named_files,
    help="Keep this file with the entry, named by its path from here, or else its last name. Repeatable.",
)
run_option = click.option(
    "--run",
    envvar="EVIDENCE_LEDGER_RUN",
    metavar="RUN",
    help="The run. Default: $EVIDENCE_LEDGER_RUN.",
    shell_complete=_complete_run,
)
id_option = click.option("--id", "event_id", metavar="ID", help="The event's id, which makes a retry safe.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, refusals included.")
recording_options = stacked(run_option, id_option, json_option)
output_option = click.option(
    "--output",
    "target",
    metavar="FILE",
    help="Write to this new file. PowerShell's > would change the bytes.",
)
as_of_option = click.option("--as-of", metavar="SEQ|TIME", help="Answer as the ledger would have then.")
actor_options = stacked(
    click.option("--actor", metavar="ID", help="The agent that produced this."),
    click.option("--model", help="The id of the model that it ran on."),
    click.option("--family", help="The model's family, if its id does not tell."),
)
"""The three options that `recording.actor` turns into an event's actor."""


def listing_options(command: Callable[..., None]) -> Callable[..., None]:
    """`--json` and `--csv`, as the argument `form`: `json`, `csv` or None."""

    @click.option("--json", "as_json", is_flag=True, help="Print JSON.")
    @click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
    @wraps(command)
    def in_one_form(*, as_json: bool, as_csv: bool, **others: Any) -> None:
        if as_json and as_csv:
            raise click.UsageError("give --json or --csv, not both.")
        command(form="json" if as_json else "csv" if as_csv else None, **others)

    return in_one_form


def ledger_options(*, hidden: bool) -> list[click.Option]:
    """`--ledger` and `--recorder`, which may stand before or after a command's name."""
    helps = {
        "--ledger": (
            "PATH|URL",
            "Default: $EVIDENCE_LEDGER, the nearest evidence.db at or above here, or the one that init made.",
        ),
        "--recorder": ("NAME", "Who appends. Default: main."),
    }
    return [
        click.Option([name], metavar=metavar, help=text, hidden=hidden, expose_value=False, callback=_keep)
        for name, (metavar, text) in helps.items()
    ]


def _keep(context: click.Context, option: click.Parameter, value: str | None) -> None:
    if value is not None and option.name:
        context.meta[option.name] = value
