"""Keeps a session's run up with what its hooks see: who changed the files, and what the evaluator said."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from ...errors import Malformed, NotFound, Reason, Refused, UsageError
from ...ledger.clerk import Clerk
from ...ledger.reads.prompts import FROM_PROMPTS
from ...ledger.write.uploads import Attachments
from ...projections.loops.reads import LoopContext
from ...projections.loops.reviews.brief import FOR_A_HOOK
from ...projections.loops.stops import advice, turns
from ...projections.loops.stops.advice import Advice
from ...projections.loops.stops.turns import Note, Subagent
from ...projections.policy.changes import Change
from ...projections.policy.model import FILE, NO_POLICY, Policy
from .. import attached, git, recording
from ..git import changes, moves, policies
from ..loop import review, steps
from . import stop, transcripts
from .input import Call

_LISTED_FILES = 200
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
        if call.agent is None or not self.has_policy:
            return ""
        if known := note.subagents.get(call.agent):
            known.told += self._quoted(f"{call.prompt}\n") if known.evaluates and call.prompt else ""
            return ""
        evaluates = call.agent_type in self._policy.review.agents
        after_main = self.tree != (note.recorded or note.tree) and not note.has_writer()
        started = note.subagents[call.agent] = Subagent(self.tree, evaluates, after_main)
        if not evaluates:
            return ""
        with suppress(Refused):  # with no round left, the review is stale and its findings still count
            self.record_output()
        name, run = self.open_run(), self._context()
        started.base, started.told = run.checkout.base if run else None, self._quoted(call.prompt)
        started.brief = review.brief(
            self._clerk(), self._root, name, started.base, self.prompts, FOR_A_HOOK
        ).text
        return started.brief

    def subagent_stops(self, call: Call) -> str:
        """Why an evaluator has to answer again, if it has to."""
        if call.agent is None:
            return ""
        by = recording.actor(f"{call.agent_type or 'subagent'}:{call.agent}", call.model, None)
        started = self._note.subagents.get(call.agent)
        if (
            started.evaluates
            if started
            else self.has_policy and call.agent_type in self._policy.review.agents
        ):
            return self._evaluator_stops(call, call.agent, by)
        self._note.subagents.pop(call.agent, None)
        if started and self.tree not in (started.tree, self._note.recorded):
            with suppress(Refused):  # the stop of the main agent tells it why
                self._output(by, call.reply, by_main_agent=started.after_main)
        return ""

    def stop(self, call: Call) -> Advice:
        note, run = self._note, self._context()
        if not self.has_policy:
            given = (
                stop.answer(self._clerk(), call, note.run, "nothing") if note.run and run else Advice("allow")
            )
            if given.decision == "allow" and (self._root / FILE).exists():
                self._ended(given)
                raise UsageError(f"{FILE} is not committed, and only a committed policy counts.")
            return self._ended(given)
        is_new = self.tree != note.tree and not moves.only_head_moved(self._root, self._ledger, note)
        work = advice.Work(self._change, is_new, is_new and self._is_proven())
        action = advice.stop_action(run, self._policy, work, asked=note.run_is_agents)
        if action == "abandon" and not note.waiting:
            why = "no change is left that needs a loop"
            steps.route(self._clerk(), self._root, "blocked", note=why, abandon=True, run=note.run)
        if action != "block":
            return self._ended(Advice("allow"))
        refusal: tuple[Reason, ...] = ()
        has_output = not note.waiting and (is_new or bool(run and run.revision))
        try:
            if has_output and (run is None or run.revision != self.tree or run.status == "blocked"):
                self.record_output(call.reply)
        except Refused as error:
            refusal = error.reasons
        return self._ended(stop.answer(self._clerk(), call, self.open_run(), note.sight, refusal))

    def open_run(self) -> str:
        """The session's run, which is started or reopened if it takes no events."""
        note, run = self._note, self._context()
        if run is None or note.run is None or (run.route.abandoned and not note.run_is_agents):
            note.run, note.recorded = self._start(), None
        elif run.status == "complete":
            steps.reopen(self._clerk(), self._root, _REOPENED, run=note.run)
        return note.run

    def record_output(self, message: str = "") -> None:
        """Records the files as the main agent's output, unless they are the round's already."""
        run = self._context()
        if run is None or run.revision != self.tree or run.awaiting == "generator":
            self._output(self.main_agent, message, by_main_agent=self.tree != self._note.recorded)

    @property
    def main_agent(self) -> dict[str, str] | None:
        note = self._note
        return recording.actor(f"{note.tool}:{note.session}", note.model or transcripts.model(note), None)

    @property
    def prompts(self) -> list[str]:
        return list(filter(self._quoted, self._note.prompts))

    @property
    def has_policy(self) -> bool:
        return self._policy.is_set

    def is_finished(self) -> bool:
        """Whether the run is complete, with the files as they are."""
        run = self._context()
        return run is not None and run.status == "complete" and run.revision == self.tree

    def _start(self) -> str:
        note, clerk = self._note, self._clerk()
        name = note.run if note.run_is_agents else None
        base = self._base if self._is_published else self._adoption
        step = steps.start(
            clerk,
            self._root,
            FROM_PROMPTS,
            run=name,
            base=base,
            began=note.head,
            session=note.session,
            attachments=self._prompts_from(0),
        )
        note.attached = len(note.prompts)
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
            if len(started.unreadable) < turns.MAX_SENT_BACK:
                started.unreadable.append(call.reply)
                return f"Your reply: {error}"
        del self._note.subagents[agent]
        if run is None or run.revision != self.tree:
            with suppress(Refused):
                self.record_output()
        name, kind, tree = self.open_run(), call.agent_type or "", started.tree or None
        told = started.told or self._quoted(transcripts.first_prompt(call.agent_transcript))
        texts = {"brief": started.brief, "told": told}
        texts |= {f"unreadable-{number}": text for number, text in enumerate(started.unreadable, 1)}
        kept = {title: attached.kept(text) for title, text in texts.items() if text}
        review.record_reply(
            self._clerk(),
            self._root,
            call.reply,
            run=name,
            by=by,
            agent=kind,
            tree=tree,
            base=started.base,
            attachments=kept,
            prompts=self.prompts,
        )
        return ""

    def _ended(self, given: Advice) -> Advice:
        """Notes whether the turn is over, and whether its run goes on at the next prompt."""
        self._note.stopped = given.decision != "block" and not self._note.waiting
        if given.decision != "block":
            run = self._context()
            goes_on = run is not None and run.status != "complete" and not run.route.abandoned
            self._note.is_done = self._note.stopped and run is not None and run.status == "complete"
            self._note.stopped_at = git.find_commit(self._root, "HEAD") if goes_on else None
        return given

    def _output(self, by: dict[str, str] | None, message: str, *, by_main_agent: bool) -> None:
        paths = [edit.path for edit in self._change.edits]
        data: dict[str, Any] = {"summary": _described(paths), "artifacts": paths[:_LISTED_FILES]}
        data |= {"by_main_agent": True} if by_main_agent else {}
        run, said = self.open_run(), self._quoted(message)
        later = self._prompts_from(self._note.attached)
        steps.record_output(self._clerk(), self._root, data, run=run, by=by, message=said, attachments=later)
        self._note.recorded, self._note.attached = self.tree, len(self._note.prompts)

    def _prompts_from(self, first: int) -> Attachments:
        return attached.beside(None, prompts=attached.kept("\n\n".join(self.prompts[first:])))

    def _quoted(self, said: str) -> str:
        """What a person or an agent said, unless the policy keeps that private."""
        return said if self._policy.hooks.record_prompts else ""

    def _context(self) -> LoopContext | None:
        return steps.context_of(self._clerk(), self._note.run) if self._note.run else None

    def _is_proven(self) -> bool:
        with suppress(NotFound):  # the ledger is made by its first event
            return self._clerk().read(advice.is_proven, tree=self.tree)
        return False

    @cached_property
    def _policy(self) -> Policy:
        run = self._context()
        return (run and run.checkout.policy) or policies.adopted(self._root, self._base) or NO_POLICY

    @cached_property
    def _change(self) -> Change:
        return changes.change(self._root, self._base, self._ledger)

    @cached_property
    def _base(self) -> str | None:
        if self._is_published:
            run = self._context()
            return run.checkout.base if run else self._note.head
        return self._branch_point

    @cached_property
    def _branch_point(self) -> str | None:
        if (run := self._context()) and run.policy.is_set and not run.route.abandoned:
            return changes.moved(self._root, changes.Base(run.checkout.base, run.checkout.follows))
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
