"""What each agent's tool needs in a repository: hooks, an evaluator, instructions and permissions."""

import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from ...observers.home import STATE
from ...projections.wording.replies import FORM
from . import codex
from .settings import Changes, Settings, include, shipped, table

EVALUATOR = "evidence-evaluator"
HOOK = "evidence-ledger hook event"
MCP_VARIABLES = ("EVIDENCE_LEDGER", "EVIDENCE_LEDGER_RUN", "EVIDENCE_LEDGER_TOKEN")
_TIMEOUT_SECONDS = 60
_OURS = re.compile(r"evidence-ledger\b.* hook (stop|event)\b")
_ABOUT_EVALUATOR = "Reviews the current change for the evidence ledger. Start it once the checks have passed."
_BY_SUBAGENT = f"Start the `{EVALUATOR}` subagent, and wait for it. The ledger records its reply by itself."
_BY_CODEX = (
    f'Spawn the `{EVALUATOR}` agent with `fork_turns` set to "none", and wait for it. '
    "The ledger records its reply by itself."
)
_BY_COMMAND = "Run `evidence-ledger loop review`, which starts a reviewer and records its reply."
_WITH_SUBAGENTS = ("UserPromptSubmit", "SubagentStart", "SubagentStop", "Stop")
_MATCHERS = {"PreToolUse": {"matcher": ".*spawn_agent"}}


@dataclass(frozen=True, slots=True)
class Tool:
    title: str
    hook_files: tuple[str, ...]
    """The first that exists takes the hooks, or else the last."""
    events: tuple[str, ...]
    """From the prompt to the stop."""
    handler: Callable[[str, int], dict[str, Any]]
    """One hook's entry, given its command and the seconds that it may take."""
    rest: Callable[[Changes, Sequence[str]], None]
    """Sets up all but the hooks, given the names of the policy's checks."""
    trust: str
    """What a person has to do before the tool runs the hooks."""
    evaluator: str | None = None
    """The file that defines the evaluator, where hooks see a subagent's reply."""
    finds_root: bool = True
    """It reads the repository's settings also when it is started in a subfolder."""

    def hook_file(self, root: Path) -> str:
        return next((name for name in self.hook_files if (root / name).exists()), self.hook_files[-1])

    def install(self, changes: Changes, checks: Sequence[str]) -> None:
        with changes.settings(self.hook_file(changes.root)) as settings:
            hooks = table(settings, "hooks")
            for holder, key in commands(hooks):  # the stop hook would block a second time
                if found := _OURS.search(holder[key]):
                    holder[key] = f"{holder[key][: found.start(1)]}event{holder[key][found.end(1) :]}"
            # A path or a ledger that someone has put in one hook's command is meant for all.
            command = next((str(holder[key]) for holder, key in commands(hooks)), HOOK)
            for event in self.events:
                if not any(commands(hooks.get(event))):
                    handler = _MATCHERS.get(event, {}) | self.handler(command, _TIMEOUT_SECONDS)
                    include(settings, ("hooks", event), handler)
        self.rest(changes, checks)


def commands(hooks: object) -> Iterator[tuple[Settings, str]]:
    """Where our hook's command stands, in any tool's settings."""
    if isinstance(hooks, list):
        for item in hooks:
            yield from commands(item)
    elif isinstance(hooks, dict):
        for key, value in list(hooks.items()):
            if key in ("command", "bash", "powershell") and _OURS.search(str(value)):
                yield hooks, key
            else:
                yield from commands(value)


def advice_on(root: Path, tools: Sequence[Tool], *, is_new: bool) -> Iterator[str]:
    """What `init` has to say of the tools, beyond how to trust them."""
    if TOOLS["codex"] in tools and (problem := codex.problem(root)):
        yield problem
    if is_new and any(tool.evaluator for tool in tools):
        yield (
            "The evaluator is of the agent's own model family, and shares its blind spots. For another "
            "family's review, set `command` under [review] in evidence.toml."
        )


def mcp_servers(servers: object) -> Iterator[Settings]:
    """The entries that start our MCP server."""
    for server in servers.values() if isinstance(servers, Mapping) else ():
        if isinstance(server, dict) and re.search(r"evidence-ledger\b.* mcp\b", shlex.join(words_of(server))):
            yield server


