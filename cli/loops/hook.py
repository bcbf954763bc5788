"""`hook`: the commands that an agent's tool calls at a prompt, around a subagent, and at a stop.

Tools take exit code 2 for "keep going", so an error that exited with it would hold an agent for ever. A hook
always exits 0, and lets the agent go on any failure.
"""

import json
import os
import shlex
import sys
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...errors import NotFound
from ...observers.hooks import notes, turns
from ...observers.hooks.environment import surrounding_sessions
from ...observers.hooks.input import Call, read_call
from ...projections.loops.stops.turns import may_evaluate
from ..options import ledger_location, ledger_name, named_ledger, open_ledger, run_option, without_password

if TYPE_CHECKING:
    from ...ledger.clerk import Clerk

_RECORDER = "hook"
_WAIT_SECONDS = 1.5
"""For each lock. The first wait that runs out ends the hook, which so gives up within five seconds."""


class _FailsOpen(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            self._give_up(error.format_message())
            ctx.exit()

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except Exception as error:
            self._give_up(_cause(error))

    def _give_up(self, why: str) -> None:
        if self.name == "stop":
            _allow(why)
        else:  # tools hide a hook's standard error, and show this to the person
            _answer(systemMessage=f"evidence-ledger could not guard this step: {why}")


class _NeverBlocks(click.Group):
    def make_context(self, *arguments: Any, **options: Any) -> click.Context:
        try:
            return super().make_context(*arguments, **options)
        except click.UsageError as error:
            error.exit_code = 1  # type: ignore[misc]
            raise

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        try:
            return super().resolve_command(ctx, args)
        except click.UsageError as error:
            error.exit_code = 1  # type: ignore[misc]
            raise


@click.group(cls=_NeverBlocks)
def hook() -> None:
    """Keep an agent working until its change is proven."""


@hook.command(cls=_FailsOpen)
@run_option
@click.option("--json", is_flag=True, expose_value=False, hidden=True)
def event(run: str | None) -> None:
    """Answer any of an agent's hooks. It always exits 0.

    It reads the tool's JSON on standard input. In a repository with a policy, it records who changed the
    code and what the evaluator said, and sends back an agent that stops with an unproven change. `init`
    installs it.
    """
    call = _call()
    checkout = turns.guarded_checkout(_folders(call))
    is_reviewer = "EVIDENCE_LEDGER_REVIEW" in os.environ  # `loop review` may start an agent's tool
    if is_reviewer or not (checkout and call.moment and call.session):
        return _answer()
    checkout.make_home()
    location = ledger_location(checkout.root)
    place = turns.Place(checkout, ledger_name(location), cache(lambda: _clerk(location, _RECORDER)), run)
    try:
        response = turns.observe(call, call.session, place)
    except Exception as error:
        notes.mark_firing(checkout, call.tool, call.event, _cause(error))
        raise
    notes.mark_firing(checkout, call.tool, call.event)
    return _respond(call, response)


@hook.command(cls=_FailsOpen)
@run_option
@click.option("--json", is_flag=True, expose_value=False, hidden=True)
def stop(run: str | None) -> None:
    """Answer an agent's stop hook, with or without a policy. It always exits 0.

    It reads the tool's JSON on standard input. While the agent's loop is active, it sends the agent back
    with the reasons and the next command. After three times with no progress, it lets the agent go and
    records that it stopped unproven.
    """
    call = _call()
    if call.planning or call.event == "SubagentStop":  # neither can route the loop
        return _allow()
    locations = [ledger_location(folder) for folder in _folders(call)]
    location = next(filter(os.path.exists, locations), locations[-1])
    if not (os.path.exists(location) or run or named_ledger()):
        return _allow()

    from ...observers.hooks.stop import record_answer
    from ...projections.loops.reads import stop_answer
    from .hook_advice import to_record

    clerk = _clerk(location)
    sessions = [call.session, *surrounding_sessions()] if call.session else []
    try:
        answer = clerk.read(
            stop_answer,
            run=run,
            sessions=sessions,
            waiting=may_evaluate(call.tasks),
            continued=call.continued,
        )
    except NotFound as error:
        return _allow(str(error) if run or named_ledger() else "")
    if answer.run and answer.decision != "allow":  # first, since a block that is not counted has no bound
        record_answer(clerk, answer.decision, answer.run, call.session, [it.code for it in answer.reasons])
    if answer.decision != "block":
        return _allow(answer.why)
    return _answer(decision="block", reason=to_record(answer, _ledger_words()))


@hook.command()
@click.argument("tool", type=click.Choice(["claude", "codex", "copilot", "gemini"], case_sensitive=False))
def config(tool: str) -> None:
    """Print the settings that install the stop hook in an agent's tool."""
    import tomlkit

    from .. import output, terminal
    from ..setup.tools import TOOLS

    command = shlex.join(["evidence-ledger", "hook", "stop", *_ledger_words()])
    settings = {"hooks": {TOOLS[tool].events[-1]: [TOOLS[tool].handler(command, 30)]}}
    if tool == "codex":
        output.write(tomlkit.dumps(settings).encode())
    else:
        output.print_json({"version": 1, **settings} if tool == "copilot" else settings)
    file = TOOLS[tool].hook_files[-1]
    terminal.say(f"Add this to {file}. The agent needs evidence-ledger on its PATH.", err=True)
    if (named := click.get_current_context().meta.get("ledger")) and named != without_password(named):
        terminal.say("The URL's password is left out. Give it in ~/.pgpass or PGPASSWORD.", err=True)


def _call() -> Call:
    return read_call(b"" if sys.stdin.isatty() else sys.stdin.buffer.read())


def _folders(call: Call) -> list[Path]:
    """The agent's folder, and then its project's, in case it has changed to one outside that."""
    folders = (call.folder or ".", os.environ.get("CLAUDE_PROJECT_DIR"))
    return [Path(folder).absolute() for folder in folders if folder]


def _clerk(location: str, recorder: str | None = None) -> "Clerk":
    from ...ledger.ledger import clerk_of

    if recorder:
        click.get_current_context().meta.setdefault("recorder", recorder)
    return clerk_of(open_ledger(location, _WAIT_SECONDS))


def _respond(call: Call, response: turns.Response) -> None:
    if response.brief:
        _answer(hookSpecificOutput={"hookEventName": call.event, "additionalContext": response.brief})
    elif response.unreadable:
        _answer(
            decision="block",
            reason=f"Answer again, since the evidence ledger cannot read this. {response.unreadable}",
        )
    elif response.advice and response.advice.decision == "block":
        from .hook_advice import to_prove

        _answer(decision="block", reason=to_prove(response.advice, _ledger_words()))
    elif response.advice and response.advice.decision == "release":
        _answer(systemMessage="evidence-ledger: this work is not proven. `evidence-ledger status` says why.")
    else:
        _answer()


def _allow(why: str = "") -> None:
    if why:
        from .. import terminal

        terminal.say(f"evidence-ledger lets the agent stop: {why}", err=True)
    _answer()


def _answer(**members: object) -> None:
    print(json.dumps(members, separators=(",", ":")))


def _cause(error: Exception) -> str:
    return str(error) or type(error).__name__


def _ledger_words() -> list[str]:
    """A ledger that was named on this command line has to be named on the next one too."""
    if not (named := click.get_current_context().meta.get("ledger")):
        return []
    return ["--ledger", without_password(named) if "://" in named else os.path.abspath(named)]
