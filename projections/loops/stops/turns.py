"""A turn is an agent's work from a prompt to its stop. These rules about it need no ledger.

A hook with nothing to do gets no further than this module, so it imports nothing of weight.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

Sight = Literal["nothing", "files", "subagents"]
"""How much of a turn the hooks see, and so record for the agent."""

NOT_PROVEN = "The work is not proven done, says the evidence ledger:"
SEE_SUBAGENTS = ("claude", "codex")
"""The tools whose hooks are told of each subagent, and of its last words."""

_NOT_WORKING = {
    "completed",
    "done",
    "finished",
    "failed",
    "killed",
    "stopped",
    "cancelled",
    "canceled",
    "idle",
}
_NEVER_WAKE = {"teammate", "in_process_teammate", "dream"}  # a teammate is listed as running while idle
_WAKE = {
    *("subagent", "agent", "local_agent", "remote_agent", "workflow", "local_workflow"),
    *("mcp task", "cloud session"),
}
_COMMANDS = {"shell", "bash", "local_bash", "monitor"}
# Compiled on first use, which most hooks never come to.
_PROVING = r"\bevidence-ledger\b.* loop (?:check|review)\b"
_EVALUATING = r"(?i)evaluat|\bloop (?:check|review)\b|(?<![\w.-])(?:claude|codex|copilot)(?![\w./-])"
_BRINGING = (
    r"(?:checkout|reset|merge (?:origin|upstream)/\S+|pull\b[^:(]*):|(?:pull|rebase)\b[^:]* \((?!continue)"
    r"|\Z"  # a new worktree's first move has no subject
)


class Task(NamedTuple):
    """Something that the agent has left running in the background."""

    kind: str
    status: str
    words: str
    """Its command and its description."""


@dataclass
class WorkingSubagent:
    """A subagent that is no evaluator."""

    tree: str
    """The files when it started."""
    after_main: bool = False
    """It started on edits of the main agent's that no output holds."""


@dataclass
class Start:
    """A worktree when the turn began."""

    tree: str
    head: str | None
    last_move: str = ""
    """The newest line in the reflog of `HEAD`."""


@dataclass
class Note:
    """What the hooks remember of one session. It is no evidence, and is not in the log."""

    session: str
    tool: str
    root: str
    ledger: str
    start: Start
    at: float
    """When the turn began, in seconds since 1970."""
    refs: dict[str, str] = field(default_factory=dict)
    """The commit of each local and remote branch then."""
    worktrees: dict[str, Start] = field(default_factory=dict)
    """By folder: the one where it began, and then each that no other session owned."""
    last_head: str | None = None
    """`HEAD` at its latest stop. Other sessions know its commits by that."""
    model: str | None = None
    transcript: str | None = None
    run: str | None = None
    run_is_agents: bool = False
    """The agent or its user named the run, and so asked for a loop whether or not a file changes."""
    recorded: str | None = None
    """The tree of the last output whose author is known."""
    writers: dict[str, WorkingSubagent] = field(default_factory=dict)
    waiting: bool = False
    gave_up: bool = False
    """The agent has chosen `blocked` in this turn."""
    sent_back: int = 0
    """How often, for work that it left elsewhere."""
    has_failed: bool = False
    """A stop could not be judged since the user last spoke, and the agent was sent back for that."""
    stopped: bool = False
    stopped_at: str | None = None
    """`HEAD` when the agent stopped with its run unfinished."""
    before_run: str | None = None
    """The tree at the prompt that began its run, if that was an earlier one."""
    prompts: list[str] = field(default_factory=list)
    """Those since the session's last complete run."""
    is_done: bool = False
    """The turn ended with its run complete."""
    attached: int = 0
    """How many of them an entry has as an attachment."""

    @property
    def sight(self) -> Sight:
        return "subagents" if self.tool in SEE_SUBAGENTS else "files"


def is_the_users(prompt: str) -> bool:
    """Tools also send the notice of a finished task as a prompt, and some the words of a stop hook."""
    return bool(prompt) and not prompt.startswith(("<task-notification>", NOT_PROVEN))


def at_prompt(earlier: Note | None, fresh: Note) -> Note:
    """Notices of finished tasks, and words that interrupt, arrive as prompts too, and must not hide edits."""
    if earlier is None:
        return fresh
    fresh.last_head = earlier.last_head
    # "Yes, go ahead" means nothing without the turns before it, though they changed no file.
    fresh.prompts = [*(() if earlier.is_done else earlier.prompts), *fresh.prompts]
    has_moved = (earlier.refs, earlier.worktrees) != (fresh.refs, fresh.worktrees)
    if not earlier.stopped and (has_moved or earlier.run or earlier.waiting):
        return replace(earlier, prompts=fresh.prompts)
    # An unfinished run goes on, unless its work has since been committed or thrown away, or its branch left.
    before = earlier.before_run or earlier.start.tree
    is_discarded = fresh.start.tree == before and earlier.recorded not in (None, before)
    goes_on = earlier.stopped_at == fresh.start.head and (earlier.run_is_agents or not is_discarded)
    if earlier.run and earlier.stopped_at and goes_on:
        fresh.run, fresh.run_is_agents, fresh.recorded = earlier.run, earlier.run_is_agents, earlier.recorded
        fresh.attached, fresh.before_run = earlier.attached, before
    return fresh


def has_nothing_to_prove(note: Note, tree: str) -> bool:
    return note.run is None and note.start.tree == tree


def awaited(tasks: Iterable[Task], sight: Sight) -> list[str]:
    """The kinds of those tasks that excuse a stop. A development server excuses nothing."""
    return [task.kind for task in tasks if task.status not in _NOT_WORKING and _excuses(task, sight)]


def _excuses(task: Task, sight: Sight) -> bool:
    """Its end has to wake the agent. Hooks that see no evaluator start take whatever could be one."""
    if task.kind in _COMMANDS:
        return bool(re.search(_EVALUATING if sight == "nothing" else _PROVING, task.words))
    return task.kind not in _NEVER_WAKE if sight == "nothing" else task.kind in _WAKE


def own_moves(moves: Iterable[tuple[str, str]]) -> set[str]:
    """The agent's own commits, among the moves of `HEAD`: each a commit and its reflog subject, oldest first.

    A pull or a checkout only brings the work of others. A rebase copies the agent's, once it has made any.
    """
    own: set[str] = set()
    for commit, subject in moves:
        if not re.match(_BRINGING, subject) or (own and "(pick):" in subject):
            own.add(commit)
    return own
