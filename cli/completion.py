"""`completion`: the script that completes commands, options and run names in a shell."""

import shlex
from contextlib import suppress

import click
from click.shell_completion import get_completion_class

from ..errors import LedgerError
from ..projections import runs
from . import output
from .ledgers import ledger_location, open_clerk

_PROGRAM = "evidence-ledger"


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the tab completion script for a shell.

    It completes commands, options and the run names of a SQLite ledger. bash must be 4.4 or later.

    \b
    bash, in ~/.bashrc:   eval "$(evidence-ledger completion bash)"
    zsh, in ~/.zshrc:     eval "$(evidence-ledger completion zsh)"
    fish, in config.fish: evidence-ledger completion fish | source
    """
    completer = get_completion_class(shell)
    assert completer is not None
    script = completer(context.find_root().command, {}, _PROGRAM, "_EVIDENCE_LEDGER_COMPLETE").source()
    output.write(f"{script.rstrip()}\n".encode())


def run_names(context: click.Context, typed: str) -> list[str]:
    """The runs that start with what was typed. A key press asks no service, and shows no error."""
    with context.scope(), suppress(LedgerError):
        if "://" not in ledger_location():
            names = open_clerk().read(runs.run_names)
            # Bash puts a completion on the line unquoted, where a stored name could act as a command.
            return [name for name in names if name.startswith(typed) and shlex.quote(name) == name]
    return []
