"""Writes the manual's generated pages: every command and every reason code. `make generate` runs it."""

import inspect
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from ..schemas.codes import MEANINGS, Effect
from . import loop_evidence, main, shadow_score

_COMMANDS = """# Commands

This page is generated from the commands by `make generate`. Each command also has `--help`.

A command about one run takes `--run` or `EVIDENCE_LEDGER_RUN`. Without either, a write goes to the only run
that could take it, `status` and `log` show the latest run, and `gate` judges the only run; otherwise the
command lists the candidates and stops. A write creates a missing ledger, and a read does not. `-` is standard
input. [Exit codes](events.md#exit-codes) are the same everywhere.
"""
_CODES = """# Reason codes

This page is generated from [the source](../../schemas/codes.py) by `make generate`.

Each [reason](events.md#reasons) has a stable code. What follows from a code is its effect, and a code with
several effects has a row for each. [The gate's rules](gate.md) explain the terms.
"""


def commands() -> Iterator[tuple[str, click.Command]]:
    """Every command of the three scripts, with the words that call it."""
    scripts = {"evidence-ledger": main, "loop-evidence": loop_evidence, "shadow-score": shadow_score}
    for name, script in scripts.items():
        yield from _walk(name, script.cli)


def pages() -> dict[str, str]:
    """By file name."""
    sections = (_section(name, command) for name, command in commands())
    return {"commands.md": "\n".join([_COMMANDS, *sections]), "codes.md": "\n".join([_CODES, *_codes(), ""])}


def _codes() -> Iterator[str]:
    yield "| Effect | What follows |\n| --- | --- |"
    yield from (f"| {effect.name.lower()} | {effect.value} |" for effect in Effect)
    yield "\n| Code | Effect | Meaning |\n| --- | --- | --- |"
    rows = [(code, effect) for effect in Effect for code in MEANINGS[effect]]
    for code, effect in sorted(rows, key=lambda row: row[0]):
        yield f"| `{code}` | {effect.name.lower()} | {MEANINGS[effect][code]} |"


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


if __name__ == "__main__":
    for file, text in pages().items():
        Path(sys.argv[1], file).write_bytes(text.encode())
