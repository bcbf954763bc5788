"""The `evidence-ledger` command. Each subcommand is imported when it is used, to keep start-up short."""

import atexit
import gc
from importlib import import_module
from itertools import pairwise

import click

from . import exits
from .options import ledger_options

_SECTIONS = {
    "Daily work": {
        "status": "status:status",
        "loop": "loops.group:loop",
        "gate": "gate:gate",
        "push": "attestations.push:push",
        "log": "listings:log",
    },
    "Get started": {
        "demo": "demo.command:demo",
        "init": "setup.init:init",
        "doctor": "setup.doctor:doctor",
    },
    "Record": {
        "shadow": "shadow.group:shadow",
        "plan": "plans.plan:plan",
        "outcome": "plans.outcome:outcome",
        "append": "append:append",
        "import": "importing:import_",
        "schema": "schema:schema",
    },
    "Analyse": {
        "runs": "listings:runs",
        "show": "show:show",
        "stats": "stats:stats",
        "report": "report:report",
        "cohort": "plans.cohort:cohort",
        "query": "listings:query",
    },
    "Pull requests": {
        "approve": "loops.people:approve",
        "attest": "attestations.files:attest",
        "verify-attestation": "attestations.files:verify_attestation",
        "coverage": "attestations.coverage:coverage",
    },
    "Audit": {
        "verify": "audit.verify:verify",
        "replay": "audit.verify:replay",
        "mirror": "audit.mirror:mirror",
        "export": "audit.transfer:export",
        "restore": "audit.transfer:restore",
        "backup": "audit.transfer:backup",
        "keygen": "audit.checkpoints:keygen",
        "checkpoint": "audit.checkpoints:checkpoint",
        "prove": "audit.proofs:prove",
        "verify-proof": "audit.proofs:verify_proof",
        "anchor": "audit.anchor:anchor",
        "redact": "audit.redact:redact",
    },
    "Connect": {
        "hook": "loops.hook:hook",
        "mcp": "mcp:mcp",
        "serve": "serve:serve",
        "token": "token:token",
        "completion": "completion:completion",
    },
}
_COMMANDS = {name: place for section in _SECTIONS.values() for name, place in section.items()}


class _LazyGroup(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_hook = not {("hook", "stop"), ("hook", "event")}.isdisjoint(pairwise(args))
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            if is_hook:  # to an agent's tool, exit code 2 means "keep going", which would be for ever
                error.exit_code = 1  # type: ignore[misc]
            raise

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _COMMANDS and cmd_name not in self.commands:
            module, name = _COMMANDS[cmd_name].split(":")
            self.add_command(getattr(import_module(f".{module}", __package__), name), cmd_name)
            _accept_ledger_options(self.commands[cmd_name])
        return self.commands.get(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _SECTIONS.items():
            commands = [(name, self.get_command(ctx, name)) for name in names]
            with formatter.section(title):
                formatter.write_dl([(name, c.get_short_help_str(64)) for name, c in commands if c])


def _accept_ledger_options(command: click.Command) -> None:
    command.params += ledger_options(hidden=True)
    for subcommand in command.commands.values() if isinstance(command, click.Group) else ():
        _accept_ledger_options(subcommand)


@click.group(
    "evidence-ledger",
    cls=_LazyGroup,
    params=[*ledger_options(hidden=False)],
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit codes: 0 done or proven, 1 refused or unproven, 2 bad input, 3 tampered, 4 unavailable.",
)
@click.version_option(package_name="evidence-ledger")
def cli() -> None:
    """An append-only, tamper-evident log of AI agent runs, and the verdicts that follow from it."""


def main() -> None:
    # A command's objects are mostly modules, which live to its end. Searching them for garbage while they
    # load, and again at exit, takes a quarter of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    exits.run(cli)
