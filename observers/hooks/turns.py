"""What happens at each call of a hook.

Most calls find that no file has changed. Those end here, and neither open the ledger nor load its rules.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...errors import Denied, Malformed, Tampered, Unavailable
from ...projections.loops.stops import turns
from ...projections.loops.stops.turns import Note, Start
from .. import git
from ..git import moves
from ..git.tree import commit_revision, worktree_revision
from ..home import Checkout, checkout_at
from . import elsewhere, notes
from .firings import CutShort
from .input import Call

if TYPE_CHECKING:
    from ...ledger.clerk import Clerk
    from ...projections.loops.stops.advice import Advice
    from ..loop.inbox import Briefing
    from .watch import Watch

_POLICY = "evidence.toml"
_COPILOTS_HOOKS = ".github/hooks/evidence-ledger.json"
_NOT_SEPARATE = (
    "An evaluator has to judge the change without your conversation. Start it again with "
    '`fork_turns` set to "none", or without `fork_context`. The evidence ledger tells it what was asked.'
)


class Place(NamedTuple):
    """Where a hook was called."""

    checkout: Checkout | None
    """None outside a guarded repository, where only a stop has anything to do."""
    ledger: str
    """The ledger's location, with no password."""
    clerk: Callable[[], "Clerk"]
    run: str | None
    """The run that the user named."""
    is_there: bool
    """The ledger exists, or the user named it."""

    @property
    def ledger_file(self) -> Path | None:
        return None if "://" in self.ledger else Path(self.ledger)


class Unjudged(Exception):
    """The stop of a turn with work to prove has failed, and its agent is to be sent back."""


class Response(NamedTuple):
    """With nothing set, the agent goes on as it meant to."""

    advice: "Advice | None" = None
    """Why the agent may not stop, or what its user is told."""
    brief: str = ""
    """For an evaluator that starts."""
    again: str = ""
    """Why an evaluator has to answer again."""
    refusal: str = ""
    """Why a subagent may not be started like this."""


def guarded_checkout(folders: list[Path]) -> Checkout | None:
    """Given the agent's folder and then its project's. It may change its worktree, but not its repository."""
    # Once a hook has been here, deleting the policy's file changes nothing: the committed one counts.
    found = [it for it in map(checkout_at, folders) if it and (it.home or (it.root / _POLICY).exists())]
    return next((checkout for checkout in found if checkout.shared == found[-1].shared), None)


def observe(call: Call, place: Place) -> Response:
    if not (place.checkout and call.session):
        return Response(_held_to_own_run(call, place))
    turn = _Turn(call, call.session, place, place.checkout)
    if call.moment == "prompt":
        turn.begin()
    elif call.moment == "stop":
        return Response(turn.stop())
    elif call.moment == "spawn":
        return Response(refusal=_NOT_SEPARATE if call.inherits and turn.is_evaluator() else "")
    elif call.agent:
        return turn.of_subagent()
    return Response()


def is_an_echo(call: Call, checkout: Checkout) -> bool:
    """Copilot also runs the hooks in Claude Code's settings, under Claude Code's names for the events."""
    if call.tool != "copilot" or call.event not in ("UserPromptSubmit", "Stop"):
        return False
    own = checkout.root / _COPILOTS_HOOKS
    return own.is_file() and b"hook event" in own.read_bytes()


def _held_to_own_run(call: Call, place: Place, besides: str | None = None) -> "Advice | None":
    """Where no prompt was seen, an agent that keeps a loop by hand is held to that."""
    if call.moment != "stop" or call.planning or not (place.run or place.is_there):
        return None
    from . import intake, stop

    intake.take_in(place.clerk())
    return stop.by_hand(place.clerk(), call, place.run, besides)


