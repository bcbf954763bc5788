"""Every command of the three scripts, with its options."""

import inspect
from collections.abc import Iterator

import click

from .. import loop_evidence, main, shadow_score


def every_command() -> Iterator[tuple[str, click.Command]]:
    """Each with the words that call it."""
    scripts = {"evidence-ledger": main, "loop-evidence": loop_evidence, "shadow-score": shadow_score}
    for name, script in scripts.items():
        yield from _walk(name, script.cli)


def lines() -> Iterator[str]:
    return (_section(name, command) for name, command in every_command())


def _walk(name: str, command: click.Command) -> Iterator[tuple[str, click.Command]]:
    yield name, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for word in command.list_commands(context):
            if subcommand := command.get_command(context, word):
                yield from _walk(f"{name} {word}", subcommand)


def _section(name: str, command: click.Command) -> str:
    context = click.Context(command)
    usage = [piece for param in command.params for piece in param.get_usage_pieces(context)]
    lines = [
        f"## {name.removeprefix('evidence-ledger ')}\n",
        f"`{' '.join([name, *usage])}`\n",
        inspect.cleandoc(command.help or "").replace("\b\n", "") + "\n",
    ]
    options = [param for param in command.params if isinstance(param, click.Option) and not param.hidden]
    if options:
        lines += ["| Option | |", "| --- | --- |", *(_row(option, context) for option in options), ""]
    return "\n".join(lines)


def _row(option: click.Option, context: click.Context) -> str:
    value = "" if option.is_flag else f" {option.make_metavar(context)}"
    notes = [
        option.help or "",
        "Required." if option.required else "",
        "Repeatable." if option.multiple and "repeat" not in (option.help or "").lower() else "",
    ]
    cells = [f"`{', '.join(option.opts + option.secondary_opts)}{value}`", " ".join(filter(None, notes))]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