def words_of(server: Settings) -> list[str]:
    arguments = server.get("args")
    return [
        str(word) for word in (server.get("command"), *(arguments if isinstance(arguments, list) else ()))
    ]


def _claude(changes: Changes, checks: Sequence[str]) -> None:
    # Each check by its whole name: a pattern would also allow `loop check NAME -- ANYTHING`.
    named = (f"loop check {name}" for name in checks if re.fullmatch(r"[\w.-]+", name))
    reading = ("loop status", "loop findings", "loop brief", "loop brief *")
    allowed = ("loop check", *named, "loop review", "loop route *", *reading)
    with changes.settings(".claude/settings.json") as settings:
        include(settings, ("permissions", "allow"), *(f"Bash(evidence-ledger {words})" for words in allowed))
        include(settings, ("sandbox", "filesystem", "allowWrite"), STATE)
    head = f"---\nname: {EVALUATOR}\ndescription: {_ABOUT_EVALUATOR}\ntools: Read, Grep, Glob, Bash\n---\n\n"
    changes.create(f".claude/agents/{EVALUATOR}.md", head + _evaluator())
    changes.section(".claude/rules/evidence-ledger.md", _instructions(_BY_SUBAGENT))


def _codex(changes: Changes, _: Sequence[str]) -> None:
    with changes.settings(codex.FILE) as settings:
        if not codex.would_hide(settings):
            include(settings, codex.KEYS, STATE)
        for server in mcp_servers(settings.get("mcp_servers")):
            include(server, ("env_vars",), *MCP_VARIABLES)  # Codex hides all others from a server
            server.setdefault("required", True)
    instructions = tomlkit.string(f"\n{_evaluator()}", multiline=True, literal=True)
    agent = {"name": EVALUATOR, "description": _ABOUT_EVALUATOR, "developer_instructions": instructions}
    changes.create(f".codex/agents/{EVALUATOR}.toml", tomlkit.dumps(agent))
    changes.section("AGENTS.md", _instructions(_BY_CODEX))


def _gemini(changes: Changes, _: Sequence[str]) -> None:
    changes.section("GEMINI.md", _instructions(_BY_COMMAND))


def _copilot(changes: Changes, _: Sequence[str]) -> None:
    with changes.settings(".github/hooks/evidence-ledger.json") as settings:
        settings.setdefault("version", 1)
    changes.section(".github/copilot-instructions.md", _instructions(_BY_COMMAND))


def _evaluator() -> str:
    return shipped("evaluator.md").replace("{form}", FORM)


def _instructions(review: str) -> str:
    return shipped("instructions.md").replace("{review}", review)


def _group(command: str, timeout: int) -> dict[str, Any]:
    return {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}


def _for_both_shells(command: str, seconds: int) -> dict[str, Any]:
    return {"type": "command", "bash": command, "powershell": command, "timeoutSec": seconds}


TOOLS = {
    "claude": Tool(
        "Claude Code",
        (".claude/settings.json",),
        _WITH_SUBAGENTS,
        _group,
        _claude,
        "Start claude here, and say that you trust this folder. In a subfolder it runs no hook.",
        f".claude/agents/{EVALUATOR}.md",
        finds_root=False,
    ),
    "codex": Tool(
        "Codex",
        (".codex/hooks.json", codex.FILE),
        ("UserPromptSubmit", "PreToolUse", *_WITH_SUBAGENTS[1:]),
        _group,
        _codex,
        "Start codex here, trust this project, and trust its hooks in /hooks. Until then it skips them.",
        f".codex/agents/{EVALUATOR}.toml",
    ),
    "gemini": Tool(
        "Gemini CLI",
        (".gemini/settings.json",),
        ("BeforeAgent", "AfterAgent"),
        lambda command, seconds: _group(command, seconds * 1000),
        _gemini,
        "Start gemini here, and trust this folder. In a subfolder it runs no hook.",
        finds_root=False,
    ),
    "copilot": Tool(
        "Copilot CLI",
        (".github/hooks/evidence-ledger.json",),
        ("userPromptSubmitted", "agentStop"),
        _for_both_shells,
        _copilot,
        "Start copilot here, and trust this folder for good. Until then it skips the hooks.",
    ),
}