class _Turn:
    """One call in a guarded repository."""

    def __init__(self, call: Call, session: str, place: Place, checkout: Checkout) -> None:
        self._call, self._session, self._place, self._checkout = call, session, place, checkout
        self._root, self._ledger = checkout.root, place.ledger_file

    def begin(self) -> None:
        prompt = self._call.prompt.strip()
        fresh = self._new_note(elsewhere.unowned(self._checkout, self._session, self._ledger))
        fresh.prompts = [prompt] if turns.is_the_users(prompt) and _records_prompts(self._root) else []
        with notes.page(self._checkout, self._session) as page:
            page.note = turns.at_prompt(page.note, fresh)
            page.note.has_failed &= not turns.is_the_users(prompt)

    def stop(self) -> "Advice | None":
        call = self._call
        with notes.page(self._checkout, self._session) as page:
            earlier = page.note
        if earlier is None or earlier.stopped:
            held = _held_to_own_run(call, self._place, earlier.run if earlier else None)
            if held and held.run:
                return held
        with self._note() as note:
            note.root, note.model = str(self._root), call.model or note.model
            note.start = note.worktrees.get(note.root, note.start)  # it may have changed its worktree
            note.last_head = git.find_commit(self._root, "HEAD")
            note.waiting = bool(turns.awaited(call.tasks, note.sight))
            tree = worktree_revision(self._root, self._ledger)
            is_as_found = turns.has_nothing_to_prove(note, tree)
            if is_as_found and not elsewhere.Elsewhere(self._checkout, note, self._ledger).leftovers:
                note.stopped = not note.waiting
                return None
        from . import intake

        try:
            intake.take_in(self._place.clerk())
            with self._watch() as watch:
                return watch.stop(call)
        except (Unavailable, Denied, Tampered, CutShort) as error:
            with self._note() as note:  # the ledger cannot count this one
                if note.has_failed or note.waiting or call.planning or not self._has_worked(note, tree):
                    raise
                note.has_failed = True
            raise Unjudged(str(error)) from error

    def _has_worked(self, note: Note, tree: str) -> bool:
        """As far as git alone tells. An answer, a pull and work that was given up are nothing to prove."""
        seen = elsewhere.Elsewhere(self._checkout, note, self._ledger)
        has_edited = tree != note.start.tree and not seen.moves.only_head_moved(self._ledger)
        return not note.gave_up and (has_edited or bool(seen.leftovers))

    def of_subagent(self) -> Response:
        from . import evaluators, intake

        call = self._call

        def take_in() -> None:
            with self._note():  # a reply to no brief goes to the session's run, which takes a note
                pass
            intake.take_in(self._place.clerk(), but_asked_again=True)

        def brief() -> "Briefing":
            take_in()
            with self._watch() as watch:
                return watch.briefing(call)

        evaluator = evaluators.Evaluator(self._checkout, call)
        if not (evaluator.is_known or self.is_evaluator()):
            with self._watch() as watch:
                watch.writer_starts(call) if call.moment == "subagent starts" else watch.writer_stops(call)
            return Response()
        if call.moment == "subagent starts":
            told = call.prompt if call.prompt and _records_prompts(self._root) else ""
            return Response(brief=evaluator.starts(brief, told))
        return Response(again=evaluator.stops(self._place.clerk(), brief, take_in))

    def is_evaluator(self) -> bool:
        from . import evaluators

        return evaluators.is_named(self._root, self._call.agent_type)

    @contextmanager
    def _watch(self) -> Iterator["Watch"]:
        from .watch import Watch

        tree = worktree_revision(self._root, self._ledger)
        with self._note() as note:
            yield Watch(self._place.clerk, self._checkout, self._ledger, note, tree)

    @contextmanager
    def _note(self) -> Iterator[Note]:
        with notes.page(self._checkout, self._session) as page:
            if page.note is None:  # no prompt was seen, so all that is uncommitted may be this agent's
                starts = elsewhere.unowned(self._checkout, self._session, self._ledger)
                here = starts[str(self._root)]
                here.tree = commit_revision(self._root, here.head, self._ledger) if here.head else ""
                page.note = self._new_note(starts)
            page.note.ledger = self._place.ledger
            yield page.note

    def _new_note(self, starts: dict[str, Start]) -> Note:
        call, place = self._call, self._place
        return Note(
            self._session,
            call.tool,
            str(self._root),
            place.ledger,
            starts[str(self._root)],
            at=time.time(),
            refs=moves.branches(self._root),
            worktrees=starts,
            model=None if call.agent else call.model,
            transcript=None if call.agent else call.transcript,
            run=place.run,
            run_is_agents=place.run is not None,
        )


def _records_prompts(root: Path) -> bool:
    """Unless the policy here or in `HEAD` says not to. Few name the key, and its reader loads slowly."""
    path = root / _POLICY
    here = ""
    with suppress(OSError):
        here = os.fsdecode(path.read_bytes()) if path.is_file() else ""
    committed = git.git(root, "cat-file", "--batch", stdin=f"HEAD:{_POLICY}\n")
    if "record_prompts" not in (here + committed).replace("\0", ""):  # UTF-16 has those
        return True
    from ..git import policies

    try:
        found = (policies.from_file(path) if here else None, policies.adopted(root, None))
    except Malformed:
        return False  # the stop says what is wrong with it
    return all(each.hooks.record_prompts for each in found if each)
