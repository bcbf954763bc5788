"""`hook`: the commands that an agent's tool calls at a prompt, around a subagent, and at a stop.

Tools take exit code 2 for "keep going", so an error that exited with it would hold an agent for ever. A hook
always exits 0. If it fails, it sends back an agent with work to prove once, and otherwise lets it go.
"""

import json
import os
import shlex
import sys
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...errors import Malformed
from ...observers.home import Checkout
from ...observers.hooks import firings, turns
from ...observers.hooks.input import Call, read_call
from ..ledgers import ledger_location, ledger_name, named_ledger, open_clerk, without_password
from ..options import run_option

if TYPE_CHECKING:
    from ...ledger.clerk import Clerk

_RECORDER = "hook"
_WAIT_SECONDS = 3
"""For the ledger. The first wait that runs out ends the hook."""


class _FailsOpen(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            _give_up(error.format_message())
            ctx.exit()

    def invoke(self, ctx: click.Context) -> None:
        try:
            with firings.deadline():
                super().invoke(ctx)
        except turns.Unjudged as error:
            from ...projections.loops.stops.advice import unjudged
            from .hook_advice import text_of

            _answer(decision="block", reason=text_of(unjudged(str(error)), _ledger_words()))
        except Exception as error:
            _give_up(firings.cause(error))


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
    code and what the evaluator said, and sends back an agent that stops with an unproven change. Anywhere,
    it sends back an agent whose own loop is still active. After three times with no progress, it lets the
    agent go and records that it stopped unproven. `init` installs it.
    """
    _observe(_call(), run)


@hook.command(cls=_FailsOpen)
@run_option
@click.option("--json", is_flag=True, expose_value=False, hidden=True)
def stop(run: str | None) -> None:
    """The same as `hook event`, for a stop hook. Input that names no event is taken for a stop."""
    call = _call()
    _observe(call._replace(moment=call.moment or (None if call.event else "stop")), run)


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


def _observe(call: Call, run: str | None) -> None:
    click.get_current_context().meta["tool"] = call.tool
    if call.moment == "aside" or "EVIDENCE_LEDGER_REVIEW" in os.environ:  # `loop review` may start a tool
        return _answer()
    checkout = turns.guarded_checkout(_folders(call))
    if call.moment is None or (checkout and call.event and not call.session):
        what = f"the event {call.event[:60]!r}" if call.event else "input that names no event"
        raise _unknown(f"{what} is not as Claude Code, Codex, Copilot or Gemini sends it", checkout)
    checkout = checkout if call.session else None
    if checkout and turns.is_an_echo(call, checkout):
        return _answer()
    with firings.firing(checkout, call.tool, call.event or "Stop") if checkout else nullcontext():
        locations = [ledger_location(folder) for folder in ([checkout.root] if checkout else _folders(call))]
        location = next(filter(os.path.exists, locations), locations[-1])
        is_there = os.path.exists(location) or bool(named_ledger())
        place = turns.Place(checkout, ledger_name(location), cache(lambda: _clerk(location)), run, is_there)
        response = turns.observe(call, place)
    return _respond(call, response)


def _call() -> Call:
    try:
        return read_call(b"" if sys.stdin.isatty() else sys.stdin.buffer.read())
    except Malformed as error:
        raise _unknown(str(error), turns.guarded_checkout([Path.cwd()])) from None


def _unknown(why: str, checkout: Checkout | None) -> Malformed:
    """A tool that we do not know may show our answer to nobody, so `doctor` says it too."""
    if checkout:
        firings.mark_failure(checkout.make_home(), f"{firings.UNKNOWN}.input", why)
    return Malformed(why)


def _folders(call: Call) -> list[Path]:
    """The agent's folder, and then its project's, in case it has changed to one outside that."""
    folders = (call.folder or ".", os.environ.get("CLAUDE_PROJECT_DIR"))
    return [Path(folder).absolute() for folder in folders if folder]


def _clerk(location: str) -> "Clerk":
    click.get_current_context().meta.setdefault("recorder", _RECORDER)
    return open_clerk(location, _WAIT_SECONDS)


def _respond(call: Call, response: turns.Response) -> None:
    if response.brief:
        _answer(hookSpecificOutput={"hookEventName": call.event, "additionalContext": response.brief})
    elif response.refusal:
        denial = {"permissionDecision": "deny", "permissionDecisionReason": response.refusal}
        _answer(hookSpecificOutput={"hookEventName": call.event, **denial})
    elif response.again:
        _answer(decision="block", reason=response.again)
    elif response.advice and response.advice.decision == "block":
        from .hook_advice import text_of

        _answer(decision="block", reason=text_of(response.advice, _ledger_words()))
    elif response.advice and response.advice.decision != "allow":
        from .hook_advice import notice_of

        _explain(response.advice.why)
        _tell(notice_of(response.advice))
    else:
        _explain(response.advice.why if response.advice else "")
        _answer()


def _give_up(why: str) -> None:
    """Tools hide a hook's standard error, and show its message to the person."""
    _explain(why)
    _tell(f"evidence-ledger could not guard this step: {why}")


def _tell(message: str) -> None:
    """Copilot shows no `systemMessage`, but does show a line of progress."""
    is_copilot = click.get_current_context().meta.get("tool") == "copilot"
    _answer(systemMessage=message, **({"type": "progress", "message": message} if is_copilot else {}))


def _explain(why: str) -> None:
    if why:
        from .. import terminal

        terminal.say(f"evidence-ledger lets the agent stop: {why}", err=True)


def _answer(**members: object) -> None:
    print(json.dumps(members, separators=(",", ":")))


def _ledger_words() -> list[str]:
    """A ledger that was named on this command line has to be named on the next one too."""
    if not (named := click.get_current_context().meta.get("ledger")):
        return []
    return ["--ledger", without_password(named) if "://" in named else os.path.abspath(named)]
