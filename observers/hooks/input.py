"""What Claude Code, Codex, Gemini and Copilot tell their hooks, in one shape."""

import json
from typing import Any, Literal, NamedTuple

from ...errors import Malformed
from ...projections.loops.stops.turns import Task

Moment = Literal["prompt", "spawn", "subagent starts", "subagent stops", "stop", "aside"]
"""An aside is an event that we know, and have no use for."""
_MOMENTS: dict[str, Moment] = {
    "UserPromptSubmit": "prompt",
    "BeforeAgent": "prompt",
    "userPromptSubmitted": "prompt",
    "PreToolUse": "spawn",
    "subagentStart": "aside",
    "SubagentStart": "subagent starts",
    "SubagentStop": "subagent stops",
    "Stop": "stop",
    "AfterAgent": "stop",
    "agentStop": "stop",
}


class Call(NamedTuple):
    """One call of a hook."""

    tool: str
    event: str
    """The tool's own name for it."""
    moment: Moment | None
    """None for input that we do not know."""
    session: str | None
    folder: str | None
    prompt: str
    reply: str
    """The last message of the agent or subagent that stops."""
    model: str | None
    transcript: str | None
    agent: str | None
    agent_type: str | None
    agent_transcript: str | None
    continued: bool
    """A stop hook has sent the agent back in this turn already."""
    planning: bool
    """An agent that only plans cannot run a command."""
    tasks: list[Task]
    inherits: bool
    """The subagent that is about to be started would get the agent's whole conversation."""


def read_call(content: bytes) -> Call:
    # Not the strict reader: half a surrogate pair in the agent's last message must not switch the hook off.
    try:
        sent = json.loads(content) if content.strip() else {}
    except ValueError as error:
        raise Malformed(f"standard input is not JSON: {error}") from None
    if not isinstance(sent, dict):
        raise Malformed("standard input should be a JSON object")
    event = _text(sent, "hook_event_name") or _copilots_event(sent)
    tasks, arguments = sent.get("background_tasks"), sent.get("tool_input")
    spawn = arguments if isinstance(arguments, dict) else {}
    return Call(
        tool=_tool(sent, event),
        event=event,
        moment=_moment(sent, event),
        session=_text(sent, "session_id", "sessionId"),
        folder=sent["cwd"] if _text(sent, "cwd") else None,
        prompt=_text(sent, "prompt") or "",
        reply=_text(sent, "last_assistant_message", "prompt_response") or "",
        model=_text(sent, "model"),
        transcript=_text(sent, "transcript_path"),
        agent=_text(sent, "agent_id"),
        agent_type=_text(spawn or sent, "agent_type"),
        agent_transcript=_text(sent, "agent_transcript_path"),
        continued=sent.get("stop_hook_active") is True,
        planning=sent.get("permission_mode") == "plan",
        tasks=list(map(_task, tasks)) if isinstance(tasks, list) else [],
        # Codex has two sets of tools for subagents. Only the newer has `task_name`, and it forks by default.
        inherits=spawn.get("fork_turns", "all") != "none"
        if "task_name" in spawn
        else spawn.get("fork_context") is True,
    )


def _moment(sent: dict[str, Any], event: str) -> Moment | None:
    moment = _MOMENTS.get(event)
    # To Copilot, a subagent is a session of its own. Its prompt is not the user's, nor its stop the agent's.
    if moment in ("prompt", "stop") and _text(sent, "parentAgentId", "parent_agent_id"):
        return "aside"
    # With its older tools, Codex sends a subagent's prompts too.
    return "subagent starts" if moment == "prompt" and _text(sent, "agent_id") else moment


def _copilots_event(sent: dict[str, Any]) -> str:
    """Copilot does not name its events."""
    if "agentName" in sent:
        return "subagentStart"  # or its stop, which is of no more use
    if "stopReason" in sent:
        return "agentStop"
    return "userPromptSubmitted" if {"prompt", "sessionId"} <= sent.keys() else ""


def _tool(sent: dict[str, Any], event: str) -> str:
    if event in ("BeforeAgent", "AfterAgent"):
        return "gemini"
    return "codex" if "turn_id" in sent else "copilot" if "timestamp" in sent else "claude"


def _task(task: Any) -> Task:
    said = task if isinstance(task, dict) else {}
    words = f"{said.get('command')} {said.get('description')}"
    return Task(str(said.get("type")).lower(), str(said.get("status")).lower(), words)


def _text(sent: dict[str, Any], *keys: str) -> str | None:
    found = (value for key in keys if isinstance(value := sent.get(key), str) and value)
    return next((value.encode(errors="replace").decode() for value in found), None)
