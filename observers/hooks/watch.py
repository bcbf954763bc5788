"""Keeps a session's run up with what its hooks see: who changed the files, and what the evaluator said."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from ...errors import Malformed, NotFound, Refused, UsageError
from ...ledger.clerk import Clerk
from ...projections.loops.reads import LoopContext
from ...projections.loops.stops import advice as stops
from ...projections.loops.stops import turns
from ...projections.loops.stops.advice import Advice
from ...projections.loops.stops.turns import Note, Subagent
from ...projections.policy.changes import Change
from ...projections.policy.model import FILE, Policy
from .. import git, recording
from ..git import changes, moves, policies
from ..loop import review, steps
from . import transcripts
from .input import Call
from .stop import record_answer

_SUMMARY_LENGTH = 2000
_LISTED_FILES = 200
_BRIEFED_DIFF = 6000
"""Tools hand a subagent only some 10,000 characters from a hook."""
_PRIVATE = "Not recorded: the policy keeps prompts out of the log."
_REOPENED = "the files changed, or an evaluator spoke, after the loop was complete"


class Watch:
    """One look at a session's worktree, whose files are `tree`. It keeps `note` up to date."""

    def __init__(
        self, clerk: Callable[[], Clerk], root: Path, ledger: Path | None, note: Note, tree: str
    ) -> None:
        self._clerk, self._root, self._ledger, self._note, self.tree = clerk, root, ledger, note, tree

    def subagent_starts(self, call: Call) -> str:
        """An evaluator's brief."""
        note = self._note
        if call.agent is None or call.agent in note.subagents or self._policy is None:
            return ""
        evaluates = call.agent_type in self._policy.review.agents
        after_main = self.tree != (note.recorded or note.tree) and not note.has_writer()
        note.subagents[call.agent] = Subagent(self.tree, evaluates, after_main)
        if not evaluates:
            return ""
        with suppress(Refused):  # with no round left, the review is stale and its findings still count
            self.record_output()
        name, run = self.open_run(), self._context()
        base = note.subagents[call.agent].base = run.base if run else None
        return review.brief(self._clerk(), self._root, name, base, _BRIEFED_DIFF)

    def subagent_stops(self, call: Call) -> str:
        """Why an evaluator has to answer again, if it has to."""
        if call.agent is None:
            return ""
        by = recording.actor(f"{call.agent_type or 'subagent'}:{call.agent}", call.model, None)
        started = self._note.subagents.get(call.agent)
        if started.evaluates if started else self._policy and call.agent_type in self._policy.review.agents:
            return self._evaluator_stops(call, call.agent, by)
        self._note.subagents.pop(call.agent, None)
        if started and self.tree not in (started.tree, self._note.recorded):
            with suppress(Refused):  # the stop of the main agent tells it why
                self._output(by, call.reply, by_main_agent=started.after_main)
        return ""

    def stop(self, call: Call) -> Advice:
        note, run = self._note, self._context()
        if (policy := self._policy) is None:
            self._let_go(Advice("allow"))
            if (self._root / FILE).exists():
                raise UsageError(f"{FILE} is not committed, and only a committed policy counts.")
            return Advice("allow")
        is_new = self.tree != note.tree and not moves.only_head_moved(self._root, self._ledger, note)
        work = stops.Work(self._change, is_new, is_new and self._is_proven())
        duty = stops.duty(run, policy, work, asked=note.run_is_agents)
        if duty == "go" or (duty == "drop" and note.waiting):
            return self._let_go(Advice("allow"))
        if duty == "drop":
            why = "no change is left that needs a loop"
            steps.route(self._clerk(), self._root, "blocked", note=why, abandon=True, run=note.run)
            return self._let_go(Advice("allow"))
        if note.waiting:
            record_answer(self._clerk(), "wait", self.open_run(), note.session, turns.will_wake(call.tasks))
            return Advice("allow")
        return self._send_back(call, has_output=is_new or bool(run and run.revision))

    def open_run(self) -> str:
        """The session's run, which is started or reopened if it takes no events."""
        note, run = self._note, self._context()
        if run is None or note.run is None or (run.abandoned and not note.run_is_agents):
            objective = (note.objective if self._may_quote else _PRIVATE) or "The agent's change"
            note.run, note.recorded = self._start(objective), None
        elif run.status == "complete":
            steps.reopen(self._clerk(), self._root, _REOPENED, run=note.run)
        return note.run

    def record_output(self, summary: str = "") -> None:
        """Records the files as the main agent's output, unless they are the round's already."""
        run = self._context()
        if run is None or run.revision != self.tree or run.awaiting == "generator":
            self._output(self.main_agent, summary, by_main_agent=self.tree != self._note.recorded)

    @property
    def main_agent(self) -> dict[str, str] | None:
        note = self._note
        return recording.actor(f"{note.tool}:{note.session}", note.model or transcripts.model(note), None)

    @property
    def has_policy(self) -> bool:
        return self._policy is not None

    def is_finished(self) -> bool:
        """Whether the run is complete, with the files as they are."""
        run = self._context()
        return run is not None and run.status == "complete" and run.revision == self.tree

    def _start(self, objective: str) -> str:
        note, clerk = self._note, self._clerk()
        name = note.run if note.run_is_agents else None
        base = self._base if self._is_published else self._adoption
        step = steps.start(
            clerk, self._root, objective, run=name, base=base, began=note.head, session=note.session
        )
        return step.run

    def _evaluator_stops(self, call: Call, agent: str, by: dict[str, str] | None) -> str:
        from ...projections.wording.replies import read_review

        run = self._context()
        # With no start seen, it cannot be known to have read anything newer than the last output.
        started = self._note.subagents.setdefault(
            agent, Subagent((run and run.revision) or "", evaluates=True)
        )
        try:
            read_review(call.reply)
        except Malformed as error:
            if started.sent_back < turns.MAX_SENT_BACK:
                started.sent_back += 1
                return f"Your reply: {error}"
        del self._note.subagents[agent]
        if run is None or run.revision != self.tree:
            with suppress(Refused):
                self.record_output()
        name, kind, tree = self.open_run(), call.agent_type or "", started.tree or None
        review.record_reply(
            self._clerk(), self._root, call.reply, run=name, by=by, agent=kind, tree=tree, base=started.base
        )
        return ""

    def _send_back(self, call: Call, *, has_output: bool) -> Advice:
        run, refusal = self._context(), None
        try:
            if has_output and (run is None or run.revision != self.tree or run.status == "blocked"):
                self.record_output(call.reply)
        except Refused as error:
            refusal = error.reasons
        name, subagents = self.open_run(), self._note.tool in turns.SEE_SUBAGENTS
        advice = self._clerk().read(stops.advice, run=name, continued=call.continued, subagents=subagents)
        if refusal:
            advice = stops.without_round(advice, refusal, run)
        if advice.decision != "allow":  # first, since a block that is not counted has no bound
            codes = [reason.code for reason in advice.reasons]
            record_answer(self._clerk(), advice.decision, name, self._note.session, codes)
        if advice.decision != "block":
            return self._let_go(advice)
        self._note.stopped = False
        return advice

    def _let_go(self, advice: Advice) -> Advice:
        run = self._context()
        goes_on = run is not None and run.status != "complete" and not run.abandoned
        self._note.stopped = not self._note.waiting
        self._note.stopped_at = git.find_commit(self._root, "HEAD") if goes_on else None
        return advice

    def _output(self, by: dict[str, str] | None, summary: str, *, by_main_agent: bool) -> None:
        paths = [edit.path for edit in self._change.edits]
        data: dict[str, Any] = {
            "summary": (self._may_quote and summary.strip()[:_SUMMARY_LENGTH]) or _described(paths),
            "artifacts": paths[:_LISTED_FILES],
        }
        data |= {"by_main_agent": True} if by_main_agent else {}
        steps.record_output(self._clerk(), self._root, data, run=self.open_run(), by=by)
        self._note.recorded = self.tree

    def _context(self) -> LoopContext | None:
        return steps.context_of(self._clerk(), self._note.run) if self._note.run else None

    def _is_proven(self) -> bool:
        with suppress(NotFound):  # the ledger is made by its first event
            return self._clerk().read(stops.is_proven, tree=self.tree)
        return False

    @property
    def _may_quote(self) -> bool:
        return self._policy is None or self._policy.hooks.record_prompts

    @cached_property
    def _policy(self) -> Policy | None:
        run = self._context()
        return (run and run.policy) or policies.adopted(self._root, self._base)

    @cached_property
    def _change(self) -> Change:
        return changes.change(self._root, self._base, self._ledger)

    @cached_property
    def _base(self) -> str | None:
        if self._is_published:
            run = self._context()
            return run.base if run else self._note.head
        return self._branch_point

    @cached_property
    def _branch_point(self) -> str | None:
        if (run := self._context()) and run.policy and not run.abandoned:
            return changes.moved(self._root, changes.Base(run.base, run.follows))
        return self._adoption or self._fork

    @cached_property
    def _fork(self) -> str | None:
        return changes.find_base(self._root, began=self._note.head).commit

    @cached_property
    def _adoption(self) -> str | None:
        """Until the default branch has the policy, what `init` wrote would be part of every change."""
        return moves.first_with_policy(self._root, self._fork, self._note.head)

    @cached_property
    def _is_published(self) -> bool:
        """Pushing its commits to the default branch would otherwise make the agent's change empty."""
        own = moves.own_commits(self._root, self._note)
        return bool(own) and own != moves.own_commits(self._root, self._note, self._branch_point)


def _described(paths: list[str]) -> str:
    more = f" and {len(paths) - 3} more" if len(paths) > 3 else ""
    return f"Changed {', '.join(paths[:3]) or 'no file'}{more}"
