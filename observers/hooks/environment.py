"""The agent session that this process runs in. Its id is the one that the tool gives its stop hook."""

import os

# In a Codex subagent the thread's id is the subagent's own, so it counts only where there is no other.
_VARIABLES = (("CLAUDE_CODE_SESSION_ID",), ("CODEX_SESSION_ID", "CODEX_THREAD_ID"))


def surrounding_sessions() -> list[str]:
    """More than one where one tool was started from another."""
    of_tools = ([os.environ.get(name, "").strip() for name in names] for names in _VARIABLES)
    return [next(filter(None, sessions)) for sessions in of_tools if any(sessions)]
