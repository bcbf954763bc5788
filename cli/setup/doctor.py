"""`doctor`: is the guard really on? Hooks fail open and tools skip them silently, so someone has to look."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

import click

from ...errors import LedgerError, NotFound
from ...ledger.local import LocalBackend
from ...ledger.reads import runs
from ...observers import git
from ...observers.git import changes, policies
from ...observers.home import Checkout
from ...observers.hooks import firings
from ...projections.gate.facts import signer_name
from ...projections.policy.model import FILE, Policy
from .. import exits, output, terminal
from ..ledgers import ledger_location, nearest_ledger, open_clerk, without_password
from ..options import json_option
from . import codex, people, trials, workflows
from .init import here
from .settings import Settings, read_settings, table
from .tools import TOOLS, Tool, commands, mcp_servers, words_of

_TONES: dict[str, terminal.Tone] = {"ok": "good", "warning": "warn", "off": "bad"}
_MCP_FILES = {
    ".mcp.json": "mcpServers",
    ".gemini/settings.json": "mcpServers",
    ".codex/config.toml": "mcp_servers",
}
_RECENT_SECONDS = 7 * 24 * 3600
_INIT = "Run `evidence-ledger init`."


class Diagnosis(NamedTuple):
    state: Literal["ok", "warning", "off"]
    message: str


@click.command()
@json_option
@click.pass_context
def doctor(context: click.Context, as_json: bool) -> None:
    """Tell whether this repository's agents are really guarded.

    It looks at the policy, keys, workflow, ledger and hooks, and exits 1 if the guard is off.
    """
    checkout = here()
    looks = (_policy(checkout.root), _ledger(checkout), _tools(checkout))
    diagnoses = [each for look in looks for each in _or_failure(look)]
    is_on = all(each.state != "off" for each in diagnoses)
    if as_json:
        output.print_json({"guarded": is_on, "checks": [each._asdict() for each in diagnoses]})
    else:
        for each in diagnoses:
            terminal.labelled(each.state, each.message, _TONES[each.state], width=9)
        terminal.say("The guard is on." if is_on else "The guard is off.", "good" if is_on else "bad")
    context.exit(0 if is_on else exits.DOES_NOT_HOLD)


def _or_failure(look: Iterator[Diagnosis]) -> Iterator[Diagnosis]:
    """A file or a ledger that cannot be read is what the doctor is there to find."""
    try:
        yield from look
    except LedgerError as error:
        yield Diagnosis("off", str(error))


def _policy(root: Path) -> Iterator[Diagnosis]:
    git.refuse_old()
    written = policies.from_file(root / FILE) if (root / FILE).exists() else None
    base = changes.find_base(root)
    policy = policies.adopted(root, base.commit)
    if policy is None:
        yield Diagnosis(
            "off", f"{FILE} is not committed. Commit it." if written else f"There is no {FILE}. {_INIT}"
        )
        return
    yield Diagnosis("ok", f"{FILE} is committed, and requires {', '.join(policy.checks) or 'no check'}.")
    if written != policy:
        yield Diagnosis("warning", f"{FILE} has changes, which count once they are on the default branch.")
    if not policy.checks:
        yield Diagnosis("warning", "With no check under [checks], nobody has to run the tests.")
    if not policy.review.observed:
        yield Diagnosis(
            "warning", "Without `observed = true` under [review], an agent can retell its review."
        )
    for name, check in policy.all_checks().items():
        if lack := trials.lack(root, check):
            yield Diagnosis("warning", f"The check {name} cannot start. It needs {lack}.")
    # CI goes by the default branch as it is now, however long ago this branch left it.
    yield from _team(root, (base.follows and policies.in_commit(root, base.follows)) or policy, written)


def _team(root: Path, policy: Policy, written: Policy | None) -> Iterator[Diagnosis]:
    trust, has_workflow = policy.trust, (root / workflows.GATE).exists()
    for problem in workflows.problems(root, policy):
        yield Diagnosis("off", problem)
    if approvers := [*trust.github, *trust.people]:
        yield Diagnosis("ok", f"{', '.join(approvers)} may approve.")
    elif has_workflow:
        is_named = written and (written.trust.github or written.trust.people)
        step = f"Your edit to {FILE} does." if is_named else people.how_to_name()
        step += " An administrator has to merge that edit, since nobody can approve it."
        yield Diagnosis("off", f"The policy names nobody who can clear a failing gate. {step}")
    for problem in people.exposed(policy):
        yield Diagnosis("off", problem)
    if not (has_workflow or trust.signers):
        return
    if (key := people.own_key()) is None:
        yield Diagnosis("warning", f"You have no signing key, so you cannot publish evidence for CI. {_INIT}")
    elif key in trust.signers:
        yield Diagnosis("ok", f"The policy lists your key, {signer_name(key)}.")
    else:
        yield Diagnosis("warning", f"The policy does not list your key. {people.how_to_join(policy, key)}")


def _ledger(checkout: Checkout) -> Iterator[Diagnosis]:
    location = ledger_location(checkout.root)
    clerk, shown = open_clerk(location), without_password(location)
    if "://" not in location and not os.path.exists(location):
        folder = next(parent for parent in Path(location).absolute().parents if parent.exists())
        writable = folder.is_dir() and os.access(folder, os.W_OK)
        yield Diagnosis(
            "ok" if writable else "off", f"The ledger {shown} can{'' if writable else 'not'} be made."
        )
    elif isinstance(clerk.backend, LocalBackend):
        with clerk.backend.store.write():
            yield Diagnosis("ok", f"The ledger {shown} can be written.")
    else:
        with suppress(NotFound):
            clerk.read(runs.size)
        yield Diagnosis("ok", f"The service at {shown} accepts this token.")
    if "://" not in location and Path(location).resolve().is_relative_to(checkout.root):
        yield Diagnosis(
            "warning", "The ledger lies in this worktree, where `git clean` or its removal deletes it."
        )


def _tools(checkout: Checkout) -> Iterator[Diagnosis]:
    files = {name: tool.hook_file(checkout.root) for name, tool in TOOLS.items()}
    hooks = {
        name: read_settings(checkout.root, file)
        for name, file in files.items()
        if _names_us(checkout.root / file)
    }
    used = {name: settings for name, settings in hooks.items() if any(commands(settings.get("hooks")))}
    if not used:
        yield Diagnosis("off", f"No tool has the hooks. {_INIT}")
    fired = firings.last(checkout)
    for *_, last in fired.get(firings.UNKNOWN, {}).values():
        yield Diagnosis(
            "warning", f"At {_time(last)} a tool called the hook, and went unguarded: {last.failure}."
        )
    for name, settings in used.items():
        yield from _settings(checkout.root, name, TOOLS[name], settings)
        if not TOOLS[name].finds_root and not _names_us(Path(files[name])):
            step = f"Start it in {checkout.root}."
            yield Diagnosis(
                "off", f"{TOOLS[name].title} runs no hook if it is started in this subfolder. {step}"
            )
        yield from _firings(TOOLS[name], fired.get(name, {}), any(other in fired for other in used))
    ledgers = {
        _ledger_of(checkout.root, shlex.split(holder[key]), os.environ.get("EVIDENCE_LEDGER"))
        for settings in used.values()
        for holder, key in commands(settings["hooks"])
    }
    yield from _mcp(checkout.root, ledgers)


def _settings(root: Path, name: str, tool: Tool, settings: Settings) -> Iterator[Diagnosis]:
    found = {event: [it[key] for it, key in commands(settings["hooks"].get(event))] for event in tool.events}
    if missing := [event for event, lines in found.items() if not any("hook event" in it for it in lines)]:
        yield Diagnosis("off", f"{tool.title} has no `hook event` for {', '.join(missing)}. {_INIT}")
    if tool.evaluator and not (root / tool.evaluator).exists():
        yield Diagnosis("off", f"{tool.title} has no evaluator, since {tool.evaluator} is missing. {_INIT}")
    for program in {shlex.split(line)[0] for lines in found.values() for line in lines}:
        if re.fullmatch(r"[\w./-]+", program) and not shutil.which(program):
            yield Diagnosis(
                "off", f"{tool.title}'s hooks call {program}, which is not on this PATH. Add its folder."
            )
    if name == "codex" and not _login_shell_finds("evidence-ledger"):
        yield Diagnosis(
            "warning",
            "Codex runs commands in a login shell, which does not find evidence-ledger. "
            "Add its folder to the PATH in that shell's profile.",
        )
    if name == "codex" and (problem := codex.problem(root)):
        yield Diagnosis("warning", problem)
    if name == "claude":
        for file in (".claude/settings.json", ".claude/settings.local.json"):
            if read_settings(root, file).get("disableAllHooks") is True:
                yield Diagnosis("off", f"{file} sets disableAllHooks.")
    if git.git(root, "status", "--porcelain", "--ignored", "--", tool.hook_file(root)):
        yield Diagnosis(
            "warning", f"{tool.hook_file(root)} is not committed, so other worktrees lack the hooks."
        )


def _firings(
    tool: Tool, fired: dict[str, list[firings.Firing]], some_tool_fired: bool
) -> Iterator[Diagnosis]:
    if not fired:  # a team's settings may cover a tool that this person does not use
        state: Literal["warning", "off"] = "warning" if some_tool_fired else "off"
        yield Diagnosis(
            state, f"{tool.title} has never called a hook here. {tool.trust} Then ask it anything."
        )
        return
    for event in tool.events:
        if not (calls := fired.get(event)):
            needed = event in (tool.events[0], tool.events[-1])
            yield Diagnosis("off" if needed else "ok", f"{tool.title}'s {event} hook has not fired yet.")
            continue
        first, last = calls[0], calls[-1]
        said = f"{tool.title}'s {event} hook last fired at {_time(last)}"
        if last.failure:
            yield Diagnosis("off", f"{said}, and failed: {last.failure}")
        elif first.failure and last.at - first.at < _RECENT_SECONDS:
            yield Diagnosis("warning", f"{said}. At {_time(first)} it failed: {first.failure}")
        else:
            yield Diagnosis("ok", f"{said}.")


def _time(call: firings.Firing) -> str:
    return f"{datetime.fromtimestamp(call.at):%Y-%m-%d %H:%M}"


def _names_us(settings: Path) -> bool:
    """Whether the file mentions this program. Other settings are never parsed, so they may have any form."""
    return settings.is_file() and b"evidence-ledger" in settings.read_bytes().replace(b"\0", b"")


def _mcp(root: Path, hooks_use: set[str]) -> Iterator[Diagnosis]:
    own = _ledger_of(root, [], os.environ.get("EVIDENCE_LEDGER"))
    if others := hooks_use - {own}:
        yield Diagnosis("off", f"A hook uses the ledger {min(others)}, and the agent's commands use {own}.")
    for file, key in _MCP_FILES.items():
        for server in mcp_servers(read_settings(root, file).get(key) if _names_us(root / file) else None):
            hidden = file.startswith(".codex") and "EVIDENCE_LEDGER" not in server.get("env_vars", ())
            named = table(server, "env").get("EVIDENCE_LEDGER", "" if hidden else "$EVIDENCE_LEDGER")
            named = os.path.expandvars(str(named))
            theirs = _ledger_of(root, words_of(server), None if "$" in named else named)
            if theirs == own:
                yield Diagnosis("ok", f"The MCP server in {file} uses the same ledger.")
            else:
                advice = _INIT if hidden else "Give both the same."
                yield Diagnosis(
                    "off", f"The MCP server in {file} uses the ledger {theirs}, and not {own}. {advice}"
                )


def _ledger_of(root: Path, words: list[str], variable: str | None) -> str:
    words = [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]
    named = words[words.index("--ledger") + 1] if "--ledger" in words[:-1] else variable
    location = named or nearest_ledger(root)
    return without_password(location) if "://" in location else str((root / location).resolve())


def _login_shell_finds(program: str) -> bool:
    if not (shell := os.environ.get("SHELL")):
        return True
    try:
        ask = [shell, "-lc", f"command -v {program}"]
        return not subprocess.run(ask, stdin=subprocess.DEVNULL, capture_output=True, timeout=10).returncode
    except (OSError, subprocess.TimeoutExpired):
        return False
