"""`loop check`: run a command, and record what was seen."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from ...errors import LedgerError
from .. import exits, output, terminal
from ..ledgers import open_session
from ..options import attach_option, recording_options


class _NamedFirst(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Without its name, `-- go test ./...` would be a check named go that runs `test`, and passes."""
        after = len(args) - args.index("--") - 1 if "--" in args else 0
        rest = super().parse_args(ctx, args)
        if after > len(ctx.params.get("command") or ()) and not ctx.resilient_parsing:
            ctx.fail("name the check before --, as in: loop check tests -- pytest -q")
        return rest


@click.command(cls=_NamedFirst)
@click.argument("name", required=False)
@click.argument("command", nargs=-1, metavar="[-- COMMAND...]")
@click.option(
    "--rerun-base", is_flag=True, help="Run the tests on the base again, though its results are kept."
)
@attach_option
@recording_options
def check(
    name: str | None,
    command: tuple[str, ...],
    run: str | None,
    event_id: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Run a check, and record its result with the git tree.

    Without a COMMAND, it is the policy's check NAME, or all that the change requires. Output and exit code
    pass through, except that a policy's tests are compared with the base's, and then that decides. No shell
    is involved: for pipes, use -- sh -c '...'. The latest run of each NAME counts. With --json, the command's
    output goes to standard error, and without a NAME the answer is a list.

    The commands under [prepare] in the policy run first, and may rewrite files.
    """
    from ...observers.loop import checks

    session = open_session()
    clerk, run, answers, exit_code = session.clerk, session.to_record(run), [], 0
    streams = (sys.stderr if as_json else sys.stdout).buffer, sys.stderr.buffer
    for ended in checks.execute(
        clerk, Path.cwd(), name, command, run, event_id, streams, takes_input=True, **options
    ):
        ran = ended.observed and ended.observed.ran
        exit_code = exit_code or ((ended.data["exit_code"] or 1) if ended.failure else 0)
        if ran and ran.problem:
            terminal.say(f"error: {ran.problem}", err=True)
        try:
            done = checks.record(clerk, ended)
        except LedgerError as error:
            if as_json or not exit_code:
                raise
            exits.explain(error)
            break
        answers.append({**asdict(done.receipt), "run": done.run, **done.data, "failure": done.failure})
        if not as_json:
            result = done.failure or ("fails only as on the base" if done.exit_code else "passed")
            said = f"Recorded in run {done.run} that {done.name} {result} (entry {done.receipt.seq})."
            terminal.say(said, "bad" if done.failure and "tests" in done.data else "dim", err=True)
        terminal.warn(*done.warnings)
        if ran and ran.interrupted:
            break
    if as_json:
        output.print_json(answers if name is None else answers[0])
    elif not (answers or exit_code):
        terminal.say("The change touches no check's paths, so none is required.", "dim", err=True)
    sys.exit(exit_code)
