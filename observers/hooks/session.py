"""Gives a command that an agent runs the run of that agent's session, so that it never has to name one."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ...errors import Refused
from ...ledger.clerk import Clerk
from ...projections.loops import reads
from ...projections.loops.stops.turns import SEE_SUBAGENTS, Note
from .. import home
from ..git.tree import worktree_revision
from ..loop import steps
from ..loop.steps import ActorFields, Step
from . import intake, notes
from .environment import surrounding_sessions

if TYPE_CHECKING:
    from ..loop.review import Reviewed
    from .watch import Watch


class SessionRun:
    """Outside a turn that hooks have noted for this very ledger, each step goes where it would without it."""

    def __init__(self, clerk: Clerk, folder: Path, ledger: str, sessions: list[str] | None = None) -> None:
        self.clerk, self._folder, self._ledger = clerk, folder, ledger
        self.sessions = surrounding_sessions() if sessions is None else sessions
        self._checkout = home.checkout_at(folder)
        intake.take_in(clerk)

    def under_way(self, run: str | None) -> str | None:
        """The run that was named, or else this turn's, if it has one yet."""
        with self._turn() as note:
            return note.run if note and run is None else run

    def to_read(self, run: str | None) -> str | None:
        """Worktrees share a ledger, so the run that changed last may be another agent's."""
        if run or not (self._checkout and self._checkout.home):
            return run
        return self.under_way(None) or self.clerk.read(
            reads.latest_in, worktree=steps.worktree_id(self._folder) or ""
        )

    def to_record(self, run: str | None, needs: Literal["run", "output"] = "run") -> str | None:
        """Opens the run of this turn, and records the files as its output if the next event `needs` one."""
        with self._turn() as note:
            if note is None or run not in (None, note.run):
                return run
            watch = self._watch(note)
            if watch.has_policy and not watch.is_finished():
                watch.open_run()
                if needs == "output":
                    with suppress(
                        Refused
                    ):  # with no round left, the next event's own refusal stops the agent
                        watch.record_output()
            return note.run

    def adopt(self, run: str) -> None:
        """The agent has started a loop itself."""
        with self._turn() as note:
            if note:
                note.run, note.run_is_agents, note.recorded = run, True, None

    def record_output(
        self, data: dict[str, Any], *, run: str | None, by: ActorFields, **options: Any
    ) -> Step:
        """Code that hooks saw no subagent write is the main agent's, whoever it says wrote it."""
        run = self.to_record(run)
        with self._turn() as note:
            if note and run == note.run and note.tool in SEE_SUBAGENTS and not note.writers:
                watch = self._watch(note)
                if watch.has_policy and watch.tree != note.recorded:
                    data = {**data, "by_main_agent": True} | ({"claimed_actor": by} if by else {})
                    by = watch.main_agent
        return steps.record_output(self.clerk, self._folder, data, run=run, by=by, **options)

    def record_evaluation(self, data: dict[str, Any], *, run: str | None, **options: Any) -> Step:
        return steps.record_evaluation(
            self.clerk, self._folder, data, run=self.to_record(run, "output"), **options
        )

    def review(self, run: str | None, **options: Any) -> "Reviewed":
        from ..loop.review import review

        run = self.to_record(run, "output")
        return review(self.clerk, self._folder, run=run, prompts=self._prompts(run), **options)

    def brief(self, run: str, *, whole: bool) -> str:
        from ..loop.review import uncut_brief

        return uncut_brief(self.clerk, self._folder, run, self._prompts(run), whole=whole)

    def route(self, choice: str, *, run: str | None, **options: Any) -> Step:
        run = self.to_record(run, "output" if choice == "complete" else "run")
        step = steps.route(self.clerk, self._folder, choice, run=run, **options)
        with self._turn() as note:
            if note and step.run == note.run:
                note.gave_up = choice.strip().lower() == "blocked"
        return step

    def other_ledger(self) -> str | None:
        """The ledger that this session's hooks use, if it is not this one."""
        with self._note() as note:
            return note.ledger if note and self.sessions and note.ledger != self._ledger else None

    def _prompts(self, run: str | None) -> list[str] | None:
        with self._note() as note:
            return note.prompts if note and note.ledger == self._ledger and run and run == note.run else None

    @contextmanager
    def _turn(self) -> Iterator[Note | None]:
        with self._note() as note:
            yield note if note and note.ledger == self._ledger and not note.stopped else None

    @contextmanager
    def _note(self) -> Iterator[Note | None]:
        if self._checkout and (session := notes.session_here(self._checkout, self.sessions)):
            with notes.page(self._checkout, session) as page:
                yield page.note
        else:
            yield None

    def _watch(self, note: Note) -> "Watch":
        from .watch import Watch

        assert self._checkout
        tree = worktree_revision(self._checkout.root, self.clerk.file)
        return Watch(lambda: self.clerk, self._checkout, self.clerk.file, note, tree)
