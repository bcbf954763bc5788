"""A run that a hook started has its prompts as an attachment. Listings show them as its objective."""

from ...projections.quoting import cut
from ..history import StoredHistory
from .attachments import start

FROM_PROMPTS = "What the agent was asked, which is not published."
_SHOWN = 2000


def objective(history: StoredHistory, run: str, recorded: str) -> str:
    """The objective that was recorded, or the start of the prompts that it stands for."""
    if recorded != FROM_PROMPTS:
        return recorded
    goal = next(history.events(run, {"goal.created"}))
    prompts = start(history, goal.seq, "prompts", 4 * _SHOWN + 4)
    return cut(prompts.decode(errors="ignore"), _SHOWN) if prompts else recorded
