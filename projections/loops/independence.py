"""The disclosure that one agent plays both roles, as the commands and the MCP server word it."""

from typing import Any

from .decide import DISCLOSURE


def independence_of(simulated: bool) -> dict[str, Any] | None:
    if not simulated:
        return None
    return {
        "subagent_tools_available": False,
        "roles_simulated": True,
        "complete_adversarial_loop": False,
        "statement": f"One agent played both roles, so this was {DISCLOSURE}.",
    }
