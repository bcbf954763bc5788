"""What happens at each call of a hook.

Most calls find that no file has changed. Those end here, and neither open the ledger nor load its rules.
"""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...errors import Malformed
from ...projections.loops.stops import turns
from ...projections.loops.stops.turns import Note
from .. import git
from ..git.tree import commit_revision, worktree_revision
from ..home import Checkout, checkout_at
from . import notes
from .input import Call

if TYPE_CHECKING:
    from ...ledger.clerk import Clerk
    from ...projections.loops.stops.advice import Advice

_POLICY = "evidence.toml"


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


class Response(NamedTuple):
    """With nothing set, the agent goes on as it meant to."""

    advice: "Advice | None" = None
    """Why the agent may not stop, or that it was released."""
    brief: str = ""
    """For an evaluator that starts."""
    unreadable: str = ""
    """Why an evaluator has to answer again."""


def guarded_checkout(folders: list[Path]) -> Checkout | None:
    """Given the agent's folder and then its project's. It may change its worktree, but not its repository."""
    # Once a hook has been here, deleting the policy's file changes nothing: the committed one counts.
    found = [it for it in map(checkout_at, folders) if it and (it.home or (it.root / _POLICY).exists())]
    return next((checkout for checkout in found if checkout.shared == found[-1].shared), None)


def observe(call: Call, place: Place) -> Response:
    if place.checkout and call.session:
        return _in_checkout(call, call.session, place, place.checkout)
    return Response(_held_to_own_run(call, place))


def _held_to_own_run(call: Call, place: Place, besides: str | None = None) -> "Advice | None":
    """Where no prompt was seen, an agent that keeps a loop by hand is held to that."""
    if call.moment != "stop" or call.planning or not (place.run or place.is_there):
        return None
    from . import stop

    return stop.by_hand(place.clerk(), call, place.run, besides)


def _in_checkout(call: Call, session: str, place: Place, checkout: Checkout) -> Response:
    root = checkout.root
    ledger_file = None if "://" in place.ledger else Path(place.ledger)
    tree = worktree_revision(root, ledger_file)
    with notes.page(checkout, session) as page:
        if call.moment == "prompt":
            page.note = turns.at_prompt(page.note, _note(call, session, place, root, tree))
            return Response()
        if page.note is None or page.note.stopped:
            held = _held_to_own_run(call, place, page.note.run if page.note else None)
            if held and held.run:
                return Response(held)
        if page.note is None:  # no prompt was seen, so all that is uncommitted may be this agent's
            head = git.find_commit(root, "HEAD")
            page.note = _note(
                call, session, place, root, commit_revision(root, head, ledger_file) if head else ""
            )
        note = page.note
        note.ledger = place.ledger
        if call.moment == "stop":
            note.root, note.model = str(root), call.model or note.model
            note.waiting = bool(turns.awaited(call.tasks, note.sight))
            if call.planning:
                return Response()
            if turns.has_nothing_to_prove(note, tree):
                note.stopped = not note.waiting
                return Response()

        from .watch import Watch

        watch = Watch(place.clerk, root, ledger_file, note, tree)
        if call.moment == "stop":
            return Response(advice=watch.stop(call))
        if call.moment == "subagent starts":
            return Response(brief=watch.subagent_starts(call))
        return Response(unreadable=watch.subagent_stops(call))


def _note(call: Call, session: str, place: Place, root: Path, tree: str) -> Note:
    prompt = call.prompt.strip() if call.moment == "prompt" and _records_prompts(root) else ""
    return Note(
        session,
        call.tool,
        str(root),
        place.ledger,
        tree,
        head=git.find_commit(root, "HEAD"),
        at=int(time.time()),
        prompts=[prompt] if turns.is_the_users(prompt) else [],
        model=None if call.agent else call.model,
        transcript=None if call.agent else call.transcript,
        run=place.run,
        run_is_agents=place.run is not None,
    )


def _records_prompts(root: Path) -> bool:
    """Unless the policy here or in `HEAD` says not to. Few name the key, and its reader loads slowly."""
    path = root / _POLICY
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
