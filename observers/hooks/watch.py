"""Keeps a session's run up with what its hooks see: who changed the files, and whether the agent may stop."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ...errors import NotFound, Reason, Refused, UsageError
from ...ledger.clerk import Clerk
from ...ledger.reads.prompts import FROM_PROMPTS
from ...ledger.write.uploads import Attachments
from ...projections.loops.reads import LoopContext
from ...projections.loops.reviews.brief import FOR_A_HOOK
from ...projections.loops.stops import advice
from ...projections.loops.stops.advice import Advice
from ...projections.loops.stops.turns import Note, WorkingSubagent
from ...projections.policy.changes import Change, is_exempt
from ...projections.policy.model import FILE, NO_POLICY, Policy
from ...projections.quoting import shortlist
from .. import attached, git, recording
from ..git import changes, policies
from ..git.tree import Index
from ..home import Checkout
from ..loop import review, since, steps
from ..loop.inbox import Briefing
from . import stop, transcripts
from .elsewhere import Elsewhere, Leftover
from .evaluators import actor_of
from .input import Call

_LISTED_FILES = 200
_REOPENED = "the files changed, or an evaluator started, after the loop was complete"
_NOT_FETCHED = "promisor remote|lazy fetching"


class Watch:
    """One look at a session's worktree, whose files are `tree`. It keeps `note` up to date."""

    def __init__(
        self, clerk: Callable[[], Clerk], checkout: Checkout, ledger: Path | None, note: Note, tree: str
    ) -> None:
        self._clerk, self._root, self._ledger, self._note, self.tree = (
            clerk,
            checkout.root,
            ledger,
            note,
            tree,
        )
        self._elsewhere = Elsewhere(checkout, note, ledger)

    def briefing(self, call: Call) -> Briefing:
        """For an evaluator that starts on the files as they are."""
        run, by = self.run_with_output(), actor_of(call)
        return review.begin(
            self._clerk(), self._root, run, self.prompts, FOR_A_HOOK, by, agent=call.agent_type
        )

    def run_with_output(self) -> str:
        with suppress(Refused):  # with no round left, a review is stale and its findings still count
            self.record_output()
        return self.open_run()

    def writer_starts(self, call: Call) -> None:
        """What one writes in a worktree of its own is no output yet. The agent's stop finds it there."""
        note = self._note
        if call.agent and call.agent not in note.writers and str(self._root) == note.root and self.has_policy:
            after_main = self.tree != (note.recorded or note.start.tree) and not note.writers
            note.writers[call.agent] = WorkingSubagent(self.tree, after_main)

    def writer_stops(self, call: Call) -> None:
        started = self._note.writers.pop(call.agent or "", None)
        if (
            started
            and str(self._root) == self._note.root
            and self.tree not in (started.tree, self._note.recorded)
        ):
            with suppress(Refused):  # the stop of the main agent tells it why
                self._output(actor_of(call), call.reply, by_main_agent=started.after_main)

    def stop(self, call: Call) -> Advice:
        try:
            return self._ended(
                self._under_a_policy(call) if self.has_policy else self._without_a_policy(call)
            )
        except UsageError as error:
            if not re.search(_NOT_FETCHED, str(error)):
                raise
            return advice.not_fetched(self._base, continued=call.continued)

    def _without_a_policy(self, call: Call) -> Advice:
        run = self._note.run if self._context() and not call.planning else None
        given = stop.answer(self._clerk(), call, run, "nothing") if run else Advice("allow")
        if given.decision == "allow" and (self._root / FILE).exists():
            self._ended(given)
            raise UsageError(f"{FILE} is not committed, and only a committed policy counts.")
        return given

    def _under_a_policy(self, call: Call) -> Advice:
        note, run = self._note, self._context()
        is_new = self.tree != note.start.tree and not self._elsewhere.moves.only_head_moved(self._ledger)
        work = advice.Work(self._change, is_new, is_new and self._is_proven(self.tree))
        action = advice.stop_action(run, self._policy, work, asked=note.run_is_agents)
        if action in ("block", "tell") and since.is_covered(
            self._clerk(), self._root, self._policy, self._change
        ):
            work = work._replace(is_covered=True)
            action = advice.stop_action(run, self._policy, work, asked=note.run_is_agents)
        if call.planning:  # it cannot run a command, so nothing is asked of it, and its turn is not over
            note.waiting = True
            return advice.PLANNING if action == "block" or self._leftovers else Advice("allow")
        if action == "block":
            given = self._for_these_files(call, run, is_new)
            if given.decision != "release":
                return given
            return replace(given, reasons=(*given.reasons, *map(_reason, self._leftovers)))
        if not note.waiting and self._leftovers:
            return self._for_leftovers(call, run)
        if action == "abandon" and not note.waiting:
            why = "no change is left that needs a loop"
            steps.route(self._clerk(), self._root, "blocked", note=why, abandon=True, run=note.run)
        return advice.BLOCKED if action == "tell" else Advice("allow")

    def _for_these_files(self, call: Call, run: LoopContext | None, is_new: bool) -> Advice:
        refusal: tuple[Reason, ...] = ()
        has_output = not self._note.waiting and (is_new or bool(run and run.revision))
        try:
            if has_output and (run is None or run.revision != self.tree or run.status == "blocked"):
                self.record_output(call.reply)
        except Refused as error:
            refusal = error.reasons
        return stop.answer(self._clerk(), call, self.open_run(), self._note.sight, refusal)

    def _for_leftovers(self, call: Call, run: LoopContext | None) -> Advice:
        """What is proven here stays so. A complete run takes no event, so the note keeps the count."""
        note, is_certain = self._note, any(each.is_certain for each in self._leftovers)
        is_open = is_certain and not (run and run.status == "complete")
        reasons = tuple(map(_reason, self._leftovers))
        given = advice.for_leftovers(reasons, note, is_certain=is_certain, can_give_up=is_open)
        note.sent_back += given.decision == "block"
        if is_open and given.decision != "tell":
            stop.record_answer(self._clerk(), call, self.open_run(), given)
        return given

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
            began=note.start.head,
            session=note.session,
            attachments=self._prompts_from(0),
        )
        note.attached = len(note.prompts)
        return step.run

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
        data: dict[str, Any] = {
            "summary": f"Changed {shortlist(paths, 3) or 'no file'}",
            "artifacts": paths[:_LISTED_FILES],
        }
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

    def _is_proven(self, tree: str) -> bool:
        with suppress(NotFound):  # the ledger is made by its first event
            return self._clerk().read(advice.is_proven, tree=tree)
        return False

    @cached_property
    def _leftovers(self) -> list[Leftover]:
        return [each for each in self._elsewhere.leftovers if self._needs_proof(each)]

    def _needs_proof(self, left: Leftover) -> bool:
        """It needs none if the files here have all of its edits, as after a copy or a squash."""
        if left.is_stash and left.commit:
            change = changes.stashed(left.root, left.commit, self._ledger)
            if change.tree == self._note.start.tree:  # it only put aside what it found
                return False
        else:
            change = changes.change(left.root, left.base, self._ledger, left.commit)
        with Index.of(self._root) as index:
            index.tree_of_files(self._ledger)
            differing = index.git(
                "diff-tree", "-r", "-z", "--name-only", "--no-renames", self.tree, change.tree
            )
        lacking = {edit.path for edit in change.edits} & {*map(changes.as_text, differing.split("\0"))}
        return bool(lacking) and not is_exempt(self._policy, change) and not self._is_proven(change.tree)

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
            return run.checkout.base if run else self._note.start.head
        return self._branch_point

    @cached_property
    def _branch_point(self) -> str | None:
        if (run := self._context()) and run.policy.is_set and not run.route.abandoned:
            return changes.moved(self._root, changes.Base(run.checkout.base, run.checkout.follows))
        return self._adoption or self._fork

    @cached_property
    def _fork(self) -> str | None:
        return changes.find_base(self._root, began=self._note.start.head).commit

    @cached_property
    def _adoption(self) -> str | None:
        """Until the default branch has the policy, what `init` wrote would be part of every change."""
        return policies.first_with_policy(self._root, self._fork, self._note.start.head)

    @cached_property
    def _is_published(self) -> bool:
        """Pushing its commits to the default branch would otherwise make the agent's change empty."""
        made = self._elsewhere.moves
        own = made.own_commits(made.head)
        return bool(own) and own != made.own_commits(made.head, self._branch_point)


def _reason(left: Leftover) -> Reason:
    return advice.left_in(left.place, is_certain=left.is_certain)
