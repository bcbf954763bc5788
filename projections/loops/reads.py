"""Questions about loops. An orchestrator may ask these without seeing anything of sealed tests."""

from typing import Any

from ...errors import NotFound, Refused
from ..history import History
from ..policy.model import NO_POLICY, Policy
from ..records import Record
from ..runs import existing, the_one
from . import status as loops
from .case import Case
from .checks import commands
from .findings import fates
from .people import signing
from .records import LOOPS, Awaiting, LastRoute, Loop, StartingPoint, Status
from .status import LoopStatus

_TAKEN_WHILE = {
    "generator.output": ("generator",),
    "evaluator.findings": ("evaluator", "route"),
    "route.selected": ("route",),
}
OBSERVED_KEYS = ("git_checkout", "git_change", "git_tree", "restates", "attached_files")
"""What an observer adds to an event from its own look at the files and the run."""
OF_FILES = "files:"
"""Begins a revision that is a hash of attached files."""


class LoopContext(Record, frozen=True):
    """What an observer has to know of a loop before it looks at the files."""

    status: Status
    awaiting: Awaiting | None
    checkout: StartingPoint
    route: LastRoute
    revision: str | None = None
    change_id: str | None = None
    first_try: dict[str, Any] | None = None
    """What was observed for the event with the id that was asked about."""
    files: dict[str, str] | None = None
    """Where the files lay, if the revision is a hash of them."""
    position: int = 0
    """The size of the log."""

    @property
    def policy(self) -> Policy:
        return self.checkout.policy or NO_POLICY


class LastOutput(Record, frozen=True):
    """What the generator said of it, and who that was."""

    data: dict[str, Any]
    actor: str | None
    model: str | None
    family: str | None


class Waiver(Record, frozen=True):
    """A finding, and the statement that waives it once it is signed."""

    summary: str
    statement: str


def loop_status(history: History, run: str) -> LoopStatus:
    """The verdict on a run's loop."""
    _loop(history, run)
    found = loops.status(history, run)
    assert found is not None
    return found


def loop_context(history: History, run: str, event_id: str | None = None) -> LoopContext:
    """A loop's policy, base and turn."""
    loop = _loop(history, run)
    first = history.event_with_id(event_id) if event_id else None
    sent = first.sent() if first and first.run == run else None
    is_of_files = loop.round and (loop.round.revision or "").startswith(OF_FILES)
    return LoopContext(
        loop.status,
        loop.awaiting,
        loop.checkout,
        loop.route,
        revision=loop.round.revision if loop.round else None,
        change_id=loop.round.change_id if loop.round else None,
        first_try=sent and {key: value for key, value in sent.items() if key in OBSERVED_KEYS},
        files=history.event(loop.round.output_seq).data.attached_files
        if loop.round and is_of_files
        else None,
        position=history.size,
    )


def last_output(history: History, run: str) -> LastOutput:
    """A run's last output, without what was seen of its files or what it used."""
    if (round_ := _loop(history, run).round) is None:
        raise NotFound(f"the run {run!r} has no output")
    event = history.event(round_.output_seq)
    data = {key: it for key, it in event.sent().items() if key not in (*OBSERVED_KEYS, "revision", "usage")}
    family = event.actor_families[0] if len(event.actor_families) == 1 else None
    return LastOutput(data, event.actor_id, event.actor_model, family)


def waiver(history: History, run: str, finding: str, reason: str) -> Waiver:
    """What a person signs to waive a finding."""
    case = Case(history, run, _loop(history, run))
    if (found := fates.named(case, finding)) is None:
        raise Refused([signing.unknown_finding(finding)])
    return Waiver(found.summary, signing.statement(case, found, reason).decode())


def loop_for(history: History, event_type: str | None = None, worktree: str | None = None) -> str:
    """The only run whose loop could take this type of event, or without one, an event that fits any turn.

    If none could, it is the only loop that is open, or the only one: there the refusal says what is wrong.
    Of several, it is the one that began in this worktree.
    """
    if event_type == "loop.reopened":
        done = [str(run) for (run,) in history.rows(LOOPS, ["run"], {"status": "complete"})]
        if here := _begun_in(history, done, worktree):
            return max(here, key=lambda run: existing(history, run).last_seq)
    awaited = _TAKEN_WHILE.get(event_type or "", ("generator", "evaluator", "route"))
    active = list(history.rows(LOOPS, ("run", "awaiting"), {"status": "active"}))
    if not active and (last := _last_under_a_policy(history, worktree)):
        return last
    # A blocked loop can be taken up again, but only an active one is ever guessed over it.
    rows = (
        [row for row in active if row[1] in awaited]
        or active
        or list(history.rows(LOOPS, ["run"], {"status": "blocked", "abandoned": False}))
        or list(history.rows(LOOPS, ["run"]))
    )
    runs = [str(row[0]) for row in rows]
    return the_one((len(runs) > 1 and _begun_in(history, runs, worktree)) or runs, "take this event")


def latest_in(history: History, worktree: str) -> str | None:
    """The run of this worktree that changed last, unless the ledger's latest belongs to no worktree."""
    latest = history.latest_run() or ""
    if (loop := history.get(LOOPS, latest)) is None or loop.checkout.worktree is None:
        return None
    if loop.checkout.worktree == worktree:
        return latest
    here = (str(run) for (run,) in history.rows(LOOPS, ["run"], {"worktree": worktree}))
    return max(here, key=lambda run: existing(history, run).last_seq, default=None)


def packet(history: History, run: str) -> dict[str, Any]:
    """A run's loop as an evidence packet."""
    from .packets.export import as_packet

    loop = _loop(history, run)
    types = ("goal.created", *_TAKEN_WHILE, "evaluator.observed", "loop.reopened")
    settled = []
    if loop.policy.is_set and loop.status == "complete":
        last = {name for each in Case(history, run, loop).evaluations for name in each.raised}
        settled = [each for each in loop_status(history, run).all_findings if each.id in last]
    return as_packet(loop, commands.latest(history, run, loop), settled, history.events(run, types))


def recorded_check(history: History, event_id: str) -> dict[str, Any] | None:
    """The data of the executed check that has this id, so that a retry need not run it again."""
    event = history.event_with_id(event_id)
    data: dict[str, Any] | None = event.sent() if event and event.type == "check.executed" else None
    return data


def _loop(history: History, run: str) -> Loop:
    existing(history, run)
    if loop := history.get(LOOPS, run):
        return loop
    raise NotFound(f"the run {run!r} has no loop")


def _last_under_a_policy(history: History, worktree: str | None) -> str | None:
    """Such runs pile up in a worktree, and the last still takes its checks, or a waiver."""
    here = (str(run) for (run,) in history.rows(LOOPS, ["run"], {"worktree": worktree or ""}))
    last = max(here, key=lambda run: existing(history, run).last_seq, default=None)
    return last if last and _loop(history, last).policy.is_set else None


def _begun_in(history: History, runs: list[str], worktree: str | None) -> list[str]:
    return [
        run
        for run in runs
        if worktree and (loop := history.get(LOOPS, run)) and loop.checkout.worktree == worktree
    ]
